"""Training models through the real workflow, without the time that their reports take."""

import pandas as pd
from experiments import read_rows, read_table, run_workflow, stored_scores, write_config, write_table

from paraboost.evaluation.records import write_records

SMALL = {"features": "egemaps", "augment": 0, "robustness": False, "models": 2, "iterations": 50}


def train(folder, tasks, corpus=None):
    """Afterwards `folder/<task>` holds the model and the test predictions, and `new.csv` lists the test clips."""
    write_table(folder / "new.csv", [row for row in read_rows(folder / "clips.csv") if row["partition"] == "test"])
    config = write_config(folder, {name: SMALL | task for name, task in tasks.items()}, corpus)
    models = {name: f".paraboost/export_model/{name}/model.paraboost" for name in tasks}
    run_workflow(config, *models.values(), *(f".paraboost/predictions/{name}.parquet" for name in tasks))
    for name, model in models.items():
        (folder / name).mkdir(exist_ok=True)
        write_records(stored_scores(config, name), folder / name)
        (folder / name / "model.paraboost").write_bytes((folder / "results" / model).read_bytes())


def new_clips(folder):
    table = read_table(folder / "new.csv")
    return table.assign(file=[str(folder / name) for name in table.file])


def assert_same_answers(found, expected):
    answers = [column for column in found if column not in ("file", "pooled", "warning")]
    assert "prediction" in answers
    found, expected = (table[answers].reset_index(drop=True) for table in (found, expected))
    if found.prediction.dtype == float:
        expected = expected.astype({"prediction": float})
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=1e-4)
