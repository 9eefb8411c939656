"""What the jobs that fit models keep of them, as files: their tallies on dev, or on test."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from paraboost.core.records import json_bytes, read_arrays, read_record, write_arrays
from paraboost.tasks.outputs import Output, Tally, total

_BATCH = "batch.json"
_ARRAYS = ("margin_sums", "votes")


@dataclass(frozen=True)
class TrainedBatch:
    """Some of a system's models, fitted on one split's train set."""

    models: int
    stops: list[float]
    counts_before: list[int]  # the examples of each class, before resampling and after it
    counts_after: list[int]


@dataclass(frozen=True)
class Refit:
    """Some of a system's models, fitted on one split's train and dev sets."""

    system: str
    split: int
    tallies: dict[str, list[Tally]]  # by condition and step. Only CLEAN covers the whole test set
    usage: np.ndarray | None  # of a boosted system, as in `Fitter.usage`


def write_dev_tallies(folder: Path, batch: TrainedBatch, tallies: Iterable[Tally]) -> None:
    """`.npy` files of (stops, clips, classes) for each step, written a stop at a time: all may not fit in memory."""
    folder.mkdir()
    (folder / _BATCH).write_bytes(json_bytes(batch))
    streams: dict[str, IO[bytes]] = {}
    with ExitStack() as stack:
        for place, tally in enumerate(tallies):
            step, stop = divmod(place, len(batch.stops))
            for name in _ARRAYS:
                array = getattr(tally, name)
                if stop == 0:
                    streams[name] = stack.enter_context(_dev_file(folder, step, name).open("wb"))
                    shape = (len(batch.stops), *array.shape)
                    header = {"descr": array.dtype.str, "fortran_order": False, "shape": shape}
                    np.lib.format.write_array_header_1_0(streams[name], header)
                streams[name].write(array.tobytes())


class DevTallies:
    """The sums over all the batches of one split."""

    def __init__(self, folders: Sequence[Path], steps: int) -> None:
        self._batches = [read_record(folder / _BATCH, TrainedBatch) for folder in folders]
        self.first = self._batches[0]
        self._arrays = [
            [[np.asarray(np.load(_dev_file(folder, step, name), "r")) for name in _ARRAYS] for folder in folders]
            for step in range(steps)
        ]

    def at(self, step: int, stop: int) -> Tally:
        batches = zip(self._batches, self._arrays[step], strict=True)
        return total(Tally(batch.models, margin_sums[stop], votes[stop]) for batch, (margin_sums, votes) in batches)


def _dev_file(folder: Path, step: int, name: str) -> Path:
    return folder / f"step{step + 1}-{name}.npy"


def write_refits(path: Path, refits: Sequence[Refit]) -> None:
    """Arrays named as `1/clean/0/votes`: the split, the condition, the step and the field. They are of one system."""
    arrays = {"system": np.array(refits[0].system)}
    for refit in refits:
        if refit.usage is not None:
            arrays[f"{refit.split + 1}/usage"] = refit.usage
        for condition, steps in refit.tallies.items():
            for step, tally in enumerate(steps):
                prefix = f"{refit.split + 1}/{condition}/{step}"
                arrays |= {f"{prefix}/{name}": np.asarray(value) for name, value in vars(tally).items()}
    write_arrays(path, arrays)


def read_test_tallies(paths: Sequence[Path]) -> dict[tuple[str, int, str], list[Tally]]:
    """By system, split and condition: each step's tally over all the batches."""
    sums: dict[tuple[str, int, str], dict[str, Tally]] = defaultdict(dict)
    for path in paths:
        arrays = read_arrays(path, lambda name: not name.endswith("/usage"))
        for prefix in (name.removesuffix("/votes") for name in arrays if name.endswith("/votes")):
            split, condition, step = prefix.split("/")
            tally = Tally(int(arrays[f"{prefix}/models"]), arrays[f"{prefix}/margin_sums"], arrays[f"{prefix}/votes"])
            steps = sums[str(arrays["system"]), int(split) - 1, condition]
            steps[step] = steps[step] + tally if step in steps else tally
    return {key: list(steps.values()) for key, steps in sums.items()}


def read_usage(paths: Sequence[Path], system: str) -> np.ndarray:
    """`Fitter.usage` of all of a boosted system's refitted models."""
    parts: list[np.ndarray] = []
    for path in paths:
        if read_arrays(path, "system".__eq__)["system"] == system:
            parts += read_arrays(path, lambda name: name.endswith("/usage")).values()
    return np.concatenate(parts, axis=1)


def write_outputs(path: Path, outputs: Mapping[tuple[str, int], Output]) -> None:
    """By system and split. Arrays are named as `compare-svm/1/probabilities`."""
    arrays = {
        f"{system}/{split + 1}/{name}": array
        for (system, split), output in outputs.items()
        for name, array in vars(output).items()
        if array is not None
    }
    write_arrays(path, arrays)


def read_outputs(paths: Iterable[Path]) -> dict[tuple[str, int], Output]:
    parts: dict[tuple[str, int], dict[str, np.ndarray]] = defaultdict(dict)
    for path in paths:
        for entry, array in read_arrays(path).items():
            system, split, name = entry.rsplit("/", 2)
            parts[system, int(split) - 1][name] = array
    return {key: Output(**arrays) for key, arrays in parts.items()}
