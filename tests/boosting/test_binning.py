import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from paraboost.boosting import binning
from paraboost.boosting.binning import bin_examples
from paraboost.core.examples import Examples

VALUES = st.one_of(st.floats(width=32, allow_infinity=False), st.sampled_from([0.0, 1.0, np.nan]))


def codes_of(binned):
    return binned.codes.ravel()[binned.places[:, None] + binned.starts]


@given(arrays(np.float32, st.tuples(st.integers(1, 300), st.integers(1, 3)), elements=VALUES), st.integers(2, 255))
def test_a_code_counts_the_thresholds_below_its_value(values, max_bins):
    binned = bin_examples(Examples.of(values), max_bins)
    np.testing.assert_array_equal(codes_of(binned), (values[:, :, None] > binned.thresholds).sum(axis=2))
    for column, codes, bins in zip(values.T, codes_of(binned).T, binned.bins, strict=True):
        distinct, used = len(np.unique(column[~np.isnan(column)])), np.unique(codes[codes > 0])
        assert len(used) == min(bins, distinct)
        assert len(used) == distinct if distinct <= max_bins else 2 <= len(used) <= max_bins


def test_neighbouring_floats_are_parted():
    values = np.float32(1) + np.arange(6, dtype=np.float32)[:, None] * np.finfo(np.float32).eps
    assert codes_of(bin_examples(Examples.of(values), 8)).ravel().tolist() == [1, 2, 3, 4, 5, 6]


def test_a_common_value_leaves_the_other_bins_to_the_rest():
    values = np.append(np.zeros(930), np.arange(1, 71))[:, None]
    assert np.bincount(codes_of(bin_examples(Examples.of(values), 8)).ravel()).tolist() == [0, 930, *[10] * 7]


def test_constant_features_are_not_arms():
    values = np.array([[1, np.nan, 1, 1], [1, np.nan, np.nan, 2]])
    assert bin_examples(Examples.of(values), 8).usable.tolist() == [2, 3]


def test_neighbours_are_read_by_offset_and_thresholds_come_from_the_examples_alone(monkeypatch):
    monkeypatch.setattr(binning, "SAMPLE_ROWS", 20)
    values = np.random.default_rng(0).normal(size=(900, 3)).astype(np.float32)
    examples = Examples(values, np.array([700, 5, 6, 5, *range(100, 600, 7)]), context=2)
    binned = bin_examples(examples, 16, threads=2)
    expected = (examples.dense()[:, :, None] > np.tile(binned.thresholds, (5, 1))).sum(axis=2)
    np.testing.assert_array_equal(codes_of(binned), expected)
    np.testing.assert_array_equal(binned.thresholds, bin_examples(Examples.of(values[examples.rows]), 16).thresholds)
