"""A fully connected ReLU network on standardised inputs, with a softmax output or, for regression, a linear one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval, Len

from paraboost.core.examples import Examples
from paraboost.learners.arrays import check_scaling_and_stops, checked, stop_indices, stops_up_to
from paraboost.learners.blocks import margins_by_stop
from paraboost.learners.dnn_layers import Layers, layers_of, parameter_count
from paraboost.learners.interface import Cost, Count, LearnerKind, Model, Options, Training
from paraboost.learners.outputs import answers_of_all, check_target
from paraboost.learners.sample import samples, standardised

Widths = Annotated[tuple[Annotated[int, Interval(ge=1, le=8192)], ...], Len(1, 32)]


@dataclass(frozen=True)
class DnnOptions:
    widths: Widths = (256, 256, 128, 128, 64, 64, 32)
    dropout: Annotated[float, Interval(ge=0, lt=1)] = 0.2
    loss: Literal["mse", "log"] = "log"
    rate: Annotated[float, Interval(gt=0, le=1)] = 0.001
    epochs: Annotated[int, Interval(ge=1, le=10_000)] = 50
    every: Count = 5  # epochs between the stops; `epochs` or more leaves dev no choice
    batch: Count | None = None  # default: by the number of examples


def _words(options: Options, regression: bool) -> str:
    loss = "the squared error" if regression or options["loss"] == "mse" else "the log loss"
    batches = f" in batches of {options['batch']}" if options["batch"] else ""
    return (
        f"a ReLU network (Raju et al., 2018) with hidden layers of {'-'.join(map(str, options['widths']))} units and "
        f"dropout {options['dropout']:g}, on standardised features, minimising {loss} by Adam at rate "
        f"{options['rate']:g}{batches} for up to {options['epochs']} epochs"
    )


def _cost(options: Options, rows: float, width: int, outputs: int) -> Cost:
    parameters = parameter_count([width, *options["widths"], outputs])
    steps = rows / options["batch"] if options["batch"] else min(rows / 32, 50)  # of Adam, in an epoch
    return Cost(
        options["epochs"] * parameters * (rows * 9e-11 + steps * 2e-9),
        100 + parameters * (len(stops(options)) + 8) * 4e-6,
    )


DNN = LearnerKind(__name__, DnnOptions, "epochs", _words, _cost)


def stops(options: Options) -> list[float]:
    return stops_up_to(options["epochs"], options["every"])


def fit(training: Training, options: Options, stops: Sequence[float]) -> list[Model]:
    from paraboost.learners.dnn_training import train  # numba is slow to import, and prediction needs none

    return [train(sample, options, stops) for sample in samples(training)]


def _forward(layers: Layers, values: np.ndarray) -> np.ndarray:
    for weights, biases in layers[:-1]:
        values = values @ weights
        values += biases
        np.maximum(values, 0, out=values)
    return values @ layers[-1][0] + layers[-1][1]


def logits(models: Sequence[Model], examples: Examples, stops: Sequence[float], threads: int) -> Iterator[np.ndarray]:
    networks = [
        [layers_of(model["parameters"][index], model["widths"].tolist()) for index in stop_indices(model, stops)]
        for model in models
    ]

    def margins(group: slice, block: slice) -> np.ndarray:
        inputs = (standardised(examples.take(block), model) for model in models)
        by_model = [
            [_forward(net, values) for net in nets[group]] for nets, values in zip(networks, inputs, strict=True)
        ]
        return np.swapaxes(by_model, 0, 1)

    widths = models[0]["widths"].tolist()
    shape = len(stops), len(models), len(examples), widths[-1]
    return (answers_of_all(models, at_stop) for at_stop in margins_by_stop(margins, shape, max(widths), threads))


def check(model: Model, width: int, classes: int, stop: float | None = None) -> None:
    widths, outputs = checked(model, "widths", (None,), np.int64).tolist(), check_target(model, classes)
    if len(widths) < 2 or min(widths) < 1 or (widths[0], widths[-1]) != (width, outputs):
        raise ValueError(f"widths must be positive, and lead from {width} features to {outputs} outputs")
    checked(model, "parameters", (check_scaling_and_stops(model, width, stop), parameter_count(widths)))
