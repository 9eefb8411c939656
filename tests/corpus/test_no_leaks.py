"""No split, given or made, puts a speaker or a sample of audio on two sides. The judge here counts samples."""

import random
import shutil
from contextlib import suppress
from itertools import combinations

import pytest
import soundfile
from small_corpora import read, write_noise

from paraboost import ParaboostError
from paraboost.corpus.sharing import shared_audio
from paraboost.corpus.splits import Splitter

RECORDINGS, RATE = 14, 16000
SPELLINGS = ["r{}.wav", "./r{}.wav", "R{}", "copy{}.wav", "copy{}.flac", "link{}.wav"]
SIDES = ["train", "dev", "test"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each recording is there under several names."""
    folder = tmp_path_factory.mktemp("leaks")
    for number in range(RECORDINGS):
        original = write_noise(folder / f"r{number}.wav", 1, seed=number)
        shutil.copy(original, folder / f"copy{number}.wav")
        soundfile.write(folder / f"copy{number}.flac", soundfile.read(original, dtype="int16")[0], RATE)
        (folder / f"link{number}.wav").symlink_to(original)
    return folder


def draw_rows(seed, count):
    """Rows of (person, recording, first sample, last sample), and their text. Many segments touch, or nearly do."""
    draw, rows, lines = random.Random(seed), [], []
    while len(rows) < count:
        person, recording = draw.randrange(2 * count), draw.randrange(RECORDINGS)
        first = draw.randrange(7) * 2000 + draw.choice([0, 0, 0, 1])
        last = first + 2000
        times = f"{first / RATE},{last / RATE}"
        if draw.random() < 0.04:
            first, last, times = 0, RATE, ","
        if all(row[1:] != (recording, first, last) for row in rows):
            speaker = draw.choice(["{}", "{:03}", "{}.0"]).format(person)
            rows.append((person, recording, first, last))
            lines.append(f"{draw.choice(SPELLINGS).format(recording)},{times},{speaker}")
    return rows, lines


def share_audio(one, other):
    return one[1] == other[1] and max(one[2], other[2]) < min(one[3], other[3])


def leaks(sides):
    pairs = ((one, other) for first, second in combinations(sides, 2) for one in first for other in second)
    return any(one[0] == other[0] or share_audio(one, other) for one, other in pairs)


def clips_of(folder, lines):
    corpus, problems = read(folder, "\n".join(["file,start,end,speaker", *lines]))
    assert problems == []
    return corpus.clips


def test_made_splits_never_leak(folder):
    made = 0
    for seed in range(25):
        rows, lines = draw_rows(seed, 30)
        splitter = Splitter(clips_of(folder, lines), [{row % 2} for row in range(len(rows))], seed)
        tested = [clip for clip, group in enumerate(splitter.groups) if group == splitter.groups[0]]
        splits = []
        with suppress(ParaboostError):  # too few may be left
            splits += [*splitter.one_split(), splitter.with_test(tested), *splitter.by_fold(splitter.groups)]
            splits += splitter.by_fold(splitter.numbered_folds(3))
        for split in splits:
            assert not leaks([[rows[clip] for clip in side] for side in (split.train, split.dev, split.test)])
            assert sorted(split.train + split.dev + split.test) == list(range(len(rows)))
        made += bool(splits)
    assert made > 20


def test_a_given_split_is_refused_exactly_when_it_leaks(folder):
    verdicts = []
    for seed in range(80):
        rows, lines = draw_rows(seed, 6)
        sides = random.Random(seed).choices(SIDES, k=len(rows))
        leaky = leaks([[row for row, own in zip(rows, sides, strict=True) if own == side] for side in SIDES])
        table = ["file,start,end,speaker,partition", *map(",".join, zip(lines, sides, strict=True))]
        corpus, problems = read(folder, "\n".join(table))
        assert bool(problems) == leaky, table
        refused = True
        with suppress(ParaboostError):
            Splitter(corpus.clips, [{0}] * len(rows), 0).refuse_shared(sides)
            refused = False
        assert refused == leaky, table
        verdicts.append(leaky)
    assert 20 < sum(verdicts) < 60


def test_two_corpora_share_audio_exactly_when_they_do(folder):
    verdicts = []
    for seed in range(30):
        rows, lines = draw_rows(seed, 12)
        verdicts.append(any(share_audio(one, other) for one in rows[:6] for other in rows[6:]))
        assert bool(shared_audio(clips_of(folder, lines[:6]), clips_of(folder, lines[6:]))) == verdicts[-1]
    assert 3 < sum(verdicts) < 27


def test_speakers_who_all_share_one_stretch_leave_no_split(folder):
    clips = clips_of(folder, [f"r0.wav,{n / 50},{0.5 + n / 50},s{n}" for n in range(6)])
    splitter = Splitter(clips, [{0}, {1}] * 3, 0)
    for split in (splitter.one_split, lambda: splitter.numbered_folds(3), lambda: splitter.by_fold(splitter.groups)):
        with pytest.raises(ParaboostError, match=r"share audio.*\(s0, s1, s2, s3, s4, s5\)"):
            split()
