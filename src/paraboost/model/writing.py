"""`paraboost predict`: a model's answers as CSV, written while they are being made."""

import sys
from pathlib import Path

from paraboost.core.errors import ParaboostError
from paraboost.core.spreadsheet import print_csv, write_csv
from paraboost.corpus.sources import refuse_to_overwrite
from paraboost.model.storage import load


def predict_to_file(model: Path, items: list[str], out: Path | None, speaker: str | None, frames: bool) -> list[str]:
    """Label every usable recording, and return a message for each of the others."""
    if out is not None:
        if out.suffix.lower() != ".csv":
            raise ParaboostError(f"{out}: predictions are written as CSV; end the name with .csv")
        refuse_to_overwrite(out, [model, *map(Path, items)])
    problems: list[str] = []
    header, rows = load(model).table(items, speaker, frames, problems)
    if out is None:
        print_csv(sys.stdout, header, rows)
    else:
        write_csv(out, header, rows)
    return problems
