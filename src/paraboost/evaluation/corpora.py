"""Scores for each corpus that was tested, by the corpora that were trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paraboost.evaluation.scoring import Scored, TaskScores
from paraboost.evaluation.units import Units


@dataclass(frozen=True)
class CorpusScores:
    """One corpus's test units, from one run of the task."""

    train: tuple[str, ...]  # empty for a saved model
    test: str
    scores: TaskScores  # of the run
    mine: np.ndarray  # which of the run's labelled test units are this corpus's

    def units(self, system: str = "") -> Units:
        """What a system, by default the selected one, predicted for this corpus."""
        units = self.scores.units(system or self.scores.selected, "test")
        return units if self.mine.all() else units.take(self.mine)

    def of(self, system: str) -> Scored:
        if self.mine.all():
            return self.scores.of(system, "test")
        return Scored(self.scores.scoring.measure(self.units(system)))


def by_corpus(scores: TaskScores) -> list[CorpusScores]:
    """An entry for each corpus with labelled test units, in the order of the task's clips."""
    outcome = scores.outcome
    corpus_of = np.array([clip.corpus for clip in outcome.clips])
    names = scores.corpora
    tested = scores.units(scores.selected, "test").clips
    found = []
    for name in names:
        mine = (corpus_of == name)[tested]
        if mine.any():
            splits = [split for split in outcome.splits if name in corpus_of[split.test]]
            sources = {source for split in splits for source in corpus_of[split.train + split.dev].tolist()}
            found.append(CorpusScores(tuple(one for one in names if one in sources), name, scores, mine))
    return found


def corpus_cells(runs: Sequence[TaskScores]) -> list[CorpusScores]:
    """The entries of several runs. Where two trained and tested on the same corpora, the first stands."""
    cells: dict[tuple[frozenset[str], str], CorpusScores] = {}
    for run in runs:
        for cell in by_corpus(run):
            cells.setdefault((frozenset(cell.train), cell.test), cell)
    return list(cells.values())
