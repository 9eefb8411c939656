import io
import json
import zipfile
from functools import reduce
from itertools import product
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from experiments import paraboost as command
from hypothesis import given
from hypothesis import strategies as st
from saved_models import new_clips

import paraboost
from paraboost.core import limits
from paraboost.features.sets import FeatureSettings
from paraboost.model.storage import save

# Written by the first release, and never to be regenerated: every later release must open them and answer alike.
FIXTURES = Path(__file__).parent / "version1"
MODEL, CLIP = FIXTURES / "classes.paraboost", FIXTURES / "synthetic.flac"


def rewritten(path, change, model=MODEL):
    with zipfile.ZipFile(model) as old:
        entries = {name: old.read(name) for name in old.namelist()}
    description = json.loads(entries["model.json"])
    change(description, entries)
    with zipfile.ZipFile(path, "w") as new:
        for name, content in (entries | {"model.json": json.dumps(description)}).items():
            new.writestr(name, content)
    return path


def replace_arrays(make):
    def change(description, entries):
        for name in entries.keys() - {"model.json"}:
            stream = io.BytesIO()
            np.save(stream, make(np.load(io.BytesIO(entries[name]))))
            entries[name] = stream.getvalue()

    return change


@pytest.mark.parametrize("kind", ["classes", "two_steps", "numeric", "frames"])
def test_version_1_models_open_and_answer_as_they_did(kind, monkeypatch):
    monkeypatch.chdir(FIXTURES)
    found = paraboost.load(f"{kind}.paraboost").predict(CLIP.name, frames=kind == "frames")
    assert not found.pop("warning").any()
    pd.testing.assert_frame_equal(found, pd.read_csv(f"{kind}.csv"), check_dtype=False, atol=0.02)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["classes", "two_steps", "regression", "events", "patients"])
def test_version_2_models_open_and_answer_as_they_did(kind):
    folder = FIXTURES.with_name("version2")  # never to be regenerated either
    found = paraboost.load(folder / f"{kind}.paraboost").predict(folder / "clips.csv", frames=kind == "events")
    expected = pd.read_csv(folder / f"{kind}.csv", keep_default_na=False)
    assert found.pop("warning").astype(bool).equals(expected.pop("warning").astype(bool))
    added_since = ["threshold_class", "threshold", "pooled"] if kind == "patients" else []
    pd.testing.assert_frame_equal(found.drop(columns=added_since), expected, check_dtype=False, atol=0.02)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("version", "kind"), [*product([3, 4], ["classes", "two_steps", "regression", "events", "patients"]), (3, "praat")]
)
def test_later_models_open_and_answer_as_they_did(version, kind, monkeypatch):
    if kind == "praat":
        pytest.importorskip("parselmouth")
    monkeypatch.chdir(FIXTURES.with_name(f"version{version}"))  # never to be regenerated either
    recordings = "high.flac" if kind == "praat" else "clips.csv"
    found = paraboost.load(f"{kind}.paraboost").predict(recordings, frames=kind == "events")
    expected = pd.read_csv(f"{kind}.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=0.02)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["classes", "patients"])
def test_version_4_models_keep_the_systems_that_they_are_compared_with(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(FIXTURES.with_name("version4"))
    paraboost.evaluate(f"{kind}.paraboost", "clips.csv", output=tmp_path)
    found = {path.parent.name: pd.read_csv(path) for path in sorted(tmp_path.glob("*/systems/*/predictions.csv"))}
    expected = pd.read_csv(f"{kind}-systems.csv", index_col="system")
    pd.testing.assert_frame_equal(pd.concat(found, names=["system"]).droplevel(1), expected, atol=0.02)


@pytest.mark.parametrize("name", ["praat", "union"])
def test_version_2_models_of_praat_keep_their_cpps(name, monkeypatch):
    pytest.importorskip("parselmouth")
    monkeypatch.chdir(FIXTURES.with_name("version2"))
    model, expected = paraboost.load(f"{name}.paraboost"), pd.read_csv(f"{name}.csv", keep_default_na=False)
    found = model.predict("high.flac")
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=0.02)
    monkeypatch.setattr("paraboost.features.praat.cpps_search_range", lambda options: (60, 600))
    assert abs(model.predict("high.flac").hoarse[0] - expected.hoarse[0]) > 0.02  # so this voice shows the change


@pytest.mark.parametrize(
    ("path", "positive"),
    [("version1/numeric", None), ("version2/union", None), ("version2/patients", 0), ("version2/praat", 1)],
)
def test_an_old_model_has_a_positive_class_only_if_its_config_named_one(path, positive):
    assert paraboost.load(FIXTURES.parent / f"{path}.paraboost").question.positive == positive


def test_a_version_1_model_of_a_speech_model_opens_with_the_options_gained_since(tmp_path):
    def change(about, entries):
        for member in about["members"]:
            member["system"]["features"] = {"name": "hf:openai/whisper-base", "rate": 16000, "options": {}}

    ((features, _),) = paraboost.load(rewritten(tmp_path / "model", change)).feature_sets
    assert features == FeatureSettings.with_defaults("hf:openai/whisper-base")


def test_saving_what_was_loaded_loses_nothing(tmp_path):
    save(paraboost.load(MODEL), tmp_path / "again")
    assert paraboost.load(tmp_path / "again").predict(CLIP).equals(paraboost.load(MODEL).predict(CLIP))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda about, entries: about.update(format_version=99), "format version 99.*upgrade paraboost"),
        (lambda about, entries: about.pop("classes"), "damaged"),
        (lambda about, entries: about.update(classes=["one"]), "damaged"),
        (lambda about, entries: about["members"][0]["system"].update(learner="os.system"), "damaged"),
        (lambda about, entries: about["members"][0]["system"]["features"].update(name="x"), "damaged"),
        (lambda about, entries: about["members"][0].update(feature_names=["one"]), "damaged"),
        (lambda about, entries: about["members"][0]["decision"].update(scales=[float("nan")]), "damaged"),
        (lambda about, entries: about.update(classes=["calm", "glad", "calm"]), "damaged.*classes"),
        (lambda about, entries: about["members"][0]["decision"].update(stops=[-1]), "damaged"),
        (lambda about, entries: about["members"][0]["decision"].update(stops=[1.5]), "damaged"),
        (lambda about, entries: about["members"][0]["decision"].update(stops=[10**9]), "damaged"),
        (lambda about, entries: about["members"][0]["system"].update(learner="os:system"), "damaged.*learner"),
        (lambda about, entries: entries.pop(list(entries)[-1]), "damaged"),
        (replace_arrays(lambda array: array.astype(object)), "damaged"),
        (replace_arrays(lambda array: array.ravel()[:1]), "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, change, message):
    with pytest.raises(paraboost.ParaboostError, match=message):
        paraboost.load(rewritten(tmp_path / "model", change))


def places(value, path=()):
    """The way to every value in a description, with only the first item of each list."""
    yield path
    children = value.items() if isinstance(value, dict) else enumerate(value[:1]) if isinstance(value, list) else ()
    for key, child in children:
        yield from places(child, (*path, key))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("task", ["regression", "patients", "events", "by_corpus"])
def test_any_wrong_value_in_the_description_is_refused_or_harmless(study, tmp_path, task):
    original, refusals = study / task / "model.paraboost", 0
    with zipfile.ZipFile(original) as archive:
        paths = list(places(json.loads(archive.read("model.json"))))[1:]
    for (*parents, last), wrong in product(paths, [None, -1, "x", []]):

        def change(about, entries, parents=parents, last=last, wrong=wrong):
            reduce(getitem, parents, about)[last] = wrong

        try:
            paraboost.load(rewritten(tmp_path / "model", change, original)).predict(new_clips(study)[:1])
        except paraboost.ParaboostError:
            refusals += 1
    assert refusals > len(paths)


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_cut_or_a_flipped_byte_is_refused_or_harmless(tmp_path_factory, share, cut):
    content, path = bytearray(MODEL.read_bytes()), tmp_path_factory.mktemp("damaged") / "model"
    place = int(share * len(content))
    content[place] ^= 0xFF
    path.write_bytes(content[:place] if cut else content)
    try:
        model = paraboost.load(path)
    except paraboost.ParaboostError as error:
        assert str(path) in str(error)
    else:
        assert model.predict(CLIP).equals(paraboost.load(MODEL).predict(CLIP))


def test_a_model_past_the_limit_is_refused_unread(monkeypatch):
    monkeypatch.setattr(limits, "MODEL_UNPACKED_BYTES", 1000)
    with pytest.raises(paraboost.ParaboostError, match="unpacks to"):
        paraboost.load(MODEL)


def test_one_bad_file_is_named_and_the_others_are_labelled(tmp_path):
    (tmp_path / "bad.wav").write_text("not audio")
    (tmp_path / "=1+1.flac").write_bytes(CLIP.read_bytes())
    done = command("predict", MODEL, "bad.wav", "=1+1.flac", "-o", "out.csv", cwd=tmp_path, check=False)
    assert (done.returncode, done.stderr.count("\n"), "bad.wav" in done.stderr) == (1, 1, True)
    assert pd.read_csv(tmp_path / "out.csv").file.tolist() == ["'=1+1.flac"]
    with pytest.warns(UserWarning, match=r"bad\.wav"):
        assert len(paraboost.load(MODEL).predict(tmp_path)) == 1
    with pytest.raises(paraboost.ParaboostError, match=r"bad\.wav"):
        paraboost.load(MODEL).predict(tmp_path / "bad.wav")


def test_predictions_never_replace_the_table_that_they_came_from(tmp_path):
    (tmp_path / "clips.csv").write_text(f"file\n{CLIP}\n")
    assert (
        "one of the inputs"
        in command("predict", MODEL, "clips.csv", "-o", "clips.csv", cwd=tmp_path, check=False).stderr
    )
    assert command("predict", MODEL, "clips.csv", cwd=tmp_path).stdout.startswith("file,prediction,")
