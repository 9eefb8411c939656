"""Words that are evidence of a class, in a folder's name, a file's name or a cell."""

import re
from collections.abc import Iterable

_CLASS_WORD = re.compile(
    r"ang(er|ry)?|hap(py|piness)?|joy(ful)?|sad(ness)?|neu(tral)?|fea(r|rful)?|dis(gust(ed)?)?|sur(prised?)?|calm|"
    r"bored(om)?|excited|frustrat(ed|ion)|anxi(ous|ety)|contempt|tense|stress(ed)?|positive|negative|pos|neg|"
    r"healthy|controls?|hc|pd|ad|mci|normal|abnormal|patholog(y|ical)|(a|non)?typical|(non)?depress(ed|ion)|"
    r"dementia|parkinsons?|dysarthri[ac]|dysphoni[ac]|covid|sick|patients|high|low|mild|moderate|severe|real|fake|"
    r"wut|freude|trauer|angst|ekel|gesund|krank"
)
LABEL_WORD = re.compile(r"labels?|class|target|emotion|emo|diagnos[a-z]+|dx|category|choice|patholog[a-z]+")
_CONTROL_WORD = re.compile(r"(healthy)?controls?|healthy|hc|ctrl|normal|(neuro)?typical|neg(ative)?|gesund")
_CONDITION_WORD = re.compile(
    r"patients?|cases?|pos(itive)?|sick|abnormal|atypical|patholog(y|ical)|disordered|depress(ed|ion)|dementia|"
    r"parkinsons?|dysarthri[ac]|dysphoni[ac]|covid|krank"
)
_SEX_WORDS = frozenset({"m", "f", "w", "male", "female", "males", "females", "men", "women"})


def _distinct(values: Iterable[str | None]) -> set[str]:
    return {re.sub(r"[\W_]+", "", value.casefold()) for value in values if value}


def are_class_words(values: Iterable[str | None]) -> bool:
    distinct = _distinct(values)
    return len(distinct) > 1 and 5 * sum(bool(_CLASS_WORD.fullmatch(value)) for value in distinct) >= 2 * len(distinct)


def means_control(value: str) -> bool:
    return any(map(_CONTROL_WORD.fullmatch, _distinct([value])))


def class_to_detect(one: str, other: str) -> str | None:
    """Of two classes, the one whose name, or whose opposite's name, shows it to be the condition.

    `yes` and `1` show nothing: their column may be headed `healthy`.
    """

    def is_the_condition(name: str, opposite: str) -> bool:
        return means_control(opposite) or any(map(_CONDITION_WORD.fullmatch, _distinct([name])))

    found = [name for name, opposite in ((one, other), (other, one)) if is_the_condition(name, opposite)]
    return found[0] if len(found) == 1 else None


def are_sexes(values: Iterable[str | None]) -> bool:
    return _distinct(values) <= _SEX_WORDS
