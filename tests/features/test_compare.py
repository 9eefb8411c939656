import os
import subprocess
import sys

import edge_signals
import naive_compare as naive
import numpy as np
import pytest

from paraboost.core.errors import ParaboostError
from paraboost.features import compare, frames141
from paraboost.features.naming import compare_names, frames141_names
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.kernels.threads import thread_map

every_set = pytest.mark.parametrize("name", edge_signals.SETS)


def compute(name, samples, rate=16000):
    settings = FeatureSettings.with_defaults(name, rate)
    return feature_set(settings.name).compute(samples, settings)


def test_names_are_distinct():
    assert len(set(compare_names())) == 6373
    assert len(set(frames141_names())) == 141


def test_a_steady_tone_has_its_pitch_and_level():
    time = np.arange(16000) / 16000
    samples = sum(0.1 * np.sin(2 * np.pi * 200 * harmonic * time) for harmonic in range(1, 9))
    settings = FeatureSettings("compare")
    [row] = compare.compute(samples.astype(np.float32), settings)
    values = dict(zip(compare.names(settings), row, strict=True))
    assert values["F0final_sma_amean"] == pytest.approx(200, rel=0.01)
    assert values["F0final_sma_ff0_nnz"] == 1
    assert values["pcm_RMSenergy_sma_quartile2"] == pytest.approx(0.2, rel=1e-3)
    assert values["pcm_fftMag_spectralCentroid_sma_amean"] == pytest.approx(900, rel=0.01)


@pytest.mark.parametrize(("window", "seconds"), [(9, 2.8), (1, 0.3), (4, 0.3), (101, 0.3), (9, 0.025), (5, 0.04)])
def test_frame_features_equal_the_naive_ones(window, seconds):
    samples = naive.voice(seconds, seed=2)
    expected = naive.frames141(samples, window)
    actual = frames141.compute(samples, FeatureSettings("frames141", options={"window": window}))
    scale = abs(expected).max(axis=0) + 0.1
    np.testing.assert_allclose(actual / scale, expected / scale, rtol=0, atol=1e-3)


def test_the_window_is_nine_frames_by_default():
    samples = naive.voice(0.3)
    nine = frames141.compute(samples, FeatureSettings("frames141", options={"window": 9}))
    np.testing.assert_array_equal(frames141.compute(samples, FeatureSettings.with_defaults("frames141")), nine)


@every_set
@pytest.mark.parametrize("rate", edge_signals.RATES)
def test_awkward_input_gives_finite_features(name, rate):
    for label, rows in edge_signals.features(name, rate):
        assert rows.dtype == np.float32
        assert rows.shape[1] == feature_set(name).width
        assert np.isfinite(rows).all(), label


@every_set
def test_less_than_one_window_is_refused(name):
    with pytest.raises(ParaboostError, match="399 samples are too few"):
        compute(name, np.zeros(399, np.float32))


@every_set
def test_samples_past_full_scale_are_clipped(name):
    loud = naive.voice(0.5) * 8
    np.testing.assert_array_equal(compute(name, loud), compute(name, loud.clip(-1, 32767 / 32768)))


@every_set
def test_threads_and_strides_change_nothing(name):
    clips = [naive.voice(0.3 + seed / 3, seed=seed) for seed in range(8)]
    together = thread_map(lambda clip: compute(name, np.repeat(clip, 2)[::2]), clips, threads=4)
    for clip, rows in zip(clips, together, strict=True):
        np.testing.assert_array_equal(rows, compute(name, clip))


@pytest.mark.slow
def test_kernels_stay_in_bounds_and_read_no_unset_memory(tmp_path):
    """Compiles everything again with checks, then runs it with fresh memory set to two different patterns."""
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.check_output([sys.executable, edge_signals.__file__], env=checked | {"MALLOC_PERTURB_": pattern})
        for pattern in ("1", "128")
    )
    assert first == second
