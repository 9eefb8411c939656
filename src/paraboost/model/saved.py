"""What a model file holds, and how it knows the clips that it learnt from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import xxhash

from paraboost.corpus.clips import Clip
from paraboost.evaluation.shortcuts import Probe
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.tasks.kind import Kind
from paraboost.tasks.outputs import Decision
from paraboost.tasks.question import Question
from paraboost.tasks.task import Covariate
from paraboost.training.combining import Decider
from paraboost.training.fit import FittedStep
from paraboost.training.settings import SELECTED, Robustness, System

_MIX, _TO_THE_END = -1, 2**62  # a span's channel, and its end


@dataclass(frozen=True)
class Member:
    """One fitted system."""

    system: System
    feature_names: list[str]
    steps: list[FittedStep]
    decision: Decision
    scaling: np.ndarray | None = None  # with `normalise: corpus`, the training data's means and deviations


@dataclass(frozen=True)
class TrainingFacts:
    """What is known of the task that the model came from."""

    labels: dict[str, Any] = field(default_factory=dict)  # the task's keys that say how its target was read
    unit: str = "clip"  # or `speaker`
    segment: str | float | None = None  # how its recordings were cut into pieces, and so how new ones are
    other_segments: list[str | float | None] = field(default_factory=list)  # of corpora that were cut otherwise, or not
    turns: bool = False  # whether a corpus was cut down to one talker's turns
    covariates: list[Covariate] = field(default_factory=list)
    covariate_ranges: dict[str, tuple[float, float]] = field(default_factory=dict)  # of those that are numbers
    longest_seconds: float | None = None  # of the training clips
    training_mean: float | None = None  # regression: of the target

    # So that `evaluate` can say all that a run would. They are as in `Study`.
    seed: int = 0
    groups: list[str] = field(default_factory=list)
    robustness: Robustness | None = None
    notes: list[str] = field(default_factory=list)
    recorded_rates: dict[str, list[int]] = field(default_factory=dict)  # by corpus
    bandwidths: dict[str, list[float]] = field(default_factory=dict)  # likewise
    probes: dict[str, Probe] = field(default_factory=dict)
    unlearnt_levels: dict[str, list[str]] = field(default_factory=dict)  # of covariates, that only test clips had


@dataclass(frozen=True, repr=False)
class SavedModel:
    kind: Kind
    members: list[Member]  # those of the selected combination, and then the SVMs that it is only compared with
    deciders: dict[str, Decider]  # SELECTED, then each SVM and, with covariates, VOICE and COVARIATES
    facts: TrainingFacts
    learnt_clips: np.ndarray  # the `mark` of each training clip's digest
    learnt_spans: np.ndarray  # the `span` of each training clip that is only part of a recording
    familiarity: dict[str, np.ndarray]  # empty if the model cannot tell

    @property
    def question(self) -> Question:
        return self.kind.question

    def selected(self) -> Self:
        """Without what only `evaluate` compares it with."""
        decider = self.deciders[SELECTED]
        members = [member for member in self.members if member.system.name in decider.combination.weights]
        return replace(self, members=members, deciders={SELECTED: decider})

    @property
    def feature_sets(self) -> list[tuple[FeatureSettings, list[str]]]:
        """The settings that the members use, each once, with the names that were learnt."""
        used = [(one.system.features, one.feature_names) for one in self.members if one.system.features is not None]
        return list({repr(settings): (settings, names) for settings, names in used}.values())

    def normalises(self, within: str) -> bool:
        return any(member.system.normalise == within for member in self.members)

    @property
    def hears_audio(self) -> bool:
        """Otherwise it takes feature files."""
        return all(feature_set(features.name).from_audio for features, _ in self.feature_sets)

    def learnt_from(self, clips: Sequence[Clip]) -> list[bool]:
        """Whether each is a training clip, or shares audio with one. Digital silence is nobody's audio."""
        marks = set(self.learnt_clips.tolist())
        spans = defaultdict(list)
        for recording, *place in self.learnt_spans.tolist():
            spans[recording].append(place)

        def is_learnt(clip: Clip) -> bool:
            if mark(clip.digest) in marks:
                return True
            if (found := span(clip)) is None:
                return False
            recording, channel, start, end = found
            return recording in marks or any(
                (channel == its_channel or _MIX in (channel, its_channel)) and start < its_end and its_start < end
                for its_channel, its_start, its_end in spans[recording]
            )

        return [not clip.silent and is_learnt(clip) for clip in clips]


def mark(digest: str) -> int:
    """Sixty bits of a digest, which tell nothing of a clip's sound, name or speaker."""
    return int(digest[:15], 16)


def span(clip: Clip) -> tuple[int, int, int, int] | None:
    """The `mark` of a clip's recording, its channel, and its start and end in milliseconds."""
    if clip.recording is None or not clip.recording.isalnum():  # it has no digest
        return None
    end = _TO_THE_END if clip.end is None else round(1000 * clip.end)
    return mark(clip.recording), _MIX if clip.channel is None else clip.channel, round(1000 * (clip.start or 0)), end


def features_digest(features: np.ndarray) -> str:
    """What a model of feature files knows a clip by, since it never gets the sound. Stored marks depend on this."""
    return xxhash.xxh3_128_hexdigest(features.tobytes())
