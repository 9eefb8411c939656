import csv

import numpy as np
import pytest
from sounds import RATE, hiss, sentence

from paraboost.audio.distortions import mains_hum
from paraboost.audio.properties import PROPERTIES, measure_properties, properties_of
from paraboost.core.types import Source
from paraboost.evaluation.familiarity import check_familiarity, fit_familiarity, warning_for


def cough(random):
    count = int(random.uniform(0.3, 0.8) * RATE)
    noise = np.convolve(hiss(1, random.integers(1000)), np.hanning(random.integers(3, 9)))[:count]
    return (0.05 * noise * np.exp(-random.uniform(2, 5) * np.linspace(0, 1, count))).astype(np.float32)


def test_the_training_data_decides_what_is_familiar():
    random = np.random.default_rng(0)
    arrays = fit_familiarity(np.array([properties_of(cough(random)) for _ in range(60)]))
    check_familiarity(arrays)
    assert sum(bool(warning_for(arrays, properties_of(0.1 * cough(random)))) for _ in range(20)) <= 1
    for other in (sentence(), 0.05 * mains_hum(RATE, RATE), 0.1 * hiss(2)):
        assert warning_for(arrays, properties_of(other)).startswith("unlike the training data, most of all in its ")


@pytest.mark.parametrize("clips", [15, 100, 2000])
def test_few_new_clips_of_the_same_kind_are_warned_of(clips):
    warned = []
    for seed in range(10):
        known, new = np.split(np.random.default_rng(seed).standard_t(8, (clips + 300, len(PROPERTIES))), [clips])
        arrays = fit_familiarity(known)
        warned += [bool(warning_for(arrays, row)) for row in new]
    assert np.mean(warned) <= 0.03


def test_too_few_clips_judge_nothing():
    rows = np.r_[np.ones((5, len(PROPERTIES))), np.full((20, len(PROPERTIES)), np.nan)]
    assert fit_familiarity(rows) == {}
    assert warning_for({}, rows[0]) == ""


@pytest.mark.parametrize(
    "damage", [{"centre": np.zeros(3)}, {"limit": np.array(np.nan)}, {"limit": np.array(-1.0)}, {"whitening": None}]
)
def test_impossible_arrays_are_refused(damage):
    with pytest.raises(ValueError, match="familiarity"):
        check_familiarity(fit_familiarity(np.ones((20, len(PROPERTIES)))) | damage)


def test_new_speakers_are_familiar_and_real_noise_is_not(corpora):
    def measured(corpus):
        with (corpora / corpus / "clips.csv").open() as table:
            rows = list(csv.DictReader(table))
        return rows, np.array([measure_properties(Source(corpora / corpus / row["file"])) for row in rows])

    rows, properties = measured("emodb")
    tested = np.array([row["partition"] == "test" for row in rows])
    arrays = fit_familiarity(properties[~tested], np.array([int(row["speaker"]) for row in rows])[~tested])
    assert np.mean([bool(warning_for(arrays, row)) for row in properties[tested]]) <= 0.03
    assert all(warning_for(arrays, row) for row in measured("noise")[1])


def test_the_limit_allows_for_how_speakers_differ():
    random, speakers = np.random.default_rng(0), np.arange(3000) // 50
    rows = random.normal(size=(60, len(PROPERTIES)))[speakers] + 0.5 * random.normal(size=(3000, len(PROPERTIES)))

    def warned(arrays):
        return np.mean([bool(warning_for(arrays, row)) for row in rows[600:]])

    assert warned(fit_familiarity(rows[:600], speakers[:600])) <= 0.03 < warned(fit_familiarity(rows[:600]))
