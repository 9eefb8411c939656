"""What the Snakefile asks of us, kept here so that it can be imported and tested."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from paraboost.core.errors import ParaboostError
from paraboost.core.files import read_record
from paraboost.planning.jobs import PLAN_VARIABLE, Plan

_held_until_exit = ExitStack()


def conda_environment(root: Path, used: bool) -> str:
    return (root / "envs" / "paraboost.yaml").read_text(encoding="utf-8") if used else ""


def _new_plan(workflow: Any, uses_conda: bool) -> Plan:
    from paraboost.planning.launch import start

    root, given = Path(workflow.basedir), workflow.config_settings
    if len(given.configfiles) > 1:
        raise ParaboostError("--configfile takes one file here, which replaces config.yaml; merge them into one")
    path = Path(given.configfiles[0]) if given.configfiles else root / "config.yaml"
    return start(path.absolute(), given.config or {}, conda_environment(root, uses_conda), _held_until_exit)


def _choose_python(work: Path, uses_conda: bool) -> None:
    os.environ["PARABOOST_PYTHON"] = "python" if uses_conda else sys.executable
    # Snakemake clears PYTHONPATH when it enters a conda environment, so the jobs set it again from this.
    os.environ["PARABOOST_PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
    if uses_conda:  # the environment lacks our package, and must not see the libraries installed beside it
        package, link = Path(__file__).parents[1], work / "package" / "paraboost"
        if link.resolve() != package.resolve():
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(package)
        os.environ["PARABOOST_PYTHONPATH"] = str(link.parent)


def plan_for(workflow: Any) -> Plan:
    """The plan that `paraboost run` or the main Snakemake process froze, or else a new one."""
    uses_conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
    try:
        plan = (
            read_record(os.environ[PLAN_VARIABLE]) if PLAN_VARIABLE in os.environ else _new_plan(workflow, uses_conda)
        )
    except ParaboostError as error:
        sys.exit(f"error: {error}")
    _choose_python(Path(plan.work), uses_conda)
    return plan


def on_success(plan: Plan) -> None:
    from paraboost.planning.launch import tidy

    tidy(plan)
