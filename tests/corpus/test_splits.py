from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paraboost.core.errors import ParaboostError
from paraboost.corpus.clips import Clip
from paraboost.corpus.splits import Splitter, hold_out, linked_groups


def clips_of(speakers, digests=None, **fields):
    digests = digests or range(len(speakers))
    return [Clip(f"{i}.wav", None, str(digests[i]), 1.0, speaker, **fields) for i, speaker in enumerate(speakers)]


@given(st.integers(7, 40), st.integers(2, 5), st.integers(0, 99), st.booleans())
def test_splits_share_no_speaker_and_cover_every_clip(speakers, classes, seed, folded):
    clips = clips_of([f"s{i % speakers}" for i in range(speakers * classes)])
    splitter = Splitter(clips, [{i // speakers} for i in range(len(clips))], seed)
    splits = splitter.by_fold(splitter.numbered_folds(3)) if folded else splitter.one_split()
    for split in splits:
        sides = [{clips[clip].speaker for clip in side} for side in (split.train, split.dev, split.test)]
        assert sum(map(len, sides)) == len(set().union(*sides)) == speakers
        assert min(map(len, sides[1:])) >= 2
        assert sorted(split.train + split.dev + split.test) == list(range(len(clips)))
    if folded:
        assert sorted(clip for split in splits for clip in split.test) == list(range(len(clips)))


@given(st.integers(0, 99))
def test_a_fifth_of_one_label_speakers_keeps_the_shares_and_the_rare_class(seed):
    labels = ["common"] * 70 + ["usual"] * 28 + ["rare"] * 2
    held = Counter(labels[int(group)] for group in hold_out([str(i) for i in range(100)], labels, seed))
    assert held.total() == 20
    assert held["rare"] == 1
    assert 5 <= held["usual"] <= 7


def test_the_only_speaker_of_a_class_stays_in_training():
    for seed in range(20):
        assert "0" not in hold_out([str(i) for i in range(8)], ["alone"] + ["other"] * 7, seed)


def test_speakers_who_share_audio_stay_together_unless_it_is_silence():
    assert linked_groups(clips_of("abbcd", [1, 1, 2, 2, 3])) == list("aaaad")
    assert linked_groups(clips_of("ab", [1, 1], silent=True)) == list("ab")


def test_a_folds_dev_set_ignores_its_test_labels():
    clips = clips_of([f"s{i}" for i in range(30)])
    folds, labels = [str(i % 3) for i in range(30)], [{i % 4} for i in range(30)]
    changed = [{0} if fold == "0" else label for fold, label in zip(folds, labels, strict=True)]
    assert Splitter(clips, labels, 0).by_fold(folds)[0] == Splitter(clips, changed, 0).by_fold(folds)[0]


def test_too_few_speakers_are_refused():
    with pytest.raises(ParaboostError, match="too few speakers"):
        Splitter(clips_of("aabbccdd"), [{0}, {1}] * 4, 0).one_split()


def test_each_of_hundreds_of_speakers_is_left_out_once():
    clips = clips_of([f"s{i}" for i in range(200)])
    splitter = Splitter(clips, [{i % 2} for i in range(200)], 0)
    splits = splitter.by_fold(splitter.groups)
    assert sorted(split.test for split in splits) == [[i] for i in range(200)]
    assert {(len(split.train), len(split.dev)) for split in splits} == {(159, 40)}


def test_a_given_dev_partition_serves_for_any_test_set():
    clips = [
        clip._replace(partition=side)
        for clip, side in zip(clips_of("abcd"), ["train", "dev", "test", None], strict=True)
    ]
    split = Splitter(clips, [{0}] * 4, 0).with_test([3])
    assert (split.train, split.dev, split.test) == ([0, 2], [1], [3])


def test_nameless_clips_of_two_corpora_are_not_joined_by_their_file_names():
    clips = [Clip("a.wav", None, digest, 1.0) for digest in "12"]
    assert len(set(linked_groups(clips))) == 2
