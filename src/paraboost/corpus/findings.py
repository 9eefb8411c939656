"""What reading a corpus turns up: problems, which stop a run, and notes, which do not."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from paraboost.core.errors import listing


@dataclass(frozen=True)
class Note:
    named: str  # may name speakers and files, so it is for the terminal
    anonymous: str  # counts only, so it may go on a page that is sent around
    weakens: bool = True  # False for mere information, such as a table's encoding


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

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

    def mention(self, subject: str, offenders: Sequence[object], counted: str, *, weakens: bool = True) -> None:
        """One note for all the offenders, if there are any. `counted` is what each is, such as `recording`.

        `subject` itself must name no speaker and no file.
        """
        if offenders:
            count = f"1 {counted}" if len(offenders) == 1 else f"{len(offenders):,} {counted}s"
            self.notes.append(Note(f"{subject}: {listing(offenders)}", f"{count}: {subject}", weakens))

    def remark(self, text: str, *, weakens: bool = True) -> None:
        """A note that names no speaker and no file."""
        self.notes.append(Note(text, text, weakens))


@dataclass
class Messages:
    """What the user must hear, besides what a command writes."""

    problems: list[str] = field(default_factory=list)  # each cost a recording its row
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what its output shows too, for one who does not open it

    def remark(self, path: Path, text: str) -> None:
        """On a file that was read all the same."""
        self.warnings.append(f"{path}: {text}")


def weakening(notes: Iterable[Note], remarks: Iterable[str] = ()) -> list[Note]:
    """The notes that weaken a result, and these remarks, which name nobody."""
    return [*(note for note in notes if note.weakens), *(Note(remark, remark) for remark in remarks)]
