"""The section that compares a task's systems, and words for what the selected one is made of."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from paraboost.core.words import counted, in_words
from paraboost.evaluation.blocks import (
    GAP_STYLES,
    Folded,
    Plot,
    ResultTable,
    Row,
    Score,
    Section,
    as_score,
    heading,
)
from paraboost.evaluation.corpora import by_corpus
from paraboost.evaluation.scores import Scores
from paraboost.stats.catalogue import METRICS, in_order
from paraboost.stats.intervals import FEWEST_SPEAKERS, Estimate
from paraboost.stats.paired import Comparison
from paraboost.training.settings import COVARIATES, SELECTED, VOICE, System

SETTINGS = ("features", "prepare", "augment", "context", "normalise", "resample", "class_weight", "top_k", "learner")
NAMED_MEMBERS = 4
DETAIL = ("weighted_f1", "ppv", "npv", "brier", "coverage")  # shown for the selected system; scores.csv has them all
SHOWN_PAIRS = 45


def as_gap(scores: Scores, metric: str, estimate: Estimate) -> Score:
    """A difference, to the decimals of the selected system's score."""
    ours = scores.of(SELECTED, metric).value
    return Score(*estimate, style=GAP_STYLES[METRICS[metric].style], beside=ours)


def values_of(scores: Scores, key: str) -> list[Any]:
    """The distinct values of one setting."""
    return list(dict.fromkeys(system.shown(key) for system in scores.systems.values()))


def varied_label(scores: Scores, system: System, ignored: str) -> str:
    """The settings that tell this system from the others, apart from one."""
    keys = [key for key in SETTINGS if key != ignored and len(values_of(scores, key)) > 1]
    # That the SVM is not augmented follows from its learner.
    augmented = {(other.baseline, other.augment) for other in scores.systems.values()}
    if len(augmented) == len(dict(augmented)):
        keys = [key for key in keys if key != "augment"]
    plain = ("features", "resample", "learner")
    return ", ".join(system.shown(key) if key in plain else f"{key} {system.shown(key)}" for key in keys)


def threshold_words(scores: Scores) -> str | None:
    """The probability from which the selected system gives its answer, where dev has set one."""
    deciders, positive = scores.selection.deciders[SELECTED], scores.question.positive
    thresholds = [threshold for decider in deciders for threshold in decider.cutoffs.thresholds().values()]
    if not thresholds:
        return None
    answer = "an event" if positive is None else scores.classes[positive]
    lowest, highest = _probability_text(min(thresholds)), _probability_text(max(thresholds))
    words = f"a probability of {lowest} for {answer}"
    if lowest != highest:
        words = f"a probability of {lowest} to {highest} for {answer}, depending on the fold"
    if len(deciders) > 1:
        (exported,) = scores.selection.exported(scores.study).cutoffs.thresholds().values()
        words += f", and {_probability_text(exported)} in the exported model"
    return words


def _probability_text(probability: float) -> str:
    return f"{probability:.3f}" if 0.01 <= probability <= 0.99 else f"{probability:.6f}"


def makeup(scores: Scores) -> str:
    """What the selected system is made of."""
    if VOICE not in scores.names:
        return _members_in_words(scores, SELECTED)
    covariates, voice = in_words(scores.covariates), _members_in_words(scores, VOICE)
    folds, with_voice = len(scores.splits), splits_using(scores, VOICE)
    if not with_voice:
        return f"{covariates} alone, as the voice got no weight"
    if not splits_using(scores, COVARIATES):
        return f"the voice alone, as {covariates} got no weight: {voice}"
    where = f" in {with_voice} of {folds} folds" if with_voice < folds else ""
    return f"{covariates}, with the voice{where}: {voice}"


def splits_using(scores: Scores, part: str) -> int:
    """With covariates: in how many splits the selected system gives any weight to VOICE, or to COVARIATES."""
    pairs = zip(scores.weights(SELECTED), scores.weights(part), strict=True)
    return sum(any(selected.get(name, 0) > 0 for name in members) for selected, members in pairs)


def _members_in_words(scores: Scores, system: str) -> str:
    splits = scores.weights(system)
    shares = {
        member.name: fmean(weights.get(member.name, 0) for weights in splits) for member in scores.members(system)
    }
    if len(shares) < 2:
        return next(iter(shares), system)
    names = sorted(shares, key=shares.__getitem__, reverse=True)
    others = [counted(len(names) - NAMED_MEMBERS, "other")] if len(names) > NAMED_MEMBERS else []
    if all(np.count_nonzero(list(weights.values())) == 1 for weights in splits):
        wins = [f"{name} in {counted(round(shares[name] * len(splits)), 'fold')}" for name in names[:NAMED_MEMBERS]]
        return in_words(wins + others)
    return "a combination of " + in_words([f"{name} ({shares[name]:.0%})" for name in names[:NAMED_MEMBERS]] + others)


def ranked(scores: Scores) -> list[str]:
    """The selected system, then the others by their dev score. Ranking on test would invite choosing on it."""

    def dev_score(name: str) -> float:
        return np.nan_to_num(np.mean(scores.selection.dev_scores.get(name, np.nan)), nan=-np.inf)

    return [SELECTED, *sorted(scores.names[1:], key=dev_score, reverse=True)]


def systems_section(scores: Scores, published: Sequence[ResultTable]) -> Section | None:
    if len(scores.names) == 1:
        return None
    pairs = pairs_table(scores)
    blocks = [
        covariates_table(scores),
        scores_plot(scores),
        systems_table(scores),
        *_remarks(scores),
        comparisons_table(scores),
        Folded(pairs.title, [pairs]) if pairs else None,
        samplers_table(scores),
        *published,
    ]
    return Section("Systems", f"The scores and paired tests of {counted(len(scores.names), 'system')}.", blocks)


def _remarks(scores: Scores) -> list[str]:
    collapses = {name: collapse_words(scores, name) for name in scores.names}
    remarks = [f"The system {name} {words}." for name, words in collapses.items() if words]
    trained = scores.systems.values()
    if rivals := [system.name for system in trained if system.rival]:
        remarks.append(f"Rivals are scored and compared, but never selected: {in_words(rivals)}.")
    if normalised := [system.name for system in trained if system.normalise != "none"]:
        remarks.append(f"These are normalised by unlabelled audio, test audio included: {in_words(normalised)}.")
    return [" ".join(remarks)] if remarks else []


def systems_table(scores: Scores) -> ResultTable:
    shown, headline = scores.shown, scores.headline
    present = {metric for name in scores.names for metric in scores.metrics(name)}
    others = [metric for metric in in_order(present) if metric not in (headline, *DETAIL)]
    dev = [headline] if shown == "test" and scores.has_training else []
    rows: list[Row] = [
        [
            name,
            *(as_score(metric, scores.of(name, metric, "dev").value) for metric in dev),
            as_score(headline, scores.of(name, headline)),
            *(as_score(metric, scores.of(name, metric).value) for metric in others),
        ]
        for name in ranked(scores)
    ]
    columns = ["system", *(heading(metric, "dev") for metric in dev), heading(headline, shown), *map(heading, others)]
    note = (
        f"In order of dev score, with 95% intervals. Unmarked columns are {shown} scores. Quote the selected system's: "
        "dev scores are optimistic, and so is the best of several test scores."
    )
    return ResultTable("systems", "Scores of every system", note, columns, rows, marked=0)


def _test_cells(scores: Scores, metric: str, test: Comparison | None) -> list[Score | None]:
    return [as_gap(scores, metric, test.gap), Score(test.p, style="p")] if test else [None, None]


def _differences(scores: Scores) -> str:
    metric = METRICS[scores.headline]
    reading = "where lower is better" if metric.is_error else "in points"
    return f"Differences in test {metric.title}, {reading}, paired by speaker."


def comparisons_table(scores: Scores) -> ResultTable | None:
    references = {"SVM": scores.against(scores.baseline), "selected": scores.against(SELECTED)}
    if scores.baseline and scores.baseline == scores.twin:
        del references["selected"]
    references = {name: tests for name, tests in references.items() if tests}
    rows = [
        [
            name,
            *(cell for tests in references.values() for cell in _test_cells(scores, scores.headline, tests.get(name))),
        ]
        for name in ranked(scores)
        if any(name in tests for tests in references.values())
    ]
    columns = ["system", *(title for name in references for title in (f"against {name}", f"p against {name}"))]
    note = (
        f"{_differences(scores)} Each column's p values are Holm-corrected, but for the one planned comparison, of "
        f"{scores.voice} with the SVM. The 95% intervals are not corrected. Neither is given below {FEWEST_SPEAKERS} "
        "speakers."
    )
    if len(scores.baselines) > 1:
        note += f" The SVM is {scores.baseline}, the strongest of {len(scores.baselines)} on test."
    return ResultTable("comparisons", "Paired tests", note, columns, rows) if references else None


def pairs_table(scores: Scores) -> ResultTable | None:
    rows = [
        [*pair, *_test_cells(scores, scores.headline, scores.test(*pair)), Score(corrected.p, style="p")]
        for pair, corrected in scores.all_pairs().items()
    ]
    note = (
        f"{_differences(scores)} Each is the first system's less the second's. Use the plain p for one pair that you "
        "chose before seeing the scores, and otherwise the one that is Holm-corrected for all pairs."
    )
    columns = ["system", "other system", "difference", "p", "corrected p"]
    return ResultTable("pairs", "Every pair of systems", note, columns, rows, shown_rows=SHOWN_PAIRS) if rows else None


def covariates_table(scores: Scores) -> ResultTable | None:
    test = added_by_voice(scores)
    if test is None:
        return None
    added, covariates = scores.kind.added_metric, in_words(scores.covariates)
    metrics = list(dict.fromkeys([added, scores.headline]))
    both = "both (selected)" if splits_using(scores, VOICE) else "selected, with no weight on the voice"
    sources = {COVARIATES: f"{covariates} alone", VOICE: "the voice alone", SELECTED: both}
    rows = [
        [
            words,
            *(as_score(metric, scores.of(name, metric, "test")) for metric in metrics),
            *_test_cells(scores, added, test if name == SELECTED else None),
        ]
        for name, words in sources.items()
        if name in scores.names
    ]
    columns = ["predicted from", *map(heading, metrics), f"change in {METRICS[added].title}", "p"]
    note = f"Test scores. The change is from {covariates} alone to both, with its paired test."
    return ResultTable("covariates", "What the voice adds", note, columns, rows, marked=len(rows) - 1)


def samplers_table(scores: Scores) -> ResultTable | None:
    if len(values_of(scores, "resample")) < 2:
        return None
    learners = values_of(scores, "learner")
    metrics = [scores.headline] if METRICS[scores.headline].is_error else ["uar", "accuracy"]
    best: dict[str, dict[str, str]] = {}  # by row and learner: the system with the best dev score
    for name in ranked(scores):
        if system := scores.systems.get(name):
            by_learner = best.setdefault(varied_label(scores, system, "learner"), {})
            by_learner.setdefault(system.shown("learner"), name)

    def cell(name: str | None, metric: str) -> Score | None:
        return as_score(metric, scores.of(name, metric).value) if name else None

    labels = dict.fromkeys(varied_label(scores, system, "learner") for system in scores.systems.values())
    rows = [
        [label, *(cell(best[label].get(one), metric) for one in learners for metric in metrics)] for label in labels
    ]
    columns = ["resampling", *(heading(metric, one) for one in learners for metric in metrics)]
    return ResultTable("samplers", "Sampler by learner", f"Scores on {scores.shown}.", columns, rows)


def added_by_voice(scores: Scores) -> Comparison | None:
    """The voice with the covariates, less the covariates alone."""
    if COVARIATES not in scores.names or scores.shown != "test":
        return None
    test = scores.compare(scores.shown_units, scores.units(COVARIATES, "test"), scores.kind.added_metric)
    return None if np.isnan(test.gap.value) else test


def collapse_words(scores: Scores, system: str) -> str | None:
    """If the system gave nearly one answer, everywhere or on some corpus, a phrase that follows its name."""
    if words := scores.collapse(scores.units(system, scores.shown)):
        return f"has collapsed: {words}"
    cells = by_corpus(scores) if scores.shown == "test" and len(scores.corpora) > 1 else []
    found = [f"on {cell.test} {words}" for cell in cells if (words := scores.collapse(cell.units(system)))]
    return f"has collapsed: {'; '.join(found)}" if found else None


def scores_plot(scores: Scores) -> Plot:
    series = {name: dev_and_shown(scores, name) for name in ranked(scores)}
    note = "Lines are 95% intervals over speakers. Every choice was made on dev, so dev scores are optimistic."
    guess = scores.kind.guessing, scores.kind.chance(scores.shown_units)
    numbers = {"series": series, "guess": guess, "metric": scores.headline, "shown": scores.shown}
    return Plot("scores", "Scores", note, "scores", numbers)


def dev_and_shown(scores: Scores, name: str) -> tuple[float, Estimate]:
    return scores.of(name, partition="dev").value, scores.of(name)
