import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from sounds import RATE, hiss, sentence, vowel

from paraboost import ParaboostError
from paraboost.audio.properties import PROPERTIES, SOUND_PROPERTIES, measure_many, measure_properties, properties_of
from paraboost.core.types import Source


def named(samples):
    return dict(zip(PROPERTIES, properties_of(samples.astype(np.float32)), strict=True))


def test_the_header_level_and_edges_are_measured(tmp_path):
    samples = soxr.resample(np.pad(vowel(), (RATE // 2, RATE)), RATE, 8000)
    soundfile.write(tmp_path / "a.wav", np.c_[samples, samples], 8000)
    found = dict(zip(PROPERTIES, measure_properties(Source(tmp_path / "a.wav")), strict=True))
    expected = {"rate": 8000, "channels": 2, "seconds": 2.5, "leading_seconds": 0.5, "trailing_seconds": 1}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=0.02)
    assert found["level"] == pytest.approx(20 * np.log10(vowel().std()), abs=0.3)
    assert found["fall_at_4k"] > named(vowel())["fall_at_4k"] + 20
    first, missing = measure_many([Source(tmp_path / "a.wav"), Source(tmp_path / "b.wav")])
    assert list(first) == list(found.values())
    assert isinstance(missing, ParaboostError)


def test_the_background_is_that_of_the_pauses():
    paused = np.pad(vowel(), RATE)
    found = named(paused + hiss(3) * vowel().std() / 10**1.5)
    assert found["floor"] == pytest.approx(-30, abs=1.5)
    assert found["floor_high"] == pytest.approx(10 * np.log10(5 / 8), abs=1)
    assert named(vowel())["floor_high"] == 0  # a vowel's quietest frames are the voice


@pytest.mark.parametrize("mains", [50, 60])
def test_hum_is_found(mains):
    hum = 0.002 * np.sin(2 * np.pi * mains * np.arange(2 * RATE) / RATE)
    assert named(sentence() + hum)["hum_first"] > named(sentence())["hum_first"] + 15


def test_the_kind_of_sound_ignores_gain_and_quiet():
    plain, changed = named(sentence()), named(np.pad(0.1 * sentence(), (7777, 12345)))
    for name in (name for names in SOUND_PROPERTIES.values() for name in names):
        assert changed[name] == pytest.approx(plain[name], abs=0.01), name


@given(count=st.integers(0, 12000), gain=st.sampled_from([0, 1e-20, 0.2]), offset=st.sampled_from([0, 0.1]))
def test_any_input_has_finite_properties(count, gain, offset):
    assert np.isfinite(properties_of(gain * hiss(1)[:count] + np.float32(offset))).all()
