"""Checking a corpus, parsing feature files, and writing tables, on synthetic files. Argument: frame rows to parse."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from measure import best_seconds, print_row

from paraboost.audio.decoding import read_audio
from paraboost.core.spreadsheet import write_csv
from paraboost.core.types import Source
from paraboost.ingest.formats.tables import read_table
from paraboost.ingest.reading import read_corpus
from paraboost.ingest.settings import Corpus

CLIPS = 1500
FRAMES_A_CLIP = 1100
RANDOM = np.random.default_rng(0)


def time_reading(job: str, corpus: Corpus, cache: Path, shortest_seconds: float | None) -> None:
    def read() -> None:
        assert read_corpus(corpus, cache, shortest_seconds, 1)[1] == []

    time.sleep(0.1)  # a file that has only just changed is not remembered
    print_row(f"{job}, first time", best_seconds(read, repeats=1), "s")
    print_row(f"{job}, again", best_seconds(read), "s")


def check_recordings(folder: Path) -> None:
    for clip in range(CLIPS):
        soundfile.write(folder / f"{clip}.wav", RANDOM.integers(-9000, 9000, 48000, np.int16), 16000)
    write_csv(folder / "clips.csv", ["file", "speaker", "label"], ((f"{n}.wav", n % 24, n % 7) for n in range(CLIPS)))
    time_reading(f"check {CLIPS} clips of 3 s", Corpus(table=folder / "clips.csv"), folder / "cache", 0.06)


def parse_frames(folder: Path, rows: int) -> None:
    numbers = [",".join(f"{value:e}" for value in row) for row in RANDOM.normal(size=(FRAMES_A_CLIP, 141))]
    with (folder / "frames.arff").open("w") as stream:
        stream.write("@relation frames\n@attribute name string\n@attribute frameIndex numeric\n")
        stream.writelines(f"@attribute f{column} numeric\n" for column in range(141))
        stream.write("@attribute class { garbage, laughter, filler }\n@data\n")
        for row in range(rows):
            clip, frame = divmod(row, FRAMES_A_CLIP)
            stream.write(f"'S{clip}',{frame},{numbers[frame]},{'laughter' if 500 < frame < 600 else 'garbage'}\n")
    corpus = Corpus(feature_files=[folder / "frames.arff"], speakers="unknown")
    time_reading(f"check an ARFF of {rows:,} x 141", corpus, folder / "cache", None)


def decode_an_hour(folder: Path) -> None:
    second = RANDOM.integers(-9000, 9000, (48000, 2), np.int16)
    with soundfile.SoundFile(folder / "hour.wav", "w", 48000, 2) as recording:
        for _ in range(3600):
            recording.write(second)
    seconds = best_seconds(lambda: read_audio(Source(folder / "hour.wav"), 16000), repeats=1)
    print_row("decode an hour of 48 kHz stereo to 16 kHz", seconds, "s")


def million_rows(folder: Path) -> None:
    path = folder / "million.csv"
    rows = ((f"audio/{row // 1000}.wav", row / 100, "laughter", 0.25, None) for row in range(10**6))
    print_row("write a million rows", best_seconds(lambda: write_csv(path, list("abcde"), rows), repeats=1), "s")
    print_row("read a million rows", best_seconds(lambda: read_table(path), repeats=1), "s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check_recordings(Path(scratch))
        parse_frames(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 3_000_000)
        decode_an_hour(Path(scratch))
        million_rows(Path(scratch))
