"""Populations of speakers whose true score is known, for checking that intervals cover it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr

from paraboost.stats.intervals import Bootstrap

NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(60)  # for means over a standard normal


@dataclass(frozen=True)
class Population:
    """A fixed classifier: the log odds of its being right are `skill`, plus a normal term for each speaker."""

    skill: float = 0.8
    speaker_spread: float = 0.7
    clips: int = 30  # a speaker, on average
    shares: tuple[float, ...] = (0.4, 0.3, 0.2, 0.1)  # of the classes
    one_class_each: bool = False  # as with a diagnosis
    metric: str = "uar"

    def true_score(self):
        if self.metric == "pearson":
            return self.skill / np.sqrt(self.skill**2 + 1)
        if self.metric == "r2":
            return self.skill**2 / (self.skill**2 + 1)
        if self.metric == "mae":
            return np.sqrt(2 / np.pi)
        if self.metric in ("uaauc", "auc"):
            return ndtr(self.skill / np.sqrt(2 + self.speaker_spread**2))
        recalls = expit(self._class_skills()[:, None] + self.speaker_spread * NODES) @ NODE_WEIGHTS
        return recalls.mean() / NODE_WEIGHTS.sum()

    def _class_skills(self):
        return self.skill + np.linspace(0.5, -0.5, len(self.shares))

    def sample(self, speakers, random):
        """The score of the classifier on new speakers, ready for an interval."""
        speaker = np.repeat(
            np.arange(speakers), random.integers((self.clips + 1) // 2, self.clips * 3 // 2 + 1, speakers)
        )
        truth = random.choice(len(self.shares), len(speaker), p=self.shares)
        if self.one_class_each:
            truth = np.searchsorted(np.cumsum(self.shares), (speaker + 0.5) / speakers)
        effect, bootstrap = self.speaker_spread * random.normal(size=speakers)[speaker], Bootstrap(speaker, seed=0)
        if self.metric in ("pearson", "r2", "mae"):
            values = random.normal(size=len(speaker))
            noise = (effect + random.normal(size=len(speaker))) / np.hypot(1, self.speaker_spread)
            if self.metric == "mae":
                return bootstrap.mean_error(np.abs(noise))
            if self.metric == "r2":
                return bootstrap.r2(self.skill * values + noise, self.skill * values)
            return bootstrap.correlations(values, self.skill * values + noise)[0]
        if self.metric in ("uaauc", "auc"):
            margins = random.normal(size=len(speaker)) + (truth > 0) * (self.skill + effect)
            if self.metric == "auc":
                return bootstrap.auc(truth > 0, margins)
            return bootstrap.uaauc(np.minimum(truth, 1), np.stack([-margins, margins], axis=1))
        return bootstrap.recall(truth, random.random(len(speaker)) < expit(self._class_skills()[truth] + effect))


def coverage(population, speakers, trials):
    """The share of intervals that hold the true score, and their mean width."""
    random, target = np.random.default_rng(speakers), population.true_score()
    _, low, high = np.array([population.sample(speakers, random).estimate() for _ in range(trials)]).T
    return np.mean((low <= target) & (target <= high)), np.mean(high - low)
