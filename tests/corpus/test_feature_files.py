import time

import numpy as np
import pytest
from small_corpora import events_of, the_one, write_text

from paraboost.ingest.formats import feature_formats
from paraboost.ingest.reading import read_corpus, read_feature_clips
from paraboost.ingest.settings import Corpus


def arff(attributes, rows):
    return "\n".join(["@relation x", *(f"@attribute {line}" for line in attributes), "", "@data", *rows, ""])


HEAD = ["name string", "x numeric", "y[1] numeric"]
CLIPS = arff([*HEAD, "class {a,b}"], ["'train_1',1.5,?,a", "'test 1',-2e0,3,?"])
SMILE = "name;frameTime;x;y[1];class\n'train_1';0.000000;1.5;nan;a\n'test 1';0.000000;-2e0;3;?\n"
FORMS = {
    "quoted.arff": CLIPS,
    "bare.arff": CLIPS.replace("'", ""),
    "double.arff": CLIPS.replace("'", '"'),
    "windows.arff": "\ufeff" + CLIPS.replace("\n", "\r\n").replace("@attribute", "@ATTRIBUTE"),
    "spaced.arff": CLIPS.replace(",", ", ").replace("y[1] numeric", "'y[1]'\tREAL"),
    "comments.arff": "% it's\n" + CLIPS.replace(",a\n", ",a % one\n% it's two\n\n"),
    "numeric-label.arff": CLIPS.replace("{a,b}", "numeric"),
    "unknown-label.arff": CLIPS.replace("{a,b}", "unknown"),
    "no-braces.arff": CLIPS.replace("{a,b}", "a,b"),
    "arff-named.csv": CLIPS.replace("x numeric", "x real [-9.0, 9.0]").replace(",", " , "),
    "weights.arff": CLIPS.replace(",a\n", ",a,{0.5}\n").replace(",?\n", ",? {2}\n"),
    "spaces.arff": CLIPS.replace(",", "  "),
    "tabs.arff": CLIPS.replace(",", "\t").replace("'", ""),
    "old-mac.arff": CLIPS.replace("\n", "\r"),
    "praat.tsv": SMILE.replace(";", "\t").replace("nan", "--undefined--"),
    "smile.csv": SMILE,
    "decimal-commas.csv": SMILE.replace(".", ","),
    "pandas.csv": ",file,x,y[1],class\n0,train_1,1.5,,a\n1,test 1,-2,3,\n",
    "title.csv": "Exported features\n\n" + SMILE + ";;;;\n",
}
FRAMES = arff(
    ["name string", "frameIndex numeric", "x numeric", "class { garbage, laughter, filler }"],
    [f"'S1',{row},{row},{'laughter' if 2 <= row < 5 else 'garbage'}" for row in range(8)]
    + ["'S2',0,8,?", "'S2',1,9,?"],
)


def load(folder, files, table=None, **keys):
    paths = [write_text(folder / name, text) for name, text in files.items()]
    settings = Corpus(
        feature_files=paths, table=table and write_text(folder / "t.csv", table), speakers="unknown", **keys
    )
    corpus, problems = read_corpus(settings, folder / "cache", None, 1)
    return problems or (corpus, corpus.feature_names, rows_by_name(corpus))


def rows_by_name(corpus):
    return {clip.name: corpus.features[clip.row] for clip in corpus.clips}


@pytest.mark.parametrize("name", FORMS)
def test_clip_features(tmp_path, name):
    corpus, names, rows = load(tmp_path, {name: FORMS[name]})
    assert names == ["x", "y[1]"]
    assert corpus.columns == {"file": ["train_1", "test 1"], "partition": ["train", "test"], "class": ["a", None]}
    np.testing.assert_array_equal(np.concatenate([rows[clip.name] for clip in corpus.clips]), [[1.5, np.nan], [-2, 3]])
    assert (corpus.features_are_frames, corpus.has_events) == (False, False)


@pytest.mark.parametrize("block_bytes", [1, 50, 10**6])
def test_frames_whatever_the_block_size(tmp_path, monkeypatch, block_bytes):
    whole, *_ = load(tmp_path / "whole", {"a.devel.arff": FRAMES})
    monkeypatch.setattr(feature_formats, "_BLOCK_BYTES", block_bytes)
    corpus, _, rows = load(tmp_path, {"a.devel.arff": FRAMES})
    assert corpus == whole
    assert [(clip.partition, len(rows[clip.name]), clip.seconds) for clip in corpus.clips] == [
        ("dev", 8, 0.08),
        ("dev", 2, 0.02),
    ]
    assert events_of(corpus) == [[(0.02, 0.05, "laughter")], None]
    assert rows["S2"].tolist() == [[8], [9]]


def test_segments_of_frames(tmp_path):
    corpus, *_ = load(tmp_path, {"a.arff": FRAMES}, "file,start,end\nS1,0,0.03\nS1,0.03,\n")
    assert [corpus.features[clip.row].ravel().tolist() for clip in corpus.clips] == [[0, 1, 2], [3, 4, 5, 6, 7]]
    assert events_of(corpus) == [[(0.02, 0.03, "laughter")], [(0, 0.02, "laughter")]]


def test_the_tables_labels_win_and_are_never_features(tmp_path):
    corpus, names, rows = load(tmp_path, {"a.arff": CLIPS}, "file,Class,X\nwav/test 1.wav,z,7\n")
    assert corpus.columns == {"file": ["wav/test 1.wav"], "Class": ["z"], "X": ["7"]}
    assert (names, rows["wav/test 1.wav"].tolist()) == (["y[1]"], [[3]])
    assert the_one(corpus.notes, "not learnt from").endswith(": x")


def test_numbered_people_and_folds_are_no_features(tmp_path):
    files = {"f.csv": "name,subject,Fold No,jitter,score\na,1,1,0.5,7\nb,2,2,--undefined--,8\nc,3,1,0.25,9\n"}
    corpus, names, _ = load(tmp_path, files, columns={"score": None})
    assert (names, set(corpus.open_questions), corpus.columns["score"]) == (
        ["jitter"],
        {"subject", "Fold No"},
        ["7", "8", "9"],
    )
    corpus, *_ = load(tmp_path, files, columns={"speaker": "subject"})
    assert [clip.speaker for clip in corpus.clips] == ["1", "2", "3"]


def test_a_last_column_that_opens_undefined_is_a_feature_also_in_utf16(tmp_path):
    rows = [f"c{n}\t{n}\t{'--undefined--' if n < 30 else 120}" for n in range(31)]
    (tmp_path / "f.tsv").write_text("\n".join(["file\tx\tF0 é", *rows]), "utf-16")
    corpus = read_feature_clips({"feature_files": [tmp_path / "f.tsv"]})
    assert (corpus.feature_names, rows_by_name(corpus)["c30"].tolist()) == (["x", "F0 é"], [[30, 120]])


def test_a_number_after_the_compare_set_is_a_label(tmp_path):
    attributes = ["name string", *(f"f{index}_sma_amean numeric" for index in range(6373)), "conflict numeric"]
    corpus, names, _ = load(tmp_path, {"a.arff": arff(attributes, ["a," + "0," * 6373 + "-3.5"])})
    assert (len(names), corpus.columns["conflict"]) == (6373, ["-3.5"])


def test_a_file_for_each_clip_is_named_after_it(tmp_path):
    files = {f"{name}.csv": f"name;frameTime;x\n'unknown';0.00;1\n'unknown';0.01;{len(name)}\n" for name in ("a", "bb")}
    assert load(tmp_path, files)[2]["bb"].tolist() == [[1], [2]]


def test_the_digest_follows_numbers_and_not_labels(tmp_path):
    digests = []
    for text in (CLIPS, CLIPS.replace(",a\n", ",b\n"), CLIPS.replace("1.5", "2.5")):
        corpus = Corpus(feature_files=[write_text(tmp_path / "a.arff", text)])
        time.sleep(0.05)
        digests.append(read_corpus(corpus, tmp_path / "cache", None, 1)[0].features_digest)
    assert digests[0] == digests[1] != digests[2]
    (numbers,) = (tmp_path / "cache").rglob("*.f32")
    numbers.write_bytes(b"cut")
    assert read_corpus(corpus, tmp_path / "cache", None)[0].features[0][0, 0] == 2.5


@pytest.mark.parametrize(
    ("files", "table", "words"),
    [
        ({"a.arff": CLIPS.replace("-2e0", "oops")}, None, "line 9: x is 'oops'"),
        ({"a.arff": CLIPS[:-5]}, None, "line 9: 2 values for 4 columns"),
        ({"a.arff": CLIPS.replace("'train_1',1.5,?,a", "{0 x}")}, None, "sparse"),
        ({"a.arff": arff(HEAD, [])}, None, "no rows"),
        ({"a.csv": "a;1;2\nb;3;4\n"}, None, "row of headers"),
        ({"a.parquet": "text"}, None, "not a readable file"),
        ({"a.arff": CLIPS, "b.arff": CLIPS.replace("x numeric", "z numeric")}, None, "differ from a.arff's in x, z"),
        ({"a.arff": CLIPS, "b.arff": CLIPS}, None, "repeated"),
        ({"a.arff": FRAMES.replace("'S1',3,3,laughter\n", "")}, None, "broken up for: S1"),
        ({"a.arff": CLIPS}, "file\nother.wav\n", "no rows for: other.wav"),
        ({"a.arff": CLIPS}, "file\nx/train_1\ny/train_1\n", "cannot tell"),
    ],
)
def test_refusals(tmp_path, files, table, words):
    the_one(load(tmp_path, files, table), words)


@pytest.mark.parametrize("block_bytes", [200, 10**6])
@pytest.mark.parametrize("blank", ["", "?", "NA"])
def test_columns_that_open_blank_are_what_their_later_cells_say(tmp_path, monkeypatch, block_bytes, blank):
    monkeypatch.setattr(feature_formats, "_BLOCK_BYTES", block_bytes)
    rows = [f"c{n};{blank};{n};{blank};{blank}" for n in range(60)] + ["last;sad;60;0,5;calm"]
    corpus, names, found = load(tmp_path, {"f.csv": "\n".join(["name;emotion;x;y;mood", *rows])})
    assert (names, found["last"].tolist()) == (["x", "y"], [[60, 0.5]])
    assert (corpus.columns["emotion"][-1], corpus.columns["mood"][-1]) == ("sad", "calm")


def test_a_last_feature_that_opens_blank_is_not_lost(tmp_path):
    text = "\n".join(["name,x,y", *(f"c{n},{n}," for n in range(30)), "last,1,2"])
    assert load(tmp_path, {"f.csv": text})[1] == ["x", "y"]


def test_a_label_that_is_blank_throughout_one_file_is_no_feature_there(tmp_path):
    corpus, names, _ = load(tmp_path, {"test.csv": "name,mood,x\na,,1\n", "train.csv": "name,mood,x\nb,sad,2\n"})
    assert (names, corpus.columns["mood"]) == (["x"], [None, "sad"])
