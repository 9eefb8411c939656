"""The methods' sentences on the corpora, and on how they were split."""

from collections.abc import Iterator, Sequence

from paraboost.core.types import Split
from paraboost.core.words import counted, in_words
from paraboost.evaluation.outcome import TaskClip, TaskOutcome, Variant

PROTOCOLS = {
    "partition": "We used a fixed partition, as listed in the table of clips",
    "held_out": "We held out a random fifth of the speakers for testing",
    "speaker": "We used leave-one-speaker-out cross-validation ({folds} folds)",
    "speaker_folds": "We used {folds}-fold cross-validation over speakers",
    "column": "We cross-validated over {folds} fixed folds, as listed in the table of clips",
    "emobox": "We cross-validated over the {folds} speaker folds of EmoBox (Ma et al., 2024)",
    "corpus": "We used leave-one-corpus-out cross-validation ({folds} folds)",
    "external": "We tested on {tested}, which played no part in training or in any choice",
}
AT_PAUSES = "at pauses, found by Silero VAD (Silero Team, 2024) and a detector of held vowels"
VARIANTS = {
    "repeat": "We ran the whole task {runs} times, each with another seed; the headline is the first run's.",
    "curve": "For a learning curve, we trained again on fewer speakers: {speakers}.",
    "within": "We also tested within each of {labels}, on its own unseen speakers, {how}.",
    "from": "We also trained on each of {labels} alone, and tested on the other corpora.",
    "internal": "We also tested on unseen speakers of the training corpora.",
}


def corpus_sentences(outcome: TaskOutcome) -> Iterator[str]:
    for name, corpus in outcome.corpora.items():
        clips = [clip for clip in outcome.clips if clip.corpus == name or len(outcome.corpora) == 1]
        cited = f" ({corpus.citation.rstrip('.')})" if corpus.citation else ""
        seconds = sum(clip.seconds for clip in clips)
        audio = f", {_duration(seconds)} of audio analysed at {corpus.rate / 1000:g} kHz" if corpus.rate else ""
        yield f"The corpus {name}{cited} gave {_amount(clips)}{audio}."
        if corpus.segment:
            where = AT_PAUSES if corpus.segment == "pauses" else f"into pieces of {float(corpus.segment):g} s"
            yield f"Its recordings were cut {where}, and each piece took its recording's label."
    if outcome.relabel:
        yield f"We counted {in_words([f'{old} as {new}' for old, new in outcome.relabel.items()])}."


def _amount(clips: list[TaskClip]) -> str:
    speakers = {clip.speaker for clip in clips} - {None}
    return counted(len(clips), "clip") + (f" of {counted(len(speakers), 'speaker')}" if speakers else "")


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} hours" if seconds >= 7200 else f"{seconds / 60:.1f} minutes"


def protocol_sentences(outcome: TaskOutcome) -> Iterator[str]:
    first = outcome.splits[0]
    if not first.train:
        yield "We scored a saved model as it was, and made no choice on these data."
        return
    tested = in_words(dict.fromkeys(outcome.clips[at].corpus for at in first.test) or ["other corpora"])
    yield PROTOCOLS[outcome.protocol].format(folds=len(outcome.splits), tested=tested) + "."
    apart = all(_speakers_are_apart(outcome.clips, split) for split in outcome.splits)
    sharing = "shared no speaker" if apart else "may have shared speakers"
    if len(outcome.splits) > 1:
        yield (
            f"In each fold, a development set was held out of the training data. The three sets {sharing}, every "
            "choice was made inside the fold, and test predictions were pooled."
        )
    else:
        sizes = in_words([f"{len(clips):,}" for clips in (first.train, first.dev, first.test)])
        yield f"The training, development and test sets ({sizes} clips) {sharing}."


def _speakers_are_apart(clips: list[TaskClip], split: Split) -> bool:
    sets = [{clips[at].speaker for at in members} for members in (split.train, split.dev, split.test)]
    everyone = set.union(*sets)
    return None not in everyone and sum(map(len, sets)) == len(everyone)


def variant_sentences(variants: Sequence[Variant]) -> Iterator[str]:
    for purpose, sentence in VARIANTS.items():
        if own := [variant for variant in variants if variant.purpose == purpose]:
            speakers = in_words([f"{_speakers_learnt_from(variant.outcome):g}" for variant in own])
            labels = in_words([variant.label for variant in own])
            how = in_words(dict.fromkeys(_how_split(variant.outcome) for variant in own), "or")
            yield sentence.format(runs=len(own) + 1, labels=labels, speakers=speakers, how=how)


def _how_split(outcome: TaskOutcome) -> str:
    return f"by {len(outcome.splits)}-fold cross-validation" if len(outcome.splits) > 1 else "in one held-out set"


def _speakers_learnt_from(outcome: TaskOutcome) -> float:
    """In training and dev, averaged over the splits."""
    counts = [len({outcome.clips[at].speaker for at in split.train + split.dev}) for split in outcome.splits]
    return round(sum(counts) / len(counts), 1)
