"""The tables between the rules lose nothing, whatever the names in them, and pandas can open them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from simulated_studies import simulate

from paraboost.core.types import UNKNOWN, Event, Source, Split
from paraboost.corpus.clips import Clip
from paraboost.tasks.predictions import read_predictions, write_predictions
from paraboost.tasks.question import Question
from paraboost.tasks.task import Covariate, Task, TaskSettings, read_task, splits_csv

AWKWARD = ["NA", "nan", "None", "007", "1.0", "=1+1", "'=x", "'", "-", 'a "b", c', "two\nlines", "ärger 愤怒", "True"]
texts = st.sampled_from(AWKWARD) | st.text(st.characters(categories="LNPS"), min_size=1, max_size=5)
numbers = st.floats(-1e9, 1e9)


@given(st.lists(texts, min_size=3, max_size=3, unique=True), numbers, st.integers(0, 999))
def test_a_task_comes_back_from_its_splits_table(tmp_path_factory, names, number, seed):
    random, (first, second, third) = np.random.default_rng(seed), names
    settings = TaskSettings(Question("classes", names), covariates=[Covariate(first), Covariate(second, names)])
    plain = Clip(first, None, "0123", 0.25, corpus=third, covariates=(None, None))
    clips = [
        plain._replace(speaker=second, label=2, unit=0, covariates=(number, first)),
        plain._replace(source=Source(Path(first), 0.0, abs(number), 0), whole=third, label=0, value=number),
        plain._replace(label=UNKNOWN, events=[Event(0.1, 0.2, first)], recording="0e1"),
        plain._replace(events=[]),
        *[plain._replace(label=1)] * 6,
    ]
    splits = []
    for at, name in enumerate(names):
        train, dev, _ = np.split(random.permutation([place for place in range(10) if place != at]), [4, 7])
        splits.append(Split(name, sorted(train.tolist()), sorted(dev.tolist()), [at]))
    task = Task(settings, clips, splits, excluded=[plain._replace(covariates=())])
    path = tmp_path_factory.mktemp("task") / "splits.csv"
    path.write_bytes(splits_csv(task))
    assert read_task(settings, path) == task
    assert len(pd.read_csv(path)) == 11


@pytest.mark.parametrize(
    ("kind", "classes"),
    [("classes", AWKWARD), ("two_steps", "abc"), ("regression", ""), ("regression", "ab"), ("events", "abc")],
)
def test_predictions_come_back_from_their_table(tmp_path, kind, classes):
    scores = simulate(kind, classes, hidden=0.2, folds=3, each=len(AWKWARD), conditions={"noise": 0.5})
    table = {heading: replace(rows, clips=rows.clips[::-1].copy()) for heading, rows in scores.predictions.items()}
    write_predictions(tmp_path / "p.parquet", table, scores.classes, scores.task.split_names)
    found = read_predictions(tmp_path / "p.parquet", scores.classes, scores.task.split_names)
    assert list(found) == list(table)
    for heading, rows in table.items():
        np.testing.assert_equal(vars(found[heading]), vars(rows))

    rows = pd.read_parquet(tmp_path / "p.parquet").query("system == 'selected' and partition == 'test'")
    if kind == "classes":
        known = rows.query("condition == 'clean'").dropna(subset="truth")
        assert (known.truth == known.prediction).mean() == pytest.approx(scores.of("selected", "accuracy").value)
