"""New clips as a model needs them: with their features, and with what is odd about them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from paraboost.audio.degrading import CLEAN
from paraboost.audio.properties import measure_properties, properties_of
from paraboost.audio.spectra import RATE as PROPERTIES_RATE
from paraboost.core.errors import ParaboostError, collecting, listing
from paraboost.core.users_code import UsersCode, names_users_code
from paraboost.corpus.clips import Clip, ClipTable
from paraboost.corpus.numbers import numbers_in
from paraboost.corpus.spelling import text_key
from paraboost.evaluation.familiarity import warning_for
from paraboost.features.computing import Extractor, as_listed, over_clips
from paraboost.features.conditions import compute_parts
from paraboost.features.normalising import FEWEST_CLIPS, refuse_too_few
from paraboost.features.sets import FeatureSettings, feature_set
from paraboost.kernels.threads import available_cores
from paraboost.model.saved import Member, SavedModel, TrainingFacts
from paraboost.tasks.task import Covariate
from paraboost.training.inputs import standardised_within
from paraboost.training.settings import System

SILENT = "digital silence"
NO_SPEECH = "no speech was found"
FEWEST_OF_A_CORPUS = 30  # clips; the mean of fewer is too much that of the classes that they happen to have

_NO_PREDICTION = ", so there is no prediction"
_TOO_FEW = f"standardised as the training data were, since `normalise: corpus` needs {FEWEST_OF_A_CORPUS} clips"
_RANGE_SLACK = 0.1  # of a covariate's range in training: a value that is further outside gets a warning
_USUAL_LONGEST_SECONDS = 30  # where a model does not know its training clips


@dataclass(frozen=True)
class ClipFeatures:
    clip: Clip  # with its length and its warnings
    matrices: dict[str, np.ndarray]  # by `features_key`; none where there is nothing to hear
    unfamiliar: str = ""  # how it differs from the training clips

    def warned(self, *warnings: str) -> "ClipFeatures":
        return replace(self, clip=self.clip._replace(warnings=self.clip.warnings + warnings))


def features_key(system: System) -> str:
    return repr(system.features) if system.normalise == "none" else repr((system.features, system.normalise))


class ModelFeatures:
    """Gives clips a model's features. Making one refuses a model that cannot run here."""

    def __init__(self, model: SavedModel, table: ClipTable, functions: Sequence[str], condition: str = CLEAN) -> None:
        """`functions` are the user's own extractors that may be imported."""
        self._model = model
        self._table = table
        self._condition = condition
        self._extractors: dict[str, Extractor] = {}
        self._warnings: list[str] = []  # for every clip
        for stored, _ in model.feature_sets if model.hears_audio else ():
            settings, warnings = _usable_here(stored, functions)
            self._extractors[repr(stored)] = Extractor(self.in_condition(settings))
            self._warnings += warnings
        self._parts = list({repr(part): part for one in self._extractors.values() for part in one.parts}.values())
        self._file_columns = [] if model.hears_audio else _columns_of_files(model, table)

    def in_condition(self, settings: FeatureSettings) -> FeatureSettings:
        return settings if self._condition == CLEAN else replace(settings, condition=self._condition)

    def of(self, clips: Sequence[Clip], problems: list[str]) -> Iterable[ClipFeatures]:
        """Each clip that can be read, in order. All are held at once only if some member standardises them."""
        if self._model.hears_audio:
            found: Iterable[ClipFeatures] = self._from_audio(clips, problems)
        else:
            ((settings, _),) = self._model.feature_sets
            found = (ClipFeatures(clip, {repr(settings): self.from_files(clip)}) for clip in clips)
        return _standardised(self._model, found, problems)

    def from_files(self, clip: Clip) -> np.ndarray:
        return self._table.features[clip.row][:, self._file_columns]

    def _from_audio(self, clips: Sequence[Clip], problems: list[str]) -> Iterator[ClipFeatures]:
        audible = [clip for clip in clips if not clip.speechless]
        remarks = defaultdict(list)
        computed = over_clips(
            lambda index, samples: self._computed(audible[index], samples),
            [clip.audio for clip in audible],
            self._parts,
            available_cores(),
            lambda path, remark: remarks[path].append(remark),
        )
        names_are_checked = False
        with closing(as_listed(computed, len(audible))) as results:
            for clip in clips:
                found = ClipFeatures(clip, {}).warned(NO_SPEECH + _NO_PREDICTION) if clip.speechless else next(results)
                if isinstance(found, ParaboostError):
                    problems.append(str(found))
                    continue
                if found.matrices and not names_are_checked:
                    self._refuse_other_names()
                    names_are_checked = True
                yield found.warned(*remarks[clip.audio.path])

    def _computed(self, clip: Clip, samples: np.ndarray) -> ClipFeatures:
        model, rate = self._model, self._parts[0].rate
        clip = clip._replace(seconds=clip.seconds or len(samples) / rate)
        # Silence that the reader has measured and kept is to be scored, as a run scores it.
        if len(samples) and not samples.any() and not clip.silent:
            return ClipFeatures(clip, {}).warned(SILENT + _NO_PREDICTION)
        by_part = compute_parts(samples, self._parts, str(clip.source))
        matrices = {
            key: extractor.assembly([by_part[self._parts.index(part)] for part in extractor.parts])
            for key, extractor in self._extractors.items()
        }
        unfamiliar = ""
        if model.familiarity and self._condition == CLEAN:
            properties = properties_of(samples) if rate == PROPERTIES_RATE else measure_properties(clip.audio)
            unfamiliar = warning_for(model.familiarity, properties)
        warnings = [*self._warnings, *_length_warnings(model, clip.seconds), *[SILENT] * clip.silent]
        return ClipFeatures(clip, matrices, unfamiliar).warned(*warnings)

    def _refuse_other_names(self) -> None:
        for stored, names in self._model.feature_sets:
            if self._extractors[repr(stored)].assembly.names != names:
                raise ParaboostError(f"{stored.name} no longer gives the features that the model learnt; restore it")


def _columns_of_files(model: SavedModel, table: ClipTable) -> list[int]:
    if len(model.feature_sets) > 1:
        raise ParaboostError("this model combines features from files and from audio; train it on one of the two")
    ((_, learnt),) = model.feature_sets
    places = {name: column for column, name in enumerate(table.feature_names)}
    if absent := [name for name in learnt if name not in places]:
        raise ParaboostError(f"feature files: the model needs the features {listing(absent)}; add them")
    return [places[name] for name in learnt]


def _length_warnings(model: SavedModel, seconds: float) -> list[str]:
    longest = model.facts.longest_seconds
    if seconds <= model.kind.length_limit(longest or _USUAL_LONGEST_SECONDS):
        return []
    known = f"the longest training clip had {longest:.3g} s" if longest else "clips are short"
    return [f"one label for {seconds:.0f} s, where {known}; cut it up with --segment pauses"]


def _usable_here(stored: FeatureSettings, functions: Sequence[str]) -> tuple[FeatureSettings, list[str]]:
    """The stored settings as this machine resolves them, and warnings of what is no longer the same."""
    members = stored.name.split("+")
    for part in stored.parts():
        if feature_set(part.name).runs_users_code:
            if part.name not in members:
                raise ParaboostError(f"this model names the function {part.name!r} in a way that we never write")
            members[members.index(part.name)] = _allowed(part.name, functions)
    settings, warnings = replace(stored, name="+".join(members)).resolved(), []
    for then, now in zip(stored.parts(), settings.parts(), strict=True):
        if then.identity in ("", now.identity):
            continue
        if not feature_set(then.name).runs_users_code:
            raise ParaboostError(
                f"{then.name}: its weights are no longer those that the model was trained with ({then.identity}, and "
                f"now {now.identity}); restore them, or train the model again"
            )
        warnings.append(f"{then.name} has been edited since the model was trained")
    return replace(settings, options=feature_set(settings.name).options_for_predicting(settings.options)), warnings


def _allowed(name: str, functions: Sequence[str]) -> str:
    """A model file may come from anyone, so the function that it names runs only if the user names it too."""
    for given in functions:
        folder, _, short_name = given.rpartition("/")
        if short_name == name and names_users_code(short_name):
            return str(UsersCode.named(short_name).beside(Path(folder).expanduser()))
    raise ParaboostError(
        f"this model's features come from the function {name}, which is run only if you name it; "
        f"if you trust that code, add --extractor {name} (in Python, extractor={name!r})"
    )


# `normalise: speaker` and `normalise: corpus` make new clips' features depend on one another's.


def _standardised(model: SavedModel, found: Iterable[ClipFeatures], problems: list[str]) -> Iterable[ClipFeatures]:
    members = {
        features_key(member.system): member
        for member in model.members
        if member.system.features is not None and member.system.normalise != "none"
    }
    if not members:
        return found
    items = list(found)
    if model.normalises("speaker"):
        items = _of_speakers_with_enough(items, problems)
    audible = [item for item in items if item.matrices]
    for key, member in members.items():
        for item, matrix in zip(audible, _standard_matrices(member, audible), strict=True):
            item.matrices[key] = matrix
    if model.normalises("corpus") and len(audible) < FEWEST_OF_A_CORPUS:
        return [item.warned(_TOO_FEW) if item.matrices else item for item in items]
    return items


def _of_speakers_with_enough(items: list[ClipFeatures], problems: list[str]) -> list[ClipFeatures]:
    """Bad files may have left a speaker too few clips, which must not cost the other speakers their results."""
    speakers = Counter(item.clip.speaker for item in items if item.matrices)
    with collecting(problems):
        refuse_too_few(speakers.elements())
    return [item for item in items if not item.matrices or speakers[item.clip.speaker] >= FEWEST_CLIPS]


def _standard_matrices(member: Member, items: list[ClipFeatures]) -> Iterable[np.ndarray]:
    matrices = [item.matrices[repr(member.system.features)] for item in items]
    if member.scaling is not None and len(items) < FEWEST_OF_A_CORPUS:
        mean, deviation = member.scaling
        return (((matrix - mean) / deviation).astype(np.float32) for matrix in matrices)
    by_speaker = member.system.normalise == "speaker"
    groups = {index: item.clip.speaker if by_speaker else None for index, item in enumerate(items)}
    return map(standardised_within(groups, matrices.__getitem__), groups)


# Covariates


def with_covariates(facts: TrainingFacts, table: ClipTable, clips: Sequence[Clip]) -> list[Clip]:
    """`clips` are the table's, in its order."""
    names = [covariate.name for covariate in facts.covariates]
    if not names:
        return list(clips)
    needed = f"this model also needs {listing(names)} from a table of the recordings"
    columns = [_covariate_values(covariate, table.column(covariate.name, needed)) for covariate in facts.covariates]
    completed = []
    for clip, values in zip(clips, zip(*columns, strict=True), strict=True):
        warnings = [_covariate_warning(facts, name, value) for name, value in zip(names, values, strict=True)]
        completed.append(clip._replace(covariates=values, warnings=(*clip.warnings, *filter(None, warnings))))
    return completed


def _covariate_warning(facts: TrainingFacts, name: str, value: float | str | None) -> str:
    if value is None:
        return f"{name} not given"
    if isinstance(value, str) or name not in facts.covariate_ranges:
        return ""
    lowest, highest = facts.covariate_ranges[name]
    slack = _RANGE_SLACK * (highest - lowest)
    is_usual = lowest - slack <= value <= highest + slack
    return "" if is_usual else f"{name} is {value:g}, where training had {lowest:g} to {highest:g}"


def _covariate_values(covariate: Covariate, cells: list[str | None]) -> Sequence[float | str | None]:
    if covariate.levels is None:
        numbers, words = numbers_in(cells)
        if words:
            raise ParaboostError(
                f"{covariate.name}: it must hold numbers, but has {listing(map(repr, words))}; "
                "write numbers as 1234.5, and leave unknown ones empty"
            )
        return numbers
    levels = {text_key(level): level for level in covariate.levels}
    if strange := dict.fromkeys(cell for cell in cells if cell is not None and text_key(cell) not in levels):
        raise ParaboostError(
            f"{covariate.name}: the model never saw {listing(map(repr, strange))}; "
            f"write one of {listing(covariate.levels)}, or leave the cell empty"
        )
    return [None if cell is None else levels[text_key(cell)] for cell in cells]
