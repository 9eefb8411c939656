"""A task's answer: its score, and what may be concluded from it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from paraboost.core.words import counted, in_words, sentence
from paraboost.evaluation.corpora import CorpusScores, by_corpus
from paraboost.evaluation.interface import Scoring, Standing
from paraboost.evaluation.outcome import COVARIATES, VOICE
from paraboost.evaluation.scoring import TaskScores
from paraboost.evaluation.shortcuts import Shortcut
from paraboost.evaluation.units import Units, distinct
from paraboost.report import systems
from paraboost.report.systems import as_gap, as_score, p_text, threshold_words, value_text
from paraboost.report.tables import NOTHING, bar
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import Estimate
from paraboost.stats.paired import Comparison

TONES = ("good", "doubtful", "bad")
GOOD, DOUBTFUL, BAD = TONES


class Finding(NamedTuple):
    text: str
    tone: str = GOOD


def standing_words(scoring: Scoring, standing: Standing) -> str:
    return {
        Standing.UNSCORED: "no score, as only one class was tested",
        Standing.NO_BETTER: f"no better than {scoring.guessing}",
        Standing.UNCLEAR: f"not clearly {scoring.beating}",
        Standing.TOO_FEW_SPEAKERS: f"{scoring.apparently_beating}, but on too few speakers to be sure",
        Standing.CLEAR: f"clearly {scoring.beating}",
    }[standing]


def _tone(standing: Standing) -> str:
    if standing == Standing.CLEAR:
        return GOOD
    return BAD if standing == Standing.NO_BETTER else DOUBTFUL


def added_by_voice(scores: TaskScores) -> Comparison | None:
    """The voice with the covariates, less the covariates alone."""
    if COVARIATES not in scores.systems or scores.shown != "test":
        return None
    test = scores.scoring.compare(scores.shown_units, scores.units(COVARIATES, "test"), scores.scoring.added_metric)
    return None if np.isnan(test.gap.value) else test


def _against_covariates(scores: TaskScores) -> Finding | None:
    test = added_by_voice(scores)
    if test is None:
        return None
    metric, covariates = scores.scoring.added_metric, in_words(scores.outcome.covariates)
    alone, both = (scores.of(name, "test").estimate(metric).value for name in (COVARIATES, scores.selected))
    if not systems.splits_using(scores, VOICE):
        score = f"{METRICS[metric].title} {value_text(metric, alone)}"
        return Finding(f"The voice adds nothing to {covariates}: it got no weight ({score}).", BAD)
    change = f"{METRICS[metric].title} {value_text(metric, alone)} without it, {value_text(metric, both)} with it"
    if np.isnan(test.p):
        return Finding(f"Too few speakers to tell whether the voice adds to {covariates}: {change}.", DOUBTFUL)
    if test.significant and METRICS[metric].sign * test.gap.value > 0:
        return Finding(f"The voice adds to {covariates}: {change} ({p_text(test.p)}).")
    return Finding(f"The voice adds nothing clear to {covariates}: {change} ({p_text(test.p)}).", BAD)


def shortcut_words(shortcuts: Sequence[Shortcut]) -> str:
    """What the flagged properties score, the strongest first; empty if there is none."""
    flagged = sorted((one for one in shortcuts if one.flagged), key=lambda one: -METRICS[one.metric].sign * one.value)
    if not flagged:
        return ""
    first, *others = flagged
    also = f" (also flagged: {in_words([one.property for one in others])})" if others else ""
    return (
        f"The recording's {first.property} alone scores {value_text(first.metric, first.value)}, without the "
        f"voice{also}. The result may come from how the clips were recorded."
    )


def _across_corpora(scores: TaskScores, cells: list[CorpusScores]) -> Finding:
    """A pooled score can be clear while one corpus is at chance, or even while all are."""
    scoring = scores.scoring
    standings: dict[Standing, list[str]] = {}
    for cell in cells:
        units = cell.units()
        standing = scoring.standing(units)
        score = "" if standing == Standing.UNSCORED else f" ({value_text(scores.headline, scoring.score(units))})"
        standings.setdefault(standing, []).append(cell.test + score)
    clear = standings.pop(Standing.CLEAR, [])
    if not standings:
        return Finding(f"Clearly {scoring.beating} on each corpus: {in_words(clear)}.")
    parts = [f"On {in_words(standings[one])}: {standing_words(scoring, one)}." for one in sorted(standings)]
    if clear:
        parts.append(f"The result is clear only on {in_words(clear)}, so do not quote the pooled score alone.")
    return Finding(" ".join(parts), _tone(min(standings)))


def _against_chance(scores: TaskScores, shortcuts: Sequence[Shortcut]) -> list[Finding]:
    scoring, units = scores.scoring, scores.shown_units
    if np.isnan(scoring.score(units)):
        return [Finding("There is nothing to score.", DOUBTFUL)]
    shortcut = [Finding(words, BAD)] if (words := shortcut_words(shortcuts)) else []
    if scores.shown == "dev":
        text = "The test set lacks the labels for a score, so this is the dev score, which is optimistic."
        return [*shortcut, Finding(text, DOUBTFUL)]
    standing, cells = scoring.standing(units), by_corpus(scores)
    if standing == Standing.UNSCORED:
        return [Finding("Only one class was tested, so this is that class's recall and shows no skill.", DOUBTFUL)]
    words = standing_words(scoring, standing)
    if len(cells) > 1:
        finding = _across_corpora(scores, cells)
    elif cells[0].train and cells[0].test not in cells[0].train:
        finding = Finding(f"On {cells[0].test}, which was not trained on: {words}.", _tone(standing))
    elif COVARIATES in scores.systems:
        subject = "Together they are" if systems.splits_using(scores, VOICE) else "Without the voice, the model is"
        finding = Finding(f"{subject} {words}.", _tone(standing))
    else:
        finding = Finding(sentence(words), _tone(standing))
    if standing == Standing.NO_BETTER or not shortcut:
        return [finding]
    return shortcut if finding.tone == GOOD else [*shortcut, finding]


def collapse_words(scores: TaskScores, system: str) -> str | None:
    """If the system gave nearly one answer, everywhere or on some corpus, a phrase that follows its name."""
    if words := scores.scoring.collapse(scores.units(system, scores.shown)):
        return f"has collapsed: {words}"
    cells = by_corpus(scores) if scores.shown == "test" and len(scores.corpora) > 1 else []
    found = [f"on {cell.test} {words}" for cell in cells if (words := scores.scoring.collapse(cell.units(system)))]
    return f"has collapsed: {'; '.join(found)}" if found else None


def _against_svm(scores: TaskScores) -> str:
    if scores.baseline is None:
        return "No SVM was run to compare with." if scores.trained_here else ""
    svm, name = "the strongest SVM" if len(scores.baselines) > 1 else "the SVM", scores.baseline
    if scores.same(name, scores.selected):
        return sentence(f"{svm} itself ({name}) was selected") if len(scores.names) > 2 else "Only the SVM was run."
    if words := collapse_words(scores, name):
        return sentence(f"{svm} ({name}) is no yardstick here, as it {words}")
    metric = scores.headline
    theirs = scores.of(name, scores.shown).estimate(metric).value
    # The SVM has no covariates, so the fair comparison is with the voice alone.
    ours = scores.voice
    tests = scores.against(name)
    if ours not in tests:
        scored = f"{svm} ({name}) scores {value_text(metric, theirs)} on {scores.shown}"
        return "" if np.isnan(theirs) else sentence(scored)
    test, subject = tests[ours], "the voice alone is " if ours == VOICE else ""
    size = as_gap(scores, metric, Estimate(abs(test.gap.value))).texts()[0].removeprefix("+")
    if not size.strip("0."):
        return sentence(f"{subject}level with {svm} ({name}, {value_text(metric, theirs)})")
    if METRICS[metric].is_error:
        whose = "the voice's own" if ours == VOICE else "the"
        lead = f"{whose} error is {size} {'below' if test.gap.value < 0 else 'above'} {svm}'s"
    else:
        lead = f"{subject}{size} points {'above' if test.gap.value > 0 else 'below'} {svm}"
    lead = f"{lead} ({name}, {value_text(metric, theirs)})"
    if np.isnan(test.p):
        return sentence(f"{lead}; there are too few speakers to test the difference")
    evidence = f"{p_text(test.p)}, corrected" if len(set(tests.values())) > 1 else p_text(test.p)
    return sentence(
        f"{lead}, {'a significant difference' if test.significant else 'which could be chance'} ({evidence})"
    )


def verdict(scores: TaskScores, shortcuts: Sequence[Shortcut] = ()) -> Finding:
    """A few sentences, the most important first, with the tone of the gravest."""
    findings = [_against_covariates(scores), *_against_chance(scores, shortcuts)]
    if findings[0] and findings[0].tone == GOOD and shortcut_words(shortcuts):
        findings = [*findings[1:], findings[0]]  # what seems to be the voice's gain may be the shortcut's
    if words := collapse_words(scores, scores.selected):
        findings.append(Finding(f"The system {words}.", BAD))
    elif caveat := scores.scoring.caveat(scores.shown_units):
        findings.append(Finding(caveat, DOUBTFUL))
    findings.append(Finding(_against_svm(scores)))
    said = [finding for finding in findings if finding and finding.text]
    return Finding(" ".join(one.text for one in said), max((one.tone for one in said), key=TONES.index))


def _basis(scores: TaskScores, units: Units) -> str:
    outcome, scoring = scores.outcome, scores.scoring
    clips = distinct(units.clips)
    speakers = {outcome.clips[at].speaker for at in clips} - {None}
    if scoring.unit == "speaker":
        basis = f"{counted(len(speakers) or len(clips), 'speaker')}, with one decision each"
    else:
        basis = counted(len(clips), "clip" if scoring.by_frame else scoring.unit)
        basis += f" of {counted(len(speakers), 'speaker')}" if speakers else ""
    basis += f", pooled over {len(outcome.splits)} folds" if len(outcome.splits) > 1 else ""
    predicted = {clip for one in scores.sets(scores.selected, scores.shown) for clip in distinct(one.clips)}
    unlabelled = len(predicted) - len(clips)
    return f"{basis}; {unlabelled:,} more have no label, and are predicted but not scored" if unlabelled else basis


def _others(scores: TaskScores) -> list[tuple[str, str, str]]:
    scoring, scored = scores.scoring, scores.of(scores.selected, scores.shown)
    others = [
        (systems.heading(metric), *as_score(metric, scored.estimate(metric)).texts())
        for metric in scoring.side_metrics
        if metric in scored.metrics
    ]
    if threshold := threshold_words(scores):
        others.insert(0, ("decision threshold", threshold, ""))
    if scores.outcome.positive is not None:
        others.insert(0, ("positive class", scores.outcome.classes[scores.outcome.positive], ""))
    if test := added_by_voice(scores):
        metric = scoring.added_metric
        others.insert(0, (f"the voice's change in {METRICS[metric].title}", *as_gap(scores, metric, test.gap).texts()))
    return others


def answer(scores: TaskScores, shortcuts: Sequence[Shortcut] = ()) -> dict[str, Any]:
    """What the page shows first."""
    metric, units = scores.headline, scores.shown_units
    score = as_score(metric, scores.of(scores.selected, scores.shown).estimate(metric))
    chance, said = scores.scoring.chance(units), verdict(scores, shortcuts)
    drawn = not METRICS[metric].is_error
    return {
        "metric": f"{scores.shown} {METRICS[metric].title}",
        "score": score.texts(),
        "unit": systems.unit_sign(metric),
        "bar": bar(score) if drawn else None,
        "chance": "" if np.isnan(chance) else f"{scores.scoring.guessing} {value_text(metric, chance)}",
        "chance_at": round(100 * chance, 1) if drawn and not np.isnan(chance) else None,
        "system": systems.makeup(scores),
        "basis": _basis(scores, units),
        "verdict": said.text,
        "tone": said.tone,
        "others": _others(scores),
    }


def headline(answer: dict[str, Any]) -> list[str]:
    """The answer as lines for the terminal."""
    value, interval = answer["score"]
    if value == NOTHING:
        return [f"no {answer['metric']}", answer["verdict"]]
    beside = [f"95% interval {interval}" if interval else "no interval", answer["chance"]]
    return [f"{answer['metric']} {value}{answer['unit']} ({'; '.join(filter(None, beside))})", answer["verdict"]]
