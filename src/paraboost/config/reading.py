"""Reading a config file, and wording what is wrong with it."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import yaml
from pydantic import ValidationError

from paraboost.config.schema import AUGMENT, Config, Grid, TaskConfig
from paraboost.core import limits
from paraboost.core.errors import ParaboostError, raise_all, suggestion
from paraboost.core.fingerprint import PACKAGE
from paraboost.core.sections import ConfigSection
from paraboost.core.users_code import UsersCode, names_users_code
from paraboost.features.sets import feature_set
from paraboost.ingest.settings import Corpus

ROOT = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parents[1]  # a wheel, or a checkout
PRESETS = {"demo": ROOT / "config.yaml"} | {
    path.stem: path for path in sorted(ROOT.glob("workflow/experiments/*.yaml"))
}

_SECTIONS = ("corpora", "tasks")
# A config pasted from a page or an e-mail has no-break spaces where YAML needs plain ones.
_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()
_LAYOUT_SPACES = re.compile(rb"(?m)(?:^|[-:,])(?: |%s)+" % _NO_BREAK_SPACE)


class _TextLoader(yaml.SafeLoader):
    """Leaves values as text for the typed config to read: to YAML, the labels `no` and `03` are False and 3."""

    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def worded(error: ValidationError, known_keys: Iterable[str] | None = None, within: str = "") -> list[str]:
    """One line for each of pydantic's findings."""
    lines = []
    for finding in error.errors():
        place = [str(part) for part in finding["loc"] if not isinstance(part, int)]
        key = ".".join(filter(None, [within, *place]))
        if finding["type"] == "missing":
            lines.append(f"{key} is missing; add it")
        elif finding["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            known = _section_at(place).model_fields if known_keys is None else known_keys
            lines.append(f"{key} is not a known key; {suggestion(place[-1], known)}")
        elif finding["type"] in ("model_type", "dict_type"):
            found = "empty" if finding["input"] is None else repr(finding["input"])
            lines.append(f"{key} is {found}; it should hold indented `key: value` lines")
        else:
            lines.append(f"{key} is {finding['input']!r}; {finding['msg'].replace('Input', 'it', 1)}")
    return lines


def _section_at(place: list[str]) -> type[ConfigSection]:
    if len(place) == 1:
        return Config
    return Corpus if place[0] == "corpora" else TaskConfig if len(place) == 3 else Grid


def _refuse_endless_aliases(root: yaml.Node | None, path: Path) -> None:
    """Aliases of aliases can make a short file stand for billions of values, or for itself."""
    waiting, values = [root], 0
    while waiting:
        node, values = waiting.pop(), values + 1
        if values > limits.CONFIG_VALUES:
            raise ParaboostError(
                f"{path}: with its aliases written out it has more than {limits.CONFIG_VALUES:,} values; "
                "do not nest aliases (`*name`) in one another"
            )
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            waiting += [part for pair in node.value for part in pair]


def _parse(path: Path) -> dict[str, Any]:
    try:
        text = _LAYOUT_SPACES.sub(lambda run: run[0].replace(_NO_BREAK_SPACE, b" "), path.read_bytes())
        _refuse_endless_aliases(yaml.compose(text, _TextLoader), path)
        content = yaml.load(text, _TextLoader)
    except OSError as error:
        raise ParaboostError(
            f"{path}: {error.strerror}; name a config file, or write one with `paraboost init`"
        ) from None
    except RecursionError:
        raise ParaboostError(f"{path}: its brackets are nested too deeply for a config; check the file") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cure = "write each key once, indent with spaces, and put odd values in single quotes"
        raise ParaboostError(f"{path}{line}: {error.problem}; {cure}") from None
    except yaml.YAMLError as error:
        raise ParaboostError(f"{path}: {str(error).splitlines()[0]}; save it as plain UTF-8 text") from None
    if not isinstance(content, dict):
        raise ParaboostError(f"{path} is not a config with `corpora:` and `tasks:`; `paraboost init` writes one")
    return content


def _validate(content: dict[str, Any], name: str) -> tuple[Config, list[str]]:
    """A key that is wrong is named and then left at its default, so that the corpus can still be checked."""
    problems: list[str] = []
    while True:
        try:
            return Config.model_validate(content), problems
        except ValidationError as error:
            problems += [f"{name}: {line}" for line in worded(error)]
            if not any([_drop(content, finding["loc"]) for finding in error.errors()]):  # noqa: C419 (drop them all)
                raise_all(problems)


def _drop(content: Any, place: tuple[int | str, ...]) -> bool:
    """Remove a top-level key, or one of a corpus or task, unless nothing can be checked without it."""
    *parents, key = place[:3] if place[0] in _SECTIONS else place[:1]
    if len(parents) == 1 or key in (*_SECTIONS, "corpus", "target", "table"):
        return False
    for parent in parents:
        content = content[parent]
    return content.pop(key, content) is not content


def read_config(path: Path, overrides: Mapping[str, Any] | None = None) -> tuple[Config, list[str]]:
    """The config with every path absolute, and what is wrong with its keys. `overrides` replace top-level keys."""
    config, problems = _validate(_parse(path) | dict(overrides or {}), path.name)
    folder = config.relative_to = (path.parent / config.relative_to.expanduser()).absolute()

    def anchored(value: Any) -> Any:
        if isinstance(value, list):
            return [anchored(item) for item in value]
        return (folder / value.expanduser()).absolute() if isinstance(value, Path) else value

    for section in (config, *config.corpora.values()):
        for key, value in section:
            if anchored(value) != value:
                setattr(section, key, anchored(value))
    for task in config.tasks.values():
        for grid in (task, *task.systems):
            _anchor_names(grid, folder)
    return config, problems


def _anchor_names(grid: Grid, folder: Path) -> None:
    """Make the names of models' folders, of users' modules and of noises mean the same from any working folder."""

    def features(name: str) -> str:
        with suppress(ParaboostError):  # the grid's own check names an unknown set
            return feature_set(name).anchored(name, folder)
        return name

    def learner(name: str) -> str:
        return str(UsersCode.named(name).beside(folder)) if names_users_code(name) else name

    for name in [*(grid.features or []), *(grid.learners or [])]:
        if "__main__:" in name:
            raise ParaboostError(
                f"{name} is defined in the running script or notebook, which the jobs cannot import; move it to a "
                "file such as my_ideas.py, and name it from there"
            )
    if grid.features:
        grid.features = list(map(features, grid.features))
    if grid.learners:
        grid.learners = list(map(learner, grid.learners))
    if grid.options:
        grid.options = {learner(name): own for name, own in grid.options.items()}
    for key, value in grid.options.get(AUGMENT, {}).items():
        if isinstance(value, str):
            grid.options[AUGMENT][key] = str((folder / Path(value).expanduser()).absolute())


def find_config(
    name: str | None, results: Path | None = None, data: Path | None = None
) -> tuple[Path, dict[str, Path]]:
    """The config file, and the keys that the command line replaces in it."""
    name = name or ("config.yaml" if Path("config.yaml").exists() else "demo")
    given = {key: path.absolute() for key, path in (("results", results), ("data", data)) if path}
    if Path(name).is_file():
        return Path(name).absolute(), given
    if name not in PRESETS:
        raise ParaboostError(f"{name} is neither a config file nor a preset; {suggestion(name, PRESETS)}")
    return PRESETS[name], {"results": Path("results").absolute()} | given
