"""`predict` and `extract` as whole commands. Name parts to run only those."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from commands import CORPORA, PARABOOST, configure, parts_to_run, timed
from measure import print_row

RATE = 16000
MODEL = "results/.paraboost/export_model/emotion/model.paraboost"
EMODB, RAVDESS = CORPORA / "emodb", CORPORA / "ravdess"


def trained(folder: Path) -> Path:
    """The default model of EmoDB's train and dev speakers."""
    configure(
        folder, {"emodb": {"table": str(EMODB / "clips.csv")}}, {"emotion": {"corpus": "emodb", "target": "emotion"}}
    )
    if not (folder / MODEL).exists():
        timed(PARABOOST, "run", "--", "--", MODEL, cwd=folder)
    return folder


def joined(path: Path, files: Sequence[Path], seconds: float) -> pd.DataFrame:
    """Write the clips in random order, with pauses of faint noise, until the time is full. Returns where each lies."""
    random, clips = np.random.default_rng(0), [soundfile.read(file, dtype="float32")[0] for file in files]
    placed, written = [], 0
    with soundfile.SoundFile(path, "w", RATE, 1, "PCM_16") as recording:
        while written < seconds * RATE:
            for index in random.permutation(len(clips)):
                pause = random.normal(0, 0.001, round(random.uniform(0.8, 2) * RATE))
                recording.write(np.concatenate([pause, clips[index]]))
                placed.append((index, (written + len(pause)) / RATE, (written + len(pause) + len(clips[index])) / RATE))
                written += len(pause) + len(clips[index])
                if written >= seconds * RATE:
                    break
    return pd.DataFrame(placed, columns=["clip", "start", "end"])


def predicted(folder: Path, *arguments: object) -> pd.DataFrame:
    timed(PARABOOST, "predict", MODEL, *arguments, "-o", "out.csv", "--force", cwd=folder)
    return pd.read_csv(folder / "out.csv")


def unseen_clips() -> tuple[list[Path], np.ndarray]:
    table = pd.read_csv(EMODB / "clips.csv").query("partition == 'test'")
    return [EMODB / file for file in table["file"]], table["emotion"].to_numpy()


def accuracy(folder: Path) -> None:
    """Each clip of a joined recording gets the label of the piece that overlaps it most, and is wrong if none does."""
    files, emotions = unseen_clips()
    placed = joined(trained(folder) / "talk.wav", files, 600)
    alone, pieces = predicted(folder, *files), predicted(folder, "talk.wav", "--segment", "pauses")
    ends, starts = (
        np.minimum.outer(placed["end"].to_numpy(), pieces["end"].to_numpy()),
        np.maximum.outer(placed["start"].to_numpy(), pieces["start"].to_numpy()),
    )
    overlaps = ends - starts
    labels = np.where(overlaps.max(axis=1) > 0, pieces["prediction"].to_numpy()[overlaps.argmax(axis=1)], "")
    truth, own = emotions[placed["clip"]], alone["prediction"].to_numpy()[placed["clip"]]
    print(
        f"ten minutes, {len(placed)} clips in {len(pieces)} pieces: {np.mean(labels == truth):.1%} right, and "
        f"{np.mean(own == truth):.1%} as single clips; warnings on "
        f"{pieces['warning'].notna().mean():.1%} of the pieces and {alone['warning'].notna().mean():.1%} of the clips"
    )


def long_recordings(folder: Path) -> None:
    for hours in (1, 4):
        joined(trained(folder) / "talk.wav", unseen_clips()[0], 3600 * hours)
        took = timed(PARABOOST, "predict", MODEL, "talk.wav", "--segment", "pauses", cwd=folder)
        print_row(f"`predict --segment pauses`, {hours} h", took.seconds, "s", memory_mb=took.memory_mb)


def cores(folder: Path) -> None:
    """`extract` on one core and on two, by the best of three runs."""
    first, second = sorted(os.sched_getaffinity(0))[:2]
    for copies in (1, 5):
        for output in ("features.csv", "features.parquet"):
            command = [PARABOOST, "extract", *[RAVDESS / "audio"] * copies, "-o", output, "--force"]
            one, two = (
                min(timed("taskset", "-c", allowed, *command, cwd=folder) for _ in range(3))
                for allowed in (first, f"{first},{second}")
            )
            job = f"`extract`, {1440 * copies} clips to {output}, two cores"
            print_row(job, two.seconds, "s", "one core", one.seconds, two.memory_mb)
            print(f"two cores are {one.seconds / two.seconds:.2f} times as fast", file=sys.stderr)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts_to_run({"accuracy": accuracy, "long": long_recordings, "cores": cores}):
            part(Path(scratch))
