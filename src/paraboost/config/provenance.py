"""The record of a run: its resolved config, the versions that it used and a digest of its data."""

import platform
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

from paraboost import __version__
from paraboost.audio.speech import PAUSES
from paraboost.config.checked import Experiment
from paraboost.config.schema import Config
from paraboost.core.errors import ParaboostError
from paraboost.core.fingerprint import digest
from paraboost.corpus.clips import ClipTable
from paraboost.features.sets import FeatureSettings, feature_set

# A new release of one of these may change a number.
_LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn", "imbalanced-learn", "librosa", "soundfile", "soxr", "av")


def versions(libraries: Iterable[str] = _LIBRARIES) -> dict[str, str]:
    found = {}
    for library in libraries:
        with suppress(metadata.PackageNotFoundError):  # an extra that is not installed
            found[library] = metadata.version(library)
    return found


def extractor_versions(features: Iterable[FeatureSettings], finds_speech: bool) -> dict[str, str]:
    """Of the libraries that only some feature sets, or the search for speech, use."""
    sets = [feature_set(part.name) for settings in features for part in settings.parts()]
    libraries = {library for described in sets for library in described.libraries}
    if finds_speech:
        libraries.add("onnxruntime")
    found = versions(sorted(libraries))
    if "praat-parselmouth" in found:
        import parselmouth

        found["praat"] = parselmouth.PRAAT_VERSION
    return found


def public_config(config: Config) -> dict[str, Any]:
    return _without_folders(config.model_dump(), config.relative_to)


def _without_folders(value: Any, start: Path, in_options: bool = False) -> Any:
    """The value as it may be published: folders can name a user, a clinic or a patient.

    A path is given from `start`, or else by its last name alone.
    """
    if isinstance(value, dict):
        return {
            _short_name(str(key)): _without_folders(item, start, in_options or str(key).endswith("options"))
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_without_folders(item, start, in_options) for item in value]
    if isinstance(value, str):
        value = _short_name(value)
    if isinstance(value, Path) or (in_options and isinstance(value, str) and value.startswith("/")):
        path = Path(value)
        return path.relative_to(start).as_posix() if path.is_relative_to(start) else path.name
    return value


def _short_name(text: str) -> str:
    """Without the folder of a user's module or of a speech model. Any other text, such as the label /a/, stays."""
    if "/" not in text or ":" not in text:
        return text
    with suppress(ParaboostError):
        return feature_set(text).short_name(text)  # a user's learner is named as a user's extractor is
    return text


def run_record(experiment: Experiment) -> dict[str, Any]:
    data = {name: data_digest(table) for name, table in experiment.corpora.items()}
    config = experiment.config
    features = [
        system.features for task in experiment.tasks.values() for system in task.study.systems if system.features
    ]
    finds_speech = any(config.corpora[name].segment == PAUSES for name in experiment.corpora)
    libraries = versions() | extractor_versions(features, finds_speech) | versions(["snakemake"])
    systems = {name: [asdict(system) for system in task.study.systems] for name, task in experiment.tasks.items()}
    return {
        "version": __version__,
        "versions": {"python": platform.python_version(), **libraries},
        "seed": config.seed,
        "data_digest": digest(data),
        "corpus_digests": data,
        "synthetic_tasks": experiment.synthetic,
        "config": public_config(config),
        "systems": _without_folders(systems, config.relative_to),
    }


def data_digest(table: ClipTable) -> str:
    clips = [(clip.digest, clip.speaker, clip.partition) for clip in table.clips]
    events = [clip.events or [] for clip in table.clips] if table.has_events else None
    return digest(clips, table.columns, events, table.features_digest or None)
