from dataclasses import replace

import numpy as np
import pytest
from toy_training import blobs, fitted, margins_of, options_of, training_of

from paraboost.learners import dnn, dnn_training
from paraboost.learners.dnn_training import Network

WIDTHS = [5, 8, 6, 3]


def dropout_mask(shape, dropout, key):
    mask = np.ones(shape)
    dnn_training._activate(mask, np.zeros(shape[1]), 1 / (1 - dropout), np.uint32(dropout * 2**32), key)
    return mask


def naive_loss(network, values, labels, weights, keys):
    *hidden, (last_matrix, last_biases) = dnn.layers_of(network.parameters, network.widths)
    for (matrix, biases), key in zip(hidden, keys, strict=True):
        values = np.maximum(values @ matrix + biases, 0)
        values *= dropout_mask(values.shape, network.dropout, key)
    odds = np.exp(values @ last_matrix + last_biases)
    probabilities, truth = odds / odds.sum(axis=1, keepdims=True), np.eye(network.widths[-1])[labels]
    if network.loss == "mse":
        return weights @ np.mean((probabilities - truth) ** 2, axis=1)
    return weights @ -np.log(probabilities[truth == 1])


@pytest.mark.parametrize("dropout", [0, 0.3])
@pytest.mark.parametrize("loss", ["mse", "log"])
def test_gradients_match_finite_differences(loss, dropout):
    random = np.random.default_rng(0)
    network = Network(random.normal(0, 0.5, dnn.parameter_count(WIDTHS)), WIDTHS, dropout, loss)
    batch = random.normal(size=(20, 5)), random.integers(3, size=20), random.uniform(size=20), np.uint32([7, 2**31])

    def loss_at(shift):
        return naive_loss(replace(network, parameters=network.parameters + shift), *batch)

    numeric = [(loss_at(shift) - loss_at(-shift)) / 2e-6 for shift in 1e-6 * np.eye(len(network.parameters))]
    np.testing.assert_allclose(network.gradient(*batch), numeric, atol=1e-7)


def test_dropout_is_fair_and_independent():
    first, second = (dropout_mask((2000, 64), 0.2, key) for key in np.uint32([1, 3_000_000_000]))
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert (first == 0).mean(axis=0) == pytest.approx(0.2, abs=0.04)
    assert np.abs(np.corrcoef(np.hstack([first[1:], first[:-1], second[1:]]).T) - np.eye(192)).max() < 0.12


def test_adam_follows_its_paper():
    sample = next(dnn.samples(training_of(*blobs(40, 5, 3))))
    trainer = dnn_training.Trainer(sample, options_of("dnn", widths=(8, 6), batch=40))
    expected, mean, square = trainer.network.parameters.astype(float), 0, 0
    for step, gradient in enumerate(np.random.default_rng(0).normal(size=(20, len(expected))), 1):
        trainer._gradient = lambda _, gradient=gradient: np.float32(gradient)
        trainer.run_epoch()
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected -= 0.001 * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step))
    np.testing.assert_allclose(trainer.network.parameters, expected, atol=1e-5)


@pytest.mark.parametrize("loss", ["mse", "log"])
def test_the_default_network_learns_what_no_line_can_from_few_rows(loss):
    values = np.random.default_rng(0).uniform(-1, 1, (700, 2))
    labels = (values[:, 0] * values[:, 1] > 0).astype(int)
    models, stops = fitted("dnn", training_of(values[:200], labels[:200]), loss=loss)
    assert np.mean(margins_of("dnn", models, values[200:], stops)[-1, 0].argmax(axis=1) == labels[200:]) > 0.9


def test_the_papers_settings_leave_dev_no_choice():
    assert dnn.stops(options_of("dnn", epochs=50, every=50)) == [50]
    assert dnn.stops(options_of("dnn", epochs=12)) == [5, 10, 12]
