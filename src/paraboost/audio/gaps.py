"""Gaps in a stream's timestamps, as calls, browsers and lost packets leave them."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby, repeat
from typing import Any

SHORTEST_GAP_SECONDS = 0.009  # a lost packet holds 10 ms or more
JITTER_SECONDS = 0.1  # what timestamps from a wall clock, or a codec's delay, may be off by
_ROUNDING_SECONDS = 0.002  # many containers count in milliseconds
_FRAMES_AHEAD = 100  # late packets are followed by early ones, and only a lag that lasts is a gap
_EDGE_FRAMES = 10  # at either end of a stream, too few frames tell whether its timestamps are exact


def with_gaps(frames: Iterable[Any]) -> Iterator[tuple[float, Any]]:
    """Each of PyAV's audio frames, after the seconds that are missing before it."""
    waiting: deque[Any] = deque()
    lags: deque[float] = deque()  # of the waiting frames: the timestamp less the audio that was decoded before
    decoded = 0.0
    latest = None  # the lag of the last frame to arrive
    settled = None  # the lag that is accounted for, by the stream's own start and by the gaps so far
    previous = 0.0  # the lag of the last frame to leave
    jitters, given = False, 0
    for frame in chain(frames, repeat(None, _FRAMES_AHEAD)):
        if frame is not None:
            lag = latest if (time := frame.time) is None else time - decoded
            if lag is None:  # the stream has given no time yet
                yield 0.0, frame
                continue
            if latest is not None and lag < latest - _ROUNDING_SECONDS:
                jitters = True
            latest = lag
            decoded += frame.samples / frame.rate
            waiting.append(frame)
            lags.append(lag)
        if not waiting or (frame is not None and len(waiting) < _FRAMES_AHEAD):
            continue
        lag, gap = lags[0], 0.0
        if settled is None:
            settled = lag
        elif lag - previous > SHORTEST_GAP_SECONDS:  # a clock that only drifts makes no such step
            is_exact = not jitters and min(given, len(waiting)) >= _EDGE_FRAMES
            least = SHORTEST_GAP_SECONDS if is_exact else JITTER_SECONDS
            if lag - settled > least and (lasting := min(lags)) - settled > least:
                gap, settled = lasting - settled, lasting
        elif lag < settled - JITTER_SECONDS and max(lags) < settled - JITTER_SECONDS:
            settled = lag  # the clock began anew, as in files that were joined. No audio is dropped for that
        previous = lags.popleft()
        given += 1
        yield gap, waiting.popleft()


def ending_on_time(packets: Iterable[Any], stream: Any, page_ends: Mapping[int, int]) -> Iterator[Any]:
    """An Ogg stream's packets. FFmpeg lets a page follow on from the one before, whatever was lost between.

    `page_ends` holds the time at which each page after a gap ends, by its position.
    """

    def moved(page: list[Any], end: int | None) -> list[Any]:
        if page and end and all(packet.pts is not None for packet in page):
            length = min(packet.duration or 0 for packet in page[-2:])  # FFmpeg stretches the very last to the end
            early = end - page[-1].pts - length
            if early * stream.time_base > JITTER_SECONDS:
                for packet in page:
                    packet.pts += early
        return page

    last: list[Any] = []
    flush: list[Any] = []
    for position, page in groupby(packets, lambda packet: packet.pos):
        if position is None:
            flush += page
            continue
        if last:
            yield from moved(last, page_ends.get(last[0].pos))
        last = list(page)
    stream_end = (stream.start_time or 0) + stream.duration if stream.duration else None
    yield from moved(last, stream_end) + flush
