"""The values that the rules' wildcards take, and what each job asks of the machine."""

from dataclasses import dataclass, field

from paraboost.core.spans import parse_span
from paraboost.corpus.clips import Clip
from paraboost.features.sets import FeatureSettings


@dataclass(frozen=True)
class Needs:
    threads: int = 1
    memory_mb: int = 1000
    minutes: int = 10


@dataclass(frozen=True)
class SamplingJobs:
    splits: list[str]
    shards: list[str]  # the features that it reads, if it makes rows
    needs: Needs

    def covering(self, split: str) -> list[str]:
        """Those of `splits` that have one in common with this run of splits."""
        wanted = set(parse_span(split))
        return [own for own in self.splits if not wanted.isdisjoint(parse_span(own))]


@dataclass(frozen=True)
class SystemJobs:
    """A job fits one batch of models on one run of splits. Both are written like `3` or `1-10`."""

    splits: list[str]
    models: list[str]
    sampling: str
    shards: list[str]  # as `<corpus>/<features>/<settings>/<shard>`
    condition_shards: list[str]  # those that only the robustness test reads
    fitting: Needs
    voting: Needs


@dataclass(frozen=True)
class TaskJobs:
    systems: dict[str, SystemJobs]
    samplings: dict[str, SamplingJobs]
    refitting: Needs
    gathering: Needs
    corpora: list[str] = field(default_factory=list)  # those whose recordings' properties are measured
    variants: list[str] = field(default_factory=list)  # each is a task of its own, up to its outcome


@dataclass(frozen=True)
class Layout:
    published: dict[str, str]  # for each of the config's tasks, a digest of all that decides its results
    tasks: dict[str, TaskJobs]  # with the variants
    shards: dict[str, Needs]
    corpora: dict[str, Needs]
    stores: dict[str, str]  # what each holds, whatever code made it
    digest: str  # of all the settings


@dataclass(frozen=True)
class Shard:
    """The settings of one extraction."""

    keys: list[str]
    versions: list[FeatureSettings]
    stores: list[str]  # one for each version


@dataclass(frozen=True)
class Recordings:
    """Where a corpus's clips lie now. Their keys name the audio, so moving it redoes nothing."""

    corpus: str  # its section of the config, as JSON
    clips: list[Clip]
    states: list[str | None]  # of each clip's file, to notice one that changes during the run
