"""Features grouped in a phonetician's words."""

import re
from functools import cache
from typing import NamedTuple

from paraboost.features import naming

# The first pattern found in a descriptor's name decides. The eGeMAPS names, which users bring in files, are here too.
DESCRIPTOR_FAMILIES = {
    "pitch": r"^F0",
    "voicing": r"^voic(ing|eProb)",
    "jitter": r"^jitter",
    "shimmer": r"^shimmer",
    "harmonicity": r"^(log)?HNR|spectralHarmonicity",
    "loudness": r"^audspec(Rasta)?_length|^pcm_(RMS|LOG)energy|^(pcm_)?loudness|^mfcc(_de)*\[0\]",
    "band energy": r"_fband\d",
    "low bands": r"^audSpec_Rfilt\D*\[[0-7]\]",
    "middle bands": r"^audSpec_Rfilt\D*\[([89]|1[0-7])\]",
    "high bands": r"^audSpec_Rfilt",
    "spectral balance": r"spectral(RollOff|Centroid|Slope)|psySharpness|^alphaRatio|^hammarberg|^slopeU?V",
    "spectral shape": r"spectral(Entropy|Variance|Skewness|Kurtosis)",
    "spectral change": r"spectralFlux",
    "zero crossings": r"^pcm_zcr",
    "formants": r"^F[123](frequency|bandwidth|amplitude)",
    "envelope, MFCC 1-4": r"mfcc(\D*\[[1-4]\]|[1-4](?!\d))",
    "fine detail, MFCC 5+": r"mfcc(\D*\[\d+\]|\d)",
}
_LEVEL = ("amean", "posamean", "rqmean", "quartile1", "quartile2", "quartile3", "linregc2", "qregc3", "mean")
_SPREAD = ("range", "iqr1-2", "iqr2-3", "iqr1-3", "pctlrange0-1", "stddev", "linregerrQ", "qregerrQ", "std")
DELTA_ORDERS = ("as it is", "change", "acceleration")  # in place of a family, where there is no functional
FUNCTIONAL_FAMILIES = {
    "level": _LEVEL,
    "extremes": ("percentile1.0", "percentile99.0"),
    "variability": _SPREAD,
    "distribution": ("skewness", "kurtosis", "flatness", *naming.TIMES[:4]),
    "trend": ("linregc1", "qregc1", "qregc2"),
    "timing": ("maxPos", "minPos", "centroid"),
    "rises and falls": (*naming.TIMES[4:], *naming.PEAKS[8:]),
    "peaks": naming.PEAKS[2:8],
    "durations": (*naming.SEGMENTS, *naming.PEAKS[:2], "nnz"),
    "modulation": naming.PREDICTION,
}
_FAMILY_OF = {functional: family for family, members in FUNCTIONAL_FAMILIES.items() for functional in members}
_EMBEDDING = re.compile(r"(layer\d+)_\d+_([a-z]+)")


class Parts(NamedTuple):
    descriptor: str
    functional: str
    descriptor_family: str  # a descriptor that we do not know is its own family
    functional_family: str

    def in_words(self) -> str:
        order = _delta_order(self.descriptor)
        delta = f"{DELTA_ORDERS[order]} in " if order else ""
        return delta + self.descriptor_family + (f": {self.functional_family}" if self.functional else "")


def _delta_order(descriptor: str) -> int:
    return min(2, len(re.findall(r"_de(?=_|\[|$)", descriptor)))


@cache
def _descriptor_family(descriptor: str) -> str:
    return next((family for family, mark in DESCRIPTOR_FAMILIES.items() if re.search(mark, descriptor)), descriptor)


def parts(name: str) -> Parts:
    embedding = _EMBEDDING.fullmatch(name)
    descriptor, functional = embedding.groups() if embedding else naming.split_name(name)
    family = _FAMILY_OF.get(functional, functional) or DELTA_ORDERS[_delta_order(descriptor)]
    return Parts(descriptor, functional, _descriptor_family(descriptor), family)


@cache
def contour(descriptor: str) -> str:
    """A descriptor without the marks of smoothing and of deltas."""
    return re.sub(r"_(sma|de|ff0)(?=_|\[|$)", "", descriptor)
