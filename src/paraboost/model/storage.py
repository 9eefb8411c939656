"""The model file: a zip of one JSON description and numeric .npy arrays, so that opening it runs no code."""

import json
import math
import os
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from paraboost import __version__
from paraboost.core import limits
from paraboost.core.errors import ParaboostError
from paraboost.core.files import whole
from paraboost.features.sets import FeatureSettings
from paraboost.model.predictor import Member, Predictor
from paraboost.model.validation import validate
from paraboost.training.deciding import Decision
from paraboost.training.fit import FittedStep
from paraboost.training.system import System

FORMAT_VERSION = 1
_DESCRIPTION = "model.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError)


def _describe(member: Member) -> dict[str, Any]:
    steps = [
        {
            "present": step.present.tolist(),
            "columns": None if step.columns is None else step.columns.tolist(),
            "arrays": [list(model) for model in step.models],
        }
        for step in member.steps
    ]
    return {
        "system": asdict(member.system),
        "feature_names": member.feature_names,
        "decision": asdict(member.decision),
        "weight": member.weight,
        "steps": steps,
    }


def _entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)  # undated, so that equal models are equal files
    entry.compress_type = zipfile.ZIP_DEFLATED
    return entry


def save(predictor: Predictor, path: Path) -> None:
    description = {
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "kind": predictor.kind,
        "classes": predictor.classes,
        "event_threshold": predictor.event_threshold,
        "members": [_describe(member) for member in predictor.members],
    }
    arrays = {
        f"{member_number}/{step_number}/{model_number}/{name}.npy": array
        for member_number, member in enumerate(predictor.members)
        for step_number, step in enumerate(member.steps)
        for model_number, model in enumerate(step.models)
        for name, array in model.items()
    }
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


def _read_member(archive: zipfile.ZipFile, number: int, described: dict[str, Any]) -> Member:
    steps = [
        FittedStep(
            np.array(step["present"], np.int64),
            None if step["columns"] is None else np.array(step["columns"], np.int64),
            [
                {name: _read_array(archive, f"{number}/{step_number}/{model_number}/{name}.npy") for name in names}
                for model_number, names in enumerate(step["arrays"])
            ],
        )
        for step_number, step in enumerate(described["steps"])
    ]
    system = System(**described["system"] | {"features": FeatureSettings(**described["system"]["features"])})
    return Member(system, described["feature_names"], steps, Decision(**described["decision"]), described["weight"])


def _read(archive: zipfile.ZipFile, path: Path) -> Predictor:
    _refuse_oversized(path, sum(entry.file_size for entry in archive.infolist()), "it is not a model that we wrote")
    described = json.loads(archive.read(_DESCRIPTION))
    if described["format_version"] > FORMAT_VERSION:
        raise ParaboostError(
            f"{path} has format version {described['format_version']}, and paraboost {__version__} reads up to "
            f"{FORMAT_VERSION}; upgrade paraboost"
        )
    members = [_read_member(archive, number, member) for number, member in enumerate(described["members"])]
    predictor = Predictor(described["kind"], described["classes"], members, described["event_threshold"])
    validate(predictor)
    return predictor


def load(path: str | os.PathLike[str]) -> Predictor:
    """Open a `model.paraboost`. Raises ParaboostError if it is missing, damaged or from a newer release."""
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
