"""A corpus once it has been read and checked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from paraboost.core.errors import listing
from paraboost.core.types import Event, Source


class NamedSource(NamedTuple):
    name: str  # as the user spelt it
    source: Source
    speaker: str | None = None


@dataclass(frozen=True)
class Clip:
    name: str  # as the table spells it; segments of one recording share it
    source: Source | None  # None where features come from files and there is no audio, unless it is a segment
    digest: str  # of the samples, whatever file holds them; without audio, of the clip's rows in the feature files
    seconds: float  # without audio: 0.01 for each row in the feature files
    speaker: str | None = None
    partition: str | None = None  # train, dev or test
    file_rows: int = 0  # rows in the feature files
    silent: bool = False

    @property
    def is_segment(self) -> bool:
        return self.source is not None and (self.source.start is not None or self.source.end is not None)


@dataclass(frozen=True)
class CheckedCorpus:
    clips: list[Clip]
    columns: dict[str, list[str | None]]  # every column of the table as text; None for an empty cell or `?`
    events: list[list[Event]] | None = None  # for each clip, sorted and not overlapping; background is left out
    unlabelled: frozenset[int] = frozenset()  # clips whose events are unknown, rather than none
    files_digest: str | None = None  # of the feature files' names and numbers, but not of their labels
    files_width: int = 0
    files_hold_frames: bool = False
    notes: list[str] = field(default_factory=list)  # worth a mention, but no reason to stop


@dataclass
class Findings:
    """What reading a corpus has turned up so far."""

    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def refuse(self, subject: str, offenders: Sequence[object], cure: str) -> None:
        """One line for all the offenders, if there are any."""
        if offenders:
            self.problems.append(f"{subject}: {listing(offenders)}; {cure}")

    def refuse_alike(self, errors: Sequence[tuple[object, Exception]]) -> None:
        """Errors that each begin with their own file's name: one line for those that go on in the same words."""
        files_by_complaint = defaultdict(list)
        for file, error in errors:
            files_by_complaint[str(error).removeprefix(str(file))].append(file)
        self.problems += [listing(files) + complaint for complaint, files in files_by_complaint.items()]

    def mention(self, subject: str, offenders: Sequence[object]) -> None:
        if offenders:
            self.notes.append(f"{subject}: {listing(offenders)}")
