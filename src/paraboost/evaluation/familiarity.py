"""Telling whether a recording holds the kind of sound that a model was trained on."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np

from paraboost.audio.properties import PROPERTIES, SOUND_PROPERTIES
from paraboost.core.words import counted
from paraboost.evaluation.blocks import Weakness
from paraboost.evaluation.scores import Scores
from paraboost.evaluation.shortcuts import Probe, bandwidth_notes, bandwidths, fit_probes
from paraboost.tasks.task import Task

UNFAMILIAR_SHARE = 0.25  # of a set of clips; a few in every hundred familiar ones are taken for unfamiliar
FEWEST_CLIPS = 10  # from fewer, nothing can be said of what is usual
_NAMES = tuple(chain(*SOUND_PROPERTIES.values()))
_COLUMNS = [PROPERTIES.index(name) for name in _NAMES]
_SHRINKAGE = 0.02
_USUAL_SHARE = 0.98  # of new speakers' clips should lie within the limit
_MARGIN_CLIPS = 5  # with few clips the spread and the limit are uncertain, and both are taken to be wider
_FEWEST_SPEAKERS, _FOLDS = 3, 10

Arrays = Mapping[str, np.ndarray]


def fit_familiarity(properties: np.ndarray, speakers: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """The centre and spread of the training clips' sounds. Nothing of a single clip is kept.

    Parameters
    ----------
    properties : (clips, len(PROPERTIES)), from `measure_properties`
    speakers : a number for each clip's speaker; by default every clip has its own

    Returns
    -------
    Arrays for `warning_for`; none if there are too few clips.
    """
    sounds = np.asarray(properties, np.float64)[:, _COLUMNS]
    measured = np.isfinite(sounds).all(axis=1)
    sounds = sounds[measured]
    if len(sounds) < FEWEST_CLIPS:
        return {}
    owners = np.arange(len(sounds))
    if speakers is not None and len(np.unique(speakers[measured])) >= _FEWEST_SPEAKERS:
        owners = np.unique(speakers[measured], return_inverse=True)[1]
    # The limit is for new speakers, so it is set by how far each speaker lies from the others.
    folds = owners % _FOLDS
    distances = [_distances(_fitted(sounds[folds != fold]), sounds[folds == fold]) for fold in np.unique(folds)]
    margin = 1 + _MARGIN_CLIPS / len(sounds) + 1 / (owners.max() + 1)  # few speakers leave it uncertain too
    limit = np.quantile(np.concatenate(distances), _USUAL_SHARE) * margin
    return _fitted(sounds) | {"limit": np.array(limit)}


def check_familiarity(arrays: Arrays) -> None:
    """Raise ValueError unless these arrays could have come from `fit_familiarity`."""
    width = len(_NAMES)
    shapes = {"centre": (width,), "spread": (width,), "whitening": (width, width), "limit": ()}
    if not arrays:
        return
    for name, shape in shapes.items():
        array = arrays.get(name)
        if array is None or array.shape != shape or array.dtype.kind != "f" or not np.isfinite(array).all():
            raise ValueError(f"the familiarity's {name} is not finite numbers of shape {shape}")
    if arrays["spread"].min() <= 0 or arrays["limit"] < 0:
        raise ValueError("the familiarity's spread or limit is impossible")


def warning_for(arrays: Arrays, properties: np.ndarray) -> str:
    """A phrase on how a recording with these properties is unlike the training data; empty if it is familiar."""
    sound = np.asarray(properties, np.float64)[_COLUMNS]
    if not arrays or _distances(arrays, sound[None])[0] <= arrays["limit"]:
        return ""
    oddest = _NAMES[int(np.abs((sound - arrays["centre"]) / arrays["spread"]).argmax())]
    respect = next(words for words, names in SOUND_PROPERTIES.items() if oddest in names)
    return f"unlike the training data, most of all in its {respect}"


def _fitted(sounds: np.ndarray) -> dict[str, np.ndarray]:
    centre, spread = sounds.mean(axis=0), sounds.std(axis=0) + 0.01
    standard = (sounds - centre) / spread
    shrinkage = _SHRINKAGE + _MARGIN_CLIPS / len(sounds)
    covariance = standard.T @ standard / len(sounds) + shrinkage * np.eye(len(_NAMES))
    return {"centre": centre, "spread": spread, "whitening": np.linalg.inv(np.linalg.cholesky(covariance))}


def _distances(arrays: Arrays, sounds: np.ndarray) -> np.ndarray:
    """Mahalanobis distances from the centre."""
    return np.linalg.norm((sounds - arrays["centre"]) / arrays["spread"] @ arrays["whitening"].T, axis=1)


@dataclass(frozen=True)
class TrainingSound:
    """What is kept of the training clips' sound, to set other recordings beside."""

    familiarity: dict[str, np.ndarray]  # empty where nothing can be said
    bandwidths: dict[str, list[float]]
    probes: dict[str, Probe]

    @classmethod
    def of(cls, task: Task, properties: np.ndarray | None) -> "TrainingSound":
        """`properties` has a row for each of the task's clips, unless it has no audio."""
        if properties is None:
            return cls({}, {}, {})
        learnt = task.exported_from()
        corpora = [task.clips[place].corpus for place in learnt]
        familiarity = fit_familiarity(properties[learnt], task.speaker_groups(learnt))
        return cls(familiarity, bandwidths(corpora, properties[learnt]), fit_probes(task, properties, learnt))

    def weaknesses(self, scores: Scores, properties: np.ndarray) -> list[Weakness]:
        """How the corpora differ. Where `scores` has no training set, its clips are set beside these."""
        if scores.has_training:
            return [Weakness("bandwidth", note) for note in bandwidth_notes(self.bandwidths)]
        tested = bandwidths([scores.study.corpus_words(clip.corpus) for clip in scores.clips], properties)
        found = [Weakness("bandwidth", note) for note in bandwidth_notes(self.bandwidths | tested)]
        unfamiliar = Counter(filter(None, (warning_for(self.familiarity, row) for row in properties)))
        if unfamiliar.total() >= UNFAMILIAR_SHARE * len(properties):
            ((commonest, _),) = unfamiliar.most_common(1)
            share = f"{unfamiliar.total():,} of {counted(len(properties), 'clip')}"
            found.append(Weakness("unfamiliar", f"The sound of {share} is {commonest}."))
        return found
