"""Classes, from one column."""

from paraboost.core.errors import ParaboostError, listing
from paraboost.corpus.spelling import text_key
from paraboost.tasks.keys import TargetKeys
from paraboost.tasks.labels import Cells, classes_of, numbered, refuse_keys_but
from paraboost.tasks.target import Question, Target


def _positive(keys: TargetKeys, classes: list[str]) -> int | None:
    """Only the user knows which class is to be detected: the alphabet puts `HC` after `ALS`."""
    if keys.sensitivity is not None and keys.specificity is not None:
        raise ParaboostError("sensitivity, specificity: one operating point cannot promise both; remove one")
    if keys.positive is None and keys.operating_point is None:
        return None
    named = [number for number, name in enumerate(classes) if text_key(name) == text_key(keys.positive or "")]
    if not named:
        fault = "an operating point needs it" if keys.positive is None else f"no clip is {keys.positive!r}"
        raise ParaboostError(f"positive: {fault}; name the class to detect, from {listing(classes)}")
    return named[0]


def read_classes(keys: TargetKeys, cells: Cells) -> Target:
    classes, positive = classes_of(cells, repr(keys.target[0])), None
    if len(classes) == 2:
        refuse_keys_but(keys, "kind", "positive", "sensitivity", "specificity")
        positive = _positive(keys, classes)
    else:
        refuse_keys_but(keys, "kind")
    return Target(Question("classes", classes, positive=positive), numbered(cells, classes))
