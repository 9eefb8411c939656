"""What the data itself shows that weakens a result, such as headers that give the labels away. It needs no score."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np

from paraboost.core.errors import listing
from paraboost.core.types import UNKNOWN
from paraboost.corpus.clips import Clip

_TELLING = 0.5  # the share of the way from chance to perfect at which a header picks out one class
_FEWEST_SIGMAS = 3.5
_CURES = {
    "rate": ("sampling rate", "Resample all the files to the lowest rate"),
    "format": ("format", "Unless all are lossless, pass all the files through the poorest codec"),
    "channels": ("number of channels", "Check that the same equipment recorded them"),
}


def header_findings(clips: Sequence[Clip], classes: Sequence[str]) -> list[str]:
    """A finding, with its cure, for each field of the headers that follows the labels. None names a file."""
    clips = [clip for clip in clips if clip.label != UNKNOWN and clip.rate is not None]
    values = [clip.value for clip in clips if clip.value is not None]
    names = _halves(values) if values else [classes[clip.label] for clip in clips]
    findings = []
    for field, (words, cure) in _CURES.items():
        if told := _classes_told(names, [getattr(clip, field) for clip in clips]):
            unit = " Hz" if field == "rate" else ""
            cases = [
                f"{value}{unit} in {within:.0%} of {name} and {rest:.0%} of the rest"
                for name, value, within, rest in told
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
            within = count / sizes[name]
            rest = (totals[value] - count) / others
            overall = totals[value] / len(names)
            error = (overall * (1 - overall) * (1 / sizes[name] + 1 / others)) ** 0.5
            if within - rest >= max(_TELLING, _FEWEST_SIGMAS * error):
                told.append((name, value, within, rest))
    return told


def unseen_notes(name: str, unseen: int) -> list[str]:
    return [f"Test clips with a value of the covariate {name!r} that training lacks: {unseen}."] if unseen else []


def rates_notes(rates: Mapping[str, Sequence[int]]) -> list[str]:
    """From the rates that each corpus was recorded at."""
    if len(set(map(frozenset, rates.values()))) < 2:
        return []
    by_corpus = "; ".join(f"{name} at {listing(found)} Hz" for name, found in rates.items())
    return [f"The corpora were recorded at different rates, which a model may hear: {by_corpus}."]


def recorded_rates(clips: Iterable[Clip]) -> list[int]:
    return sorted({clip.rate for clip in clips if clip.rate})
