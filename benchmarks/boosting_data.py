"""The real and synthetic problems that benchmarks/boosting.py times."""

import numpy as np
from commands import CORPORA, read_rows

from paraboost.audio.decoding import read_audio
from paraboost.core.examples import Examples
from paraboost.core.types import HOP_SECONDS, Source
from paraboost.features.computing import compute_samples
from paraboost.features.sets import FeatureSettings
from paraboost.kernels.threads import available_cores, thread_map

Labelled = tuple[Examples, np.ndarray]


def features(corpus: str, clips: list[dict[str, str]], name: str) -> list[np.ndarray]:
    settings, sources = FeatureSettings.with_defaults(name), [Source(CORPORA / corpus / clip["file"]) for clip in clips]
    return thread_map(
        lambda source: compute_samples(read_audio(source, settings.rate), settings), sources, available_cores()
    )


def gaussian(rows: int, columns: int, classes: int, levels: int | None = None) -> Labelled:
    """Overlapping classes that differ in a twentieth of the columns; `levels` rounds to that many values."""
    random, labels, informative = np.random.default_rng(0), np.arange(rows) % classes, max(2, columns // 20)
    values = random.standard_normal((rows, columns), np.float32)
    values[:, :informative] += 0.3 * random.standard_normal((classes, informative), np.float32)[labels]
    return Examples.of(values if levels is None else np.floor(values.clip(0, levels - 1))), labels


def emodb_events(partition: str, context: int) -> Labelled:
    """Background, nasal and sibilant frames. In training, the background is thinned to the nasals' count."""
    clips = [clip for clip in read_rows(CORPORA / "emodb/clips-with-events.csv") if clip["partition"] == partition]
    matrices = features("emodb", clips, "frames141")
    by_file = {clip["file"]: np.zeros(len(matrix), int) for clip, matrix in zip(clips, matrices, strict=True)}
    for event in read_rows(CORPORA / "emodb/events.csv"):
        if event["file"] in by_file:
            first, last = (round(float(event[edge]) / HOP_SECONDS) for edge in ("start", "end"))
            by_file[event["file"]][first:last] = 1 + (event["label"] == "sibilant")
    values = np.vstack([np.pad(matrix, ((context, context), (0, 0)), "edge") for matrix in matrices])
    labels = np.concatenate([np.pad(frames, context, constant_values=-1) for frames in by_file.values()])
    if partition == "train":
        labels[np.random.default_rng(0).permutation(np.flatnonzero(labels == 0))[(labels == 1).sum() :]] = -1
    rows = np.flatnonzero(labels >= 0)
    return Examples(values, rows, context), labels[rows]
