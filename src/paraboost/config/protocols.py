"""A task's splits, and those of its variants: the repeats, the learning curve and the matrix of corpora."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from paraboost.config.schema import TaskConfig
from paraboost.core.errors import ParaboostError, listing
from paraboost.core.fingerprint import digest
from paraboost.core.types import Split
from paraboost.corpus.clips import Clip
from paraboost.corpus.spelling import Cells
from paraboost.corpus.splits import FEWEST_HELD_OUT, ONLY_SPLIT, Splitter, linked_groups
from paraboost.ingest.settings import Corpus
from paraboost.tasks.kind import Kind
from paraboost.training.settings import EXTERNAL

CURVE_SHARES = (0.125, 0.25, 0.5)  # of the training speakers
DIAGONAL_FOLDS = 5


@dataclass(frozen=True)
class Splitting:
    protocol: str  # as in Study.protocol
    splits: list[Split]
    seed: int


@dataclass(frozen=True)
class Splittings:
    """Each list has an item for each of the task's clips."""

    task: TaskConfig
    kind: Kind
    corpora: dict[str, Corpus]
    clips: list[Clip]
    classes: list[set[int]]
    column: Callable[[str, str], Cells]

    def main(self, seed: int) -> Splitting:
        if self.task.test_on:
            return self._across(self.task.corpus, self.task.test_on, seed)
        return self._within(self.task.corpus, seed)

    def variants(self, main: Splitting) -> Iterator[tuple[str, str, Splitting]]:
        """Each with its purpose and label, as in `Study`."""
        task, seed = self.task, main.seed
        if task.test_on and not (task.matrix and len(task.corpus) == 1):  # or else the diagonal is the internal test
            yield "internal", "+".join(task.corpus), self._within(task.corpus, seed)
        for corpus in task.corpus if task.matrix else []:
            yield "within", corpus, self._diagonal(corpus, seed)
            yield "from", corpus, self._across([corpus], [other for other in task.corpora if other != corpus], seed)
        for repeat in range(2, task.repeats + 1):
            yield "repeat", str(repeat), self.main(seed + repeat - 1)
        smaller = [main.splits]
        for share in CURVE_SHARES if task.learning_curve else ():
            splits = [self._fewer_speakers(split, share, seed) for split in main.splits]
            if splits not in smaller:
                smaller.append(splits)
                yield "curve", f"{share:g}", replace(main, splits=splits)

    def _members(self, corpora: Sequence[str]) -> list[int]:
        return [clip for clip, one in enumerate(self.clips) if one.corpus in corpora]

    def _split(self, members: list[int], seed: int, make: Callable[[Splitter], list[Split]]) -> list[Split]:
        splitter = Splitter([self.clips[clip] for clip in members], [self.classes[clip] for clip in members], seed)
        return [
            Split(split.name, *([members[at] for at in part] for part in (split.train, split.dev, split.test)))
            for split in make(splitter)
        ]

    def _across(self, trained_on: Sequence[str], tested_on: Sequence[str], seed: int) -> Splitting:
        members = self._members([*trained_on, *tested_on])
        tested = [place for place, clip in enumerate(members) if self.clips[clip].corpus in tested_on]
        return Splitting(EXTERNAL, self._split(members, seed, lambda splitter: [splitter.with_test(tested)]), seed)

    def _diagonal(self, corpus: str, seed: int) -> Splitting:
        """The matrix's other cells test a whole corpus, so this one does too, in folds, wherever that can be done."""
        members = self._members([corpus])
        has_folds = self.task.folds is not None and not self._by_corpus
        people = len(set(linked_groups([self.clips[clip] for clip in members])))
        # Each fold's training speakers must spare a dev set.
        if has_folds or people <= FEWEST_HELD_OUT + 1 or self._lacking_speakers(members, waivable=True):
            return self._within([corpus], seed)
        return self._numbered_folds(members, min(DIAGONAL_FOLDS, people), seed)

    @property
    def _by_corpus(self) -> bool:
        return self.task.folds == "corpus" and len(self.task.corpora) > 1  # with one corpus it names a column

    def _within(self, corpora: Sequence[str], seed: int) -> Splitting:
        folds, members = self.task.folds, self._members(corpora)
        if folds is None or (self._by_corpus and len(corpora) == 1):
            return self._one_split(corpora, seed)
        if self._by_corpus:
            homes = [self.clips[clip].corpus for clip in members]
            return Splitting("corpus", self._split(members, seed, lambda splitter: splitter.by_fold(homes)), seed)
        if folds == "speaker":
            self._need_speakers(members, waivable=False)
            return Splitting(
                "speaker", self._split(members, seed, lambda splitter: splitter.by_fold(splitter.groups)), seed
            )
        if folds.isdecimal():
            return self._numbered_folds(members, int(folds), seed)
        of_emobox = folds == "fold" and all(self.corpora[name].builtin == "ravdess" for name in corpora)
        return Splitting("emobox" if of_emobox else "column", self._by_column(folds, members, seed), seed)

    def _numbered_folds(self, members: list[int], count: int, seed: int) -> Splitting:
        self._need_speakers(members, waivable=True)
        splits = self._split(members, seed, lambda splitter: splitter.by_fold(splitter.numbered_folds(count)))
        return Splitting("speaker_folds", splits, seed)

    def _one_split(self, corpora: Sequence[str], seed: int) -> Splitting:
        """Each corpus is split on its own, so that every one is tested."""
        splits, name = [], "partition"
        for members in (self._members([corpus]) for corpus in corpora):
            if not any(self.clips[clip].partition == "test" for clip in members):
                self._need_speakers(members, waivable=True)
                name = "held_out"
            splits += self._split(members, seed, Splitter.one_split)
        parts = ([clip for split in splits for clip in getattr(split, part)] for part in ("train", "dev", "test"))
        return Splitting(name, [Split(ONLY_SPLIT, *parts)], seed)

    def _by_column(self, header: str, members: list[int], seed: int) -> list[Split]:
        cells = self.column(header, "folds")
        if blank := [self.clips[clip].name for clip in members if cells[clip] is None]:
            raise ParaboostError(f"folds: the column {header!r} is empty for {listing(blank)}; give every clip a fold")
        folds = [str(cells[clip]) for clip in members]

        def make(splitter: Splitter) -> list[Split]:
            if not all(self.corpora[self.clips[clip].corpus].allow_shared_speakers for clip in members):
                splitter.refuse_shared(folds)
            return splitter.by_fold(folds)

        return self._split(members, seed, make)

    def _lacking_speakers(self, members: list[int], *, waivable: bool) -> list[str]:
        anonymous = {self.clips[clip].corpus for clip in members if self.clips[clip].speaker is None}
        return sorted(home for home in anonymous if not (waivable and self.corpora[home].speakers))

    def _need_speakers(self, members: list[int], *, waivable: bool) -> None:
        if lacking := self._lacking_speakers(members, waivable=waivable):
            raise ParaboostError(
                f"the speakers of {listing(lacking)} are not known, so a split could test on voices that it trained "
                "on; add a `speaker` column or a `speaker_pattern` to the corpus, or accept that with "
                "`speakers: unknown`"
            )

    def _fewer_speakers(self, split: Split, share: float, seed: int) -> Split:
        """The same test set. A smaller share's speakers are among a larger one's."""

        def thinned(members: list[int], *, training: bool) -> list[int]:
            groups = linked_groups([self.clips[clip] for clip in members])
            classes: dict[str, set[int]] = {group: set() for group in groups}
            for clip, group in zip(members, groups, strict=True):
                classes[group] |= self.classes[clip]
            order = sorted(classes, key=lambda group: digest(seed, group))
            kept = set(order[: max(FEWEST_HELD_OUT, round(share * len(order)))])
            held = set().union(*(classes[group] for group in kept))
            for group in order:
                if not self.kind.can_learn_from(held, training=training) and classes[group] - held:
                    kept.add(group)
                    held |= classes[group]
            return [clip for clip, group in zip(members, groups, strict=True) if group in kept]

        return replace(split, train=thinned(split.train, training=True), dev=thinned(split.dev, training=False))
