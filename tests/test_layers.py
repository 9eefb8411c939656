import ast
from pathlib import Path

import pytest

import paraboost
from paraboost.tasks.kinds import KINDS

PACKAGE = Path(paraboost.__file__).parent
LAYERS = (
    "core kernels audio corpus ingest features boosting learners stats tasks training evaluation model report config "
    "workflow commands"
)
KIND_CLASSES = {kind.__name__ for kind in KINDS.values()}
FLAGS = {"by_frame", "regression", "is_regression"}


def modules():
    return [(path.relative_to(PACKAGE), ast.parse(path.read_text("utf-8"))) for path in PACKAGE.glob("*/**/*.py")]


def imported(node):
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


def test_imports_run_one_way():
    level = {name: number for number, name in enumerate(LAYERS.split())}
    upwards = [
        f"{path} imports {name}"
        for path, tree in modules()
        for node in ast.walk(tree)
        for name in imported(node)
        if name.startswith("paraboost.") and name != "paraboost.__version__"
        if level.get(name.split(".")[1], len(level)) > level[path.parts[0]]
    ]
    assert upwards == []


def asks_for_a_kind(node):
    """By a flag, by its name or by its class."""
    if isinstance(node, ast.Attribute):
        return node.attr in FLAGS
    if isinstance(node, ast.Name):
        return node.id in KIND_CLASSES
    if not isinstance(node, ast.Compare):
        return False
    sides = [node.left, *node.comparators]
    words = {part.value for side in sides for part in ast.walk(side) if isinstance(part, ast.Constant)}
    attributes = {side.attr for side in sides if isinstance(side, ast.Attribute)}
    # `classes` and `events` are also the names of keys, tables and files.
    return bool(
        words & {"two_steps", "regression"}
        or ("kind" in attributes and words & KINDS.keys())
        or ("unit" in attributes and "frame" in words)
    )


@pytest.mark.parametrize(
    "code",
    [
        "task.kind.by_frame",
        "kind.regression",
        "question.kind == 'events'",
        "name in ('regression', 'x')",
        "scores.unit != 'frame'",
        "isinstance(kind, TwoSteps)",
    ],
)
def test_each_way_to_ask_for_a_kind_is_seen(code):
    assert any(map(asks_for_a_kind, ast.walk(ast.parse(code))))


def test_no_file_above_tasks_asks_for_a_tasks_kind():
    """The layers below know no tasks: `regression` is there a setting of the booster. Old formats name their kinds."""
    above = LAYERS.partition("tasks")[2].split()
    found = [
        f"{path}:{node.lineno}"
        for path, tree in modules()
        if path.parts[0] in above and path.name != "migration.py"
        for node in ast.walk(tree)
        if asks_for_a_kind(node)
    ]
    assert found == []
