"""Which jobs an experiment needs, and what each one reads."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from paraboost.core.files import write_record
from paraboost.core.fingerprint import code_digest, digest
from paraboost.corpus.clips import CheckedCorpus
from paraboost.corpus.derived import file_states
from paraboost.experiment.checked import CheckedTask
from paraboost.experiment.checking import Experiment
from paraboost.features.sets import EMBEDDING_PREFIX, FILES, FeatureSettings, feature_set
from paraboost.features.store import FeatureStore, store_key
from paraboost.learners.table import LEARNERS
from paraboost.planning.costs import Cost, extraction_needs, needs, shard_seconds, together
from paraboost.planning.jobs import Job, Needs
from paraboost.planning.provenance import run_record, versions
from paraboost.training.samplers import SAMPLERS
from paraboost.training.system import System
from paraboost.training.top_features import RANKER

_TEMPLATES = Path(__file__).parents[1] / "report" / "templates"


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[-60:] or "x"


def _learner_modules(system: System) -> list[str]:
    return [LEARNERS[name].module for name in [system.learner, *([RANKER] if system.top_k else [])]]


class Graph:
    """Builds the jobs. Each is named after a digest of its settings, its inputs' names, its code and the libraries."""

    def __init__(self, experiment: Experiment, work: Path, environment: str) -> None:
        self.experiment, self.work, self.jobs = experiment, work, dict[str, Job]()
        self.libraries = digest(versions(), environment)
        self._extractions: dict[str, tuple[FeatureStore, list[str]]] = {}

    def add(self, draft: Job, modules: list[str] | None = None, identity: object = None) -> str:
        """Name a job and return its output. `identity` stands in for inputs and settings that may change harmlessly."""
        code = code_digest(f"paraboost.steps.{draft.rule}", *modules or [])
        identity = identity or [draft.inputs, draft.settings]
        job = replace(draft, name=f"{_slug(draft.name)}-{digest(draft.wildcards, identity, code, self.libraries)}")
        return self.jobs.setdefault(job.name, job).output

    def record(self, value: Any) -> str:
        """Freeze something that jobs read, under its own digest."""
        path = f"records/{digest(value, code_digest(type(value).__module__))}"
        if not (self.work / path).exists():
            write_record(self.work / path, value)
        return path

    def _check(self, name: str) -> str:
        corpus, settings = self.experiment.corpora[name], self.experiment.config.corpora[name]
        recordings = [clip.source for clip in corpus.clips if clip.source]
        states = file_states(dict.fromkeys(source.path for source in recordings))
        arguments = {"corpus": settings.model_dump_json(), "shortest_seconds": self.experiment.shortest_seconds[name]}
        identity = [arguments, states, [clip.digest for clip in corpus.clips]]
        return self.add(
            Job("check_corpus", name, {}, name, {}, arguments, needs(0, len(recordings) / 200)), [], identity
        )

    def _store(self, features: FeatureSettings, corpus: CheckedCorpus) -> str:
        parts: list[object] = [code_digest("paraboost.steps.extract_features"), self.libraries]
        if features.name == FILES:
            parts += [corpus.files_digest]
        else:
            parts += [features, code_digest(feature_set(features.name).module)]
        if features.name.startswith(EMBEDDING_PREFIX):
            from paraboost.features.embeddings import revision

            parts += [revision(features.name), versions(["torch", "transformers"])]
        return f"{_slug(features.name)}-{digest(*parts)}"

    def extraction(self, name: str, features: FeatureSettings) -> tuple[FeatureStore, list[str]]:
        """The store of a corpus's features, and the receipts of the shards that fill it."""
        key = digest(name, features)
        if key in self._extractions:
            return self._extractions[key]
        corpus, from_files = self.experiment.corpora[name], features.name == FILES
        folder = self._store(features, corpus)
        store = FeatureStore(f"extract_features/{folder}")
        seconds = {store_key(clip, from_files): clip.seconds for clip in corpus.clips}
        keys = sorted(seconds)
        count = min(len(keys), 1 if from_files else math.ceil(sum(seconds.values()) / shard_seconds(features)))
        checked = self._check(name)
        receipts = []
        for shard in range(count):
            own = keys[shard::count]
            settings = {
                "store": store,
                "features": features,
                "shard": slice(shard, None, count),
                "planned": digest(own),
            }
            label = f"{name}, {features.name}" + f", shard {shard + 1} of {count}" * (count > 1)
            wanted = extraction_needs(features, [seconds[key] for key in own])
            job = Job("extract_features", "shard", {"store": folder}, label, {"corpus": checked}, settings, wanted)
            receipts.append(self.add(job, identity=own))
        return self._extractions.setdefault(key, (store, receipts))

    def report(self) -> str:
        """Add every job, and return the last one's output."""
        tasks = {name: _TaskGraph(self, name, task).finish() for name, task in self.experiment.tasks.items()}
        inputs = {"tasks": [folder for folder, _ in tasks.values()], "models": [model for _, model in tasks.values()]}
        settings = {"names": list(tasks), "record": run_record(self.experiment)}
        templates = [path.read_text(encoding="utf-8") for path in sorted(_TEMPLATES.iterdir())]
        job = Job("report", "page", {}, "report.html", inputs, settings, needs(0, 500))
        return self.add(job, identity=[inputs, settings, templates])


class _TaskGraph:
    def __init__(self, graph: Graph, name: str, task: CheckedTask) -> None:
        self.graph, self.name, self.task, self.systems = graph, name, task, task.description.systems
        self.config = graph.experiment.config.tasks[name]
        self.data = graph.record(task.data)
        width = graph.experiment.corpora[self.config.corpus].files_width
        self.costs = [Cost.of(task.data, system, width) for system in self.systems]
        self.features = [graph.extraction(self.config.corpus, system.features) for system in self.systems]

    def _add(self, rule: str, split: int | None, label: str, wanted: Needs, inputs: Any, **settings: Any) -> str:
        wildcards, place = {"task": _slug(self.name)}, [self.name]
        if split is not None:
            wildcards["split"], settings["split"] = str(split), split
            place += [f"fold {self.task.data.splits[split].name}"] * (len(self.task.data.splits) > 1)
        fitted = [settings["system"]] if "system" in settings else settings.get("systems", [])
        modules = [module for system in fitted for module in _learner_modules(system)]
        job = Job(rule, label, wildcards, ", ".join([*place, label]), {"task": self.data, **inputs}, settings, wanted)
        return self.graph.add(job, modules)

    def _resample(self, index: int, split: int) -> str:
        system, (store, features) = self.systems[index], self.features[index]
        wanted = self.costs[index].making_rows()
        if not SAMPLERS[system.resample].makes_rows:  # labels are all that it needs
            wanted, store, features = needs(0, 200), FeatureStore(""), []
        settings = {"sampling": system.sampling(), "store": store}
        return self._add("resample", split, system.resample, wanted, {"features": features}, **settings)

    def _system(self, index: int, split: int) -> tuple[str, str, list[str]]:
        """The outputs of resample, vote and predict_test."""
        system, cost, (store, features) = self.systems[index], self.costs[index], self.features[index]
        draws = self._resample(index, split)
        batches = cost.batches()

        def fits(rule: str, **more: str) -> list[str]:
            outputs = []
            for batch in batches:
                label = system.name + f", models {batch.start + 1} to {batch.stop}" * (len(batches) > 1)
                inputs = {"features": features, "draws": draws, **more}
                settings = {"system": system, "store": store, "models": list(batch)}
                outputs.append(self._add(rule, split, label, cost.fitting(len(batch)), inputs, **settings))
            return outputs

        smoothed, balanced = self.config.choose == "smoothed", system.class_weight == "balanced"
        choice = self._add(
            "vote", split, system.name, cost.scoring(), {"tallies": fits("train")}, smoothed=smoothed, balanced=balanced
        )
        return draws, choice, fits("predict_test", choice=choice)

    def finish(self) -> tuple[str, str]:
        """Add the task's jobs, and return the folder of its results and its model."""
        systems, splits = self.systems, range(len(self.task.data.splits))
        chains = [[self._system(index, split) for split in splits] for index in range(len(systems))]
        draws, choices, tests = ([[chain[part] for chain in own] for own in chains] for part in range(3))
        gathering = needs(len(systems) * len(splits), 400 + 6 * sum(cost.units_mb for cost in self.costs), 2)
        selection = self._add("select_system", None, "dev", gathering, {"choices": choices}, fusion=self.config.fusion)
        gathering = replace(gathering, threads=2)

        fitting = {"systems": systems, "stores": [store for store, _ in self.features]}
        inputs: dict[str, Any] = {"selection": selection, "features": [receipts for _, receipts in self.features]}
        refit = together([cost.fitting(cost.system.models) for cost in self.costs])
        model = self._add("export_model", None, "model.paraboost", refit, inputs, **fitting)
        chance = together([gathering, *(cost.fitting(1) for cost in self.costs if cost.system.boosted)])
        usage = self._add(
            "feature_usage", None, "usage", replace(chance, threads=1), inputs | {"tests": tests}, **fitting
        )

        described = self.graph.record(self.task.description)
        inputs = {"description": described, "selection": selection, "draws": draws, "tests": tests, "usage": usage}
        return self._add("report_task", None, "scores and figures", gathering, inputs), model
