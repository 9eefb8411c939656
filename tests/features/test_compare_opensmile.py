"""Stage by stage against openSMILE itself. benchmarks/features.py has the full check on real speech."""

import numpy as np
import pytest
import soundfile
from naive_compare import voice

from paraboost.features import compare, frames141
from paraboost.features.acoustics.descriptors import DESCRIPTORS, analyser
from paraboost.features.acoustics.framing import as_signal
from paraboost.features.naming import compare_names, frames141_names
from paraboost.features.sets import FeatureSettings

pytest.importorskip("opensmile")
import opensmile_oracle as oracle

both_sets = pytest.mark.parametrize("name", ["compare", "compare13"])
# Each of openSMILE's stages, and the first of our descriptors that it holds.
STAGES = {
    "pitchG60": "F0final",
    "jitterShimmer": "jitterLocal",
    "audspecSum": "audspec_lengthL1norm",
    "audspecRastaSum": "audspecRasta_lengthL1norm",
    "energy": "pcm_RMSenergy",
    "zcr": "pcm_zcr",
    "audspecRasta": "audSpec_Rfilt[0]",
    "spectral": "pcm_fftMag_fband250-650",
    "mfcc1_12": "mfcc[1]",
}


def assert_columns_close(ours, theirs, label):
    scale = abs(theirs).max(axis=0) + 1e-30
    np.testing.assert_allclose(ours / scale, theirs / scale, rtol=0, atol=1e-3, err_msg=label)


@both_sets
def test_names_and_their_order(name):
    assert compare_names() == oracle.extractor(name).feature_names


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "rate"), [("compare13", 16000), *(("compare", r) for r in (8000, 11025, 44100))])
def test_descriptors(name, rate):
    samples = voice(1, rate)
    rows = np.empty((len(DESCRIPTORS), analyser(rate).width(samples)), np.float32)
    analyser(rate).describe(as_signal(samples), rows, is13=name == "compare13")
    for stage, first in STAGES.items():
        theirs = oracle.values(samples, rate, name, f"is13_{stage}")
        assert_columns_close(rows[DESCRIPTORS.index(first) :][: theirs.shape[1], : len(theirs)].T, theirs, stage)


@pytest.mark.parametrize("level", ["lld", "lld_de"])
def test_smoothed_contours(level):
    samples = voice(1)
    contours, lengths = compare.smoothed_contours(as_signal(samples), 16000, is13=False)
    rows = [compare.CONTOURS.index(name) for name in oracle.extractor("compare", level).feature_names]
    used = lengths.long - lengths.undecided - 2
    assert_columns_close(contours[rows, :used].T, oracle.values(samples, 16000, level=level)[:used], level)


@both_sets
@pytest.mark.parametrize("seconds", [0.15, 1.1, 3])
def test_functionals_value_by_value(name, seconds):
    samples = voice(seconds, seed=1)
    ours, theirs = compare.compute(samples, FeatureSettings(name)), oracle.values(samples, 16000, name)
    well_conditioned = [not feature.rpartition("_")[2].startswith("lp") for feature in compare_names()]
    assert np.isclose(ours, theirs, rtol=2e-3, atol=1e-7)[0, well_conditioned].mean() > 0.99


@both_sets
def test_functionals_correlate_on_real_speech(name, corpora):
    clips = [soundfile.read(path, dtype="float32")[0] for path in sorted((corpora / "emodb").rglob("*.flac"))[::18]]
    ours = np.vstack([compare.compute(clip, FeatureSettings(name)) for clip in clips])
    theirs = np.vstack([oracle.values(clip, 16000, name) for clip in clips])
    assert np.mean(oracle.correlations(ours, theirs) >= 0.99) >= 0.995


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000])
def test_frame_features(rate):
    samples = voice(2, rate)
    names, theirs = oracle.frames141(samples, rate)
    assert names == frames141_names()
    ours = frames141.compute(samples, FeatureSettings("frames141", rate, {"window": 5}))
    assert_columns_close(ours, theirs, "frames141")
