"""Events, from a corpus's event labels. One that is left out becomes background."""

from paraboost.core.types import UNKNOWN, Event
from paraboost.corpus.spelling import text_key
from paraboost.tasks.keys import TargetKeys
from paraboost.tasks.labels import Vocabulary, classes_of, refuse_keys_but
from paraboost.tasks.target import Question, Target

BACKGROUND_LABEL = "background"


def read_events(keys: TargetKeys, by_clip: list[list[Event] | None], vocabulary: Vocabulary) -> Target:
    def kept(events: list[Event]) -> list[Event]:
        wanted = (event for event in events if vocabulary.keeps([event.label]))
        renamed = (event._replace(label=str(vocabulary.renamed(event.label))) for event in wanted)
        return [event for event in renamed if text_key(event.label) != BACKGROUND_LABEL]

    refuse_keys_but(keys)
    events = [None if own is None else kept(own) for own in by_clip]
    classes = classes_of((event.label for own in events for event in own or []), "`events`", fewest=1)
    return Target(Question("events", [BACKGROUND_LABEL, *classes], "uaauc"), [UNKNOWN] * len(events), events=events)
