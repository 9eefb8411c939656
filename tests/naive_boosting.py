"""AdaBoost.MH written slowly and plainly, in float64, with no bins."""

import numpy as np


def signs(labels, classes):
    return np.where(labels[:, None] == np.arange(classes), 1.0, -1.0)


def initial_weights(y, weighting):
    n, classes = y.shape
    sizes = (y > 0).sum(axis=0)
    if weighting == "uniform":
        return np.full(y.shape, 1 / y.size)
    if weighting == "balanced":
        return np.where(y > 0, 1 / (2 * classes * sizes), 1 / (2 * classes * (n - sizes)))
    return np.where(y > 0, 1 / (2 * n), 1 / (2 * n * (classes - 1)))


def splits(column):
    present, missing = np.unique(column[~np.isnan(column)]), np.isnan(column)
    if missing.any():
        yield ~missing
    for value in present[:-1]:
        yield column > value
        if missing.any():
            yield (column > value) | missing


def best_stump(x, signed):
    """The edge, each row's side as 1 or -1, and the votes."""
    sides = np.array([np.where(high, 1, -1) for column in x.T for high in splits(column)])
    sums = sides @ signed
    best = np.abs(sums).sum(axis=1).argmax()
    return np.abs(sums[best]).sum(), sides[best], np.where(sums[best] > 0, 1, -1)


def product(x, signed, terms):
    factors, best, visit = np.ones((terms, *signed.shape)), -1, 0
    while True:
        edge, side, votes = best_stump(x, signed * np.delete(factors, visit % terms, axis=0).prod(axis=0))
        if edge <= best * (1 + 1e-5):
            return factors.prod(axis=0)
        best, factors[visit % terms] = edge, np.outer(side, votes)
        visit += 1


def tree(x, signed, leaves):
    output, leaf_of = np.zeros(signed.shape), np.zeros(len(x), int)
    for new in range(1, leaves):
        insides = [leaf_of == leaf for leaf in range(new)]
        stumps = [best_stump(x, signed * inside[:, None]) for inside in insides]
        gains = [stump[0] - (signed * output)[inside].sum() for stump, inside in zip(stumps, insides, strict=True)]
        if max(gains) < 1e-9:
            break
        inside, (_, side, votes) = insides[np.argmax(gains)], stumps[np.argmax(gains)]
        output[inside], leaf_of[inside & (side > 0)] = np.outer(side, votes)[inside], new
    return output


def boost(x, y, weights, rounds, base):
    """The training margins after discrete rounds of `base(x, signed weights)`."""
    margins, delta = np.zeros(y.shape), 0.01 / len(x)
    for _ in range(rounds):
        weights = weights / weights.sum()
        output = base(x, weights * y)
        alpha = 0.5 * np.log((weights[output == y].sum() + delta) / (weights[output != y].sum() + delta))
        margins += alpha * output
        weights = weights * np.exp(-alpha * output * y)
    return margins


def leaves_of(ensemble, x, round_):
    leaves, is_tree = np.zeros(len(x), int), ensemble.parents.size > 0
    for stump, feature in enumerate(ensemble.features[round_]):
        column = x[:, feature]
        high = np.where(
            np.isnan(column), ensemble.missing_high[round_, stump], column > ensemble.thresholds[round_, stump]
        )
        if is_tree:
            leaves[(high > 0) & (leaves == ensemble.parents[round_, stump])] = stump + 1
        else:
            leaves ^= high
    return leaves


def staged_margins(ensemble, x):
    """(rounds, rows, outputs)"""
    votes = [ensemble.votes[round_][leaves_of(ensemble, x, round_)] for round_ in range(len(ensemble.alphas))]
    return np.cumsum(np.array(votes) * ensemble.alphas.astype(float)[:, None, None], axis=0)


def squared_error_tree(x, signed, weights, leaves, damping=0.005):
    """Each row's damped leaf means, in the tree that is grown best first by the squared error that a cut removes."""

    def explained(rows):
        return signed[rows].sum(axis=0) ** 2 / (weights[rows].sum() + damping)

    def gain(inside, high):
        return np.maximum(explained(inside & high) + explained(inside & ~high) - explained(inside), 0).sum()

    leaf_of, sides = np.zeros(len(x), int), [high for column in x.T for high in splits(column)]
    for new in range(1, leaves):
        inside, high = max(((leaf_of == leaf, high) for leaf in range(new) for high in sides), key=lambda c: gain(*c))
        leaf_of[inside & high] = new
    return np.array(
        [signed[leaf_of == leaf].sum(axis=0) / (weights[leaf_of == leaf].sum() + damping) for leaf in leaf_of]
    )
