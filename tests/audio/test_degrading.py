import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from sounds import RATE, hiss, sentence, vowel

from paraboost import ParaboostError
from paraboost.audio.degrading import (
    CONDITIONS,
    AugmentOptions,
    augment_conditions,
    degrade,
    delay_seconds,
    options_identity,
)
from paraboost.audio.distortions import convolve

EVERY_COPY = AugmentOptions(vowels=1)
ALL = [*augment_conditions(4), *CONDITIONS]
BURST = np.pad(0.01 * hiss(0.5), RATE)


def decibels(samples, reference):
    return 20 * np.log10(samples.std() / reference.std())


@given(count=st.integers(1, 20000), taps=st.integers(1, 3000), late=st.floats(0, 0.99))
def test_convolution_matches_the_obvious_one(count, taps, late):
    samples, response, delay = hiss(2)[:count], hiss(1, 1)[:taps] / taps, int(late * taps)
    expected = np.convolve(samples, response)[delay : delay + count]
    np.testing.assert_allclose(convolve(samples, response, delay), expected, atol=1e-5)


@pytest.mark.parametrize("condition", ALL)
@given(count=st.integers(1, 9000), gain=st.sampled_from([0, 1e-4, 1]), rate=st.sampled_from([8000, 22050, 96000]))
def test_any_input_gives_usable_samples(condition, count, gain, rate):
    samples = (gain * hiss(1)[:count]).clip(-1, 1)
    original = samples.copy()
    degraded = degrade(samples, rate, condition)
    assert (degraded.dtype, len(degraded)) == (np.float32, count + round(rate * delay_seconds(condition)))
    assert np.abs(degraded).max() <= 1
    assert np.array_equal(samples, original)
    assert np.array_equal(degraded, degrade(samples, rate, condition))


@pytest.mark.parametrize("condition", ALL)
def test_times_and_the_level_stay(condition):
    degraded = degrade(BURST, RATE, condition, EVERY_COPY)[round(RATE * delay_seconds(condition)) :]
    likeness = np.abs(np.fft.irfft(np.fft.rfft(degraded) * np.fft.rfft(BURST).conj()))
    assert likeness[0] > 0.5 * likeness.max()
    assert likeness[-400:-40].max() < 0.5 * likeness.max()  # nothing comes early
    change = 20 * np.log10(degraded[RATE:-RATE].std() / BURST[RATE:-RATE].std())
    assert change == pytest.approx(-12 if condition == "quiet" else 0, abs=1)


def test_each_condition_does_what_it_says():
    spectrum = np.abs(np.fft.rfft(degrade(0.1 * hiss(1), RATE, "telephone")))
    assert max(spectrum[:100].mean(), spectrum[4100:].mean()) < 0.02 * spectrum[500:3000].mean()
    noisy = degrade(vowel(), RATE, "noise")
    voice = vowel() * (noisy @ vowel()) / (vowel() @ vowel())
    assert decibels(noisy - voice, voice) == pytest.approx(-10, abs=0.7)
    early, late = degrade(BURST, RATE, "room")[round(1.55 * RATE) :][: round(0.3 * RATE)].reshape(3, -1)[::2]
    assert 0.35 < 60 * 0.2 / decibels(early, late) < 0.65  # the reverberation time


def test_copies_differ_from_each_other():
    versions = [sentence(), *(degrade(sentence(), RATE, name) for name in augment_conditions(6))]
    assert np.abs(np.corrcoef(versions) - np.eye(7)).max() < 0.999
    with pytest.raises(ParaboostError, match="no condition 'copy'"):
        degrade(BURST, RATE, "copy")


def test_few_copies_of_a_sustained_vowel_are_degraded():
    def share(samples, options):
        return np.mean(
            [not np.array_equal(degrade(samples, RATE, name, options), samples) for name in augment_conditions(60)]
        )

    held = np.pad(vowel(0.5), RATE // 4)
    assert 0 < share(held, None) < 0.25
    assert share(held, EVERY_COPY) == share(sentence(0.5), None) == 1


def test_the_users_noises_and_rooms(tmp_path):
    echo = np.zeros(RATE)
    echo[[100, 100 + RATE // 2]] = 0.8, 0.4
    for name, samples in (("noise", 0.5 * np.sin(2 * np.pi * 3000 * np.arange(RATE) / RATE)), ("rooms", echo)):
        (tmp_path / name).mkdir()
        soundfile.write(tmp_path / name / "a.wav", samples, RATE)
    options = AugmentOptions(str(tmp_path / "noise"), str(tmp_path / "rooms"), vowels=1)
    assert np.abs(np.fft.rfft(degrade(BURST, RATE, "copy1", options)[:RATE])).argmax() == 3000
    expected = BURST + 0.5 * np.roll(BURST, RATE // 2)
    assert np.corrcoef(degrade(BURST, RATE, "copy2", options), expected)[0, 1] > 0.95
    assert np.array_equal(degrade(BURST, RATE, "room", options), degrade(BURST, RATE, "room"))

    before = options_identity(options)
    soundfile.write(tmp_path / "rooms" / "a.wav", echo / 2, RATE)
    assert options_identity(options) != before
    soundfile.write(tmp_path / "rooms" / "b.wav", 0 * echo, RATE)
    with pytest.raises(ParaboostError, match=r"augment\.rooms: .*b\.wav is digital silence"):
        options_identity(options)
    with pytest.raises(ParaboostError, match=r"augment\.noise: .*is not a folder"):
        options_identity(AugmentOptions(str(tmp_path / "absent")))
