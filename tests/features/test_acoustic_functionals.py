import naive_functionals as naive
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from paraboost.features import naming
from paraboost.features.acoustics.descriptors import Lengths
from paraboost.features.compare import CONTOURS, functionals

ANY_CONTOUR = {
    naming.EXTREMES: naive.extremes,
    naming.PERCENTILES: naive.percentiles,
    naming.MOMENTS: naive.moments,
    naming.TIMES: naive.times,
}


def random_contours(seed, frames):
    """Walks with noise, in steps that float32 adds exactly; coarse rows are full of ties and zeros."""
    random = np.random.default_rng(seed)
    shape = len(CONTOURS), frames
    walks = random.normal(size=shape).cumsum(axis=1) + random.normal(size=shape) * random.choice([0, 3], (shape[0], 1))
    return np.round(walks * random.choice([0, 0.5, 300, 300, 300], (shape[0], 1))).astype(np.float32)


def tabulate(contours, long, is13):
    table = functionals(contours.copy(), Lengths(long + 4, long, undecided=2), is13=is13)
    rows = zip(CONTOURS, table, contours.astype(float), strict=True)
    return {name: (dict(zip(naming.FUNCTIONALS, cells, strict=True)), values) for name, cells, values in rows}


def check(cells, names, expected, tolerance=1e-6):
    assert {name: cells[name] for name in names} == pytest.approx(
        dict(zip(names, expected, strict=True)), rel=tolerance, abs=tolerance
    )


@given(st.integers(0, 10**6), st.integers(5, 90), st.booleans())
@example(0, 1500, False)  # more than a hundred segments, and a wider least gap
def test_energy_and_spectral_functionals_equal_the_naive_ones(seed, long, is13):
    table = tabulate(random_contours(seed, long + 4), long, is13)
    for descriptor in naming.ENERGY[:2] + naming.SPECTRAL[-3:]:
        for suffix, trend_frames in (("_sma", long), ("_sma_de", long - 2)):
            cells, values = table[naming.suffixed((descriptor,), suffix)[0]]
            x = values[: long - 2 if descriptor in naming.ENERGY else long + 2]
            for names, reference in (ANY_CONTOUR | {naming.SEGMENTS: naive.level_segments}).items():
                check(cells, names, reference(x))
            check(cells, naming.PREDICTION, naive.prediction(x), 1e-2)
            x = values[:trend_frames]
            check(cells, naming.MEANS, naive.means(x))
            check(cells, naming.PEAKS, naive.peaks(x, is13), 1e-5)
            if suffix == "_sma":
                check(cells, naming.REGRESSION, naive.regression(x, is13, unit=100))


@given(st.integers(0, 10**6), st.integers(5, 90), st.booleans())
def test_voice_functionals_leave_out_zeros_and_undecided_frames(seed, long, is13):
    contours = random_contours(seed, long + 4)
    contours *= np.random.default_rng(seed).random(contours.shape) < 0.6
    table = tabulate(contours, long, is13)
    cells, pitches = table["F0final_sma"]
    check(cells, ("nnz", *naming.SEGMENTS), naive.voiced_segments(pitches[: long - 2]))
    for name in naming.suffixed(naming.VOICE[1:], "_sma") + naming.suffixed(naming.VOICE, "_sma_de"):
        cells, values = table[name]
        x = values[: long - 4][values[: long - 4] != 0]
        if len(x) == 0:
            assert not any(cells.values())
            continue
        for names, reference in (ANY_CONTOUR | {naming.MEANS: naive.means}).items():
            check(cells, names, reference(x))
        if len(x) >= 3:
            check(cells, naming.REGRESSION, naive.regression(x, is13, unit=1))
