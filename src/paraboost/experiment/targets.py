"""What a task is to tell, read from its corpus's columns or events."""

import difflib
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from paraboost.core import limits
from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.core.types import UNKNOWN
from paraboost.corpus.clips import CheckedCorpus
from paraboost.corpus.formats.numbers import parse_numbers
from paraboost.corpus.formats.tables import find_column, text_key
from paraboost.experiment.config import EVENTS, Task
from paraboost.experiment.reading import suggestion
from paraboost.training.task import Target

BACKGROUND = "background"
SIGNS = ["low", "high"]  # at or below the threshold; above it
_NUMBERS_CURE = "if it holds numbers, add a `threshold`"
_MOST_NUMBERS_AS_CLASSES = 10
_MISSING_NUMBERS = {"na", "n/a", "nan", "-"}

Cells = list[str | None]


def column(corpus: CheckedCorpus, name: str, key: str) -> Cells:
    """The cells of the column that the config's `key` names."""
    found = find_column(corpus.columns, name)
    if found is None:
        raise ParaboostError(f"{key}: the table has no column {name!r}; {suggestion(name, corpus.columns)}")
    return corpus.columns[found]


def _folded(label: str | None) -> str | None:
    return None if label is None else text_key(label)


def _labels_in(task: Task, corpus: CheckedCorpus) -> set[str]:
    if task.target == [EVENTS]:
        return {event.label for events in corpus.events or [] for event in events}
    return {cell for name in task.target for cell in column(corpus, name, "target") if cell is not None}


def unmatched_exclusions(task: Task, corpus: CheckedCorpus) -> list[str]:
    """The excluded labels that no clip has. One that looks like a slip of the pen is refused."""
    labels = {text_key(label): label for label in _labels_in(task, corpus)}
    unmatched = [label for label in task.exclude if _folded(label) not in labels]
    for label in unmatched:
        if near := difflib.get_close_matches(text_key(label), labels, 1, 0.8):
            raise ParaboostError(f"exclude: no clip has the label {label!r}; did you mean {labels[near[0]]!r}?")
        if any(word in labels for word in text_key(label).replace(",", " ").replace(";", " ").split()):
            raise ParaboostError(f"exclude: no clip has the label {label!r}; write several labels as [one, another]")
    return unmatched


def _classes(labels: Iterable[str | None], what: str, fewest: int = 2) -> list[str]:
    classes = sorted({label for label in labels if label is not None})
    if len(classes) < fewest:
        raise ParaboostError(f"target: {what} has too few classes ({listing(classes) or 'none'}); it needs {fewest}")
    if len(classes) > limits.CLASSES:
        raise ParaboostError(
            f"target: {what} has {len(classes)} classes, and the limit is {limits.CLASSES}; {_NUMBERS_CURE}"
        )
    return classes


def _numbered(labels: Sequence[str | None], classes: list[str]) -> list[int]:
    numbers: dict[str | None, int] = {label: number for number, label in enumerate(classes)}
    return [numbers.get(label, UNKNOWN) for label in labels]


def _numeric(task: Task, cells: Cells, threshold: float) -> Target:
    cells = [None if _folded(cell) in _MISSING_NUMBERS else cell for cell in cells]
    values = parse_numbers(cells)
    pairs = zip(cells, values, strict=True)
    if bad := [repr(cell) for cell, value in pairs if cell is not None and (value is None or not math.isfinite(value))]:
        raise ParaboostError(
            f"target: with `threshold`, {task.target[0]!r} must hold plain numbers, but it has "
            f"{listing(dict.fromkeys(bad))}; write numbers as 1234.5, and leave unknown ones empty"
        )
    labels = [UNKNOWN if value is None else int(value > threshold) for value in values]
    if not {0, 1} <= set(labels):
        raise ParaboostError(f"threshold: no {task.target[0]!r} lies on one side of {threshold:g}; move it among them")
    return Target("numeric", SIGNS, labels, values=values)


def _typical_class(task: Task, diagnoses: dict[str, set[str]]) -> str:
    if task.typical is None:
        candidates = [label for label in diagnoses if len(diagnoses[label]) <= 1]
    else:
        candidates = [label for label in diagnoses if _folded(label) == _folded(task.typical)]
    if len(candidates) != 1:
        raise ParaboostError(
            f"typical: {'it is not given' if task.typical is None else f'no clip is {task.typical!r}'}; name the class "
            f"of {task.target[0]!r} that ends at step 1, from {listing(sorted(diagnoses))}"
        )
    return candidates[0]


def _two_steps(task: Task, first: Cells, second: Cells) -> Target:
    diagnoses: dict[str, set[str]] = defaultdict(set)
    for typicality, diagnosis in zip(first, second, strict=True):
        if typicality is not None:
            diagnoses[typicality].update([] if diagnosis is None else [diagnosis])
    typical = _typical_class(task, diagnoses)
    own = diagnoses.pop(typical)
    name = min(own) if len(own) == 1 else typical
    others = _classes(set().union(*diagnoses.values()), f"{task.target[1]!r}, outside {typical!r},")
    if both := sorted((own | {name}) & set(others)):
        raise ParaboostError(
            f"target: {listing(both)} in {task.target[1]!r} occurs with and without {typical!r}; correct those rows"
        )
    finals = [name if one == typical else two if one else None for one, two in zip(first, second, strict=True)]
    return Target("two_steps", [name, *others], _numbered(finals, [name, *others]))


def _frames(corpus: CheckedCorpus, excluded: set[str | None]) -> Target:
    if corpus.events is None:
        raise ParaboostError("`target: events` needs `events` in its corpus; name a CSV, an MLF or a folder of labels")
    events = [
        None if clip in corpus.unlabelled else [e for e in own if _folded(e.label) not in {BACKGROUND, *excluded}]
        for clip, own in enumerate(corpus.events)
    ]
    classes = _classes((event.label for own in events for event in own or []), "`events`", fewest=1)
    return Target("frames", [BACKGROUND, *classes], [UNKNOWN] * len(events), events=events)


def read_target(task: Task, corpus: CheckedCorpus) -> tuple[Target, list[int]]:
    """The target, and the clips of the corpus that it covers. An excluded event becomes background."""
    excluded: set[str | None] = {_folded(label) for label in task.exclude}
    misplaced = {
        "threshold: it needs one numeric column as the target; remove it": (
            task.threshold is not None and (len(task.target) > 1 or task.target == [EVENTS])
        ),
        "typical: it needs two columns as the target; remove it": task.typical is not None and len(task.target) < 2,
    }
    raise_all(message for message, broken in misplaced.items() if broken)
    if task.target == [EVENTS]:
        return _frames(corpus, excluded), list(range(len(corpus.clips)))
    columns = [column(corpus, name, "target") for name in task.target]
    kept = [clip for clip, row in enumerate(zip(*columns, strict=True)) if excluded.isdisjoint(map(_folded, row))]
    cells = [[own[clip] for clip in kept] for own in columns]
    if len(cells) == 2:
        return _two_steps(task, *cells), kept
    if task.threshold is not None:
        return _numeric(task, cells[0], task.threshold), kept
    classes = _classes(cells[0], repr(task.target[0]))
    if len(classes) > _MOST_NUMBERS_AS_CLASSES and 2 * len(classes) > len(kept) and None not in parse_numbers(classes):
        raise ParaboostError(f"target: most clips have a {task.target[0]!r} of their own; {_NUMBERS_CURE}")
    return Target("classes", classes, _numbered(cells[0], classes)), kept
