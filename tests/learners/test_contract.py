"""What the learner interface promises, for each learner that is not AdaBoost."""

import numpy as np
import pytest
from toy_training import blobs, fitted, margins_of, training_of

from paraboost.core.examples import Examples
from paraboost.learners import blocks
from paraboost.learners.table import load_learner

QUICK = {
    "svm": {"c": (1e-3, 1e-1)},
    "logistic": {"c": (1e-3, 1e-1)},
    "ridge": {"c": (1e-3, 1e-1)},
    "gbdt": {"stages": 10, "every": 5, "rate": 0.3},
    "dnn": {"widths": (32, 16), "epochs": 20, "every": 10, "rate": 0.01},
}
pytestmark = pytest.mark.parametrize("name", QUICK)
shapes = pytest.mark.parametrize(("rows", "width"), [(300, 8), (50, 120)])


def fit(name, *data, stops=None, **training):
    return fitted(name, training_of(*data, **training), stops, **QUICK[name])


def same_bytes(first, second):
    return first.keys() == second.keys() and all(first[key].tobytes() == second[key].tobytes() for key in first)


def spoiled(values, seed):
    values[np.random.default_rng(seed).uniform(size=values.shape) < 0.05] = np.nan
    values[:, 0], values[:, 1] = 3, np.nan
    return values


@shapes
@pytest.mark.parametrize("classes", [2, 4])
def test_learns_despite_missing_values_and_constant_features(name, rows, width, classes):
    (values, labels), (unseen, truth) = (blobs(rows, width, classes, seed, separation=2) for seed in (0, 1))
    models, stops = fit(name, spoiled(values, 0), labels)
    load_learner(name).check(models[0], width, classes)
    margins = margins_of(name, models, spoiled(unseen, 1), stops)
    assert (margins.shape, margins.dtype) == ((2, 1, rows, classes), np.float32)
    assert np.mean(margins[-1, 0].argmax(axis=1) == truth) > 0.8


def test_learns_200_classes(name):
    values, labels = blobs(1200, 8, 200, separation=10)
    models, stops = fit(name, values, labels)
    assert np.mean(margins_of(name, models, values, stops)[-1, 0].argmax(axis=1) == labels) > 0.3


@pytest.mark.parametrize("width", [2, 100])
def test_with_nothing_to_go_on_class_weights_decide(name, width):
    values, labels = np.ones((60, width)), np.repeat([0, 1], [10, 50])
    leanings = []
    for balanced in (False, True):
        models, stops = fit(name, values, labels, balanced=balanced)
        leanings.append(margins_of(name, models, values[:1], stops)[-1, 0, 0] @ [-1, 1])
    assert leanings[0] > 0.3
    assert abs(leanings[1]) < 0.1


def test_wild_values_give_finite_margins(name):
    values, labels = blobs(60, 4, 3)
    values[:, 0] *= 1e30
    models, stops = fit(name, values, labels)
    assert np.isfinite(margins_of(name, models, np.full((1, 4), 3e38) * [[1], [-1], [np.nan]], stops)).all()


@pytest.mark.parametrize(("rows", "width"), [(1300, 8), (300, 320)])
def test_threads_and_batching_change_no_byte(name, rows, width, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_VALUES", 1)
    monkeypatch.setitem(QUICK, "dnn", QUICK["dnn"] | {"batch": 1100})
    values, labels = blobs(rows, width, 3, separation=0.3)
    draws = [np.arange(rows // 2), np.arange(rows)]
    together, stops = fit(name, values, labels, seeds=[4, 5], draws=draws)
    alone, _ = fit(name, values, labels, seeds=[5], draws=draws[1:], threads=3)
    assert same_bytes(together[1], alone[0])
    assert not same_bytes(*together)
    assert np.array_equal(margins_of(name, together, values, stops)[:, 1:], margins_of(name, alone, values, stops, 3))


@shapes
def test_one_stop_alone_is_that_stop_of_the_whole_fit(name, rows, width):
    values, labels = blobs(rows, width, 3, separation=0.5)
    models, stops = fit(name, values, labels)
    for stop, margins in zip(stops, margins_of(name, models, values, stops), strict=True):
        for candidates in (models, fit(name, values, labels, stops=[stop])[0]):
            np.testing.assert_allclose(margins_of(name, candidates, values, [stop])[0], margins, atol=5e-3)


def test_margins_do_not_depend_on_their_company(name, monkeypatch):
    values, labels = blobs(200, 6, 3)
    models, stops = fit(name, values, labels)
    expected = margins_of(name, models, values, stops)[:, :, 7:9]
    monkeypatch.setattr(blocks, "MARGIN_VALUES", 1)
    np.testing.assert_allclose(margins_of(name, models, values[7:9], stops), expected, atol=1e-4)
    assert margins_of(name, models, values[:0], stops).shape == (2, 1, 0, 3)


def test_context_reads_the_neighbours(name):
    values = np.random.default_rng(0).integers(-9, 10, (404, 3)).astype(np.float32)
    examples = Examples(values, np.arange(2, 402), context=2)
    labels = (values[examples.rows + 2, 1] > 0).astype(int)
    models, stops = fit(name, examples, labels)
    margins = margins_of(name, models, examples, stops)
    np.testing.assert_allclose(margins_of(name, models, examples.dense(), stops), margins, atol=1e-5)
    assert np.mean(margins[-1, 0].argmax(axis=1) == labels) > 0.95


@shapes
def test_a_repeated_draw_is_like_repeated_rows(name, rows, width):
    values, labels = blobs(rows, width, 3, separation=0.5)
    values[:, :] = np.round(values / values.std(axis=0))  # few values, so that bins agree
    draw = np.sort(np.random.default_rng(0).integers(rows, size=2 * rows))
    drawn, stops = fit(name, values, labels, draws=[draw])
    copied, _ = fit(name, values[draw], labels[draw])
    np.testing.assert_allclose(
        *(margins_of(name, models, values[draw], stops) for models in (drawn, copied)), atol=0.02
    )


def test_progress_rises_to_one(name):
    shares, everything = [], np.arange(60)
    fit(name, *blobs(60, 4, 2), seeds=[0, 1], draws=[everything] * 2, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_damaged_model_is_refused(name):
    (model,), _ = fit(name, *blobs(60, 4, 3))
    check = load_learner(name).check
    for key, array in model.items():
        damages = [array[..., :-1], array[None], array.astype(np.float16), array * np.nan]
        for damaged in [{other: model[other] for other in model.keys() - {key}}, *(model | {key: d} for d in damages)]:
            with pytest.raises(ValueError):
                check(damaged, 4, 3)
    for width, classes in [(1, 3), (4, 2)]:
        with pytest.raises(ValueError):
            check(model, width, classes)
