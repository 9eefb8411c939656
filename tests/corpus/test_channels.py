"""Each side of a call is read from its own channel, however the table writes it and whichever command reads it."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from small_corpora import clips_in, events_of, read, the_one, write_noise, write_text
from sounds import RATE, hiss

from paraboost import ParaboostError, extract
from paraboost.audio.decoding import read_audio
from paraboost.commands.extract import extract_to_file
from paraboost.commands.segment import segment_to_files
from paraboost.ingest.reading import read_corpus
from paraboost.ingest.settings import Corpus
from paraboost.ingest.table.roles import parse_columns

SIDES = [0.1 * hiss(1, 0), 0.02 * hiss(1, 1)]


@pytest.fixture
def calls(tmp_path):
    soundfile.write(tmp_path / "call.wav", np.stack(SIDES, 1), RATE, "FLOAT")
    soundfile.write(tmp_path / "other.wav", np.stack(SIDES, 1)[::-1], RATE, "FLOAT")
    return tmp_path


def both_sides(left="left", right="right", header="channel"):
    return f"file,{header},speaker\ncall.wav,{left},ann\ncall.wav,{right},bob\n"


def one_side_each(first, second, header="channel"):
    return f"file,{header},speaker\ncall.wav,{first},ann\nother.wav,{second},bob\n"


def channels(folder, table, **keys):
    corpus, problems = read(folder, table, **keys)
    assert problems == []
    return [clip.source.channel for clip in corpus.clips]


@pytest.mark.parametrize("cells", ["0 1", "1 2", "A B", "a b", "Left RIGHT", "L R", "ch1 ch2", "0.0 1.0"])
def test_each_row_is_read_from_its_channel(calls, cells):
    corpus, problems = read(calls, both_sides(*cells.split()))
    assert problems == []
    assert corpus.clips[0].digest != corpus.clips[1].digest
    for listed in (corpus.clips, clips_in(calls / "clips.csv")):
        assert np.array_equal([read_audio(item.source, RATE) for item in listed], SIDES)


def test_an_empty_cell_is_the_mix_and_a_swapped_channel_is_not_remembered(calls):
    assert channels(calls, one_side_each("right", "")) == [1, None]
    digests = [read(calls, one_side_each(side, side))[0].clips[0].digest for side in ("left", "right", "")]
    assert len(set(digests)) == 3


@pytest.mark.parametrize("header", ["side", "Channel ID", "Kanal"])
def test_another_header_is_asked_about_once_and_then_read(calls, header):
    table = both_sides(header=header)
    (problem,) = read(calls, table)[1]
    assert "looks like channels" in problem
    assert channels(calls, table, columns={"channel": header}) == [0, 1]
    with pytest.raises(ParaboostError, match=f"--columns '?channel={header}"):
        clips_in(calls / "clips.csv")
    assert clips_in(calls / "clips.csv", parse_columns([f"file=file,channel={header}"]))[1].source.channel == 1


@pytest.mark.parametrize(
    ("table", "words", "choices", "expected"),
    [
        (one_side_each(1, 1), '`columns: {first_channel: "0"}`', {"first_channel": "0"}, [1, 1]),
        (one_side_each(1, 1), '`columns: {first_channel: "1"}`', {"first_channel": "1"}, [0, 0]),
        (one_side_each(2, 2), "or only count them", {"channel": "channel"}, [1, 1]),
        (one_side_each(2, 2), "`columns: {channel: null}`", {"channel": None}, [None, None]),
    ],
)
def test_numbers_that_are_ambiguous_are_asked_about(calls, table, words, choices, expected):
    the_one(read(calls, table)[1], words)
    assert channels(calls, table, columns=choices) == expected


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (both_sides("agent", "caller"), "'agent' (line 2), 'caller' (line 3)"),
        (both_sides(0, 1) + "other.wav,2,eve\n", "'2' of other.wav, which has 2 (line 4)"),
        (both_sides() + "mono.wav,right,eve\n", "'right' of mono.wav, which has 1"),
    ],
)
def test_a_channel_that_cannot_be_read_is_the_only_problem(calls, table, words):
    (problem,) = read(calls, table, ["mono.wav"])[1]
    assert words in problem


def test_a_column_that_means_something_else_stays_a_label(calls):
    for table in [one_side_each("telephone", "studio"), one_side_each(17, 23), one_side_each("L", "R", "side")]:
        assert channels(calls, table) == [None, None]
    assert read(calls, one_side_each("telephone", "studio"))[0].columns["channel"] == ["telephone", "studio"]
    for name in ("call.wav", "other.wav"):
        write_noise(calls / name)
    assert channels(calls, one_side_each("A", "B")) == [None, None]


def test_pieces_keep_their_channel(calls):
    assert channels(calls, both_sides(), segment=0.5) == [0, 0, 1, 1]
    segment_to_files([str(calls / "clips.csv")], 0.5, calls / "pieces.csv", textgrids=calls / "grids")
    assert [item.source.channel for item in clips_in(calls / "pieces.csv")] == [0, 0, 1, 1]
    assert sorted(path.name for path in (calls / "grids").glob("*.TextGrid")) == ["call-A.TextGrid", "call-B.TextGrid"]


def test_both_sides_of_a_call_stay_in_one_partition(calls):
    table = "file,channel,speaker,partition\ncall.wav,A,ann,train\ncall.wav,B,bob,test\n"
    the_one(read(calls, table)[1], "one recording are in several partitions")


@pytest.mark.parametrize(("numbers", "expected"), [("12", [0, 1]), ("11", [None, None])])
def test_rttm_gives_each_talker_a_channel_if_they_differ(calls, numbers, expected):
    lines = [
        f"SPEAKER call {n} 0 0.5 <NA> <NA> {who} <NA> <NA>\n" for n, who in zip(numbers, ["ann", "bob"], strict=True)
    ]
    turns = write_text(calls / "all.rttm", "".join(lines))
    assert channels(calls, "file,speaker\ncall.wav,ann\ncall.wav,bob\n", turns=turns) == expected


@pytest.mark.parametrize(
    "files",
    [
        {"wav.scp": "r call.wav\n", "segments": "u1 r 0 1 0\nu2 r 0 1 1\n"},
        {"wav.scp": "u1 sph2pipe -f wav -p -c 1 call.wav |\nu2 sox call.wav -t wav - remix 2 |\n"},
    ],
)
def test_kaldi(calls, files):
    for name, text in files.items():
        write_text(calls / "data" / name, text)
    assert np.array_equal([read_audio(item.source, RATE) for item in clips_in(calls / "data")], SIDES)


def test_events_belong_to_their_channel(calls):
    rows = "file,start,end,label,channel\ncall.wav,0,0.5,laugh,2\ncall.wav,0.25,0.5,cough,1\ncall.wav,0.75,1,hum,\n"
    corpus, _ = read(calls, both_sides(), events=write_text(calls / "events.csv", rows))
    assert events_of(corpus) == [
        [(0.25, 0.5, "cough"), (0.75, 1, "hum")],
        [(0, 0.5, "laugh"), (0.75, 1, "hum")],
    ]


@pytest.mark.parametrize("name", ["features.csv", "features.arff", "features.parquet"])
def test_extracted_features_name_their_channel_and_are_found_by_it(calls, name):
    table = write_text(calls / "clips.csv", both_sides(1, 2))
    expected = pd.concat([extract(side, "egemaps", RATE) for side in SIDES]).to_numpy()
    frame = extract(table, "egemaps")
    assert list(frame.index) == [("call.wav", "A"), ("call.wav", "B")]
    np.testing.assert_array_equal(frame, expected)
    extract_to_file([table], "egemaps", calls / name)
    (calls / "call.wav").unlink()
    for keys in ({"table": table}, {}):
        settings = Corpus(feature_files=[calls / name], **keys)
        corpus, problems = read_corpus(settings, None, None)
        assert (problems, corpus.feature_names) == ([], list(frame))
        np.testing.assert_array_equal(np.concatenate([corpus.features[clip.row] for clip in corpus.clips]), expected)
