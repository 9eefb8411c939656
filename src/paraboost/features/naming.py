"""The names of the ComParE features, as openSMILE spells and orders them."""

import re
from functools import cache

_QUARTILES = ("quartile1", "quartile2", "quartile3", "iqr1-2", "iqr2-3", "iqr1-3")
PERCENTILES = (*_QUARTILES, "percentile1.0", "percentile99.0", "pctlrange0-1")
EXTREMES = ("range", "maxPos", "minPos")
MOMENTS = ("stddev", "skewness", "kurtosis")
MEANS = ("amean", "flatness", "posamean", "rqmean")
SEGMENTS = ("meanSegLen", "maxSegLen", "minSegLen", "segLenStddev")
TIMES = ("upleveltime25", "upleveltime50", "upleveltime75", "upleveltime90", "risetime", "leftctime")
PREDICTION = ("lpgain", "lpc0", "lpc1", "lpc2", "lpc3", "lpc4")
REGRESSION = ("linregc1", "linregc2", "linregerrQ", "qregc1", "qregc2", "qregc3", "qregerrQ", "centroid")
PEAKS = (
    *("meanPeakDist", "peakDistStddev", "peakRangeAbs", "peakRangeRel", "peakMeanAbs", "peakMeanMeanDist"),
    *("peakMeanRel", "minRangeRel", "meanRisingSlope", "stddevRisingSlope", "meanFallingSlope", "stddevFallingSlope"),
)
FUNCTIONALS = (*EXTREMES, *PERCENTILES, *MOMENTS, *MEANS, *SEGMENTS, *TIMES, *PREDICTION, *REGRESSION, *PEAKS, "nnz")

VOICE = ("F0final", "voicingFinalUnclipped", "jitterLocal", "jitterDDP", "shimmerLocal", "logHNR")
ENERGY = ("audspec_lengthL1norm", "audspecRasta_lengthL1norm", "pcm_RMSenergy", "pcm_zcr")
_SHAPE = (
    *("fband250-650", "fband1000-4000", *(f"spectralRollOff{share}.0" for share in (25, 50, 75, 90))),
    *("spectralFlux", "spectralCentroid", "spectralEntropy", "spectralVariance", "spectralSkewness"),
    *("spectralKurtosis", "spectralSlope", "psySharpness", "spectralHarmonicity"),
)
SPECTRAL = (
    *(f"audSpec_Rfilt[{band}]" for band in range(26)),
    *(f"pcm_fftMag_{name}" for name in _SHAPE),
    *(f"mfcc[{order}]" for order in range(1, 15)),
)


def suffixed(descriptors: tuple[str, ...], suffix: str) -> tuple[str, ...]:
    """An index stays last: `mfcc[3]` becomes `mfcc_sma[3]`."""
    return tuple(re.sub(r"(\[\d+\])?$", suffix + r"\1", name, count=1) for name in descriptors)


@cache
def compare_blocks() -> tuple[tuple[tuple[str, ...], tuple[str, ...]], ...]:
    """The set's six blocks, each as its contours and the functionals taken of every one of them."""

    def with_deltas(descriptors: tuple[str, ...]) -> tuple[str, ...]:
        return suffixed(descriptors, "_sma") + suffixed(descriptors, "_sma_de")

    spread = EXTREMES + PERCENTILES + MOMENTS + SEGMENTS + TIMES + PREDICTION
    return (
        (with_deltas(ENERGY), spread),
        (with_deltas(SPECTRAL), spread),
        (with_deltas(VOICE), MEANS + EXTREMES + REGRESSION + PERCENTILES + MOMENTS + TIMES + PREDICTION),
        (("F0final_sma_ff0",), ("nnz", *SEGMENTS)),
        (suffixed(ENERGY + SPECTRAL, "_sma"), ("amean", "flatness", "rqmean", *PEAKS, *REGRESSION)),
        (suffixed(ENERGY + SPECTRAL, "_sma_de"), ("flatness", "posamean", "rqmean", *PEAKS)),
    )


def compare_names() -> list[str]:
    """The 6373 names of `compare` and `compare13`."""
    return [f"{contour}_{name}" for contours, names in compare_blocks() for contour in contours for name in names]


def frames141_names() -> list[str]:
    cepstral = (*(f"pcm_fftMag_mfcc[{order}]" for order in range(1, 13)), "pcm_LOGenergy")
    pitch = ("voiceProb", "HNR", "F0")
    contours = [*cepstral, *suffixed(cepstral, "_de"), *suffixed(cepstral, "_de_de")]
    contours += [*pitch, *suffixed(pitch, "_de"), "pcm_zcr", "pcm_zcr_de"]
    return contours + [f"{contour}_{name}" for contour in contours for name in ("stddev", "amean")]
