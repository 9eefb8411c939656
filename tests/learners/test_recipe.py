"""The recipe of docs/architecture.md, followed in a copy of the checkout."""

import shutil
from pathlib import Path

from experiments import predicted, write_config

CHECKOUT = Path(__file__).parents[2]
MODULE = """
from dataclasses import dataclass

import numpy as np

from paraboost.learners.interface import Cost, LearnerKind
from paraboost.learners.sample import fit_scaling, samples, standardised


@dataclass(frozen=True)
class Options:
    sharpness: float = 1.0


CENTROID = LearnerKind(
    __name__,
    Options,
    stop="",
    words=lambda options, regression: "the nearest class mean",
    cost=lambda options, rows, width, outputs: Cost(0.1, 10),
    regresses=False,
)


def stops(options):
    return [1]


def fit(training, options, stops):
    return [_fit(sample, options["sharpness"]) for sample in samples(training)]


def _fit(sample, sharpness):
    scaling, members = fit_scaling(sample.examples, sample.shares, 1), sample.targets()
    means = members @ standardised(sample.examples, scaling) / members.sum(axis=1, keepdims=True)
    return scaling | {"means": means, "sharpness": np.array(sharpness)}


def logits(models, examples, stops, threads):
    def closeness(model):
        return -model["sharpness"] * np.square(standardised(examples, model)[:, None] - model["means"]).mean(axis=2)

    return (np.array([closeness(model) for model in models], np.float32) for _ in stops)


def check(model, width, classes, stop=None):
    if model["means"].shape != (classes, width):
        raise ValueError("the means have the wrong shape")
"""
LINE = '    "centroid": resolve_name("paraboost.learners.centroid:CENTROID"),\n'


def test_a_learner_is_one_file_and_one_line(tiny, tmp_path, monkeypatch):
    copy = tmp_path / "checkout"
    for name in ("src", "workflow", "profiles", "envs"):
        shutil.copytree(CHECKOUT / name, copy / name)
    for name in ("Snakefile", "config.yaml", "pyproject.toml"):
        shutil.copy(CHECKOUT / name, copy)
    table = copy / "src/paraboost/learners/table.py"
    table.with_name("centroid.py").write_text(MODULE)
    table.write_text(table.read_text().replace('    "svm":', LINE + '    "svm":'))
    monkeypatch.setenv("PYTHONPATH", str(copy / "src"))

    task = {"target": "emotion", "learners": "centroid", "options": {"centroid": {"sharpness": 20}}}
    (scores,) = predicted(write_config(tiny, {"emotion": task}), "emotion")
    (system,) = scores.study.systems
    assert (system.learner, system.options) == ("centroid", {"sharpness": 20})
    assert scores.of(system.name, "accuracy").value > 0.5
