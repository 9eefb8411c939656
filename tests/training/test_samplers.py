import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraboost.learners import samplers
from paraboost.learners.samplers import SAMPLERS, draw_indices, make_rows

MAKERS = [name for name in SAMPLERS if SAMPLERS[name].makes_rows]
class_counts = st.lists(st.integers(1, 30), min_size=2, max_size=5)


def shuffled_labels(counts):
    return np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))


def rows_near_their_label(labels, width=3):
    return (np.random.default_rng(1).uniform(size=(len(labels), width)) + 10 * labels[:, None]).astype(np.float32)


@given(class_counts)
def test_draws_have_the_promised_sizes(counts):
    labels = shuffled_labels(counts)
    expected = {
        "none": counts,
        "under": [min(counts)] * len(counts),
        "over": [max(counts)] * len(counts),
        "background": [min(counts[0], max(counts[1:])), *counts[1:]],
    }
    for name, sizes in expected.items():
        (draw,) = draw_indices(name, labels, [3])
        assert np.bincount(labels[draw]).tolist() == sizes
        assert len(set(draw)) == min(len(labels), len(draw))


def test_each_seed_has_its_own_draw_in_any_batch():
    labels = shuffled_labels([50, 5])
    first, second = draw_indices("under", labels, [1, 2**40])
    assert not np.array_equal(first, second)
    assert np.array_equal(second, draw_indices("under", labels, [2**40])[0])


def test_an_absent_class_stays_absent():
    labels = shuffled_labels([9, 0, 3])
    assert np.bincount(labels[draw_indices("under", labels, [0])[0]]).tolist() == [3, 0, 3]


def test_no_resampling_imports_no_library():
    code = (
        "import sys, numpy; from paraboost.learners.samplers import draw_indices;"
        "draw_indices('none', numpy.array([0, 0, 1]), [0]); sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("block_rows", [7, 4096])
@given(counts=class_counts)
def test_made_rows_are_balanced_and_lie_within_their_class(name, block_rows, counts):
    labels = shuffled_labels(counts)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(samplers, "BLOCK_ROWS", block_rows)
        values, new_labels = make_rows(name, rows_near_their_label(labels), labels, 0, 1)
    assert set(np.bincount(new_labels)) == {max(counts) if name == "smote" else min(counts)}
    assert values.dtype == np.float32
    assert np.abs(values - 10 * new_labels[:, None] - 0.5).max() < 0.501


def test_smote_keeps_the_given_rows_first():
    labels = shuffled_labels([20, 6])
    given_rows = rows_near_their_label(labels)
    values, _ = make_rows("smote", given_rows, labels, 0, 1)
    assert np.array_equal(values[:26], given_rows)
    assert len(np.unique(values, axis=0)) == 40


@pytest.mark.parametrize("name", MAKERS)
def test_made_rows_ignore_units_and_threads(name, monkeypatch):
    monkeypatch.setattr(samplers, "BLOCK_ROWS", 16)
    labels = shuffled_labels([90, 40, 20])
    given_rows, units = rows_near_their_label(labels), np.float32([1, 1024, 1 / 1024])
    values, _ = make_rows(name, given_rows, labels, 0, 1)
    assert np.array_equal(make_rows(name, given_rows * units, labels, 0, 3)[0], values * units)
    assert not np.array_equal(make_rows(name, given_rows, labels, 1, 1)[0], values)


@pytest.mark.parametrize("name", MAKERS)
def test_made_rows_lack_what_their_sources_lack(name):
    labels = shuffled_labels([30, 12, 6])
    given_rows = rows_near_their_label(labels, 4)
    given_rows[:, 0], given_rows[labels == 1, 1], given_rows[:, 2] = np.nan, np.nan, 7
    values, new_labels = make_rows(name, given_rows, labels, 0, 1)
    assert np.isnan(values[:, 0]).all()
    assert np.array_equal(np.isnan(values[:, 1]), new_labels == 1)
    assert (values[:, 2] == 7).all()
