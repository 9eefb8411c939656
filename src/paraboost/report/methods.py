"""A task's methods, in enough detail to repeat the study, with their references.

Kinds of task, feature sets, samplers and learners supply their own words. This module puts them in order.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from paraboost import __version__
from paraboost.audio.degrading import CONDITION_WORDS, AugmentOptions, describe_copies
from paraboost.audio.preparing import describe_preparation
from paraboost.core.words import counted, in_words
from paraboost.evaluation.outcome import FUSION, TaskOutcome, Variant
from paraboost.evaluation.scoring import TaskScores
from paraboost.features.sets import feature_set
from paraboost.learners.table import learner
from paraboost.report import references
from paraboost.report.latex import escaped, script_advice
from paraboost.report.study_design import corpus_sentences, protocol_sentences, variant_sentences
from paraboost.report.systems import threshold_words
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import FEWEST_SPEAKERS, LEVEL, RESAMPLES
from paraboost.training import weighing
from paraboost.training.samplers import SAMPLERS

Settings = dict[str, Any]


def write_methods(scores: TaskScores, folder: Path, variants: Sequence[Variant] = ()) -> dict[str, list[str]]:
    """Write methods.txt, methods.tex and references.bib. Returns the `methods` and `references` for the page."""
    paragraphs = methods(scores, variants)
    works = references.cited(" ".join(paragraphs))
    own = _own_citations(scores.outcome)
    listed = [*(work.text() for work in works), *own.values()]
    entries = [work.bibtex() for work in works]
    entries += [references.bibtex_entry("misc", key, {"note": escaped(text)}) for key, text in own.items()]
    latex = "\n\n".join(map(references.with_cite_commands, paragraphs)) + "\n"
    files = {
        "methods.txt": "\n\n".join([*paragraphs, "References", *listed]) + "\n",
        "methods.tex": script_advice(latex) + latex,
        "references.bib": "\n".join(entries),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return {"methods": paragraphs, "references": listed}


def methods(scores: TaskScores, variants: Sequence[Variant] = ()) -> list[str]:
    """Paragraphs on the data, the inputs, the models and the scores."""
    outcome = scores.outcome
    trained = [system.settings for system in outcome.systems if not system.is_combination]
    systems = [system for system in trained if system["feature_settings"]]  # the others learn from the covariates
    parts: list[Iterable[str]] = [
        [scores.scoring.method(), *corpus_sentences(outcome), *protocol_sentences(outcome)],
        _inputs(systems, scores.scoring.by_frame),
        [*_learners(outcome, systems), *_choices(outcome, systems), *_deciding(outcome, trained)] if systems else [],
        [*_statistics(scores), *variant_sentences(variants), f"We used paraboost {__version__}, seed {outcome.seed}."],
    ]
    return list(filter(None, (" ".join(map(_capitalised, sentences)) for sentences in parts)))


def _own_citations(outcome: TaskOutcome) -> dict[str, str]:
    """The corpora's citations that a user wrote, by a BibTeX key. Text without a year is a description."""
    return {
        "corpus-" + re.sub(r"[^A-Za-z0-9]+", "-", name): corpus.citation
        for name, corpus in outcome.corpora.items()
        if corpus.citation and corpus.citation not in references.WORKS and re.search(r"\d{4}", corpus.citation)
    }


def _capitalised(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def _said(systems: list[Settings], describe: Callable[[Settings], str | None]) -> Iterator[str]:
    """Each distinct sentence about the systems once, and marked if it does not hold for them all."""
    sentences = [describe(system) for system in systems]
    for sentence in dict.fromkeys(filter(None, sentences)):
        holds_for_all = sentences.count(sentence) == len(sentences)
        yield sentence if holds_for_all else f"In some systems, {sentence[:1].lower()}{sentence[1:]}"


def _inputs(systems: list[Settings], by_frame: bool) -> Iterator[str]:
    def pooling(system: Settings) -> str | None:
        if by_frame or not feature_set(system["feature_settings"].name).frames:
            return None
        return "The learner saw single frames, and a clip's answer was the mean of theirs."

    from_audio = [system for system in systems if feature_set(system["feature_settings"].name).from_audio]
    yield from _said(from_audio, lambda system: describe_preparation(system["prepare"]))
    yield from _augmenting(from_audio)
    features = [system["feature_settings"] for system in systems]
    described = list(dict.fromkeys(feature_set(settings.name).words(settings) for settings in features))
    if described:
        yield f"{'The inputs were' if len(described) == 1 else 'We compared as inputs'} {'; and '.join(described)}."
    for describe in (pooling, _context, _normalising, _top_features):
        yield from _said(systems, describe)


def _augmenting(systems: list[Settings]) -> Iterator[str]:
    others = [system for system in systems if not learner(system["learner"]).baseline]
    svm_copies = [system["augment"] for system in systems if system not in others]
    if not (0 in svm_copies and any(system["augment"] for system in others)):
        yield from _said(systems, _copies)
        return
    yield from _said(others, _copies)
    yield "The SVM, as the baseline, learnt from the clean clips alone."
    if any(svm_copies):
        yield "It was also trained with copies."


def _copies(system: Settings) -> str:
    if not system["augment"]:
        return "Training clips were not augmented."
    options = {key: value for key, value in system["augment_options"].items() if key != "identity"}
    return describe_copies(system["augment"], AugmentOptions(**options))


def _context(system: Settings) -> str | None:
    if not system["context"]:
        return None
    return f"Each frame was joined with {counted(system['context'], 'neighbour')} on each side."


def _normalising(system: Settings) -> str | None:
    if system["normalise"] == "none":
        return None
    return f"Features were standardised by the unlabelled clips of each {system['normalise']}, in the test set too."


def _top_features(system: Settings) -> str | None:
    if system["top_k"] == "all":
        return None
    return f"Only the top {system['top_k']} features were kept, ranked by boosted stumps inside the training data."


def _resampling(system: Settings) -> str:
    way = SAMPLERS[system["resample"]]
    return "The data were not resampled." if way.keeps_all else f"Training data alone were resampled {way.words}."


def _is_regression(outcome: TaskOutcome) -> bool:
    return outcome.systems[0].splits[0].test.values is not None


def _learner_words(outcome: TaskOutcome, systems: list[Settings]) -> list[str]:
    def words(system: Settings) -> str:
        options = {**system["options"], "learner": system["learner"]}
        seeds = f", combining {system['models']} differently seeded models" if system["models"] > 1 else ""
        return learner(system["learner"]).words(options, _is_regression(outcome)) + seeds

    return list(dict.fromkeys(map(words, systems)))


def _learners(outcome: TaskOutcome, systems: list[Settings]) -> Iterator[str]:
    def class_weights(system: Settings) -> str:
        balanced = system["class_weight"] == "balanced"
        return "Classes were given equal weight in training." if balanced else "Classes were not weighted in training."

    for at, words in enumerate(_learner_words(outcome, systems)):
        yield f"We {'also trained' if at else 'trained'} {words}."
    if not _is_regression(outcome):
        yield from _said(systems, _resampling)
        yield from _said(systems, class_weights)


def _choices(outcome: TaskOutcome, systems: list[Settings]) -> Iterator[str]:
    kinds, metric = [learner(system["learner"]) for system in systems], METRICS[outcome.metric]
    stops = dict.fromkeys(
        f"the number of {kind.stop}" if kind.counts_stops else kind.stop for kind in kinds if kind.stop
    )
    criterion = f"{metric.words} ({metric.title})"
    if stops:
        has_curves = any(kind.stop and kind.counts_stops for kind in kinds)
        smoothed = (
            ", smoothing curves of ten or more points first" if has_curves and outcome.choose == "smoothed" else ""
        )
        yield f"We chose {in_words(stops)} by {criterion} on the development set{smoothed}."
    yield "Each system was then refitted on the training and development sets, and predicted the test set."
    yield from _selection(outcome, sum(not kind.rival for kind in kinds))
    if any(kind.rival for kind in kinds):
        yield "External estimators served for comparison only, and had no part in the headline system."
    if any(system.name == FUSION for system in outcome.systems):
        yield "One more system fused the others' answers, with weights from the development set."


def _deciding(outcome: TaskOutcome, trained: list[Settings]) -> Iterator[str]:
    if outcome.covariates:
        words = _learner_words(outcome, [system for system in trained if not system["feature_settings"]])
        yield from (f"On {in_words(outcome.covariates)} alone we trained {own}." for own in words)
        yield (
            f"The headline system stacked the voice with {in_words(outcome.covariates)}, by the weights with the "
            f"least loss on the development set. It was compared with {in_words(outcome.covariates)} alone, weighted "
            "in the same way."
        )
    if outcome.operating_point:
        name, wanted = outcome.operating_point
        yield f"The operating point was set for a {name} of {100 * wanted:g}%, without the test labels."


def _selection(outcome: TaskOutcome, candidates: int) -> Iterator[str]:
    if candidates < 2:
        return
    if outcome.select == "best":
        yield f"Of the {candidates} systems on the voice, the one with the best development score was selected."
    else:
        yield f"The {candidates} systems on the voice were combined: {weighing.WORDS}."


def _statistics(scores: TaskScores) -> Iterator[str]:
    outcome, metric = scores.outcome, METRICS[scores.headline]
    if outcome.unit == "speaker":
        yield "Each speaker's clips were pooled into one decision, and speakers were scored."
    if outcome.positive is not None:
        yield f"The positive class was {outcome.classes[outcome.positive]}."
    if threshold := threshold_words(scores):
        yield f"The decision threshold was {threshold}."
    scored = scores.of(scores.selected, "test").metrics.get(scores.headline)
    if scored is None:
        yield "The test set's labels gave no score."
        return
    yield f"The headline score is {metric.words} ({metric.title}) on the test set."
    if conditions := [name for name in outcome.systems[0].splits[0].conditions if name in CONDITION_WORDS]:
        degraded = "; ".join(CONDITION_WORDS[name] for name in conditions)
        yield f"The headline system was also tested on degraded clips, with each of: {degraded}."
    if not scored.enough_speakers:
        yield f"With fewer than {FEWEST_SPEAKERS} test speakers, no interval is given."
        return
    resampled = "speakers" if all(clip.speaker for clip in outcome.clips) else "speakers, or recordings if unknown"
    yield f"The {LEVEL:.0%} intervals come from {RESAMPLES} bootstrap resamples of {resampled}, widened by Student's t."
    if len(set(scores.names) - {scores.twin}) > 1:
        items = dict.fromkeys(["speakers", "clips" if scores.scoring.by_frame else f"{scores.scoring.unit}s"])
        yield (
            "Systems were compared by the largest p of paired tests (a t test on those resamples, and sign "
            f"flips of {in_words(items)}), with correction (Holm, 1979)."
        )
    if len(scores.baselines) > 1:
        yield f"Of the {len(scores.baselines)} SVMs, the baseline was the strongest on the test set, {scores.baseline}."
