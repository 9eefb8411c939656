"""A config and its work folder."""

import tempfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

from paraboost.config.checked import Experiment
from paraboost.config.checking import check_experiment
from paraboost.config.reading import ROOT, read_config
from paraboost.core.fingerprint import PACKAGE
from paraboost.core.run_lock import begin_run
from paraboost.workflow import folder
from paraboost.workflow.ownership import config_name, refuse_another_config
from paraboost.workflow.publishing import WORK, Results
from paraboost.workflow.settings import SettingsFiles


class Project:
    def __init__(self, config: Path, overrides: Mapping[str, Any], *, conda: bool = False) -> None:
        self._path = config
        self.config, self._problems = read_config(config, overrides)
        self.work = self.config.results / WORK
        self._conda = conda
        self._lock: TextIO | None = None
        self._is_prepared = False

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory:
        return tempfile.TemporaryDirectory(prefix="paraboost-")

    @property
    def cache(self) -> Path:
        """A check uses what a run has learnt of the recordings, but makes no results folder."""
        return self.work if self.work.is_dir() else Path(self._scratch.name)

    @cached_property
    def experiment(self) -> Experiment:
        refuse_another_config(self._path, self.config)
        return check_experiment(self.config, self._problems, self.cache)

    def refuse_to_overwrite(self) -> None:
        """Said before any work, rather than after hours of it."""
        results = Results(self.config.results)
        results.refuse_to_overwrite(results.names_needed_by(self.experiment.tasks))

    @cached_property
    def settings(self) -> SettingsFiles:
        return SettingsFiles(self.experiment, (ROOT / "envs/paraboost.yaml").read_text("utf-8") if self._conda else "")

    def claim(self) -> None:
        """Lock the results folder until the process ends, check the config, and make the folder this config's."""
        if self._lock is None:
            self._lock = begin_run(self.work)
            self.refuse_to_overwrite()
            Results(self.config.results).assign_to(config_name(self._path, self.config.results))

    def prepare(self) -> None:
        if self._is_prepared:
            return
        self._is_prepared = True
        self.claim()
        folder.prepare(self.work, self.settings)
        if self._conda:  # its environment lacks our package, and must not see the libraries installed beside it
            link = self.work / folder.PACKAGE_FOLDER / PACKAGE.name
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(PACKAGE)

    def settings_file(self, name: str) -> Path:
        """Where a dry run finds this file. One that would change is a fresh copy elsewhere, so nothing is touched."""
        path, text = self.work / folder.SETTINGS_FOLDER / name, self.settings.texts[name]
        if folder.holds(path, text):
            return path
        path = Path(self._scratch.name, folder.SETTINGS_FOLDER, name)
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text)
        return path
