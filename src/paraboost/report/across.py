"""Feature usage compared between tasks."""

from collections import Counter
from itertools import combinations

from paraboost.evaluation.blocks import Cell, Plot, ResultTable, Row

LISTED = 123  # as in the 2013 paper, for 6373 features
LISTED_SHARE = 0.1  # at most, so that a small set's two ends stay apart
Ranking = dict[str, list]  # `names`, `counts` and `phrases`, the most used first; an artefact has no phrase


def usage_curves(rankings: dict[str, Ranking]) -> Plot:
    counts = {task: ranking["counts"] for task, ranking in rankings.items()}
    note = "Sorted separately for each task; 1 is the average feature's use, and a curve ends at the last feature used."
    return Plot("usage_curves", "Frequency of use of the features", note, "usage_curves", {"counts": counts})


def _ends(ranking: Ranking) -> dict[str, list[str]]:
    """Features that tie with the last of the least used join them: their order would be the feature set's own."""
    names, counts = ranking["names"], ranking["counts"]
    listed = max(1, min(LISTED, int(LISTED_SHARE * len(names))))
    most = [name for name, count in zip(names[:listed], counts, strict=False) if count]
    return {
        "most": most,
        "least": [name for name, count in zip(names, counts, strict=True) if count <= counts[-listed]],
    }


def overlap_tables(rankings: dict[str, Ranking]) -> list[ResultTable]:
    ends = {task: _ends(ranking) for task, ranking in rankings.items()}
    features = {task: set(ranking["names"]) for task, ranking in rankings.items()}
    pairs = []
    for one, other in combinations(ends, 2):
        if common := features[one] & features[other]:
            row: list[Cell] = [one, other]
            for end in ("most", "least"):
                mine, theirs = (common.intersection(ends[task][end]) for task in (one, other))
                row += [len(mine & theirs), round(len(mine) * len(theirs) / len(common), 1)]
            pairs.append(row)
    if not pairs:
        return []
    note = (
        f"How many features two tasks share among their {LISTED} most used, and their {LISTED} least used with any "
        "that tie (a tenth of a smaller set), beside what unrelated lists would share."
    )
    columns = ["task", "other task", "most used shared", "most by chance", "least used shared", "least by chance"]
    overlap = ResultTable("usage_overlap", "Overlap between tasks", note, columns, pairs, shown_rows=30)
    return [overlap, *filter(None, (_shared(rankings, ends, end) for end in ("most", "least")))]


def _shared(rankings: dict[str, Ranking], ends: dict[str, dict[str, list[str]]], end: str) -> ResultTable | None:
    """A task does not count for a feature that is an artefact there, as loudness is once the level has been set."""
    times: Counter[str] = Counter()
    members: dict[str, dict[str, str]] = {}
    phrases: dict[str, str] = {}
    for task, ranking in rankings.items():
        phrase_of = dict(zip(ranking["names"], ranking["phrases"], strict=True))
        members[task] = {name: phrase_of[name] for name in ends[task][end] if phrase_of[name] is not None}
        times.update(members[task].keys())
        phrases |= members[task]
    rows: list[Row] = [
        [name, count, ", ".join(task for task in members if name in members[task]), phrases[name]]
        for name, count in times.most_common()
        if count > 1
    ]
    title, columns = f"Among the {end} used in several tasks", ["feature", "tasks", "which", "in words"]
    return ResultTable(f"{end}_used_features", title, "", columns, rows, shown_rows=15) if rows else None
