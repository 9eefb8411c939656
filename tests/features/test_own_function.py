import sys
import uuid

import numpy as np
import pytest
from small_corpora import write_noise

import paraboost
from paraboost import ParaboostError
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.features.store import store_name

SAMPLES = np.full(8000, 0.25, np.float32)


@pytest.fixture
def module(tmp_path, monkeypatch):
    """The name of a module that no other test has imported, in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return f"mine_{uuid.uuid4().hex}"


def written(folder, module, returned):
    (folder / f"{module}.py").write_text(
        f"import numpy as np, pandas as pd\ndef f(samples, rate):\n    return {returned}\n"
    )
    return f"{module}:f"


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        ("[samples.max(), rate]", {"f[0]": 0.25, "f[1]": 16000}),
        ("np.array([[1, 2]])", {"f[0]": 1, "f[1]": 2}),
        ("len(samples)", {"f[0]": 8000}),
        ("{'z': 1, 'a': None, 'i': np.inf}", {"z": 1, "a": np.nan, "i": np.nan}),
        ("pd.Series({'z': 1, 'a': 2})", {"z": 1, "a": 2}),
        ("pd.DataFrame({'z': [1], 'a': [2]})", {"z": 1, "a": 2}),
    ],
)
def test_what_a_function_may_return(tmp_path, module, returned, expected):
    found = paraboost.extract(SAMPLES, written(tmp_path, module, returned), 16000)
    assert list(found) == list(expected)
    np.testing.assert_array_equal(found.iloc[0], list(expected.values()))


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ("1 / 0", r"failed with ZeroDivisionError: division by zero \(mine_\w+\.py, line 3\)"),
        ("None", "returned nothing"),
        ("{'a': 'high'}", "other than numbers"),
        ("np.zeros((5, 3))", r"shape \(5, 3\)"),
        ("[]", "shape"),
        ("samples[::100]", "other features than for an earlier clip"),
        ("(", "importing .* SyntaxError"),
    ],
)
def test_a_faulty_function_gets_one_clear_error(tmp_path, module, returned, message):
    clips = [write_noise(tmp_path / "a.wav", 0.2), write_noise(tmp_path / "b.wav", 0.3)]
    with pytest.raises(ParaboostError, match=message):
        paraboost.extract(clips, written(tmp_path, module, returned))


def test_a_missing_module_or_function_is_named(tmp_path, module):
    with pytest.raises(ParaboostError, match=f"no module '{module}'"):
        FeatureSettings(f"{module}:f").resolved()
    written(tmp_path, module, "1")
    with pytest.raises(ParaboostError, match="no function or class 'g'"):
        paraboost.extract(SAMPLES, f"{module}:g", 16000)


def test_an_edit_counts_even_within_one_process_and_one_second(tmp_path, module):
    for value in (1, 2):
        assert paraboost.extract(SAMPLES, written(tmp_path, module, value), 16000).iloc[0, 0] == value


def test_the_store_follows_what_the_function_imports_without_running_it(tmp_path, module):
    files = {
        f"{module}/__init__.py": "raise SystemExit",
        f"{module}/voice.py": "from .maths import mean\ndef f(samples, rate):\n    import helper",
        f"{module}/maths.py": "",
        "helper.py": "",
        f"{module}/unused.py": "",
    }
    (tmp_path / module).mkdir()
    for file, text in files.items():
        (tmp_path / file).write_text(text)
    name = feature_set(f"{module}.voice:f").anchored(f"{module}.voice:f", tmp_path)
    stores = [store_name(FeatureSettings(name).resolved())]
    for file, text in files.items():
        (tmp_path / file).write_text(text + "\nedited = True")
        stores.append(store_name(FeatureSettings(name).resolved()))
    assert (len(set(stores)), stores[-1]) == (5, stores[-2])
    assert module not in sys.modules
