"""Checking a whole config and its corpora, and listing everything that is wrong at once."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from paraboost.config.checked import CheckedTask, Experiment
from paraboost.config.grids import CorpusTraits, grids_of, systems_of
from paraboost.config.joining import Joined
from paraboost.config.schema import Config, TaskConfig
from paraboost.config.task_check import TaskCheck
from paraboost.core.errors import ParaboostError, collecting, listing, raise_all, suggestion
from paraboost.core.files import NAME_BYTES, folder_name
from paraboost.corpus.clips import ClipTable
from paraboost.features.sets import feature_set
from paraboost.ingest.builtin.providing import Provided, provide
from paraboost.ingest.reading import read_corpus
from paraboost.ingest.settings import Corpus
from paraboost.kernels.threads import available_cores
from paraboost.tasks.kinds import kind_for
from paraboost.training.settings import System

BUILTINS_FOLDER, RECORDINGS_FOLDER = "corpora", "recordings"  # within the work folder
_TASK_NAME = re.compile(r"[^\W_][\w +-]{0,63}")  # it names a folder, beside files that all have a dot


def _provide_builtins(config: Config, folder: Path) -> tuple[Config, dict[str, Provided]]:
    corpora, provided, absent = dict(config.corpora), {}, set()
    for name, corpus in config.corpora.items():
        if corpus.builtin is None:
            continue
        if corpus.table is not None:
            raise ParaboostError(f"corpora.{name} has both `table` and `builtin`; remove `builtin` to use your table")
        if (found := provide(corpus.builtin, config.data, folder)) is None:
            absent.add(name)
            del corpora[name]
        else:
            provided[name] = found
            corpora[name] = Corpus.model_validate(found.corpus | corpus.model_dump(exclude_unset=True))
    tasks = {name: task for name, task in config.tasks.items() if absent.isdisjoint(task.corpora)}
    if not tasks:
        raise ParaboostError(f"--data {config.data} holds none of {listing(sorted(absent))}; name the package's folder")
    return config.model_copy(update={"corpora": corpora, "tasks": tasks}), provided


def _sharing_a_folder(key: str, names: Iterable[str]) -> list[str]:
    """Case counts for nothing on some file systems."""
    by_folder: dict[str, list[str]] = {}
    for name in names:
        by_folder.setdefault(folder_name(name).casefold(), []).append(name)
    return [
        f"{key}: {listing(map(repr, alike))} would share a folder; let names differ by more than case, /, : and _"
        for alike in by_folder.values()
        if len(alike) > 1
    ]


def _name_problems(config: Config) -> list[str]:
    spellings = Counter(name.casefold() for name in config.tasks)
    problems = [
        f"tasks: the name {name!r} must serve as a folder's; use up to 64 letters and digits, with - or _ inside, "
        "and let names differ by more than case"
        for name in config.tasks
        if not _TASK_NAME.fullmatch(name) or spellings[name.casefold()] > 1
    ]
    problems += [
        f"tasks: the name {name!r} takes more than {NAME_BYTES} bytes, too many for a folder's; shorten it"
        for name in config.tasks
        if _TASK_NAME.fullmatch(name) and len(name.encode()) > NAME_BYTES
    ]
    problems += _sharing_a_folder("corpora", config.corpora)
    problems += [
        f"tasks.{name}.{key}: there is no corpus {corpus!r}; {suggestion(corpus, config.corpora)}"
        for name, task in config.tasks.items()
        for key in ("corpus", "test_on")
        for corpus in getattr(task, key)
        if corpus not in config.corpora
    ]
    return problems + [
        f"corpora.{name}.table is missing; name the table of your clips"
        for name, corpus in config.corpora.items()
        if corpus.table is None and corpus.feature_files is None
    ]


def _shortest_seconds(tasks: list[TaskConfig], all_traits: dict[str, CorpusTraits]) -> float | None:
    """The longest window among the sets that these tasks compute from audio, if they compute any."""
    windows = []
    for task in tasks:
        grids = grids_of(task, kind_for(task), all_traits[task.corpus[0]])
        for name in {name for grid in grids for name in grid.features or []}:
            with suppress(ParaboostError):  # the grid's own check names an unknown set
                if not feature_set(name).from_audio:
                    continue
                windows.append(feature_set(name).shortest_seconds)
            windows.append(0.0)
    return max(windows, default=None)


def _open_questions(corpus: ClipTable, tasks: list[TaskConfig]) -> list[str]:
    """About the columns that look as if they matter, and that no task uses."""
    names = [name for task in tasks for name in (*task.target, *task.groups, *task.covariates, task.folds) if name]
    used = set(map(corpus.header, names))
    return [question for header, question in corpus.open_questions.items() if header not in used]


def _resolved(systems: list[System]) -> list[System]:
    """With their speech models fetched, and whatever else their features depend on identified."""
    distinct = {repr(system.features): system.features for system in systems if system.features}
    resolved = {key: features.resolved() for key, features in distinct.items()}
    systems = [replace(system, features=resolved.get(repr(system.features))) for system in systems]
    return [system.with_augment_resolved() for system in systems]


def _check_task(
    name: str, config: Config, corpora: dict[str, ClipTable], traits: CorpusTraits, problems: list[str]
) -> CheckedTask | None:
    """The task, or None after adding what is wrong with it to `problems`."""
    keys, check, systems = config.tasks[name], None, []
    if corpora.keys() >= set(keys.corpora):
        first = corpora[keys.corpus[0]]
        traits = replace(traits, features_are_frames=first.features_are_frames, features_digest=first.features_digest)
        with collecting(problems):
            check = TaskCheck(name, config, Joined({corpus: corpora[corpus] for corpus in keys.corpora}))
    with collecting(problems):
        systems = systems_of(keys, type(check.kind) if check else kind_for(keys), traits)
    problems += _sharing_a_folder("systems", (system.name for system in systems))
    if check:
        with collecting(problems):
            return check.checked(systems)
    return None


def check_experiment(config: Config, problems: list[str], work: Path) -> Experiment:
    """Raises one error that lists every problem, after those already found in the config's keys.

    `work` holds builtin corpora and what is known of recordings.
    """
    config, provided = _provide_builtins(config, work / BUILTINS_FOLDER)
    problems, corpora, checked = problems + _name_problems(config), {}, {}
    tasks = {name: task for name, task in config.tasks.items() if config.corpora.keys() >= set(task.corpora)}
    all_traits = {
        name: CorpusTraits(
            keys.rate, provided[name].features if name in provided else None, keys.feature_files is not None
        )
        for name, keys in config.corpora.items()
    }
    for name, settings in config.corpora.items():
        users = [task for task in tasks.values() if name in task.corpora]
        if not (users and (settings.table or settings.feature_files)):
            continue
        if not any(task.on_events for task in users):
            settings.events = None  # unused, so not worth reading
        shortest = _shortest_seconds(users, all_traits)
        corpus, found = read_corpus(settings, work / RECORDINGS_FOLDER, shortest, available_cores())
        problems += found
        if corpus is not None and corpus.clips:
            corpora[name] = corpus
            problems += [] if settings.builtin else _open_questions(corpus, users)
    for name, task in tasks.items():
        found = []
        if checked_task := _check_task(name, config, corpora, all_traits[task.corpus[0]], found):
            checked[name] = checked_task
        problems += [f"tasks.{name}: {problem}" for problem in found]
    raise_all(problems)
    # Last, since a download is wasted on a config that cannot run.
    ready = {name: task.with_systems(_resolved(task.study.systems)) for name, task in checked.items()}
    synthetic = {name for name, builtin in provided.items() if builtin.synthetic}
    return Experiment(config, corpora, ready, [name for name in ready if synthetic.intersection(tasks[name].corpora)])
