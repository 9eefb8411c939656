"""What reading a corpus turns up: problems, which stop a run, and notes, which do not."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from paraboost.core.errors import listing
from paraboost.ingest.formats.text import UTF8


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

    def encoding(self, encoding: str, what: str) -> None:
        if encoding != UTF8:
            self.remark(f"{what} is not UTF-8, and was read as {encoding}", weakens=False)
