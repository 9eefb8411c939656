"""`paraboost run`: find the config, and drive Snakemake as a user could by hand."""

import argparse
import os
import signal
import sys
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from paraboost.config.reading import ROOT, find_config
from paraboost.core.errors import ERROR_PREFIX, INTERRUPTED, NARRATED, WARNING_PREFIX, ParaboostError
from paraboost.core.files import read_json
from paraboost.core.machine import allowed_memory_bytes
from paraboost.kernels.threads import available_cores
from paraboost.workflow.folder import PAGE_RECEIPT, is_up_to_date
from paraboost.workflow.jobs import config_argument
from paraboost.workflow.project import Project

_CONFIG_OPTIONS = ("--config", "-C", "--configfile", "--configfiles", "--directory", "-d")
_DEFAULT_PROFILE = ROOT / "profiles" / "default"
_SPARE_THREADS = 4
_MEMORY_SHARE = 0.8  # of what we may use, that the jobs may declare together


def _profile_arguments(profile: str | None) -> list[str]:
    if profile == "slurm":
        if find_spec("snakemake_executor_plugin_slurm") is None:
            raise ParaboostError("--profile slurm needs Snakemake's Slurm executor; install the extra `slurm`")
        return ["--profile", str(ROOT / "workflow" / "profiles" / "slurm")]
    return [] if profile is None else ["--profile", profile]


def _local_cores(wanted: str) -> list[str]:
    """A job idles some of its threads as it starts and ends, so on a machine that is all ours a few more may run."""
    cores = available_cores()
    memory = ["--resources", f"mem_mb={int(_MEMORY_SHARE * allowed_memory_bytes() / 1e6)}"]
    if wanted != "all" and int(wanted) != cores:
        return [*memory, "--cores", wanted]
    threads = cores + _SPARE_THREADS if cores > 1 else 1
    return [*memory, "--cores", str(threads), "--max-threads", str(cores)]


def _stop_at_once(*_: Any) -> None:
    """Jobs end with their run, and every file is written whole, so there is nothing to clear up."""
    os.write(sys.stderr.fileno(), b"\nInterrupted; the same command goes on from here.\n")
    os._exit(INTERRUPTED)


def _own_narration() -> list[str]:
    from snakemake_interface_logger_plugins.registry import LoggerPluginRegistry

    from paraboost.workflow import progress

    LoggerPluginRegistry().register_plugin("paraboost", progress)
    os.environ[NARRATED] = "1"
    signal.signal(signal.SIGINT, _stop_at_once)
    # The default profile is spelt out, since Snakemake announces a profile past any logger.
    options = ["--workflow-profile", "none", "--logger", "paraboost"]
    for key, value in yaml.safe_load((_DEFAULT_PROFILE / "config.yaml").read_bytes()).items():
        options += [f"--{key}"] if value is True else [f"--{key}", str(value)]
    return options


def _snakemake(folder: Path, arguments: list[str]) -> int:
    from snakemake import cli

    from paraboost.workflow.progress import LogHandler

    try:
        with chdir(Path.cwd()):  # Snakemake moves to `folder`
            cli.main(["--snakefile", str(ROOT / "Snakefile"), "--directory", str(folder), *arguments])
    except SystemExit as stop:
        if stop.code and not LogHandler.has_told_of_error:  # Snakemake's own logger may have been told to be quiet
            logs = folder / ".snakemake" / "log"
            print(f"{ERROR_PREFIX}Snakemake did not finish; see its messages above, or in {logs}", file=sys.stderr)
        return int(bool(stop.code))
    return 0


def main(arguments: argparse.Namespace) -> int:
    passed_on = arguments.snakemake_arguments
    if clashing := [word for word in passed_on if word.split("=")[0] in _CONFIG_OPTIONS]:
        raise ParaboostError(f"{clashing[0]} cannot be passed on to Snakemake; use a config file, --results or --data")
    options = _profile_arguments(arguments.profile)
    if arguments.profile is None:
        options += _local_cores(arguments.cores)
    elif arguments.cores != "all":
        options += ["--cores", arguments.cores]
    config, overrides = find_config(arguments.config, arguments.results, arguments.data)
    project = Project(config, overrides)
    results = project.config.results
    verbatim = ["--workflow-profile", str(_DEFAULT_PROFILE), *options]
    if passed_on:  # they may name results as targets, or ask only for a dry run, so the Snakefile checks the config
        return _snakemake(results.parent, ["--config", config_argument(config, overrides), *verbatim, *passed_on])
    project.claim()
    for name, task in project.experiment.tasks.items():
        for warning in task.warnings:
            print(f"{WARNING_PREFIX}{name}: {warning}", file=sys.stderr)
    if is_up_to_date(project.work, project.settings.layout):
        print("Nothing to be done: the results are up to date.", file=sys.stderr)
    else:
        project.prepare()
        # Someone who gives Snakemake a profile wants to hear from it.
        if _snakemake(project.work, verbatim if arguments.profile else [*options, *_own_narration()]):
            return 1
    print("\n".join([*read_json(project.work / PAGE_RECEIPT), f"Report: {results / 'report.html'}"]))
    return 0
