"""The workflow at the papers' sizes, in wall time. Name parts to run only those.

The corpora are real speech, recombined to reach those sizes, so only times and memory mean anything here.
"""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
from commands import CORPORA, configure, parts_to_run, read_rows, run
from measure import print_row

from paraboost.core.spreadsheet import write_csv

RATE = 16000
UNPREPARED = {"prepare": "none", "augment": 0, "select": "best", "robustness": False}
PAPER = UNPREPARED | {"search": "exp3p", "class_weight": "none", "choose": "best", "iterations": 10_000, "arms": 10}
MULTIBOOST_SECONDS = 33 * 3600  # a stated baseline, in CPU time


def timed_after_extraction(job: str, folder: Path, until: str | None = None, peer_seconds: float | None = None) -> None:
    extracting = run(folder, until="extract_features")
    print_row(f"{job}: checking and extraction", extracting.seconds, "s", memory_mb=extracting.memory_mb)
    took = run(folder, until=until)
    stage = "training and dev voting" if until else "all the rest"
    print_row(f"{job}: {stage}", took.seconds, "s", "MultiBoost, CPU", peer_seconds, took.memory_mb)


def clip_tasks(folder: Path) -> None:
    rows = read_rows(CORPORA / "ravdess/clips.csv")
    rows.sort(key=lambda row: row["speaker"])
    emotions = sorted({row["emotion"] for row in rows})
    # Emotion by intensity gives 15 kinds, which are merged down to each task's number of classes.
    kinds = [emotions.index(row["emotion"]) + 8 * (row["file"].split("-")[3] == "02") for row in rows]
    sets = {
        "emotion": (600, 240, {"category": lambda k: k % 12, "arousal": lambda k: k % 2, "valence": lambda k: k // 8}),
        "autism": (900, 480, {"typicality": lambda k: k % 2, "diagnosis": lambda k: k % 4}),
    }
    corpora, tasks = {}, {}
    for name, (train, dev, targets) in sets.items():
        partitions = ["train"] * train + ["dev"] * dev + ["test"] * 60
        table = [
            [row["file"], row["speaker"], partition, *(merge(kind) for merge in targets.values())]
            for row, partition, kind in zip(rows, partitions, kinds, strict=False)
        ]
        write_csv(folder / f"{name}.csv", ["file", "speaker", "partition", *targets], table)
        corpora[name] = {"table": f"{name}.csv", "audio": str(CORPORA / "ravdess")}
        learners = {"learners": ["stump", "product", "tree"], "models": 100}
        tasks |= {target: {"corpus": name, "target": target, **learners, **PAPER} for target in targets}
    job = "the 2013 paper's five clip tasks, 100 models of 3 learners"
    timed_after_extraction(job, configure(folder, corpora, tasks), "vote", MULTIBOOST_SECONDS)


def write_recombined(folder: Path, count: int, seconds: float) -> list[list[tuple[float, float, str]]]:
    """Write 0.wav onward, each cut from EmoDB's clips laid end to end, and return each one's events."""
    own = defaultdict(list)
    for row in read_rows(CORPORA / "emodb/events.csv"):
        own[row["file"]].append((float(row["start"]), float(row["end"]), row["label"]))
    pieces, events, length = [], [], 0
    for name, found in own.items():
        pieces.append(soundfile.read(CORPORA / "emodb" / name, dtype="int16")[0])
        events += [(start + length / RATE, end + length / RATE, label) for start, end, label in found]
        length += len(pieces[-1])
    speech, size, kept = np.concatenate(pieces), int(seconds * RATE), []
    for number, first in enumerate(np.random.default_rng(0).choice(length - size, count, replace=False)):
        soundfile.write(folder / f"{number}.wav", speech[first : first + size], RATE)
        at = first / RATE
        kept.append(
            [(start - at, end - at, label) for start, end, label in events if at <= start < end <= at + seconds]
        )
    return kept


def frames(folder: Path) -> None:
    partitions = ["train"] * 1583 + ["dev"] * 500 + ["test"] * 680
    events = write_recombined(folder, len(partitions), 11)
    # Label only so many events that thinning leaves the paper's 230,000 training frames.
    wanted, random = {"nasal": 85_000, "sibilant": 60_000}, np.random.default_rng(0)
    held = {label: 100 * sum(e - s for own in events[:1583] for s, e, kind in own if kind == label) for label in wanted}
    rows = [
        [f"{number}.wav", *event]
        for number, own in enumerate(events)
        for event in own
        if random.random() < wanted[event[2]] / held[event[2]]
    ]
    write_csv(folder / "events.csv", ["file", "start", "end", "label"], rows)
    write_csv(folder / "clips.csv", ["file", "partition"], [[f"{n}.wav", own] for n, own in enumerate(partitions)])
    task = {"corpus": "c", "target": "events", "context": 8, "learners": "tree", **PAPER}
    configure(folder, {"c": {"table": "clips.csv", "events": "events.csv"}}, {"signals": task})
    timed_after_extraction("3 million frames, context 8, 10,000 trees", folder, "vote")


def imbalanced(folder: Path) -> None:
    counts = {"train": (125, 743, 2287, 187), "dev": (50, 965, 2842, 329), "test": (100, 800, 2000, 199)}
    rows = [[name, label] for name, own in counts.items() for label, count in enumerate(own) for _ in range(count)]
    write_recombined(folder, len(rows), 9.2 * 3600 / len(rows))
    write_csv(
        folder / "clips.csv", ["file", "partition", "emotion"], [[f"{n}.wav", *row] for n, row in enumerate(rows)]
    )
    options = {"dnn": {"loss": "mse", "epochs": 50, "every": 50, "batch": 4000}, "gbdt": {"every": 100}}
    task = {"corpus": "c", "target": "emotion", "features": "mfcc", "resample": "under", "class_weight": "none"}
    configure(
        folder,
        {"c": {"table": "clips.csv"}},
        {"affect": task | UNPREPARED | {"learners": ["dnn", "gbdt"], "options": options}},
    )
    timed_after_extraction("the 2018 paper's under-sampled DNN and GBDT, 9.2 hours", folder)


def tenfold(folder: Path) -> None:
    rows = read_rows(CORPORA / "ravdess/clips.csv")
    for copies in (1, 10):
        # Each copy starts a little later, so that none shares its features with another.
        table = [
            [row["file"], copy / 250, f"{row['speaker']}-{copy}", row["partition"], row["emotion"]]
            for row in rows
            for copy in range(copies)
        ]
        corpora = {"c": {"table": "clips.csv", "audio": str(CORPORA / "ravdess")}}
        own = configure(folder / str(copies), corpora, {"emotion": {"corpus": "c", "target": "emotion"}})
        write_csv(own / "clips.csv", ["file", "start", "speaker", "partition", "emotion"], table)
        took = run(own)
        print_row(f"a default run on {len(table)} clips, from audio", took.seconds, "s", memory_mb=took.memory_mb)


if __name__ == "__main__":
    for part in parts_to_run({part.__name__: part for part in (frames, imbalanced, tenfold, clip_tasks)}):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
