import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from scipy.io import arff
from small_corpora import clips_in, write_noise, write_text

import paraboost
from paraboost import ParaboostError
from paraboost.audio import decoding
from paraboost.audio.decoding import read_audio
from paraboost.commands import feature_writing as writing
from paraboost.commands.extract import extract_to_file
from paraboost.core.types import Source
from paraboost.features import computing
from paraboost.features.computing import compute_all, compute_samples
from paraboost.features.sets import FeatureSettings
from paraboost.ingest.reading import read_corpus
from paraboost.ingest.settings import Corpus

MFCC = FeatureSettings.with_defaults("mfcc")
ODD_NAMES = ["=1+1.wav", "it's 100%, a;b.wav", 'é "x" {y}.wav']


def test_files_folders_and_tables(tmp_path):
    for name in ("in/10.wav", "in/deep/3.flac", "in/2.WAV", "in/.hidden/a.wav"):
        write_noise(tmp_path / name)
    table = write_text(tmp_path / "t.csv", "File;Speaker;start\nin\\10;03;0,05\ngone.wav;04;\n")
    found = clips_in([tmp_path / "in", table, "x.wav"])
    assert [item.source.path.name for item in found] == ["2.WAV", "10.wav", "3.flac", "10.wav", "gone.wav", "x.wav"]
    assert (found[3].name, found[3].source, found[3].speaker) == (
        "in\\10",
        (tmp_path / "in/10.wav", 0.05, None, None),
        "03",
    )


@pytest.mark.parametrize("threads", [1, 3])
def test_a_bad_file_loses_no_other(tmp_path, threads):
    sources = [Source(write_noise(tmp_path / f"{n}.wav", 0.01 if n == 2 else 0.1)) for n in range(20)]
    results = list(compute_all(sources, MFCC, threads))
    assert "2.wav: 0.01 s long, but mfcc features need at least 0.02 s" in str(results.pop(2))
    del sources[2]
    assert all(
        np.array_equal(got, compute_samples(read_audio(source, MFCC.rate), MFCC))
        for got, source in zip(results, sources, strict=True)
    )


def test_work_runs_only_a_little_ahead(monkeypatch):
    begun = []
    monkeypatch.setattr(
        computing, "read_clip", lambda source, _: (begun.append(source) or np.zeros(999, np.float32), ())
    )
    results = compute_all([Source(Path(f"{n}.wav")) for n in range(500)], MFCC, 2)
    next(results)
    results.close()
    assert 1 <= len(begun) <= 8


def test_extract_clips(tmp_path):
    path = write_noise(tmp_path / "a.wav", 0.3)
    soundfile.write(tmp_path / "silence.wav", np.zeros(960), 16000)
    frame = paraboost.extract(tmp_path)
    assert (frame.shape, frame.index.name, frame.index[0]) == ((2, 6373), "file", str(path))
    assert np.isfinite(frame.to_numpy()).all()
    from_samples = paraboost.extract(soundfile.read(path, dtype="int16")[0], rate=16000)
    assert np.array_equal(from_samples, frame[:1])
    assert paraboost.extract(pd.Series([str(path)])).equals(frame[:1])


def test_extract_frames_of_a_segment(tmp_path):
    write_noise(tmp_path / "a.wav", 1)
    frame = paraboost.extract(write_text(tmp_path / "t.csv", "file,start,end\na.wav,0.5,0.7\n"), "mfcc")
    assert (frame.index.names, list(frame.index[:2])) == (["file", "start"], [("a.wav", 0.5), ("a.wav", 0.51)])


@pytest.mark.parametrize(
    ("source", "rate", "message"),
    [
        (np.zeros(1000), None, "rate=16000"),
        (np.zeros(1000), 16, "in Hz"),
        (np.zeros(0), 16000, "0 s long"),
        (np.full(1000, np.nan), 16000, "NaN"),
        (np.zeros(1000, np.int64), 16000, "int16"),
        (["a.wav", "b.wav"], None, "(?s)a.wav: no such file.*b.wav: no such file"),
        ([], None, "no audio"),
    ],
)
def test_extract_refuses(source, rate, message):
    with pytest.raises(ParaboostError, match=message):
        paraboost.extract(source, "mfcc", rate)


@pytest.mark.parametrize("suffix", [".csv", ".arff", ".parquet"])
@pytest.mark.parametrize("features", ["compare", "mfcc"])
@pytest.mark.parametrize("segments", [False, True])
def test_what_is_written_reads_back(tmp_path, monkeypatch, suffix, features, segments):
    monkeypatch.setattr(writing, "_PIECE_VALUES", 200)
    names = [write_noise(tmp_path / name, 0.4).name for name in ODD_NAMES]
    columns = (
        {"file": names * 2, "start": [0] * 3 + [0.2] * 3, "end": [0.2] * 3 + [None] * 3}
        if segments
        else {"file": names}
    )
    table, out = tmp_path / "t.csv", tmp_path / f"out{suffix}"
    pd.DataFrame(columns).to_csv(table, index=False)
    assert extract_to_file([table], features, out).problems == []
    expected = paraboost.extract(table, features)
    for given in (table, None):
        settings = Corpus(table=given, feature_files=[out], speakers="unknown")
        corpus, problems = read_corpus(settings, tmp_path / "cache", None, 1)
        assert (problems, corpus.feature_names) == ([], list(expected))
        for name in names:
            found = np.concatenate([corpus.features[clip.row] for clip in corpus.clips if clip.name == name])
            assert np.array_equal(found, expected.loc[[name]])


def test_other_programs_read_what_is_written(tmp_path):
    path = write_noise(tmp_path / "a b.wav")
    expected = paraboost.extract(path, "mfcc")
    for name in ("o.csv", "o.parquet", "o.arff"):
        (problem,) = extract_to_file([tmp_path / "gone.wav", path], "mfcc", tmp_path / name).problems
        assert "gone.wav: no such file" in problem
    for frame in (pd.read_csv(tmp_path / "o.csv"), pd.read_parquet(tmp_path / "o.parquet")):
        assert frame.set_index(["file", "start"]).astype("float32").equals(expected)
    # SciPy's reader knows no string attributes.
    text = (tmp_path / "o.arff").read_text().replace("file string", f"file {{'{path}'}}")
    data, _ = arff.loadarff(write_text(tmp_path / "nominal.arff", text))
    assert np.array_equal(data["mfcc[1]"].astype("float32"), expected["mfcc[1]"])


def test_writing_refuses(tmp_path):
    table = write_text(tmp_path / "t.csv", "file\ngone.wav\n")
    for out, message in [(table, "one of the inputs"), ("o.xlsx", "format"), ("o.csv", "gone.wav")]:
        with pytest.raises(ParaboostError, match=message):
            extract_to_file([table], "mfcc", tmp_path / out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["file\ngone.wav\n"]


def test_predictions_path_imports_no_table_library(tmp_path):
    write_noise(tmp_path / "a.wav")
    script = f"""
import sys
from paraboost.ingest.reading import read_clips
from paraboost.features.computing import FeatureSettings, compute_all
sources = [clip.audio for clip in read_clips({str(write_text(tmp_path / "t.csv", "file" + chr(10) + "a"))!r}).clips]
print(next(compute_all(sources, FeatureSettings("compare"), 1)).shape, {{"pandas", "pyarrow"}} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "(1, 6373) set()\n"


@pytest.mark.parametrize(("name", "rate"), [("a.wav", 44100), ("a.flac", 48000), ("a.ogg", 22050), ("a.mp3", 44100)])
def test_mean_pitch_and_loudness_agree_across_rates_and_codecs(tmp_path, corpora, name, rate):
    original = corpora / "emodb/audio/03a01Nc.flac"
    soundfile.write(tmp_path / name, soxr.resample(soundfile.read(original)[0], 16000, rate).clip(-1, 1), rate)
    both = paraboost.extract([original, tmp_path / name])[["F0final_sma_amean", "audspec_lengthL1norm_sma_amean"]]
    np.testing.assert_allclose(both.iloc[1], both.iloc[0], rtol=0.02)


def test_a_data_frame_is_a_table_and_none_is_refused(tmp_path):
    path = write_noise(tmp_path / "a.wav", 1)
    table = pd.DataFrame({"Datei": [path, path], "start": [0.5, 0], "end": [0.7, 0.1]})
    found = paraboost.extract(table, "egemaps", columns={"file": "Datei"})
    assert list(found.index) == [(str(path), 0.5), (str(path), 0)]
    assert np.array_equal(found[1:], paraboost.extract(soundfile.read(path)[0][:1600], "egemaps", 16000))
    for wrong in (None, {"a": 1}.items(), [np.zeros(999), np.zeros(1000)]):
        with pytest.raises(ParaboostError):
            paraboost.extract(wrong)


def test_a_recording_is_opened_once_for_all_its_segments(tmp_path, monkeypatch):
    opened, recording = [], decoding.Recording
    monkeypatch.setattr(decoding, "Recording", lambda path: opened.append(path) or recording(path))
    paths = [write_noise(tmp_path / name, 1) for name in ("a.wav", "b.wav")]
    sources = [Source(path, start, start + 0.1) for start in (0.8, 0, 0.4) for path in paths]
    found = list(compute_all(sources, MFCC, 2))
    assert opened == paths
    assert all(
        np.array_equal(rows, compute_samples(read_audio(source, MFCC.rate), MFCC))
        for rows, source in zip(found, sources, strict=True)
    )


def test_a_file_that_is_cut_short_is_read_and_named(tmp_path):
    path = write_noise(tmp_path / "a.wav", 1)
    path.write_bytes(path.read_bytes()[:10_000])
    with pytest.warns(UserWarning, match=r"a\.wav: .*cut short"):
        assert 0 < len(paraboost.extract(path, "mfcc")) < 40


def test_starts_keep_time_with_a_hop_that_is_not_10_ms():
    assert FeatureSettings.with_defaults("mfcc", 22050).row_starts(29001)[-1] == pytest.approx(29000 * 220 / 22050)


def test_missing_values_are_written_as_each_format_marks_them():
    piece = writing.Piece(["nan.wav"], np.array([[0.5, np.nan]]), np.array([[np.nan, 1]], np.float32))
    assert writing._FORMATS[".csv"].encode(piece) == b"nan.wav,0.5,,,1\n"
    assert writing._FORMATS[".arff"].encode(piece) == b"nan.wav,0.5,?,?,1\n"


def test_writing_replaces_only_its_own_output(tmp_path):
    clip, out = write_noise(tmp_path / "a.wav"), write_text(tmp_path / "o.csv", "file,start\n")
    with pytest.raises(ParaboostError, match="--force"):
        extract_to_file([clip], "mfcc", out)
    extract_to_file([clip], "mfcc", out, force=True)
    extract_to_file([clip], "egemaps", out)
    assert pd.read_csv(out).shape == (1, 89)
