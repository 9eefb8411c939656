"""The two libraries that turn a file into frames of samples: libsndfile, and FFmpeg for what that cannot read."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import soundfile

from paraboost.audio.gaps import ending_on_time, with_gaps
from paraboost.audio.ogg import ogg_layout
from paraboost.core import limits
from paraboost.core.errors import ParaboostError

LOWEST_RATE = 1000
_RUN_UP_SECONDS = 2  # an MP3 frame borrows bits from those before it, and decodes as silence without them
_OGG_PAGE_FRAMES = 255 * 4096  # at most; libsndfile lands in the wrong place when it seeks into the last page
_UNSTATED_LENGTH = 2**62
_UNSTATED_BYTES = 0x7FFF0000  # a program that writes to a pipe puts this, or more, in the header
_MISSING_BYTES = re.compile(r"^\s*(?:data|SSND|Data Size|riff|Riff size)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE)
_OGG_CUT = re.compile("lacks an end-of-stream bit|ended unexpectedly|Junk after the last page")
_MP3_LENGTH = re.compile(rb"(?:Xing|Info).{8}(.{4})", re.DOTALL)  # flags, frames, and then the size in bytes
_MP3_TAG_BYTES = 2048  # what tags add at the end
# Playlists are left out, since they would make FFmpeg open other files and addresses.
_CONTAINERS = "mov,matroska,ogg,wav,w64,flac,mp3,aac,ac3,amr,asf,avi,mpeg,mpegts,flv,caf,aiff,au,nistsphere,wv,ape"
_LATEST_START_SECONDS = 60
_LONGEST_GAP_SECONDS = 1800  # a longer one is a broken timestamp, and no call on hold
_BLOCK_FRAMES = 1 << 15
_CONVERT = "convert it to WAV or FLAC, for example with `ffmpeg -i IN OUT.wav`"
_DAMAGED = f"damaged, cut short or in an unusual encoding; copy it again, or {_CONVERT}"


class Decoder(Protocol):
    """An open file. A frame holds a sample of each channel."""

    rate: int
    channels: int
    format: str  # such as `WAV PCM_16` or `MP4 AAC`
    holds_floats: bool  # stored as they are, so on any scale
    seeks_exactly: bool
    frames: int | None  # as stated, if that is exact for an intact file
    promised_seconds: float | None  # a file that ends well before this was cut short
    cut_short: bool  # known from the header alone
    has_gaps: bool  # among what has been read, and filled with silence
    position: int

    def read(self, count: int) -> np.ndarray:
        """Up to `count` float32 frames. None are left once it returns none."""

    def approach(self, frame: int) -> None:
        """Move to this frame, or to a place before it from which to decode the rest of the way."""

    def close(self) -> None: ...


def open_decoder(path: Path) -> Decoder:
    """Open a file by its content, whatever its name. Raises ParaboostError, with the cause, if it is not audio."""
    decoder: Decoder
    try:
        decoder = _Sndfile(path)
    except (soundfile.SoundFileError, TypeError, EOFError):  # TypeError: a `.raw` file, which has no header
        decoder = _Ffmpeg(path)
    if decoder.rate < LOWEST_RATE:
        decoder.close()
        raise ParaboostError(f"{path}: its header gives a rate of {decoder.rate} Hz; {_CONVERT}")
    return decoder


def count_channels(path: Path) -> int:
    """From the header alone, where libsndfile can read that."""
    try:
        with _Sndfile.open_file(path) as file:
            return int(file.channels)
    except (soundfile.SoundFileError, TypeError):
        with closing(_Ffmpeg(path)) as decoder:
            return decoder.channels


class _Unseeking(soundfile.SoundFile):
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which restarts an MP3 decoder and leaves a click at each block.
        return False


class _Sndfile:
    has_gaps = False

    def __init__(self, path: Path) -> None:
        self._path, self._file, self.position = path, self.open_file(path), 0
        file, log = self._file, self._file.extra_info
        self.rate, self.channels = file.samplerate, file.channels
        self.format = "MP3" if file.format == "MP3" else f"{file.format.replace('WAVEX', 'WAV')} {file.subtype}"
        self.holds_floats = file.subtype in ("FLOAT", "DOUBLE")
        self._seekable = soundfile.SoundFile.seekable(file)
        self.seeks_exactly = self._seekable and file.format not in ("MP3", "OGG")
        self.frames: int | None = file.frames
        self.promised_seconds: float | None = file.frames / self.rate
        sizes = [(int(stated), int(found)) for stated, found in _MISSING_BYTES.findall(log)]
        self.cut_short = bool(_OGG_CUT.search(log)) or any(
            found + 1 < stated < _UNSTATED_BYTES for stated, found in sizes
        )
        if not _length_is_known(file, path):
            file.close()
            raise EOFError

    @staticmethod
    def open_file(path: Path) -> _Unseeking:
        return _Unseeking(os.fsencode(path) if os.name == "posix" else path)

    def read(self, count: int) -> np.ndarray:
        block = np.empty((max(0, min(count, (self.frames or 0) - self.position)), self.channels), np.float32)
        try:
            block = self._file.read(out=block)
        except soundfile.SoundFileError:
            block = self._up_to_the_break(block)
        self.position += len(block)
        return block

    def _up_to_the_break(self, block: np.ndarray) -> np.ndarray:
        """What can be decoded of a block in which the file breaks off. A fault with audio after it is refused."""
        if self._can_seek(self._file.frames - 1):
            self._rewind()
            raise ParaboostError(f"{self._path}: {_DAMAGED}")
        decoded = max(0, self._file.tell() - self.position)
        self.frames = self.position + decoded
        return block[:decoded]

    def _can_seek(self, frame: int) -> bool:
        try:
            with self.open_file(self._path) as file:
                return bool(file.seek(frame) == frame)
        except soundfile.SoundFileError:
            return False

    def approach(self, frame: int) -> None:
        landing = min(frame, self.frames or 0) if self._seekable else 0
        if not self.seeks_exactly:
            landing -= _RUN_UP_SECONDS * self.rate
        if self._file.format == "OGG":
            landing = min(landing, self._file.frames - _OGG_PAGE_FRAMES)
        if landing <= self.position <= frame:
            return
        try:
            if landing > 0 and self._file.seek(landing) == landing:
                self.position = landing
                return
        except soundfile.SoundFileError:
            pass  # the file breaks off before there, and decoding will find where
        self._rewind()

    def _rewind(self) -> None:
        self.close()
        self._file, self.position = self.open_file(self._path), 0

    def close(self) -> None:
        self._file.close()


def _length_is_known(file: soundfile.SoundFile, path: Path) -> bool:
    """libsndfile reads no further than the length it believes, so FFmpeg gets the files where that is a guess."""
    if file.format == "OGG" and ((layout := ogg_layout(path)).after_gaps or len(layout.links) > 1):
        return False
    if file.format != "MP3":
        return bool(0 < file.frames < _UNSTATED_LENGTH)
    with path.open("rb") as stream:
        head = stream.read(10)
        if head.startswith(b"ID3"):  # its size has seven bits a byte
            stream.seek(sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:]))), os.SEEK_CUR)
        start, header = stream.tell(), _MP3_LENGTH.search(stream.read(64))
    # Files that were joined end to end keep the first one's header.
    return header is not None and path.stat().st_size - start < int.from_bytes(header[1]) + _MP3_TAG_BYTES


class _Ffmpeg:
    holds_floats = seeks_exactly = has_gaps = False
    frames: int | None = None

    def __init__(self, path: Path) -> None:
        layout = ogg_layout(path)
        self._path, self._links, self.cut_short = path, layout.links, layout.cut_short
        self._after_gaps = layout.after_gaps
        self._start()
        container, stream = self._container, self._stream
        codec = stream.codec_context
        self.rate, self.channels, self._layout = codec.sample_rate, codec.channels, codec.layout
        kind = {"mov": "MP4", "matroska": "WEBM"}.get(name := container.format.name.split(",")[0], name.upper())
        self.format = "MP3" if kind == "MP3" else f"{kind} {codec.codec.canonical_name.upper()}"
        self.promised_seconds: float | None = None  # other containers guess it from the bit rate
        if kind in ("MP4", "OGG") and stream.duration:
            self.promised_seconds = float(stream.duration * stream.time_base)
        elif kind == "WEBM" and container.duration and len(container.streams) == 1:
            self.promised_seconds = (container.duration - (container.start_time or 0)) / 1e6

    def _start(self) -> None:
        self._open(0)
        self.position = 0
        self._blocks, self._left = self._decoded(), np.empty((0, 0), np.float32)

    def _open(self, link: int) -> None:
        """Each stream of a chained Ogg is a file of its own, with its own delay, rate and channels."""
        import av

        address, protocols = f"file:{self._path}", "file"
        if len(self._links) > 1:
            start, end = [*self._links, 0][link : link + 2]  # 0 is the file's end
            address, protocols = f"subfile,,start,{start},end,{end},,:{address}", "subfile,file"
        options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": protocols}
        try:
            self._container: Any = av.open(address, container_options=options)
        except (av.FFmpegError, OSError):
            raise ParaboostError(f"{self._path}: {_diagnosis(self._path)}") from None
        streams = self._container.streams.audio
        if not streams or not streams[0].codec_context or not streams[0].codec_context.channels:
            has_only_video = not streams and len(self._container.streams.video)
            self._container.close()
            cause = "it has no sound track; leave it out" if has_only_video else _diagnosis(self._path)
            raise ParaboostError(f"{self._path}: {cause}")
        self._stream: Any = streams[0]
        self._page_ends = {offset - self._links[link]: granule for offset, granule in self._after_gaps}

    def _decoded(self) -> Iterator[np.ndarray]:
        import av

        # A video's sound may begin after its picture, and times are counted from the picture's start.
        late = float((self._stream.start_time or 0) * self._stream.time_base) - (self._container.start_time or 0) / 1e6
        if 0.001 < late < _LATEST_START_SECONDS:
            yield from self._silence(late)
        self._missing_seconds = 0.0
        try:
            for link in range(len(self._links)):
                if link:
                    self.close()
                    self._open(link)
                yield from self._decoded_stream()
        except ParaboostError:  # it is a ValueError too
            raise
        except (av.FFmpegError, ValueError):  # ValueError: the rate or the channels change on the way
            raise ParaboostError(f"{self._path}: {_DAMAGED}") from None

    def _decoded_stream(self) -> Iterator[np.ndarray]:
        import av

        new_resampler = partial(av.AudioResampler, "flt", self._layout, self.rate, frame_size=_BLOCK_FRAMES)
        resampler = new_resampler()
        for gap, frame in with_gaps(self._frames()):
            if gap and self.format != "MP3":  # it has no timestamps, and FFmpeg counts a tag in it as a frame
                yield from map(self._as_array, resampler.resample(None))  # what it holds comes before the gap
                resampler = new_resampler()
                self._admit_gap(gap)
                yield from self._silence(gap)
            for floats in resampler.resample(frame):
                yield self._as_array(floats)
        yield from map(self._as_array, resampler.resample(None))

    def _as_array(self, floats: Any) -> np.ndarray:
        return floats.to_ndarray().reshape(-1, self.channels)

    def _admit_gap(self, seconds: float) -> None:
        self.has_gaps = True
        self._missing_seconds += seconds
        if seconds > _LONGEST_GAP_SECONDS or self._missing_seconds > limits.RECORDING_HOURS * 3600:
            raise ParaboostError(
                f"{self._path}: its timestamps skip {seconds:,.0f} s after {self.position / self.rate:.1f} s, which is "
                "more than is filled with silence; `ffmpeg -i IN OUT.wav` closes its gaps up, and "
                "`ffmpeg -i IN -af aresample=async=1 OUT.wav` fills them"
            )

    def _silence(self, seconds: float) -> Iterator[np.ndarray]:
        for left in range(round(seconds * self.rate), 0, -_BLOCK_FRAMES):
            yield np.zeros((min(left, _BLOCK_FRAMES), self.channels), np.float32)

    def _frames(self) -> Iterator[Any]:
        """The decoded frames. Only the last packet may be broken, but an MP3 may hold tags anywhere."""
        import av

        broken = None
        packets = self._container.demux(self._stream)
        if self.format.startswith("OGG"):
            packets = ending_on_time(packets, self._stream, self._page_ends)
        for packet in packets:
            if broken and packet.size and self.format != "MP3":
                raise broken
            try:
                yield from packet.decode()
            except av.InvalidDataError as error:
                broken = error

    def read(self, count: int) -> np.ndarray:
        if not len(self._left):
            try:
                self._left = next(self._blocks, np.empty((0, self.channels), np.float32))
            except ParaboostError:
                self._rewind()  # or the next segment would take the fault for the file's end
                raise
        block, self._left = self._left[:count], self._left[count:]
        self.position += len(block)
        return block

    def approach(self, frame: int) -> None:
        if frame < self.position:  # FFmpeg seeks only to the millisecond, or worse
            self._rewind()

    def _rewind(self) -> None:
        self.close()
        self._start()

    def close(self) -> None:
        self._container.close()


def _diagnosis(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            head = stream.read(64)
    except FileNotFoundError:
        return "no such file; check the path"
    except OSError as error:
        return f"cannot be read ({error.strerror}); check the path and its permissions"
    if not head:
        return "the file is empty (0 bytes, 0 s); copy it again or leave it out"
    if head.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer, not audio; run `git lfs pull` in its repository"
    if head[4:8] == b"ftyp" or head.startswith((b"RIFF", b"fLaC", b"OggS", b"ID3", b"FORM", b"\x1aE\xdf\xa3")):
        return _DAMAGED
    return f"not WAV, FLAC, MP3, M4A or other known audio (it begins {head[:12]!r}); copy it again, or {_CONVERT}"
