"""What the kinds share in reading labels: renaming them, leaving some out, and numbering the classes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import combinations
from string import digits
from typing import TYPE_CHECKING, NamedTuple

from paraboost.core import limits
from paraboost.core.errors import ParaboostError, listing, nearest, raise_all, suggestion
from paraboost.core.types import Event
from paraboost.corpus.clips import Clip
from paraboost.corpus.spelling import Cells, Renaming, cased_key, merge_spellings, text_key

if TYPE_CHECKING:  # pydantic is slow to import
    from paraboost.tasks.keys import TargetKeys

_SLIP_OF_THE_PEN = 0.8  # how alike two spellings must be
_SYNONYM = 0.7  # the same for two names of one class: `anger` and `angry` reach 0.8
_STEM_LETTERS = 3


class Vocabulary:
    """Applies `relabel`, then `include` and `exclude`, whatever the labels' case, unless `relabel` tells it apart."""

    def __init__(self, keys: "TargetKeys", labels: Iterable[str]) -> None:
        self.keys, self._renaming = keys, Renaming(keys.relabel)
        labels = sorted(set(labels))
        self.found = {cased_key(label): label for label in labels}
        # Of the spellings of one class, that in `relabel` wins.
        wanted = {text_key(new): new for new in keys.relabel.values()}
        spelt = zip(labels, merge_spellings(list(map(self._renaming, labels))), strict=True)
        self.names = {label: wanted.get(text_key(name or ""), name or "") for label, name in spelt}
        self.included, self.excluded = set(map(text_key, keys.include)), set(map(self._renaming.key, keys.exclude))

    def renamed(self, label: str | None) -> str | None:
        return None if label is None else self.names[label]

    def keeps(self, row: Sequence[str | None]) -> bool:
        """A row without labels stays, to be predicted."""
        given = [label for label in row if label is not None]
        renamed = [self.names[label] for label in given]
        wanted = not (self.included and given) or not self.included.isdisjoint(map(text_key, renamed))
        return wanted and self.excluded.isdisjoint(map(self._renaming.key, given + renamed))

    def merged(self) -> list[list[str]]:
        """The labels that are one class only because their case is ignored."""
        spellings = defaultdict(list)
        for label in self.found.values():
            if self.keeps([label]):
                spellings[text_key(label), self.names[label]].append(label)
        alike = [written for written in spellings.values() if len(written) > 1]
        # Where `relabel` writes one as the other, the user has said so.
        return [
            written
            for written in alike
            if not (self.names[written[0]] in written and self.keys.relabel.keys() & set(written))
        ]

    def unmatched(self) -> list[str]:
        """The labels in the config that no clip has. One that looks like a slip of the pen is refused."""
        self._refuse_names_alike()
        found = {text_key(label): label for label in self.names}
        renamed = {text_key(name): name for name in self.names.values()}
        unmatched = []
        for key, known in (("relabel", found), ("include", renamed), ("exclude", found | renamed)):
            for label in (label for label in getattr(self.keys, key) if text_key(label) not in known):
                lacking = f"{key}: no clip has the label {label!r}"
                near = nearest(label, known.values(), text_key, _SLIP_OF_THE_PEN)
                if near and text_key(self.keys.relabel.get(label, "")) != text_key(near):
                    raise ParaboostError(f"{lacking}; {suggestion(label, [near], text_key)}")
                if any(word in known for word in text_key(label).replace(",", " ").replace(";", " ").split()):
                    raise ParaboostError(f"{lacking}; write several labels as [one, another]")
                if key == "include":
                    raise ParaboostError(f"{lacking}; choose from {listing(sorted(known.values()))}")
                unmatched.append(label)
        return unmatched

    def _refuse_names_alike(self) -> None:
        for (old, new), (other_old, other_new) in combinations(self.keys.relabel.items(), 2):
            if text_key(old) == text_key(other_old) and new != other_new and text_key(new) == text_key(other_new):
                raise ParaboostError(
                    f"relabel: {new!r} and {other_new!r} would be one class; give names that differ by more than case"
                )


class Relabelled(NamedTuple):
    """A table's labels once `relabel`, `include` and `exclude` have been applied."""

    kept: list[int]  # the places of the clips that stay
    clips: list[Clip]  # those, with their events renamed
    columns: list[Cells]  # the target's cells for them; none for events
    vocabulary: Vocabulary


def relabelled(
    keys: "TargetKeys", clips: Sequence[Clip], column: Callable[[str], Cells], always_kept: Collection[int] = ()
) -> Relabelled:
    """A clip in `always_kept` loses only its label. An event that is left out becomes background."""
    if keys.on_events:
        vocabulary = Vocabulary(keys, (event.label for clip in clips for event in clip.events or []))
        names = {label: name for label, name in vocabulary.names.items() if vocabulary.keeps([label])}
        return Relabelled(list(range(len(clips))), with_events_renamed(clips, names), [], vocabulary)

    rows = list(zip(*map(column, keys.target), strict=True))
    vocabulary = Vocabulary(keys, (cell for row in rows for cell in row if cell is not None))
    is_wanted = {row: vocabulary.keeps(row) for row in set(rows)}
    kept = [place for place, row in enumerate(rows) if is_wanted[row] or place in always_kept]
    columns = [
        [vocabulary.renamed(rows[place][step]) if is_wanted[rows[place]] else None for place in kept]
        for step in range(len(keys.target))
    ]
    without_events = [clips[place]._replace(events=None) for place in kept]  # they are another task's labels
    return Relabelled(kept, without_events, columns, vocabulary)


def with_events_renamed(clips: Sequence[Clip], names: Mapping[str, str]) -> list[Clip]:
    """Events that `names` lacks are left out."""

    def renamed(events: list[Event]) -> list[Event]:
        return [event._replace(label=names[event.label]) for event in events if event.label in names]

    return [clip if clip.events is None else clip._replace(events=renamed(clip.events)) for clip in clips]


def likely_synonyms(names: Iterable[str], others: Sequence[str]) -> dict[str, str]:
    """For each name that seems to be another spelling of one of `others`, that one."""
    synonyms = {}
    for name in names:
        stem = name.casefold()[:_STEM_LETTERS]  # as of `sad` and `sadness`
        same_stem = (other for other in others if len(name) >= _STEM_LETTERS and other.casefold().startswith(stem))
        near = nearest(name, others, str.casefold, _SYNONYM) or next(same_stem, None)
        # `class 1` and `class 2` differ only in their number.
        if near and near.casefold().rstrip(digits) != name.casefold().rstrip(digits):
            synonyms[name] = near
    return synonyms


def classes_of(labels: Iterable[str | None], what: str, fewest: int = 2) -> list[str]:
    classes = sorted({label for label in labels if label is not None})
    if len(classes) < fewest:
        raise ParaboostError(f"target: {what} has too few classes ({listing(classes) or 'none'}); it needs {fewest}")
    if len(classes) > limits.CLASSES:
        raise ParaboostError(
            f"target: {what} has {len(classes)} classes, and the limit is {limits.CLASSES}; name another column"
        )
    return classes


_NEEDS = {
    "kind": "one column as the target",
    "typical": "two columns as the target",
    "threshold": "one column of numbers as the target, and `kind: regression`",
    "metric": "a `threshold`",
    "positive": "a target of two classes",
    "sensitivity": "a target of two classes",
    "specificity": "a target of two classes",
}


def refuse_keys_but(keys: "TargetKeys", *understood: str) -> None:
    misplaced = [key for key in _NEEDS if key not in understood and getattr(keys, key) is not None]
    raise_all(f"{key}: it needs {_NEEDS[key]}; remove it" for key in misplaced)
