import naive_compare as naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraboost.features.acoustics.contours import deltas, smooth, voiced_deltas
from paraboost.features.acoustics.descriptors import DESCRIPTORS, analyser
from paraboost.features.acoustics.fourier import forward, inverse, transform
from paraboost.features.acoustics.framing import BLOCK_FRAMES, as_signal, blocks, framing
from paraboost.features.acoustics.lanes import LANES
from paraboost.features.acoustics.viterbi import track_pitch

RATES = [8000, 11025, 16000, 44100]


def describe(samples, rate, is13=False):
    out = np.empty((len(DESCRIPTORS), analyser(rate).width(samples)), np.float32)
    return out, analyser(rate).describe(as_signal(samples), out, is13=is13)


def assert_rows_close(actual, expected, tolerance=1e-4):
    scale = abs(np.asarray(expected)).max(axis=1, keepdims=True) + 1e-30
    np.testing.assert_allclose(actual / scale, expected / scale, rtol=0, atol=tolerance)


def by_frame(spectra, groups):
    return spectra.reshape(groups, -1, LANES).transpose(0, 2, 1).reshape(groups * LANES, -1)


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000, 96000])
@pytest.mark.parametrize("seconds", [0.02, 0.06])
def test_transforms_equal_numpys(rate, seconds):
    samples, frames = naive.voice(0.2, rate), framing(rate, seconds)
    expected, _ = naive.spectra(naive.frames(samples, rate, seconds) * frames.window, seconds)
    [(_, groups, block)] = blocks(as_signal(samples), frames.hop, len(expected))
    spectra = transform(block, forward(frames), groups)
    assert_rows_close(by_frame(spectra, groups)[: len(expected)], expected, 1e-6)
    lagged = by_frame(transform(spectra, inverse(frames.fft_size), groups), groups)
    assert_rows_close(lagged[: len(expected)], np.fft.irfft(expected)[:, : expected.shape[1]], 1e-5)


@pytest.mark.parametrize("rate", RATES)
def test_spectral_descriptors_equal_the_naive_ones_across_a_block_edge(rate):
    samples = naive.voice((BLOCK_FRAMES + 20) / 100, rate)
    rows, lengths = describe(samples, rate)
    frames = naive.frames(samples, rate, 0.02)
    magnitudes, hertz = naive.spectra(frames * np.hamming(frames.shape[1]), 0.02)
    bands, centres = naive.mel_bands(magnitudes**2, hertz, 20)
    plain, filtered = naive.auditory(bands, centres)
    shapes = [naive.shape(row, magnitudes[max(0, frame - 1)], hertz) for frame, row in enumerate(magnitudes)]
    energies = [plain.mean(axis=1), filtered.mean(axis=1), np.sqrt((frames**2).mean(axis=1))]
    assert_rows_close(rows[6:9, : lengths.short], energies)
    assert_rows_close(rows[9:10, : lengths.long], [naive.zero_crossings(naive.frames(samples, rate, 0.06))])
    assert_rows_close(rows[10:, : lengths.short], [*filtered.T, *np.transpose(shapes), *naive.mfcc(bands, 14)], 1e-3)


@pytest.mark.parametrize("rate", RATES)
def test_pitch_and_voicing_equal_the_naive_ones(rate):
    samples = naive.voice(0.7, rate, seed=rate)
    samples[-rate // 10 :] /= 200  # under the gate
    rows, lengths = describe(samples, rate)
    frames = naive.frames(samples, rate, 0.06)
    frames = frames * naive.gaussian(frames.shape[1])
    magnitudes, hertz = naive.spectra(frames, 0.06)
    track, undecided = naive.viterbi([naive.candidates(row, hertz) for row in magnitudes])
    expected = np.transpose(track) * (np.sqrt((frames**2).mean(axis=1)) > 0.001)
    assert 0.2 < np.mean(expected[0] > 0) < 0.9
    assert_rows_close(rows[:2, : lengths.long], expected)
    assert lengths.undecided == undecided


@given(st.integers(0, 10**6), st.integers(1, 60))
def test_the_pitch_track_is_the_naive_one_on_close_rivals(seed, frames):
    random = np.random.default_rng(seed)
    filled = np.arange(6) < random.choice([0, 2, 4, 5, 6, 6, 6], (frames, 1))
    pitches = (random.uniform(62, 520) * random.uniform(0.85, 1.18, (frames, 6)) * filled).astype(np.float32)
    voicings = (random.uniform(0.55, 0.9, (frames, 6)) * filled).astype(np.float32)
    out = np.empty((2, frames), np.float32)
    undecided = track_pitch(pitches, voicings, np.ones(frames, np.float32), out)
    track, expected = naive.viterbi(np.stack([pitches, voicings], axis=2).tolist())
    np.testing.assert_array_equal(out.T, track)
    assert undecided == expected


@pytest.mark.parametrize(("rate", "is13"), [(8000, False), (11025, False), (16000, False), (16000, True)])
def test_voice_quality_equals_the_naive_one(rate, is13):
    samples = naive.voice(0.6, rate, seed=3)
    rows, lengths = describe(samples, rate, is13)
    expected = naive.voice_quality(samples, rate, rows[0, : lengths.long].tolist(), is13)
    assert (np.count_nonzero(expected[:, :3], axis=0) > 10).all()
    assert_rows_close(rows[2:6, : lengths.long], expected.T, 1e-3)


@given(st.integers(0, 10**6), st.integers(1, 30))
def test_smoothing_and_deltas_equal_the_naive_ones(seed, length):
    rows = np.random.default_rng(seed).integers(-2, 3, (3, length + 2)).astype(np.float32)
    contours, out = rows[:, :length], np.empty_like(rows)
    deltas(rows, length, out)
    np.testing.assert_allclose(out, [naive.delta(row) for row in contours], atol=1e-6)
    voiced_deltas(rows, length, out)
    np.testing.assert_allclose(out, naive.voiced_deltas(contours), atol=1e-6)
    threes = np.lib.stride_tricks.sliding_window_view(np.pad(contours, ((0, 0), (1, 3)), "edge"), 3, axis=1)
    nonzero_means = threes.sum(axis=2) / np.maximum(1, np.count_nonzero(threes, axis=2)) * (threes[:, :, 1] != 0)
    for skip_zeros, expected in ((False, threes.mean(axis=2)), (True, nonzero_means)):
        out = rows.copy()
        smooth(out, length, skip_zeros)
        np.testing.assert_allclose(out, expected, atol=1e-6)
