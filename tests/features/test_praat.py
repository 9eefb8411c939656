"""`praat` against a script in Praat's own language, and against what synthetic voices were given."""

import os
import sys
from dataclasses import replace

import edge_signals
import numpy as np
import pytest
import soundfile

import paraboost
from paraboost.core.errors import ParaboostError
from paraboost.evaluation.references import cited
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.ingest.builtin.voices import RATE, Voice, utterance

parselmouth = pytest.importorskip("parselmouth")

PRAAT = feature_set("praat")
VOICE = Voice(pitch=150, level=-30, jitter=0.004, shimmer=0.03, breath=0.1, formants=1, brightness=500, syllable=0.22)
# Jitter and shimmer come from their own commands here, and from the text of the voice report in the product.
SCRIPT = """
sound = selected("Sound")
To Pitch: 0, 75, 600
pitch_mean_Hz = Get mean: 0, 0, "Hertz"
pitch_median_Hz = Get quantile: 0, 0, 0.5, "Hertz"
pitch_low_Hz = Get quantile: 0, 0, 0.1, "Hertz"
pitch_high_Hz = Get quantile: 0, 0, 0.9, "Hertz"
pitch_sd_semitones = Get standard deviation: 0, 0, "semitones"
selectObject: sound
pitch = To Pitch (cc): 0, 75, 15, "no", 0.03, 0.45, 0.01, 0.35, 0.14, 600
plusObject: sound
pulses = To PointProcess (cc)
share = Get jitter (local): 0, 0, 0.8 / 600, 1.25 / 75, 1.3
jitter_local_percent = 100 * share
seconds = Get jitter (local, absolute): 0, 0, 0.8 / 600, 1.25 / 75, 1.3
jitter_absolute_microseconds = 1e6 * seconds
share = Get jitter (rap): 0, 0, 0.8 / 600, 1.25 / 75, 1.3
jitter_rap_percent = 100 * share
share = Get jitter (ppq5): 0, 0, 0.8 / 600, 1.25 / 75, 1.3
jitter_ppq5_percent = 100 * share
plusObject: sound
share = Get shimmer (local): 0, 0, 0.8 / 600, 1.25 / 75, 1.3, 1.6
shimmer_local_percent = 100 * share
shimmer_local_dB = Get shimmer (local_dB): 0, 0, 0.8 / 600, 1.25 / 75, 1.3, 1.6
share = Get shimmer (apq3): 0, 0, 0.8 / 600, 1.25 / 75, 1.3, 1.6
shimmer_apq3_percent = 100 * share
share = Get shimmer (apq11): 0, 0, 0.8 / 600, 1.25 / 75, 1.3, 1.6
shimmer_apq11_percent = 100 * share
plusObject: pitch
report$ = Voice report: 0, 0, 75, 600, 1.3, 1.6, 0.03, 0.45
hnr_mean_dB = extractNumber(report$, "Mean harmonics-to-noise ratio: ")
unvoiced_frames_percent = 100 * extractNumber(report$, "Fraction of locally unvoiced frames: ")
voice_breaks_percent = 100 * extractNumber(report$, "Degree of voice breaks: ")
selectObject: sound
To PowerCepstrogram: 60, 0.002, 5000, 50
cpps_mean_dB = Get CPPS: "no", 0.01, 0.001, 60, 600, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust"
"""
# These are over the voiced or the sounding frames, so Praat's own commands give them only if all frames are.
SCRIPT_FOR_A_VOWEL = """
sound = selected("Sound")
To Formant (burg): 0, 5, 5500, 0.025, 50
f1_median_Hz = Get quantile: 1, 0, 0, "hertz", 0.5
f2_median_Hz = Get quantile: 2, 0, 0, "hertz", 0.5
f3_median_Hz = Get quantile: 3, 0, 0, "hertz", 0.5
f1_sd_Hz = Get standard deviation: 1, 0, 0, "hertz"
f2_sd_Hz = Get standard deviation: 2, 0, 0, "hertz"
selectObject: sound
To Intensity: 50, 0, "yes"
intensity_mean_dB = Get mean: 0, 0, "energy"
intensity_sd_dB = Get standard deviation: 0, 0
"""


def measures(samples, rate=RATE, **options):
    settings = FeatureSettings.with_defaults("praat", rate, **options)
    return dict(zip(PRAAT.names(settings), PRAAT.compute(samples.astype(np.float32), settings)[0], strict=True))


def speech(seconds=1.0, **changes):
    return utterance(replace(VOICE, **changes), seconds, [], np.random.default_rng(1))[0].astype(np.float32)


def held_vowel(seed=0, **changes):
    """The demo's "uh", without its fading in and out."""
    samples, [event] = utterance(replace(VOICE, **changes), 0, ["filler"], np.random.default_rng(seed))
    return samples[round((event.start + 0.03) * RATE) : round((event.end - 0.03) * RATE)].astype(np.float32)


@pytest.mark.parametrize(("script", "make", "count"), [(SCRIPT, speech, 17), (SCRIPT_FOR_A_VOWEL, held_vowel, 7)])
def test_values_are_those_of_a_praat_script(script, make, count):
    samples = make()
    _, variables = parselmouth.praat.run(parselmouth.Sound(samples.astype(float), RATE), script, return_variables=True)
    ours = {name: value for name, value in measures(samples).items() if name in variables}
    assert len(ours) == count
    assert ours == pytest.approx({name: variables[name] for name in ours}, rel=1e-5, abs=6e-4)  # three decimals


@pytest.mark.parametrize("hertz", [110, 230])
def test_the_planted_pitch_is_recovered(hertz):
    assert measures(held_vowel(pitch=hertz / 0.92))["pitch_median_Hz"] == pytest.approx(hertz, rel=0.02)


@pytest.mark.parametrize("deviation", [0.004, 0.02])
def test_the_planted_jitter_is_recovered(deviation):
    mean_difference = 100 * deviation * 2 / np.sqrt(np.pi)  # between two independent normal periods
    found = [measures(held_vowel(seed, jitter=deviation))["jitter_local_percent"] for seed in range(5)]
    assert np.mean(found) == pytest.approx(mean_difference, rel=0.3)


@pytest.mark.parametrize("syllable", [0.17, 0.3])
def test_the_planted_tempo_is_recovered(syllable):
    found = measures(speech(2, syllable=syllable))
    assert found["articulation_rate_syllables_per_second"] == pytest.approx(1 / syllable, rel=0.15)
    assert found["pause_rate_per_minute"] == 0
    assert np.isnan(found["pause_mean_seconds"])


def test_a_pause_slows_the_speech_rate_alone_and_silence_at_the_ends_counts_in_nothing():
    words, silence = speech(0.7), np.zeros(RATE // 2)
    found, padded = (measures(np.concatenate([*ends, words, silence, words, *ends])) for ends in ([], [silence]))
    assert 0.7 < found["pause_mean_seconds"] < 0.85  # with the utterances' own 0.12 s at each end
    speaking = 1 - found["pause_time_percent"] / 100
    assert found["articulation_rate_syllables_per_second"] == pytest.approx(1 / VOICE.syllable, rel=0.2)
    assert found["speech_rate_syllables_per_second"] == pytest.approx(speaking / VOICE.syllable, rel=0.2)
    for name in ("speech_rate_syllables_per_second", "pause_time_percent", "intensity_mean_dB"):
        assert padded[name] == pytest.approx(found[name], rel=0.03)


def test_what_is_undefined_is_missing_and_not_zero():
    assert np.isnan(list(measures(np.zeros(RATE)).values())).all()
    noise = measures(np.random.default_rng(0).normal(0, 0.05, RATE // 2))
    defined = {name for name, value in noise.items() if not np.isnan(value)}
    assert defined == {"unvoiced_frames_percent", "cpps_mean_dB", "intensity_mean_dB", "intensity_sd_dB"}
    assert len(noise) == PRAAT.width


def test_the_pitch_range_is_an_option():
    low = held_vowel(pitch=60 / 0.92)
    assert measures(low, pitch_floor=45)["pitch_median_Hz"] == pytest.approx(60, rel=0.03)
    assert not measures(low)["pitch_median_Hz"] < 75


def cpps_gained(hertz, **options):
    """Over the range of the Acoustic Voice Quality Index, which is 60 to 330 Hz."""
    vowel = held_vowel(pitch=hertz / 0.92)
    return measures(vowel, **options)["cpps_mean_dB"] - measures(vowel, cpps_range="avqi")["cpps_mean_dB"]


@pytest.mark.parametrize(("hertz", "options"), [(450, {}), (800, {"pitch_ceiling": 1000}), (50, {"pitch_floor": 45})])
def test_cpps_finds_the_peak_throughout_the_pitch_range(hertz, options):
    assert cpps_gained(hertz, **options) > 1


@pytest.mark.parametrize("hertz", [62, 70, 110, 220])
def test_lower_voices_keep_their_cpps_even_below_the_pitch_floor(hertz):
    assert cpps_gained(hertz) == pytest.approx(0, abs=0.05)


def test_noise_has_no_cepstral_peak_under_the_highest_ceiling():
    noise = np.random.default_rng(0).normal(0, 0.05, RATE // 2)
    assert measures(noise, pitch_ceiling=1500)["cpps_mean_dB"] < measures(noise)["cpps_mean_dB"] + 1


def test_the_methods_credit_praat_and_the_count_of_syllables():
    words = PRAAT.words(FeatureSettings.with_defaults("praat"))
    assert [work.key for work in cited(words)] == ["boersma2021", "dejong2009", "jadoul2018"]


@pytest.mark.parametrize(("rate", "floor"), [(8000, 40), (22050, 75)])
def test_awkward_and_short_input_never_fails(rate, floor):
    for seconds in (0.025, 0.0401, 0.0501, 0.0751, 0.1001, 0.1281, 0.15):
        for label, samples in edge_signals.signals(rate, round(seconds * rate)):
            assert not np.isinf(list(measures(samples, rate, pitch_floor=floor).values())).any(), label


def test_a_long_recording_is_averaged_in_parts(monkeypatch):
    samples = speech(1.4)
    whole = measures(samples)["cpps_mean_dB"]
    monkeypatch.setattr("paraboost.features.praat._LONGEST_CEPSTROGRAM", 1)
    assert 0 < abs(measures(samples)["cpps_mean_dB"] - whole) < 0.1 * whole


def test_clips_are_spread_over_processes(tmp_path, monkeypatch):
    from paraboost.features import praat

    for number in range(8):
        soundfile.write(tmp_path / f"{number}.wav", held_vowel(pitch=120 + 10 * number), RATE)
    monkeypatch.setattr("paraboost.commands.extract.available_cores", lambda: 2)
    monkeypatch.setattr(praat, "_cpps", lambda sound, lowest, highest: os.getpid())
    table = paraboost.extract(tmp_path, "praat")
    assert table["cpps_mean_dB"].nunique() > 1
    assert table["pitch_median_Hz"].is_monotonic_increasing


def test_without_parselmouth_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "parselmouth", None)
    with pytest.raises(ParaboostError, match=r"pip install '\.\[praat\]'"):
        paraboost.extract(speech(), "praat", rate=RATE)
