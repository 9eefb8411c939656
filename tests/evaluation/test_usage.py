import pickle

import numpy as np
import pytest

from paraboost.evaluation.usage import summarise_usage


def summarise(removed, chance, names, context=0):
    removed, chance = np.array(removed, float), np.array(chance, float).reshape(-1, len(removed[0]))
    return summarise_usage("stump", list(names), context, removed > 0, removed, chance > 0, chance)


def test_importance_stability_and_chance():
    usage = pickle.loads(pickle.dumps(summarise([[6, 4, 0, 0], [80, 0, 20, 0]], [[1, 1, 1, 1], [0, 0, 9, 9]], "wxyz")))
    assert usage.count.tolist() == [2, 1, 1, 0]
    assert usage.importance == pytest.approx([0.7, 0.2, 0.1, 0])
    assert usage.chance == pytest.approx((0.25 + 0.5) / 2)
    assert usage.stability.tolist() == [1, 0.5, 0, 0]
    assert usage.passing == (1.5, 1)
    assert usage.top() == [0, 1, 2]


def test_features_are_ordered_by_offset_and_described_once():
    usage = summarise([[0, 1, 0, 2, 3, 4]], [], "xy", context=1)
    assert [(usage.name(at), usage.offset(at)) for at in usage.ranking()[:3]] == [("y", 1), ("x", 1), ("y", 0)]
    assert usage.by_offset(usage.count).tolist() == [[0, 0, 1], [1, 1, 1]]
    assert usage.top() == [5, 4]
    assert np.isnan([usage.chance, *usage.stability]).all()


def test_about_one_useless_feature_in_a_hundred_beats_chance():
    removed = np.random.default_rng(0).exponential(size=(4, 5000))
    usage = summarise(removed[:1], removed[1:], map(str, range(5000)))
    assert np.mean(usage.importance > usage.chance) == pytest.approx(0.01, abs=0.004)
