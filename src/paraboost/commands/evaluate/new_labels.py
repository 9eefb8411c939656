"""The true answers in a table that a saved model is scored on, read in the model's own terms."""

import difflib
import shlex
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import UNKNOWN, Event
from paraboost.corpus.spelling import text_key
from paraboost.model.contents import Contents
from paraboost.tasks.keys import TargetKeys
from paraboost.tasks.labels import Cells, Vocabulary
from paraboost.tasks.regression.labels import numbers_in
from paraboost.tasks.target import Target

_ALIKE = 0.7
_STEM_LETTERS = 3


def _may_be_one_word(first: str, second: str) -> bool:
    """Such as sad and sadness, or hapiness and happiness."""
    return (
        first[:_STEM_LETTERS] == second[:_STEM_LETTERS] or difflib.SequenceMatcher(None, first, second).ratio() > _ALIKE
    )


class NewLabels:
    """`notes` gathers what was left out."""

    def __init__(self, model: Contents, target: Sequence[str], relabel: Mapping[str, str], exclude: Sequence[str]):
        self._model, self._question, stored = model, model.question, model.study.labels
        self.columns: list[str] = list(target) or stored.get("target", [])
        renamed, excluded = {**stored.get("relabel", {}), **relabel}, [*stored.get("exclude", []), *exclude]
        self._keys = TargetKeys.model_validate({"target": "any", "relabel": renamed, "exclude": excluded})
        self._numbers = {text_key(name): number for number, name in enumerate(model.question.classes)}
        self.notes: list[str] = []

    def from_columns(self, column: Callable[[str], Cells]) -> Target:
        """A label for each row of the table."""
        if not self.columns:
            raise ParaboostError("this model does not record its target; name the column of labels with --target")
        try:
            rows = list(zip(*map(column, self.columns), strict=True))
        except ParaboostError as error:
            raise ParaboostError(f"{error}, or name the column of labels with --target") from None
        vocabulary = Vocabulary(self._keys, (cell for row in rows for cell in row if cell is not None))
        labels = [self._final(list(map(vocabulary.renamed, row))) if vocabulary.keeps(row) else None for row in rows]
        if self._model.kind.regression:
            return self._values(labels)
        self._note_strangers([label for label in labels if label is not None], "recordings")
        return Target(self._question, [self._numbers.get(text_key(label or ""), UNKNOWN) for label in labels])

    def from_events(self, by_clip: list[list[Event] | None]) -> Target:
        """An event that the model does not know counts as background, as one that training left out did."""
        vocabulary = Vocabulary(self._keys, (event.label for own in by_clip for event in own or []))
        labels = {
            label: vocabulary.renamed(label) or "" for label in vocabulary.found.values() if vocabulary.keeps([label])
        }
        self._note_strangers(
            [labels[one.label] for own in by_clip for one in own or [] if one.label in labels], "events"
        )
        classes = self._question.classes
        known = {
            old: classes[self._numbers[key]] for old, new in labels.items() if (key := text_key(new)) in self._numbers
        }
        events = [
            None if own is None else [event._replace(label=known[event.label]) for event in own if event.label in known]
            for own in by_clip
        ]
        return Target(self._question, [UNKNOWN] * len(events), events=events)

    def _final(self, cells: Cells) -> str | None:
        """Of a typicality and a diagnosis, the one that is a class. The typical class may go by either's name."""
        if len(cells) == 1:
            return cells[0]
        typical = self._model.study.labels.get("typical") or self._question.classes[0]
        return self._question.classes[0] if text_key(cells[0] or "") == text_key(typical) else cells[-1]

    def _values(self, cells: Cells) -> Target:
        (values, words), threshold = numbers_in(cells), self._question.threshold
        if words:
            raise ParaboostError(
                f"{self.columns[0]}: this model predicts a number, but the column has {listing(map(repr, words))}; "
                "write numbers as 1234.5, and leave unknown ones empty"
            )
        sides = [UNKNOWN if value is None else int(threshold is not None and value > threshold) for value in values]
        return Target(self._question, sides, values)

    def _note_strangers(self, labels: list[str], things: str) -> None:
        """A label that the model lacks is left out, unless it looks like another spelling of one that it has."""
        strangers = Counter(label for label in labels if text_key(label) not in self._numbers)
        absent = sorted(self._numbers.keys() - set(map(text_key, labels)))
        pairs = [
            "--relabel " + shlex.quote(f"{label}={self._question.classes[self._numbers[name]]}")
            for label in strangers
            for name in absent
            if _may_be_one_word(text_key(label), name)
        ]
        if pairs or (strangers and strangers.total() == len(labels)):
            raise ParaboostError(
                f"the model knows {listing(self._question.classes)}, but the table has {listing(strangers)}; add "
                f"{' '.join(pairs) or '--relabel THEIRS=OURS'} if they mean the same, or else --exclude LABEL"
            )
        if strangers:
            counts = listing(f"{label} ({count})" for label, count in strangers.items())
            self.notes.append(f"The model has no class for these {things}, which were left out: {counts}.")
