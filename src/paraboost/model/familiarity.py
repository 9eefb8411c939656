"""Telling whether a recording holds the kind of sound that a model was trained on."""

from collections.abc import Mapping
from itertools import chain

import numpy as np

from paraboost.audio.properties import PROPERTIES, SOUND_PROPERTIES

FEWEST_CLIPS = 10  # from fewer, nothing can be said of what is usual
_NAMES = tuple(chain(*SOUND_PROPERTIES.values()))
_COLUMNS = [PROPERTIES.index(name) for name in _NAMES]
_SHRINKAGE = 0.02
_USUAL_SHARE = 0.98  # of the training clips lie within the usual distance
_MARGIN = 1.05  # new speakers lie farther out than those that the spread was measured on

Arrays = Mapping[str, np.ndarray]


def fit_familiarity(properties: np.ndarray) -> dict[str, np.ndarray]:
    """The centre and spread of the training clips' sounds. Nothing of a single clip is kept.

    Parameters
    ----------
    properties : (clips, len(PROPERTIES)), from `measure_properties`

    Returns
    -------
    Arrays for `warning_for`; none if there are too few clips.
    """
    sounds = np.asarray(properties, np.float64)[:, _COLUMNS]
    sounds = sounds[np.isfinite(sounds).all(axis=1)]
    if len(sounds) < FEWEST_CLIPS:
        return {}
    few = len(_NAMES) / len(sounds)  # with few clips the spread is uncertain, and is taken to be wider
    centre, spread = sounds.mean(axis=0), sounds.std(axis=0) + 0.01
    standard = (sounds - centre) / spread
    covariance = standard.T @ standard / len(sounds) + (_SHRINKAGE + few / 4) * np.eye(len(_NAMES))
    arrays = {"centre": centre, "spread": spread, "whitening": np.linalg.inv(np.linalg.cholesky(covariance))}
    usual = np.quantile(_distances(arrays, sounds), _USUAL_SHARE)
    return arrays | {"limit": np.array(usual * (_MARGIN + 2 * few))}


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


def _distances(arrays: Arrays, sounds: np.ndarray) -> np.ndarray:
    """Mahalanobis distances from the centre."""
    return np.linalg.norm((sounds - arrays["centre"]) / arrays["spread"] @ arrays["whitening"].T, axis=1)
