"""The files that the rules start from: the tables of clips and splits, and a file for each task and each system.

Snakemake does not notice an edit to imported code or a recording replaced by an older one, and it forgets settings
along with `.snakemake/`. So the rules take these files as inputs, and one is rewritten only when it differs.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import xxhash

from paraboost.audio.degrading import CLEAN, CONDITIONS, augment_conditions
from paraboost.config.checked import CheckedTask, Experiment
from paraboost.config.provenance import run_record, versions
from paraboost.core.files import folder_name, shortened
from paraboost.core.fingerprint import digest, folders_digest
from paraboost.core.records import json_bytes
from paraboost.core.spans import even_spans, span_text
from paraboost.core.spreadsheet import table_bytes
from paraboost.corpus.clips import Clip, ClipTable, clip_columns
from paraboost.ingest.file_cache import file_state
from paraboost.learners.samplers import SAMPLERS
from paraboost.learners.table import learner
from paraboost.tasks.task import splits_csv
from paraboost.training.robustness import robustness_sample
from paraboost.training.settings import Study, System, SystemSettings
from paraboost.workflow.costs import SystemCost, extraction_resources, resources_for, together
from paraboost.workflow.extractions import Extractions
from paraboost.workflow.layout import Extraction, Layout, SamplingJobs, SystemJobs, TaskJobs

LAYOUT = "layout.json"
# All that the rules up to `predict_test` import. The later ones depend on the whole package.
TRAINING_CODE = (
    *("core", "kernels", "audio", "corpus", "features", "boosting", "learners", "stats", "tasks", "training"),
    "workflow/rules",
)


class SettingsFiles:
    """`texts` holds each file's content, by its path within the settings folder."""

    def __init__(self, experiment: Experiment, environment: str) -> None:
        """`environment` is the text of the conda environment that the jobs run in, if they do."""
        self.texts: dict[str, bytes] = {}
        self._experiment = experiment
        self._extractions = Extractions(experiment.corpora, environment)
        self._tasks: dict[str, TaskJobs] = {}
        libraries = digest(versions(), environment)
        self._training_code = digest(folders_digest(*TRAINING_CODE), libraries)
        self._all_code = digest(folders_digest("."), libraries)

        self._measurements = {name: self._measurement_of(name) for name in experiment.corpora}
        published = {name: self._add_task(name, checked) for name, checked in experiment.tasks.items()}
        measuring = {}
        for name, table in experiment.corpora.items():
            self._add_corpus(name, table)
            seconds, rate = [clip.seconds for clip in table.clips], experiment.config.corpora[name].rate
            measuring[self._measurements[name]] = extraction_resources([], seconds, rate)

        record = run_record(experiment)
        # As text, since a digest ignores the order of keys, and the page follows the order of the tasks.
        everything = digest(json_bytes([published, record]).decode())
        self.texts["run.json"] = json_bytes({"digest": everything, "tasks": list(published), "record": record})
        shards, stores = self._extractions.resources, self._extractions.stores
        self.layout = Layout(published, self._tasks, shards, measuring, stores, everything, [*self.texts, LAYOUT])
        self.texts[LAYOUT] = json_bytes(self.layout)

    def _measurement_of(self, corpus: str) -> str:
        audio = [(clip.digest, clip.format, clip.channels) for clip in self._experiment.corpora[corpus].clips]
        return f"{folder_name(corpus)}-{digest(audio, self._training_code)[:12]}"

    def _add_corpus(self, name: str, table: ClipTable) -> None:
        paths = [clip.source.path if clip.source else None for clip in table.clips]
        states = {path: file_state(path) for path in set(paths) if path}  # to notice one that changes during the run
        columns = clip_columns(table.clips) | {"path": [path and str(path) for path in paths]}
        columns["state"] = [path and states[path] for path in paths]
        columns |= {f"table:{header}": cells for header, cells in table.columns.items()}
        self.texts[f"corpora/{folder_name(name)}/clips.csv"] = table_bytes(columns)
        keys = json.loads(json.dumps(self._experiment.config.corpora[name].model_dump(), default=str))
        extraction = Extraction(keys, self._extractions.shards[name])
        self.texts[f"corpora/{folder_name(name)}/extraction.json"] = json_bytes(extraction)

    def _add_task(self, name: str, checked: CheckedTask) -> str:
        """Returns a digest of all that decides the task's results."""
        before, study = set(self.texts), checked.study
        variants = []
        for variant in checked.variants:
            variants.append(shortened(f"{name}.{variant.study.purpose}-{folder_name(variant.study.variant)}"))
            self._tasks[variants[-1]] = self._add_training(variants[-1], variant)
        jobs = self._add_training(name, checked)
        if checked.groups:
            files = {"file": [clip.name for clip in checked.task.clips]}
            groups = {f"table:{group}": cells for group, cells in checked.groups.items()}
            self.texts[f"tasks/{name}/groups.csv"] = table_bytes(files | groups)
        measurements = [self._measurements[corpus] for corpus in study.corpora] if study.has_audio else []
        self._tasks[name] = replace(jobs, measurements=measurements, has_groups=bool(checked.groups), variants=variants)
        texts = {path: xxhash.xxh3_128_hexdigest(text) for path, text in self.texts.items() if path not in before}
        return digest(measurements, texts)

    def _add_training(self, folder: str, checked: CheckedTask) -> TaskJobs:
        """The files of a task, or of one of its variants, from resampling to its predictions."""
        task, study = checked.task, checked.study
        self.texts[f"tasks/{folder}/splits.csv"] = splits_csv(task)
        self.texts[f"tasks/{folder}/task.json"] = json_bytes(replace(study, code=self._all_code))
        if sample := robustness_sample(task, study.robustness):
            files = [task.clips[place].name for place in sample]
            self.texts[f"tasks/{folder}/robustness.csv"] = table_bytes({"clip": sample, "file": files})

        trained_on = [name for name, corpus in study.corpora.items() if not corpus.only_tested]
        width = len(self._experiment.corpora[trained_on[0]].feature_names)
        costs = [SystemCost.of(task, system, width) for system in study.systems]
        systems: dict[str, SystemJobs] = {}
        samplings: dict[str, SamplingJobs] = {}
        for system, cost in zip(study.systems, costs, strict=True):
            name, settings = folder_name(system.name), self._system_settings(system, study)
            self.texts[f"tasks/{folder}/systems/{name}.json"] = json_bytes(settings)
            shards = self._shards(system, study.corpora, [CLEAN])
            if sampling := self._sampling_name(settings):
                samplings.setdefault(sampling, _sampling_jobs(name, cost, shards))
            runs, batches = cost.split_runs(), cost.model_batches()
            systems[name] = SystemJobs(
                splits=list(map(span_text, runs)),
                models=list(map(span_text, batches)),
                sampling=sampling,
                shards=shards + self._shards(system, trained_on, augment_conditions(system.augment)),
                condition_shards=self._robustness_shards(system, [task.clips[place] for place in sample]),
                fitting=cost.fitting(len(runs[-1]), len(batches[-1])),
                voting=cost.voting(),
            )
        refitting = together([cost.fitting(1, cost.system.models) for cost in costs])
        scoring = resources_for(len(systems) * len(task.splits), 400 + 6 * sum(cost.units_mb for cost in costs))
        return TaskJobs(systems, samplings, refitting, scoring, tests_robustness=bool(sample))

    def _system_settings(self, system: System, study: Study) -> SystemSettings:
        conditions = (
            [*system.training_conditions, *(CONDITIONS if system.hears_audio else ())] if system.features else []
        )
        stores = {condition: self._extractions.store_names(system.features_in(condition)) for condition in conditions}
        code = digest(self._training_code, learner(system.learner).identity(system.learner))
        return SystemSettings(system, study.task, stores, study.choose, code)

    def _sampling_name(self, settings: SystemSettings) -> str | None:
        """Systems that draw alike share their draws, so the name holds a digest of only what decides those."""
        system = settings.system
        if SAMPLERS[system.resample].keeps_all:
            return None
        deciding: object = system.models
        if SAMPLERS[system.resample].makes_rows:
            deciding = system.features, system.normalise, settings.stores.get(CLEAN)
        return f"{system.resample}-{digest(deciding, settings.task, self._training_code)[:12]}"

    def _shards(self, system: System, corpora: Iterable[str], conditions: Sequence[str]) -> list[str]:
        if system.features is None:
            return []
        settings = list(map(system.features_in, conditions))
        return [shard for corpus in corpora for shard in self._extractions.add(corpus, settings)]

    def _robustness_shards(self, system: System, sample: Sequence[Clip]) -> list[str]:
        if system.features is None or system.rival or not sample:
            return []
        keys = defaultdict(set)
        for clip in sample:
            keys[clip.corpus].add(clip.digest)
        settings = list(map(system.features_in, CONDITIONS))
        return [shard for corpus, digests in keys.items() for shard in self._extractions.add(corpus, settings, digests)]


def _sampling_jobs(system: str, cost: SystemCost, shards: list[str]) -> SamplingJobs:
    if SAMPLERS[cost.system.resample].makes_rows:
        each_split = list(map(span_text, even_spans(cost.splits, cost.splits)))
        return SamplingJobs(system, each_split, shards, cost.making_rows())
    return SamplingJobs(system, [span_text(range(cost.splits))], [], resources_for(0, 200))
