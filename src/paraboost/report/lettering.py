"""The figures' fonts, and a fast way to draw many short labels.

Text takes most of a figure's time. Matplotlib lays out each label anew for every file, and draws it letter by letter.
With its own text and font, a task's figures take over twice as long, and their PDFs are twice as large.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import matplotlib.path
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties, findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.textpath import TextPath, text_to_path
from matplotlib.transforms import Affine2D, Transform

LATIN_FILE, LATIN = Path(__file__).parent / "fonts/latin.ttf", "Paraboost Sans"
BUNDLED = "DejaVu Sans"  # comes with matplotlib, and has Greek, Cyrillic, Arabic and Hebrew
# Where a label starts, as a share of its width and in ems above its baseline.
ACROSS = {"left": 0.0, "center": 0.5, "right": 1.0}
UP = {"center": 0.3, "top": 0.76}
OUTLINE_SIZE = 100  # points; outlines are made once, large, and scaled

fontManager.addfont(LATIN_FILE)


@cache
def _letters(font_file: str | Path) -> frozenset[str]:
    return frozenset(map(chr, FT2Font(str(font_file)).get_charmap()))


def is_latin(text: str) -> bool:
    return _letters(LATIN_FILE).issuperset(text)


def families_for(text: str) -> list[str]:
    """As few fonts as will show the text, in the order to try them. Letters that no font has become boxes."""
    families, missing = [LATIN], set(text) - _letters(LATIN_FILE) - {"\n"}
    if missing:
        families.append(BUNDLED)
        missing -= _letters(fontManager.findfont(BUNDLED))
    while missing:
        fonts = _installed_fonts()
        best = max(fonts, key=lambda name: len(missing & _letters(fonts[name])), default=None)
        if best is None or not missing & _letters(fonts[best]):
            break
        families.append(best)
        missing -= _letters(fonts[best])
    return families


@cache
def _installed_fonts() -> dict[str, str]:
    """Each family's upright file. Those with TrueType outlines come first, as PDF readers take them best."""
    known, system = {font.fname for font in fontManager.ttflist}, set(findSystemFonts())
    for path in sorted(system - known):  # matplotlib's list is a cache, which misses fonts installed since
        try:
            fontManager.addfont(path)
        except (OSError, RuntimeError, NotImplementedError):  # damaged, or bitmaps without outlines
            continue
    upright = [font for font in fontManager.ttflist if font.fname in system and font.style == "normal"]
    upright.sort(key=lambda font: (font.fname.endswith(".otf"), font.weight not in (400, "normal"), font.fname))
    files: dict[str, str] = {}
    for font in upright:
        if "lastresort" not in font.name.lower().replace(" ", ""):  # it has a box for every letter
            files.setdefault(font.name, font.fname)
    return files


@cache
def _glyph(letter: str) -> tuple[np.ndarray, np.ndarray, float]:
    """A Latin letter's outline, as vertices and path codes, and how far it moves the pen. Lengths are in ems."""
    font = FontProperties(fname=LATIN_FILE, size=OUTLINE_SIZE)
    between, alone = (
        text_to_path.get_text_width_height_descent(text, font, False)[0] for text in (f"|{letter}|", "||")
    )
    advance = (between - alone) / OUTLINE_SIZE
    if letter.isspace():
        return np.empty((0, 2)), np.empty(0, np.uint8), advance
    outline = TextPath((0, 0), letter, prop=font)
    return np.asarray(outline.vertices) / OUTLINE_SIZE, np.asarray(outline.codes), advance


def ems(text: str) -> float:
    """The width of one line of text."""
    if is_latin(text):
        return sum(_glyph(letter)[2] for letter in text)
    font = FontProperties(family=families_for(text), size=OUTLINE_SIZE)
    return text_to_path.get_text_width_height_descent(text, font, False)[0] / OUTLINE_SIZE


def write_labels(
    axes: Axes,
    labels: Iterable[tuple[float, float, str]],
    transform: Transform,
    *,
    size: float,
    colour: str,
    align: tuple[str, str] = ("center", "center"),
    angle: float = 0,
) -> None:
    """Write each (x, y, text), as `axes.text` would, turned about its anchor."""
    plain = []
    for x, y, text in labels:
        if not is_latin(text):  # other scripts need matplotlib's shaping
            anchor = {"ha": align[0], "va": align[1], "rotation": angle, "rotation_mode": "anchor"}
            axes.text(x, y, text, anchor, transform=transform, size=size, color=colour)
        elif text.strip():
            plain.append((x, y, text))
    if plain:
        artist = _LatinLabels(plain, size, colour, align, angle)
        artist.set_transform(transform)
        axes.add_artist(artist)


class _LatinLabels(Artist):
    """Real text in a PDF, and in a PNG one shape made of all the letters' outlines."""

    zorder = 3  # that of matplotlib's text

    def __init__(
        self, labels: Sequence[tuple[float, float, str]], size: float, colour: str, align: tuple[str, str], angle: float
    ) -> None:
        super().__init__()
        self.places, self.texts = np.array([label[:2] for label in labels], float), [label[2] for label in labels]
        self.size, self.colour, self.angle = size, to_rgba(colour), angle
        self.starts = -np.array([(ACROSS[align[0]] * ems(text), UP[align[1]]) for text in self.texts])

    def draw(self, renderer: RendererBase) -> None:
        from_ems = Affine2D().scale(np.asarray(renderer.points_to_pixels(self.size)).item()).rotate_deg(self.angle)
        origins = self.get_transform().transform(self.places) + from_ems.transform(self.starts)
        context = renderer.new_gc()
        context.set_foreground(self.colour)
        if isinstance(renderer, RendererAgg):
            context.set_linewidth(0)
            context.set_snap(False)
            renderer.draw_path(context, self._outlines(origins, from_ems), Affine2D(), self.colour)
        else:
            font = FontProperties(fname=LATIN_FILE, size=self.size)
            for (x, y), text in zip(origins.tolist(), self.texts, strict=True):
                renderer.draw_text(context, x, y, text, font, self.angle)
        context.restore()

    def _outlines(self, origins: np.ndarray, from_ems: Affine2D) -> matplotlib.path.Path:
        vertices, codes = [], []
        for origin, text in zip(origins, self.texts, strict=True):
            outlines, letter_codes, advances = zip(*map(_glyph, text), strict=True)
            line = np.concatenate(outlines)
            line[:, 0] += np.repeat(np.cumsum([0, *advances[:-1]]), [len(outline) for outline in outlines])
            vertices.append(origin + from_ems.transform(line))
            codes += letter_codes
        return matplotlib.path.Path(np.concatenate(vertices), np.concatenate(codes))
