"""What is known of audio without holding it. Importing this loads no decoder."""

from typing import NamedTuple

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".au", ".caf", ".sph", ".w64"}
    | {".m4a", ".aac", ".wma", ".amr", ".3gp", ".weba", ".mka"}
    | {".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".wmv", ".mpg", ".mpeg", ".mts", ".flv"}
)


class Measurement(NamedTuple):
    """A recording, or a segment of one."""

    digest: str  # of the mono samples and their rate, so lossless copies share it
    seconds: float
    silent: bool  # every sample is zero
    rate: int  # the file's own
    format: str  # the container and the encoding, such as `WAV PCM_16`, `MP3` or `MP4 AAC`
    channels: int
    recording_seconds: float = 0.0  # of the whole file
    remarks: tuple[str, ...] = ()  # for the user, such as that the file is cut short. They do not name the file
