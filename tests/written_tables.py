"""Awkward names for the report to write, and reading its tables back."""

import csv

from paraboost.core.spreadsheet import unguard

AWKWARD = ["<b>x</b>", "=1+1", "$\\alpha$ $\\nope$", "a;b", "../x", "file", "truth", "_話"]


def read(path):
    with path.open(newline="", encoding="utf-8") as stream:
        return [{unguard(key): unguard(cell) for key, cell in row.items()} for row in csv.DictReader(stream)]
