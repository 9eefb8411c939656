"""`paraboost run` and `paraboost check`: find the config, and drive Snakemake as a user could by hand."""

import argparse
import io
import re
import sys
import tempfile
import time
from collections import deque
from contextlib import ExitStack, chdir, redirect_stderr
from importlib.util import find_spec
from pathlib import Path
from typing import TextIO

from paraboost.core.errors import ERROR_PREFIX, ParaboostError
from paraboost.experiment.checking import check_experiment
from paraboost.experiment.reading import read_config, suggestion
from paraboost.experiment.summary import headline_scores, summary
from paraboost.planning.jobs import Plan
from paraboost.planning.launch import start
from paraboost.planning.publishing import WORK
from paraboost.planning.snakefile import conda_environment

_PACKAGED = Path(__file__).parents[1] / "_workflow"
ROOT = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3]  # an installed wheel, or a checkout
_CONFIG_OPTIONS = ("--config", "-C", "--configfile", "--configfiles", "--directory", "-d")
_SHOWN_LINES = 20


def _find_config(arguments: argparse.Namespace) -> tuple[Path, dict[str, Path]]:
    """The config file, and the keys that the command line replaces in it."""
    presets = {"demo": ROOT / "config.yaml"} | {p.stem: p for p in sorted(ROOT.glob("workflow/experiments/*.yaml"))}
    name = arguments.config or ("config.yaml" if Path("config.yaml").exists() else "demo")
    given = {key: path.absolute() for key in ("results", "data") if (path := getattr(arguments, key))}
    if Path(name).is_file():
        return Path(name).absolute(), given
    if name not in presets:
        raise ParaboostError(f"{name} is neither a config file nor a preset; {suggestion(name, presets)}")
    return presets[name], {"results": Path("results").absolute()} | given


def check(arguments: argparse.Namespace) -> list[str]:
    config, problems = read_config(*_find_config(arguments))
    with tempfile.TemporaryDirectory() as scratch:  # a check uses a run's cache, but makes no results folder
        work = config.results / WORK
        tasks = check_experiment(config, problems, work if work.is_dir() else Path(scratch)).tasks
    return [*(line for task in tasks.values() for line in summary(task)), "No problems found."]


class _Narrator(io.TextIOBase):
    """Stands in for Snakemake's stderr, and passes on only which job is starting."""

    def __init__(self, terminal: TextIO) -> None:
        self.terminal, self.recent = terminal, deque[str](maxlen=_SHOWN_LINES)
        self.started, self.total = 0, "?"

    def write(self, text: str) -> int:
        for line in filter(None, text.splitlines()):
            self.recent.append(line)
            if found := re.fullmatch(r"total +(\d+)", line.strip()):
                self.total = found[1]
            elif found := re.match(r"Job \d+: (.*)", line):
                self.started += 1
                print(f"[{self.started}/{self.total}] {found[1]}", file=self.terminal, flush=True)
        return len(text)


def _profile_arguments(profile: str | None) -> list[str]:
    if profile == "slurm":
        if find_spec("snakemake_executor_plugin_slurm") is None:
            raise ParaboostError("--profile slurm needs Snakemake's Slurm executor; install the extra `slurm`")
        return ["--profile", str(ROOT / "workflow" / "profiles" / "slurm")]
    return [] if profile is None else ["--profile", profile]


def _job_errors(plan: Plan, since: float) -> list[str]:
    logs = [Path(plan.work, "logs", f"{job.output}.log") for job in plan.jobs.values()]
    texts = [log.read_text(encoding="utf-8") for log in logs if log.exists() and log.stat().st_mtime >= since]
    return [text.split("\n\n")[0] for text in texts if text.startswith(ERROR_PREFIX)]


def _snakemake(arguments: list[str]) -> int:
    from snakemake.cli import main

    try:
        with chdir(Path.cwd()):  # Snakemake moves to the work folder
            main(arguments)
    except SystemExit as stop:
        return int(bool(stop.code))
    return 0


def run(arguments: argparse.Namespace, passed_on: list[str]) -> int:
    if clashing := [word for word in passed_on if word.split("=")[0] in _CONFIG_OPTIONS]:
        raise ParaboostError(f"{clashing[0]} cannot be passed on to Snakemake; use a config file, --results or --data")
    command = ["--snakefile", str(ROOT / "Snakefile"), "--workflow-profile", str(ROOT / "profiles" / "default")]
    command += _profile_arguments(arguments.profile)
    if arguments.profile is None or arguments.cores != "all":
        command += ["--cores", arguments.cores]
    uses_conda = any(re.fullmatch(r"(.*=)?conda|--use-conda", word) for word in passed_on)
    began = time.time()
    with ExitStack() as held:
        plan = start(*_find_config(arguments), conda_environment(ROOT, uses_conda), held)
        results, narrator = Path(plan.work).parent, _Narrator(sys.stderr)
        # Someone who gives Snakemake a profile or arguments wants to hear from it.
        verbatim = bool(passed_on or arguments.profile)
        if not verbatim and Path(plan.work, plan.target).exists():
            print("Nothing to be done: the results are up to date.", file=sys.stderr)
            status = 0
        else:
            with redirect_stderr(sys.stderr if verbatim else narrator):
                status = _snakemake([*command, "--directory", plan.work, *passed_on])
    if status == 0 and not passed_on:
        print("\n".join([*headline_scores(results), f"Report: {results / 'report.html'}"]))
    elif status:
        errors = _job_errors(plan, began)
        if arguments.profile or not errors:  # a local job has already said what went wrong
            print("\n".join(errors or narrator.recent), file=sys.stderr)
    return status
