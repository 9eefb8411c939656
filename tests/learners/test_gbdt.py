import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from toy_training import fitted, margins_of, training_of

from paraboost.learners import gbdt


def graded_problem(classes, rows=400):
    """So few distinct values that any binning keeps them all. Whether the first is missing depends on the class."""
    random = np.random.default_rng(classes)
    labels = np.arange(rows) % classes * (random.uniform(size=rows) < 0.7)
    values = np.round(random.normal(size=(rows, 4)) * 2 + labels[:, None] * [0, 1, -1, 0.5])
    values[random.uniform(size=rows) < 0.1 + 0.5 * (labels == 1), 0] = np.nan
    values[random.uniform(size=rows) < 0.1, 1] = np.nan
    return values.astype(np.float32), labels


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize("classes", [2, 4])
def test_exported_trees_answer_as_scikit_learn_does(classes, balanced):
    values, labels = graded_problem(classes)
    models, stops = fitted("gbdt", training_of(values, labels, balanced=balanced), stages=12, every=5)
    peer = HistGradientBoostingClassifier(max_iter=12, max_depth=3, min_samples_leaf=1, l2_regularization=1.0)
    weights = np.float32(len(labels) / classes / np.bincount(labels))[labels] if balanced else None
    staged = np.array(list(peer.fit(values, labels, weights).staged_decision_function(values)))
    margins = margins_of("gbdt", models, values, stops)[:, 0]
    np.testing.assert_allclose(margins if classes > 2 else margins @ [-1, 1], staged[[4, 9, 11]], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("children", (1, 0), 1),
        ("children", (0, 1), 0),
        ("children", (0, 1), 10**6),
        ("features", 0, 4),
        ("features", 0, -1),
        ("roots", (0, 0), 10**6),
    ],
)
def test_trees_that_loop_or_reach_outside_are_refused(name, place, value):
    (model,), _ = fitted("gbdt", training_of(*graded_problem(3)), stages=2)
    model[name][place] = value
    with pytest.raises(ValueError, match="tree"):
        gbdt.check(model, 4, 3)
