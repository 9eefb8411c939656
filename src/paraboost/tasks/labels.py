"""What the kinds share in reading labels: renaming them, leaving some out, and numbering the classes."""

import difflib
from collections.abc import Iterable, Sequence

from paraboost.core import limits
from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.core.types import UNKNOWN
from paraboost.corpus.formats.tables import text_key
from paraboost.tasks.keys import TargetKeys

Cells = list[str | None]
_SLIP_OF_THE_PEN = 0.8  # how alike two spellings must be


class Vocabulary:
    """Applies `relabel`, then `include` and `exclude`, whatever the labels' case."""

    def __init__(self, keys: TargetKeys, labels: Iterable[str]) -> None:
        self.keys, self.found = keys, {text_key(label): label for label in sorted(set(labels), reverse=True)}
        spellings = {text_key(new): new for new in keys.relabel.values()} | self.found
        self.names = self.found | {text_key(old): spellings[text_key(new)] for old, new in keys.relabel.items()}
        self.included, self.excluded = set(map(text_key, keys.include)), set(map(text_key, keys.exclude))

    def renamed(self, label: str | None) -> str | None:
        return None if label is None else self.names[text_key(label)]

    def keeps(self, row: Sequence[str | None]) -> bool:
        """A row without labels stays, to be predicted."""
        given = {text_key(label) for label in row if label is not None}
        renamed = {text_key(self.names[label]) for label in given}
        wanted = not (self.included and given) or bool(self.included & renamed)
        return wanted and self.excluded.isdisjoint(given | renamed)

    def unmatched(self) -> list[str]:
        """The labels in the config that no clip has. One that looks like a slip of the pen is refused."""
        renamed = {text_key(self.names[label]): self.names[label] for label in self.found}
        unmatched = []
        for key, known in (("relabel", self.found), ("include", renamed), ("exclude", self.found | renamed)):
            for label in (label for label in getattr(self.keys, key) if text_key(label) not in known):
                lacking = f"{key}: no clip has the label {label!r}"
                near = difflib.get_close_matches(text_key(label), known, 1, _SLIP_OF_THE_PEN)
                if near and text_key(self.keys.relabel.get(label, "")) != near[0]:
                    raise ParaboostError(f"{lacking}; did you mean {known[near[0]]!r}?")
                if any(word in known for word in text_key(label).replace(",", " ").replace(";", " ").split()):
                    raise ParaboostError(f"{lacking}; write several labels as [one, another]")
                if key == "include":
                    raise ParaboostError(f"{lacking}; choose from {listing(sorted(known.values()))}")
                unmatched.append(label)
        return unmatched


def classes_of(labels: Iterable[str | None], what: str, fewest: int = 2) -> list[str]:
    classes = sorted({label for label in labels if label is not None})
    if len(classes) < fewest:
        raise ParaboostError(f"target: {what} has too few classes ({listing(classes) or 'none'}); it needs {fewest}")
    if len(classes) > limits.CLASSES:
        raise ParaboostError(
            f"target: {what} has {len(classes)} classes, and the limit is {limits.CLASSES}; name another column"
        )
    return classes


def numbered(labels: Sequence[str | None], classes: list[str]) -> list[int]:
    numbers: dict[str | None, int] = {label: number for number, label in enumerate(classes)}
    return [numbers.get(label, UNKNOWN) for label in labels]


_NEEDS = {
    "kind": "one column as the target",
    "typical": "two columns as the target",
    "threshold": "one column of numbers as the target, and `kind: regression`",
    "metric": "a `threshold`",
    "positive": "a target of two classes",
    "sensitivity": "a target of two classes",
    "specificity": "a target of two classes",
}


def refuse_keys_but(keys: TargetKeys, *understood: str) -> None:
    misplaced = [key for key in _NEEDS if key not in understood and getattr(keys, key) is not None]
    raise_all(f"{key}: it needs {_NEEDS[key]}; remove it" for key in misplaced)
