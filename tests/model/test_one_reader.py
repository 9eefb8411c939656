"""What a config's corpus can say of a table, every command can be told."""

import io
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from experiments import RATE, read_rows, write_table
from experiments import paraboost as command
from saved_models import assert_same_answers, train

import paraboost
from paraboost import ParaboostError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def printed(*arguments, cwd):
    return pd.read_csv(io.StringIO(command(*arguments, cwd=cwd).stdout))


@pytest.mark.parametrize("given", ["table", "config"])
def test_a_table_whose_audio_lies_elsewhere(study, model, tmp_path, given):
    shutil.copy(study / "new.csv", tmp_path)
    (tmp_path / "config.yaml").write_text(
        f"corpora:\n  c: {{table: new.csv, audio: '{study}'}}\ntasks:\n  t: {{corpus: c, target: emotion}}\n"
    )
    source, keys = ("new.csv", {"audio": study}) if given == "table" else ("config.yaml", {})
    stumps, beside_audio = model("stumps"), study / "new.csv"
    assert stumps.predict(tmp_path / source, **keys).equals(stumps.predict(beside_audio))
    assert paraboost.evaluate(stumps, tmp_path / source, **keys).equals(paraboost.evaluate(stumps, beside_audio))
    assert paraboost.extract(tmp_path / source, "mfcc", **keys).equals(paraboost.extract(beside_audio, "mfcc"))
    options = ["--audio", study] if keys else []
    assert len(printed("segment", source, *options, "--segment", 0.25, cwd=tmp_path)) == 36


def test_without_its_audio_a_table_is_refused_with_the_option_that_finds_it(study, model, tmp_path):
    table = shutil.copy(study / "new.csv", tmp_path)
    for call in (model("stumps").predict, paraboost.extract, lambda table: paraboost.evaluate(model("stumps"), table)):
        with pytest.raises(ParaboostError, match="--audio"):
            call(table)


def test_the_table_that_init_wrote(study, model, tmp_path):
    for row in read_rows(study / "clips.csv"):
        folder = tmp_path / "audio" / row["emotion"]
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(study / row["file"], folder / f"speaker{row['file'].removeprefix('audio/')}")
    (tmp_path / "project").mkdir()
    command("init", "../audio", cwd=tmp_path / "project")
    (table,) = tmp_path.glob("project/*.csv")
    assert len(model("stumps").predict(table)) == len(paraboost.extract(table, "egemaps")) == 72
    scores = paraboost.evaluate(model("stumps"), table, target="label")
    assert scores.value.equals(paraboost.evaluate(model("stumps"), study / "new.csv").value)


@pytest.fixture
def interviews(tiny):
    """Each recording is an interviewer's clip, and then the one of the table. The labels tell nothing."""
    rows, turns, random = read_rows(tiny / "clips.csv"), [], np.random.default_rng(0)
    for row in rows:
        answer = soundfile.read(tiny / row["file"])[0]
        soundfile.write(tiny / row["file"], np.append(random.normal(0, 0.05, len(answer)), answer), RATE)
        name = row["file"].removeprefix("audio/").removesuffix(".wav")
        turns += [f"SPEAKER {name} 1 {at} 0.4 <NA> <NA> {who} <NA> <NA>\n" for at, who in ((0, "host"), (0.4, "guest"))]
    (tiny / "turns.rttm").write_text("".join(turns))
    write_table(tiny / "clips.csv", [row | {"coin": random.choice(["heads", "tails"])} for row in rows])
    train(tiny, {"t": {"target": "coin", "learners": "svm"}}, {"turns": "turns.rttm", "tier": "guest"})
    return tiny


def test_a_model_of_turns_takes_turns_and_knows_its_own_recordings_without_them(interviews):
    model, turns = (
        paraboost.load(interviews / "t/model.paraboost"),
        {"turns": interviews / "turns.rttm", "tier": "guest"},
    )
    tested = pd.read_csv(interviews / "t/predictions.csv")
    assert_same_answers(model.predict(interviews / "new.csv", **turns), tested)
    assert list(paraboost.extract(interviews / "new.csv", "egemaps", **turns).index.unique("start")) == [0.4]

    learnt = interviews / "learnt.csv"
    write_table(learnt, [row | {"speaker": ""} for row in read_rows(interviews / "clips.csv")[:54]])
    for keys in ({}, turns):
        with pytest.raises(ParaboostError, match="trained on every labelled recording"):
            paraboost.evaluate(model, learnt, **keys)
    with pytest.warns(UserWarning, match="trained on them.*54 recordings"):
        scores = paraboost.evaluate(model, interviews / "clips.csv", **turns).set_index("metric")
    assert scores.value["accuracy"] == pytest.approx((tested.truth == tested.prediction).mean(), abs=1e-5)
