"""The ComParE sets beside openSMILE, on EmoDB and RAVDESS. Name `speed` or `agreement` to run only that."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import opensmile
import pandas as pd
import soundfile
import soxr
from commands import CORPORA, parts_to_run
from measure import best_seconds, print_row

from paraboost.core.types import Source
from paraboost.features import compare, frames141
from paraboost.features.computing import compute_source
from paraboost.features.naming import compare_names, split_name
from paraboost.features.sets import FeatureSettings
from paraboost.kernels.threads import thread_map

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import opensmile_oracle as oracle

RATE = 16000
SAMPLED_CLIPS = 200
TIMED_CLIPS = 50
COMPARE, FRAMES = FeatureSettings("compare"), FeatureSettings("frames141")
FRESH_PROCESS = """
import sys, numpy as np
from paraboost.features.sets import FeatureSettings, feature_set
samples = np.resize(np.load(sys.argv[1]), int(sys.argv[2]))
for settings in map(FeatureSettings, sys.argv[3:]):
    feature_set(settings.name).compute(samples, settings)
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024)  # getrusage would count the parent
"""


def sampled_clips(folder: Path) -> list[np.ndarray]:
    files = pd.read_csv(folder / "clips.csv")["file"].sample(SAMPLED_CLIPS, random_state=1)
    return [soundfile.read(folder / file, dtype="float32")[0] for file in files]


def race(job: str, items: Sequence[Any], seconds: float, ours: Callable, theirs: Callable) -> None:
    def cost(function: Callable) -> float:
        return 1000 * best_seconds(lambda: [function(item) for item in items], repeats=2) / seconds

    print_row(job, cost(ours), "ms an audio second", "openSMILE", cost(theirs))


def duration(clips: list[np.ndarray]) -> float:
    return sum(map(len, clips)) / RATE


def written(clips: list[np.ndarray], rate: int, folder: Path) -> list[Path]:
    paths = [folder / f"{rate}-{number}.wav" for number in range(len(clips))]
    for path, clip in zip(paths, clips, strict=True):
        soundfile.write(path, soxr.resample(clip, RATE, rate).clip(-1, 1), rate, "PCM_16")
    return paths


def time_in_memory(clips: list[np.ndarray], recording: np.ndarray) -> None:
    halves = [clip[RATE // 2 : RATE] for clip in clips]
    for job, batch in (("clips of 1 to 4 s", clips), ("half-second clips", halves), ("ten minutes", [recording])):
        ours, theirs = (lambda clip: compare.compute(clip, COMPARE)), (lambda clip: oracle.values(clip, RATE))
        race(f"6373 features, {job}", batch, duration(batch), ours, theirs)


def time_from_files(clips: list[np.ndarray], folder: Path) -> None:
    smile = opensmile.Smile(oracle.SETS["compare"], sampling_rate=RATE, resample=True)
    race(
        "6373 features from 44.1 kHz files, decoded and resampled",
        written(clips, 44100, folder),
        duration(clips),
        lambda path: compute_source(Source(path), COMPARE),
        lambda path: smile.process_file(str(path)),
    )
    race(
        "141 frame features from files",
        written(clips, RATE, folder),
        duration(clips),
        lambda path: compute_source(Source(path), FRAMES),
        oracle.run_frames141,
    )


def time_threads(clips: list[np.ndarray]) -> None:
    def cost(threads: int) -> float:
        def job() -> None:
            thread_map(lambda clip: compare.compute(clip, COMPARE), clips, threads)

        return 1000 * best_seconds(job, repeats=5, clock=time.perf_counter) / duration(clips)

    print_row("6373 features, two threads, wall time", cost(2), "ms an audio second", "one thread", cost(1))


def time_fresh_processes(clip: np.ndarray, folder: Path) -> None:
    np.save(folder / "clip.npy", clip)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")}
    for job, length, sets in (
        ("first run: compiling both sets", len(clip), ["compare", "frames141"]),
        ("a fresh process, one clip, 6373 features", len(clip), ["compare"]),
        ("a fresh process, one hour, 6373 features", 3600 * RATE, ["compare"]),
        ("a fresh process, one hour, 141 frame features", 3600 * RATE, ["frames141"]),
    ):
        command = [sys.executable, "-c", FRESH_PROCESS, folder / "clip.npy", str(length), *sets]
        before = sum(os.times()[2:4])
        memory_mb = float(subprocess.check_output(command, env=environment))
        print_row(job, sum(os.times()[2:4]) - before, "s", memory_mb=memory_mb)


def print_agreement(label: str, ours: np.ndarray, theirs: np.ndarray, names: list[str]) -> None:
    correlations = oracle.correlations(ours, theirs)
    missed = np.array(names)[np.ptp(theirs, axis=0) > 0][correlations < 0.99]
    ratios = sum(split_name(name)[1] == "peakMeanRel" for name in missed)
    print(
        f"{label}: r >= 0.99 for {len(correlations) - len(missed)} of {len(correlations)} varying features "
        f"({np.mean(correlations >= 0.99):.2%}); {ratios} of the misses are peakMeanRel",
        flush=True,
    )


def check_agreement() -> None:
    corpora = {name: sampled_clips(CORPORA / name) for name in ("emodb", "ravdess")}
    everything = [clip for clips in corpora.values() for clip in clips]
    origins = np.repeat(list(corpora), SAMPLED_CLIPS)
    for name in oracle.SETS:
        ours = np.vstack([compare.compute(clip, FeatureSettings(name)) for clip in everything])
        theirs = np.vstack([oracle.values(clip, RATE, name) for clip in everything])
        print_agreement(f"{name}, both corpora", ours, theirs, compare_names())
        for corpus in corpora:
            print_agreement(f"{name}, {corpus}", ours[origins == corpus], theirs[origins == corpus], compare_names())
    settings = FeatureSettings("frames141", options={"window": 5})
    ours = np.vstack([frames141.compute(clip, settings) for clip in everything[::4]])
    theirs = np.vstack([oracle.frames141(clip, RATE)[1] for clip in everything[::4]])
    print_agreement("frames141, a quarter of both corpora", ours, theirs, frames141.names(settings))


def time_all() -> None:
    emodb = sampled_clips(CORPORA / "emodb")
    clips = [clip for clip in emodb if RATE <= len(clip) <= 4 * RATE][:TIMED_CLIPS]
    time_in_memory(clips, np.resize(np.concatenate(emodb), 600 * RATE))
    with tempfile.TemporaryDirectory() as folder:
        time_from_files(clips, Path(folder))
        time_threads(emodb)
        time_fresh_processes(clips[0], Path(folder))


if __name__ == "__main__":
    for part in parts_to_run({"speed": time_all, "agreement": check_agreement}):
        part()
