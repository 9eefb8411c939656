"""What a feature measures, from its name: a phrase, its family, and whether it is a known artefact."""

import re
from functools import cache
from typing import NamedTuple

from paraboost.features import terms

ARTEFACTS = "known artefacts"  # their family, so that none counts towards a phonetic one
DELTA_ORDERS = ("as it is", "change", "acceleration")  # in place of a family of functionals, where there is none
FUNCTIONAL_FAMILIES = (*DELTA_ORDERS, *terms.FUNCTIONALS)

_FUNCTIONALS = {
    name: (family, phrase) for family, phrases in terms.FUNCTIONALS.items() for name, phrase in phrases.items()
}
_EMBEDDING = re.compile(r"(layer(\d+))_(\d+)(?:_(mean|std))?")
_MARKS = re.compile(r"_(sma3nz|sma3|sma|de|ff0)(?=_|\[|$)")
_VOICING = re.compile(r"U?V(?=_sma3nz|\d+-\d+_sma3nz)")
_WHERE = {"V": " in voiced frames", "UV": " in unvoiced frames"}
_DELTAS = ("{}", "rate of change of {}", "acceleration of {}")
_OVER_THE_MEAN = ("peakMeanRel", "stddevNorm")
_SHRINKING_DELTAS = ("pitch", "voicing", "voicing and HNR, mixed", "jitter", "shimmer")  # see `voiced_deltas`
_LEVELLED = "every clip was set to the same level, so it does not tell how loud the voice was"


class Meaning(NamedTuple):
    phrase: str  # a noun phrase; the name itself for a feature that we do not know
    family: str  # one of `terms.FAMILIES`, `ARTEFACTS`, an encoder's layer, or an unknown descriptor's own name
    artefact: str  # why the feature says nothing sound about the voice; empty for most
    descriptor: str
    functional: str
    functional_family: str  # one of `FUNCTIONAL_FAMILIES`


def describe(name: str, *, levelled: bool = False) -> Meaning:
    """Say what a feature measures. An artefact may help a model, but must never be offered as a finding.

    Parameters
    ----------
    name : any column's name, whether ours, openSMILE's or a user's
    levelled : whether the audio's level was set first, as it is by default in a run

    Examples
    --------
    >>> describe("F0final_sma_quartile2")[:3]
    ('median pitch', 'pitch', '')
    """
    meaning = _meaning(name, levelled)
    if levelled and meaning.family in terms.LEVEL_FAMILIES:
        return meaning._replace(phrase=f"{meaning.phrase}, after levelling", family=ARTEFACTS, artefact=_LEVELLED)
    return meaning


def _meaning(name: str, levelled: bool) -> Meaning:
    own_name = name.rpartition(":")[2]  # a union puts the set's name before one that two of its members share
    descriptor, _, functional = own_name.rpartition("_")
    if own_name in terms.MEASURES:
        phrase, family, functional_family = terms.MEASURES[own_name]
        parts = (descriptor, functional) if "_sma" in descriptor else (own_name, "")
        return Meaning(phrase, family, "", *parts, functional_family)
    if embedding := _EMBEDDING.fullmatch(own_name):
        layer, number, unit, statistic = embedding.groups("")
        functional_family, phrase = _FUNCTIONALS.get(statistic, (DELTA_ORDERS[0], "{}"))
        noun = f"activation of unit {int(unit)} of the encoder's layer {int(number)}"
        return Meaning(phrase.format(noun), layer, "", layer, statistic, functional_family)
    if not descriptor or functional not in _FUNCTIONALS:
        descriptor, functional = own_name, ""
    term, order = _term(descriptor)
    functional_family, phrase = _FUNCTIONALS.get(functional, (DELTA_ORDERS[order], "{}"))
    if term is None:
        descriptor = name.removesuffix(f"_{functional}") if functional else name
        return Meaning(name, descriptor, "", descriptor, functional, functional_family)
    artefact = _artefact(term, order, functional)
    family = ARTEFACTS if artefact else _family(term, order, functional, functional_family)
    gain_cancels = levelled or functional in terms.SCALE_FREE
    caveat = "" if gain_cancels and term.caveat.endswith("level") else term.caveat
    phrase = phrase.format(term.noun) + (f" ({caveat})" if caveat else "")
    return Meaning(phrase, family, artefact, descriptor, functional, functional_family)


def contour(descriptor: str) -> str:
    """A descriptor's name without the marks of smoothing and of deltas."""
    return _MARKS.sub("", descriptor)


@cache
def _term(descriptor: str) -> tuple[terms.Term | None, int]:
    """The descriptor's term, filled in for it, and how many deltas were taken."""
    order = min(2, _MARKS.findall(descriptor).count("de"))
    voicing = _VOICING.search(descriptor)
    bare = contour(_VOICING.sub("", descriptor)).removeprefix("pcm_fftMag_")
    for pattern, term in terms.DESCRIPTORS.items():
        if found := re.fullmatch(pattern, bare):
            noun = _DELTAS[order].format(found.expand(term.noun)) + (_WHERE[voicing[0]] if voicing else "")
            caveat = term.caveat
            if bare.startswith("audSpec_Rfilt"):
                caveat = f"RASTA-filtered; {terms.BAND_HERTZ[int(found[1])]} Hz in wideband audio"
            return term._replace(noun=noun, caveat=caveat), order
    return None, order


def _family(term: terms.Term, order: int, functional: str, functional_family: str) -> str:
    """Of a loudness contour, the time between peaks is tempo, and only what the gain changes is loudness."""
    if term.family not in ("loudness", "loudness contour"):
        return term.family
    if functional_family == "durations":
        return "tempo and pauses"
    gain_cancels = term.logarithmic and (order > 0 or functional_family == "variability")
    if functional in terms.SCALE_FREE or gain_cancels or term.family == "loudness contour":
        return "loudness contour"
    # Faster speech raises these as much as louder speech does.
    return "loudness change" if order or functional_family in ("rises and falls", "smoothness") else "loudness"


def _artefact(term: terms.Term, order: int, functional: str) -> str:
    if order and term.family in _SHRINKING_DELTAS:
        return "this delta shrinks as a clip goes on, so it follows the clip's length"
    if functional in _OVER_THE_MEAN and order:
        return "it divides by the mean of a delta, which is little but rounding error"
    if functional in _OVER_THE_MEAN and term.signed:
        return "it divides by a mean that can be near 0 or negative"
    return ""
