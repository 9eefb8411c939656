"""From a clip to one row: the mean and deviation over time of every layer, whichever runtime holds the encoder."""

from typing import Protocol

import numpy as np

SHORTEST_SAMPLES = 400  # one frame of any encoder


class Encoder(Protocol):
    rate: int
    shape: tuple[int, int]  # of what `layers` returns: how many, and their units
    window_samples: int  # the most that it takes at once

    def layers(self, samples: np.ndarray) -> list[np.ndarray]:
        """(frames, units) for the first transformer layer's input and for every layer's output."""


def unit_names(layer: int, units: int) -> list[str]:
    digits = max(3, len(str(units - 1)))
    return [f"layer{layer:02}_{unit:0{digits}}" for unit in range(units)]


def pooled_names(layers: int, units: int) -> list[str]:
    return [
        f"{unit}_{statistic}"
        for layer in range(layers)
        for statistic in ("mean", "std")
        for unit in unit_names(layer, units)
    ]


def as_input(samples: np.ndarray, rate: int, encoder: Encoder) -> np.ndarray:
    """The clip at the encoder's rate, and long enough for one frame."""
    if rate != encoder.rate:
        import soxr

        samples = soxr.resample(samples, rate, encoder.rate)
    return np.pad(samples, (0, max(0, SHORTEST_SAMPLES - len(samples))))


def pooled(samples: np.ndarray, rate: int, encoder: Encoder) -> np.ndarray:
    """Float32 (1, features), in the order of `pooled_names`."""
    samples = as_input(samples, rate, encoder)
    frames, sums = 0, np.zeros(())
    # Equal windows, so that the last is no scrap.
    for window in np.array_split(samples, -(-len(samples) // encoder.window_samples)):
        layers = encoder.layers(window)
        frames += len(layers[0])
        sums = sums + [_sums_and_squares(layer) for layer in layers]
    mean, mean_square = sums[:, 0] / frames, sums[:, 1] / frames
    deviation = np.sqrt(np.maximum(mean_square - np.square(mean), 0))
    return np.stack([mean, deviation], axis=1, dtype=np.float32).reshape(1, -1)


def _sums_and_squares(layer: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values = layer.astype(float)
    return values.sum(axis=0), np.einsum("fu,fu->u", values, values)
