"""What `paraboost.run` returns: a results folder, as DataFrames and models."""

from pathlib import Path
from typing import TYPE_CHECKING

from paraboost.core.errors import ParaboostError, suggestion
from paraboost.core.files import folder_name
from paraboost.core.spreadsheet import unguard
from paraboost.training.settings import SELECTED
from paraboost.workflow.publishing import Results

if TYPE_CHECKING:
    import pandas as pd

    from paraboost.commands.predict import Predictor

# These hold names, even where a name looks like a number: speaker 03 is not speaker 3.
_TEXT_COLUMNS = ("task", "system", "file", "speaker", "corpus", "split", "truth", "prediction", "label", "feature")


class RunResults:
    """The results of one run. docs/results.md describes the columns of every table.

    Attributes
    ----------
    scores : `scores.csv`, with a row for each task, system, partition and metric
    report : the path of `report.html`
    folder : the results folder
    tasks : the tasks' names

    Examples
    --------
    >>> results = paraboost.run("config.yaml")  # doctest: +SKIP
    >>> results.predictions("emotion").query("truth != prediction")  # doctest: +SKIP
    >>> results.model("emotion").predict("new.wav")  # doctest: +SKIP
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.report = folder, folder / "report.html"
        self.scores = _read(folder / "scores.csv")
        self._shown = Results(folder).shown
        self.tasks = list(dict.fromkeys([*self.scores["task"], *filter(None, self._shown)]))

    def __repr__(self) -> str:
        return f"<paraboost results of {', '.join(self.tasks)} in {self.folder}>"

    def predictions(self, task: str, system: str = SELECTED) -> "pd.DataFrame":
        """A system's test predictions.

        Parameters
        ----------
        task : the task's name in the config
        system : as `scores` names it; by default the headline system
        """
        folder = self._folder_of(task)
        path = (folder if system == SELECTED else folder / "systems" / folder_name(system)) / "predictions.csv"
        if not path.is_file():
            systems = self.scores["system"][self.scores["task"] == task].unique()
            raise ParaboostError(f"the task {task} has no system {system!r}; {suggestion(system, systems)}")
        return _read(path)

    def model(self, task: str) -> "Predictor":
        """The exported model of the task with this name, as `paraboost.load` gives it."""
        from paraboost.commands.predict import load

        return load(self._folder_of(task) / "model.paraboost")

    def table(self, task: str, name: str) -> "pd.DataFrame":
        """Any other of a task's tables.

        Parameters
        ----------
        task : the task's name in the config
        name : the file's name without `.csv`, such as `usage`, `robustness`, `events` or `speaker_predictions`
        """
        folder = self._folder_of(task)
        paths = {path.stem: path for place in (folder / "tables", folder) for path in sorted(place.glob("*.csv"))}
        if name not in paths:
            raise ParaboostError(f"the task {task} has no table {name!r}; {suggestion(name, paths)}")
        return _read(paths[name])

    def _folder_of(self, task: str) -> Path:
        if task not in self.tasks:
            raise ParaboostError(f"there is no task {task!r}; {suggestion(str(task), self.tasks)}")
        if Results(self.folder).shown.get(task) != self._shown[task]:
            raise ParaboostError(
                f"a later run has replaced the results of {task} in {self.folder}; give each run its own `results`"
            )
        return self.folder / task


def _read(path: Path) -> "pd.DataFrame":
    import pandas as pd

    table = pd.read_csv(path, dtype=dict.fromkeys(_TEXT_COLUMNS, str), keep_default_na=False, na_values=[""])
    for column in table.columns:
        if not pd.api.types.is_numeric_dtype(table[column]):
            guarded = [cell for cell in table[column].unique() if isinstance(cell, str) and unguard(cell) != cell]
            table[column] = table[column].replace({cell: unguard(cell) for cell in guarded})
    # A regression without a threshold has no classes, and its values stand in their place.
    if {"prediction", "value"} <= set(table) and pd.to_numeric(table["prediction"], "coerce").eq(table["value"]).all():
        table = table.astype({"truth": float, "prediction": float})
    return table.rename(columns=unguard)
