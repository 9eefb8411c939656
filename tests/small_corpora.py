"""Tiny recordings and tables for the tests of input."""

import zlib

import numpy as np
import soundfile

from paraboost.ingest.reading import read_clips, read_corpus
from paraboost.ingest.settings import Corpus


def write_noise(path, seconds=0.1, seed=None):
    """Different for each name, unless a seed is given."""
    path.parent.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(zlib.crc32(str(path.parts[-3:]).encode()) if seed is None else seed)
    soundfile.write(path, random.integers(-9000, 9000, round(seconds * 16000), np.int16), 16000)
    return path


def write_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def read(folder, table, recordings=(), seconds=0.1, **keys):
    """Write the table and the recordings, and read them as a corpus."""
    for name in recordings:
        write_noise(folder / name, seconds)
    return read_corpus(Corpus(table=write_text(folder / "clips.csv", table), **keys), folder / "cache", 0.06, 1)


def the_one(problems, *words):
    """The only problem that has all these words."""
    texts = [getattr(problem, "named", problem) for problem in problems]
    (problem,) = [problem for problem in texts if all(word in problem for word in words)]
    assert "\n" not in problem
    return problem


def clips_in(items, columns=None):
    """As a command reads them."""
    return read_clips(items, {"columns": columns or {}}).clips


def events_of(corpus):
    return [clip.events for clip in corpus.clips]
