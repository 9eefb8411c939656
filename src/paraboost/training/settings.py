"""The settings that the rules read: a file for each system, and one for the study that they make up."""

from dataclasses import dataclass, field, replace
from typing import Any

from paraboost.audio.degrading import CLEAN, augment_conditions
from paraboost.audio.preparing import UNPREPARED
from paraboost.corpus.findings import Note
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.learners.table import learner
from paraboost.tasks.kind import OperatingPoint
from paraboost.tasks.task import TaskSettings

# Combinations of systems, which are scored like them.
SELECTED = "selected"  # the headline, and the exported model
FUSION = "fusion"
VOICE = "voice"  # with covariates: the audio alone, while SELECTED has both
COVARIATES = "covariates"  # the covariates alone

EXTERNAL = "external"  # the protocol of `test_on`, and of a saved model
TESTED_CORPUS = "the tested corpus"  # what that is called where there is one, whatever name it has in a config


@dataclass(frozen=True)
class System:
    """One choice of features, preparation, context, normalisation, resampling and learner."""

    name: str
    features: FeatureSettings | None  # None for one that learns from the covariates
    on_frames: bool = False  # the features have a row every 10 ms
    context: int = 0
    normalise: str = "none"
    resample: str = "none"
    class_weight: str = "balanced"
    top_k: int | None = None
    learner: str = ""
    models: int = 1
    options: dict[str, Any] = field(default_factory=dict)
    augment: int = 0  # degraded copies of each training clip
    augment_options: dict[str, Any] = field(default_factory=dict)

    @property
    def boosted(self) -> bool:
        return learner(self.learner).boosted

    @property
    def baseline(self) -> bool:
        return learner(self.learner).baseline

    @property
    def rival(self) -> bool:
        return learner(self.learner).rival

    @property
    def learner_options(self) -> dict[str, Any]:
        return {**self.options, "learner": self.learner}

    def with_augment_resolved(self) -> "System":
        """With a digest of the user's own noises and rooms, if there are any."""
        if not self.augment:
            return self
        return replace(self, augment_options=self.features_in(augment_conditions(1)[0]).resolved().augment_options)

    def features_in(self, condition: str) -> FeatureSettings:
        """The settings for the clips in a condition: one of `training_conditions`, or of the robustness test."""
        assert self.features is not None
        if condition == CLEAN:
            return self.features
        options = self.augment_options if condition in self.training_conditions else {}
        return replace(self.features, condition=condition, augment_options=options)

    @property
    def training_conditions(self) -> list[str]:
        return [CLEAN, *augment_conditions(self.augment)]

    @property
    def hears_audio(self) -> bool:
        return self.features is not None and feature_set(self.features.name).from_audio

    def shown(self, key: str) -> Any:
        """A setting as results show it. They never name the folder of a user's module."""
        if key == "features":
            return (
                COVARIATES if self.features is None else feature_set(self.features.name).short_name(self.features.name)
            )
        if key == "prepare":
            return UNPREPARED if self.features is None else self.features.prepare
        if key == "learner":
            return self.learner.rpartition("/")[2]
        return (self.top_k or "all") if key == "top_k" else getattr(self, key)


@dataclass(frozen=True)
class SystemSettings:
    """`system.json`: with the task's splits.csv, all that decides a system's models."""

    system: System
    task: TaskSettings
    stores: dict[str, list[str]]  # for each condition, the stores that hold its features
    choose: str = "smoothed"  # how a stop is read from a long dev curve; or `best`, its first highest point
    code: str = ""  # a digest of the code that trains, the libraries' versions, and a user's own learner


@dataclass(frozen=True)
class CorpusFacts:
    rate: int | None  # of the analysis; None where all features come from files, so that no length is known either
    builtin: str | None = None
    citation: str | None = None
    segment: str | float | None = None  # `pauses` or seconds, if its recordings were cut into pieces
    turns: bool = False
    recorded_rates: list[int] = field(default_factory=list)
    only_tested: bool = False


@dataclass(frozen=True)
class Robustness:
    """How the sample for the robustness test is drawn."""

    seconds: float  # of audio
    by_speaker: bool  # it takes all of a speaker's clips or none


@dataclass(frozen=True)
class Study:
    """`task.json`: how a task's systems are selected, scored and described. Changing it trains none of them again."""

    name: str
    task: TaskSettings
    systems: list[System]
    labels: dict[str, Any]  # the keys of `TargetKeys` that the config gives
    corpora: dict[str, CorpusFacts]
    # partition (the table's), held_out (a seeded fifth of the speakers), speaker (leave one out), speaker_folds,
    # column (the table's folds), emobox (those of the builtin RAVDESS), corpus (leave one out) or EXTERNAL
    protocol: str = "partition"
    choose: str = "smoothed"
    select: str = "combine"  # or `best`, the plain best system on dev
    fusion: bool = False
    groups: list[str] = field(default_factory=list)
    robustness: Robustness | None = None  # None if there is no such test
    name_speakers: bool = False  # whether the page and its figures may show speakers' IDs and files' names
    # What the check found that weakens the result: in the data that is learnt from, and on testing other data with it.
    notes: list[Note] = field(default_factory=list)
    test_notes: list[Note] = field(default_factory=list)
    # A variant is the whole task again, with other splits: a repeat (another seed), curve (fewer training speakers),
    # within (one corpus, on its own unseen speakers), from (trained on one corpus, tested on the others) or internal
    # (with `test_on`: the training corpora's own test).
    purpose: str = ""
    variant: str = ""  # the repeat's number, the share of the speakers, or the corpus
    code: str = ""  # a digest of the whole package, and the libraries' versions

    @property
    def target(self) -> list[str]:
        return self.labels["target"]

    @property
    def operating_point(self) -> OperatingPoint | None:
        return next(((key, self.labels[key]) for key in ("sensitivity", "specificity") if key in self.labels), None)

    @property
    def has_audio(self) -> bool:
        return any(corpus.rate for corpus in self.corpora.values())

    def corpus_words(self, name: str) -> str:
        """So that a run and `evaluate` say the same of the same data."""
        tested = [other for other, corpus in self.corpora.items() if corpus.only_tested]
        return TESTED_CORPUS if tested == [name] else name
