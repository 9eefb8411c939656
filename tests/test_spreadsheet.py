import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraboost.core.spreadsheet import guard, unguard, write_csv
from paraboost.ingest.formats.tables import read_table


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-1\n=2"])
def test_formulas_stay_text(text):
    assert guard(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1", "+0.5", "-1e-3", "-", "a=b", "'tis", ""])
def test_other_text_is_left_alone(text):
    assert guard(text) == text


@given(st.text("'=+-@1a.\t"))
def test_guarding_can_be_undone(text):
    assert unguard(guard(text)) == text


def test_cells_are_written_plainly(tmp_path):
    write_csv(tmp_path / "a.csv", ["a", "=b"], [[None, np.float32("nan")], [np.float64(0.5), -3], [np.str_("=x"), "é"]])
    assert (tmp_path / "a.csv").read_text("utf-8") == "a,'=b\n,\n0.5,-3\n'=x,é\n"


def test_our_reader_gives_back_what_was_written(tmp_path):
    labels = ["=1+1", "'=1", "-1", "a;b;c;d", 'say "x", then', "<b>x</b>", "two\nlines"]
    write_csv(tmp_path / "a.csv", ["file", "label"], [(label, label) for label in labels])
    assert read_table(tmp_path / "a.csv") == {"file": labels, "label": labels}


def test_a_failure_leaves_the_earlier_file(tmp_path):
    write_csv(tmp_path / "a.csv", ["a"], [[1]])
    with pytest.raises(ZeroDivisionError):
        write_csv(tmp_path / "a.csv", ["b"], ([1 / n] for n in (1, 0)))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a\n1\n"]
