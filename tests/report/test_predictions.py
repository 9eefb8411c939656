from pathlib import Path

import numpy as np
import pytest
from praatio import textgrid
from simulated_studies import (
    FRAMES,
    edited,
    simulate,
    system,
)
from written_tables import AWKWARD, read

from paraboost.core.types import Source
from paraboost.evaluation.records import write_records

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def awkward_task():
    systems = {
        "hf:a/../b $x$": system("svm", features="hf:a/b"),
        "<b>x</b>": system("stump", top_k=5, resample="under"),
    }
    scores = simulate("two_steps", AWKWARD, systems, folds=3, hidden=0.2)
    return edited(scores, lambda _, clip: clip._replace(speaker=f"<b>{clip.speaker}"))


def events_task():
    """Its clips are segments of one recording."""
    scores = simulate("events", ["garbage", *AWKWARD[:3]], {"tree": system("tree", context=1)}, each=2)
    return edited(scores, lambda at, clip: clip._replace(name="../long.wav", source=Source(Path(), 10.0 * at)))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, svm = tmp_path_factory.mktemp("results"), {"svm": system("svm")}
    tasks = {
        "awkward": awkward_task(),
        "events": events_task(),
        "blind": simulate("regression", ["low", "high"], svm, hidden=1),
    }
    for name, scores in tasks.items():
        write_records(scores, folder / name)
    return folder


def test_predictions_give_the_headline_score(results):
    rows = read(results / "awkward/predictions.csv")
    columns = [f"p_{name}" if name in ("file", "truth") else name for name in AWKWARD]
    assert list(rows[0]) == ["file", "speaker", "split", "truth", "prediction", *columns]
    assert len({row["file"] for row in rows}) == len(rows) == 144
    assert all(row["prediction"] == AWKWARD[np.argmax([float(row[name]) for name in columns])] for row in rows)
    recalls = [np.mean([row["prediction"] == name for row in rows if row["truth"] == name]) for name in AWKWARD]
    assert awkward_task().of("selected").value == pytest.approx(np.mean(recalls))


def test_every_system_has_its_predictions_within_the_tasks_folder(results):
    written = [path for path in results.rglob("predictions.csv") if path.is_relative_to(results / "awkward/systems")]
    assert [len(read(path)) for path in written] == [144, 144]


def test_unlabelled_clips_are_still_predicted(results):
    rows = read(results / "blind/predictions.csv")
    assert list(rows[0])[5:] == ["true_value", "value", "value_low", "value_high", "low", "high"]
    assert {(row["truth"], row["true_value"], bool(row["value"])) for row in rows} == {("", "", True)}
    assert [row["test"] for row in read(results / "blind/selection.csv")] == [""]


def test_selection_has_one_winner_a_split_and_it_is_the_best_on_dev(results):
    rows = read(results / "awkward/selection.csv")
    for split in ("fold0", "fold1", "fold2"):
        mine = [row for row in rows if row["split"] == split]
        assert [row for row in mine if row["selected"] == "True"] == [max(mine, key=lambda row: float(row["dev"]))]
        assert [row["parameter"] for row in mine] == ["C", "rounds"]


def test_frames_and_events_are_timed_within_their_recording(results):
    scores = events_task()
    second = scores.splits[0].test[1]
    starts = [float(row["start"]) for row in read(results / "events/predictions.csv")]
    assert starts[FRAMES : FRAMES + 2] == [10 * second, 10 * second + 0.01]
    predicted = scores.kind.found_events(scores.answers("selected", "test"))
    expected = [10 * at + event.start for at, events in predicted.items() for event in events]
    assert [float(row["start"]) for row in read(results / "events/events.csv")] == pytest.approx(expected)
    (tier,) = textgrid.openTextgrid(results / "events/events/long.TextGrid", includeEmptyIntervals=False).tiers
    assert [entry.start for entry in tier.entries] == pytest.approx(expected)
