"""Made-up task outcomes of every kind, for the tests of scoring and of the report."""

from dataclasses import asdict

import numpy as np

from paraboost.core.types import UNKNOWN, Event, Split
from paraboost.evaluation.outcome import FUSION, Curve, Predictions, SplitOutcome, SystemOutcome, TaskClip, TaskOutcome
from paraboost.evaluation.usage import summarise_usage
from paraboost.learners.table import LEARNERS

FRAMES = 200  # a clip


def settings_of(learner, **changes):
    if learner == FUSION:
        return {"learner": FUSION}
    plain = {"features": "compare", "context": 0, "normalise": "none", "resample": "none", "class_weight": "balanced"}
    options = asdict(LEARNERS[learner].options())
    return plain | {"learner": learner, "top_k": "all", "models": 10, "options": options} | changes


def make_outcome(kind="classes", classes=("a", "b", "c"), systems=None, speakers=12, folds=1, hidden=0.0, each=12):
    """`systems` gives settings by name, and later ones are better. `hidden` is the share of test clips unlabelled."""
    random, classes = np.random.default_rng(0), list(classes)
    systems = systems or {"svm": settings_of("svm"), "stump": settings_of("stump")}
    groups = max(folds, 3)
    group_of = np.repeat(np.arange(speakers) % groups, each)
    splits = [
        Split(f"fold{at}", *(np.flatnonzero(chosen).tolist() for chosen in (~(dev | test), dev, test)))
        for at in range(folds)
        for dev, test in [(group_of == (at + 1) % groups, group_of == at)]
    ]
    unknown = set(splits[0].test[: round(hidden * len(splits[0].test))])
    clips = [_clip(kind, classes, at, at // each, at not in unknown, random) for at in range(speakers * each)]
    results = [
        SystemOutcome(
            name, settings, [_result(kind, classes, clips, split, settings, skill, random) for split in splits]
        )
        for skill, (name, settings) in zip(np.linspace(1.2, 2.4, len(systems)), systems.items(), strict=True)
    ]
    selected = [int(np.argmax([system.splits[at].dev_score for system in results])) for at in range(folds)]
    target = {"two_steps": ["typicality", "diagnosis"], "frames": ["events"]}.get(kind, ["label"])
    return TaskOutcome(
        "task", kind, target, classes, clips, splits, results, selected, 0 if kind == "numeric" else None
    )


def _clip(kind, classes, at, speaker, known, random):
    label = at % len(classes)
    common = {"name": f"clips/{at}.wav", "speaker": f"s{speaker:02}", "seconds": FRAMES / 100}
    common["groups"] = {"sex": "fm"[speaker % 2], "age": str(20 + 3 * speaker)}
    if kind == "frames":
        events = [Event(0.2, 0.6, classes[1 + at % (len(classes) - 1)]), Event(1.1, 1.5 + at % 4 / 10, classes[1])]
        return TaskClip(**common, label=UNKNOWN, events=events if known else None)
    value = (2 * label - 1) * random.uniform(0.1, 3) if kind == "numeric" and known else None
    return TaskClip(**common, label=label if known else UNKNOWN, value=value)


def _truth(clip, classes, kind):
    if kind != "frames":
        return [clip.label]
    truth = np.full(FRAMES, UNKNOWN if clip.events is None else 0)
    for event in clip.events or []:
        truth[round(100 * event.start) : round(100 * event.end)] = classes.index(event.label)
    return truth


def _predictions(kind, classes, clips, chosen, skill, random):
    truth = np.concatenate([_truth(clips[at], classes, kind) for at in chosen])

    def guess(strength):
        odds = np.exp(
            random.normal(size=(len(truth), len(classes))) + strength * (truth[:, None] == range(len(classes)))
        )
        return (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32)

    if kind == "frames":
        events = {
            at: [Event(start + random.integers(25) / 100, end, label) for start, end, label in clips[at].events or []]
            for at in chosen
        }
        return Predictions(np.repeat(chosen, FRAMES), truth, guess(skill), raw=guess(skill / 2), events=events)
    values = np.array([(clips[at].value or 0) + random.normal() for at in chosen]) if kind == "numeric" else None
    return Predictions(np.array(chosen), truth, guess(skill), values=values)


def _result(kind, classes, clips, split, settings, skill, random):
    dev, test = (_predictions(kind, classes, clips, chosen, skill, random) for chosen in (split.dev, split.test))
    score = float(np.mean(dev.probabilities.argmax(axis=1) == dev.truth))
    if settings["learner"] == FUSION:
        return SplitOutcome(dev, test, score, [], [], [])
    stops = [1e-4, 1e-3, 1e-2, 0.1, 1] if LEARNERS[settings["learner"]].stop == "C" else list(range(100, 5001, 100))
    heights = score * (1 - 0.4 / np.arange(1, len(stops) + 1)) + random.normal(0, 0.01, len(stops))
    curves = [Curve(stops, heights.tolist(), stops[heights.argmax()])] * (2 if kind == "two_steps" else 1)
    before = list(range(40, 40 + len(classes)))
    after = before if settings["resample"] == "none" else [40] * len(classes)
    return SplitOutcome(dev, test, score, curves, before, after, {"smoothing": 5} if kind == "frames" else {})


def make_usage(names, classes, context=0, favourite="F0", seed=0):
    """Usage in which the features whose names begin with `favourite` matter."""
    random = np.random.default_rng(seed)
    rates = np.tile([20.0 if name.startswith(favourite) else 2.0 for name in names], 2 * context + 1)
    counts, chance = random.poisson(rates, (5, len(rates))), random.poisson(rates.mean(), (2, len(rates)))

    def values(features):
        return {name: random.normal(at, 1, (30, len(features))) for at, name in enumerate(classes)}

    return summarise_usage("stump", list(names), context, counts, counts * 0.01, chance, chance * 0.01, values)
