"""The small files that hold each stage's settings and a digest of its code.

Snakemake does not notice an edit to imported code or a recording replaced by an older one, and it forgets settings
along with `.snakemake/`. So each rule takes these files as inputs, and one is rewritten only when it differs.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from paraboost.audio.degrading import CONDITIONS, copy_names
from paraboost.config.checked import CheckedTask, Experiment
from paraboost.config.provenance import run_record, versions
from paraboost.core.files import folder_name, shortened
from paraboost.core.fingerprint import code_digest, digest
from paraboost.core.records import settings_text
from paraboost.core.spans import even_spans, span_text
from paraboost.evaluation.outcome import TaskOutcome
from paraboost.features.sets import feature_set
from paraboost.ingest.file_cache import file_state
from paraboost.learners.table import learner
from paraboost.tasks.keys import TargetKeys
from paraboost.training.samplers import SAMPLERS
from paraboost.training.select import Selecting
from paraboost.training.system import CLEAN, Recipe, System
from paraboost.training.task import TaskData
from paraboost.training.top_features import RANKER
from paraboost.workflow.costs import SystemCost, extraction_needs, needs, together
from paraboost.workflow.extractions import Extractions, degraded_clips
from paraboost.workflow.layout import Layout, Needs, Recordings, SamplingJobs, SystemJobs, TaskJobs

LAYOUT = "layout.json"
_STEPS = Path(__file__).parent / "rules"
_TEMPLATES = Path(__file__).parents[1] / "report" / "templates"


class Settings:
    """`texts` holds each file's content, by its path within the settings folder."""

    def __init__(self, experiment: Experiment, environment: str) -> None:
        """`environment` is the text of the conda environment that the jobs run in, if they do."""
        self.texts: dict[str, bytes] = {}
        self._experiment, self._extractions = experiment, Extractions(experiment.corpora, environment)
        self._tasks: dict[str, TaskJobs] = {}
        self._corpora: dict[str, Needs] = {}
        libraries = digest(versions(), environment)
        code = {
            step.stem: digest(code_digest(f"paraboost.workflow.rules.{step.stem}"), libraries)
            for step in _STEPS.glob("*.py")
        }
        for step, own in code.items():
            self._put(f"code/{step}", own)
        published = {name: digest(code, self._add_task(name, task)) for name, task in experiment.tasks.items()}
        for name, own in published.items():
            self._put(f"tasks/{name}/published.json", own)
        for name, (shard, _) in self._extractions.shards.items():
            self._put(f"shards/{name}.json", shard)
        record, templates = run_record(experiment), [path.read_text("utf-8") for path in sorted(_TEMPLATES.iterdir())]
        # As text, since a digest ignores the order of keys, and the page follows the order of the tasks.
        everything = digest(settings_text([published, record]).decode(), templates)
        self._put("run.json", {"digest": everything, "tasks": list(published), "record": record})
        for name in experiment.corpora:
            self._add_recordings(name)
        shards = {name: own for name, (_, own) in self._extractions.shards.items()}
        self.layout = Layout(published, self._tasks, shards, self._corpora, self._extractions.stores, everything)
        self._put(LAYOUT, self.layout)

    def _put(self, path: str, settings: Any) -> None:
        self.texts[path] = settings_text(settings)

    def _add_recordings(self, name: str) -> None:
        clips, settings = self._experiment.corpora[name].clips, self._experiment.config.corpora[name]
        states = {path: file_state(path) for path in {clip.source.path for clip in clips if clip.source}}
        own_states = [states[clip.source.path] if clip.source else None for clip in clips]
        self._put(
            f"corpora/{folder_name(name)}/recordings.json", Recordings(settings.model_dump_json(), clips, own_states)
        )
        self._put(f"corpora/{folder_name(name)}/audio.json", [(c.digest, c.format, c.channels) for c in clips])
        self._corpora[folder_name(name)] = extraction_needs([], [clip.seconds for clip in clips], settings.rate)

    def _add_task(self, name: str, task: CheckedTask) -> str:
        """Returns a digest of the task's files, and of its variants'."""
        config, before = self._experiment.config.tasks[name], set(self.texts)
        variants = {shortened(f"{name}.{own.purpose}-{folder_name(own.label)}"): own for own in task.variants}
        for folder, variant in variants.items():
            self._tasks[folder] = self._add_training(folder, name, variant.data, variant.described, [])
        degraded = degraded_clips(task.data, task.systems) if config.robustness else []
        jobs = self._add_training(name, name, task.data, task.described, degraded)
        hears = any(system.features and feature_set(system.features.name).from_audio for system in task.systems)
        corpora = [folder_name(corpus) for corpus in config.corpora] if hears else []
        self._tasks[name] = replace(jobs, corpora=corpora, variants=list(variants))
        self._put(f"tasks/{name}/variants.json", [(variant.purpose, variant.label) for variant in task.variants])
        labels = config.model_dump(include=set(TargetKeys.model_fields), exclude_defaults=True)
        learnt_from = [self._experiment.config.corpora[corpus] for corpus in config.corpus]
        segments = [corpus.segment for corpus in learnt_from]
        turns = any(corpus.turns for corpus in learnt_from)
        self._put(f"tasks/{name}/study.json", {"labels": labels, "segments": segments, "turns": turns})
        formats = [clip.format for corpus in config.corpora for clip in self._experiment.corpora[corpus].clips]
        return digest(formats, {path: text.decode() for path, text in self.texts.items() if path not in before})

    def _add_training(
        self, folder: str, name: str, data: TaskData, described: TaskOutcome, degraded: list[int]
    ) -> TaskJobs:
        """The settings of a task, or of one of its variants, from resampling to its outcome."""
        config, systems = self._experiment.config.tasks[name], self._experiment.tasks[name].systems
        self._put(f"tasks/{folder}/task.json", data)
        self._put(f"tasks/{folder}/described.json", described)
        self._put(f"tasks/{folder}/degraded.json", degraded)
        self._put(f"tasks/{folder}/smoothed.json", config.choose == "smoothed")
        self._put(
            f"tasks/{folder}/selecting.json", Selecting(systems, config.select, config.fusion, config.operating_point)
        )
        width = self._experiment.corpora[config.corpus[0]].files_width
        costs, jobs, samplings = [SystemCost.of(data, system, width) for system in systems], {}, {}
        for system, cost in zip(systems, costs, strict=True):
            recipe = self._recipe(system, self._learner_code(system))
            self._put(f"tasks/{folder}/systems/{folder_name(system.name)}.json", recipe)
            shards = self._shards(system, config.corpora, [CLEAN])
            sampling, sampling_jobs = self._add_sampling(folder, system, cost, shards)
            samplings[sampling] = sampling_jobs
            runs, batches = cost.split_runs(), cost.model_batches()
            jobs[folder_name(system.name)] = SystemJobs(
                splits=list(map(span_text, runs)),
                models=list(map(span_text, batches)),
                sampling=sampling,
                shards=shards + self._shards(system, config.corpus, copy_names(system.augment)),
                condition_shards=[] if system.rival else self._condition_shards(system, data, degraded),
                fitting=cost.fitting(len(runs[-1]), len(batches[-1])),
                voting=cost.voting(),
            )
        gathering = needs(len(systems) * len(data.splits), 400 + 6 * sum(cost.units_mb for cost in costs))
        return TaskJobs(jobs, samplings, together([cost.fitting(1, cost.system.models) for cost in costs]), gathering)

    @staticmethod
    def _learner_code(system: System) -> str:
        names = [system.learner, RANKER] if system.top_k else [system.learner]
        own = learner(system.learner).identity(system.learner)
        return digest(code_digest(*(learner(name).module for name in names)), own)

    def _recipe(self, system: System, code: str) -> Recipe:
        if system.features is None:
            return Recipe(system, {}, code)
        conditions = CONDITIONS if feature_set(system.features.name).from_audio else ()
        versions = [CLEAN, *copy_names(system.augment), *conditions]
        stores = {version: self._extractions.store_names(system.features_of(version)) for version in versions}
        return Recipe(system, stores, code)

    def _shards(self, system: System, corpora: list[str], versions: list[str]) -> list[str]:
        if system.features is None:
            return []
        settings = [system.features_of(version) for version in versions]
        return [shard for corpus in corpora for shard in self._extractions.add(corpus, settings)]

    def _condition_shards(self, system: System, data: TaskData, degraded: list[int]) -> list[str]:
        keys: dict[str, set[str]] = {}
        for clip in degraded if system.features else []:
            keys.setdefault(data.corpora[clip], set()).add(data.audio_keys[clip])
        settings = [system.features_of(condition) for condition in CONDITIONS] if keys else []
        return [shard for corpus, own in keys.items() for shard in self._extractions.add(corpus, settings, own)]

    def _add_sampling(
        self, folder: str, system: System, cost: SystemCost, shards: list[str]
    ) -> tuple[str, SamplingJobs]:
        """Systems that draw alike share their draws, so only what decides those is kept."""
        drawing = SAMPLERS[system.resample]
        bare = System("", None, resample=system.resample, models=1 if drawing.keeps_all else system.models)
        jobs = SamplingJobs([span_text(range(cost.splits))], [], needs(0, 200))
        if drawing.makes_rows:
            bare = replace(
                bare, features=system.features, on_frames=system.on_frames, normalise=system.normalise, models=1
            )
            jobs = SamplingJobs(list(map(span_text, even_spans(cost.splits, cost.splits))), shards, cost.making_rows())
        name = system.resample if drawing.keeps_all else f"{system.resample}-{digest(bare)[:8]}"
        code = code_digest("paraboost.training.samplers")
        self._put(f"tasks/{folder}/samplings/{name}.json", self._recipe(bare, code))
        return name, jobs
