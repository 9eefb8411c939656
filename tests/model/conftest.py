"""One run of the real workflow, whose models all these tests share."""

import shutil
from pathlib import Path

import pytest
from experiments import edit_table
from saved_models import train

import paraboost

OWN_FUNCTION = """
import numpy as np
def features(samples, rate):
    return {"pitch": np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples), "peak": samples.max()}
"""
TASKS = {
    "classes": {"target": "emotion", "features": ["egemaps", "compare/prosody"], "learners": ["stump", "logistic"]},
    "stumps": {"target": "emotion", "learners": "stump", "models": 1, "top_k": 20},
    "two_steps": {"target": ["typicality", "diagnosis"], "learners": "logistic"},
    "regression": {"target": "score", "threshold": 0, "prepare": "none", "learners": ["stump", "ridge"]},
    "events": {"target": "events", "features": "mfcc", "context": 1, "learners": "stump", "models": 1},
    "patients": {"target": "group", "unit": "speaker", "covariates": ["age", "sex"], "learners": "logistic"},
    "by_speaker": {"target": "emotion", "normalise": "speaker", "learners": "svm"},
    "by_corpus": {"target": "emotion", "normalise": "corpus", "learners": "svm"},
    "own": {"target": "emotion", "features": "pitch_of_tests:features+egemaps", "learners": "svm"},
}


@pytest.fixture(scope="session")
def study(tiny_original, tmp_path_factory) -> Path:
    """The tiny corpus after `saved_models.train`."""
    folder = shutil.copytree(tiny_original, tmp_path_factory.mktemp("models") / "study")

    def add_details(row):
        speaker = int(row["speaker"])
        row.update(
            group=["ill", "well"][speaker % 2], age=70 - 25 * (speaker % 2) - speaker, sex="fm"[speaker // 2 % 2]
        )

    edit_table(folder, add_details)
    (folder / "pitch_of_tests.py").write_text(OWN_FUNCTION)
    train(folder, TASKS)
    return folder


@pytest.fixture(scope="session")
def model(study):
    return lambda task: paraboost.load(study / task / "model.paraboost")
