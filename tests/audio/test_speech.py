import csv
import tracemalloc

import numpy as np
import pytest
import soundfile
from small_corpora import clips_in
from sounds import RATE, hiss, sentence, vowel

from paraboost import ParaboostError
from paraboost.audio import voicing
from paraboost.audio.distortions import mains_hum
from paraboost.audio.speech import LONGEST_PIECE_SECONDS, cut_recording, parse_segment
from paraboost.cli import main
from paraboost.core.types import Source
from paraboost.ingest.formats.tiers import read_tiers


def saved(path, *parts):
    soundfile.write(path, np.concatenate(parts), RATE)
    return Source(path)


def pause(seconds):
    return 1e-3 * hiss(seconds, 5)


@pytest.fixture
def interview(tmp_path):
    return saved(tmp_path / "interview.wav", pause(1), sentence(2), pause(2), vowel(3, 170), pause(1))


def test_speech_and_a_sustained_vowel_are_found(interview):
    np.testing.assert_allclose(cut_recording(interview).pieces, [(1, 3), (5, 8)], atol=0.35)
    np.testing.assert_allclose(cut_recording(interview._replace(start=4, end=7)).pieces, [(5, 7)], atol=0.35)


@pytest.mark.parametrize("sound", [0.1 * hiss(3), 0.05 * mains_hum(RATE, 3 * RATE), np.zeros(RATE), np.zeros(1)])
def test_noise_hum_and_silence_are_no_speech(tmp_path, sound):
    assert not cut_recording(saved(tmp_path / "a.wav", sound)).pieces


def test_evidence_does_not_depend_on_the_blocks(monkeypatch):
    monkeypatch.setattr(voicing, "_BATCH_FRAMES", 16)
    samples = sentence(3)[:-77]
    whole, seconds = voicing.gather_evidence([samples])
    assert seconds == len(samples) / RATE
    assert np.array_equal(whole, voicing.gather_evidence(np.array_split(samples, 37))[0])


def test_speech_without_pauses_is_cut_in_bounded_memory(tmp_path):
    peaks = []
    for repeats in (20, 60):
        source = saved(tmp_path / "a.wav", np.tile(sentence(2), repeats))
        tracemalloc.start()
        starts, ends = np.transpose(cut_recording(source).pieces)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert np.array_equal(starts[1:], ends[:-1])
        assert ends[-1] - starts[0] > 2 * repeats - 0.5
        assert 4 < (ends - starts).min() <= (ends - starts).max() <= LONGEST_PIECE_SECONDS + 0.02
    assert peaks[1] < peaks[0] + 40 * 2 * RATE  # a quarter of what the added samples would take


@pytest.mark.parametrize(("window", "ends"), [(3, [3, 6, 9]), (4, [4, 9]), (5, [5, 9]), (60, [9])])
def test_windows_cover_the_recording(interview, window, ends):
    assert cut_recording(interview, window).pieces == list(zip([0, *ends], ends, strict=False))


@pytest.mark.parametrize("how", ["pause", "0", -1, "nan", "inf", True, None])
def test_other_ways_to_cut_are_refused(how):
    with pytest.raises(ParaboostError, match="give `pauses`, or seconds"):
        parse_segment(how)


def test_the_command_writes_a_table_that_can_be_read_back(interview, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    saved(tmp_path / "empty.wav", pause(1))
    command = ["segment", "interview.wav", "empty.wav", "absent.wav", "-o", "out/speech.csv", "--textgrids", "grids"]
    assert main(command) == main(command) == 1
    errors = capsys.readouterr().err
    assert "empty.wav: no speech was found" in errors
    assert "absent.wav: no such file" in errors
    pieces = cut_recording(interview).pieces
    read_back = [item.source for item in clips_in("out/speech.csv")]
    assert [(source.path.resolve(), *source[1:3]) for source in read_back] == [(interview.path, *one) for one in pieces]
    (tier,) = read_tiers(tmp_path / "grids" / "interview.TextGrid")
    assert [(start, end) for start, end, label in tier.events if label == "speech"] == pieces

    (tmp_path / "labels.csv").write_text("mine")
    assert main(["segment", "interview.wav", "-o", "labels.csv"]) == 1
    assert (tmp_path / "labels.csv").read_text() == "mine"
    assert main(["segment", "interview.wav", "--segment", "5"]) == 0
    assert capsys.readouterr().out == "file,start,end\ninterview.wav,0.0,5.0\ninterview.wav,5.0,9.0\n"


def test_real_vowels_and_speech_are_kept_and_real_noise_is_not(corpora):
    def share(corpus, step):
        with (corpora / corpus / "clips.csv").open() as table:
            paths = [corpora / corpus / row["file"] for row in csv.DictReader(table)][::step]
        kept = sum(end - start for path in paths for start, end in cut_recording(Source(path)).pieces)
        return kept / sum(soundfile.info(path).duration for path in paths)

    assert share("svd", 10) > 0.94
    assert share("emodb", 30) > 0.94
    assert share("noise", 2) < 0.05
