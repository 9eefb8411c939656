"""Train, dev and test sets that share no speaker and no audio."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain

from paraboost.core import limits
from paraboost.core.errors import ParaboostError, listing
from paraboost.core.types import Split
from paraboost.corpus.clips import Clip
from paraboost.corpus.sharing import recording_of, shared_audio, sharing_pairs

__all__ = ["Splitter", "hold_out", "joined_speakers", "linked_groups", "shared_audio"]

HELD_OUT_SHARE = 0.2
FEWEST_HELD_OUT = 2
ONLY_SPLIT = "test"


def linked_groups(clips: Sequence[Clip]) -> list[str]:
    """For each clip, the group that must stay together: its speaker, joined with any who share audio with them."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while parents.setdefault(name, name) != name:
            parents[name] = parents[parents[name]]
            name = parents[name]
        return name

    owners = _owners(clips)
    for pair in chain(sharing_pairs(clips), _anonymous_pairs(clips)):
        kept, joined = sorted(root(owners[clip]) for clip in pair)
        parents[joined] = kept
    return [root(owner) for owner in owners]


def _owners(clips: Sequence[Clip]) -> list[str]:
    """Each clip's speaker, or else its name. Two corpora may use one name for different recordings."""
    recordings = defaultdict(set)
    for clip in clips:
        if clip.speaker is None:
            recordings[clip.name].add(recording_of(clip))
    return [
        clip.speaker or (clip.name if len(recordings[clip.name]) == 1 else f"{clip.name} ({recording_of(clip)})")
        for clip in clips
    ]


def _anonymous_pairs(clips: Sequence[Clip]) -> Iterator[tuple[int, int]]:
    """Without speakers, the segments of one recording at least stay together."""
    firsts: dict[str, int] = {}
    for index, clip in enumerate(clips):
        if clip.speaker is None and clip.is_segment:
            yield firsts.setdefault(recording_of(clip), index), index


def joined_speakers(clips: Sequence[Clip], groups: Sequence[str]) -> str:
    """For a message that there are too few speakers: who had to be counted as one. Empty if nobody had."""
    members = defaultdict(set)
    for clip, group in zip(clips, groups, strict=True):
        if clip.speaker is not None:
            members[group].add(clip.speaker)
    joined = [f"({listing(sorted(speakers))})" for speakers in members.values() if len(speakers) > 1]
    if not joined:
        return ""
    return (
        f"speakers who share audio, as copies or as overlapping segments, must stay on one side: {listing(joined)}; "
        "remove the rows that share it"
    )


def _classes_by_group(groups: Sequence[str], labels: Sequence[Hashable | None]) -> dict[str, set[Hashable]]:
    classes: dict[str, set[Hashable]] = {group: set() for group in groups}
    for group, label in zip(groups, labels, strict=True):
        if label is not None:
            classes[group].add(label)
    return classes


def _stratified(classes: dict[str, set[Hashable]], seed: object) -> list[str]:
    """The groups, shuffled within their rarest class, so that evenly spaced picks keep the classes' shares."""
    holders = Counter(label for labels in classes.values() for label in labels)
    # A class that most groups hold needs no care, and sorting by it would only make the picks less random.
    scarce = {label: (count, str(label)) for label, count in holders.items() if 2 * count <= len(classes)}

    opening = json.dumps(seed)

    def place(group: str) -> tuple[tuple[int, str], bytes]:
        rarities = [scarce[label] for label in classes[group] if label in scarce]
        # A hash, unlike a shuffle, keeps a speaker's place when others are added. Changing it changes every split.
        drawn = hashlib.sha256(f"[{opening}, {json.dumps(group)}]".encode()).digest()
        return min(rarities) if rarities else (len(classes), ""), drawn

    return sorted(classes, key=place)


def hold_out(groups: Sequence[str], labels: Sequence[Hashable | None], seed: object, joined: str = "") -> set[str]:
    """A seeded fifth of the groups, at least two, with every class that the other groups can spare.

    `joined` is from `joined_speakers`.
    """
    return _hold_out(_classes_by_group(groups, labels), seed, joined)


def _hold_out(classes: dict[str, set[Hashable]], seed: object, joined: str) -> set[str]:
    if len(classes) <= FEWEST_HELD_OUT:
        raise ParaboostError(
            f"too few speakers are left to train on: test and dev need {FEWEST_HELD_OUT} each, and training one more; "
            + (joined or "add speakers, or give every row a `partition`")
        )
    size = max(FEWEST_HELD_OUT, round(HELD_OUT_SHARE * len(classes)))
    left = Counter(label for held in classes.values() for label in held)
    order = _stratified(classes, seed)
    spaced = [order[(2 * place + 1) * len(order) // (2 * size)] for place in range(size)]
    candidates = list(dict.fromkeys(spaced + order))
    chosen: set[str] = set()

    def take_first(options: Sequence[str]) -> None:
        for group in options:
            spare = group not in chosen and all(left[label] > 1 for label in classes[group])
            if spare and len(chosen) + 1 < len(classes):
                chosen.add(group)
                left.subtract(classes[group])
                return

    for label in sorted(left, key=lambda label: (left[label], str(label))):
        if not any(label in classes[group] for group in chosen):
            take_first([group for group in candidates if label in classes[group]])
    for group in candidates:
        if len(chosen) >= size:
            break
        take_first([group])
    # Where every class is one group's own, none can be spared; the check of the classes then names the cause.
    chosen.update([group for group in candidates if group not in chosen][: max(0, FEWEST_HELD_OUT - len(chosen))])
    return chosen


def _refuse_fold_count(count: int) -> None:
    if not 2 <= count <= limits.FOLDS:
        raise ParaboostError(f"folds: this makes {count} folds; give a number from 2 to {limits.FOLDS}")


class Splitter:
    """Makes one task's splits. `classes` holds each clip's classes: one, none if unknown, or its events'."""

    def __init__(self, clips: Sequence[Clip], classes: Sequence[set[int]], seed: int) -> None:
        self.clips, self.classes, self.seed = clips, classes, seed
        self.groups = linked_groups(clips)
        self._joined = joined_speakers(clips, self.groups)

    def _pairs(self, members: Sequence[int]) -> tuple[list[str], list[int | None]]:
        pairs = [(self.groups[clip], label) for clip in members for label in self.classes[clip] or [None]]
        return [group for group, _ in pairs], [label for _, label in pairs]

    def _divide(self, members: Sequence[int], purpose: str) -> tuple[list[int], list[int]]:
        held = hold_out(*self._pairs(members), [self.seed, purpose], self._joined)
        return [c for c in members if self.groups[c] not in held], [c for c in members if self.groups[c] in held]

    def _labelled(self, members: Sequence[int]) -> list[int]:
        return [clip for clip in members if self.classes[clip]]

    def one_split(self) -> list[Split]:
        """The table's partitions, with a missing test or dev set taken from train."""
        given: dict[str, list[int]] = defaultdict(list)
        for index, clip in enumerate(self.clips):
            given[clip.partition or "train"].append(index)
        train, dev, test = self._labelled(given["train"]), self._labelled(given["dev"]), given["test"]
        if not train:
            raise ParaboostError("no labelled clip has the partition `train`; put some there")
        if not test:
            train, test = self._divide(train, "test")
        if not dev:
            train, dev = self._divide(train, "dev")
        return [Split(ONLY_SPLIT, train, dev, test)]

    def with_test(self, test_clips: Sequence[int], name: str = ONLY_SPLIT) -> Split:
        """These clips are the test set, and all others train or dev. A given dev partition is used."""
        tested = set(test_clips)
        others = self._labelled([clip for clip in range(len(self.clips)) if clip not in tested])
        dev = [clip for clip in others if self.clips[clip].partition == "dev"]
        train = [clip for clip in others if self.clips[clip].partition != "dev"]
        if not (train and dev):
            train, dev = self._divide(others, f"dev of {name}")
        return Split(name, train, dev, list(test_clips))

    def numbered_folds(self, count: int) -> list[str]:
        _refuse_fold_count(count)
        order = _stratified(_classes_by_group(*self._pairs(range(len(self.clips)))), self.seed)
        if count > len(order):
            cure = self._joined or "use fewer folds"
            raise ParaboostError(f"folds: {count} is more than the {len(order)} speakers; {cure}")
        folds = {group: str(place % count + 1) for place, group in enumerate(order)}
        return [folds[group] for group in self.groups]

    def refuse_shared(self, folds: Sequence[str]) -> None:
        seen: dict[str, set[str]] = defaultdict(set)
        for group, fold in zip(self.groups, folds, strict=True):
            seen[group].add(fold)
        if shared := [group for group in seen if len(seen[group]) > 1]:
            raise ParaboostError(
                f"folds: these speakers, or copies of their audio, are in several folds: {listing(shared)}; "
                "give each one fold, or set `allow_shared_speakers: true` for an official split"
            )

    def by_fold(self, folds: Sequence[str]) -> list[Split]:
        """One split a fold: that fold is the test set."""
        names = sorted(set(folds), key=lambda name: (len(name), name))
        if len(names) == 1 and self._joined:
            raise ParaboostError(f"folds: this makes a single fold, since {self._joined}")
        _refuse_fold_count(len(names))
        # With a fold for each of hundreds of speakers, the work for a fold must not be done again clip by clip.
        labelled = self._labelled(range(len(folds)))
        tests: dict[str, list[int]] = defaultdict(list)
        held: dict[tuple[str, str], set[Hashable]] = defaultdict(set)
        for clip, fold in enumerate(folds):
            tests[fold].append(clip)
            if self.classes[clip]:
                held[self.groups[clip], fold] |= self.classes[clip]
        splits = []
        for name in names:
            classes: dict[str, set[Hashable]] = {}
            for (group, fold), own in held.items():
                if fold != name:
                    classes[group] = classes[group] | own if group in classes else own
            dev_groups = _hold_out(classes, [self.seed, f"dev of {name}"], self._joined)
            others = [clip for clip in labelled if folds[clip] != name]
            train = [clip for clip in others if self.groups[clip] not in dev_groups]
            dev = [clip for clip in others if self.groups[clip] in dev_groups]
            splits.append(Split(name, train, dev, tests[name]))
        return splits
