import json
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest
from small_corpora import write_noise

import paraboost
from paraboost import ParaboostError
from paraboost.core.types import Source
from paraboost.features import sets
from paraboost.features.computing import compute_samples
from paraboost.features.filling import fill_stores
from paraboost.features.sets import FeatureSettings, feature_set, known_names, option_sets
from paraboost.features.store import FeatureStore, store_name

RECIPE = """
from dataclasses import dataclass

import numpy as np

from paraboost.features.interface import FeatureSet


@dataclass(frozen=True)
class LevelOptions:
    percentile: float = 90.0


class Level(FeatureSet):
    width = 2
    options = LevelOptions

    def words(self, settings):
        return f"the peak and percentile {settings.options['percentile']:g} of the amplitude"

    def names(self, settings):
        return ["peak", "usual"]

    def compute(self, samples, settings):
        return np.percentile(np.abs(samples), [[100, settings.options["percentile"]]])
"""


def test_a_set_is_added_by_one_file_and_one_line(tmp_path, monkeypatch):
    (tmp_path / "level_set.py").write_text(RECIPE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sets.FEATURE_SETS, "level", "level_set:Level")
    clip = write_noise(tmp_path / "a.wav", 0.5)
    assert "level" in option_sets()
    settings = FeatureSettings.configured("level", 16000, {"level": {"percentile": 100}}, "trim+level").resolved()
    fill_stores(tmp_path, [("a", Source(clip), [settings])], 1)
    store = FeatureStore(tmp_path, settings, [store_name(settings)])
    assert (store.names(), store.get("a")[0, 0]) == (["peak", "usual"], store.get("a")[0, 1])
    assert list(paraboost.extract(clip, "compare/voice+level"))[-2:] == ["peak", "usual"]
    del sys.modules["level_set"]
    feature_set.cache_clear()


NAMED_SETS = [name for name in known_names() if ":" not in name]  # the others need a model to be fetched


@pytest.mark.parametrize("name", [*NAMED_SETS, "mfcc+frames141", "compare/voice+mine:features"])
def test_every_set_describes_itself_and_its_settings_survive_json(name):
    settings = FeatureSettings.with_defaults(name)
    assert FeatureSettings(**json.loads(json.dumps(asdict(settings)))) == settings
    assert feature_set(name).words(settings)
    assert all(part.parts() == [part] for part in settings.parts())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ComParE", "did you mean 'compare'"),
        ("compare/prosodic", "did you mean 'compare/prosody'"),
        ("mfcc+frames14", "'frames14'; did you mean 'frames141'"),
        ("hf:", "no feature set 'hf:'"),
        ("compare+", "no feature set ''"),
        ("zzz", "choose from compare, .*module:function"),
        ("compare+mfcc", "frame features"),
        ("compare+files", "feature files"),
        ("compare+compare", "twice"),
    ],
)
def test_an_impossible_name_is_refused(name, message):
    with pytest.raises(ParaboostError, match=message):
        feature_set(name)


def test_a_plus_sign_in_a_folder_joins_nothing(tmp_path):
    folder = tmp_path / "c++ a+b"
    folder.mkdir()
    (folder / "mine.py").write_text("")
    name = feature_set("mine:f+compare").anchored("mine:f+compare", folder)
    assert [part.name for part in FeatureSettings.with_defaults(name).parts()] == [f"{folder}/mine:f", "compare"]
    assert feature_set(name).short_name(name) == "mine:f+compare"


def test_options_reach_the_members_of_a_union():
    parts = FeatureSettings.configured("frames141+mfcc", 8000, {"mfcc": {"denoise": False}}, "level").parts()
    assert parts == [
        FeatureSettings("frames141", 8000, {"window": 9}, "level"),
        FeatureSettings("mfcc", 8000, {"denoise": False}, "level"),
    ]


def test_the_subsets_divide_compare_among_them(tmp_path):
    clip = write_noise(tmp_path / "a.wav", 0.3)
    whole = paraboost.extract(clip)
    subsets = [paraboost.extract(clip, f"compare/{subset}") for subset in feature_set("compare").subsets]
    assert sorted(name for subset in subsets for name in subset) == sorted(whole)
    assert all(subset.equals(whole[list(subset)]) for subset in subsets)


@pytest.mark.parametrize("rate", [11025, 16000, 22050])
@pytest.mark.parametrize(
    ("name", "condition"), [("mfcc", None), ("mfcc", "padded"), ("frames141", None), ("frames141+mfcc", None)]
)
def test_a_late_burst_is_found_at_its_time(name, condition, rate):
    samples = np.zeros(30 * rate, np.float32)
    burst = np.hanning(rate // 100 + 1) * np.random.default_rng(0).choice([-0.5, 0.5], rate // 100 + 1)
    samples[29 * rate - len(burst) // 2 :][: len(burst)] = burst
    settings = replace(FeatureSettings.with_defaults(name, rate), condition=condition)
    rows = compute_samples(samples, settings)
    energy_columns = {"mfcc": [0], "frames141": [12], "frames141+mfcc": [12, 141]}[name]
    for column in energy_columns:
        assert abs(rows[:, column].argmax() - settings.row_at(np.array([29.0]))[0]) <= 1


def test_rows_of_feature_files_are_10_ms_each_and_end_with_the_last():
    centres = (np.arange(100_000) + 0.5) / 100
    assert np.array_equal(FeatureSettings("files", 22050).row_at(centres, 99_999), [*range(99_999), 99_998])
