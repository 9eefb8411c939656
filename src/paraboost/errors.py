"""The one exception that bad input raises."""

from collections.abc import Iterable

SHOWN_OFFENDERS = 10


class ParaboostError(ValueError):
    """Something the user can mend. The message names the file or key, the value and the cure."""


def listing(offenders: Iterable[object]) -> str:
    """Join offenders for a message, cut off after ten."""
    names = [str(offender) for offender in offenders]
    hidden = len(names) - SHOWN_OFFENDERS
    return ", ".join(names[:SHOWN_OFFENDERS]) + (f" and {hidden} more" if hidden > 0 else "")


def raise_all(problems: Iterable[str]) -> None:
    """Raise one error that lists every problem, if there is any."""
    distinct = list(dict.fromkeys(problems))
    if len(distinct) == 1:
        raise ParaboostError(distinct[0])
    if distinct:
        raise ParaboostError(f"{len(distinct)} problems:" + "".join(f"\n  - {problem}" for problem in distinct))
