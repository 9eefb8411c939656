"""Small seeded problems for the learners' tests."""

from dataclasses import asdict

import numpy as np

from paraboost.core.examples import Examples
from paraboost.learners.interface import REGRESSION, Training
from paraboost.learners.table import learner, load_learner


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
    classes = REGRESSION if labels.dtype.kind == "f" else int(labels.max()) + 1
    return Training(examples, labels, classes, **fields)


def options_of(name, **changes):
    options = learner(name).options
    return (asdict(options(**changes)) if options else changes) | {"learner": name}


def fitted(name, training, stops=None, **changes):
    module, options = load_learner(name), options_of(name, **changes)
    stops = stops or module.stops(options)
    return module.fit(training, options, stops), stops


def margins_of(name, models, examples, stops, threads=1):
    """(stops, models, examples, classes)"""
    examples = examples if isinstance(examples, Examples) else Examples.of(examples)
    return np.array([margins.copy() for margins in load_learner(name).logits(models, examples, stops, threads)])


def line(rows, width, seed=0):
    """A numeric target far from zero, which many of the features follow."""
    values, _ = blobs(rows, width, 2, seed, separation=0)
    hidden = np.random.default_rng(seed + 1000).uniform(-2, 2, rows)
    values[:, width // 2 :] += (hidden[:, None] * 2 * blobs(2000, width, 2, separation=0)[0].std(axis=0))[
        :, width // 2 :
    ]
    return values, 500 + 20 * hidden
