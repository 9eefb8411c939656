"""The one exception that bad input raises."""

import difflib
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

SHOWN_OFFENDERS = 10
ERROR_PREFIX = "error: "
WARNING_PREFIX = "warning: "
INTERRUPTED = 130  # the exit status after Ctrl-C
NARRATED = "PARABOOST_NARRATED"  # set where the run itself tells of a failed job, so the job need not


class ParaboostError(ValueError):
    """Something the user can mend. The message names the file or key and the value, and then the cure."""

    def __init__(self, *problems: str, cure: str = "") -> None:
        super().__init__(*problems)
        self.cure = cure  # given apart where a caller words the problem in its own way

    @property
    def problems(self) -> list[str]:
        """A line for each."""
        return [f"{problem}; {self.cure}" if self.cure else problem for problem in self.args]

    def __str__(self) -> str:
        if len(self.args) == 1:
            return self.problems[0]
        return f"{len(self.args)} problems:" + "".join(f"\n  - {problem}" for problem in self.problems)


def tell(line: str) -> None:
    """Print a line from a job, over the run's progress bar if there is one."""
    over_the_bar = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(f"{over_the_bar}{line}", file=sys.stderr, flush=True)


def listing(offenders: Iterable[object]) -> str:
    """Join offenders for a message, cut off after ten."""
    names = [str(offender) for offender in offenders]
    hidden = len(names) - SHOWN_OFFENDERS
    return ", ".join(names[:SHOWN_OFFENDERS]) + (f" and {hidden} more" if hidden > 0 else "")


def nearest(word: str, known: Iterable[str], key: Callable[[str], str] = str.lower, alike: float = 0.6) -> str | None:
    """The known word that this one most resembles, once both have been through `key`."""
    by_key = {key(other): other for other in known}
    matches = difflib.get_close_matches(key(word), by_key, n=1, cutoff=alike)
    return by_key[matches[0]] if matches else None


def suggestion(word: str, known: Iterable[str], key: Callable[[str], str] = str.lower, otherwise: str = "") -> str:
    """The cure for an unknown word: the nearest known one, or else `otherwise` or a list of them."""
    known = list(known)
    if near := nearest(word, known, key):
        return f"did you mean {near!r}?"
    return otherwise or f"choose from {listing(known)}"


def raise_all(problems: Iterable[str]) -> None:
    """Raise one error that lists every problem, if there is any."""
    distinct = list(dict.fromkeys(problems))
    if distinct:
        raise ParaboostError(*distinct)


@contextmanager
def collecting(problems: list[str]) -> Iterator[None]:
    """Note a problem and go on, so that the user hears of all of them at once."""
    try:
        yield
    except ParaboostError as error:
        problems += error.problems


def explain(error: BaseException) -> str | None:
    """The line for a failure that the user can mend; None for a fault of ours."""
    if isinstance(error, ParaboostError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory; run fewer jobs at once with --cores, or use a machine with more"
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}; check the path, its permissions and the free space, and run again"
    return None
