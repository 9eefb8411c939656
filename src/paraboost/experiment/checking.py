"""Checking a whole config and its corpora, and listing everything that is wrong at once."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from paraboost.core.errors import ParaboostError, listing, raise_all
from paraboost.corpus.builtin.providing import Provided, provide
from paraboost.corpus.clips import CheckedCorpus
from paraboost.corpus.reading import read_corpus
from paraboost.corpus.settings import Corpus
from paraboost.experiment.checked import CheckedTask
from paraboost.experiment.config import EVENTS, Config
from paraboost.experiment.grids import Source, grids_of, systems_of
from paraboost.experiment.reading import suggestion
from paraboost.experiment.tasks import check_task, collecting
from paraboost.features.sets import FILES, feature_set
from paraboost.kernels.threads import available_cores

_TASK_NAME = re.compile(r"[^\W_][\w +-]{0,63}")  # it names a folder, beside files that all have a dot


@dataclass(frozen=True)
class Experiment:
    config: Config  # with builtin corpora filled in, and without the sub-challenges that were not found
    corpora: dict[str, CheckedCorpus]
    shortest_seconds: dict[str, float | None]  # what each corpus was checked against; None if it needs no audio
    tasks: dict[str, CheckedTask]
    synthetic: list[str]  # tasks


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
    tasks = {name: task for name, task in config.tasks.items() if task.corpus not in absent}
    if not tasks:
        raise ParaboostError(f"--data {config.data} holds none of {listing(sorted(absent))}; name the package's folder")
    return config.model_copy(update={"corpora": corpora, "tasks": tasks}), provided


def _name_problems(config: Config) -> list[str]:
    spellings = Counter(name.casefold() for name in config.tasks)
    problems = [
        f"tasks: the name {name!r} must serve as a folder's; use letters and digits, with - or _ inside, "
        "and let names differ by more than case"
        for name in config.tasks
        if not _TASK_NAME.fullmatch(name) or spellings[name.casefold()] > 1
    ]
    problems += [
        f"tasks.{name}.corpus: there is no corpus {task.corpus!r}; {suggestion(task.corpus, config.corpora)}"
        for name, task in config.tasks.items()
        if task.corpus not in config.corpora
    ]
    return problems + [
        f"corpora.{name}.table is missing; name the table of your clips"
        for name, corpus in config.corpora.items()
        if corpus.table is None and corpus.feature_files is None
    ]


def _shortest_seconds(features: set[str]) -> float | None:
    """The longest window among the sets that are computed from audio, if any is."""
    windows = [0.0]
    for name in features - {FILES}:
        with collecting([]):  # the grid's own check names an unknown set
            windows.append(feature_set(name).shortest_seconds)
    return max(windows) if features - {FILES} else None


def check_experiment(config: Config, problems: list[str], folder: Path) -> Experiment:
    """Raises one error that lists every problem, after those already found in the config's keys.

    `folder` holds builtin corpora and what is known of recordings.
    """
    config, provided = _provide_builtins(config, folder / "corpora")
    problems, corpora, shortest, checked = problems + _name_problems(config), {}, {}, {}
    for corpus_name, settings in config.corpora.items():
        tasks = {name: task for name, task in config.tasks.items() if task.corpus == corpus_name}
        if not tasks:
            continue
        if all(task.target != [EVENTS] for task in tasks.values()):
            settings.events = None  # unused, so not worth reading
        default_features = provided[corpus_name].features if corpus_name in provided else None
        source = Source(settings.rate, default_features, settings.feature_files is not None)
        features = {name for task in tasks.values() for grid in grids_of(task, source) for name in grid.features or []}
        corpus, shortest[corpus_name] = None, _shortest_seconds(features)
        if settings.table or settings.feature_files:
            corpus, found = read_corpus(settings, folder / "recordings", shortest[corpus_name], available_cores())
            problems += found
        for name, task in tasks.items():
            systems, found = systems_of(task, source, None if corpus is None else corpus.files_hold_frames)
            if corpus is not None and corpus.clips:
                corpora[corpus_name] = corpus
                checked[name] = check_task(name, config, corpus, systems, found)
            problems += [f"tasks.{name}: {problem}" for problem in found]
    raise_all(problems)
    ready = {name: own for name in config.tasks if (own := checked[name])}
    synthetic = [n for n, task in config.tasks.items() if task.corpus in provided and provided[task.corpus].synthetic]
    return Experiment(config, corpora, shortest, ready, synthetic)
