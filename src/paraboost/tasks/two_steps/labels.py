"""The final classes, from a column of typicality and one of diagnoses."""

from collections import defaultdict

from paraboost.core.errors import ParaboostError, listing
from paraboost.corpus.spelling import text_key
from paraboost.tasks.keys import TargetKeys
from paraboost.tasks.labels import Cells, classes_of, numbered, refuse_keys_but
from paraboost.tasks.target import Question, Target


def _typical_class(keys: TargetKeys, diagnoses: dict[str, set[str]]) -> str:
    if keys.typical is None:
        candidates = [label for label in diagnoses if len(diagnoses[label]) <= 1]
    else:
        candidates = [label for label in diagnoses if text_key(label) == text_key(keys.typical)]
    if len(candidates) != 1:
        raise ParaboostError(
            f"typical: {'it is not given' if keys.typical is None else f'no clip is {keys.typical!r}'}; name the class "
            f"of {keys.target[0]!r} that ends at step 1, from {listing(sorted(diagnoses))}"
        )
    return candidates[0]


def read_two_steps(keys: TargetKeys, first: Cells, second: Cells) -> Target:
    refuse_keys_but(keys, "typical")
    diagnoses: dict[str, set[str]] = defaultdict(set)
    for typicality, diagnosis in zip(first, second, strict=True):
        if typicality is not None:
            diagnoses[typicality].update([] if diagnosis is None else [diagnosis])
    typical = _typical_class(keys, diagnoses)
    own = diagnoses.pop(typical)
    name = min(own) if len(own) == 1 else typical
    others = classes_of(set().union(*diagnoses.values()), f"{keys.target[1]!r}, outside {typical!r},")
    if both := sorted((own | {name}) & set(others)):
        raise ParaboostError(
            f"target: {listing(both)} in {keys.target[1]!r} occurs with and without {typical!r}; correct those rows"
        )
    finals = [name if one == typical else two if one else None for one, two in zip(first, second, strict=True)]
    return Target(Question("two_steps", [name, *others]), numbered(finals, [name, *others]))
