import io
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
from experiments import RATE, read_table, write_clip
from experiments import paraboost as command
from praatio import textgrid
from saved_models import assert_same_answers, new_clips

from paraboost import ParaboostError
from paraboost.features.compare_sets import Compare
from paraboost.model import answering

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
OWN = "pitch_of_tests:features"


@pytest.mark.parametrize("task", ["classes", "stumps", "two_steps", "regression", "by_speaker", "own"])
def test_the_model_reproduces_the_test_predictions(study, model, task, monkeypatch):
    monkeypatch.setattr(answering, "_BATCH_BYTES", 2000)
    found = model(task).predict(study / "new.csv", extractor=f"{study}/{OWN}")
    assert_same_answers(found, read_table(study / task / "predictions.csv"))


def test_events_are_reproduced_as_frames_and_as_events(study, model):
    found = model("events").predict(study / "new.csv", frames=True)
    assert_same_answers(found, read_table(study / "events/predictions.csv"))


def test_a_corpus_is_standardised_by_itself_and_a_few_clips_by_the_training_data(study, model):
    everything, expected = model("by_corpus").predict(study / "clips.csv"), "by_corpus/predictions.csv"
    assert_same_answers(everything[-18:], read_table(study / expected))
    few = model("by_corpus").predict(new_clips(study)[:3])
    assert few.warning.str.contains("needs 30 clips").all()
    assert_same_answers(model("by_corpus").predict(new_clips(study)[:1]), few[:1])


def test_a_speaker_normalised_model_asks_for_speakers_and_enough_clips(study, model):
    files = sorted(study.glob("audio/7_*"))
    with pytest.raises(ParaboostError, match="needs every clip's speaker"):
        model("by_speaker").predict(files)
    with pytest.raises(ParaboostError, match=r"Ada \(2\)"):
        model("by_speaker").predict(files[:2], speakers="Ada")
    assert len(model("by_speaker").predict(files, speakers="Ada")) == 9


def test_a_speaker_gets_one_row_from_all_their_clips_and_their_covariates(study, model):
    found = model("patients").predict(new_clips(study).sample(frac=1, random_state=0)).sort_values("speaker")
    assert_same_answers(found, read_table(study / "patients/speaker_predictions.csv"))
    assert len(model("patients").predict(new_clips(study).drop(columns="speaker"))) == 18


def test_covariates_must_be_given_and_make_sense(study, model):
    patients, table = model("patients"), new_clips(study)
    with pytest.raises(ParaboostError, match="also needs age, sex"):
        patients.predict(table.file[0])
    with pytest.raises(ParaboostError, match="sex: the model never saw 'w'; write one of f, m"):
        patients.predict(table.assign(sex="w"))
    assert patients.predict(table.assign(sex=table.sex.str.upper())).equals(patients.predict(table))
    assert patients.predict(table.assign(age=None)).warning.str.contains("age not given").all()
    assert patients.predict(table.assign(age=600)).warning.str.contains("age is 600, where training had 40 to 70").all()


def test_samples_are_treated_as_their_file_is(study, model):
    path = study / "audio/7_1.wav"
    assert_same_answers(
        model("classes").predict(soundfile.read(path, dtype="int16")[0], rate=RATE), model("classes").predict(path)
    )
    for given, rate, message in [
        (None, None, "got None"),
        (np.ones(9), None, "rate="),
        (np.ones(9), RATE, "^samples:"),
    ]:
        with pytest.raises(ParaboostError, match=message):
            model("classes").predict(given, rate=rate)


def test_what_is_unfamiliar_silent_long_or_cut_short_is_said(study, tmp_path):
    familiar = study / "audio/0_0.wav"
    soundfile.write(tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.1, RATE), RATE)
    soundfile.write(tmp_path / "silence.wav", np.zeros(RATE), RATE)
    soundfile.write(tmp_path / "long.wav", np.tile(soundfile.read(familiar)[0], 30), RATE)
    (tmp_path / "cut.wav").write_bytes(familiar.read_bytes()[:9000])
    said = {
        "noise.wav": "unlike the training",
        "silence.wav": "silence",
        "long.wav": "--segment",
        "cut.wav": "cut short",
    }
    done = command("predict", study / "classes/model.paraboost", familiar, *said, cwd=tmp_path)
    found = pd.read_csv(io.StringIO(done.stdout), keep_default_na=False).set_index("file")
    assert found.warning[str(familiar)] == ""
    assert [name for name in found.index if not found.prediction[name]] == ["silence.wav"]
    for (name, words), line in zip(said.items(), done.stderr.splitlines(), strict=True):
        assert words in found.warning[name]
        assert line == f"warning: {name}: {found.warning[name]}"


def test_pieces_get_the_answers_of_the_clips_that_they_were(study, model, tmp_path):
    files = new_clips(study).file[:5]
    soundfile.write(tmp_path / "talk.wav", np.concatenate([soundfile.read(file)[0] for file in files]), RATE)
    arguments = ["talk.wav", "--segment", "0.4", "-o", "out.csv", "--textgrids", "grids"]
    command("predict", study / "classes/model.paraboost", *arguments, cwd=tmp_path)
    found = pd.read_csv(tmp_path / "out.csv")
    np.testing.assert_allclose(found[["start", "end"]], np.arange(5)[:, None] * 0.4 + [0, 0.4])
    assert_same_answers(found.drop(columns=["start", "end"]), model("classes").predict(files))
    (tier,) = textgrid.openTextgrid(tmp_path / "grids/talk.TextGrid", includeEmptyIntervals=False).tiers
    assert [(one.start, one.label.rstrip("?")) for one in tier.entries] == [
        *zip(found.start, found.prediction, strict=True)
    ]


def test_a_recording_without_speech_keeps_a_row_that_says_so(model, tmp_path):
    soundfile.write(tmp_path / "room.wav", np.random.default_rng(0).normal(0, 0.001, 2 * RATE), RATE)
    (row,) = model("classes").predict(tmp_path / "room.wav", segment="pauses").itertuples()
    assert (row.end, row.prediction, "no speech" in row.warning) == (2, None, True)


def test_a_model_trained_on_pieces_cuts_and_pools_a_new_recording(model, tmp_path):
    for level in (0.07, 0.14):
        write_clip(tmp_path / f"{level}.wav", level=level)
    parts = [soundfile.read(tmp_path / f"{level}.wav")[0] for level in (0.07, 0.14, 0.14)]
    soundfile.write(tmp_path / "talk.wav", np.concatenate([*parts, np.zeros(len(parts[0]))]), RATE)
    on_clips = model("regression")
    on_pieces = replace(on_clips, study=replace(on_clips.study, segment=0.4))
    pieces = on_clips.predict(tmp_path / "talk.wav", segment=0.4)
    (whole,) = on_pieces.predict(tmp_path / "talk.wav").itertuples()
    assert pieces.value[0] < whole.value == pytest.approx(pieces.value.mean(), abs=1e-4)
    assert "1 of 4 clips: left out" in whole.warning


def test_a_users_function_runs_only_when_named_and_an_edit_is_noticed(study, model, tmp_path, monkeypatch):
    clip, source = study / "audio/7_1.wav", (study / "pitch_of_tests.py").read_text()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    (tmp_path / "pitch_of_tests.py").write_text(f"{source}\nopen('ran', 'w').close()")
    assert str(study) not in repr(model("own").feature_sets)
    for named in ((), "other:features"):
        with pytest.raises(ParaboostError, match=f"--extractor {OWN}"):
            model("own").predict(clip, extractor=named)
    assert not (tmp_path / "ran").exists()
    assert "has been edited" in model("own").predict(clip, extractor=OWN).warning[0]
    (tmp_path / "pitch_of_tests.py").write_text(source.replace('"peak"', '"top"'))
    with pytest.raises(ParaboostError, match="no longer gives the features"):
        model("own").predict(clip, extractor=OWN)


def test_changed_weights_are_refused(study, model, monkeypatch):
    trained = model("stumps")
    (member,) = trained.members
    features = replace(member.system.features, name="compare", identity="then")
    monkeypatch.setattr(Compare, "identify", lambda self, settings: "now")
    with pytest.raises(ParaboostError, match="weights are no longer those"):
        replace(trained, members=[replace(member, system=replace(member.system, features=features))]).predict(study)


def test_the_users_labels_are_not_replaced(study, tmp_path):
    arguments = ["predict", study / "stumps/model.paraboost", study / "audio/7_1.wav", "-o", "labels.csv"]
    (tmp_path / "labels.csv").write_text("file,prediction,calm,glad,tense,warning\n")
    assert "--force" in command(*arguments, cwd=tmp_path, check=False).stderr
    command(*arguments, "--force", cwd=tmp_path)
    command(*arguments, cwd=tmp_path)
    assert len(pd.read_csv(tmp_path / "labels.csv")) == 1
