"""Scores for each corpus that was tested, by the corpora that were trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paraboost.core.spreadsheet import write_csv
from paraboost.core.words import in_words
from paraboost.evaluation.blocks import Plot, ResultTable, Section, as_score, csv_numbers, heading
from paraboost.evaluation.scores import Scores
from paraboost.stats.catalogue import METRICS, in_order
from paraboost.stats.intervals import Estimate
from paraboost.tasks.kind import Evidence, Kind
from paraboost.tasks.predictions import Predictions
from paraboost.training.settings import SELECTED

PURPOSES = ("internal", "within", "from")  # of the variants that are about corpora


@dataclass(frozen=True)
class CorpusScores:
    """One corpus's test units, from one run of the task."""

    train: tuple[str, ...]  # empty for a saved model
    test: str
    scores: Scores  # of the run
    mine: np.ndarray  # which of the run's labelled test units are this corpus's

    def units(self, system: str = SELECTED) -> Predictions:
        """What a system, by default the selected one, predicted for this corpus."""
        units = self.scores.units(system, "test")
        return units if self.mine.all() else units.take(self.mine)


def by_corpus(scores: Scores) -> list[CorpusScores]:
    """An entry for each corpus with labelled test units, in the order of the task's clips."""
    corpus_of = np.array([clip.corpus for clip in scores.clips])
    names = scores.corpora
    tested = scores.units(SELECTED, "test").clips
    found = []
    for name in names:
        mine = (corpus_of == name)[tested]
        if mine.any():
            splits = [split for split in scores.splits if name in corpus_of[split.test]]
            sources = {source for split in splits for source in corpus_of[split.train + split.dev].tolist()}
            found.append(CorpusScores(tuple(one for one in names if one in sources), name, scores, mine))
    return found


def corpus_cells(runs: Sequence[Scores]) -> list[CorpusScores]:
    """The entries of several runs. Where two trained and tested on the same corpora, the first stands."""
    cells: dict[tuple[frozenset[str], str], CorpusScores] = {}
    for run in runs:
        for cell in by_corpus(run):
            cells.setdefault((frozenset(cell.train), cell.test), cell)
    return list(cells.values())


def write_corpora(cells: Sequence[CorpusScores], path: Path) -> None:
    rows = (
        [system, "+".join(cell.train), cell.test, metric, *csv_numbers(metric, measured[metric].estimate())]
        for cell in cells
        for system in cell.scores.names
        for measured in [cell.scores.measure(cell.units(system))]
        for metric in in_order(measured)
    )
    write_csv(path, ["system", "train", "test", "metric", "value", "low", "high"], rows)


def corpora_section(scores: Scores, cells: Sequence[CorpusScores]) -> Section | None:
    if len(scores.corpora) < 2 or not cells:
        return None
    tested = in_words(dict.fromkeys(cell.test for cell in cells))
    return Section(
        "Corpora", f"A score and a verdict for {tested}.", [_corpora_table(scores, cells), _matrix(scores, cells)]
    )


def _corpora_table(scores: Scores, cells: Sequence[CorpusScores]) -> ResultTable:
    metric, rows = scores.headline, []
    for cell in cells:
        units = cell.units()
        evidence = cell.scores.evidence(units)
        said = evidence_words(scores.kind, evidence)
        if collapse := cell.scores.collapse(units):
            said += f"; collapsed: {collapse}"
        score = Estimate(np.nan) if evidence == Evidence.UNSCORED else cell.scores.estimate(units)
        sizes = [cell.scores.people_in(units), len(units)]
        scored = [as_score(metric, score), as_score(metric, scores.kind.chance(units))]
        rows.append([in_words(cell.train) if cell.train else None, cell.test, *sizes, *scored, said])
    columns = ["trained on", "tested on", "people", f"{scores.unit}s", heading(metric), scores.kind.guessing, "verdict"]
    note = "Selected system. corpora.csv has every system and metric."
    return ResultTable("corpora", "Scores by corpus", note, columns, rows, bars=None if METRICS[metric].is_error else 4)


def _matrix(scores: Scores, cells: Sequence[CorpusScores]) -> Plot | None:
    place = {name: at for at, name in enumerate(scores.corpora)}
    sources = sorted({cell.train for cell in cells}, key=lambda train: (len(train), [place[name] for name in train]))
    targets = sorted({cell.test for cell in cells}, key=place.__getitem__)
    if len(sources) < 2 or len(cells) <= max(len(sources), len(targets)):
        return None
    values, chances = np.full((2, len(sources), len(targets)), np.nan)
    for cell in cells:
        units = cell.units()
        at = (sources.index(cell.train), targets.index(cell.test))
        chances[at] = scores.kind.chance(units)
        values[at] = np.nan if np.isnan(chances[at]) else scores.kind.score(units)
    partly = [cell for cell in cells if len(cell.scores.splits) == 1 and cell.test in cell.train]
    note = (
        f"Test {heading(scores.headline)} of the selected system, the darker the further from "
        f"{scores.kind.guessing}. A corpus that was trained on is tested on other speakers."
    )
    if rows := dict.fromkeys(" + ".join(cell.train) for cell in partly):
        note += f" With {in_words(rows)}, those are one held-out set; elsewhere a cell covers its whole corpus."
    rows_named = [" + ".join(train) for train in sources]
    numbers = {
        "values": values,
        "chances": chances,
        "sources": rows_named,
        "targets": targets,
        "metric": scores.headline,
    }
    return Plot("corpora", "Trained on one corpus, tested on another", note, "corpora", numbers)


def evidence_words(kind: Kind, evidence: Evidence) -> str:
    return {
        Evidence.UNSCORED: "no score, as only one class was tested",
        Evidence.NO_BETTER: f"no better than {kind.guessing}",
        Evidence.UNCLEAR: f"not clearly {kind.beating}",
        Evidence.TOO_FEW_SPEAKERS: f"{kind.apparently_beating}, but on too few speakers to be sure",
        Evidence.CLEAR: f"clearly {kind.beating}",
    }[evidence]
