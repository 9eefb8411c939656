"""Back-propagation and Adam. BLAS does the products; kernels do everything between them in one pass."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paraboost.core.errors import ParaboostError
from paraboost.kernels.jit import fast_kernel
from paraboost.learners.blocks import cut, sum_over
from paraboost.learners.dnn_layers import layers_of, parameter_count
from paraboost.learners.interface import REGRESSION, Model, Options
from paraboost.learners.outputs import target_arrays
from paraboost.learners.sample import Sample, fit_scaling, standardised

CHUNK_ROWS = 500  # of a batch: a thread's share, whose activations stay in its cache
STEPS_AN_EPOCH, SMALLEST_BATCH, LARGEST_BATCH = 50, 32, 4000  # when no batch size is given
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-7
# Subnormal numbers are slow, so what would decay into them is cut off.
NEGLIGIBLE, LEAST_LOG_ODDS = 1e-30, -25.0


@dataclass(frozen=True)
class Network:
    parameters: np.ndarray
    widths: list[int]
    dropout: float
    loss: str

    def gradient(self, inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Of the examples' weighted losses, summed. A key for each hidden layer decides which units drop out."""
        layers, activations = layers_of(self.parameters, self.widths), [inputs]
        boost, dropped = inputs.dtype.type(1 / (1 - self.dropout)), np.uint32(self.dropout * 2**32)
        for (matrix, biases), key in zip(layers[:-1], keys, strict=True):
            activations.append(activations[-1] @ matrix)
            _activate(activations[-1], biases, boost, dropped, key)
        slopes = _output_slopes(activations[-1] @ layers[-1][0] + layers[-1][1], labels, self.loss) * weights[:, None]
        gradient = np.empty_like(self.parameters)
        gradients = layers_of(gradient, self.widths)
        slopes.sum(axis=0, out=gradients[-1][1])
        for index in reversed(range(len(layers))):
            np.matmul(activations[index].T, slopes, out=gradients[index][0])
            if index:
                slopes = slopes @ layers[index][0].T
                _pass_back(slopes, activations[index], boost, gradients[index - 1][1])
        return gradient


def _output_slopes(margins: np.ndarray, labels: np.ndarray, loss: str) -> np.ndarray:
    """The derivative by the margins of the log loss, or of the squared error: a value's, or the probabilities'."""
    if margins.shape[1] == 1:
        return 2 * (margins - labels[:, None])
    by_class = np.ascontiguousarray(margins.T)  # numpy is slow along a short last axis
    probabilities = np.exp(np.maximum(by_class - by_class.max(axis=0), LEAST_LOG_ODDS))
    probabilities /= probabilities.sum(axis=0)
    errors = probabilities - (labels == np.arange(len(by_class))[:, None])
    if loss == "mse":
        errors = 2 / len(errors) * probabilities * (errors - (errors * probabilities).sum(axis=0))
    return errors.T


class Trainer:
    def __init__(self, sample: Sample, options: Options) -> None:
        self._sample, self._rate, self._random = sample, options["rate"], np.random.default_rng(sample.seed)
        self._drawn = np.repeat(np.arange(len(sample.labels)), sample.repeats)
        self._weights = sample.shares / sample.repeats  # of one repeat
        if sample.classes == REGRESSION:
            self._labels = sample.targets()[0]
        else:
            self._labels, self._weights = sample.labels, self._weights * sample.class_weights[sample.labels]
        self._batch = options["batch"] or min(max(len(self._drawn) // STEPS_AN_EPOCH, SMALLEST_BATCH), LARGEST_BATCH)
        self.scaling = fit_scaling(sample.examples, sample.shares, sample.threads)
        widths = [sample.examples.width, *options["widths"], sample.outputs]
        parameters = np.zeros(parameter_count(widths), np.float32)
        for matrix, _ in layers_of(parameters, widths):
            matrix[:] = self._random.uniform(-1, 1, matrix.shape) * np.sqrt(6 / sum(matrix.shape))  # Glorot's
        self.network = Network(parameters, widths, options["dropout"], options["loss"])
        self._moments, self._steps = np.zeros((2, len(parameters)), np.float32), 0

    def run_epoch(self) -> None:
        order = self._random.permutation(self._drawn)
        for batch in cut(len(order), self._batch):
            gradient = self._gradient(order[batch])
            self._steps += 1
            rate = self._rate * np.sqrt(1 - SQUARE_DECAY**self._steps) / (1 - MEAN_DECAY**self._steps)
            _adam(self.network.parameters, gradient, self._moments[0], self._moments[1], np.float32(rate))

    def _gradient(self, batch: np.ndarray) -> np.ndarray:
        sample, chunks = self._sample, cut(len(batch), CHUNK_ROWS)
        keys = self._random.integers(2**32, size=(len(chunks), len(self.network.widths) - 2), dtype=np.uint32)

        def of_chunk(chunk: slice) -> list[np.ndarray]:
            inputs, labels = standardised(sample.examples.take(batch[chunk]), self.scaling), self._labels[batch[chunk]]
            weights = (self._weights[batch[chunk]] / len(batch)).astype(np.float32)
            return [self.network.gradient(inputs, labels, weights, keys[chunk.start // CHUNK_ROWS])]

        return sum_over(of_chunk, chunks, min(sample.threads, len(chunks)))[0]


def train(sample: Sample, options: Options, stops: Sequence[float]) -> Model:
    trainer, epochs = Trainer(sample, options), round(max(stops))
    kept = np.empty((len(stops), len(trainer.network.parameters)), np.float32)
    for epoch in range(1, epochs + 1):
        trainer.run_epoch()
        if not np.isfinite(trainer.network.parameters).all():
            raise ParaboostError(f"options: dnn: training diverged at the rate {options['rate']}; lower `rate`")
        kept[np.round(stops) == epoch] = trainer.network.parameters
        sample.progress(epoch / epochs)
    widths = np.array(trainer.network.widths, np.int64)
    return (
        trainer.scaling
        | target_arrays(sample.scale)
        | {"stops": np.array(stops, np.float64), "widths": widths, "parameters": kept}
    )


@fast_kernel
def _activate(values: np.ndarray, biases: np.ndarray, boost: float, dropped: int, key: int) -> None:
    """Bias, ReLU and dropout in place. A hash of the position stands in for a generator, so the loop vectorises."""
    rows, units = values.shape
    for row in range(rows):
        line, first = values[row], np.uint32(key + row * units)
        for unit in range(units):
            bits = np.uint32(np.uint32(first + unit) * np.uint32(0x9E3779B1))
            bits = np.uint32((bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
            bits = np.uint32((bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
            value = (line[unit] + biases[unit]) * boost
            line[unit] = value if (value > 0) & (bits >= dropped) else np.float32(0)


@fast_kernel
def _pass_back(slopes: np.ndarray, activations: np.ndarray, boost: float, bias_gradient: np.ndarray) -> None:
    """Take slopes back through dropout and ReLU in place: a unit passed both if its activation is positive."""
    bias_gradient[:] = 0
    for row in range(len(slopes)):
        line, active = slopes[row], activations[row]
        for unit in range(len(line)):
            slope = line[unit] * (boost if active[unit] > 0 else np.float32(0))
            line[unit] = slope
            bias_gradient[unit] += slope


@fast_kernel
def _adam(parameters: np.ndarray, gradient: np.ndarray, means: np.ndarray, squares: np.ndarray, rate: float) -> None:
    for index in range(len(parameters)):
        slope = gradient[index]
        mean = np.float32(MEAN_DECAY) * means[index] + np.float32(1 - MEAN_DECAY) * slope
        square = np.float32(SQUARE_DECAY) * squares[index] + np.float32(1 - SQUARE_DECAY) * slope * slope
        means[index] = mean if abs(mean) > np.float32(NEGLIGIBLE) else np.float32(0)
        squares[index] = square if square > np.float32(NEGLIGIBLE) else np.float32(0)
        parameters[index] -= rate * mean / (np.sqrt(square) + np.float32(EPSILON))
