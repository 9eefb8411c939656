"""Small seeded problems for the learners' tests."""

from dataclasses import asdict

import numpy as np

from paraboost.core.examples import Examples
from paraboost.learners.interface import Training
from paraboost.learners.table import LEARNERS, load_learner


def blobs(rows, width, classes, seed=0, separation=1.5):
    """Gaussian classes of unequal size, with features on very different scales. Seeds share the classes' centres."""
    shared, own = np.random.default_rng(99), np.random.default_rng(seed)
    centres, scales = shared.normal(size=(classes, width)), 10 ** shared.uniform(-3, 3, width)
    shares = np.linspace(1, 3, classes)
    labels = own.permutation(
        np.append(np.arange(classes), own.choice(classes, rows - classes, p=shares / shares.sum()))
    )
    values = (separation * centres[labels] + own.normal(size=(rows, width)) + 5) * scales
    return values.astype(np.float32), labels


def training_of(examples, labels, **changes):
    examples = examples if isinstance(examples, Examples) else Examples.of(examples)
    everything = np.arange(len(labels))
    fields = {"balanced": True, "seeds": [0], "draws": [everything]} | changes
    return Training(examples, labels, int(labels.max()) + 1, **fields)


def options_of(name, **changes):
    return asdict(LEARNERS[name].options(**changes)) | {"learner": name}


def fitted(name, training, stops=None, **changes):
    learner, options = load_learner(name), options_of(name, **changes)
    stops = stops or learner.stops(options)
    return learner.fit(training, options, stops), stops


def margins_of(name, models, examples, stops, threads=1):
    """(stops, models, examples, classes)"""
    examples = examples if isinstance(examples, Examples) else Examples.of(examples)
    return np.array([margins.copy() for margins in load_learner(name).logits(models, examples, stops, threads)])
