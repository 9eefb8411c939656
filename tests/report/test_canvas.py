import re
import warnings
from functools import partial
from unittest import mock

import matplotlib
import numpy as np
import pytest
from matplotlib.image import imread

from paraboost.evaluation.blocks import Plot
from paraboost.report import canvas, figures, lettering


def draw(label, where):
    figure, (axes,) = canvas.panels(1, 1, (1, 1), (canvas.inches([label]) + 0.2, 0.4, 0.1, 0.3))
    if where == "row":
        canvas.name_rows(axes, [label])
    elif where == "tick":
        axes.set_xticks([0.5], [label])
    else:
        axes.set(**{where: label})
    return figure


def save(make_figure, folder):
    with mock.patch.object(figures, "draw", lambda plot: make_figure()):
        figures.save_plot(Plot("plot", "", "", "", {}), folder)


def embedded_fonts(label, where, folder):
    save(partial(draw, label, where), folder)
    pdf = (folder / "plot.pdf").read_bytes()
    assert b"/Type3" not in pdf
    assert b"/FontFile2" in pdf
    return set(re.findall(r"/BaseFont /(?:\w{6}\+)?([\w-]+)", pdf.decode("latin-1")))


def test_latin_text_embeds_only_the_small_truetype_font(tmp_path):
    assert embedded_fonts("Ärger $x$ \\nope", "row", tmp_path) == {"ParaboostSans"}


@pytest.mark.parametrize("where", ["row", "tick", "xlabel", "title"])
def test_other_alphabets_get_their_font_wherever_they_stand(where, tmp_path):
    assert "DejaVuSans" in embedded_fonts("гнев", where, tmp_path)


def test_chinese_uses_an_installed_font(tmp_path):
    families = lettering.families_for("愤怒")
    if len(families) < 3:
        pytest.skip("no Chinese font is installed")
    with matplotlib.rc_context({"font.family": families}), warnings.catch_warnings(action="error"):
        draw("愤怒", "row").savefig(tmp_path / "strict.png")  # a missing glyph would warn
    assert embedded_fonts("愤怒", "row", tmp_path) - {"ParaboostSans", "DejaVuSans"}


def test_a_letter_that_no_font_has_is_no_error(tmp_path):
    assert embedded_fonts("a\U000e0fff", "row", tmp_path)


@pytest.mark.parametrize(("align", "angle"), [(("center", "center"), 0), (("right", "top"), 45)])
def test_fast_labels_stand_where_matplotlibs_would(align, angle, tmp_path):
    label = "Happy $1 [a_b] é"

    def inked(fast):
        def figure():
            made, (axes,) = canvas.panels(1, 1, (2.5, 2.5), (0, 0, 0, 0))
            axes.set_axis_off()
            if fast:
                looks = {"size": 9, "colour": "black", "align": align, "angle": angle}
                lettering.write_labels(axes, [(0.6, 0.6, label)], axes.transData, **looks)
            else:
                looks = {"ha": align[0], "va": align[1], "rotation": angle, "rotation_mode": "anchor"}
                axes.text(0.6, 0.6, label, size=9, color="black", **looks)
            return made

        save(figure, tmp_path)
        darkness = 1 - imread(tmp_path / "plot.png")[..., 0]
        places = np.argwhere(darkness > 0.4)
        return np.array([places.min(axis=0), places.max(axis=0)]), darkness.sum()

    (box, ink), (expected_box, expected_ink) = inked(fast=True), inked(fast=False)
    assert np.abs(box - expected_box).max() <= 3  # pixels
    assert ink == pytest.approx(expected_ink, rel=0.1)
