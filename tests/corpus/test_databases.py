"""Kaldi folders, audformat databases and DataFrames as tables, and the tables that commands are given."""

import pandas as pd
import pytest
from small_corpora import clips_in, the_one, write_noise, write_text

from paraboost import ParaboostError
from paraboost.ingest.formats.frames import write_frame
from paraboost.ingest.formats.tables import frame_table, read_table
from paraboost.ingest.reading import read_clips, read_corpus
from paraboost.ingest.settings import Corpus
from paraboost.ingest.table.roles import parse_columns

HEADER = """
name: x
schemes:
  speaker: {dtype: int, labels: %s}
splits: {train: {type: train}, test: {type: test}}
misc_tables:
  people: {levels: {speaker: int}, columns: {age: {}}}
tables:
  files: {type: filewise, columns: {speaker: {scheme_id: speaker}}}
  emotion.train: {type: segmented, split_id: train, columns: {emotion: {}}}
  emotion.test: {type: segmented, split_id: test, columns: {emotion: {}}}
"""
DATABASE = {
    "db.files.csv": "file,speaker\nwav/a.wav,3\nwav/b.wav,8\n",
    "db.people.csv": "speaker,age\n3,31\n8,34\n",
    "db.emotion.train.csv": "file,start,end,emotion\nwav/a.wav,0 days 00:00:00,0 days 00:00:00.500000,no\n"
    "wav/a.wav,0 days 00:00:00.500000,,yes\n",
}


def write_all(folder, files):
    for name, text in files.items():
        write_text(folder / name, text)
    return folder


def described(table):
    corpus, problems = read_corpus(Corpus(table=table), None, 0.06)
    assert (problems, corpus.open_questions) == ([], {})
    return corpus, [(clip.source.path.name, clip.seconds, clip.speaker, clip.partition) for clip in corpus.clips]


def write_database(folder, labels="people"):
    for name in "ab":
        write_noise(folder / "wav" / f"{name}.wav", 1)
    times = {"start": pd.to_timedelta([0], "s"), "end": pd.to_timedelta([None], "s")}
    pd.DataFrame({"file": ["wav/b.wav"], **times, "emotion": ["no"]}).to_parquet(folder / "db.emotion.test.parquet")
    return write_all(folder, DATABASE | {"db.yaml": HEADER % labels})


@pytest.mark.parametrize("labels", ["people", "{3: {age: 31}, 8: {age: 34}}"])
def test_audformat(tmp_path, labels):
    corpus, clips = described(write_database(tmp_path, labels))
    assert clips == [("b.wav", 1, "8", "test"), ("a.wav", 0.5, "3", "train"), ("a.wav", 0.5, "3", "train")]
    assert (corpus.columns["emotion"], corpus.columns["age"]) == (["no", "no", "yes"], ["34", "31", "31"])


def test_audformat_tables_that_disagree_keep_a_column_each(tmp_path):
    write_database(tmp_path)
    write_text(tmp_path / "db.yaml", HEADER % "people" + "  rater: {type: filewise, columns: {emotion: {}}}\n")
    write_text(tmp_path / "db.rater.csv", "file,emotion\nwav/b.wav,yes\n")
    table = read_table(tmp_path)
    assert (table["emotion.emotion"], table["rater.emotion"]) == (["no", "no", "yes"], ["yes", None, None])


def test_a_pickled_audformat_table_is_never_opened(tmp_path):
    (write_database(tmp_path) / "db.files.csv").rename(tmp_path / "db.files.pkl")
    with pytest.raises(ParaboostError, match="a pickle is never opened"):
        read_table(tmp_path)


def test_kaldi_with_paths_from_the_recipes_folder(tmp_path):
    for name in ("a.wav", "b.flac"):
        write_noise(tmp_path / "audio" / name, 1)
    train = {"wav.scp": "r1 audio/a.wav\n", "segments": "u1 r1 0.0 0.25\nu2 r1 0.5 -1\n", "utt2spk": "u1 ann\nu2 ann\n"}
    write_all(tmp_path / "data/train", train | {"utt2emo": "u2 sad\nu1 very glad\n", "spk2gender": "ann f\n"})
    write_all(tmp_path / "data/test", {"wav.scp": "u3 flac -c -d -s audio/b.flac |\n", "utt2spk": "u3\tbob\n"})
    corpus, clips = described(tmp_path / "data")
    assert clips == [("b.flac", 1, "bob", "test"), ("a.wav", 0.25, "ann", "train"), ("a.wav", 0.5, "ann", "train")]
    assert (corpus.columns["emo"], corpus.columns["gender"]) == ([None, "very glad", "sad"], [None, "f", "f"])
    assert [clip.speaker for clip in clips_in(tmp_path / "data/train")] == ["ann", "ann"]


def test_kaldis_stand_in_for_unknown_speakers_is_no_speaker(tmp_path):
    table = read_table(write_all(tmp_path, {"wav.scp": "u1 a.wav\nu2 b.wav\n", "utt2spk": "u1 u1\nu2 u2\n"}))
    assert table.header("speaker") is None


@pytest.mark.parametrize("command", ["touch {marker} |", "sox a.wav -t wav - speed 0.9 |"])
def test_a_command_in_wav_scp_is_refused_and_not_run(tmp_path, command):
    write_text(tmp_path / "wav.scp", f"u1 {command.format(marker=tmp_path / 'ran')}\n")
    the_one(read_corpus(Corpus(table=tmp_path), None, 0.06)[1], "for u1", "never runs")
    assert not (tmp_path / "ran").exists()


def test_a_dataframe_is_a_table_and_survives_being_saved(tmp_path):
    frame = pd.DataFrame(
        {
            "file": [tmp_path / "a.wav", "b.wav"],
            "start": pd.to_timedelta([0.5, 0], "s"),
            "end": pd.to_timedelta([1.25, None], "s"),
            "speaker": [3.0, None],
            "label": pd.Categorical(["NA", "=x"]),
        }
    ).set_index(["file", "start", "end"])
    write_noise(tmp_path / "a.wav", 2)
    first, second = clips_in(frame)
    assert (first.source, first.speaker) == ((tmp_path / "a.wav", 0.5, 1.25, None), "3")
    assert (second.name, second.source.end, second.speaker) == ("b.wav", None, None)
    assert read_clips(["c.wav", frame]).column("Label", "target") == [None, "NA", "=x"]
    write_frame(frame, tmp_path / "saved.csv")
    saved = read_table(tmp_path / "saved.csv")
    assert (saved, saved.marks_gaps) == (frame_table(frame), True)


@pytest.mark.parametrize("given", [None, 3, [None], b"a.wav"])
def test_what_is_no_audio_is_refused(given):
    with pytest.raises(ParaboostError, match="audio: got"):
        clips_in(given)


def test_a_command_asks_about_times_and_takes_the_answer(tmp_path):
    write_noise(tmp_path / "a.wav", 1)
    table = write_text(tmp_path / "t.csv", "file,von,bis,Patient\na.wav,0,0.25,ann\na.wav,0.5,1,bob\n")
    with pytest.raises(ParaboostError, match="`--columns start=von --columns end=bis`"):
        clips_in(table)
    listed = read_clips(table, {"columns": parse_columns(["start=von,end=bis"])})
    assert [clip.source[1:3] for clip in listed.clips] == [(0, 0.25), (0.5, 1)]
    the_one(listed.speaker_questions, "--columns speaker=Patient")


def test_a_command_names_the_times_of_the_source_once(tmp_path):
    rows = [f"{write_noise(tmp_path / f'{n}.wav').name},{n % 3 * 9},{n % 3 * 9 + 0.1}" for n in range(6)]
    table = write_text(tmp_path / "t.csv", "\n".join(["file,start,end", *rows]))
    with pytest.raises(ParaboostError, match=r"already cut.*`--columns start=null --columns end=null`"):
        clips_in(table)
    assert clips_in(table, parse_columns(["start=null", "end=null"]))[1].source[1:3] == (None, None)


@pytest.mark.parametrize("scheme", ["speaker", "staff"])
def test_audformat_gives_the_speaker_no_detail_of_the_interviewer(tmp_path, scheme):
    write_database(tmp_path)
    header = HEADER.replace("{speaker: {scheme_id", f"{{interviewer: {{scheme_id: {scheme}}}, speaker: {{scheme_id")
    staff = "\n  staff: {labels: {3: {age: 31, sex: f}, 8: {age: 34, sex: m}}}"
    write_text(tmp_path / "db.yaml", header.replace("schemes:", "schemes:" + staff) % "people")
    write_text(tmp_path / "db.files.csv", "file,interviewer,speaker\nwav/a.wav,8,3\nwav/b.wav,3,8\n")
    table = read_table(tmp_path)
    assert (table["age"], table["interviewer.age"]) == (["34", "31", "31"], ["31", "34", "34"])
    assert "sex" not in table
