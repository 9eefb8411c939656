from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid
from small_corpora import events_of, read, the_one, write_text

from paraboost import ParaboostError
from paraboost.core.types import Event
from paraboost.ingest.events.writing import safe_stems, settle, write_events
from paraboost.ingest.formats.event_files import event_tiers, read_audacity, read_mlf
from paraboost.ingest.formats.tiers import read_tiers

TABLE = "file,speaker\nwav/a.wav,1\nwav/b.wav,2\n"
EVENTS = [Event(0.25, 0.5, "laughter"), Event(0.75, 1.0, "filler")]
SHORT_GRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n1\n<exists>\n2\n'
    '"TextTier"\n"bell"\n0\n1\n1\n0.5\n"ding"\n'
    '"IntervalTier"\n"sounds"\n0\n1\n4\n0\n2.5e-01\n""\n0.25\n0.5\n"laughter"\n0.5\n0.75\n"garbage"\n0.75\n1\n"filler"'
)
LABELS = {
    "events.csv": "File;Start;End;Label\na;0,75;1,5;filler\nA.wav;0,25;0,5;laughter\nb.wav;;;\n",
    "train.mlf": '#!MLF!#\n"*/a.lab"\n0 2500000 garbage\n2500000 5000000 laughter\n'
    '7500000 10000000 filler\n.\n"*/b.lab"\n.\n',
    "dcase.tsv": "filename\tonset\toffset\tevent_label\na\t0.25\t0.5\tlaughter\na\t0.75\t1\tfiller\nb\t\t\t\n",
    "lengths.csv": "Recording,begin_ms,length_ms,what\na.wav,250,250,laughter\na.wav,750,250,filler\n",
    "audacity/a.txt": "0,250000\t0,500000\tlaughter\r\n\\\t100,0\t900,0\r\n0,6\t0,6\tpoint\r\n0,75\t1,000\tfiller\r\n",
    "praat/a.TextGrid": SHORT_GRID,
}


def read_events(folder, events, table=TABLE, **keys):
    return read(folder, table, ["wav/a.wav", "wav/b.wav"], seconds=1, events=folder / events, **keys)


@pytest.mark.parametrize("name", LABELS)
def test_every_format_gives_the_same_events(tmp_path, name):
    write_text(tmp_path / name, LABELS[name])
    corpus, problems = read_events(tmp_path, name.partition("/")[0])
    assert (events_of(corpus), problems) == ([EVENTS, None if "/" in name else []], [])


def test_quoted_and_escaped_labels_in_an_mlf(tmp_path):
    lines = ["0 1 'a b' -3.5", '1 2 "c d"', "2 3 'em", r"3 4 \303\244h", r"4 5 \'s"]
    events = read_mlf(write_text(tmp_path / "e.mlf", "\n".join(["#!MLF!#", '"*/a.lab"', *lines, "."])))
    assert [event.label for event in events["a"]] == ["a b", "c d", "'em", "äh", "'s"]


def test_an_event_table_that_leaves_doubt_takes_event_columns(tmp_path):
    write_text(tmp_path / "e.csv", "file,x,y,who,what\na,0.25,0.5,ann,laughter\n")
    the_one(read_events(tmp_path, "e.csv")[1], "event_columns: {start: HEADER, end: HEADER, label: HEADER}")
    corpus, problems = read_events(tmp_path, "e.csv", event_columns={"start": "x", "end": "y", "label": "what"})
    assert (events_of(corpus), problems) == ([EVENTS[:1], []], [])


def test_a_table_leaves_unlabelled_only_a_partition_that_it_never_mentions(tmp_path):
    write_text(tmp_path / "e.csv", "file,start,end,label\na,0,1,x\n")
    assert events_of(read_events(tmp_path, "e.csv")[0])[1] == []
    assert events_of(read_events(tmp_path, "e.csv", "file,partition\nwav/a.wav,train\nwav/b.wav,test")[0])[1] is None


def test_events_are_cut_to_segments(tmp_path):
    write_text(tmp_path / "e.csv", LABELS["events.csv"])
    corpus, _ = read_events(tmp_path, "e.csv", "file,speaker,start,end\nwav/a.wav,1,0,0.25\nwav/a.wav,1,0.4,0.8\n")
    assert events_of(corpus) == [[], [Event(0, 0.1, "laughter"), Event(0.35, 0.4, "filler")]]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("e.csv", "file,start,end,label\na,250,500,x\n", "in seconds"),
        ("e.csv", "file,start,end,label\na,0.5,0.25,x\n", "0.5 to 0.25 (line 2)"),
        ("e.csv", "file,start,end,label\na,0.5,,x\n", "missing on line: 2"),
        ("e.csv", "file,start,end,label\nz,0,1,x\n", "no labels for any clip"),
        ("e.csv", "file,start,end,label\nx/wav/a,0,1,x\n", None),
        ("e.csv", "file,start,end,label\nx/wav/a,0,1,x\ny/wav/a,0,1,x\n", "cannot tell"),
        ("e.mlf", '#!MLF!#\n"*/a.lab"\n0.1 0.2 x\n.\n', "line 3"),
        ("e.mlf", '#!MLF!#\n"*/a.lab"\n0 20 x\n', "cut short"),
        ("e/a.txt", "start\tend\n", "line 1"),
        ("e/a.TextGrid", SHORT_GRID[:-12], "not a whole TextGrid"),
    ],
)
def test_bad_labels_are_named(tmp_path, name, text, words):
    write_text(tmp_path / name, text)
    _, problems = read_events(tmp_path, name.partition("/")[0])
    assert [words in problem for problem in problems] == ([True] if words else [])


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_tiers_as_praatio_writes_them(tmp_path, form, encoding):
    path, entries = tmp_path / "a.TextGrid", [Event(0.5, 1.0, 'ä "3" ! item [2]')]
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("words", [(0, 1, "x")], 0, 1))
    grid.addTier(textgrid.IntervalTier("Noises", entries, 0, 1))
    grid.save(str(path), form, includeBlankSpaces=False)
    path.write_bytes(path.read_text("utf-8").encode(encoding))
    assert event_tiers(path, read_tiers(path), ["noises"])[0].checked() == entries
    with pytest.raises(ParaboostError, match="'words', 'Noises'; set `tier`"):
        event_tiers(path, read_tiers(path), None)


def test_written_events_open_elsewhere_and_stay_in_their_folder(tmp_path):
    folder = tmp_path / "in" / "events"
    write_events({"../x.wav": EVENTS, "quiet": []}, {"../x.wav": 0.995, "quiet": 1}, folder)
    assert sorted(path.name for path in tmp_path.rglob("*.*")) == ["quiet.TextGrid", "quiet.txt", "x.TextGrid", "x.txt"]
    opened = textgrid.openTextgrid(str(folder / "x.TextGrid"), includeEmptyIntervals=False)
    assert [Event(*entry) for entry in opened.tiers[0].entries] == read_audacity(folder / "x.txt") == EVENTS


def test_file_names_are_safe_and_distinct():
    stems = safe_stems(["a/x.wav", "b\\x.wav", "X.wav", "x.flac", "..", "$(y);.wav", "é" * 300]).values()
    assert list(stems) == ["a_x", "b_x", "X", "x-2", "clip", "__y__", "é" * 100]


def test_overlaps():
    assert settle([Event(0, 3, "a"), Event(1, 2, "b")]) == [(0, 1, "a"), (1, 2, "b"), (2, 3, "a")]
    assert settle([Event(0, 2, "a"), Event(1, 3, "a"), Event(3, 4, "a")]) == [(0, 3, "a"), (3, 4, "a")]


@given(st.lists(st.builds(Event, st.integers(0, 9), st.integers(0, 9), st.sampled_from("ab"))))
def test_the_latest_start_holds_at_every_moment(events):
    settled = settle(events)
    assert all(first.end <= second.start for first, second in pairwise(settled))
    for moment in range(10):
        open_now = sorted((-e.start, e.end, e.label) for e in events if e.start <= moment < e.end)
        assert [e.label for e in settled if e.start <= moment < e.end] == [label for *_, label in open_now[:1]]
