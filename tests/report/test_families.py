import pytest

from paraboost.features.naming import compare_names, frames141_names
from paraboost.report.families import DELTA_ORDERS, DESCRIPTOR_FAMILIES, FUNCTIONAL_FAMILIES, parts


def test_every_feature_of_ours_has_its_families():
    named = [parts(name) for name in compare_names() + frames141_names() + ["mfcc[0]", "mfcc_de_de[12]"]]
    assert {part.descriptor_family for part in named} <= set(DESCRIPTOR_FAMILIES)
    assert {part.functional_family for part in named} == {*DELTA_ORDERS, *FUNCTIONAL_FAMILIES}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("F0final_sma_quartile2", "pitch: level"),
        ("audspec_lengthL1norm_sma_de_stddev", "change in loudness: variability"),
        ("audSpec_Rfilt_sma[17]_minSegLen", "middle bands: durations"),
        ("mfcc_sma[14]_lpc0", "fine detail, MFCC 5+: modulation"),
        ("mfcc_de[1]", "change in envelope, MFCC 1-4"),
        ("layer03_017_mean", "layer03: level"),
        ("heart rate", "heart rate"),
    ],
)
def test_features_in_words(name, words):
    assert parts(name).in_words() == words
