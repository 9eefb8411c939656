"""The values that the rules' wildcards take, and what each job asks of the machine."""

from dataclasses import dataclass, field
from typing import Any

from paraboost.core.spans import parse_span
from paraboost.features.sets import FeatureSettings


@dataclass(frozen=True)
class Resources:
    threads: int = 1
    memory_mb: int = 1000
    minutes: int = 10


@dataclass(frozen=True)
class SamplingJobs:
    system: str  # one of those that share it
    splits: list[str]
    shards: list[str]  # the features that it reads, if it makes rows
    resources: Resources

    def covering(self, split: str) -> list[str]:
        """Those of `splits` that have one in common with this run of splits."""
        wanted = set(parse_span(split))
        return [span for span in self.splits if not wanted.isdisjoint(parse_span(span))]


@dataclass(frozen=True)
class SystemJobs:
    """A job fits one batch of models on one run of splits. Both are written like `3` or `1-10`."""

    splits: list[str]
    models: list[str]
    sampling: str | None  # None where its sampler keeps everything
    shards: list[str]  # as `<corpus>/<features>/<settings>/<shard>`
    condition_shards: list[str]  # those that only the robustness test reads
    fitting: Resources
    voting: Resources


@dataclass(frozen=True)
class TaskJobs:
    systems: dict[str, SystemJobs]
    samplings: dict[str, SamplingJobs]
    refitting: Resources
    scoring: Resources
    measurements: list[str] = field(default_factory=list)  # of its corpora's recordings, as `<corpus>-<digest>`
    has_groups: bool = False
    tests_robustness: bool = False
    variants: list[str] = field(default_factory=list)  # each is a task of its own, up to its predictions


@dataclass(frozen=True)
class Layout:
    published: dict[str, str]  # for each of the config's tasks, a digest of all that decides its results
    tasks: dict[str, TaskJobs]  # with the variants
    shards: dict[str, Resources]
    measurements: dict[str, Resources]
    stores: dict[str, str]  # what each holds, whatever code made it
    digest: str  # of all the settings
    files: list[str]  # the settings, by their paths in their folder


@dataclass(frozen=True)
class Shard:
    """One job's share of the extraction."""

    keys: list[str]  # of its clips, in the stores
    features: list[FeatureSettings]  # one set, in each condition that is wanted
    stores: list[str]  # one for each of those


@dataclass(frozen=True)
class Extraction:
    """`extraction.json`: what is extracted from a corpus."""

    corpus: dict[str, Any]  # its section of the config
    shards: dict[str, Shard]
