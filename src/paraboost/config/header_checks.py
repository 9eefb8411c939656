"""Whether the files' headers give the labels away, which can be told before any work."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Protocol

import numpy as np

from paraboost.core.errors import listing

_TELLING = 0.5  # the share of the way from chance to perfect at which a header picks out one class
_FEWEST_SIGMAS = 3.5
_CURES = {
    "rate": ("sampling rate", "Resample all the files to the lowest rate"),
    "format": ("format", "Unless all are lossless, pass all the files through the poorest codec"),
    "channels": ("number of channels", "Check that the same equipment recorded them"),
}


class Header(Protocol):
    """Such as a Clip. All three are None where there is no audio."""

    @property
    def rate(self) -> int | None: ...
    @property
    def format(self) -> str | None: ...
    @property
    def channels(self) -> int | None: ...


def header_findings(labels: Sequence[Hashable | None], clips: Sequence[Header], *, numeric: bool = False) -> list[str]:
    """A finding, with its cure, for each field of the headers that follows the labels. None names a file.

    Parameters
    ----------
    labels : each clip's class by name, or its value if `numeric`; None or NaN where unknown
    clips : the clips, for their `rate`, `format` and `channels`
    """
    pairs = [(label, clip) for label, clip in zip(labels, clips, strict=True) if label is not None and label == label]
    pairs = [(label, clip) for label, clip in pairs if clip.rate is not None]
    names = _halves([label for label, _ in pairs]) if numeric and pairs else [str(label) for label, _ in pairs]
    findings = []
    for field, (words, cure) in _CURES.items():
        if told := _classes_told(names, [getattr(clip, field) for _, clip in pairs]):
            unit = " Hz" if field == "rate" else ""
            cases = [
                f"{value}{unit} in {own:.0%} of {name} and {rest:.0%} of the rest" for name, value, own, rest in told
            ]
            findings.append(
                f"the files' {words} gives the label away ({listing(cases)}), so a model may learn how they were "
                f"recorded and not the voice. {cure}, or better, record every class in the same way"
            )
    return findings


def _halves(values: list) -> list[str]:
    middle = np.median(values)
    is_high = np.greater(values, middle) if max(values) > middle else np.greater_equal(values, middle)
    return ["the higher values" if high else "the lower values" for high in is_high]


def _classes_told(names: list[str], values: list[Hashable]) -> list[tuple[str, Hashable, float, float]]:
    """Each class that one value marks out: the value, and its share within the class and outside it."""
    sizes, totals, told = Counter(names), Counter(values), []
    for (name, value), count in sorted(Counter(zip(names, values, strict=True)).items()):
        if others := len(names) - sizes[name]:
            own, rest, overall = count / sizes[name], (totals[value] - count) / others, totals[value] / len(names)
            error = (overall * (1 - overall) * (1 / sizes[name] + 1 / others)) ** 0.5
            if own - rest >= max(_TELLING, _FEWEST_SIGMAS * error):
                told.append((name, value, own, rest))
    return told
