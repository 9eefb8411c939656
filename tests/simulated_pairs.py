"""Pairs of systems that are equally good on a population of speakers, for counting the paired test's false alarms."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from paraboost.evaluation.scores import Scores
from paraboost.tasks.predictions import Predictions
from paraboost.tasks.question import Question
from paraboost.tasks.task import Task, TaskSettings
from paraboost.training.select import Selection
from paraboost.training.settings import Study

KINDS = {"uar": "classes", "auc": "classes", "uaauc": "events", "mae": "regression"}


def scoring_for(metric, speakers, classes=2):
    """The `Scores` of a task whose clips have these speakers."""
    names, headline = [str(at) for at in range(classes)], "uar" if metric == "auc" else metric
    settings = TaskSettings(Question(KINDS[metric], [] if metric == "mae" else names, headline))
    scores = Scores(Study("", settings, [], {}, {}), Task(settings, [], []), {}, Selection({}))
    scores.speakers = speakers
    return scores


def answers(clips, truth, predicted, probabilities=None, **values):
    probabilities = np.empty((len(truth), 0)) if probabilities is None else probabilities
    return Predictions(predicted, probabilities, splits=np.zeros_like(clips), clips=clips, truth=truth, **values)


@dataclass(frozen=True)
class Pair:
    """Two systems. Each speaker suits one of them by a normal term, and `lead` favours the first for everyone."""

    metric: str = "uar"
    disagreement: float = 0.05  # the share of the clips on which they differ
    speaker_spread: float = 0.0
    lead: float = 0.0
    clips: int = 20  # a speaker, on average
    shares: tuple[float, ...] = (0.4, 0.3, 0.2, 0.1)  # of the classes
    one_class_each: bool = False

    def test(self, speakers, random):
        """The paired test on new speakers."""
        sizes = random.integers((self.clips + 1) // 2, self.clips * 3 // 2 + 1, speakers)
        speaker = np.repeat(np.arange(speakers), sizes)
        truth = random.choice(len(self.shares), len(speaker), p=self.shares)
        if self.one_class_each:
            truth = np.searchsorted(np.cumsum(self.shares), (speaker + 0.5) / speakers)
        suited = self.lead + self.speaker_spread * random.normal(size=speakers)[speaker]
        differs = random.random(len(speaker)) < self.disagreement
        first_wins = random.random(len(speaker)) < expit(suited)
        answer = {"uar": self._decisions, "mae": self._values}.get(self.metric, self._margins)
        one, other = answer(truth, [differs & first_wins, differs & ~first_wins], random)
        return scoring_for(self.metric, speaker, len(self.shares)).compare(one, other, self.metric)

    def _decisions(self, truth, wins, random):
        both_right = (random.random(len(truth)) < 0.75) & ~wins[0] & ~wins[1]
        decided = [np.where(both_right | won, truth, (truth + 1) % len(self.shares)) for won in wins]
        return [answers(np.arange(len(truth)), truth, predicted) for predicted in decided]

    def _margins(self, truth, wins, random):
        """For events, each clip is 20 frames that rise and fall together."""
        frames = 20 if self.metric == "uaauc" else 1
        clips = np.repeat(np.arange(len(truth)), frames)
        truth = (random.random(len(clips)) < 0.15).astype(int) if frames > 1 else truth
        shared = random.normal(size=len(clips)) + 1.5 * truth
        chances = [expit(shared + (2 * truth - 1) * won[clips]) for won in wins]
        return [answers(clips, truth, truth, np.stack([1 - chance, chance], axis=1)) for chance in chances]

    def _values(self, truth, wins, random):
        clips, errors = np.arange(len(truth)), random.normal(size=len(truth))
        zeros = np.zeros(len(truth))
        estimates = [np.where(won, errors / 2, errors) for won in wins]
        return [answers(clips, truth, truth, true_values=zeros, values=values) for values in estimates]


def significant_share(pair, speakers, trials):
    """The share of simulated test sets on which the difference is called significant."""
    random = np.random.default_rng(speakers)
    return np.mean([pair.test(speakers, random).significant for _ in range(trials)])
