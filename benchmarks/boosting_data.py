"""The real and synthetic problems that benchmarks/boosting.py times."""

import csv
from pathlib import Path

import numpy as np

from paraboost.corpus.clips import Source
from paraboost.examples import Examples
from paraboost.features.extraction import compute_source
from paraboost.features.sets import HOP_SECONDS, FeatureSettings
from paraboost.threads import available_cores, thread_map

CORPORA = Path(__file__).parents[2] / "shared" / "corpora"
Labelled = tuple[Examples, np.ndarray]


def table(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((CORPORA / name).read_text(encoding="utf-8").splitlines()))


def features(corpus: str, clips: list[dict[str, str]], name: str) -> list[np.ndarray]:
    settings, sources = FeatureSettings.with_defaults(name), [Source(CORPORA / corpus / clip["file"]) for clip in clips]
    return thread_map(lambda source: compute_source(source, settings), sources, available_cores())


def gaussian(rows: int, columns: int, classes: int, levels: int | None = None) -> Labelled:
    """Overlapping classes that differ in a twentieth of the columns; `levels` rounds to that many values."""
    random, labels, informative = np.random.default_rng(0), np.arange(rows) % classes, max(2, columns // 20)
    values = random.standard_normal((rows, columns), np.float32)
    values[:, :informative] += 0.3 * random.standard_normal((classes, informative), np.float32)[labels]
    return Examples.of(values if levels is None else np.floor(values.clip(0, levels - 1))), labels


def challenge_frames(context: int) -> tuple[Labelled, Examples]:
    """Social Signals' sizes: runs of events and thinned background among 1.7 million frames, then 550,000 for dev."""
    random, training, dev = np.random.default_rng(0), 1_700_000, 550_000
    labels = np.repeat(random.choice(3, (training + dev) // 50, p=[0.915, 0.035, 0.05]), 50)
    values = random.standard_normal((len(labels), 141), np.float32)
    values[:, :20] += 0.1 * random.standard_normal((3, 20), np.float32)[labels]
    inner = np.arange(context, training)
    events, background = inner[labels[inner] > 0], inner[labels[inner] == 0]
    rows = np.sort(np.append(events, random.choice(background, 230_000 - len(events), replace=False)))
    unseen = np.arange(training + context, len(labels) - context)
    return (Examples(values, rows, context), labels[rows]), Examples(values, unseen, context)


def emodb_events(partition: str, context: int) -> Labelled:
    """Background, nasal and sibilant frames. In training, the background is thinned to the nasals' count."""
    clips = [clip for clip in table("emodb/clips-with-events.csv") if clip["partition"] == partition]
    matrices = features("emodb", clips, "frames141")
    by_file = {clip["file"]: np.zeros(len(matrix), int) for clip, matrix in zip(clips, matrices, strict=True)}
    for event in table("emodb/events.csv"):
        if event["file"] in by_file:
            first, last = (round(float(event[edge]) / HOP_SECONDS) for edge in ("start", "end"))
            by_file[event["file"]][first:last] = 1 + (event["label"] == "sibilant")
    values = np.vstack([np.pad(matrix, ((context, context), (0, 0)), "edge") for matrix in matrices])
    labels = np.concatenate([np.pad(frames, context, constant_values=-1) for frames in by_file.values()])
    if partition == "train":
        labels[np.random.default_rng(0).permutation(np.flatnonzero(labels == 0))[(labels == 1).sum() :]] = -1
    rows = np.flatnonzero(labels >= 0)
    return Examples(values, rows, context), labels[rows]
