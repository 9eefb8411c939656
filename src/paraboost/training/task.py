"""A task as training sees it: audio digests, labels and splits, and nothing that only the report needs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from paraboost.core.types import Split
from paraboost.tasks.kind import Kind
from paraboost.tasks.kinds import kind_of
from paraboost.tasks.target import Target, Truth
from paraboost.training.covariates import Covariate


@dataclass(frozen=True)
class Units:
    """What gets a decision in a set of clips, where several clips may share one."""

    firsts: list[int]  # each unit's first clip
    owners: np.ndarray | None  # each clip's unit; None where no two clips share one
    truth: Truth


@dataclass(frozen=True)
class TaskData:
    target: Target
    splits: list[Split]
    # These five run on past the task's own clips to those that it leaves out, which normalising also uses.
    audio_keys: list[str]  # in the feature store
    file_keys: list[str]  # none unless the corpus has feature files
    seconds: list[float]
    speakers: list[str | None]
    corpora: list[str]
    seed: int
    unit: str = "clip"  # or `speaker`
    decided_with: list[int] | None = None  # for each clip, the first of those that share its decision
    covariates: list[Covariate] = field(default_factory=list)
    covariate_values: list[list[float | str | None]] = field(default_factory=list)  # by covariate, then by clip

    @property
    def kind(self) -> Kind:
        return kind_of(self.target.question)

    def fitting_clips(self, split: int | None, refit: bool) -> list[int]:
        """Train, or train and dev, of a split; with no split, every labelled clip."""
        if split is None:
            kind = self.kind
            return [clip for clip in range(len(self.target.labels)) if kind.classes_in(self.target, clip)]
        return sorted(self.splits[split].train + self.splits[split].dev) if refit else self.splits[split].train

    def truth(self, clips: Sequence[int]) -> Truth:
        return self.kind.truth(self.target, clips, [self.seconds[clip] for clip in clips])

    def units(self, clips: Sequence[int]) -> Units:
        if self.decided_with is None:
            return Units(list(clips), None, self.truth(clips))
        firsts, owners = np.unique([self.decided_with[clip] for clip in clips], return_inverse=True)
        return Units(firsts.tolist(), owners, self.truth(firsts.tolist()))

    def speaker_groups(self, clips: Sequence[int]) -> np.ndarray:
        """A number for each clip's speaker, in order of appearance. A clip with no speaker counts as its own."""
        numbers: dict[object, int] = {}
        return np.array([numbers.setdefault(self.speakers[clip] or clip, len(numbers)) for clip in clips], np.int64)

    def model_seeds(self, models: Sequence[int]) -> list[int]:
        return [int(np.random.SeedSequence([self.seed, model]).generate_state(1)[0] >> 1) for model in models]
