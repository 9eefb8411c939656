"""How events are scored: frame by frame, and as whole events."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from paraboost.core.errors import listing
from paraboost.core.words import counted, in_words
from paraboost.evaluation.interface import Measure
from paraboost.evaluation.outcome import Predictions
from paraboost.evaluation.units import Units, distinct
from paraboost.stats.catalogue import METRICS
from paraboost.stats.intervals import Bootstrap, Resampled
from paraboost.stats.metrics import auc_contributions, event_counts, uaauc
from paraboost.tasks.classes.scoring import DECISIONS, ClassScoring

POOR_EVENT_F1 = 0.25
FEW_EVENTS = 50  # of a class: with fewer, the 95% interval of even its recall can be wider than 25 points


def _unsmoothed_uaauc(units: Units, bootstrap: Bootstrap) -> Resampled:
    return bootstrap.uaauc(units.truth, units.probabilities if units.raw is None else units.raw)


class EventScoring(ClassScoring):
    by_frame = True

    @property
    def two_classes(self) -> bool:
        return False

    @property
    def measures(self) -> dict[str, Measure]:
        return DECISIONS | {
            "uaauc": lambda units, bootstrap: bootstrap.uaauc(units.truth, units.probabilities),
            "uaauc_raw": _unsmoothed_uaauc,
            "event_f1": self._event_f1,
        }

    @property
    def side_metrics(self) -> list[str]:
        return ["uaauc_raw", "event_f1"]

    @property
    def views(self) -> list[str]:
        return ["timeline", "confusion"]

    def about(self) -> str:
        return f"{counted(len(self.outcome.classes) - 1, 'class')} of events"

    def method(self) -> str:
        return (
            f"We labelled every 10 ms frame as "
            f"{in_words([*self.outcome.classes[1:], 'background'], 'or')}, and smoothed the posteriors over time with "
            "a width chosen on the development set."
        )

    def score(self, units: Units | Predictions) -> float:
        return uaauc(units.truth, units.probabilities)

    def contributions(self, metric: str, units: Units) -> np.ndarray:
        labels = [label for label in distinct(units.truth) if label > 0]
        total = np.zeros(len(units))
        for label in labels:
            total += auc_contributions(units.truth == label, units.probabilities[:, label])
        return total / len(labels)

    def chance(self, units: Units) -> float:
        return 0.5

    def collapse(self, units: Units) -> str | None:
        found_none = not any(events for _, events in units.events or [])
        return "it found no event" if found_none and units.truth.any() else None

    def class_amounts(self, metric: str = "") -> np.ndarray:
        """In seconds."""
        amounts = np.zeros((len(self.outcome.clips), len(self.outcome.classes)))
        places = {name: place for place, name in enumerate(self.outcome.classes)}
        for row, clip in zip(amounts, self.outcome.clips, strict=True):
            if clip.events is not None:
                for event in clip.events:
                    row[places.get(event.label, 0)] += event.end - event.start
                row[0] = max(0, clip.seconds - row[1:].sum())
        return amounts

    def hidden_shares(self, units: Units) -> dict[str, tuple[float, int]]:
        events = sum(len(self.outcome.clips[clip].events or []) for clip in distinct(units.clips))
        return {METRICS["event_f1"].title: (self.estimate(units, "event_f1").value, events)}

    def caveat(self, units: Units) -> str | None:
        """Frames can be ranked well while few whole events are found."""
        f1 = self.estimate(units, "event_f1").value
        return f"Whole events are seldom found right (event F1 {f1:.1%})." if f1 < POOR_EVENT_F1 else None

    def weaknesses(self, units: Units) -> Iterator[str]:
        counts = Counter(
            event.label for clip in distinct(units.clips) for event in self.outcome.clips[clip].events or []
        )
        few = [f"{name} ({counts[name]})" for name in self.outcome.classes[1:] if 0 < counts[name] < FEW_EVENTS]
        if few:
            total = counted(sum(counts[name] for name in self.outcome.classes[1:]), "event")
            yield (
                f"The score rests on {total}, however many frames they span. Fewer than {FEW_EVENTS} of a class are "
                f"thin evidence: {listing(few)}."
            )

    def _event_f1(self, units: Units, bootstrap: Bootstrap) -> Resampled:
        found = units.events or []
        clips = [clip for clip, _ in found]
        truth = [self.outcome.clips[clip].events or [] for clip in clips]
        return bootstrap.ratio(self.speakers[clips], event_counts(truth, [events for _, events in found]))
