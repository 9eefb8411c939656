"""Studies whose learners are simulated. All that follows the tallies is real, and passes through the rules' files."""

import json
import tempfile
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path

import msgspec
import numpy as np

from paraboost.audio.degrading import CLEAN, CONDITIONS
from paraboost.core.records import json_bytes, read_record
from paraboost.core.types import Event, Split
from paraboost.corpus.clips import Clip
from paraboost.evaluation.blocks import Section
from paraboost.evaluation.results import write_results
from paraboost.evaluation.scores import Scores
from paraboost.evaluation.usage import summarise_usage
from paraboost.evaluation.usage_section import usage_section, write_usage
from paraboost.features.sets import FeatureSettings
from paraboost.learners.table import learner as learner_named
from paraboost.report.task import draw_task
from paraboost.stats.effects import Contrast, FeatureRows, effect
from paraboost.stats.family_scores import score_families
from paraboost.tasks.kinds import kind_of
from paraboost.tasks.outputs import Decision, Tally
from paraboost.tasks.predictions import Heading, read_predictions, write_predictions
from paraboost.tasks.question import Question
from paraboost.tasks.task import Covariate, Task, TaskSettings, read_task, splits_csv
from paraboost.training.select import Selection, prediction_table, select
from paraboost.training.settings import SELECTED, CorpusFacts, Study, System
from paraboost.training.vote import Curve, Vote, output_of

FRAMES = 200  # a clip
TARGETS = {"two_steps": ["typicality", "diagnosis"], "events": ["events"]}
HEADLINES = {"events": "uaauc", "regression": "mae"}


def system(learner, features="compare", prepare="none", options=None, **changes):
    declared = learner_named(learner).options
    settings = features and FeatureSettings.configured(features, 16000, {}, prepare)
    options = (asdict(declared()) if declared else {}) | (options or {})
    return System("", settings, learner=learner, options=options, **{"models": 10} | changes)


def simulate(
    kind="classes",
    classes="abc",
    systems=None,
    speakers=12,
    folds=1,
    hidden=0.0,
    each=12,
    *,
    skills=None,
    conditions=None,
    corpora=("corpus",),
    sets=None,
    seed=0,
    unit="clip",
    covariates=(),
    question=None,
    labels=None,
    **study,
):
    """The `Scores` of `systems`, by name. Later ones are better, unless `skills` says, and the best on dev is selected.

    `conditions` gives the skill that each leaves. `hidden` is the share of test clips without a label. A number has a
    threshold if it has two classes. Speakers go to `corpora` in turn, and `sets` names the one to train on and to test.
    """
    random = np.random.default_rng(seed)
    classes = [] if kind == "regression" and len(classes) != 2 else list(classes)
    asked = Question(kind, classes, HEADLINES.get(kind, "uar"))
    if len(classes) == 2:
        asked = (
            replace(asked, threshold=0)
            if kind == "regression"
            else replace(asked, positive=1 if kind == "classes" else None)
        )
    settings = TaskSettings(replace(asked, **question or {}), seed, unit, [Covariate(name) for name in covariates])

    speaker_of = np.repeat(np.arange(speakers), each)
    fold_of, corpus_of = speaker_of % max(folds, 3), np.array(corpora)[speaker_of % len(corpora)]
    learns, is_tested = (corpus_of == name for name in sets) if sets else (True, True)
    splits = []
    for fold in range(folds):
        dev, test = fold_of == (fold + 1) % max(folds, 3), fold_of == fold
        chosen = ~(dev | test) & learns, dev & learns, test & is_tested
        splits.append(Split(f"fold{fold}", *(np.flatnonzero(mask).tolist() for mask in chosen)))
    unknown = set(splits[0].test[: round(hidden * len(splits[0].test))])
    splits = [
        replace(
            one, train=[at for at in one.train if at not in unknown], dev=[at for at in one.dev if at not in unknown]
        )
        for one in splits
    ]
    clips = [
        _clip(settings, at, speaker, str(corpus_of[at]), at not in unknown, random)
        for at, speaker in enumerate(speaker_of)
    ]
    if unit == "speaker":
        clips = [
            clip._replace(label=at // each % len(classes)) if clip.label >= 0 else clip for at, clip in enumerate(clips)
        ]
    task = Task(settings, kind_of(settings.question).with_units(clips, unit), splits)

    named = [
        replace(one, name=name) for name, one in (systems or {"svm": system("svm"), "stump": system("stump")}).items()
    ]
    labels = {"target": TARGETS.get(kind, ["label"])} | (labels or {})
    facts = {name: CorpusFacts(16000) for name in corpora}
    usual = {"select": "best", "protocol": "speaker_folds" if folds > 1 else "partition", "groups": ["sex", "age"]}
    about = replace(Study("task", settings, named, labels, facts, **usual), **study)
    groups = {"sex": ["fm"[at % 2] for at in speaker_of], "age": [str(20 + 3 * at) for at in speaker_of]}
    skills = np.linspace(1.2, 2.4, len(named)) if skills is None else skills
    return _through_files(*_predicted(task, about, skills, conditions, random), groups)


def with_covariates(covariates, voice, kind="classes", **arguments):
    """A task of two classes, in which age and sex have one skill and the voice another."""
    systems = {"svm": system("svm"), "stump": system("stump"), "by age": system("logistic", None)}
    return simulate(
        kind, "ab", systems, skills=[voice - 0.5, voice, covariates], covariates=["age", "sex"], **arguments
    )


def _clip(settings, at, speaker, corpus, known, random):
    kind, classes = settings.question.kind, settings.question.classes
    clip = Clip(f"clips/{at}.wav", None, f"{at:x}", FRAMES / 100, f"s{speaker:02}", row=at, corpus=corpus)
    clip = clip._replace(covariates=(0.0,) * len(settings.covariates))
    if not known:
        return clip
    if kind == "events":
        first = classes[1 + at % (len(classes) - 1)]
        return clip._replace(events=[Event(0.2, 0.6, first), Event(1.1, 1.5 + at % 4 / 10, classes[1])])
    value = (1 if at % 2 else -1) * random.uniform(0.1, 3) if kind == "regression" else None
    return clip._replace(label=at % len(classes) if classes else 0, value=value)


def _tallies(task, clips, skill, random):
    """A noisy hint of the truth, for each step."""
    truth = task.clip_truth(clips)
    if truth.values is not None:
        trust = skill**2 / (skill**2 + 3)
        guess = trust * np.nan_to_num(truth.values) + np.sqrt(3 * trust * (1 - trust)) * random.normal(size=len(clips))
        return [Tally(1, guess[:, None], np.zeros((0, 1)))]
    steps = zip(task.kind.step_labels(truth.labels), task.kind.step_sizes(), strict=True)
    hits = [labels[:, None] == range(size) for labels, size in steps]
    return [Tally(1, random.normal(size=hit.shape) + skill * hit, np.zeros((0, hit.shape[1]))) for hit in hits]


def _predicted(task, study, skills, conditions, random):
    votes, outputs, tallies = defaultdict(list), {}, {}
    steps, before = len(task.kind.step_sizes()), list(range(40, 40 + len(task.classes)))
    for one, skill in zip(study.systems, skills, strict=True):
        stops = list(range(100, 5001, 100)) if learner_named(one.learner).counts_stops else [1e-3, 1e-2, 0.1, 1]
        curve = Curve(stops, (0.8 - 0.3 / np.arange(1, len(stops) + 1)).tolist(), stops[-1])
        decision = Decision((stops[-1],) * steps, (1.0,) * steps, smoothing=5)
        for number, split in enumerate(task.splits):
            votes[one.name].append(
                Vote(decision, [curve] * steps, before, before if one.resample == "none" else [40] * len(before))
            )
            outputs[one.name, number] = output_of(
                task.kind, _tallies(task, split.dev, skill, random), decision, task.truth(split.dev)
            )
            clean = tallies[one.name, number, CLEAN] = _tallies(task, split.test, skill, random)
            for name in CONDITIONS if conditions else ():
                tallies[one.name, number, name] = (
                    _tallies(task, split.test, conditions[name], random) if name in conditions else clean
                )
    selection, outputs = select(task, study, dict(votes), outputs)
    return (
        study,
        task,
        prediction_table(task, selection, outputs, tallies, set(task.tested if conditions else ())),
        selection,
    )


def _through_files(study, task, predictions, selection, groups):
    with tempfile.TemporaryDirectory() as folder:
        table, parquet, choices = (
            Path(folder, name) for name in ("splits.csv", "predictions.parquet", "selection.json")
        )
        table.write_bytes(splits_csv(task))
        write_predictions(parquet, predictions, task.classes, task.split_names)
        choices.write_bytes(json_bytes(selection))
        predictions = read_predictions(parquet, task.classes, task.split_names)
        return Scores(study, read_task(task.settings, table), predictions, read_record(choices, Selection), groups)


def edited(scores, clip=None, groups=None, *, predictions=None, splits=None, selection=None, **study):
    """With `clip` applied to each clip, and with the cells that `groups` gives for it. Both also take its place."""
    task = replace(scores.task, splits=splits or scores.splits)
    if clip:
        task = replace(task, clips=[clip(at, one) for at, one in enumerate(task.clips)])
    columns = scores.groups
    if groups:
        rows = [groups(at, one) for at, one in enumerate(task.clips)]
        columns = {name: [row[name] for row in rows] for name in rows[0]}
    table = scores.predictions | (predictions or {})
    return Scores(replace(scores.study, **study), task, table, selection or scores.selection, columns)


def answering(scores, name, change, condition=CLEAN):
    """With `change` of a system's clean test predictions as its predictions in a condition."""
    return edited(scores, predictions={Heading(name, "test", condition): change(scores.answers(name, "test"))})


def deciding(scores, deciders):
    """With `selected` said to be made by these, one for each split."""
    return edited(
        scores, selection=replace(scores.selection, deciders=scores.selection.deciders | {SELECTED: deciders})
    )


def reported(scores, folder, usage=None, threads=1, **arguments):
    """What the rules from `score` to `report_task` leave in one folder."""
    said = write_results(scores, folder, threads=threads, **arguments)
    if usage:
        write_usage(usage, folder / "usage.csv")
    section = usage and msgspec.convert(json.loads(json_bytes(usage_section(usage))), Section)
    draw_task(folder, section, scores.study.name, folder, threads)
    return said


def make_usage(names, classes, context=0, favourite="F0", seed=0):
    """Usage in which the features whose names begin with `favourite` matter."""
    random = np.random.default_rng(seed)
    rates = np.tile([20.0 if name.startswith(favourite) else 2.0 for name in names], 2 * context + 1)
    counts, chance = random.poisson(rates, (5, len(rates))), random.poisson(rates.mean(), (2, len(rates)))
    usage = summarise_usage("stump", list(names), context, counts, counts * 0.01, chance, chance * 0.01)
    truth = np.arange(30 * len(classes)) % len(classes)
    values = random.normal(truth[:, None], 1, (len(truth), 15)).astype(np.float32)
    rows = FeatureRows(values, truth, np.arange(len(truth)) * 6 // len(truth), list(classes))
    effects = {at: effect(column, rows, rows, [Contrast(1, None)], seed) for column, at in enumerate(usage.top())}
    fold = np.flatnonzero(rows.speakers < 2), np.flatnonzero(rows.speakers >= 2)
    families = score_families(rows, {"pitch": [0, 1], names[-1]: [2]}, [fold], "uar", seed)
    return replace(usage, effects=effects, families=families)
