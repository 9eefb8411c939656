"""Choosing one pitch candidate a frame, or none, along the cheapest path."""

import math

import numpy as np

from paraboost.features.acoustics.subharmonics import SLOTS
from paraboost.kernels.jit import borrowing_kernel, inlined

_UNVOICED, _STATES = SLOTS, SLOTS + 1
_VOICING_THRESHOLD = 0.7
_WRONG_VOICING, _SWITCH, _JUMP, _STAY_UNVOICED = 8.0, 10.0, 10.0, 1.0
_GATE_POWER = 0.001**2


def track_pitch(pitches: np.ndarray, voicings: np.ndarray, power: np.ndarray, out: np.ndarray, lag: int = 29) -> int:
    """Write the rows of pitch and voicing; return how many last frames the surviving paths disagree on.

    A frame is decided `lag` frames later. The default is ComParE's.
    """
    origins = np.empty((len(pitches), _STATES + 1), np.uint8)
    _search(pitches, voicings, origins, np.zeros((4, _STATES)))
    _decide(pitches, voicings, origins, power, lag, out)
    states, undecided = set(range(_STATES)), 0
    while len(states) > 1 and undecided < min(lag, len(pitches)):
        undecided += 1
        row = origins[-undecided].tolist()
        states = {row[state] for state in states}
    return undecided


@inlined
def _slot_cost(pitch: float, voicing: float) -> float:
    cost = -2 * math.log(voicing if voicing > 0.01 else 0.01) + _WRONG_VOICING * (voicing < _VOICING_THRESHOLD)
    if pitch == 0:
        return cost + 2
    if pitch < 100:
        return cost + 1 - pitch / 100
    if pitch < 350:
        return cost
    return cost + ((pitch - 350) / 250 if pitch < 600 else 1.2)


@borrowing_kernel
def _search(pitches: np.ndarray, voicings: np.ndarray, origins: np.ndarray, scratch: np.ndarray) -> None:
    """Note each state's best predecessor and, in a last column, the frame's cheapest state."""
    costs, earlier_costs, logs, earlier_logs = scratch[0], scratch[1], scratch[2], scratch[3]
    filled = 0
    for frame in range(len(pitches)):
        earlier_filled, filled, voiced, cheapest = filled, 0, False, 0
        for state in range(_STATES):
            earlier_costs[state], earlier_logs[state] = costs[state], logs[state]
        for state in range(_STATES):
            best, origin = np.inf, _UNVOICED
            if state == _UNVOICED:
                local, from_unvoiced = _WRONG_VOICING * voiced, _STAY_UNVOICED
                for slot in range(SLOTS):
                    if earlier_costs[slot] + _SWITCH < best:
                        best, origin = earlier_costs[slot] + _SWITCH, slot
            else:
                pitch, voicing = np.float64(pitches[frame, state]), np.float64(voicings[frame, state])
                local, from_unvoiced = _slot_cost(pitch, voicing), _SWITCH
                voiced |= voicings[frame, state] >= _VOICING_THRESHOLD
                if pitch > 0:  # an empty slot is only ever reached from, and left for, the unvoiced state
                    filled += 1
                    logs[state] = math.log(pitch)
                    for slot in range(earlier_filled):
                        jump = logs[state] - earlier_logs[slot]
                        extra = (
                            earlier_logs[slot - 1] - earlier_logs[slot] if slot else jump - (frame == 1 and state == 0)
                        )
                        cost = earlier_costs[slot] + _JUMP * (abs(jump) + abs(extra))
                        if cost < best:
                            best, origin = cost, slot
            if earlier_costs[_UNVOICED] + from_unvoiced < best:
                best, origin = earlier_costs[_UNVOICED] + from_unvoiced, _UNVOICED
            costs[state], origins[frame, state] = local + (best if frame else 0.0), origin if frame else _UNVOICED
            if costs[state] < costs[cheapest]:
                cheapest = state
        origins[frame, _STATES] = cheapest


@borrowing_kernel
def _decide(
    pitches: np.ndarray, voicings: np.ndarray, origins: np.ndarray, power: np.ndarray, lag: int, out: np.ndarray
) -> None:
    frames = len(pitches)
    for frame in range(frames):
        out[0, frame] = out[1, frame] = 0
        if power[frame] > _GATE_POWER:
            end = frame + lag if frame + lag < frames else frames - 1
            state = origins[end, _STATES]
            for back in range(end - frame):
                state = origins[np.uint64(end - back), state]
            if state == _UNVOICED:
                out[1, frame] = voicings[frame, 0]
            else:
                out[0, frame], out[1, frame] = pitches[frame, state], voicings[frame, state]
