import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr

from paraboost import ParaboostError
from paraboost.audio import recording as audio
from paraboost.audio.decoding import measure_audio, prepare_samples, read_audio
from paraboost.core import limits
from paraboost.core.types import Source

STEPS = np.arange(-128, 128).repeat(8) / 128  # exact at every depth


def tone(rate, seconds=1.0):
    return 0.5 * np.sin(2 * np.pi * 220 * np.arange(round(rate * seconds)) / rate)


def saved(path, samples, rate=16000, subtype=None):
    soundfile.write(path, samples, rate, subtype)
    return Source(path)


def test_lossless_copies_are_equal(tmp_path):
    sources = [
        saved(tmp_path / f"{kind}.wav", STEPS, subtype=kind)
        for kind in ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT"]
    ]
    sources += [saved(tmp_path / "a.flac", STEPS), saved(tmp_path / "stereo.wav", np.c_[STEPS, STEPS])]
    assert all(np.array_equal(read_audio(source, 16000), STEPS) for source in sources)
    assert len({measure_audio(source).digest for source in sources}) == 1
    assert measure_audio(saved(tmp_path / "slow.wav", STEPS, 8000))[0] != measure_audio(sources[0])[0]


@pytest.mark.parametrize(("name", "rate"), [("a.wav", 8000), ("a.flac", 44100), ("a.ogg", 22050), ("a.mp3", 48000)])
def test_pitch_and_level_survive_any_rate_and_codec(tmp_path, name, rate):
    samples = read_audio(saved(tmp_path / name, tone(rate), rate), 16000)
    assert samples.dtype == np.float32
    assert len(samples) == 16000
    assert np.abs(np.fft.rfft(samples)).argmax() == 220
    assert samples.std() == pytest.approx(tone(rate).std(), rel=0.02)


@pytest.mark.parametrize("name", ["a.wav", "a.mp3"])
def test_blocks_leave_no_seams(tmp_path, monkeypatch, name):
    source = saved(tmp_path / name, tone(44100), 44100)
    monkeypatch.setattr(audio, "BLOCK_FRAMES", 5000)
    expected = soxr.resample(soundfile.read(source.path, dtype="float32")[0], 44100, 16000)
    np.testing.assert_allclose(read_audio(source, 16000), expected, atol=1e-5)


def test_channels_are_mixed(tmp_path):
    assert np.array_equal(read_audio(saved(tmp_path / "a.wav", np.c_[0 * STEPS, STEPS]), 16000), STEPS / 2)


@pytest.mark.parametrize("rate", [16000, 44100])
def test_loud_floats_are_clipped(tmp_path, rate):
    samples = read_audio(saved(tmp_path / "a.wav", 3 * np.sign(tone(rate)), rate, "FLOAT"), 16000)
    assert (samples.min(), samples.max()) == (-1, 1)


@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_segments(tmp_path, name):
    path = saved(tmp_path / name, STEPS).path
    assert np.array_equal(read_audio(Source(path, 0.01, 0.02), 16000), STEPS[160:320])
    assert np.array_equal(read_audio(Source(path, 0.1, 0.15), 16000), STEPS[1600:])
    assert measure_audio(Source(path, None, 0.1))[:3] == measure_audio(saved(tmp_path / "cut.wav", STEPS[:1600]))[:3]
    with pytest.raises(ParaboostError, match=r"10 s to 20 s.*only 0\.128 s"):
        read_audio(Source(path, 10, 20), 16000)


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
def test_a_segment_of_a_compressed_file_starts_cleanly(tmp_path, name):
    path = saved(tmp_path / name, tone(16000, 8) * np.linspace(0, 1, 128000)).path
    whole = read_audio(Source(path), 16000)
    for start in (1, 3, 5, 7):
        segment = read_audio(Source(path, start, start + 1), 16000)
        np.testing.assert_allclose(segment, whole[start * 16000 :][:16000], atol=1e-4)


def test_only_the_result_is_held_whole(tmp_path):
    source = saved(tmp_path / "a.wav", np.zeros((96000 * 40, 2), np.int16), 96000)
    tracemalloc.start()
    samples = read_audio(source, 16000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < samples.nbytes + 40 * audio.BLOCK_FRAMES


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.wav", b"", "0 bytes"),
        ("a.wav", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.wav", b"<!DOCTYPE html>", "not WAV.*DOCTYPE"),
        ("a.m4a", b"\0\0\0 ftypM4A " + bytes(99), "damaged.*ffmpeg"),
        ("a.wav", b"RIFF\0\0\0\0WAVE", "damaged"),
        ("a.raw", bytes(99), "not WAV"),
        ("a.wav", None, "no such file"),
    ],
)
def test_files_that_are_not_audio(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ParaboostError, match=f"{name}: .*{message}"):
        read_audio(Source(tmp_path / name), 16000)


def test_damage_inside_a_file(tmp_path):
    with pytest.raises(ParaboostError, match="NaN"):
        measure_audio(saved(tmp_path / "a.wav", [0, np.nan], subtype="FLOAT"))
    source = saved(tmp_path / "a.flac", tone(16000, 3))
    content = source.path.read_bytes()
    source.path.write_bytes(content[:5000] + bytes(500) + content[5500:])
    with pytest.raises(ParaboostError, match="damaged"):
        measure_audio(source)


def test_length_limit_applies_to_what_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORDING_HOURS", 0.5 / 3600)
    source = saved(tmp_path / "a.wav", tone(16000))
    assert len(read_audio(source._replace(end=0.25), 16000)) == 4000
    with pytest.raises(ParaboostError, match="segments"):
        read_audio(source, 16000)


@pytest.mark.parametrize(
    "array",
    [STEPS, (STEPS * 2**15).astype(np.int16), (STEPS * 2**31).astype(np.int32), (STEPS * 128 + 128).astype(np.uint8)],
)
def test_arrays_are_treated_as_files(tmp_path, array):
    expected = read_audio(saved(tmp_path / "a.wav", STEPS, 22050), 16000)
    for shaped in (array, np.c_[array, array], np.c_[array, array].T):
        assert np.array_equal(prepare_samples(shaped, 22050, 16000), expected)


def test_the_callers_array_is_not_clipped_in_place():
    loud = np.full(100, 2, np.float32)
    assert (prepare_samples(loud, 16000, 16000).max(), loud.max()) == (1, 2)
