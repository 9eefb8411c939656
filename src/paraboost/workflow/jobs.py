"""What the Snakefile asks of us: the wildcards' values, the files of settings, and each job's resources."""

import json
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from paraboost.config.reading import PRESETS
from paraboost.core.errors import ERROR_PREFIX, NARRATED, ParaboostError, explain
from paraboost.core.files import read_json
from paraboost.core.records import read_record
from paraboost.core.run_lock import Run
from paraboost.workflow import folder
from paraboost.workflow.layout import Layout, Resources, SamplingJobs, SystemJobs, TaskJobs
from paraboost.workflow.project import Project
from paraboost.workflow.publishing import Results
from paraboost.workflow.settings import LAYOUT

_DEFAULT_RATE_LIMIT = (100, 1)  # Snakemake's, in jobs and seconds
_TASK_FOLDERS = ("score", "feature_usage", "report_task")
_CONFIG_KEY = "paraboost_config"


def config_argument(config: Path, overrides: Mapping[str, Any]) -> str:
    """For `--config`. It is encoded because Snakemake would strip its quotes and then read it as YAML."""
    return f"{_CONFIG_KEY}={quote(json.dumps([config, overrides], default=str))}"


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


class Jobs:
    """The project as the rules see it. Nothing is checked until a rule is needed, and only a real run writes."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._project: Project | None = None
        conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
        with _one_line_errors():
            # A run that has begun has checked its config and written its settings, as on a cluster's node.
            is_named = _CONFIG_KEY in (workflow.config_settings.config or {}) and workflow.is_main_process
            if not is_named and (begun := Run.inherited()):
                self._work = Path(begun.work)
            else:
                self._project = Project(*self._config_given(), conda=conda)
                self._work = self._project.work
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
        overrides = dict(given.config or {})
        path = given.configfiles[0] if given.configfiles else PRESETS["demo"]
        if _CONFIG_KEY in overrides:
            path, overrides = json.loads(unquote(overrides[_CONFIG_KEY]))
        return Path(path).absolute(), overrides

    @property
    def _only_looking(self) -> bool:
        return self._workflow.executor_plugin is None or self._workflow.dryrun

    @cached_property
    def layout(self) -> Layout:
        if self._workflow.is_main_process and not self._only_looking:
            self._lift_rate_limit()
        if self._project is None:
            return read_record(self._work / folder.SETTINGS_FOLDER / LAYOUT, Layout)
        with _one_line_errors():
            if not self._only_looking:
                self._project.prepare()
            return self._project.settings.layout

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

    def settings_file(self, name: str) -> str:
        if self.layout and self._project and self._only_looking:
            return os.path.relpath(self._project.settings_file(name))
        return self.work(f"{folder.SETTINGS_FOLDER}/{name}")

    def settings(self, pattern: str) -> Callable[[Any], str]:
        """An input function for one file of settings."""
        return lambda wildcards: self.settings_file(pattern.format(**wildcards))

    def task(self, wildcards: Any) -> TaskJobs:
        return self.layout.tasks[wildcards.task]

    def system(self, wildcards: Any) -> SystemJobs:
        return self.task(wildcards).systems[wildcards.system]

    def sampling(self, wildcards: Any) -> SamplingJobs:
        return self.task(wildcards).samplings[wildcards.sampling]

    # What each kind of job needs

    def extracting(self, wildcards: Any) -> Resources:
        return self.layout.shards["{corpus}/{features}/{settings}/{shard}".format(**wildcards)]

    def measuring(self, wildcards: Any) -> Resources:
        return self.layout.measurements[f"{wildcards.corpus}-{wildcards.settings}"]

    def resampling(self, wildcards: Any) -> Resources:
        return self.sampling(wildcards).resources

    def fitting(self, wildcards: Any) -> Resources:
        return self.system(wildcards).fitting

    def voting(self, wildcards: Any) -> Resources:
        return self.system(wildcards).voting

    def refitting(self, wildcards: Any) -> Resources:
        return self.task(wildcards).refitting

    def scoring(self, wildcards: Any) -> Resources:
        return self.task(wildcards).scoring

    # After the jobs

    def tidy(self) -> None:
        """After a run of the whole workflow."""
        outputs = [Path(path).resolve() for job in self._workflow.dag.jobs for path in job.output]
        if self._work.resolve() / folder.PAGE_RECEIPT in outputs:
            folder.tidy(self._work.resolve(), self.layout, outputs)

    def publish_finished_tasks(self) -> None:
        """After a failure, the page still shows the tasks that finished."""
        from paraboost.workflow.page import publish_page

        results = Results(self._work.parent)
        finished = [name for name, digest in self.layout.published.items() if results.shows(name, digest)]
        if 0 < len(finished) < len(self.layout.published):
            run = read_json(self._work / folder.SETTINGS_FOLDER / "run.json")
            with suppress(ParaboostError, OSError):  # the first failure is the one to tell of
                folders = ([self._work / rule / name for name in finished] for rule in _TASK_FOLDERS)
                publish_page(results.folder, run, *folders)


def threads_for(resources: Callable[[Any], Resources]) -> Callable[[Any], int]:
    return lambda wildcards: resources(wildcards).threads


def memory(resources: Callable[[Any], Resources]) -> Callable[[Any, int], int]:
    """Each new attempt gets twice as much."""
    return lambda wildcards, attempt: resources(wildcards).memory_mb * 2 ** (attempt - 1)


def minutes(resources: Callable[[Any], Resources]) -> Callable[[Any, int], int]:
    return lambda wildcards, attempt: resources(wildcards).minutes * 2 ** (attempt - 1)
