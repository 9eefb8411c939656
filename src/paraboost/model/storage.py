"""The model file: a zip of one JSON description and numeric .npy arrays, so that opening it runs no code."""

import json
import math
import os
import zipfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec
import numpy as np

from paraboost import __version__
from paraboost.core import limits
from paraboost.core.errors import ParaboostError
from paraboost.core.files import whole
from paraboost.model.migration import arrays_added_since, migrated, stored_kind
from paraboost.model.saved import Member, SavedModel, TrainingFacts
from paraboost.model.validation import validate
from paraboost.tasks.outputs import Decision
from paraboost.tasks.question import Question
from paraboost.training.combining import Decider
from paraboost.training.fit import FittedStep
from paraboost.training.settings import System

FORMAT_VERSION = 4
_DESCRIPTION = "model.json"
_LEARNT = ("learnt_clips", "learnt_spans")
_FAMILIARITY = "familiarity/"
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, msgspec.MsgspecError, EOFError, LookupError),
    *(TypeError, ValueError, AttributeError, RuntimeError, OverflowError),
)


# These three are `model.json`. msgspec checks a file against their types.
@dataclass(frozen=True)
class _Step:
    present: list[int]
    columns: list[int] | None
    arrays: list[list[str]]  # for each model, the names of its arrays


@dataclass(frozen=True)
class _Member:
    system: System
    feature_names: list[str]
    decision: Decision
    steps: list[_Step]


@dataclass(frozen=True)
class _Description:
    question: Question
    members: list[_Member]
    deciders: dict[str, Decider]
    study: TrainingFacts


def _describe(member: Member) -> _Member:
    steps = [
        _Step(step.present.tolist(), None if step.columns is None else step.columns.tolist(), [*map(list, step.models)])
        for step in member.steps
    ]
    return _Member(member.system, member.feature_names, member.decision, steps)


def _arrays(saved: SavedModel) -> dict[str, np.ndarray]:
    arrays = {f"{name}.npy": getattr(saved, name) for name in _LEARNT}
    arrays |= {f"{_FAMILIARITY}{name}.npy": array for name, array in saved.familiarity.items()}
    for number, member in enumerate(saved.members):
        if member.scaling is not None:
            arrays[f"{number}/scaling.npy"] = member.scaling
        for step_number, step in enumerate(member.steps):
            for model_number, model in enumerate(step.models):
                arrays |= {f"{number}/{step_number}/{model_number}/{name}.npy": model[name] for name in model}
    return arrays


def _entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)  # undated, so that equal models are equal files
    entry.compress_type = zipfile.ZIP_DEFLATED
    return entry


def save(saved: SavedModel, path: Path) -> None:
    """Write a model whole or not at all."""
    members = [_describe(member) for member in saved.members]
    described = _Description(saved.question, members, saved.deciders, saved.facts)
    description = {"format_version": FORMAT_VERSION, "written_by": __version__} | asdict(described)
    arrays = _arrays(saved)
    _refuse_oversized("the model", sum(array.nbytes for array in arrays.values()), "use fewer models or iterations")
    with whole(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.writestr(_entry(_DESCRIPTION), json.dumps(description))
        for name, array in arrays.items():
            with archive.open(_entry(name), "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, np.asarray(array), allow_pickle=False)


def _refuse_oversized(what: object, size: int, cure: str) -> None:
    if size > limits.MODEL_UNPACKED_BYTES:
        limit = limits.MODEL_UNPACKED_BYTES / 2**30
        raise ParaboostError(f"{what} unpacks to {size / 2**30:.1f} GiB, and the limit is {limit:g} GiB; {cure}")


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as stream:
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        if dtype.kind not in "biuf" or math.prod(shape) * dtype.itemsize > archive.getinfo(name).file_size:
            raise ValueError(f"{name} is not the numeric array that it claims to be")
        stream.seek(0)
        return np.lib.format.read_array(stream, allow_pickle=False)


def _optional_array(archive: zipfile.ZipFile, name: str) -> np.ndarray | None:
    return _read_array(archive, name) if name in archive.namelist() else None


def _read_member(archive: zipfile.ZipFile, number: int, described: _Member) -> Member:
    steps = [
        FittedStep(
            np.array(step.present, np.int64),
            None if step.columns is None else np.array(step.columns, np.int64),
            [
                {name: _read_array(archive, f"{number}/{step_number}/{model_number}/{name}.npy") for name in names}
                for model_number, names in enumerate(step.arrays)
            ],
        )
        for step_number, step in enumerate(described.steps)
    ]
    scaling = _optional_array(archive, f"{number}/scaling.npy")
    return Member(described.system, described.feature_names, steps, described.decision, scaling)


def _read(archive: zipfile.ZipFile, path: Path) -> SavedModel:
    _refuse_oversized(path, sum(entry.file_size for entry in archive.infolist()), "it is not a model that we wrote")
    described = json.loads(archive.read(_DESCRIPTION))
    if described["format_version"] > FORMAT_VERSION:
        raise ParaboostError(
            f"{path} has format version {described['format_version']}, and paraboost {__version__} reads up to "
            f"{FORMAT_VERSION}; upgrade paraboost"
        )
    added = arrays_added_since(described["format_version"])
    about = msgspec.convert(migrated(described), _Description)
    members = [_read_member(archive, number, member) for number, member in enumerate(about.members)]
    clips, spans = (added[name] if name in added else _read_array(archive, f"{name}.npy") for name in _LEARNT)
    familiarity = {
        Path(name).stem: _read_array(archive, name) for name in archive.namelist() if name.startswith(_FAMILIARITY)
    }
    kind = stored_kind(about.question, [member.decision for member in members])
    saved = SavedModel(kind, members, about.deciders, about.study, clips, spans, familiarity)
    validate(saved)
    return saved


def read_model(path: str | os.PathLike[str]) -> SavedModel:
    """Raises ParaboostError if the file is missing, damaged or from a newer release."""
    if not isinstance(path, str | os.PathLike):
        raise ParaboostError(f"{path!r} is not a path; name a results/<task>/model.paraboost")
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, Path(path))
    except ParaboostError:
        raise
    except OSError as error:
        raise ParaboostError(f"{path}: {error.strerror}; name a results/<task>/model.paraboost") from None
    except _DAMAGE as error:
        raise ParaboostError(
            f"{path} is damaged, or not a model that this release knows ({error}); copy it again"
        ) from None
