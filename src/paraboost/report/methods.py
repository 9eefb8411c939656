"""A methods paragraph that describes what ran, with its references."""

import re
from collections.abc import Iterator

from paraboost.boosting.settings import BoostingSettings
from paraboost.evaluation.intervals import FEWEST_SPEAKERS, RESAMPLES
from paraboost.evaluation.outcome import TaskOutcome
from paraboost.evaluation.scoring import TaskScores
from paraboost.features.embeddings import EMBEDDING_PREFIX
from paraboost.learners.table import LEARNERS
from paraboost.report.systems import METRICS, counted, in_words, trained, values_of

# By the citation as the text gives it.
REFERENCES = {
    "Auer et al., 2002": "Auer, P., Cesa-Bianchi, N., Freund, Y. and Schapire, R. E. (2002). The nonstochastic "
    "multiarmed bandit problem. SIAM Journal on Computing 32(1), 48-77.",
    "Chawla et al., 2002": "Chawla, N. V., Bowyer, K. W., Hall, L. O. and Kegelmeyer, W. P. (2002). SMOTE: synthetic "
    "minority over-sampling technique. Journal of Artificial Intelligence Research 16, 321-357.",
    "Friedman, 2001": "Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine. Annals of "
    "Statistics 29(5), 1189-1232.",
    "Gosztolya et al., 2013": "Gosztolya, G., Busa-Fekete, R. and Tóth, L. (2013). Detecting autism, emotions and "
    "social signals using AdaBoost. Proc. Interspeech.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics 6(2), 65-70.",
    "Raju et al., 2018": "Raju, Jain, Gurugubelli and Vuppala (2018). Proc. Workshop on Speech, Music and Mind. "
    "doi:10.21437/SMM.2018-2.",
    "Schapire and Singer, 1999": "Schapire, R. E. and Singer, Y. (1999). Improved boosting algorithms using "
    "confidence-rated predictions. Machine Learning 37(3), 297-336.",
    "Schuller et al., 2013": "Schuller, B., Steidl, S., Batliner, A. et al. (2013). The INTERSPEECH 2013 Computational "
    "Paralinguistics Challenge: social signals, conflict, emotion, autism. Proc. Interspeech.",
}
# Fields in braces are settings or options, and list every value that ran.
FEATURES = {
    "compare": "the 6373 ComParE features (Schuller et al., 2013) in their 2016 revision, computed by paraboost",
    "compare13": "the 6373 ComParE 2013 features (Schuller et al., 2013), computed by paraboost",
    "frames141": "the 141 frame features of ComParE 2013 (Schuller et al., 2013), computed by paraboost",
    "mfcc": "13 MFCCs with their first and second derivatives, every 10 ms",
    "files": "features supplied in files",
}
SAMPLERS = {
    "none": "not at all",
    "under": "by random under-sampling",
    "over": "by random over-sampling",
    "centroids": "to cluster centroids",
    "smote": "by SMOTE (Chawla et al., 2002)",
    "background": "by thinning the background to the size of the largest event class",
}
CLASSIFIERS = {
    "stump": "decision stumps",
    "product": "products of {terms} stumps",
    "tree": "trees of {leaves} leaves",
    "svm": "a linear SVM on standardised features",
    "logistic": "logistic regression on standardised, clipped and relevance-weighted features, its margins penalised",
    "gbdt": "gradient-boosted trees (Friedman, 2001) of depth {depth}, at rate {rate}, for up to {stages} stages",
    "dnn": "a ReLU network (Raju et al., 2018) with hidden layers of {widths} units, dropout {dropout} and {loss} "
    "loss, trained by Adam for up to {epochs} epochs",
}
SEARCHES = {
    "adaptive": "drawn by an adaptive bandit",
    "exp3p": "drawn by EXP3.P (Auer et al., 2002)",
    "uniform": "drawn uniformly",
}


def _ran(outcome: TaskOutcome, learners: list[str], key: str) -> list[object]:
    """The distinct values that a setting or option took in these learners' systems."""
    settings = [system.settings for system in trained(outcome) if system.settings["learner"] in learners]
    values = [one[key] if key in one else one["options"][key] for one in settings]
    return list(
        dict.fromkeys("-".join(map(str, value)) if isinstance(value, list | tuple) else value for value in values)
    )


def _filled(text: str, outcome: TaskOutcome, learners: list[str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda field: in_words(_ran(outcome, learners, field[1]), "or"), text)


def _data(outcome: TaskOutcome) -> Iterator[str]:
    speakers = {clip.speaker for clip in outcome.clips} - {None}
    corpus = counted(len(outcome.clips), "clip") + (f" from {counted(len(speakers), 'speaker')}" if speakers else "")
    target, classes = outcome.target, counted(len(outcome.classes), "class")
    yield {
        "classes": f"We classified {target[0]} ({classes}) in {corpus}.",
        "two_steps": f"We classified {target[-1]} ({classes}) in {corpus} in two steps: one model separated "
        f"{outcome.classes[0]} from the rest, and a second, trained on the rest alone, sorted those.",
        "numeric": f"We classified {target[0]} about a threshold of {outcome.threshold or 0:g} in {corpus}, and mapped "
        "the classifier's margin to the target's scale on the development set.",
        "frames": f"We labelled every 10 ms frame of {corpus} as one of {classes}, background included, and smoothed "
        "the posteriors over time with a width chosen on the development set.",
    }[outcome.kind]
    apart = all(clip.speaker for clip in outcome.clips) and all(
        sum(map(len, sets)) == len(set.union(*sets))
        for split in outcome.splits
        for sets in [[{outcome.clips[at].speaker for at in clips} for clips in (split.train, split.dev, split.test)]]
    )
    sharing, first = "shared no speaker" if apart else "may have shared speakers", outcome.splits[0]
    if len(outcome.splits) > 1:
        yield (
            f"In each of {len(outcome.splits)} folds the training, development and test sets {sharing}; every choice "
            "was made inside the fold, and test predictions were pooled."
        )
    else:
        sizes = in_words([f"{len(clips):,}" for clips in (first.train, first.dev, first.test)])
        yield f"The training, development and test sets ({sizes} clips) {sharing}."


def _inputs(outcome: TaskOutcome) -> Iterator[str]:
    def some(key: str) -> str:
        return "In some systems, " if len(values_of(outcome, key)) > 1 else ""

    described = [
        FEATURES.get(name, f"the time-pooled activations of every layer of {name.removeprefix(EMBEDDING_PREFIX)}")
        for name in values_of(outcome, "features")
    ]
    yield f"The inputs were {'; or '.join(described)}."
    mfcc = [system.settings for system in trained(outcome) if system.settings["features"] == "mfcc"]
    if any(denoised := [settings.get("feature_options", {}).get("denoise") for settings in mfcc]):
        yield f"{'' if all(denoised) else 'In some systems, '}noise was spectrally subtracted before the MFCCs."
    if outcome.kind != "frames" and (mfcc or "frames141" in values_of(outcome, "features")):
        yield "With frame features the learner saw single frames, and a clip's probabilities were the mean of theirs."
    if any(contexts := values_of(outcome, "context")):
        yield f"Each frame was joined with {in_words(contexts, 'or')} neighbours on each side."
    if "speaker" in values_of(outcome, "normalise"):
        yield f"{some('normalise')}features were standardised by each speaker's own unlabelled clips, in test too."
    if kept := [k for k in values_of(outcome, "top_k") if k != "all"]:
        yield f"{some('top_k')}only the top {in_words(kept, 'or')} features were kept, ranked inside the training data."
    if (samplers := values_of(outcome, "resample")) != ["none"]:
        ways = [SAMPLERS.get(name, f"by {name}") for name in sorted(samplers, key=lambda name: name == "none")]
        yield f"Training data alone were resampled {in_words(ways, 'or')}."
    if "balanced" in values_of(outcome, "class_weight"):
        yield f"{some('class_weight')}classes were given equal weight in training."


def _departures(outcome: TaskOutcome, boosted: list[str]) -> Iterator[str]:
    """Where the booster that ran is not the published one."""
    systems = [one.settings for one in outcome.systems if one.settings["learner"] in boosted]
    ran = [(BoostingSettings(**system["options"]), system["learner"]) for system in systems]
    for text, used in (
        ("base learners cast real-valued votes.", [settings.real_votes for settings, _ in ran]),
        ("steps were shrunk.", [settings.step(base) < 1 for settings, base in ran]),
        ("thresholds were drawn at random, not searched.", [settings.draws_cuts(base) for settings, base in ran]),
        ("boosting ran on class-balanced bags.", [system["class_weight"] == "balanced" for system in systems]),
    ):
        if any(used):
            yield text if all(used) else f"In some systems, {text}"


def _learners(outcome: TaskOutcome) -> Iterator[str]:
    names = values_of(outcome, "learner")
    described = {name: _filled(CLASSIFIERS.get(name, name), outcome, [name]) for name in names}
    boosted = [name for name in names if LEARNERS[name].boosted]
    if boosted:
        searches = [
            f"{{arms}} features {SEARCHES[str(search)]}" if search in SEARCHES else "all features"
            for search in _ran(outcome, boosted, "search")
        ]
        text = (
            "We trained AdaBoost.MH (Schapire and Singer, 1999; Gosztolya et al., 2013) on "
            f"{in_words([described[name] for name in boosted])} for up to {{iterations}} rounds, searching "
            f"{in_words(searches, 'or')} for each decision"
        )
        voted = _ran(outcome, boosted, "models") != [1]
        yield _filled(text + ", and combined {models} differently seeded models" * voted + ".", outcome, boosted)
        yield from _departures(outcome, boosted)
    if others := [described[name] for name in names if name not in boosted]:
        yield f"We {'also ' * bool(boosted)}trained {'; and '.join(others)}."
    if len(trained(outcome)) < len(outcome.systems):
        yield "One more system fused the others' probabilities, with weights from the development set."


def _evaluation(scores: TaskScores) -> Iterator[str]:
    outcome = scores.outcome
    stops = dict.fromkeys(LEARNERS[name].stop for name in values_of(outcome, "learner"))
    chosen = [stop if stop == "C" else f"the number of {stop}" for stop in stops]
    chosen += [f"the best of {len(outcome.systems)} systems"] * (len(outcome.systems) > 1)
    metric = "the mean AUC of the event classes" if scores.headline == "uaauc" else "unweighted average recall"
    yield (
        f"We chose {in_words(chosen)} by {metric} ({METRICS[scores.headline]}) on the development set, then refitted "
        "on the training and development sets to predict the test set."
    )
    scored = scores.of(scores.selected, "test").metrics.get(scores.headline)
    if scored and scored.enough_speakers:
        resampled = "speakers" if all(clip.speaker for clip in outcome.clips) else "speakers, or recordings if unknown"
        yield f"The 95% intervals come from {RESAMPLES} bootstrap resamples of {resampled}, widened by Student's t."
        if len(outcome.systems) > 1:
            yield "Systems were compared by paired tests on those resamples, with correction (Holm, 1979)."
    elif scored:
        yield f"With fewer than {FEWEST_SPEAKERS} test speakers, no interval is given."


def methods(scores: TaskScores) -> tuple[str, list[str]]:
    """The paragraph, and the works that it cites."""
    outcome = scores.outcome
    sentences = [*_data(outcome), *_inputs(outcome), *_learners(outcome), *_evaluation(scores)]
    paragraph = " ".join(sentence[0].upper() + sentence[1:] for sentence in sentences)
    return paragraph, [reference for citation, reference in REFERENCES.items() if citation in paragraph]
