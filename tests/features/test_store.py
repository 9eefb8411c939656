import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from small_corpora import write_noise

import paraboost
from paraboost import ParaboostError
from paraboost.audio.decoding import read_audio, read_clip
from paraboost.audio.degrading import degrade
from paraboost.audio.preparing import prepare
from paraboost.core.types import Source
from paraboost.features import computing, filling
from paraboost.features.computing import compute_samples
from paraboost.features.filling import copy_to_store, fill_stores
from paraboost.features.sets import FeatureSettings
from paraboost.features.store import FeatureStore, pack_paths, store_name

MFCC = FeatureSettings.with_defaults("mfcc")


def opened(root, settings):
    return FeatureStore(root, settings, [store_name(part) for part in settings.parts()])


@pytest.fixture
def sources(tmp_path):
    return {f"key{n}": Source(write_noise(tmp_path / f"{n}.wav", 0.3 + n / 10)) for n in range(4)}


def fill(root, sources, *versions, **more):
    return fill_stores(root, [(key, source, versions) for key, source in sources.items()], 2, **more)


def test_each_clip_is_decoded_once_and_only_what_is_missing_is_computed(tmp_path, sources, monkeypatch):
    decoded, shares = [], []
    monkeypatch.setattr(computing, "read_clip", lambda *given: decoded.append(given) or read_clip(*given))
    copy = replace(MFCC, prepare="level", condition="copy1")
    assert fill(tmp_path, sources, MFCC, copy, progress=shares.append) == 8
    assert (len(decoded), shares) == (4, [0.25, 0.5, 0.75, 1])
    assert fill(tmp_path, sources, MFCC, copy, replace(copy, condition="padded")) == 4
    assert fill(tmp_path, sources, copy) == 0
    for key, source in sources.items():
        by_hand = prepare(degrade(read_audio(source, 16000), 16000, "copy1"), 16000, "level")
        assert np.array_equal(opened(tmp_path, copy).get(key), compute_samples(by_hand, MFCC))


@pytest.mark.parametrize("name", ["compare/voice", "compare/prosody+compare13", "mfcc+frames141"])
def test_subsets_and_unions_come_from_the_stored_sets(tmp_path, sources, name):
    settings = FeatureSettings.with_defaults(name)
    fill(tmp_path, sources, *settings.parts())
    assert fill(tmp_path, sources, settings) == 0
    store = opened(tmp_path, settings)
    assert np.array_equal(store.get("key1"), compute_samples(read_audio(sources["key1"], settings.rate), settings))
    assert len(set(store.names())) == store.get("key1").shape[1]


def test_a_bad_or_changed_clip_is_named_and_the_others_are_kept(tmp_path, sources):
    sources["key0"].path.write_text("not audio")
    with pytest.raises(ParaboostError, match=r"(?s)0\.wav: .*1\.wav changed after"):
        fill(tmp_path, sources, MFCC, has_changed=lambda path: path.name == "1.wav")
    assert [key in opened(tmp_path, MFCC) for key in sources] == [False, False, True, True]


def test_damage_anywhere_is_named_with_its_cure_and_then_rebuilt(tmp_path):
    settings, rows = FeatureSettings("files", identity="x"), np.array([[1, np.nan], [3, 4]], np.float32)

    def copy():
        return copy_to_store(tmp_path, settings, ["a", "b"], ["key"], lambda key: rows)

    copy()
    folder = tmp_path / store_name(settings)
    whole = pack_paths(folder)[0].read_bytes()
    for place in range(len(whole)):
        for damaged in (whole[:place], whole[:place] + bytes([whole[place] ^ 0x81]) + whole[place + 1 :]):
            pack_paths(folder)[0].write_bytes(damaged)
            with pytest.raises(ParaboostError, match="delete that folder"):
                opened(tmp_path, settings).get("key")
            assert copy() == 1
    np.testing.assert_array_equal(opened(tmp_path, settings).get("key"), rows)
    assert copy() == 0


def test_a_long_job_writes_as_it_goes(tmp_path, sources, monkeypatch):
    monkeypatch.setattr(filling, "_PACK_BYTES", 1)
    stored = []
    fill(tmp_path, sources, MFCC, progress=lambda _: stored.append(len(pack_paths(tmp_path / store_name(MFCC)))))
    assert stored == [1, 2, 3, 4]


def test_a_store_is_named_after_its_settings():
    changes = {"rate": 8000, "options": {"denoise": False}, "prepare": "level", "condition": "room", "identity": "x"}
    names = [store_name(replace(MFCC, **{key: value})) for key, value in changes.items()]
    assert len({*names, store_name(MFCC)}) == 6
    assert names[3].startswith("mfcc-room-")


def test_a_store_depends_on_the_code_that_makes_its_values_alone(tmp_path):
    package = shutil.copytree(Path(paraboost.__file__).parent, tmp_path / "paraboost")
    script = """
import sys
from pathlib import Path
from paraboost.core import fingerprint
from paraboost.features.store import FeatureSettings, store_name
def names():
    fingerprint.code_digest.cache_clear(), fingerprint._source.cache_clear()
    plain, copy = FeatureSettings("compare"), FeatureSettings("compare", prepare="level", condition="copy1")
    return store_name(plain), store_name(copy)
for file in sys.argv[1:]:
    before = names()
    Path(file).write_text(Path(file).read_text() + "# a comment")
    print(sum(old != new for old, new in zip(before, names())))
print(len({"numba", "scipy", "pandas", "pydantic", "torch", "onnxruntime", "soundfile"} & set(sys.modules)))"""
    stores_renamed = {
        "corpus/numbers.py": 0,
        "features/sets.py": 0,
        "features/mfcc.py": 0,
        "audio/preparing.py": 1,
        "audio/degrading.py": 1,
        "audio/decoding.py": 2,
        "features/compare_sets.py": 2,
        "features/interface.py": 2,
        "features/acoustics/mel.py": 2,
    }
    files = [package / file for file in stores_renamed]
    printed = subprocess.check_output([sys.executable, "-c", script, *files], cwd=tmp_path)
    assert list(map(int, printed.split())) == [*stores_renamed.values(), 0]
