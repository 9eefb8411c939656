from pathlib import Path

import pandas as pd
import pytest
from experiments import PITCHES, read_table, write_clip
from experiments import paraboost as command
from saved_models import new_clips
from sklearn import metrics

import paraboost
from paraboost import ParaboostError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def value(scores, metric):
    return scores.set_index("metric").value[metric]


@pytest.mark.parametrize("task", ["classes", "two_steps", "by_speaker", "by_corpus"])
def test_the_score_is_that_of_the_run_and_training_clips_are_left_out(study, model, task):
    tested = read_table(study / task / "predictions.csv")
    with pytest.warns(UserWarning, match="trained on them or on their speakers: 54 recordings"):
        scores = paraboost.evaluate(model(task), study / "clips.csv")
    assert value(scores, "uar") == pytest.approx(
        metrics.balanced_accuracy_score(tested.truth, tested.prediction), abs=1e-5
    )


def test_numbers_speakers_and_events_are_scored(study, model):
    tested = read_table(study / "regression/predictions.csv")
    mae = metrics.mean_absolute_error(tested.true_value, tested.value)
    assert value(paraboost.evaluate(model("regression"), new_clips(study)), "mae") == pytest.approx(mae, rel=1e-3)
    tested = read_table(study / "patients/speaker_predictions.csv")
    right = (tested.truth == tested.prediction).mean()
    assert value(paraboost.evaluate(model("patients"), study / "new.csv"), "uar") == right
    tested = read_table(study / "events/predictions.csv")
    scores = paraboost.evaluate(model("events"), study / "new.csv", events=study / "events.csv")
    assert value(scores, "uaauc") == pytest.approx(metrics.roc_auc_score(tested.truth == "hiss", tested.hiss), abs=1e-3)


def test_an_old_model_is_given_no_positive_class_by_the_alphabet(study):
    pytest.importorskip("parselmouth")
    table, folder = new_clips(study).query("diagnosis != 'breathy'")[:6], Path(__file__).parent / "version2"
    unnamed, named = (
        set(
            paraboost.evaluate(
                folder / f"{name}.paraboost", table, target="diagnosis", relabel={"none": "clear"}
            ).metric
        )
        for name in ("union", "praat")
    )
    assert "sensitivity" in named - unnamed


def test_an_old_model_is_audited_for_shortcuts_within_the_table(tmp_path):
    """Its file keeps no probes. Here each emotion has its own level."""
    levels, rows = {"calm": 0.01, "glad": 0.05, "tense": 0.25}, []
    for at, emotion in enumerate(list(levels) * 20):
        write_clip(tmp_path / f"{at}.wav", PITCHES[emotion], 0.02 * levels[emotion], levels[emotion], seed=2000 + at)
        rows.append({"file": tmp_path / f"{at}.wav", "speaker": at // 6, "emotion": emotion})
    model, table = Path(__file__).parent / "version3/classes.paraboost", pd.DataFrame(rows)
    assert "The recording's level alone scores" in paraboost.evaluate(model, table).attrs["verdict"]
    one_speaker_labelled = table[:8].assign(emotion=["calm", "glad", *[None] * 6])
    assert "The recording's" not in paraboost.evaluate(model, one_speaker_labelled).attrs["verdict"]


def test_labels_are_read_in_the_models_terms(study, model):
    table, classes = new_clips(study), model("classes")
    expected = paraboost.evaluate(classes, table)
    respelt = table.assign(mood=table.emotion.replace("tense", "tenseness").str.upper()).drop(columns="emotion")
    with pytest.raises(ParaboostError, match="--target"):
        paraboost.evaluate(classes, respelt)
    with pytest.raises(ParaboostError, match="--relabel TENSENESS=tense"):
        paraboost.evaluate(classes, respelt, target="mood")
    assert paraboost.evaluate(classes, respelt, target="mood", relabel={"tenseness": "tense"}).value.equals(
        expected.value
    )
    with pytest.warns(UserWarning, match=r"no class .* bored \(6\)"):
        paraboost.evaluate(classes, table.assign(emotion=table.emotion.replace("calm", "bored")))


def test_the_command_takes_pairs_of_labels(study, tmp_path):
    table = new_clips(study)
    table.replace("tense", "T").to_csv(tmp_path / "clips.csv", index=False)
    arguments = ["evaluate", study / "classes/model.paraboost", "clips.csv", "--relabel"]
    assert "such as angry=anger" in command(*arguments, "T", cwd=tmp_path, check=False).stderr
    command(*arguments, "T=tense", cwd=tmp_path)
    assert read_table(tmp_path / "evaluation/predictions.csv").truth.tolist() == table.emotion.tolist()


def test_what_would_mislead_is_refused(study, model):
    table = new_clips(study)
    cases = {
        "trained on every labelled recording": table.assign(file=table.file.str.replace(r"/[67]_", "/0_", regex=True))[
            :9
        ],
        "gone.wav": table.assign(file=["gone.wav", *table.file[1:]]),
        "no recording in the table has a label": table.assign(emotion=None),
    }
    for message, given in cases.items():
        with pytest.raises(ParaboostError, match=message):
            paraboost.evaluate(model("classes"), given)
    with pytest.raises(ParaboostError, match="several labels"):
        paraboost.evaluate(model("patients"), table.assign(speaker="one"))


def test_the_command_writes_a_page_but_over_no_other_results(study, tmp_path):
    arguments = ["evaluate", study / "classes/model.paraboost", study / "new.csv"]
    done = command(*arguments, cwd=tmp_path)
    scores = pd.read_csv(tmp_path / "evaluation/scores.csv").query("system == 'selected'").set_index("metric")
    assert f"{100 * scores.value['uar']:.1f}" in done.stdout
    assert f"{100 * scores.value['uar']:.1f}" in (tmp_path / "evaluation/report.html").read_text()
    assert read_table(tmp_path / "evaluation/predictions.csv").truth.tolist() == new_clips(study).emotion.tolist()
    (tmp_path / "scores.csv").write_text("mine")
    assert "--force" in command(*arguments, "-o", ".", cwd=tmp_path, check=False).stderr
