import numpy as np
import pytest
from latex_runs import latex_complaints, needs_latex

from paraboost.evaluation.blocks import ResultTable, Score
from paraboost.report.tables import latex, save_table, table_block


def test_tables_keep_text_as_text(tmp_path):
    rows = [["$\\alpha_1 & <b>", Score(0.5, 0.25, 0.75)], ["[x]\n%", Score(np.nan)], ["=1+1", None]]
    table = ResultTable("t", "Title", "", ["class", "UAR %"], rows)
    save_table(table, tmp_path)
    assert r"\$\textbackslash{}alpha\_1 \& \textless{}b\textgreater{} & 50.0 (25.0~to~75.0) \\" in latex(table)
    assert r"{[}x] \% & -- \\" in latex(table)
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert [*lines[:2], lines[-1]] == ["class,UAR,UAR low,UAR high", "$\\alpha_1 & <b>,0.5,0.25,0.75", "'=1+1,,,"]


def test_private_columns_reach_only_the_csv_file(tmp_path):
    table = ResultTable("t", "Title", "", ["speaker", "UAR %"], [["Smith", Score(0.5)]], bars=1, private=(0,))
    save_table(table, tmp_path)
    assert "Smith" in (tmp_path / "t.csv").read_text()
    assert "Smith" not in (tmp_path / "t.tex").read_text() + str(table_block(table))
    assert table_block(table)["bars"] == 0


@pytest.mark.parametrize(
    ("score", "texts"),
    [
        (Score(12.345, 9.876, 15.0, "value"), ("12.3", "9.9 to 15.0")),
        (Score(0.064213, style="value"), ("0.0642", "")),
        (Score(123456.7, style="value"), ("123,457", "")),
        (Score(0.0, style="value"), ("0.00", "")),
        (Score(0.5, -0.25, 1.25, "gap"), ("+0.50", "\N{MINUS SIGN}0.25 to +1.25")),
    ],
)
def test_numbers_in_a_targets_units_keep_three_digits(score, texts):
    assert score.texts() == texts


def test_only_a_short_table_floats_and_each_has_a_label():
    short, long = (ResultTable("t", "Title", "", ["row"], [[at] for at in range(rows)]) for rows in (10, 100))
    assert r"\begin{table}" in latex(short)
    assert r"\begin{table}" not in latex(long)
    assert all(r"\label{tab:my-task-t}" in latex(table, "my task") for table in (short, long))


def test_other_scripts_come_with_advice():
    assert "XeLaTeX" in latex(ResultTable("t", "Title", "", ["class"], [["怒り"]]))
    assert "XeLaTeX" not in latex(ResultTable("t", "Title", "", ["class"], [["Ärger"], [Score(-1)]]))


@pytest.mark.slow
@needs_latex
def test_tables_of_every_shape_fit_the_page(tmp_path):
    random, letters = np.random.default_rng(0), list("aeimnorstuwWMAFäé0189_[]&%$#{}\\~^<>-/  ")

    def cell(kind, length):
        if kind == "text":
            return "".join(random.choice(letters, random.integers(1, length)))
        return Score(*-random.random(3), "points") if kind == "interval" else int(random.integers(10**7))

    for at in range(30):
        kinds = random.choice(["text", "interval", "count"], random.integers(1, 14))
        length = random.choice([8, 30, 120])
        rows = [[cell(kind, length) for kind in kinds] for _ in range(random.choice([0, 3, 30, 120]))]
        save_table(ResultTable(f"t{at}", "Title", "A note.", [cell("text", 30) for _ in kinds], rows), tmp_path)
    assert latex_complaints(sorted(tmp_path.glob("t*.tex")), tmp_path) == []
