import os
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile
from small_corpora import events_of, read, the_one, write_noise, write_text

from paraboost.ingest.reading import read_corpus
from paraboost.ingest.settings import Corpus


def test_a_clean_corpus(tmp_path):
    table = (
        "File,Speaker ID,Split,Mood\na.wav,Ann,Train,Sad\nb.wav,ann ,training, sad\nc.wav,03,devel,1\nd.wav,4,TEST,?\n"
    )
    corpus, problems = read(tmp_path, table, ["a.wav", "b.wav", "c.wav", "d.wav"])
    assert problems == corpus.notes == []
    assert [(clip.name, clip.speaker, clip.partition, clip.seconds) for clip in corpus.clips] == [
        ("a.wav", "ann", "train", 0.1),
        ("b.wav", "ann", "train", 0.1),
        ("c.wav", "03", "dev", 0.1),
        ("d.wav", "4", "test", 0.1),
    ]
    assert corpus.columns["Mood"] == ["Sad", "sad", "1", None]  # a task joins them, and says so
    assert corpus.columns["Split"] == ["train", "train", "dev", "test"]


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        (r"sub\a b{1}.wav", "sub/a b{1}.wav"),
        ("sub/take.1", "sub/take.1.flac"),
        ("cafe\u0301.wav", "café.wav"),
        ("c\xa0d.wav", "c d.wav"),
        ("Sub/A.WAV", "sub/a.wav"),
        (r"C:\Users\me\sub\a.wav", "sub/a.wav"),
        ("a.wav", "wav/a.wav"),
        ("../a", "../a.wav"),
    ],
)
def test_files_are_found(tmp_path, written, stored):
    (tmp_path / "in").mkdir()
    corpus, problems = read(tmp_path / "in", f"file,speaker\n{written},1\n", [stored])
    assert problems == []
    assert corpus.clips[0].source.path.samefile(tmp_path / "in" / stored)


def test_a_file_is_never_taken_for_its_namesake(tmp_path):
    table = "file,speaker\nsad/1.wav,1\n2.wav,1\n3,1\n"
    corpus, problems = read(tmp_path, table, ["joy/1.wav", "1.wav", "joy/2.wav", "sad/2.wav", "3.wav", "3.flac"])
    assert corpus.clips == []
    the_one(problems, "no audio", "sad/1.wav (line 2)")
    the_one(problems, "several files", "sad/2.wav", "3.flac")


def test_every_problem_is_listed_at_once(tmp_path):
    for name in ("lfs1.wav", "lfs2.wav"):
        write_text(tmp_path / name, "version https://git-lfs.github.com/spec/v1")
    write_noise(tmp_path / "short.wav", 0.02)
    write_noise(tmp_path / "header.wav", 0)
    rows = ["a.wav,1,train,x", "./a.wav,1,train,y", "gone.wav,1,train,x", "lost.wav,1,train,x", ",1,train,x"]
    rows += ["lfs1.wav,2,dev,x", "lfs2.wav,2,dev,x", "short.wav,2,dev,x", "header.wav,2,dev,x"]
    rows += ["b.wav,1,test,y", "c.wav,3,holdout,y", "d.wav,,test,y"]
    corpus, problems = read(
        tmp_path, "\n".join(["file,speaker,partition,label", *rows]), ["a.wav", "b.wav", "c.wav", "d.wav"]
    )
    the_one(problems, "lines 2 and 3", "label 'x' and 'y'")
    the_one(problems, "gone.wav (line 4), lost.wav (line 5)")
    the_one(problems, "no file is named on line: 6")
    the_one(problems, "lfs1.wav", "lfs2.wav", "git lfs pull")
    the_one(problems, "0.06 s", "short.wav (0.02 s)", "header.wav (0 s)")
    the_one(problems, "1 (test and train)", "allow_shared_speakers")
    the_one(problems, "'holdout' (line 12)")
    the_one(problems, "no speaker on line: 13")
    assert len(problems) == 8
    assert corpus.columns["file"] == [clip.name for clip in corpus.clips] == ["a.wav", "b.wav", "c.wav", "d.wav"]


@pytest.mark.parametrize(("table", "words"), [("name,label\na,b\n", "no column named file"), ("file,x\n", "no rows")])
def test_an_unusable_table(tmp_path, table, words):
    corpus, problems = read(tmp_path, table)
    assert corpus is None
    the_one(problems, words)


def test_a_repeated_row_counts_once(tmp_path):
    corpus, problems = read(tmp_path, "file,speaker,label\na.wav,1,X\na,1,x\n", ["a.wav"])
    assert (len(corpus.clips), problems) == (1, [])
    the_one(corpus.notes, "twice")


def test_copies_may_not_straddle_partitions_but_silence_may(tmp_path):
    write_noise(tmp_path / "a.wav", seed=1)
    write_noise(tmp_path / "b.flac", seed=1)
    for name in ("c.wav", "d.wav"):
        soundfile.write(tmp_path / name, np.zeros(1600), 16000)
    table = "file,speaker,partition\na.wav,1,train\nb.flac,2,test\nc.wav,1,train\nd.wav,2,test\n"
    corpus, problems = read(tmp_path, table)
    assert "c.wav" not in the_one(problems, "identical audio", "a.wav (train) = b.flac (test)")
    the_one(corpus.notes, "silence: c.wav, d.wav")
    corpus, problems = read(tmp_path, table, allow_shared_speakers=True)
    assert problems == []
    the_one(corpus.notes, "identical audio")


def test_without_speakers(tmp_path):
    names = ["s1/x_07.wav", "s2/x_08.wav"]
    table = "file\n" + "\n".join(names).replace("/", "\\")
    the_one(read(tmp_path, table, names)[0].notes, "no speakers are given")
    assert read(tmp_path, table, speakers="unknown")[1] == []
    assert read(tmp_path, "file,partition\ns1/x_07.wav,train\ns2/x_08.wav,test")[1] == []
    for pattern, speakers in [
        (r"^x_(\d+)", ["07", "08"]),
        (r"(s)(?P<speaker>\d)/", ["1", "2"]),
        (r"\d\d", ["07", "08"]),
    ]:
        assert read(tmp_path, table, speaker_pattern=pattern)[0].columns["speaker"] == speakers
    the_one(read(tmp_path, table, speaker_pattern="(07)")[1], "finds no speaker", "x_08")
    the_one(read(tmp_path, table, speaker_pattern="(")[1], "not a regular expression")


def test_rows_added_without_a_partition_follow_their_speaker(tmp_path):
    corpus, _ = read(tmp_path, "file,speaker,partition\na,1,test\nb,1,\nc,2,\n", ["a.wav", "b.wav", "c.wav"])
    assert [clip.partition for clip in corpus.clips] == ["test", "test", "train"]


def test_segments(tmp_path):
    table = "file;start;end;partition\na.wav;;0,25;train\na.wav;0,25;;test\n"
    corpus, problems = read(tmp_path, table, ["a.wav"], seconds=1)
    assert ([clip.seconds for clip in corpus.clips], problems) == ([0.25, 0.75], [])
    _, problems = read(tmp_path, table + "a.wav;0,5;0,7;dev\na.wav;0,5;0,4;dev\na.wav;x;1;dev\na.wav;200;900;dev\n")
    the_one(problems, "overlapping segments", "a.wav at 0.5 s")
    the_one(problems, "0.5 to 0.4 (line 5)")
    the_one(problems, "'x' (line 6)")
    the_one(problems, "200 s to 900 s", "only 1.000 s")


def test_a_replaced_recording_is_noticed_even_with_its_old_date(tmp_path):
    path = write_noise(tmp_path / "a.wav", seed=1)
    time.sleep(0.05)
    before = read(tmp_path, "file,speaker\na.wav,1")[0].clips[0].digest
    assert list((tmp_path / "cache").rglob("*.json"))
    dates = path.stat()
    write_noise(path, seed=2)
    os.utime(path, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    time.sleep(0.05)
    after = read(tmp_path, "file,speaker\na.wav,1")[0].clips[0].digest
    assert after != before
    next((tmp_path / "cache").rglob("*.json")).write_text("{")
    assert read(tmp_path, "file,speaker\na.wav,1")[0].clips[0].digest == after


def test_a_second_reading_decodes_and_parses_nothing(tmp_path):
    write_noise(tmp_path / "a.wav")
    features = write_text(tmp_path / "f.csv", "name;x\na;1\n")
    corpus = Corpus(table=write_text(tmp_path / "t.csv", "file,speaker\na.wav,1"), feature_files=[features])
    time.sleep(0.05)
    cold = read_corpus(corpus, tmp_path / "cache", 0.06, 2)
    script = f"""
import sys, pathlib, paraboost.config.schema, paraboost.ingest.reading
corpus = paraboost.config.schema.Corpus.model_validate_json({corpus.model_dump_json()!r})
print(paraboost.ingest.reading.read_corpus(corpus, pathlib.Path({str(tmp_path / "cache")!r}), 0.06, 1))
print(sorted({{"pandas", "soundfile", "pyarrow"}} & set(sys.modules)))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == f"{cold}\n[]\n"


def test_real_events(corpora):
    corpus, problems = read_corpus(
        Corpus(table=corpora / "ami/clips.csv", events=corpora / "ami/events.csv"), None, 0.06, 1
    )
    assert (len(corpus.clips), problems) == (12, [])
    assert {event.label for events in events_of(corpus) for event in events} == {"laughter", "filler"}
