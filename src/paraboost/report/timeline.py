"""True events above predicted ones, for a few clips."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from paraboost.core.types import Event
from paraboost.evaluation.scoring import TaskScores
from paraboost.report import canvas
from paraboost.report.canvas import Plot

CLIPS = 8
LONGEST_SECONDS = 30
HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\")  # for more classes than there are colours


class Strip(NamedTuple):
    name: str
    seconds: float
    truth: list[Event]
    predicted: list[Event]


def timeline_plot(scores: TaskScores) -> Plot | None:
    clips = scores.outcome.clips
    found = dict(scores.shown_units.events or [])
    eventful = [at for at in sorted(found) if clips[at].events]
    if not eventful:
        return None
    places = np.linspace(0, len(eventful) - 1, min(CLIPS, len(eventful))).round().astype(int)
    strips = []
    for number, at in enumerate((eventful[place] for place in places), 1):
        clip = clips[at]
        name = clip.name if scores.outcome.name_speakers else f"example {number}"
        strips.append(_window(Strip(name, clip.seconds, clip.events or [], found[at]), clip.start))
    note = f"Selected system, on {scores.shown} clips taken evenly from those with events, whatever their score."
    return Plot("timeline", "Truth against prediction", note, partial(_draw, strips, scores.outcome.classes[1:]))


def _window(strip: Strip, clip_start: float | None) -> Strip:
    """The part of a long clip that starts just before its first event."""
    start = max(0, min(strip.truth[0].start - 2, strip.seconds - LONGEST_SECONDS))
    seconds = min(strip.seconds, LONGEST_SECONDS)

    def inside(events: list[Event]) -> list[Event]:
        cut = (Event(max(0, one.start - start), min(seconds, one.end - start), one.label) for one in events)
        return [event for event in cut if event.end > event.start]

    origin = start + (clip_start or 0)
    name = canvas.short(strip.name, 70) + (f", from {origin:.1f} s" if origin else "")
    return Strip(name, seconds, inside(strip.truth), inside(strip.predicted))


def _draw(strips: list[Strip], classes: list[str]) -> Figure:
    present = {event.label for strip in strips for event in strip.truth + strip.predicted}
    looks: dict[str, dict[str, Any]] = {
        label: {"fc": canvas.COLOURS[colour], "hatch": HATCHES[hatch % len(HATCHES)], "ec": "white", "lw": 0}
        for at, label in enumerate(name for name in classes if name in present)
        for hatch, colour in [divmod(at, len(canvas.COLOURS))]
    }
    top = 0.2 + 0.2 * -(-len(looks) // 4)
    figure, (axes,) = canvas.panels(1, 1, (7.6, 0.56 * len(strips)), (0.8, 0.5, 0.15, top))
    for at, strip in enumerate(strips):
        axes.text(0, 3 * at + 0.15, strip.name, size=7, color=canvas.GREY, va="center")
        for row, events in enumerate((strip.truth, strip.predicted), 3 * at + 1):
            axes.broken_barh([(0, strip.seconds)], (row - 0.42, 0.84), fc="#eef1f4")
            for label in looks.keys() & {event.label for event in events}:
                spans = [(event.start, event.end - event.start) for event in events if event.label == label]
                axes.broken_barh(
                    spans, (row - 0.42, 0.84), zorder=2 + classes.index(label) / len(classes), **looks[label]
                )
    canvas.name_rows(axes, ["", "truth", "predicted"] * len(strips), 7.5)
    axes.set(xlabel="seconds", xlim=(0, max(strip.seconds for strip in strips)))
    axes.spines["left"].set_visible(False)
    handles, labels = [Patch(**look) for look in looks.values()], [canvas.short(label, 24) for label in looks]
    axes.legend(handles, labels, loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0.1)
    return figure
