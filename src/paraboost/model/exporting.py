"""Fitting a task's model for use. With one split this repeats its refit; with folds it takes all clips."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from paraboost.audio.speech import PAUSES
from paraboost.evaluation.familiarity import TrainingSound
from paraboost.features.normalising import SpeakerScaler
from paraboost.features.sets import feature_set
from paraboost.model.saved import Member, SavedModel, TrainingFacts, features_digest, mark, span
from paraboost.tasks.outputs import Decision
from paraboost.tasks.task import Task
from paraboost.training.fit import Fitter, Progress, only
from paraboost.training.inputs import StoredInputs
from paraboost.training.select import Selection
from paraboost.training.settings import COVARIATES, SELECTED, VOICE, Study, System


def export(
    study: Study,
    selection: Selection,
    stored: Mapping[str, StoredInputs],
    properties: np.ndarray | None,
    threads: int,
    progress: Progress,
) -> SavedModel:
    """The selected combination, and what `evaluate` compares it with.

    Parameters
    ----------
    stored : each system's inputs, by its name
    properties : a row of `audio.properties` for each of the task's clips; None without audio
    """
    task = next(iter(stored.values())).task
    places = task.exported_from()
    selected = [stored[name].system for name in selection.exported(study).combination.weights]
    baselines = [system.name for system in study.systems if system.baseline and _runs_beside(system, selected)]
    parts = [VOICE, COVARIATES] if task.settings.covariates else []
    deciders = {name: selection.exported(study, name) for name in (SELECTED, *baselines, *parts)}

    names = list(dict.fromkeys([*(system.name for system in selected), *baselines]))
    members: list[Member] = []
    for name in names:
        fitter = Fitter(
            stored[name], places, None, threads, lambda share: progress((len(members) + share) / len(names))
        )
        members.append(_fitted(fitter, selection.decision(name)))

    clips = [task.clips[place] for place in places]
    from_files = [stored[system.name] for system in selected if system.features and not system.hears_audio]
    if from_files:  # it will never get the sound
        digests, spans = list(map(features_digest, from_files[0].as_stored(places))), []
    else:
        digests = [clip.digest for clip in clips]
        spans = sorted({found for clip in clips if clip.digest != clip.recording and (found := span(clip))})
    sound = TrainingSound.of(task, properties)
    return SavedModel(
        task.kind,
        members,
        deciders,
        _facts(study, task, sound),
        np.unique(list(map(mark, digests))),
        np.array(spans, np.int64).reshape(-1, 4),
        sound.familiarity,
    )


def _runs_beside(system: System, selected: Sequence[System]) -> bool:
    """Whether `evaluate` can run it on what it is given for the selected systems, and trusts to run."""

    def users_functions(systems: Iterable[System]) -> set[str]:
        parts = (part.name for one in systems if one.features for part in one.features.parts())
        return {name for name in parts if feature_set(name).runs_users_code}

    has_same_input = system.hears_audio == any(one.hears_audio for one in selected)
    return has_same_input and users_functions([system]) <= users_functions(selected)


def _fitted(fitter: Fitter, decision: Decision) -> Member:
    steps = fitter.fit(range(fitter.system.models), only(decision.stops))
    # A model gets sent around, so it names no folder that it can do without.
    system, scaling = replace(fitter.system, augment_options={}), None
    if system.features is not None:
        portable_name = feature_set(system.features.name).portable_name
        system = replace(system, features=replace(system.features, name=portable_name))
        if system.normalise == "corpus":
            scaler = SpeakerScaler(fitter.stored.as_stored(fitter.clips))
            scaling = np.array([scaler.mean, scaler.deviation])
    return Member(system, fitter.stored.names(), steps, decision, scaling)


def _facts(study: Study, task: Task, sound: TrainingSound) -> TrainingFacts:
    places = task.exported_from()
    clips = [task.clips[place] for place in places]
    corpora = {name: corpus for name, corpus in study.corpora.items() if not corpus.only_tested}
    segment, *other_segments = _by_preference([corpus.segment for corpus in corpora.values()])
    ranges, unlearnt_levels = {}, {}
    for number, covariate in enumerate(task.settings.covariates):
        known: set[Any] = {clip.covariates[number] for clip in clips} - {None}
        if covariate.levels is not None:
            unlearnt_levels[covariate.name] = [level for level in covariate.levels if level not in known]
        elif known:
            ranges[covariate.name] = min(known), max(known)
    return TrainingFacts(
        labels=study.labels,
        unit=task.settings.unit,
        segment=segment,
        other_segments=other_segments,
        turns=any(corpus.turns for corpus in corpora.values()),
        covariates=task.settings.covariates,
        covariate_ranges=ranges,
        longest_seconds=max(clip.seconds for clip in clips),
        training_mean=task.truth(places).mean,
        seed=task.settings.seed,
        groups=study.groups,
        robustness=study.robustness,
        notes=[note.anonymous for note in study.notes if note.weakens],
        recorded_rates={name: corpus.recorded_rates for name, corpus in corpora.items()},
        bandwidths=sound.bandwidths,
        probes=sound.probes,
        unlearnt_levels=unlearnt_levels,
    )


def _by_preference(segments: Sequence[str | float | None]) -> list[str | float | None]:
    """The distinct ways to cut. Not cutting comes last, since only pieces suit a recording of any length."""
    seconds = sorted({how for how in segments if isinstance(how, int | float)})
    return [how for how in (PAUSES, *seconds, None) if how in segments]
