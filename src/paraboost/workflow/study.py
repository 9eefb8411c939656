"""What the Snakefile asks of us: the checked config, the wildcards' values, and the files of settings."""

import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, TextIO

from paraboost.config.checked import Experiment
from paraboost.config.checking import check_experiment
from paraboost.config.reading import PRESETS, ROOT, read_config
from paraboost.core.errors import ERROR_PREFIX, NARRATED, ParaboostError, explain
from paraboost.core.files import read_json
from paraboost.core.fingerprint import PACKAGE
from paraboost.core.records import read_settings
from paraboost.core.run_lock import Run, begin_run
from paraboost.workflow import folder
from paraboost.workflow.layout import Layout, Needs, SamplingJobs, SystemJobs, TaskJobs
from paraboost.workflow.ownership import config_name, refuse_another_config
from paraboost.workflow.publishing import WORK, Results
from paraboost.workflow.settings import LAYOUT, Settings

_DEFAULT_RATE_LIMIT = (100, 1)  # Snakemake's, in jobs and seconds


class Study:
    """A config and its work folder."""

    started: ClassVar["Study | None"] = None  # the one that `paraboost run` has checked, for the Snakefile that it runs

    def __init__(self, config: Path, overrides: Mapping[str, Any], *, conda: bool = False) -> None:
        self._path = config
        self.config, self._problems = read_config(config, overrides)
        self.work, self._conda = self.config.results / WORK, conda
        self._lock: TextIO | None = None
        self._is_prepared = False

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory:
        return tempfile.TemporaryDirectory(prefix="paraboost-")

    @property
    def cache(self) -> Path:
        """A check uses what a run has learnt of the recordings, but makes no results folder."""
        return self.work if self.work.is_dir() else Path(self._scratch.name)

    @cached_property
    def experiment(self) -> Experiment:
        refuse_another_config(self._path, self.config)
        return check_experiment(self.config, self._problems, self.cache)

    def refuse_to_overwrite(self) -> None:
        """Said before any work, rather than after hours of it."""
        results = Results(self.config.results)
        results.refuse_to_overwrite(results.names_needed_by(self.experiment.tasks))

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.experiment, (ROOT / "envs/paraboost.yaml").read_text("utf-8") if self._conda else "")

    def claim(self) -> None:
        """Lock the results folder until the process ends, check the config, and make the folder this config's."""
        if self._lock is None:
            self._lock = begin_run(self.work)
            self.refuse_to_overwrite()
            Results(self.config.results).assign_to(config_name(self._path, self.config.results))

    def prepare(self) -> None:
        if self._is_prepared:
            return
        self._is_prepared = True
        self.claim()
        folder.prepare(self.work, self.settings)
        if self._conda:  # its environment lacks our package, and must not see the libraries installed beside it
            link = self.work / folder.PACKAGE_FOLDER / PACKAGE.name
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(PACKAGE)

    def settings_file(self, name: str) -> Path:
        """Where a dry run finds this file. One that would change is a fresh copy elsewhere, so nothing is touched."""
        path, text = self.work / folder.SETTINGS_FOLDER / name, self.settings.texts[name]
        if folder.holds(path, text):
            return path
        path = Path(self._scratch.name, folder.SETTINGS_FOLDER, name)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text)
        return path


def _relative(base: Path, pattern: str) -> str:
    """As a user would name it from here. `..` would lead elsewhere through a link, so other folders are resolved."""
    return os.path.relpath(
        (base if base.is_relative_to(Path.cwd()) and ".." not in base.parts else base.resolve()) / pattern
    )


@contextmanager
def _one_line_errors() -> Iterator[None]:
    """Snakemake would bury the message in a traceback."""
    try:
        yield
    except (ParaboostError, OSError) as error:
        print(f"{ERROR_PREFIX}{explain(error)}", file=sys.stderr, flush=True)
        os._exit(1)


class Wiring:
    """The study as the rules see it. Nothing is checked until a rule is needed, and only a real run writes."""

    def __init__(self, workflow: Any) -> None:
        self._workflow, self._study, self._on_a_node = workflow, Study.started, Run.inherited()
        conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
        with _one_line_errors():
            if self._study is None and self._on_a_node:
                self._work = Path(self._on_a_node.work)
            else:
                self._study = self._study or Study(*self._config_given(), conda=conda)
                self._work = self._study.work
            if set("{}") & set(self.published("")):
                raise ParaboostError(f"results: Snakemake cannot name files in {self._work.parent}; use no braces")
        package = shlex.quote(str(self._work / folder.PACKAGE_FOLDER))
        self.python = f"PYTHONPATH={package} python -P" if conda else f"{shlex.quote(sys.executable)} -P"
        if NARRATED in os.environ:  # Ctrl-C ends the run and so its jobs; Python would print a traceback as it starts
            self.python = f"trap '' INT; {self.python}"

    def _config_given(self) -> tuple[Path, Mapping[str, Any]]:
        given = self._workflow.config_settings
        if len(given.configfiles) > 1:
            raise ParaboostError("--configfile takes one file here, which replaces config.yaml; merge them into one")
        return Path(given.configfiles[0] if given.configfiles else PRESETS["demo"]).absolute(), given.config or {}

    @property
    def _only_looking(self) -> bool:
        return self._workflow.executor_plugin is None or self._workflow.dryrun

    @cached_property
    def layout(self) -> Layout:
        if self._study is None:
            return read_settings(self._work / folder.SETTINGS_FOLDER / LAYOUT, Layout)
        with _one_line_errors():
            if not self._only_looking:
                self._study.prepare()
                self._lift_rate_limit()
            return self._study.settings.layout

    def _lift_rate_limit(self) -> None:
        """The limit spares a cluster's queue, and costs a timer thread at every pass. No option turns it off."""
        scheduling = self._workflow.scheduling_settings
        limit = scheduling.max_jobs_per_timespan
        if self._workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == _DEFAULT_RATE_LIMIT:
            scheduling.max_jobs_per_timespan = None

    def work(self, pattern: str) -> str:
        return _relative(self._work, pattern)

    def published(self, pattern: str) -> str:
        return _relative(self._work.parent, pattern)

    def settings(self, pattern: str) -> Callable[[Any], str]:
        """An input function for one file of settings."""

        def path(wildcards: Any) -> str:
            name = pattern.format(**wildcards)
            if self.layout and self._study and self._only_looking:
                return os.path.relpath(self._study.settings_file(name))
            return self.work(f"{folder.SETTINGS_FOLDER}/{name}")

        return path

    def task(self, wildcards: Any) -> TaskJobs:
        return self.layout.tasks[wildcards.task]

    def system(self, wildcards: Any) -> SystemJobs:
        return self.task(wildcards).systems[wildcards.system]

    def sampling(self, wildcards: Any) -> SamplingJobs:
        return self.task(wildcards).samplings[wildcards.sampling]

    # What each kind of job needs

    def extracting(self, wildcards: Any) -> Needs:
        return self.layout.shards["{corpus}/{features}/{settings}/{shard}".format(**wildcards)]

    def measuring(self, wildcards: Any) -> Needs:
        return self.layout.corpora[wildcards.corpus]

    def resampling(self, wildcards: Any) -> Needs:
        return self.sampling(wildcards).needs

    def fitting(self, wildcards: Any) -> Needs:
        return self.system(wildcards).fitting

    def voting(self, wildcards: Any) -> Needs:
        return self.system(wildcards).voting

    def refitting(self, wildcards: Any) -> Needs:
        return self.task(wildcards).refitting

    def gathering(self, wildcards: Any) -> Needs:
        return self.task(wildcards).gathering

    # After the jobs

    def tidy(self) -> None:
        """After a run of the whole workflow."""
        outputs = [Path(path).resolve() for job in self._workflow.dag.jobs for path in job.output]
        if self._study and self._work.resolve() / folder.PAGE_RECEIPT in outputs:
            folder.tidy(self._work.resolve(), self._study.settings, outputs)

    def publish_finished_tasks(self) -> None:
        """After a failure, the page still shows the tasks that finished."""
        from paraboost.workflow.page import publish_page

        results = Results(self._work.parent)
        finished = [name for name, digest in self.layout.published.items() if results.shows(name, digest)]
        if self._study and 0 < len(finished) < len(self.layout.published):
            run = read_json(self._work / folder.SETTINGS_FOLDER / "run.json")
            with suppress(ParaboostError, OSError):  # the first failure is the one to tell of
                publish_page(results.folder, run, {name: self._work / "report_task" / name for name in finished})


def threads_for(needs: Callable[[Any], Needs]) -> Callable[[Any], int]:
    return lambda wildcards: needs(wildcards).threads


def memory(needs: Callable[[Any], Needs]) -> Callable[[Any, int], int]:
    """Each new attempt gets twice as much."""
    return lambda wildcards, attempt: needs(wildcards).memory_mb * 2 ** (attempt - 1)


def minutes(needs: Callable[[Any], Needs]) -> Callable[[Any, int], int]:
    return lambda wildcards, attempt: needs(wildcards).minutes * 2 ** (attempt - 1)
