"""What an Ogg file's pages tell without decoding (RFC 3533): where its streams begin, and whether time is missing.

libsndfile is quick, and seeks, but it stops after the first of several chained streams and closes up every gap.
"""

import struct
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

from paraboost.audio.gaps import JITTER_SECONDS, SHORTEST_GAP_SECONDS

_HEADER = struct.Struct("<5xBqII4s1s")
_CAPTURE = b"OggS"  # begins each page
_SEARCHED_BYTES = 1 << 16
_BEGINS, _ENDS = 2, 4
_CONTINUED = 255  # a segment of this size does not end its packet
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_OPUS_RATE = 48000
# The samples in a frame, for each configuration that an Opus packet's first byte can name (RFC 6716, 3.1).
_OPUS_FRAMES = (480, 960, 1920, 2880) * 3 + (480, 960) * 2 + (120, 240, 480, 960) * 4


class OggLayout(NamedTuple):
    links: tuple[int, ...] = (0,)  # the byte at which each chained stream begins
    after_gaps: tuple[tuple[int, int], ...] = ()  # the byte and the granule of each page that follows a gap
    cut_short: bool = False


class _Page(NamedTuple):
    offset: int
    flags: int
    granule: int  # the samples up to the last packet that ends here; 0 among the headers, and -1 if none ends
    serial: int
    number: int
    segments: bytes  # their sizes
    body: bytes


def ogg_layout(path: Path) -> OggLayout:
    """A file that is no Ogg has the layout of an ordinary one."""
    try:
        state = path.stat()
        return _layout(path, (state.st_size, state.st_mtime_ns, state.st_ctime_ns))
    except OSError:  # the decoders name the cause
        return OggLayout()


@lru_cache(maxsize=256)
def _layout(path: Path, state: tuple[int, ...]) -> OggLayout:
    """`state` changes when the file does."""
    links, after_gaps, last = [0], [], None
    streams: dict[int, _Stream] = {}
    with path.open("rb") as file:
        for page in _pages(file):
            if page.flags & _BEGINS:
                streams[page.serial] = _Stream(page.body)
                if last and not last.flags & _BEGINS:
                    links.append(page.offset)
            elif page.serial in streams and streams[page.serial].skips_to(page):
                after_gaps.append((page.offset, page.granule))
            last = page
    return OggLayout(tuple(links), tuple(after_gaps), cut_short=last is not None and not last.flags & _ENDS)


def _pages(file: BinaryIO) -> Iterator[_Page]:
    """The intact pages. A damaged one is passed over, as the decoders do."""
    while len(header := file.read(_HEADER.size)) == _HEADER.size:
        offset = file.tell() - len(header)
        if offset == 0 and not header.startswith(_CAPTURE):
            return
        flags, granule, serial, number, checksum, count = _HEADER.unpack(header)
        segments = file.read(count[0])
        body = file.read(sum(segments))
        if _checksum(header[:22] + bytes(4) + count + segments + body) == checksum:
            yield _Page(offset, flags, granule, serial, number, segments, body)
            continue
        file.seek(offset + 1)
        ahead = file.read(_SEARCHED_BYTES)
        file.seek(offset + 1 + (ahead.index(_CAPTURE) if _CAPTURE in ahead else len(ahead)))


def _checksum(page: bytes) -> bytes:
    """Ogg's CRC is zlib's with the bits of each byte mirrored, and without its two inversions."""
    mirrored = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return mirrored.to_bytes(4, "big").translate(_MIRRORED)


class _Stream:
    """Follows one stream's pages."""

    def __init__(self, header: bytes) -> None:
        self.number = self.granule = 0
        self.is_opus = header.startswith(b"OpusHead")
        self.unfinished: int | None = None  # the samples of an Opus packet that goes on in the next page
        self.longest_packet = 0  # of Vorbis, whose packets tell their length only to a decoder
        self.slack = SHORTEST_GAP_SECONDS * _OPUS_RATE
        if header.startswith(b"\x01vorbis") and len(header) > 28:
            self.longest_packet = 2 ** (header[28] >> 4) // 2
            self.slack = JITTER_SECONDS * int.from_bytes(header[12:16], "little")

    def skips_to(self, page: _Page) -> bool:
        """Whether a page was lost, or this one ends later than its packets can reach."""
        is_lost = page.number > self.number + 1
        most = self._most_samples(page)
        is_late = most > 0 and self.granule > 0 and page.granule - self.granule > most + self.slack
        self.number = page.number
        if page.granule > 0:
            self.granule = page.granule
        return is_lost or is_late

    def _most_samples(self, page: _Page) -> int:
        """Of the packets that end in this page. It is 0 for other codecs, which only FFmpeg reads."""
        if not self.is_opus:
            return self.longest_packet * (len(page.segments) - page.segments.count(_CONTINUED))
        total = offset = 0
        for size in page.segments:
            if self.unfinished is None:
                self.unfinished = _opus_samples(page.body[offset : offset + min(size, 2)])
            if size != _CONTINUED:
                total += self.unfinished
                self.unfinished = None
            offset += size
        return total


@lru_cache(maxsize=4096)
def _opus_samples(opening: bytes) -> int:
    if not opening:
        return 0
    frames = (1, 2, 2, opening[-1] & 63)[opening[0] & 3]
    return frames * _OPUS_FRAMES[opening[0] >> 3]
