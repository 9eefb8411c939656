"""Clinical columns among the features are asked about, and measures of the voice are not."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

from paraboost.config.checking import check_experiment
from paraboost.config.reading import read_config
from paraboost.core.errors import ParaboostError


def study(people=20, visits=4, width=5):
    """Measures that differ between people, and a score that mostly does."""
    rng = np.random.default_rng(0)
    person = np.arange(people).repeat(visits)
    measures = rng.normal(size=(people, width))[person] + 0.2 * rng.normal(size=(len(person), width))
    names = ["measure" + "".join(chr(97 + int(digit)) for digit in str(column)) for column in range(width)]
    frame = pd.DataFrame(measures, columns=names)
    score = rng.normal(20, 8, people)[person] + rng.normal(size=len(person))
    labels = {"name": frame.index.map("c{}".format), "speaker": person, "total": score}
    return pd.concat([pd.DataFrame(labels), frame], axis=1).assign(group=np.where(person % 2, "ill", "well"))


def checked(folder, frame, columns=None, **task):
    frame.to_csv(folder / "f.csv", index=False)
    corpus = {"feature_files": "f.csv", "columns": {"total": None, **(columns or {})}}
    config = {"corpora": {"c": corpus}, "tasks": {"t": {"corpus": "c", "target": "total", **task}}}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return check_experiment(*read_config(folder / "config.yaml"), folder / "cache")


def question(folder, frame, **task):
    with pytest.raises(ParaboostError, match="may not measure the voice") as raised:
        checked(folder, frame, **task)
    return str(raised.value)


def cures(text):
    return [yaml.safe_load(line) for line in re.findall("`(.*?)`", text)]


def test_each_cure_of_the_question_works(tmp_path):
    frame = study()
    frame["motor"] = 0.7 * frame.total + np.sin(frame.index)
    frame["onset (y)"], frame["smoker"] = 50 + frame.speaker * 7 % 20, frame.speaker % 3 // 2
    frame["test_time"] = frame.index % 4 * 7.5
    text = question(tmp_path, frame)
    assert (
        "'motor' (nearly giving" in text and "'onset (y)', 'smoker' (never" in text and "'test_time' (by name" in text
    )
    dismissal, covariates, keeping = cures(text)
    assert len(checked(tmp_path, frame, **dismissal).corpora["c"].feature_names) == 5
    assert len(checked(tmp_path, frame, **keeping).corpora["c"].feature_names) == 9
    settings = checked(tmp_path, frame, **dismissal, **covariates).tasks["t"].task.settings
    assert [covariate.name for covariate in settings.covariates] == ["motor", "onset (y)", "smoker", "test_time"]
    with pytest.raises(ParaboostError, match=r"'smoker' is a feature .*`columns: \{smoker: null\}`"):
        checked(tmp_path, frame, covariates="smoker")
    with pytest.raises(ParaboostError, match="'smokr' is not among the features; did you mean 'smoker'"):
        checked(tmp_path, frame, {"smokr": "feature"})


@pytest.mark.parametrize(
    "column",
    [
        lambda ill, noise: 3 * ill + noise,
        lambda ill, noise: ill,
        lambda ill, noise: np.where(ill, noise, np.nan),  # only patients were rated
        lambda ill, noise: np.where(noise > 0.5, np.nan, 3 * ill + noise),
    ],
)
def test_a_column_that_tells_the_class_with_one_clip_a_person(tmp_path, column):
    frame = study(60, 1)
    frame["rating"], frame["Age"] = column(frame.speaker % 2, np.sin(frame.index * 1.7)), 40 + frame.index % 7
    assert cures(question(tmp_path, frame, target="group"))[0] == {"columns": {"rating": None, "Age": None}}


@pytest.mark.parametrize(("people", "visits"), [(6, 10), (8, 1), (12, 2)])
@pytest.mark.parametrize("target", ["total", "group"])
def test_luck_among_thousands_of_columns_is_no_question(tmp_path, people, visits, target):
    frame = study(people, visits, 2000)
    frame.insert(3, "empty", np.nan)
    frame.insert(3, "constant", 1)
    frame.insert(3, "rare", 1 * (frame.index < min(visits, 2)))
    assert len(checked(tmp_path, frame, target=target).corpora["c"].feature_names) == 2003


def test_pitch_and_embeddings_may_tell_the_class_and_copies_are_no_repeats(tmp_path):
    frame = study(40, 1)
    tells = 3 * (frame.speaker % 2) + np.sin(frame.index)
    frame = pd.concat([frame, pd.DataFrame({"meanF0": tells, **{f"dim_{n}": tells + n for n in range(64)}})], axis=1)
    frame = pd.concat([frame, frame.assign(name=frame.name + "copy")])
    assert len(checked(tmp_path, frame, target="group").corpora["c"].feature_names) == 70


def test_rows_of_several_people_are_not_the_frames_of_one_clip(tmp_path):
    with pytest.raises(ParaboostError, match="no column names the clips"):
        checked(tmp_path, study().drop(columns="name"))
