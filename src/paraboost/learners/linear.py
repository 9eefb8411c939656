"""What the linear learners share: the model, and a solver that takes every C at once."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Annotated

import numpy as np
from annotated_types import Interval, Len

from paraboost.core.examples import Examples
from paraboost.learners.arrays import check_scaling_and_stops, checked, stop_indices
from paraboost.learners.blocks import margins_by_stop, row_blocks, sum_over
from paraboost.learners.design import FEW_ROWS, GRAM_ROWS, HELD_VALUES, Design, Spectrum, spectrum_of
from paraboost.learners.interface import Cost, Model, Options
from paraboost.learners.lbfgs import Evaluation, minimise_together
from paraboost.learners.outputs import answers, answers_of_all, check_target, explained, mean_explanation, target_arrays
from paraboost.learners.sample import Sample, fit_scaling, standardised

TOLERANCE = 1e-7  # as a share of the objective
ROUGH_TOLERANCE = 1e-5  # for many examples, where the last digits would take a third of the time

# An error's minimum over C is sharper than an accuracy's: steps of ten would miss it by some 3%.
REGRESSION_OPTIONS = {"c": (3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0)}

# From margins (stops, outputs, rows), the sample's targets (outputs, rows) and C (stops, 1, 1): the
# losses and their first and second derivatives by the margins, each of the margins' shape.
Loss = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]
# From examples and a model's scaling, the dense matrix that its weights apply to.
Transform = Callable[[Examples, Model], np.ndarray]
# From the Gram matrix, (examples, stops * outputs): how much of each example is in each weight vector.
DualSolver = Callable[[np.ndarray, Sample, Sequence[float]], np.ndarray]
Costs = Annotated[tuple[Annotated[float, Interval(ge=1e-12, le=1e6)], ...], Len(1, 50)]


def cost(options: Options, rows: float, width: int, outputs: int) -> Cost:
    held = min(rows * width, HELD_VALUES) * 4e-6
    if rows <= min(width, GRAM_ROWS):
        return Cost(0.02 + rows * width * (2e-8 + rows * 2.2e-11), 20 + held + rows * rows * 16e-6)
    return Cost(0.1 + rows * width * outputs * 2e-8, 300 + held)


def choices_of_c(options: Options) -> str:
    """For the methods paragraph."""
    values = [f"{c:g}" for c in stops(options)]
    return f"C = {values[0]}" if len(values) == 1 else f"C among {', '.join(values[:-1])} and {values[-1]}"


def stops(options: Options) -> list[float]:
    return sorted({float(c) for c in options["c"]})


def design_of(sample: Sample, features: Callable[[Examples], np.ndarray]) -> Design:
    """The intercept is the weight of a last feature that is always one, and is penalised like the others."""

    def block(rows: slice) -> np.ndarray:
        values = features(sample.examples.take(rows))
        return np.concatenate([values, np.ones((len(values), 1), np.float32)], axis=1)

    return Design(block, len(sample.examples), sample.examples.width + 1, sample.threads).held()


def model_of(sample: Sample, scaling: Model, stops: Sequence[float], solution: np.ndarray) -> Model:
    """`solution` has a row for each column of the design, and a column for each class of each stop."""
    weights = solution.T.reshape(len(stops), -1, len(solution))
    return (
        scaling
        | target_arrays(sample.scale)
        | {
            "stops": np.array(stops, np.float64),
            "weights": weights[..., :-1].astype(np.float32, order="C"),
            "intercepts": weights[..., -1].astype(np.float32, order="C"),
        }
    )


def fit_standardised(sample: Sample, stops: Sequence[float], loss: Loss, solve_dual: DualSolver) -> Model:
    """A model on plainly standardised features, found through the Gram matrix where that is quicker."""
    scaling = fit_scaling(sample.examples, sample.shares, sample.threads)
    design = design_of(sample, partial(standardised, scaling=scaling))
    if design.suits_gram:
        solution = design.combine(solve_dual(design.gram(), sample, stops))
    else:
        solution = solve(design, spectrum_of(design, sample.weights), sample, loss, stops)
    return model_of(sample, scaling, stops, solution)


def solve(design: Design, spectrum: Spectrum, sample: Sample, loss: Loss, stops: Sequence[float]) -> np.ndarray:
    """(design's width, stops * classes): the weights that minimise |weights|^2 / 2 + C * sum of weighted losses."""
    weights = sample.weights
    blocks = row_blocks(design.rows, max(design.width, len(stops) * sample.outputs))
    total_weight = weights.sum(dtype=np.float64) * sample.outputs

    def evaluate(points: dict[int, np.ndarray]) -> list[Evaluation]:
        stacked = np.concatenate([point.T for point in points.values()], dtype=np.float32)
        costs = np.array([stops[index] for index in points], np.float32)[:, None, None]

        def sums(block: slice) -> list[np.ndarray]:
            values = design.block(block)
            margins = (stacked @ values.T).reshape(len(points), sample.outputs, -1)
            losses, slopes, bends = loss(margins, sample.targets(block), costs)
            gradients = (slopes * weights[block]).reshape(len(stacked), -1) @ values
            totals = [part.sum(axis=1).astype(np.float64) @ weights[block] for part in (losses, bends)]
            return [*totals, gradients.reshape(len(points), sample.outputs, -1).astype(np.float64)]

        return [
            Evaluation(
                value=np.vdot(point, point) / 2 + stops[index] * value,
                gradient=point + stops[index] * gradient.T,
                precondition=partial(spectrum.solve, stops[index] * bend / total_weight),
            )
            for (index, point), value, bend, gradient in zip(
                points.items(), *sum_over(sums, blocks, design.threads), strict=True
            )
        ]

    starts = [np.zeros((design.width, sample.outputs)) for _ in stops]
    tolerance = TOLERANCE if design.rows <= FEW_ROWS else ROUGH_TOLERANCE
    return np.concatenate(minimise_together(evaluate, starts, sample.progress, tolerance), axis=1)


def logits(
    transform: Transform, models: Sequence[Model], examples: Examples, stops: Sequence[float], threads: int
) -> Iterator[np.ndarray]:
    kept = [stop_indices(model, stops) for model in models]
    weights = np.stack([model["weights"][at] for model, at in zip(models, kept, strict=True)])
    intercepts = np.stack([model["intercepts"][at] for model, at in zip(models, kept, strict=True)], axis=1)
    classes = intercepts.shape[-1]

    def margins(group: slice, block: slice) -> np.ndarray:
        products = [
            transform(examples.take(block), model) @ model_weights[group].reshape(-1, examples.width).T
            for model, model_weights in zip(models, weights, strict=True)
        ]
        by_stop = np.reshape(products, (len(models), block.stop - block.start, -1, classes)).transpose(2, 0, 1, 3)
        return by_stop + intercepts[group, :, None]

    shape = len(stops), len(models), len(examples), classes
    return map(partial(answers_of_all, models), margins_by_stop(margins, shape, examples.width, threads))


def contributions(
    transform: Transform, models: Sequence[Model], examples: Examples, stop: float
) -> tuple[np.ndarray, np.ndarray]:
    """A feature's part is its weight times its standardised value, so the base is the answer at the training mean."""

    def of_model(model: Model) -> tuple[np.ndarray, np.ndarray]:
        (at,) = stop_indices(model, [stop])
        parts = transform(examples, model)[:, :, None] * model["weights"][at].T.astype(np.float64)
        return explained(partial(answers, model), parts, model["intercepts"][at].astype(np.float64))

    return mean_explanation(map(of_model, models))


def check(model: Model, width: int, classes: int, stop: float | None = None) -> None:
    stops, outputs = check_scaling_and_stops(model, width, stop), check_target(model, classes)
    checked(model, "weights", (stops, outputs, width))
    checked(model, "intercepts", (stops, outputs))
