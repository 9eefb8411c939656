"""Compiling the report's LaTeX."""

import re
import shutil
import subprocess

import pytest

needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def latex_complaints(paths, folder):
    """Compile the files in one article, and return what LaTeX says does not fit."""
    inputs = "".join(f"\\input{{{path}}}\\clearpage\n" for path in paths)
    preamble = r"\documentclass{article}\usepackage{array,booktabs,graphicx,longtable}"
    (folder / "all.tex").write_text(preamble + f"\\begin{{document}}\n{inputs}\\end{{document}}")
    for _ in range(2):  # the second pass has the labels
        done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "all.tex"], cwd=folder, capture_output=True)
        log = done.stdout.decode(errors="replace")
        assert done.returncode == 0, log
    return re.findall(r".*(?:Overfull|Float too large|undefined|multiply).*", log)
