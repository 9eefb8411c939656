"""Against the naive version, and against openSMILE. benchmarks/features.py has the full check on real speech."""

import naive_egemaps as naive
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from naive_compare import voice

from paraboost.features import egemaps
from paraboost.features.acoustics import minimal
from paraboost.features.acoustics.formants import formants
from paraboost.features.acoustics.framing import as_signal
from paraboost.features.acoustics.minimal import DESCRIPTORS, minimal_analyser
from paraboost.features.sets import FeatureSettings

SETTINGS = FeatureSettings("egemaps")
NAMES = egemaps.names(SETTINGS)


def by_name(samples):
    return dict(zip(NAMES, egemaps.compute(samples.astype(np.float32), SETTINGS)[0], strict=True))


def described(samples, rate):
    """The rows of the voice, the others, and the number of undecided frames."""
    rows, lengths, _ = minimal_analyser(rate).describe(as_signal(samples))
    first_spectral = DESCRIPTORS.index("alphaRatio")
    return rows[:first_spectral, : lengths.long], rows[first_spectral:, : lengths.short], lengths.undecided


@pytest.fixture
def oracle():
    pytest.importorskip("opensmile")
    import opensmile_oracle

    return opensmile_oracle


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100])
def test_descriptors_equal_the_naive_ones(rate):
    samples = voice(0.5, rate, seed=3)
    voice_rows, spectral_rows, undecided = described(samples, rate)
    expected, expected_undecided = naive.voice_rows(samples, rate)
    assert undecided == expected_undecided
    assert 15 < np.count_nonzero(expected[0]) < expected.shape[1]
    rows = zip(
        DESCRIPTORS, [*voice_rows, *spectral_rows], [*expected, *naive.spectral_rows(samples, rate)], strict=True
    )
    for name, ours, theirs in rows:
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-3 * abs(theirs).max(), err_msg=name)


@pytest.mark.parametrize("seconds", [1.1, 3])
def test_functionals_equal_the_naive_ones(seconds):
    samples = voice(seconds, seed=1)
    voice_rows, spectral_rows, undecided = described(samples, 16000)
    expected = naive.features(samples, 16000, voice_rows.astype(float), spectral_rows.astype(float), undecided)
    assert by_name(samples) == pytest.approx(dict(zip(NAMES, expected, strict=True)), rel=1e-3, abs=1e-6)


@given(st.integers(0, 10**6), st.integers(1, 20))
def test_formants_are_the_roots_that_numpy_finds(seed, frames):
    random = np.random.default_rng(seed)
    poles = random.uniform(0.3, 0.99, (frames, 5)) * np.exp(1j * random.uniform(0, np.pi, (frames, 5)))
    coefficients = np.array([np.poly([*row, *row.conj(), random.uniform(-1, 1)]).real[1:] for row in poles])
    expected = [naive.formants(row) for row in coefficients]
    np.testing.assert_allclose(formants(coefficients), expected, rtol=1e-4, atol=0.01)


def test_a_silent_frame_has_no_formants():
    assert not formants(np.zeros((1, 11))).any()


def test_spectra_that_were_not_kept_give_the_same_values(monkeypatch):
    samples = voice(6, seed=2)
    kept = by_name(samples)
    monkeypatch.setattr(minimal, "_KEPT_FRAMES", 1)
    assert by_name(samples) == kept


def test_a_steady_tone_has_its_pitch_level_and_harmonics():
    time = np.arange(16000) / 16000
    values = by_name(sum(0.2 / 2**h * np.sin(2 * np.pi * 220 * h * time) for h in range(1, 9)))
    assert values["F0semitoneFrom27.5Hz_sma3nz_amean"] == pytest.approx(36, abs=0.1)
    assert values["equivalentSoundLevel_dBp"] == pytest.approx(10 * np.log10(0.04 / 6), abs=0.05)
    assert values["logRelF0-H1-H2_sma3nz_amean"] == pytest.approx(6.02, abs=0.2)


def test_every_voiced_stretch_of_a_long_recording_counts():
    time = np.arange(200 * 16000) / 16000
    values = by_name((time * 150 % 1 - 0.5) * (time * 6 % 1 < 0.4))
    assert values["VoicedSegmentsPerSec"] == pytest.approx(6, rel=0.01)


def test_names_and_their_order_are_opensmiles(oracle):
    assert oracle.extractor("egemaps").feature_names == NAMES


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("seconds", "rate"), [(1.1, 16000), (3, 16000), (1.1, 8000), (1.1, 44100)])
def test_values_are_opensmiles(oracle, seconds, rate):
    samples = voice(seconds, rate, seed=1)
    ours, theirs = egemaps.compute(samples, FeatureSettings("egemaps", rate)), oracle.values(samples, rate, "egemaps")
    of_formants = np.array([name.startswith(("F1", "F2", "F3", "logRelF0-H1-A3")) for name in NAMES])
    np.testing.assert_allclose(ours[0, ~of_formants], theirs[0, ~of_formants], rtol=2e-3, atol=1e-6)
    np.testing.assert_allclose(ours[0, of_formants], theirs[0, of_formants], rtol=0.1)  # openSMILE's rounding shows


def test_silence_has_opensmiles_values(oracle):
    silence = np.zeros(8000, np.float32)
    expected = oracle.values(silence, 16000, "egemaps")
    np.testing.assert_allclose(egemaps.compute(silence, SETTINGS), expected, rtol=1e-3, atol=1e-6)


def test_values_correlate_with_opensmiles_on_real_speech(oracle, corpora):
    clips = [soundfile.read(path, dtype="float32")[0] for path in sorted((corpora / "emodb").rglob("*.flac"))[::18]]
    ours = np.vstack([egemaps.compute(clip, SETTINGS) for clip in clips])
    theirs = np.vstack([oracle.values(clip, 16000, "egemaps") for clip in clips])
    assert np.sum(oracle.correlations(ours, theirs) >= 0.99) >= 86
