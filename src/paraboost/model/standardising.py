"""`normalise: speaker` and `normalise: corpus` for new clips, whose features then depend on one another's."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from paraboost.core.errors import ParaboostError
from paraboost.features.normalising import FEWEST_CLIPS, refuse_too_few
from paraboost.model.contents import Contents, Member
from paraboost.model.hearing import Heard
from paraboost.model.queries import Messages
from paraboost.training.inputs import standardised_within

FEWEST_OF_A_CORPUS = 30  # clips; the mean of fewer is too much that of the classes that they happen to have
_TOO_FEW = f"standardised as the training data were, since `normalise: corpus` needs {FEWEST_OF_A_CORPUS} clips"


def features_key(member: Member) -> str:
    """Where a member's input lies in `Heard.features`."""
    features, within = member.system.features, member.system.normalise
    return repr(features) if within == "none" else repr((features, within))


def standardised(model: Contents, heard: Iterable[Heard], messages: Messages) -> Iterable[Heard]:
    """The clips, each also with the standardised features that the members need. All are held at once if any does."""
    members = {features_key(member): member for member in model.members if _is_standardised(member)}
    if not members:
        return heard
    clips = list(heard)
    if model.normalises("speaker"):
        clips = _of_speakers_with_enough(clips, messages)
    audible = [clip for clip in clips if clip.features]
    for key, member in members.items():
        for clip, matrix in zip(audible, _matrices(member, audible), strict=True):
            clip.features[key] = matrix
    if model.normalises("corpus") and len(audible) < FEWEST_OF_A_CORPUS:
        return [replace(clip, warnings=(*clip.warnings, _TOO_FEW)) if clip.features else clip for clip in clips]
    return clips


def _is_standardised(member: Member) -> bool:
    return member.system.features is not None and member.system.normalise != "none"


def _of_speakers_with_enough(clips: list[Heard], messages: Messages) -> list[Heard]:
    """Bad files may have left a speaker too few clips, which must not cost the other speakers their results."""
    speakers = Counter(clip.query.speaker for clip in clips if clip.features)
    try:
        refuse_too_few(speakers.elements())
    except ParaboostError as error:
        messages.problems.append(str(error))
    return [clip for clip in clips if not clip.features or speakers[clip.query.speaker] >= FEWEST_CLIPS]


def _matrices(member: Member, clips: list[Heard]) -> Iterable[np.ndarray]:
    plain, by_speaker = repr(member.system.features), member.system.normalise == "speaker"
    matrices = [clip.features[plain] for clip in clips]
    if member.scaling is not None and len(clips) < FEWEST_OF_A_CORPUS:
        mean, deviation = member.scaling
        return (((matrix - mean) / deviation).astype(np.float32) for matrix in matrices)
    groups = {index: clip.query.speaker if by_speaker else None for index, clip in enumerate(clips)}
    return map(standardised_within(groups, matrices.__getitem__), groups)
