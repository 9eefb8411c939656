"""The table of learners. Looking one up is cheap: each imports numba or scikit-learn only when it works."""

from importlib import import_module
from pkgutil import resolve_name
from typing import cast

from paraboost.core.errors import ParaboostError, suggestion
from paraboost.core.users_code import names_users_code
from paraboost.learners.interface import Learner, LearnerKind

# By name rather than by import, so that an edit to one learner leaves the results of the others standing.
LEARNERS: dict[str, LearnerKind] = {
    "stump": resolve_name("paraboost.learners.boosted:STUMP"),
    "product": resolve_name("paraboost.learners.boosted:PRODUCT"),
    "tree": resolve_name("paraboost.learners.boosted:TREE"),
    "svm": resolve_name("paraboost.learners.svm:SVM"),
    "logistic": resolve_name("paraboost.learners.logistic:LOGISTIC"),
    "ridge": resolve_name("paraboost.learners.ridge:RIDGE"),
    "gbdt": resolve_name("paraboost.learners.gbdt:GBDT"),
    "dnn": resolve_name("paraboost.learners.dnn:DNN"),
}
_RIVAL: LearnerKind = resolve_name("paraboost.learners.rival:RIVAL")


def learner(name: str) -> LearnerKind:
    """Describe a learner of the table, or a scikit-learn estimator named as "module:Class", without importing it.

    >>> learner("svm").stop, learner("sklearn.svm:SVC").rival
    ('C', True)
    """
    if name in LEARNERS:
        return LEARNERS[name]
    if names_users_code(name):
        return _RIVAL
    cure = suggestion(name, LEARNERS, otherwise=f"use {', '.join(LEARNERS)}, or 'module:Class' for your own")
    raise ParaboostError(f"learners: {name!r} is not known; {cure}")


def option_sets() -> dict[str, type]:
    """The options class of each learner of the table that has one."""
    return {name: kind.options for name, kind in LEARNERS.items() if kind.options is not None}


def load_learner(name: str) -> Learner:
    """The learner's module."""
    return cast(Learner, import_module(learner(name).module))
