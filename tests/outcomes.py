"""Made-up task outcomes of every kind, for the tests of scoring and of the report."""

from dataclasses import asdict, replace

import numpy as np

from paraboost.core.types import UNKNOWN, Event, Split
from paraboost.evaluation.outcome import (
    COVARIATES,
    FUSION,
    SELECTED,
    VOICE,
    CorpusFacts,
    Curve,
    Predictions,
    SplitOutcome,
    SystemOutcome,
    TaskClip,
    TaskOutcome,
)
from paraboost.evaluation.usage import summarise_usage
from paraboost.features.sets import FeatureSettings
from paraboost.learners.table import learner as learner_named
from paraboost.stats.effects import Contrast, FeatureRows, effect
from paraboost.stats.family_scores import score_families

FRAMES = 200  # a clip
METRIC_OF_KIND = {"events": "uaauc", "regression": "mae"}
TARGET_OF_KIND = {"two_steps": ["typicality", "diagnosis"], "events": ["events"]}


def settings_of(learner, **changes):
    if learner in (SELECTED, FUSION, VOICE, COVARIATES):
        return {"learner": learner}
    options = learner_named(learner).options
    features, prepare = changes.get("features", "compare"), changes.get("prepare", "none")
    return {
        "features": features,
        "feature_settings": FeatureSettings.configured(features, 16000, {}, prepare),
        "prepare": prepare,
        "augment": 0,
        "augment_options": {},
        "context": 0,
        "normalise": "none",
        "resample": "none",
        "class_weight": "balanced",
        "learner": learner,
        "top_k": "all",
        "models": 10,
        "options": asdict(options()) if options else {},
    } | changes


def make_outcome(
    kind="classes",
    classes=("a", "b", "c"),
    systems=None,
    speakers=12,
    folds=1,
    hidden=0.0,
    each=12,
    *,
    skills=None,
    corpora=("corpus",),
    seed=0,
    **fields,
):
    """`systems` gives settings by name; later ones are better, unless `skills` says. `selected` is the best on dev.

    `hidden` is the share of test clips unlabelled. Regression has a threshold if it has two classes, and else none.
    Speakers go to `corpora` in turn, and `fields` are set on the outcome.
    """
    random = np.random.default_rng(seed)
    classes = [] if kind == "regression" and len(classes) != 2 else list(classes)
    systems = systems or {"svm": settings_of("svm"), "stump": settings_of("stump")}
    groups = max(folds, 3)
    group_of = np.repeat(np.arange(speakers) % groups, each)
    splits = [
        Split(f"fold{at}", *(np.flatnonzero(chosen).tolist() for chosen in (~(dev | test), dev, test)))
        for at in range(folds)
        for dev, test in [(group_of == (at + 1) % groups, group_of == at)]
    ]
    unknown = set(splits[0].test[: round(hidden * len(splits[0].test))])
    clips = [
        _clip(kind, classes, at, at // each, corpora[at // each % len(corpora)], at not in unknown, random)
        for at in range(speakers * each)
    ]
    skills = np.linspace(1.2, 2.4, len(systems)) if skills is None else skills
    results = [
        SystemOutcome(name, own, [_result(kind, classes, clips, split, own, skill, random) for split in splits])
        for skill, (name, own) in zip(skills, systems.items(), strict=True)
    ]
    outcome = TaskOutcome(
        "task",
        kind,
        TARGET_OF_KIND.get(kind, ["label"]),
        classes,
        clips,
        splits,
        [None, *results],
        metric=METRIC_OF_KIND.get(kind, "uar"),
        protocol="speaker_folds" if folds > 1 else "partition",
        threshold=0 if kind == "regression" and classes else None,
        positive=1 if len(classes) == 2 else None,
        corpora={name: CorpusFacts(16000) for name in corpora},
    )
    winners = [max(results, key=lambda system: system.splits[at].dev_score).name for at in range(folds)]
    return replace(selecting(outcome, winners), **fields)


def selecting(outcome, winners):
    """The outcome in which `selected` is, in each split, the system named."""
    by_name = {system.name: system for system in outcome.systems[1:]}
    splits = [replace(by_name[name].splits[at], curves=[], weights={name: 1.0}) for at, name in enumerate(winners)]
    return replace(outcome, systems=[SystemOutcome(SELECTED, settings_of(SELECTED), splits), *outcome.systems[1:]])


def answering(outcome, system, change):
    """The outcome in which `change` has been applied to one system's test predictions."""

    def changed(one):
        return replace(one, splits=[replace(split, test=change(split.test)) for split in one.splits])

    return replace(outcome, systems=[changed(one) if one.name == system else one for one in outcome.systems])


def with_conditions(outcome, skills):
    """The outcome with `selected` tested under conditions, each of which leaves it the skill given."""
    random, selected = np.random.default_rng(1), outcome.systems[0]

    def conditions(split, result):
        arguments = outcome.kind, outcome.classes, outcome.clips, split.test
        return {"clean": result.test} | {name: _predictions(*arguments, skills[name], random) for name in skills}

    pairs = zip(outcome.splits, selected.splits, strict=True)
    splits = [replace(result, conditions=conditions(split, result)) for split, result in pairs]
    return replace(outcome, systems=[replace(selected, splits=splits), *outcome.systems[1:]])


def with_covariates(alone, both, kind="classes", of_voice=0.5, **arguments):
    """A task of two classes whose covariates have the skill `alone`, and with the voice the skill `both`."""
    names = ("svm", VOICE, COVARIATES, FUSION)
    systems, skills = {name: settings_of(name) for name in names}, [1.2, 1.3, alone, both]
    outcome = make_outcome(kind, "ab", systems, skills=skills, covariates=["age", "sex"], **arguments)
    outcome = selecting(outcome, [FUSION] * len(outcome.splits))
    weights = {SELECTED: {"svm": of_voice, "by age": 1 - of_voice}, VOICE: {"svm": 1.0}, COVARIATES: {"by age": 1.0}}

    def weighted(system):
        return replace(system, splits=[replace(split, weights=weights.get(system.name, {})) for split in system.splits])

    return replace(outcome, systems=list(map(weighted, outcome.systems[:-1])))


def within_corpora(outcome, train, test):
    """The outcome as if it had trained on one corpus and tested on one."""

    def of(corpus, clips):
        return [at for at in clips if outcome.clips[at].corpus == corpus]

    def cut(predictions):
        kept = np.isin(predictions.clips, of(test, predictions.clips))
        return replace(predictions, **{key: one[kept] for key, one in vars(predictions).items() if one is not None})

    for system in outcome.systems:
        outcome = answering(outcome, system.name, cut)
    splits = [Split(one.name, of(train, one.train), of(train, one.dev), of(test, one.test)) for one in outcome.splits]
    return replace(outcome, splits=splits)


def as_saved_model(outcome):
    """What scoring a saved model on the first split's test clips gives: one system, and no training or dev set."""
    test = outcome.systems[0].splits[0].test
    empty = {name: array[:0] for name, array in vars(test).items() if isinstance(array, np.ndarray)}
    system = replace(outcome.systems[0], splits=[SplitOutcome(replace(test, **empty), test, np.nan)])
    return replace(outcome, splits=[Split("test", [], [], outcome.splits[0].test)], systems=[system])


def _clip(kind, classes, at, speaker, corpus, known, random):
    label = at % len(classes) if classes else 0
    common = {"name": f"clips/{at}.wav", "speaker": f"s{speaker:02}", "seconds": FRAMES / 100, "corpus": corpus}
    common["groups"] = {"sex": "fm"[speaker % 2], "age": str(20 + 3 * speaker)}
    if kind == "events":
        events = [Event(0.2, 0.6, classes[1 + at % (len(classes) - 1)]), Event(1.1, 1.5 + at % 4 / 10, classes[1])]
        return TaskClip(**common, label=UNKNOWN, events=events if known else None)
    value = (1 if at % 2 else -1) * random.uniform(0.1, 3) if kind == "regression" and known else None
    return TaskClip(**common, label=label if known else UNKNOWN, value=value)


def _truth(clip, classes, kind):
    if kind != "events":
        return [clip.label]
    truth = np.full(FRAMES, UNKNOWN if clip.events is None else 0)
    for event in clip.events or []:
        truth[round(100 * event.start) : round(100 * event.end)] = classes.index(event.label)
    return truth


def _values(classes, clips, chosen, truth, skill, random):
    """The best guess from a noisy hint of the true value, which at no skill is the mean."""
    true_values = np.array([clips[at].value for at in chosen], float)
    trust = skill**2 / (skill**2 + 3)
    values = trust * np.nan_to_num(true_values) + np.sqrt(3 * trust * (1 - trust)) * random.normal(size=len(chosen))
    high = 1 / (1 + np.exp(-2 * values))
    return Predictions(
        np.array(chosen),
        truth,
        (values > 0).astype(int) if classes else np.zeros(len(chosen), int),
        np.stack([1 - high, high], axis=1)[:, : len(classes)],
        true_values=true_values,
        values=values,
        bounds=values[:, None] + 1.65 * np.sqrt(3 * (1 - trust)) * np.array([-1, 1]),
        training_mean=np.zeros(len(chosen)),
    )


def _predictions(kind, classes, clips, chosen, skill, random):
    truth = np.concatenate([_truth(clips[at], classes, kind) for at in chosen])
    if kind == "regression":
        return _values(classes, clips, chosen, truth, skill, random)

    def guess(strength):
        hits = truth[:, None] == range(len(classes))
        odds = np.exp(random.normal(size=hits.shape) + strength * hits)
        return (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32)

    if kind != "events":
        probabilities = guess(skill)
        return Predictions(np.array(chosen), truth, probabilities.argmax(axis=1), probabilities)
    events = {
        at: [Event(start + random.integers(25) / 100, end, label) for start, end, label in clips[at].events or []]
        for at in chosen
    }
    smoothed, raw = guess(skill), guess(skill / 2)
    return Predictions(np.repeat(chosen, FRAMES), truth, smoothed.argmax(axis=1), smoothed, raw=raw, events=events)


def _result(kind, classes, clips, split, settings, skill, random):
    dev, test = (_predictions(kind, classes, clips, chosen, skill, random) for chosen in (split.dev, split.test))
    if kind == "regression":
        score = -float(np.nanmean(np.abs(dev.values - dev.true_values)))
    else:
        score = float(np.mean(dev.predicted == dev.truth))
    if "features" not in settings:
        return SplitOutcome(dev, test, score)
    stops = list(range(100, 5001, 100)) if learner_named(settings["learner"]).counts_stops else [1e-3, 1e-2, 0.1, 1]
    heights = score - 0.4 * abs(score) / np.arange(1, len(stops) + 1) + random.normal(0, 0.01, len(stops))
    curves = [Curve(stops, heights.tolist(), stops[heights.argmax()])] * (2 if kind == "two_steps" else 1)
    before = list(range(40, 40 + len(classes)))
    after = before if settings["resample"] == "none" else [40] * len(classes)
    return SplitOutcome(dev, test, score, curves, before, after, {"smoothing": 5} if kind == "events" else {})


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
