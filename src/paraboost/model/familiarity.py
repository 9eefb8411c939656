"""Telling whether a recording holds the kind of sound that a model was trained on."""

from collections.abc import Mapping
from itertools import chain

import numpy as np

from paraboost.audio.properties import PROPERTIES, SOUND_PROPERTIES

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
