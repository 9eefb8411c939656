"""Awkward input for the compiled feature sets. Run as a script, it prints a digest of the features of all of it."""

import hashlib

import numpy as np
from naive_compare import nearest, voice

from paraboost.features.sets import FeatureSettings, feature_set

SETS = ("compare", "compare13", "frames141", "egemaps")
RATES = (8000, 8049, 11025, 16000, 22050, 44100, 96000)


def signals(rate, length):
    time = np.arange(length) / rate
    yield "silence", np.zeros(length)
    yield "offset", np.full(length, 0.3)
    yield "full scale", np.ones(length)
    yield "alternating", (-1.0) ** np.arange(length)
    yield "one faint click", (np.arange(length) == length // 2) / 32768
    yield "noise", np.random.default_rng(0).uniform(-1, 1, length)
    yield "voice", voice(length / rate, rate, seed=1)
    yield "voice cut by an offset", np.where(time % 0.1 < 0.06, voice(length / rate, rate, seed=1), 0.1)
    for pitch in (52.5, 100, 615):
        yield f"square at {pitch} Hz", np.where(time * pitch % 1 < 0.5, 1.0, -1.0)
        yield f"sawtooth at {pitch} Hz", time * pitch % 1 - 0.5


def features(name, rate):
    """Each signal's label and features, at lengths around the edges of a frame, a group and a block."""
    settings = FeatureSettings.with_defaults(name, rate)
    window, hop = nearest(feature_set(name).shortest_seconds * rate), nearest(0.01 * rate)
    hops = (1, 2, 3, 4, 7, 8, 40) + (251, 252, 255, 256) * (rate == 8000)
    for length in (window, window + hop - 1, *(window + count * hop for count in hops)):
        for label, samples in signals(rate, length):
            yield f"{label}, {length} samples", feature_set(name).compute(samples.astype(np.float32), settings)


def digest():
    everything = (rows for name in SETS for rate in RATES for _, rows in features(name, rate))
    return hashlib.sha256(b"".join(rows.tobytes() for rows in everything)).hexdigest()


if __name__ == "__main__":
    print(digest())
