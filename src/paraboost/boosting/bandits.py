"""Which features a stump search looks at. There is one arm a feature, and one bandit for a whole training run."""

import math
from typing import NamedTuple

import numpy as np

from paraboost.boosting.settings import BoostingSettings
from paraboost.boosting.vectors import at
from paraboost.kernels.jit import inlined

FULL, UNIFORM, EXP3P, ADAPTIVE, GENTLE = range(5)
_KINDS = {"full": FULL, "uniform": UNIFORM, "exp3p": EXP3P, "adaptive": ADAPTIVE}

MIXING = 0.1  # the share of draws that are uniform
BONUS = 0.4  # EXP3.P's confidence bonus
PRIOR_PULLS = 4  # the adaptive search starts as if each arm had been this often as good as its rivals
_ARMS_A_PULL = 10  # probabilities cost a pass over all arms, so they are refreshed after arms / this many pulls

_STATE = np.dtype(
    [("random", "u8"), ("kind", "i8"), ("searches", "i8"), ("pulls", "i8"), ("bonus", "f8"), ("usual", "f8")]
)
_ARM = np.dtype([("score", "f8"), ("pulls", "f8"), ("probability", "f8"), ("last_search", "i8")])


class Bandit(NamedTuple):
    state: np.ndarray  # one _STATE; `pulls` counts from the last refresh
    arms: np.ndarray  # _ARM
    cumulative: np.ndarray  # of the arms' probabilities
    drawn: np.ndarray  # the arms of the current search
    edges: np.ndarray  # the best edge of each
    shares: np.ndarray  # scratch: the random number that drew each


def new_bandit(count: int, settings: BoostingSettings, random: np.random.Generator, gentle: bool = False) -> Bandit:
    """A `gentle` adaptive search favours the best arms less. Regression would overfit them."""
    kind = FULL if settings.arms >= count else _KINDS[settings.search]
    if gentle and kind == ADAPTIVE:
        kind = GENTLE
    drawn = np.arange(count if kind == FULL else settings.arms)
    state, arms = np.zeros(1, _STATE), np.zeros(count, _ARM)
    state["random"], state["kind"] = random.integers(2**63), kind
    state["bonus"] = BONUS / math.sqrt(count * settings.iterations * settings.arms)
    arms["probability"] = 1 / count
    return Bandit(state, arms, np.cumsum(arms["probability"]), drawn, np.zeros(len(drawn)), np.zeros(len(drawn)))


@inlined
def random_share(state: np.void) -> float:
    """Uniform in [0, 1), by SplitMix64."""
    state["random"] += np.uint64(0x9E3779B97F4A7C15)
    bits = state["random"]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@inlined
def draw(bandit: Bandit) -> None:
    """Fill `drawn` with distinct arms."""
    state = bandit.state[0]
    if state.kind == FULL:
        return
    state.searches += 1
    held = 0
    while held < len(bandit.drawn):
        wanted = bandit.drawn[held:]
        _draw_freely(bandit, wanted)
        for index in wanted:
            if bandit.arms[index].last_search != state.searches:
                bandit.arms[index].last_search = state.searches
                bandit.drawn[held] = index
                held += 1


@inlined
def _draw_freely(bandit: Bandit, arms: np.ndarray) -> None:
    """Fill `arms`, perhaps with repeats. The binary searches go in step, so that their waits for memory overlap."""
    shares, span = bandit.shares, len(bandit.arms)
    for slot in range(len(arms)):
        shares[slot], arms[slot] = random_share(bandit.state[0]), 0
    while span > 1:
        half = span >> 1
        for slot in range(len(arms)):
            # The sign bit stands in for a comparison, which would compile to a branch that is missed half the time.
            past = shares[slot] - bandit.cumulative[np.uint64(arms[slot] + half - 1)]
            arms[slot] += half & ~(np.float64(past).view(np.int64) >> 63)
        span -= half


@inlined
def reward(bandit: Bandit) -> None:
    """Learn from the `edges` of the drawn arms."""
    state, count = bandit.state[0], len(bandit.arms)
    if state.kind < EXP3P:
        return
    usual = 1e-300
    for edge in bandit.edges:
        usual += edge * edge / len(bandit.edges)
    # Edges shrink as boosting goes on, so an arm is measured against its rivals: a lone one against recent searches.
    state.usual = usual if len(bandit.edges) > 1 else 0.9 * state.usual + 0.1 * usual
    for index in range(len(bandit.drawn)):
        arm, squared = bandit.arms[at(bandit.drawn, index)], bandit.edges[index] ** 2
        if state.kind == EXP3P:
            gain = min(1.0, -0.5 * math.log(max(1 - squared, 1e-9)))
            arm.score += MIXING / (3 * count) * gain / arm.probability
        else:
            arm.score += squared / state.usual
            arm.pulls += 1
    state.pulls += len(bandit.drawn)
    if state.pulls * _ARMS_A_PULL >= count:
        _refresh(bandit)


@inlined
def _refresh(bandit: Bandit) -> None:
    state, arms = bandit.state[0], bandit.arms
    top, total = -np.inf, 0.0
    if state.kind == EXP3P:
        bonus = state.pulls * MIXING / (3 * len(arms)) * state.bonus
        for arm in arms:
            arm.score += bonus / arm.probability
            top = max(top, arm.score)
    for arm in arms:
        if state.kind == EXP3P:
            arm.probability = math.exp(max(arm.score - top, -50.0))
        else:
            mean = (PRIOR_PULLS + arm.score) / (PRIOR_PULLS + arm.pulls)
            arm.probability = mean if state.kind == GENTLE else mean * mean * mean
        total += arm.probability
    scale, floor, running = (1 - MIXING) / total, MIXING / len(arms), 0.0
    for index in range(len(arms)):
        arms[index].probability = arms[index].probability * scale + floor
        running += arms[index].probability
        bandit.cumulative[index] = running
    state.pulls = 0
