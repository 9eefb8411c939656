import naive_boosting as naive
import numpy as np
import pytest
from scipy.special import expit, softmax
from toy_training import blobs, fitted, margins_of, options_of, training_of

from paraboost.boosting.ensemble import Ensemble
from paraboost.boosting.scoring import logit_scales, staged_margins
from paraboost.core.examples import Examples
from paraboost.learners import boosted

BASES = ["stump", "product", "tree"]


def assert_same(first, second):
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], err_msg=name)


def frames(classes):
    """Only a frame's neighbour at offset -1 tells its class."""
    values, labels = blobs(1500, 4, classes, separation=3)
    values[np.random.default_rng(0).random(values.shape) < 0.05] = np.nan
    rows = np.random.default_rng(1).integers(2, 1498, 700)
    return Examples(values, rows, context=2), labels[rows - 1]


def test_stops_are_every_hundred_rounds_and_the_last():
    assert boosted.stops(options_of("stump", iterations=250)) == [100, 200, 250]
    assert boosted.stops(options_of("stump", iterations=200)) == [100, 200]
    assert boosted.stops(options_of("stump", iterations=7)) == [7]


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize(("classes", "threads"), [(2, 1), (3, 3), (11, 2)])
def test_scoring_by_offset_matches_a_plain_walk_of_the_wide_matrix(base, classes, threads):
    examples, labels = frames(classes)
    (model,), _ = fitted(base, training_of(examples, labels), iterations=230)
    ensemble = Ensemble(**model)
    expected = naive.staged_margins(ensemble, examples.dense())[[0, 119, 229]]
    margins = np.array(list(staged_margins([ensemble], examples, [1, 120, 230], threads)))
    np.testing.assert_allclose(margins[:, 0], expected, atol=2e-4)
    count, removed = boosted.usage(model, 20)
    assert count.sum() == (model["thresholds"] != np.inf).sum()
    assert removed.argmax() in range(4, 8)


@pytest.mark.parametrize("classes", [2, 5])
def test_the_softmax_of_the_logits_is_the_normalised_one_against_all_probability(classes):
    values, labels = blobs(200, 6, classes)
    (model,), stops = fitted("stump", training_of(values, labels), iterations=50)
    margins = naive.staged_margins(Ensemble(**model), values)[-1] * logit_scales(Ensemble(**model), stops)
    odds = expit(2 * (np.hstack([-margins, margins]) if classes == 2 else margins))
    logits = margins_of("stump", [model], values, stops)[0, 0]
    assert logits.dtype == np.float32
    np.testing.assert_allclose(softmax(logits, axis=1), odds / odds.sum(axis=1, keepdims=True), atol=1e-5)


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize("search", ["adaptive", "exp3p"])
def test_a_model_depends_on_neither_threads_nor_its_batch_nor_later_rounds(base, search):
    examples, labels = frames(3)
    draws = [np.random.default_rng(seed).integers(0, 700, 90) for seed in range(3)]
    together = training_of(examples, labels, seeds=[5, 6, 7], draws=draws, threads=2)
    models, _ = fitted(base, together, search=search, iterations=900)
    (alone,), _ = fitted(
        base, training_of(examples, labels, seeds=[6], draws=draws[1:2]), [730], search=search, iterations=900
    )
    assert_same(alone, {name: array[:730] for name, array in models[1].items()})
    assert (models[0]["features"] != models[1]["features"]).any()


def test_labels_outside_a_draw_are_never_seen():
    values, labels = blobs(100, 15, 3)
    changed = np.append(labels[:60], np.roll(labels[60:], 1))
    first, second = (
        fitted("tree", training_of(values, y, draws=[np.arange(60)]), [50])[0][0] for y in (labels, changed)
    )
    assert_same(first, second)


def test_progress_rises_to_one():
    shares = []
    training = training_of(*blobs(40, 5, 2), seeds=[0, 1], draws=[np.arange(40)] * 2, progress=shares.append, threads=2)
    fitted("stump", training, iterations=1000)
    assert shares == sorted(shares)
    assert len(shares) > 2
    assert shares[-1] == 1


def test_no_examples_give_no_logits():
    models, stops = fitted("tree", training_of(*blobs(40, 5, 3)), iterations=5)
    assert margins_of("tree", models, np.zeros((0, 5)), stops).shape == (1, 1, 0, 3)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("features", lambda array: array + 5),
        ("features", lambda array: -1 - array),
        ("features", lambda array: array.astype(np.int64)),
        ("votes", lambda array: array[:, :2]),
        ("thresholds", lambda array: array[1:]),
        ("alphas", lambda array: array * np.nan),
    ],
)
def test_a_damaged_model_is_refused(name, spoil):
    (model,), _ = fitted("tree", training_of(*blobs(40, 5, 3)), iterations=5)
    boosted.check(model, 5, 3)
    with pytest.raises(ValueError, match="booster"):
        boosted.check(model | {name: spoil(model[name])}, 5, 3)
    with pytest.raises(ValueError, match=name):
        boosted.check({key: array for key, array in model.items() if key != name}, 5, 3)
