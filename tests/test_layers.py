import ast
from pathlib import Path

import paraboost

PACKAGE = Path(paraboost.__file__).parent
LAYERS = (
    "core kernels audio corpus ingest features boosting learners stats evaluation tasks training model report config "
    "workflow commands"
)
KINDS = {"two_steps", "regression"}  # `classes` and `events` are also the names of keys, tables and files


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


def test_no_file_outside_tasks_tests_a_tasks_kind():
    def tests_kind(node):
        sides = [node.left, *node.comparators]
        words = {part.value for side in sides for part in ast.walk(side) if isinstance(part, ast.Constant)}
        of_kind = any(isinstance(side, ast.Attribute) and side.attr == "kind" for side in sides)
        return words & KINDS or (of_kind and words & {"classes", "events"})

    found = [
        f"{path}:{node.lineno}"
        for path, tree in modules()
        for node in ast.walk(tree)
        if path.parts[0] != "tasks" and isinstance(node, ast.Compare) and tests_kind(node)
    ]
    assert found == []
