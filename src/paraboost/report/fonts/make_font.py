"""Remake `latin.ttf`: the Latin letters of matplotlib's DejaVu Sans, under a name of their own.

Matplotlib cuts a font down for every PDF that embeds it. That takes longer than the drawing with the whole of DejaVu
Sans, and next to no time with this part of it. It has no kerning, so a label is as wide as its letters.
"""

from pathlib import Path

import matplotlib
from fontTools import subset
from fontTools.ttLib import TTFont

LETTERS = "20-7e,a0-ff,2013,2014,2018,2019,201c,201d,2026,2212,2264,2265"
NAMES = {1: "Paraboost Sans", 4: "Paraboost Sans", 6: "ParaboostSans"}  # family, full and PostScript

if __name__ == "__main__":
    font = TTFont(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), recalcTimestamp=False)
    options = subset.Options(hinting=False, name_IDs=[0, 1, 2, 4, 6])
    options.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH", "FFTM", "kern"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=subset.parse_unicodes(LETTERS))
    subsetter.subset(font)
    for record in font["name"].names:
        record.string = NAMES.get(record.nameID, record.string)
    font.save(Path(__file__).with_name("latin.ttf"))
