import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import RATE, cough, hiss, sentence, vowel

from paraboost import ParaboostError
from paraboost.audio.levels import active_rms
from paraboost.audio.preparing import PREPARATIONS, describe_preparation, prepare, sounding_span, without_trimming


@pytest.mark.parametrize("make", [sentence, vowel, cough])
@given(before=st.integers(0, 2 * RATE), after=st.integers(0, 2 * RATE), quiet=st.sampled_from([0, 1e-4, 1e-3]))
def test_added_quiet_changes_nothing(make, before, after, quiet):
    sound = make()
    padded = np.concatenate([quiet * hiss(2)[:before], sound, quiet * hiss(2)[:after]])
    assert np.array_equal(prepare(padded, RATE), prepare(sound, RATE))


@pytest.mark.parametrize("make", [sentence, vowel, cough])
@pytest.mark.parametrize(("gain", "offset"), [(0.1, 0), (2, 0), (1, 0.05)])
def test_gain_and_offset_change_nothing(make, gain, offset):
    np.testing.assert_allclose(prepare(gain * make() + offset, RATE), prepare(make(), RATE), atol=1e-4)


def test_the_level_is_that_of_the_active_part():
    paused = np.concatenate([vowel(), np.zeros(5 * RATE, np.float32), vowel()])
    assert 20 * np.log10(prepare(paused, RATE)[: RATE // 2].std()) == pytest.approx(-26, abs=0.3)


def test_a_vowel_and_a_soft_first_syllable_are_kept():
    assert len(prepare(vowel(), RATE)) >= len(vowel()) - 0.02 * RATE
    soft_start = np.concatenate([0.2 * sentence(1), sentence(2)])
    assert sounding_span(soft_start, RATE)[0] < 0.1 * RATE


def test_noisy_ends_are_cut():
    clean = np.pad(sentence(2), RATE)
    noisy = clean + hiss(4) * active_rms(clean, RATE) / 4
    np.testing.assert_allclose(sounding_span(noisy, RATE), sounding_span(clean, RATE), atol=0.1 * RATE)


def test_a_cough_is_found_in_long_noise():
    noisy = np.pad(cough(), 2 * RATE) + hiss(4.5) * cough()[: RATE // 4].std() / 10**0.5
    np.testing.assert_allclose(sounding_span(noisy, RATE), (2 * RATE, 2.3 * RATE), atol=0.1 * RATE)


def test_each_preparation_does_only_its_part():
    sound = np.pad(0.1 * vowel(), RATE)
    assert prepare(sound, RATE, "none") is sound
    assert len(prepare(sound, RATE, "level")) == len(sound)
    assert prepare(sound, RATE, "trim").std() == pytest.approx(0.1 * vowel().std(), rel=0.01)
    assert [without_trimming(how) for how in PREPARATIONS] == ["level", "none", "level", "none"]
    assert len({describe_preparation(how) for how in PREPARATIONS}) == len(PREPARATIONS)
    with pytest.raises(ParaboostError, match=r"'loud'.*trim"):
        prepare(sound, RATE, "loud")


@given(
    parts=st.lists(st.tuples(st.integers(1, 12000), st.sampled_from([0, 1e-30, 1e-4, 0.02, 0.1, 1])), max_size=6),
    offset=st.sampled_from([0, 0.5]),
    rate=st.sampled_from([8000, 22050]),
)
def test_any_input_gives_usable_samples(parts, offset, rate):
    samples = np.concatenate([np.zeros(1), *(gain * hiss(1)[:count] for count, gain in parts)]) + offset
    samples = samples.clip(-1, 1).astype(np.float32)
    original = samples.copy()
    prepared = prepare(samples, rate)
    assert prepared.dtype == np.float32
    assert min(len(samples), round(0.25 * rate)) <= len(prepared) <= len(samples)
    assert np.abs(prepared).max() <= 1
    assert np.array_equal(samples, original)
