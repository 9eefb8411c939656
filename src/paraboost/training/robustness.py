"""Which test clips the robustness test covers: as many as its share of a run's time allows."""

from collections import defaultdict
from collections.abc import Sequence

from paraboost.audio.degrading import CONDITIONS
from paraboost.features.sets import extraction_seconds
from paraboost.tasks.task import Task
from paraboost.training.settings import Robustness, System

_CPU_SECONDS = 30
_FRAME_SECONDS = 600  # of audio, where there is a row every 10 ms
_FEWEST_UNITS = 60  # whatever they cost: fewer would say nothing


def robustness_of(systems: Sequence[System]) -> Robustness | None:
    """None unless all the systems' features come from it."""
    hearing = [system for system in systems if system.features and not system.rival]
    if not hearing or not all(system.hears_audio for system in hearing):
        return None
    features = {repr(system.features): system.features for system in hearing if system.features}
    seconds = _CPU_SECONDS / len(CONDITIONS) / extraction_seconds(list(features.values()), 1)
    if any(system.on_frames for system in systems):
        seconds = min(seconds, _FRAME_SECONDS)
    return Robustness(seconds, any(system.normalise == "speaker" for system in systems))


def robustness_sample(task: Task, robustness: Robustness | None) -> list[int]:
    """It keeps together the clips that are decided or normalised together."""
    if robustness is None:
        return []
    members: dict[object, list[int]] = defaultdict(list)
    for place in task.tested:
        clip = task.clips[place]
        members[clip.speaker if robustness.by_speaker else place if clip.unit is None else clip.unit].append(place)

    chosen: list[int] = []
    seconds_left, units = robustness.seconds, 0
    for places in sorted(members.values(), key=lambda places: task.clips[places[0]].digest):  # a random order
        if seconds_left <= 0 and units >= _FEWEST_UNITS:
            break
        clips = [task.clips[place] for place in places]
        chosen += places
        seconds_left -= sum(clip.seconds for clip in clips)
        units += task.kind.unit_counts(clips).sum()
    return sorted(chosen)
