import io
import sys
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
from experiments import RATE, read_table, write_clip
from experiments import paraboost as command
from praatio import textgrid
from saved_models import assert_same_answers, new_clips

from paraboost import ParaboostError, evaluate, extract
from paraboost.features.compare_sets import Compare
from paraboost.features.sets import FeatureSettings
from paraboost.model import answering
from paraboost.model.storage import save
from paraboost.tasks.kinds import kind_of
from paraboost.tasks.outputs import Cutoffs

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
    found, expected = model("events").predict(study / "new.csv"), pd.read_csv(study / "events/events.csv")
    assert len(expected)
    pd.testing.assert_frame_equal(found.rename(columns={"prediction": "label"})[expected.columns], expected)


def test_silence_has_no_events(model, tmp_path):
    soundfile.write(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    with pytest.warns(UserWarning, match="digital silence"):
        assert model("events").predict(tmp_path / "silent.wav").empty


def test_the_extract_command_writes_what_python_returns(study, tmp_path):
    command("extract", study / "new.csv", "--features", "egemaps", "-o", "out.parquet", cwd=tmp_path)
    expected = extract(study / "new.csv", "egemaps")
    np.testing.assert_array_equal(pd.read_parquet(tmp_path / "out.parquet")[expected.columns], expected)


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


def test_what_was_pooled_is_listed_and_can_be_had_apart(study, model):
    patients, table = model("patients"), new_clips(study)
    pooled = patients.predict(table)
    assert [cell.split("; ") for cell in pooled.pooled] == table.groupby("speaker").file.agg(list).tolist()
    apart = patients.predict(table, unit="clip")
    assert apart.file.tolist() == table.file.tolist()
    assert_same_answers(apart[4:5], patients.predict(table[4:5]).drop(columns="speaker"))
    with pytest.raises(ParaboostError, match="cannot give a row for each 'speaker'; choose clip"):
        model("classes").predict(table, unit="speaker")


def test_visits_with_names_of_their_own_get_a_row_each(study, model):
    table = new_clips(study)
    visits = table.speaker + np.where(table.index % 9 < 4, " May", " June")
    found = model("patients").predict(table, speakers=visits)
    assert found.speaker.tolist() == ["06 May", "06 June", "07 May", "07 June"]


def for_screening(patients, threshold):
    decider = replace(patients.deciders["selected"], cutoffs=Cutoffs(operating_point=threshold))
    kind = kind_of(replace(patients.question, positive=patients.classes.index("ill")))
    return replace(patients, kind=kind, deciders=patients.deciders | {"selected": decider})


def test_the_threshold_and_the_pooling_are_stated(study, model, tmp_path):
    patients = model("patients")
    threshold = float(patients.predict(study / "new.csv").ill.min()) * 0.9
    screening = for_screening(patients, threshold)
    save(screening, tmp_path / "model")
    done = command("predict", "model", study / "new.csv", "-o", "out.csv", cwd=tmp_path)
    assert f"is ill where its probability is {threshold:.6g} or more" in done.stderr
    assert "18 clips of 2 speakers were pooled" in done.stderr
    for found in (pd.read_csv(tmp_path / "out.csv"), screening.predict(study / "new.csv", explain=True)):
        assert found.ill.min() < 0.5
        assert set(found.prediction) == set(found.threshold_class) == {"ill"}
        np.testing.assert_allclose(found.threshold, threshold, atol=1e-6)
    assert len(command("predict", "model", study / "new.csv", "--unit", "clip", cwd=tmp_path).stdout.splitlines()) == 19


def test_no_class_doubles_a_column_of_any_table(study, model):
    patients, table = model("patients"), new_clips(study)[:2]
    screening = for_screening(patients, 0.3)
    for options in ({"explain": True}, {"explain": True, "segment": 0.4}):
        expected = screening.predict(table, **options)
        for name in expected.columns.drop(["ill", "well"]):
            renamed = replace(screening, kind=kind_of(replace(screening.question, classes=[name, "well"])))
            found = renamed.predict(table, **options)
            assert list(found) == [f"p_{name}" if column == "ill" else column for column in expected]


def test_a_model_of_feature_files_reads_its_covariates_from_them(study, model):
    patients, table = model("patients"), new_clips(study).astype({"age": int})
    members = [
        replace(member, system=replace(member.system, features=member.system.features and FeatureSettings("files")))
        for member in patients.members
    ]
    of_files = replace(patients, members=members)
    features = extract(table, "egemaps").assign(**table.set_index("file")[["speaker", "age", "sex"]])
    young, old = (of_files.predict(features.assign(age=age)) for age in (40, 70))
    assert (young.ill < old.ill).all()
    coded = features.assign(code=(table.group == "ill").astype(int).to_numpy())
    scores = evaluate(of_files, coded, target="code", relabel={"1": "ill", "0": "well"}).set_index("metric")
    right = of_files.predict(features).prediction.to_numpy() == table.groupby("speaker").group.first().to_numpy()
    assert scores.value["uar"] == right.mean()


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
    on_pieces = replace(on_clips, facts=replace(on_clips.facts, segment=0.4))
    pieces = on_clips.predict(tmp_path / "talk.wav", segment=0.4)
    (whole,) = on_pieces.predict(tmp_path / "talk.wav").itertuples()
    assert pieces.value[0] < whole.value == pytest.approx(pieces.value.mean(), abs=1e-4)
    assert "1 of 4 clips: left out" in whole.warning


@pytest.mark.parametrize(
    ("trained", "asked", "said"),
    [
        ({"segment": 0.4}, None, None),
        ({"segment": 0.4}, 0.4, None),
        ({}, 0.4, None),
        ({"segment": "pauses"}, 0.4, "were cut at pauses; these are cut into pieces of 0.4 s"),
        ({"segment": 0.4, "other_segments": [None]}, None, "0.4 s and left whole; these are cut into pieces"),
        ({"segment": 0.4, "turns": True}, None, "one talker's turns"),
    ],
)
def test_hearing_otherwise_than_in_training_is_said(study, model, trained, asked, said):
    cut = replace(model("stumps"), facts=replace(model("stumps").facts, **trained))
    with warnings.catch_warnings(record=True, action="always") as caught:
        cut.predict(study / "audio/0_0.wav", segment=asked)
    assert [said in str(warning.message) for warning in caught] == ([True] if said else [])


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
