import librosa
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from paraboost.features import mfcc
from paraboost.features.sets import FeatureSettings, feature_set

MFCC = feature_set("mfcc")


def gliding_tone(seconds, rate):
    time = np.arange(round(seconds * rate)) / rate
    tone = sum(np.sin(2 * np.pi * harmonic * (120 + 20 * time) * time) / harmonic for harmonic in range(1, 20))
    return np.float32(0.2 * tone * np.sin(3 * time) ** 2 + np.random.default_rng(0).normal(0, 1e-3, len(time)))


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100])
def test_without_denoising_the_values_are_librosas(rate):
    samples = np.append(gliding_tone(3, rate), np.zeros(rate // 10, np.float32))
    settings = FeatureSettings.with_defaults("mfcc", rate, denoise=False)
    static = librosa.feature.mfcc(
        y=samples, sr=rate, n_mfcc=13, n_mels=24, n_fft=round(rate / 50), hop_length=round(rate / 100), center=False
    )
    expected = np.vstack([static, *(librosa.feature.delta(static, order=order, mode="nearest") for order in (1, 2))])
    np.testing.assert_allclose(MFCC.compute(samples, settings), expected.T, atol=2e-3)
    assert len(set(MFCC.names(settings))) == 39


@given(st.integers(320, 3000), st.sampled_from([0, 1e-30, 1e-4, 1]), st.booleans())
def test_any_clip_gives_a_finite_row_a_hop(length, level, denoise):
    samples = np.float32(np.random.default_rng(length).uniform(-level, level, length))
    rows = MFCC.compute(samples, FeatureSettings.with_defaults("mfcc", denoise=denoise))
    assert (rows.shape, rows.dtype) == ((length // 160 - 1, 39), np.float32)
    assert np.isfinite(rows).all()


def test_blocks_do_not_show(monkeypatch):
    samples, settings = gliding_tone(3, 16000), FeatureSettings.with_defaults("mfcc")
    whole = MFCC.compute(samples, settings)
    monkeypatch.setattr(mfcc, "BLOCK_FRAMES", 7)
    np.testing.assert_allclose(MFCC.compute(samples, settings), whole, atol=2e-3)


def test_padding_with_digital_silence_does_not_hide_the_noise():
    noise = np.float32(np.random.default_rng(0).normal(0, 0.01, 48000))
    bare, padded = (mfcc.noise_power(mfcc.framed(np.pad(noise, pad), 16000)).sum() for pad in (0, 16000))
    assert padded == pytest.approx(bare, rel=0.15)


@pytest.mark.parametrize(("snr_db", "least_gain_db"), [(0, 5), (10, 3)])
def test_subtraction_raises_the_snr_of_real_speech(corpora, snr_db, least_gain_db):
    gains, plain, denoising = [], *(FeatureSettings.with_defaults("mfcc", denoise=on) for on in (False, True))
    for path in sorted((corpora / "emodb" / "audio").iterdir())[::50]:
        clean = soundfile.read(path, dtype="float32")[0]
        noisy = clean + np.float32(np.random.default_rng(0).normal(0, clean.std() / 10 ** (snr_db / 20), len(clean)))
        frames = mfcc.framed(noisy, 16000)
        power = mfcc.power_spectra(frames)
        kept = np.sqrt(mfcc.subtract_noise(power, mfcc.noise_power(frames)) / power).T
        # Features skip the way back to a waveform; the test takes it, to measure the error there.
        framing = {"n_fft": 320, "hop_length": 160, "center": False}
        heard = librosa.istft(librosa.stft(noisy, **framing) * kept, **framing)
        inner = slice(320, len(heard) - 320)
        gains.append(20 * np.log10((noisy - clean)[inner].std() / (heard[inner] - clean[inner]).std()))
        target = MFCC.compute(clean, plain)
        assert np.std(MFCC.compute(noisy, denoising) - target) < np.std(MFCC.compute(noisy, plain) - target)
    assert min(gains) > 0
    assert np.mean(gains) > least_gain_db
