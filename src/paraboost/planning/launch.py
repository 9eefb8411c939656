"""Starting and ending a run: the lock, the plan, and the tidying of the work folder."""

import fcntl
import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from paraboost.core.errors import ParaboostError
from paraboost.core.files import PARTIAL_PREFIX, remove, write_record
from paraboost.experiment.checking import check_experiment
from paraboost.experiment.reading import read_config
from paraboost.planning.graph import Graph
from paraboost.planning.jobs import PLAN_VARIABLE, Plan, flattened
from paraboost.planning.publishing import WORK, Results

_MAIN_FILES = ("report.html", "scores.csv", "run.json")
_TASK_FILES = ("predictions.csv", "selection.csv", "splits.csv", "usage.csv", "usage.png", "model.paraboost")


def _lock(work: Path, held: ExitStack) -> None:
    """The system drops this lock when its process dies, so a killed run leaves nothing to unlock."""
    try:
        work.mkdir(parents=True, exist_ok=True)
        fcntl.flock(held.enter_context((work / "lock").open("a")), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise ParaboostError(
            f"another run is using {work.parent}; wait for it, or name another with --results"
        ) from None
    except OSError as error:
        raise ParaboostError(f"results: cannot write in {work.parent}: {error.strerror}; name another folder") from None


def start(config_path: Path, overrides: Mapping[str, Any], environment: str, held: ExitStack) -> Plan:
    """Check the experiment, plan its jobs and freeze the plan. The results folder is ours until `held` closes.

    `environment` is the text of the conda environment that the jobs run in, if they do.
    """
    config, problems = read_config(config_path, overrides)
    work = config.results / WORK
    _lock(work, held)
    graph = Graph(check_experiment(config, problems, work), work, environment)
    target = graph.report()
    plan = Plan(str(work), graph.jobs, target)
    results = Results(config.results)
    if not results.shows(Path(target).name):
        # Said now for the usual names, rather than after hours of work.
        usual = [f"{task}/{name}" for task in graph.experiment.tasks for name in _TASK_FILES]
        results.refuse_to_overwrite([*_MAIN_FILES, *usual])
        (work / target).unlink(missing_ok=True)
    write_record(work / "plan", plan)
    os.environ[PLAN_VARIABLE] = str(work / "plan")
    held.callback(os.environ.pop, PLAN_VARIABLE, None)
    return plan


def tidy(plan: Plan) -> None:
    """Remove what earlier plans and killed jobs left in the work folder. Stored features stay."""
    work = Path(plan.work)
    outputs = {job.output for job in plan.jobs.values()}
    kept = outputs | {f"logs/{output}.log" for output in outputs}
    kept |= {path for job in plan.jobs.values() for path in flattened(list(job.inputs.values()))}
    folders = {str(parent) for path in kept for parent in Path(path).parents}

    def sweep(folder: Path) -> None:
        for path in folder.glob("*"):
            name = str(path.relative_to(work))
            if name in folders:
                sweep(path)
            elif name not in kept:
                remove(path)

    for name in {Path(path).parts[0] for path in kept} - {"extract_features"}:
        sweep(work / name)
    for partial in work.glob(f"extract_features/*/*/{PARTIAL_PREFIX}*"):
        partial.unlink(missing_ok=True)
