"""The rule by which `selected` combines systems: average where that is safe, and choose where the gap is real."""

from collections.abc import Mapping

import numpy as np

from paraboost.tasks.answers import Output
from paraboost.tasks.kind import Kind
from paraboost.tasks.target import Truth
from paraboost.training.fuse import Blend
from paraboost.training.system import System

_SHARE_OF_BEST_LEAD = 0.95  # a feature set stays if its lead over chance is this much of the best one's
WORDS = (  # for the methods paragraph
    "those that share their features were averaged, and so were all such means whose lead over chance on the "
    f"development set was at least {_SHARE_OF_BEST_LEAD:.0%} of the best"
)


def weigh(kind: Kind, truth: Truth, outputs: Mapping[str, Output], systems: Mapping[str, System]) -> Blend:
    """From dev's truth and each candidate's output there."""
    by_features: dict[str, list[str]] = {}
    for name in outputs:
        by_features.setdefault(repr((systems[name].features, systems[name].normalise)), []).append(name)
    means = [Blend(dict.fromkeys(names, 1 / len(names))) for names in by_features.values()]
    leads = np.array([kind.dev_score(truth, mean.of(outputs)) - kind.chance(truth) for mean in means])
    least = min(leads.max(), _SHARE_OF_BEST_LEAD * leads.max())
    kept = [mean for mean, lead in zip(means, leads, strict=True) if not lead < least]
    return Blend({name: weight / len(kept) for mean in kept for name, weight in mean.weights.items()})
