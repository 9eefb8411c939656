"""What a task's labels must be like, across its splits, corpora and speakers, for a score to mean anything."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from paraboost.core.errors import SHOWN_OFFENDERS, ParaboostError, listing
from paraboost.core.types import Split
from paraboost.core.words import as_yaml, yaml_text
from paraboost.corpus.numbers import numbers_in
from paraboost.corpus.spelling import Cells, text_key
from paraboost.tasks.kind import Kind
from paraboost.tasks.labels import likely_synonyms

_MOST_CODES = 3
_MOST_UNSEEN = 0.2  # of a given set, in classes that train lacks, while train has classes that this set lacks


def _held(classes: Sequence[set[int]], clips: Iterable[int]) -> set[int]:
    return set().union(*(classes[clip] for clip in clips))


def refuse_unlearnable(kind: Kind, classes: Sequence[set[int]], splits: list[Split]) -> None:
    for split in splits:
        for partition, clips in (("train", split.train), ("dev", split.dev)):
            if not kind.can_learn_from(held := _held(classes, clips), training=partition == "train"):
                where = f" of fold {split.name}" if len(splits) > 1 else ""
                names = listing(kind.question.classes[label] for label in sorted(held))
                raise ParaboostError(
                    f"the {partition} set{where} holds only {names}; "
                    "give more speakers of the other classes to it, or exclude classes that only one speaker has"
                )


def missing_class_notes(names: list[str], classes: Sequence[set[int]], splits: list[Split]) -> list[str]:
    effects = {"train": "so dev is scored by models that cannot predict it", "dev": "so it had no say in the choices"}
    notes = []
    for partition, effect in effects.items():
        held = [_held(classes, getattr(split, partition)) for split in splits]
        for label, name in enumerate(names):
            if lacking := sum(label not in of_split for of_split in held):
                where = f" in {lacking} of {len(splits)} folds" if len(splits) > 1 else ""
                notes.append(f"The class {name!r} is missing from {partition}{where}, {effect}.")
    return notes


def refuse_other_vocabularies(names: list[str], classes: Sequence[set[int]], sets: dict[str, list[int]]) -> None:
    """Refuse sets of clips, such as given partitions or corpora, that seem to call the same classes by other names."""
    for (first_name, first), (second_name, second) in combinations(sets.items(), 2):
        held_by_first, held_by_second = _held(classes, first), _held(classes, second)
        only_first, only_second = held_by_first - held_by_second, held_by_second - held_by_first
        if not (only_first and only_second):
            continue
        firsts, seconds = ([names[label] for label in sorted(only)] for only in (only_first, only_second))
        pairs = [f"{name}: {other}" for name, other in likely_synonyms(seconds, firsts).items()]
        unseen = sum(bool(classes[clip] & only_second) for clip in second) / len(second)
        if pairs or unseen > _MOST_UNSEEN:
            example = f", such as {{{listing(pairs)}}}" if pairs else ""
            raise ParaboostError(
                f"only {first_name} has {listing(firsts)}, and only {second_name} has {listing(seconds)}; join those "
                f"that are one class with `relabel`{example}, and leave others out with `include` or `exclude`"
            )


def merged_labels_note(spellings: list[str]) -> str:
    apart = as_yaml({label: f"NAME{number}" for number, label in enumerate(spellings, 1)})
    return (
        f"The labels {listing(map(repr, spellings))} differ only in case, and count as one class; "
        f"`relabel: {apart}` keeps them apart."
    )


class OtherCoding(NamedTuple):
    """The values of a covariate that only one of two sets of clips has."""

    only_first: list[str]
    only_second: list[str]
    pairs: dict[str, str]  # for values of the second, the first's that they seem to stand for

    def problem(self, column: str, first: str, second: str, corpus: str) -> str:
        theirs = f"only {first} has {listing(self.only_first)}, and " if self.only_first else ""
        renaming = as_yaml(self.pairs or dict.fromkeys(self.only_second[:SHOWN_OFFENDERS], "NEW"))
        return (
            f"covariates: of {column!r}, {theirs}only {second} has {listing(self.only_second)}; write them alike, as "
            f"with `relabel: {{{yaml_text(column)}: {renaming}}}` under corpora.{corpus}, or leave that covariate out"
        )


def _levels(cells: Cells) -> Counter[str]:
    """A covariate's values. A measurement has none, but two digits are codes, such as 1 and 2 for the sexes."""
    values, words = numbers_in(cells)
    if words:
        return Counter(filter(None, cells))
    numbers = Counter(f"{value:g}" for value in values if value is not None)
    return numbers if len(numbers) <= 2 and all(len(number) == 1 for number in numbers) else Counter()


def _abbreviates(short: str, word: str) -> bool:
    return short.isalpha() and len(word) > len(short) + 1 and text_key(word).startswith(text_key(short))


def other_coding(first: Cells, second: Cells, is_tested: bool) -> OtherCoding | None:
    """Whether two sets of clips seem to write a covariate in two ways. `is_tested`: only the first is learnt from."""
    firsts, seconds = _levels(first), _levels(second)
    only_first, only_second = sorted(firsts.keys() - seconds.keys()), sorted(seconds.keys() - firsts.keys())
    if not (firsts and only_second):
        return None
    pairs = {}
    for value in only_second:
        meant = [other for other in firsts if _abbreviates(value, other) or _abbreviates(other, value)]
        if len(meant) == 1 and (meant[0] in only_first or min(len(value), len(meant[0])) == 1):
            pairs[value] = meant[0]
    lost = sum(firsts[value] for value in only_first) / firsts.total()
    unseen = sum(seconds[value] for value in only_second) / seconds.total()
    # Among many values, such as accents, a few new speakers bring new ones by chance.
    is_few = len(firsts) == len(seconds) <= _MOST_CODES and min(lost, unseen) > _MOST_UNSEEN
    is_replaced = is_tested and min(len(firsts), len(seconds)) > 1 and (is_few or unseen == 1)
    return OtherCoding(only_first, only_second, pairs) if pairs or is_replaced else None
