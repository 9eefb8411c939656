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
_SEX_WORDS = frozenset({"m", "f", "w", "male", "female", "males", "females", "men", "women"})


def _distinct(values: Iterable[str | None]) -> set[str]:
    return {re.sub(r"[\W_]+", "", value.casefold()) for value in values if value}


def are_class_words(values: Iterable[str | None]) -> bool:
    distinct = _distinct(values)
    return len(distinct) > 1 and 5 * sum(bool(_CLASS_WORD.fullmatch(value)) for value in distinct) >= 2 * len(distinct)


def are_sexes(values: Iterable[str | None]) -> bool:
    return _distinct(values) <= _SEX_WORDS
