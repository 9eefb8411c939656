"""A task's answer: its score, and what may be concluded from it."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from paraboost.core.words import counted, in_words, sentence
from paraboost.corpus.clips import speakers_of
from paraboost.evaluation.blocks import NOTHING, as_score, bar, heading, p_text, unit_sign, value_text
from paraboost.evaluation.corpora import CorpusScores, by_corpus, evidence_words
from paraboost.evaluation.scores import Scores
from paraboost.evaluation.shortcuts import Shortcut, shortcut_words
from paraboost.evaluation.systems import added_by_voice, as_gap, collapse_words, makeup, splits_using, threshold_words
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import Estimate
from paraboost.stats.metrics import distinct
from paraboost.tasks.kind import Evidence
from paraboost.tasks.predictions import Predictions
from paraboost.training.settings import COVARIATES, EXTERNAL, SELECTED, VOICE

TONES = ("good", "doubtful", "bad")
GOOD, DOUBTFUL, BAD = TONES


class Finding(NamedTuple):
    text: str
    tone: str = GOOD


def _tone(evidence: Evidence) -> str:
    if evidence == Evidence.CLEAR:
        return GOOD
    return BAD if evidence == Evidence.NO_BETTER else DOUBTFUL


def _against_covariates(scores: Scores) -> Finding | None:
    test = added_by_voice(scores)
    if test is None:
        return None
    metric, covariates = scores.kind.added_metric, in_words(scores.covariates)
    alone, both = (scores.of(name, metric, "test").value for name in (COVARIATES, SELECTED))
    if not splits_using(scores, VOICE):
        score = f"{METRICS[metric].title} {value_text(metric, alone)}"
        return Finding(f"The voice adds nothing to {covariates}: it got no weight ({score}).", BAD)
    change = f"{METRICS[metric].title} {value_text(metric, alone)} without it, {value_text(metric, both)} with it"
    if np.isnan(test.p):
        return Finding(f"Too few speakers to tell whether the voice adds to {covariates}: {change}.", DOUBTFUL)
    if test.significant and METRICS[metric].sign * test.gap.value > 0:
        return Finding(f"The voice adds to {covariates}: {change} ({p_text(test.p)}).")
    return Finding(f"The voice adds nothing clear to {covariates}: {change} ({p_text(test.p)}).", BAD)


def _across_corpora(scores: Scores, cells: list[CorpusScores]) -> Finding:
    """A pooled score can be clear while one corpus is at chance, or even while all are."""
    by_evidence: dict[Evidence, list[str]] = {}
    for cell in cells:
        units = cell.units()
        evidence = scores.evidence(units)
        score = "" if evidence == Evidence.UNSCORED else f" ({value_text(scores.headline, scores.kind.score(units))})"
        by_evidence.setdefault(evidence, []).append(cell.test + score)
    clear = by_evidence.pop(Evidence.CLEAR, [])
    if not by_evidence:
        return Finding(f"Clearly {scores.kind.beating} on each corpus: {in_words(clear)}.")
    parts = [f"On {in_words(by_evidence[one])}: {evidence_words(scores.kind, one)}." for one in sorted(by_evidence)]
    if clear:
        parts.append(f"The result is clear only on {in_words(clear)}, so do not quote the pooled score alone.")
    return Finding(" ".join(parts), _tone(min(by_evidence)))


def _against_chance(scores: Scores, shortcuts: Sequence[Shortcut]) -> list[Finding]:
    units = scores.shown_units
    if np.isnan(scores.kind.score(units)):
        return [Finding("There is nothing to score.", DOUBTFUL)]
    shortcut = [Finding(words, BAD)] if (words := shortcut_words(shortcuts)) else []
    if scores.shown == "dev":
        text = "The test set lacks the labels for a score, so this is the dev score, which is optimistic."
        return [*shortcut, Finding(text, DOUBTFUL)]
    evidence, cells = scores.evidence(units), by_corpus(scores)
    if evidence == Evidence.UNSCORED:
        return [Finding("Only one class was tested, so this is that class's recall and shows no skill.", DOUBTFUL)]
    words = evidence_words(scores.kind, evidence)
    if len(cells) > 1:
        finding = _across_corpora(scores, cells)
    elif COVARIATES in scores.names:
        subject = "Together they are" if splits_using(scores, VOICE) else "Without the voice, the model is"
        finding = Finding(f"{subject} {words}.", _tone(evidence))
    elif scores.study.protocol == EXTERNAL:
        finding = Finding(f"On data that had no part in training: {words}.", _tone(evidence))
    else:
        finding = Finding(sentence(words), _tone(evidence))
    if evidence == Evidence.NO_BETTER or not shortcut:
        return [finding]
    return shortcut if finding.tone == GOOD else [*shortcut, finding]


def _against_svm(scores: Scores) -> str:
    if scores.baseline is None:
        return "There is no SVM to compare with."
    svm, name = "the strongest SVM" if len(scores.baselines) > 1 else "the SVM", scores.baseline
    if scores.same(name, SELECTED):
        return sentence(f"{svm} itself ({name}) was selected")
    if words := collapse_words(scores, name):
        return sentence(f"{svm} ({name}) is no yardstick here, as it {words}")
    metric = scores.headline
    theirs = scores.of(name, metric).value
    # The SVM has no covariates, so the fair comparison is with the voice alone.
    ours = scores.voice
    if np.isnan(scores.test(ours, name).gap.value):
        scored = f"{svm} ({name}) scores {value_text(metric, theirs)} on {scores.shown}"
        return "" if np.isnan(theirs) else sentence(scored)
    test, subject = scores.test(ours, name), "the voice alone is " if ours == VOICE else ""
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
    return sentence(
        f"{lead}, {'a significant difference' if test.significant else 'which could be chance'} ({p_text(test.p)})"
    )


def verdict(scores: Scores, shortcuts: Sequence[Shortcut] = ()) -> Finding:
    """A few sentences, the most important first, with the tone of the gravest."""
    findings = [_against_covariates(scores), *_against_chance(scores, shortcuts)]
    if findings[0] and findings[0].tone == GOOD and shortcut_words(shortcuts):
        findings = [*findings[1:], findings[0]]  # what seems to be the voice's gain may be the shortcut's
    if words := collapse_words(scores, SELECTED):
        findings.append(Finding(f"The system {words}.", BAD))
    elif caveat := scores.kind.caveat(partial(scores.of, SELECTED)):
        findings.append(Finding(caveat, DOUBTFUL))
    findings.append(Finding(_against_svm(scores)))
    said = [finding for finding in findings if finding and finding.text]
    return Finding(" ".join(one.text for one in said), max((one.tone for one in said), key=TONES.index))


def _basis(scores: Scores, units: Predictions) -> str:
    clips = distinct(units.clips)
    speakers = speakers_of(scores.clips[at] for at in clips)
    if scores.unit == "speaker":
        basis = f"{counted(len(speakers) or len(clips), 'speaker')}, with one decision each"
    else:
        basis = counted(len(clips), scores.clip_word)
        basis += f" of {counted(len(speakers), 'speaker')}" if speakers else ""
    basis += f", pooled over {len(scores.splits)} folds" if len(scores.splits) > 1 else ""
    predicted = distinct(scores.answers(SELECTED, scores.shown).clips)
    unlabelled = len(predicted) - len(clips)
    return f"{basis}; {unlabelled:,} more have no label, and are predicted but not scored" if unlabelled else basis


def _others(scores: Scores) -> list[tuple[str, str, str]]:
    others = [
        (heading(metric), *as_score(metric, scores.of(SELECTED, metric)).texts())
        for metric in scores.kind.side_metrics
        if metric in scores.metrics(SELECTED)
    ]
    if threshold := threshold_words(scores):
        others.insert(0, ("decision threshold", threshold, ""))
    if scores.question.positive is not None:
        others.insert(0, ("positive class", scores.classes[scores.question.positive], ""))
    if test := added_by_voice(scores):
        metric = scores.kind.added_metric
        others.insert(0, (f"the voice's change in {METRICS[metric].title}", *as_gap(scores, metric, test.gap).texts()))
    return others


def answer(scores: Scores) -> dict[str, Any]:
    """What the page shows first, beside the verdict."""
    metric, units = scores.headline, scores.shown_units
    score = as_score(metric, scores.of(SELECTED, metric))
    chance = scores.kind.chance(units)
    drawn = not METRICS[metric].is_error
    return {
        "metric": f"{scores.shown} {METRICS[metric].title}",
        "score": score.texts(),
        "unit": unit_sign(metric),
        "bar": bar(score) if drawn else None,
        "chance": "" if np.isnan(chance) else f"{scores.kind.guessing} {value_text(metric, chance)}",
        "chance_at": round(100 * chance, 1) if drawn and not np.isnan(chance) else None,
        "system": makeup(scores),
        "basis": _basis(scores, units),
        "others": _others(scores),
    }


def score_line(answer: dict[str, Any]) -> str:
    """The answer's score, for the terminal."""
    value, interval = answer["score"]
    if value == NOTHING:
        return f"no {answer['metric']}"
    beside = [f"95% interval {interval}" if interval else "no interval", answer["chance"]]
    return f"{answer['metric']} {value}{answer['unit']} ({'; '.join(filter(None, beside))})"
