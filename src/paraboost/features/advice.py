"""The feature sets that `paraboost init` recommends, and what they cost."""

from paraboost.features.sets import feature_set
from paraboost.kernels.threads import available_cores

FOR_CLIPS = ["compare", "whisper-base"]
FOR_EVENTS = ["frames141", "whisper-base"]


def _duration(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    return f"about {seconds / 60:.0f} min" if seconds < 5400 else f"about {seconds / 3600:.1f} hours"


def describe_costs(names: list[str], audio_seconds: float) -> list[str]:
    """What will be downloaded, how long extraction will take, and how to stay offline."""
    sets, cores = [feature_set(name) for name in names], available_cores()
    lines = [f"features: {' and '.join(names)}"]
    if audio_seconds > 0:
        cpu_seconds = audio_seconds * sum(one.cpu_seconds * (1 + one.default_augment) for one in sets)
        on_cores = "on one core" if cores == 1 else f"on {cores} cores"
        lines[0] += (
            f"; for {_duration(audio_seconds)} of audio, extraction takes {_duration(cpu_seconds / cores)} {on_cores}"
        )
    offline = ", ".join(one.name for one in sets if not one.download_mb)
    return lines + [
        f"download: the first `check` or `run` fetches {one.name} ({one.download_mb} MB) from the Hugging Face hub, "
        f"once; to stay offline, write `features: [{offline}]`"
        for one in sets
        if one.download_mb
    ]
