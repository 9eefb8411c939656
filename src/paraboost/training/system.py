"""A system: one choice of features, context, normalisation, resampling and learner."""

from dataclasses import dataclass, replace
from typing import Any

from paraboost.features.sets import FeatureSettings
from paraboost.learners.table import LEARNERS
from paraboost.training.samplers import SAMPLERS


@dataclass(frozen=True)
class System:
    name: str
    features: FeatureSettings
    on_frames: bool  # the features have a row every 10 ms
    context: int
    normalise: str
    resample: str
    class_weight: str
    top_k: int | None
    learner: str
    models: int
    options: dict[str, Any]

    @property
    def boosted(self) -> bool:
        return LEARNERS[self.learner].boosted

    @property
    def learner_options(self) -> dict[str, Any]:
        return {**self.options, "learner": self.learner}

    def sampling(self) -> "System":
        """Only what decides the draws, so that systems which draw alike share them."""
        bare = replace(self, name="", class_weight="", top_k=None, learner="", options={})
        if SAMPLERS[self.resample].makes_rows:
            return replace(bare, models=1)
        models = 1 if self.resample == "none" else self.models
        return replace(bare, features=FeatureSettings(""), on_frames=False, context=0, normalise="none", models=models)
