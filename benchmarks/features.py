"""The acoustic feature sets beside their peers, on real speech. Name some of `PARTS` to run only those."""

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
import scipy.fft
import soundfile
import soxr
from commands import CORPORA, parts_to_run
from measure import best_seconds, print_row
from numpy.lib.stride_tricks import sliding_window_view
from threadpoolctl import threadpool_limits

import paraboost
from paraboost.audio.decoding import read_audio
from paraboost.core.types import Source
from paraboost.features import compare, frames141
from paraboost.features.acoustics.fourier import forward, transform
from paraboost.features.acoustics.framing import BLOCK_FRAMES, Framing, as_signal, blocks, framing
from paraboost.features.computing import compute_all, compute_samples
from paraboost.features.glossary import ARTEFACTS, describe
from paraboost.features.naming import compare_names
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.ingest.builtin import demo
from paraboost.kernels.threads import thread_map
from paraboost.stats.effects import FeatureRows
from paraboost.stats.family_scores import score_families

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import opensmile_oracle as oracle

RATE = 16000
SAMPLED_CLIPS = 200
TIMED_CLIPS = 50
COMPARE, FRAMES = FeatureSettings("compare"), FeatureSettings.with_defaults("frames141")
EGEMAPS, PRAAT = FeatureSettings("egemaps"), FeatureSettings.with_defaults("praat")
FRESH_PROCESS = """
import sys, numpy as np
from paraboost.features.sets import FeatureSettings, feature_set
samples = np.resize(np.load(sys.argv[1]), int(sys.argv[2]))
for settings in map(FeatureSettings.with_defaults, sys.argv[3:]):
    feature_set(settings.name).compute(samples, settings)
print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024)  # getrusage would count the parent
"""


def sampled_clips(folder: Path) -> list[np.ndarray]:
    files = pd.read_csv(folder / "clips.csv")["file"].sample(SAMPLED_CLIPS, random_state=1)
    return [soundfile.read(folder / file, dtype="float32")[0] for file in files]


def race(
    job: str, items: Sequence[Any], seconds: float, ours: Callable, theirs: Callable, peer: str = "openSMILE"
) -> None:
    def cost(function: Callable) -> float:
        return 1000 * best_seconds(lambda: [function(item) for item in items], repeats=2) / seconds

    print_row(job, cost(ours), "ms an audio second", peer, cost(theirs))


def duration(clips: list[np.ndarray]) -> float:
    return sum(map(len, clips)) / RATE


def written(clips: list[np.ndarray], rate: int, folder: Path) -> list[Path]:
    paths = [folder / f"{rate}-{number}.wav" for number in range(len(clips))]
    for path, clip in zip(paths, clips, strict=True):
        soundfile.write(path, soxr.resample(clip, RATE, rate).clip(-1, 1), rate, "PCM_16")
    return paths


def time_in_memory(settings: FeatureSettings, clips: list[np.ndarray], recording: np.ndarray) -> None:
    own = feature_set(settings.name)
    halves = [clip[RATE // 2 : RATE] for clip in clips]
    for job, batch in (("clips of 1 to 4 s", clips), ("half-second clips", halves), ("ten minutes", [recording])):
        ours, theirs = (lambda clip: own.compute(clip, settings)), (lambda clip: oracle.values(clip, RATE, own.name))
        race(f"{own.width} features, {job}", batch, duration(batch), ours, theirs)


def time_from_files(clips: list[np.ndarray], folder: Path) -> None:
    smile = opensmile.Smile(oracle.SETS["compare"], sampling_rate=RATE, resample=True)
    race(
        "6373 features from 44.1 kHz files, decoded and resampled",
        written(clips, 44100, folder),
        duration(clips),
        lambda path: compute_samples(read_audio(Source(path), COMPARE.rate), COMPARE),
        lambda path: smile.process_file(str(path)),
    )
    race(
        "141 frame features from files",
        written(clips, RATE, folder),
        duration(clips),
        lambda path: compute_samples(read_audio(Source(path), FRAMES.rate), FRAMES),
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


def time_fourier(recording: np.ndarray) -> None:
    """Both begin with the samples and end with windowed frames' magnitudes in float32, a block at a time."""
    signal = as_signal(recording)

    def ours(frames: Framing) -> None:
        plan = forward(frames)
        for _, groups, block in blocks(signal, frames.hop, frames.count(signal)):
            transform(block, plan, groups)

    def theirs(frames: Framing) -> None:
        windows = sliding_window_view(signal, len(frames.window))[:: frames.hop]
        for first in range(0, len(windows), BLOCK_FRAMES):
            np.abs(scipy.fft.rfft(windows[first : first + BLOCK_FRAMES] * frames.window, frames.fft_size))

    both = [framing(RATE, 0.02), framing(RATE, 0.06, gaussian=True)]
    race("spectra of the 20 and 60 ms frames", both, duration([recording]), ours, theirs, "scipy.fft")


def time_praat() -> None:
    paths = sorted((CORPORA / "emodb").rglob("*.flac"))[::20]
    sources = list(map(Source, paths))
    audio_seconds = sum(soundfile.info(path).duration for path in paths)

    def cost(cores: int, clock: Callable[[], float]) -> float:
        seconds = best_seconds(lambda: list(compute_all(sources, PRAAT, cores)), repeats=1, clock=clock)
        return 1000 * seconds / audio_seconds

    compute_samples(read_audio(sources[0], PRAAT.rate), PRAAT)
    print_row("praat, from files", cost(1, time.process_time), "ms an audio second")
    two, one = cost(2, time.perf_counter), cost(1, time.perf_counter)
    print_row("praat, two processes, wall time", two, "ms an audio second", "one process", one)


def time_family_scores() -> None:
    table = pd.read_csv(CORPORA / "emodb" / "clips.csv")
    values = np.vstack(
        [compute_samples(read_audio(Source(CORPORA / "emodb" / file), COMPARE.rate), COMPARE) for file in table["file"]]
    )
    (truth, classes), (speakers, _) = pd.factorize(table["emotion"]), pd.factorize(table["speaker"])
    families = pd.Series([describe(name).family for name in compare_names()]).loc[lambda own: own != ARTEFACTS]
    columns = {family: list(own) for family, own in families.groupby(families).groups.items()}
    folds = [(np.flatnonzero(speakers != left), np.flatnonzero(speakers == left)) for left in np.unique(speakers)]
    rows = FeatureRows(values, truth, speakers, list(classes))
    with threadpool_limits(1):
        seconds = best_seconds(lambda: score_families(rows, columns, folds, "uar", seed=0))
    print_row(f"{len(columns)} families alone and left out, EmoDB in {len(folds)} folds", seconds, "s")


def print_agreement(label: str, ours: np.ndarray, theirs: np.ndarray, names: list[str]) -> None:
    correlations = oracle.correlations(ours, theirs)
    varying = np.array(names)[np.ptp(theirs, axis=0) > 0]
    missed = [f"{name} {r:.3f}" for name, r in zip(varying, correlations, strict=True) if r < 0.99]
    ratios = sum("peakMeanRel" in name for name in missed)
    misses = ", ".join(missed) if len(missed) <= 5 else f"{ratios} of the misses are peakMeanRel"
    print(
        f"{label}: r >= 0.99 for {len(correlations) - len(missed)} of {len(correlations)} varying features "
        f"({np.mean(correlations >= 0.99):.2%}); {misses}",
        flush=True,
    )


def check_set(name: str, corpus_names: Sequence[str]) -> None:
    settings = FeatureSettings(name)
    clips = [clip for corpus in corpus_names for clip in sampled_clips(CORPORA / corpus)]
    ours = np.vstack([feature_set(name).compute(clip, settings) for clip in clips])
    theirs = np.vstack([oracle.values(clip, RATE, name) for clip in clips])
    origins, names = np.repeat(corpus_names, SAMPLED_CLIPS), feature_set(name).names(settings)
    print_agreement(f"{name}, all {len(clips)} clips", ours, theirs, names)
    for corpus in corpus_names:
        print_agreement(f"{name}, {corpus}", ours[origins == corpus], theirs[origins == corpus], names)


def check_agreement() -> None:
    check_set("compare", ["emodb", "ravdess"])
    check_set("compare13", ["emodb", "ravdess"])
    check_set("egemaps", ["emodb", "ravdess", "svd"])
    everything = sampled_clips(CORPORA / "emodb") + sampled_clips(CORPORA / "ravdess")
    settings = FeatureSettings("frames141", options={"window": 5})
    ours = np.vstack([frames141.compute(clip, settings) for clip in everything[::4]])
    theirs = np.vstack([oracle.frames141(clip, RATE)[1] for clip in everything[::4]])
    print_agreement("frames141, a quarter of both corpora", ours, theirs, frames141.names(settings))


def check_planted() -> None:
    """What Praat finds in the demo's synthetic voices, beside what they were given."""
    with tempfile.TemporaryDirectory() as name:
        demo.write_demo(folder := Path(name))
        clips, events = pd.read_csv(folder / "clips.csv"), pd.read_csv(folder / "events.csv")
        found = paraboost.extract(folder / "clips.csv", "praat").reset_index(drop=True)
    by_emotion = pd.DataFrame(demo.EMOTIONS, index=["planted semitones", "planted dB"]).T
    by_emotion["semitones"] = (12 * np.log2(found["pitch_median_Hz"] / 150)).groupby(clips["emotion"]).mean()
    by_emotion["dB"] = found["intensity_mean_dB"].groupby(clips["emotion"]).mean()
    by_emotion["dB"] += by_emotion["planted dB"].mean() - by_emotion["dB"].mean()
    print(by_emotion.round(1), found["jitter_local_percent"].groupby(clips["diagnosis"]).median(), sep="\n")
    plain = ~clips["file"].isin(events["file"])
    rate, planted = found["articulation_rate_syllables_per_second"][plain], np.exp(0.04 * clips["conflict"]) / 0.22
    print(f"syllable rate in {plain.sum()} clips: {(rate / planted).median():.2f} of it, r = {rate.corr(planted):.2f}")


def check_formants() -> None:
    files = pd.read_csv(CORPORA / "svd" / "clips.csv")["file"].sample(60, random_state=1)
    found = paraboost.extract([CORPORA / "svd" / file for file in files], "egemaps+praat")
    for number in (1, 2, 3):
        r = found[f"F{number}frequency_sma3nz_amean"].corr(found[f"f{number}_median_Hz"])
        print(f"eGeMAPS's F{number} against Praat's, in {len(found)} vowels: r = {r:.2f}")


def timed_clips() -> list[np.ndarray]:
    return [clip for clip in sampled_clips(CORPORA / "emodb") if RATE <= len(clip) <= 4 * RATE][:TIMED_CLIPS]


def long_recording(seconds: int) -> np.ndarray:
    return np.resize(np.concatenate(sampled_clips(CORPORA / "emodb")), seconds * RATE)


def time_compare() -> None:
    clips = timed_clips()
    time_in_memory(COMPARE, clips, long_recording(600))
    with tempfile.TemporaryDirectory() as folder:
        time_from_files(clips, Path(folder))
        time_threads(sampled_clips(CORPORA / "emodb"))
        time_fresh_processes(clips[0], Path(folder))


PARTS = {
    "speed": time_compare,
    "egemaps": lambda: time_in_memory(EGEMAPS, timed_clips(), long_recording(600)),
    "fourier": lambda: time_fourier(long_recording(600)),
    "praat": time_praat,
    "families": time_family_scores,
    "agreement": check_agreement,
    "planted": check_planted,
    "formants": check_formants,
}

if __name__ == "__main__":
    for part in parts_to_run(PARTS):
        part()
