"""The record of a run: its resolved config, the versions that it used and a digest of its data."""

import platform
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from importlib import metadata
from typing import Any

from paraboost import __version__
from paraboost.core.fingerprint import digest
from paraboost.experiment.checked import Experiment

# A new release of one of these may change a number.
_LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn", "imbalanced-learn", "librosa", "soundfile", "soxr", "av")


def versions(libraries: Iterable[str] = _LIBRARIES) -> dict[str, str]:
    found = {}
    for library in libraries:
        with suppress(metadata.PackageNotFoundError):  # an extra that is not installed
            found[library] = metadata.version(library)
    return found


def run_record(experiment: Experiment) -> dict[str, Any]:
    data = {
        name: digest([(c.digest, c.speaker, c.partition) for c in own.clips], own.columns, own.events, own.files_digest)
        for name, own in experiment.corpora.items()
    }
    return {
        "version": __version__,
        "versions": {"python": platform.python_version(), **versions(), **versions(["snakemake"])},
        "seed": experiment.config.seed,
        "data_digest": digest(data),
        "corpus_digests": data,
        "synthetic_tasks": experiment.synthetic,
        "config": experiment.config.model_dump(mode="json"),
        "systems": {name: [asdict(system) for system in task.systems] for name, task in experiment.tasks.items()},
    }
