"""Whisper on ONNX Runtime beside PyTorch. Name `speed`, `long`, `sizes` or `cores` to run only that."""

import time
from collections.abc import Sequence

import numpy as np
import soundfile
from commands import CORPORA, parts_to_run, read_rows
from measure import best_seconds, print_row

from paraboost.features.computing import compute_samples
from paraboost.features.sets import FeatureSettings
from paraboost.features.whisper import SIZES
from paraboost.kernels.threads import thread_map

RATE = 16000
UNIT = "ms an audio second"


def emodb_clips(count: int) -> list[np.ndarray]:
    rows = read_rows(CORPORA / "emodb/clips.csv")
    chosen = rows[:: len(rows) // count][:count]
    return [soundfile.read(CORPORA / "emodb" / row["file"], dtype="float32")[0] for row in chosen]


def race(name: str, job: str, clips: Sequence[np.ndarray], repeats: int) -> None:
    """From samples to the pooled row, on one core. PyTorch runs every layer, unpadded and in float32."""
    size = SIZES[name]
    contenders = {
        "PyTorch": FeatureSettings.with_defaults(f"hf:{size.repository}@{size.revision}"),
        "every layer": FeatureSettings.with_defaults(name, layers=size.layers),
        "the default layers": FeatureSettings.with_defaults(name),
    }

    def cost(settings: FeatureSettings) -> float:
        compute_samples(clips[0][:RATE], settings)  # loads the model
        seconds = best_seconds(lambda: [compute_samples(clip, settings) for clip in clips], repeats)
        return 1000 * seconds * RATE / sum(map(len, clips))

    costs = {title: cost(settings.resolved()) for title, settings in contenders.items()}
    theirs = costs.pop("PyTorch")
    for title, ours in costs.items():
        print_row(f"{name}, {job}, {title}", ours, UNIT, "PyTorch", theirs)


def speed() -> None:
    race("whisper-base", "EmoDB clips", emodb_clips(30), repeats=3)


def long() -> None:
    race("whisper-base", "30 s at once", [np.concatenate(emodb_clips(20))[: 30 * RATE]], repeats=2)


def sizes() -> None:
    for name in SIZES:
        race(name, "EmoDB clips", emodb_clips(4), repeats=1)


def cores() -> None:
    clips, settings = emodb_clips(100), FeatureSettings.with_defaults("whisper-base").resolved()

    def wall_seconds(threads: int) -> float:
        return best_seconds(
            lambda: thread_map(lambda clip: compute_samples(clip, settings), clips, threads), clock=time.perf_counter
        )

    print_row("whisper-base, 100 clips on two cores", wall_seconds(2), "s", "one core", wall_seconds(1))


if __name__ == "__main__":
    for part in parts_to_run({"speed": speed, "long": long, "sizes": sizes, "cores": cores}):
        part()
