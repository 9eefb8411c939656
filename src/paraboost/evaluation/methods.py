"""A task's methods, in enough detail to repeat the study, with their references.

Kinds of task, feature sets, samplers and learners supply their own words. This module puts them in order.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from paraboost import __version__
from paraboost.audio.degrading import CLEAN, CONDITION_WORDS, describe_augmenting
from paraboost.audio.preparing import describe_preparation
from paraboost.core.latex import escaped, script_advice
from paraboost.core.types import Split
from paraboost.core.words import counted, in_words
from paraboost.corpus.clips import Clip, speakers_of
from paraboost.evaluation import references
from paraboost.evaluation.scores import Scores
from paraboost.evaluation.systems import threshold_words
from paraboost.features.sets import feature_set
from paraboost.learners.samplers import SAMPLERS
from paraboost.learners.table import learner
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import FEWEST_SPEAKERS, LEVEL, RESAMPLES
from paraboost.tasks.kind import Kind
from paraboost.training.combining import WEIGHING_WORDS
from paraboost.training.settings import EXTERNAL, FUSION, SELECTED, System

PROTOCOLS = {
    "partition": "We used a fixed partition, as listed in the table of clips",
    "held_out": "We held out a random fifth of the speakers for testing",
    "speaker": "We used leave-one-speaker-out cross-validation ({folds} folds)",
    "speaker_folds": "We used {folds}-fold cross-validation over speakers",
    "column": "We cross-validated over {folds} fixed folds, as listed in the table of clips",
    "emobox": "We cross-validated over the {folds} speaker folds of EmoBox (Ma et al., 2024)",
    "corpus": "We used leave-one-corpus-out cross-validation ({folds} folds)",
    EXTERNAL: "We tested on {tested}, which played no part in training or in any choice",
}
AT_PAUSES = "at pauses, found by Silero VAD (Silero Team, 2024) and a detector of held vowels"
VARIANTS = {
    "repeat": "We ran the whole task {runs} times, each with another seed; the headline is the first run's.",
    "curve": "For a learning curve, we trained again on fewer speakers: {speakers}.",
    "within": "We also tested within each of {labels}, on its own unseen speakers, {how}.",
    "from": "We also trained on each of {labels} alone, and tested on the other corpora.",
    "internal": "We also tested on unseen speakers of the training corpora.",
}


def write_methods(scores: Scores, folder: Path, variants: Sequence[Scores] = ()) -> tuple[list[str], list[str]]:
    """Write methods.txt, methods.tex and references.bib. Returns the paragraphs and the references."""
    paragraphs = methods(scores, variants)
    works = references.cited(" ".join(paragraphs))
    given = _given_citations(scores)
    listed = [*(work.text() for work in works), *given.values()]
    entries = [work.bibtex() for work in works]
    entries += [references.bibtex_entry("misc", key, {"note": escaped(text)}) for key, text in given.items()]
    latex = "\n\n".join(map(references.with_cite_commands, paragraphs)) + "\n"
    files = {
        "methods.txt": "\n\n".join([*paragraphs, "References", *listed]) + "\n",
        "methods.tex": script_advice(latex) + latex,
        "references.bib": "\n".join(entries),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return paragraphs, listed


def methods(scores: Scores, variants: Sequence[Scores] = ()) -> list[str]:
    """Paragraphs on the data, the inputs, the models and the scores."""
    trained = list(scores.systems.values()) if scores.has_training else []
    systems = [system for system in trained if system.features]  # the others learn from the covariates
    parts: list[Iterable[str]] = [
        [scores.kind.method(scores.study.target), *corpus_sentences(scores), *protocol_sentences(scores)],
        _inputs(systems, scores.kind),
        [*_learners(scores, systems), *_choices(scores, systems), *_deciding(scores, trained)] if systems else [],
        [
            *_statistics(scores),
            *variant_sentences(variants),
            f"We used paraboost {__version__}, seed {scores.task.settings.seed}.",
        ],
    ]
    return list(filter(None, (" ".join(map(_capitalised, sentences)) for sentences in parts)))


def _given_citations(scores: Scores) -> dict[str, str]:
    """The corpora's citations that a user wrote, by a BibTeX key. Text without a year is a description."""
    return {
        "corpus-" + re.sub(r"[^A-Za-z0-9]+", "-", name): corpus.citation
        for name, corpus in scores.study.corpora.items()
        if corpus.citation and corpus.citation not in references.WORKS and re.search(r"\d{4}", corpus.citation)
    }


def _capitalised(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def _said(systems: list[System], describe: Callable[[System], str | None]) -> Iterator[str]:
    """Each distinct sentence about the systems once, and marked if it does not hold for them all."""
    sentences = [describe(system) for system in systems]
    for sentence in dict.fromkeys(filter(None, sentences)):
        holds_for_all = sentences.count(sentence) == len(sentences)
        yield sentence if holds_for_all else f"In some systems, {sentence[:1].lower()}{sentence[1:]}"


def _inputs(systems: list[System], kind: Kind) -> Iterator[str]:
    def pooling(system: System) -> str | None:
        return kind.frames_method if system.features and feature_set(system.features.name).frames else None

    from_audio = [system for system in systems if system.hears_audio]
    yield from _said(from_audio, lambda system: describe_preparation(system.shown("prepare")))
    yield from _augmenting(from_audio)
    features = [system.features for system in systems if system.features]
    described = list(dict.fromkeys(feature_set(settings.name).words(settings) for settings in features))
    if described:
        yield f"{'The inputs were' if len(described) == 1 else 'We compared as inputs'} {'; and '.join(described)}."
    for describe in (pooling, _context, _normalising, _top_features):
        yield from _said(systems, describe)


def _augmenting(systems: list[System]) -> Iterator[str]:
    others = [system for system in systems if not system.baseline]
    svm_augment = [system.augment for system in systems if system not in others]
    if not (0 in svm_augment and any(system.augment for system in others)):
        yield from _said(systems, _augmented)
        return
    yield from _said(others, _augmented)
    yield "The SVM, as the baseline, learnt from the clean clips alone."
    if any(svm_augment):
        yield "It was also trained with copies."


def _augmented(system: System) -> str:
    if not system.augment:
        return "Training clips were not augmented."
    return describe_augmenting(system.augment, system.features_in(system.training_conditions[-1]).augmenting())


def _context(system: System) -> str | None:
    if not system.context:
        return None
    return f"Each frame was joined with {counted(system.context, 'neighbour')} on each side."


def _normalising(system: System) -> str | None:
    if system.normalise == "none":
        return None
    return f"Features were standardised by the unlabelled clips of each {system.normalise}, in the test set too."


def _top_features(system: System) -> str | None:
    if system.top_k is None:
        return None
    return f"Only the top {system.top_k} features were kept, ranked by boosted stumps inside the training data."


def _resampling(system: System) -> str:
    way = SAMPLERS[system.resample]
    return "The data were not resampled." if way.keeps_all else f"Training data alone were resampled {way.words}."


def _learner_words(scores: Scores, systems: list[System]) -> list[str]:
    def words(system: System) -> str:
        seeds = f", combining {system.models} differently seeded models" if system.models > 1 else ""
        return scores.kind.learner_words(system.learner, system.learner_options) + seeds

    return list(dict.fromkeys(map(words, systems)))


def _learners(scores: Scores, systems: list[System]) -> Iterator[str]:
    def class_weights(system: System) -> str:
        balanced = system.class_weight == "balanced"
        return "Classes were given equal weight in training." if balanced else "Classes were not weighted in training."

    for at, words in enumerate(_learner_words(scores, systems)):
        yield f"We {'also trained' if at else 'trained'} {words}."
    if scores.classes:
        yield from _said(systems, _resampling)
    if "class_weight" not in scores.kind.ignored_keys:
        yield from _said(systems, class_weights)


def _choices(scores: Scores, systems: list[System]) -> Iterator[str]:
    kinds, metric = [learner(system.learner) for system in systems], METRICS[scores.headline]
    stops = dict.fromkeys(
        f"the number of {kind.stop}" if kind.counts_stops else kind.stop for kind in kinds if kind.stop
    )
    criterion = f"{metric.words} ({metric.title})"
    if stops:
        has_curves = any(kind.stop and kind.counts_stops for kind in kinds)
        smoothed = (
            ", smoothing curves of ten or more points first" if has_curves and scores.study.choose == "smoothed" else ""
        )
        yield f"We chose {in_words(stops)} by {criterion} on the development set{smoothed}."
    yield "Each system was then refitted on the training and development sets, and predicted the test set."
    yield from _selection(scores, sum(not kind.rival for kind in kinds))
    if any(kind.rival for kind in kinds):
        yield "External estimators served for comparison only, and had no part in the headline system."
    if FUSION in scores.names:
        yield "One more system fused the others' answers, with weights from the development set."


def _deciding(scores: Scores, trained: list[System]) -> Iterator[str]:
    if scores.covariates:
        words = _learner_words(scores, [system for system in trained if not system.features])
        yield from (f"On {in_words(scores.covariates)} alone we trained {learnt}." for learnt in words)
        yield (
            f"The headline system stacked the voice with {in_words(scores.covariates)}, by the weights with the "
            f"least loss on the development set. It was compared with {in_words(scores.covariates)} alone, weighted "
            "in the same way."
        )
    if scores.study.operating_point:
        name, wanted = scores.study.operating_point
        yield f"The operating point was set for a {name} of {100 * wanted:g}%, without the test labels."


def _selection(scores: Scores, candidates: int) -> Iterator[str]:
    if candidates < 2:
        return
    if scores.study.select == "best":
        yield f"Of the {candidates} systems on the voice, the one with the best development score was selected."
    else:
        yield f"The {candidates} systems on the voice were combined: {WEIGHING_WORDS}."


def _statistics(scores: Scores) -> Iterator[str]:
    metric = METRICS[scores.headline]
    if scores.task.settings.unit == "speaker":
        yield "Each speaker's clips were pooled into one decision, and speakers were scored."
    if scores.question.positive is not None:
        yield f"The positive class was {scores.classes[scores.question.positive]}."
    if threshold := threshold_words(scores):
        yield f"The decision threshold was {threshold}."
    scored = scores.metrics(SELECTED, "test").get(scores.headline)
    if scored is None:
        yield "The test set's labels gave no score."
        return
    yield f"The headline score is {metric.words} ({metric.title}) on the test set."
    if conditions := [heading.condition for heading in scores.predictions if heading.condition != CLEAN]:
        degraded = "; ".join(CONDITION_WORDS[name] for name in conditions)
        yield f"The headline system was also tested on degraded clips, with each of: {degraded}."
    if not scored.enough_speakers:
        yield f"With fewer than {FEWEST_SPEAKERS} test speakers, no interval is given."
        return
    resampled = "speakers" if all(clip.speaker for clip in scores.clips) else "speakers, or recordings if unknown"
    yield f"The {LEVEL:.0%} intervals come from {RESAMPLES} bootstrap resamples of {resampled}, widened by Student's t."
    if len(set(scores.names) - {scores.twin}) > 1:
        items = dict.fromkeys(["speakers", f"{scores.clip_word}s"])
        yield (
            "Systems were compared by the largest p of paired tests (a t test on those resamples, and sign "
            f"flips of {in_words(items)}), with correction (Holm, 1979) of all but the planned comparison "
            "of the voice with the SVM."
        )
    if len(scores.baselines) > 1:
        yield f"Of the {len(scores.baselines)} SVMs, the baseline was the strongest on the test set, {scores.baseline}."


def corpus_sentences(scores: Scores) -> Iterator[str]:
    for name, corpus in scores.study.corpora.items():
        clips = [clip for clip in scores.clips if clip.corpus == name or len(scores.study.corpora) == 1]
        cited = f" ({corpus.citation.rstrip('.')})" if corpus.citation else ""
        seconds = sum(clip.seconds for clip in clips)
        audio = f", {_duration(seconds)} of audio analysed at {corpus.rate / 1000:g} kHz" if corpus.rate else ""
        yield f"The corpus {name}{cited} gave {_amount(clips)}{audio}."
        if corpus.segment:
            where = AT_PAUSES if corpus.segment == "pauses" else f"into pieces of {float(corpus.segment):g} s"
            yield f"Its recordings were cut {where}, and each piece took its recording's label."
    if relabel := scores.study.labels.get("relabel"):
        yield f"We counted {in_words([f'{old} as {new}' for old, new in relabel.items()])}."


def _amount(clips: list[Clip]) -> str:
    speakers = speakers_of(clips)
    return counted(len(clips), "clip") + (f" of {counted(len(speakers), 'speaker')}" if speakers else "")


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} hours" if seconds >= 7200 else f"{seconds / 60:.1f} minutes"


def protocol_sentences(scores: Scores) -> Iterator[str]:
    first = scores.splits[0]
    if not first.train:
        yield "We scored a saved model as it was, and made no choice on these data."
        return
    tested = in_words(dict.fromkeys(scores.clips[at].corpus for at in first.test) or ["other corpora"])
    yield PROTOCOLS[scores.study.protocol].format(folds=len(scores.splits), tested=tested) + "."
    apart = all(_speakers_are_apart(scores.clips, split) for split in scores.splits)
    sharing = "shared no speaker" if apart else "may have shared speakers"
    if len(scores.splits) > 1:
        yield (
            f"In each fold, a development set was held out of the training data. The three sets {sharing}, every "
            "choice was made inside the fold, and test predictions were pooled."
        )
    else:
        sizes = in_words([f"{len(clips):,}" for clips in (first.train, first.dev, first.test)])
        yield f"The training, development and test sets ({sizes} clips) {sharing}."


def _speakers_are_apart(clips: list[Clip], split: Split) -> bool:
    sets = [{clips[at].speaker for at in members} for members in (split.train, split.dev, split.test)]
    everyone = set.union(*sets)
    return None not in everyone and sum(map(len, sets)) == len(everyone)


def variant_sentences(variants: Sequence[Scores]) -> Iterator[str]:
    for purpose, sentence in VARIANTS.items():
        if runs := [variant for variant in variants if variant.study.purpose == purpose]:
            speakers = in_words([f"{_speakers_learnt_from(variant):g}" for variant in runs])
            labels = in_words([variant.study.variant for variant in runs])
            how = in_words(dict.fromkeys(_how_split(variant) for variant in runs), "or")
            yield sentence.format(runs=len(runs) + 1, labels=labels, speakers=speakers, how=how)


def _how_split(scores: Scores) -> str:
    return f"by {len(scores.splits)}-fold cross-validation" if len(scores.splits) > 1 else "in one held-out set"


def _speakers_learnt_from(scores: Scores) -> float:
    """In training and dev, averaged over the splits."""
    counts = [len({scores.clips[at].speaker for at in split.train + split.dev}) for split in scores.splits]
    return round(sum(counts) / len(counts), 1)
