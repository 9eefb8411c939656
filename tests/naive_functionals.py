"""Slow, obvious versions of the ComParE functionals of one contour, in the order of their names."""

import itertools
import math

import numpy as np
from scipy.linalg import solve_toeplitz


def mean(values):
    return np.mean(values) if len(values) else 0


def limit(value, linear, headroom):
    if abs(value) <= linear:
        return value
    return np.sign(value) * (linear + headroom * np.tanh(2 * (np.sqrt(abs(value) - linear + 1) - 1) / headroom))


def extremes(x):
    return [np.ptp(x), x.argmax() / len(x), x.argmin() / len(x)]


def percentiles(x):
    low, first, median, third, high = np.percentile(x, [1, 25, 50, 75, 99])
    return [first, median, third, median - first, third - median, third - first, low, high, high - low]


def moments(x):
    if np.ptp(x) == 0:
        return [0, 0, 0]
    scores = (x - x.mean()) / x.std()
    return [x.std(), mean(scores**3), mean(scores**4)]


def means(x):
    flatness = np.exp(np.log(abs(x[x != 0])).mean()) / abs(x).mean() if x.any() else 1
    return [x.mean(), flatness, mean(x[x > 0]), np.sqrt(mean(x**2))]


def times(x):
    above = [mean(x > x.min() + np.ptp(x) * percent / 100) for percent in (25, 50, 75, 90)]
    return [*above, mean(np.diff(x) > 0), mean(np.diff(x, 2) > 0)]


def prediction(x):
    if not x.any():
        return [0] * 6
    r = np.array([x @ np.pad(x, (0, lag))[lag:] for lag in range(6)])
    coefficients = solve_toeplitz(r[:5], -r[1:])
    return [(r[0] + coefficients @ r[1:]) / len(x), *coefficients]


def segment_statistics(lengths):
    seconds = np.array(lengths[:100] or [0]) / 100
    return [seconds.mean(), seconds.max(), seconds.min(), seconds.std()]


def level_segments(x):
    gap = max(2, len(x) // 100 - 1)
    running = [0, *(x[max(0, t - 2) : t + 1].mean() for t in range(len(x)))]
    levels, boundaries = x.min() + np.ptp(x) * np.array([0.25, 0.75]), [-(gap // 2)]
    for t, (old, new) in enumerate(itertools.pairwise(running)):
        if any(old <= level < new or old >= level > new for level in levels) and t - boundaries[-1] > gap:
            boundaries.append(t)
    return segment_statistics(list(np.diff(boundaries)))


def voiced_segments(x):
    voiced = np.flatnonzero(x)
    groups = np.split(voiced, np.flatnonzero(np.diff(voiced) > 2) + 1)
    return [mean(x != 0), *segment_statistics([group[-1] - group[0] for group in groups if len(group) >= 3])]


def regression(x, is13, unit):
    """For three values or more."""
    time, extent = np.arange(len(x)), np.ptp(x)
    line, parabola = np.polyfit(time, x, 1), np.polyfit(time, x, 2)
    errors = [mean((x - np.polyval(fit, time)) ** 2) for fit in (line, parabola)]
    weights = x if is13 else abs(x)
    centroid = time @ weights / (len(x) * weights.sum()) if weights.sum() else 0
    if is13:
        return [*line, errors[0], *parabola, errors[1], centroid]
    if extent == 0:
        return [0] * 7 + [centroid]
    first, second = (
        [limit(slope, extent / 10, extent / 10 + 0.01) * unit / extent, (start - x.min()) / extent, error / extent**2]
        for (slope, start), error in zip((line, parabola[1:]), errors, strict=True)
    )
    bound = math.sqrt(extent / 10)
    return [*first, limit(parabola[0], bound, bound + 0.01) * unit**2 / extent, *second, centroid]


def prominent(x):
    """(frame, 1 for a peak or -1 for a valley), pruned three times."""
    raw = [(i, k) for i in range(2, len(x) - 2) for k in (1, -1) if k * x[i - 1] < k * x[i] > k * x[i + 1]]
    threshold, kept, dips = np.ptp(x) / 10, [], []
    for (before, _), (i, kind) in itertools.pairwise([(0, 0), *raw]):
        abrupt, peak, dip = abs(x[i] - x[before]) >= threshold, max(kept, default=0), max(dips, default=0)
        if abrupt:
            (kept if kind == 1 else dips).append(i)
        elif kind == 1 and x[i] - x[dip] >= threshold:
            if x[i] > 1.05 * x[peak]:
                kept[-1:] = [i]
            elif dip > peak:
                kept.append(i)
    deep = [i for i, kind in raw if kind == -1 and x[max((p for p in kept if p < i), default=0)] - x[i] >= threshold]
    runs = itertools.groupby([(i, kind) for i, kind in raw if i in kept or i in deep], key=lambda pair: pair[1])
    return [max(run, key=lambda pair: pair[1] * x[pair[0]]) for _, run in runs]


def slopes(x, extrema):
    if not extrema:
        slope = (x[-1] - x[0]) / len(x)
        return [max(slope, 0), 0, min(slope, 0), 0]
    corners = [0, *(i for i, _ in extrema), len(x) - 1]
    *legs, final = 100 * np.diff(x[corners]) / np.diff(corners)
    out = []
    for wanted in (1, -1):
        inner = np.array([kind * leg for leg, (_, kind) in zip(legs, extrema, strict=True) if kind == wanted])
        every = [*inner, final] if extrema[-1][1] != wanted else inner
        out += [mean(every), np.sqrt(((inner - mean(every)) ** 2).sum() / len(every))]
    return out


def peaks(x, is13):
    extrema = prominent(x)
    tops, bottoms = ([i for i, kind in extrema if kind == wanted] for wanted in (1, -1))
    distance, height, extent = mean(np.diff(tops)), mean(x[tops]), np.ptp(x) or 1
    climbs = np.array([top - max(i for i in bottoms if i < top) for top in tops[1:]])
    top_range, bottom_range = (np.ptp(x[frames]) if frames else 0 for frames in (tops, bottoms))
    if x.mean() == 0:
        relative = height if is13 else 20
    else:
        relative = height / x.mean() if is13 else limit(height / x.mean(), 10, 10)
    return [
        *(distance / 100, np.sqrt(mean((climbs - distance) ** 2)) / 100, top_range, top_range / extent),
        *(height, height - x.mean(), relative, bottom_range / extent, *slopes(x, extrema)),
    ]
