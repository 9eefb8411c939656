"""Files as phones, browsers, cameras and failed copies leave them."""

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from sounds import RATE, hiss, sentence

from paraboost import ParaboostError
from paraboost.audio import decoders
from paraboost.audio.decoding import measure_audio, prepare_samples, read_audio, read_clip, read_clips
from paraboost.audio.mixing import OPPOSED
from paraboost.audio.recording import CUT_SHORT
from paraboost.core.types import Source
from paraboost.ingest.audio_clips import measure_all

SPEECH = np.concatenate([sentence(1, pitch) for pitch in (110, 150, 190, 130, 170, 210)])


def encoded(path, container, codec, samples=SPEECH, *, video=False, late=0, options=None, variable=False):
    with av.open(str(path), "w", container, options=options or {}) as file:
        picture = file.add_stream("mpeg4", 5, width=32, height=32) if video else None
        if codec:
            stream = file.add_stream(codec, RATE, layout="mono", options={"abr": "1"} if variable else {})
            stream.codec_context.bit_rate = 48000
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.rate, frame.pts = RATE, late * RATE
            file.mux([*stream.encode(frame), *stream.encode(None)])
        if picture:
            file.mux([*picture.encode(av.VideoFrame(32, 32, "yuv420p")), *picture.encode(None)])
    return Source(path)


def saved(path, samples=SPEECH, subtype=None):
    soundfile.write(path, samples, RATE, subtype)
    return Source(path)


def likeness(first, second):
    count = min(len(first), len(second))
    return np.corrcoef(first[:count], second[:count])[0, 1]


@pytest.mark.parametrize(
    ("name", "container", "codec", "more", "described"),
    [
        ("phone.m4a", "ipod", "aac", {}, "MP4 AAC"),
        ("browser.wav", "webm", "libopus", {"options": {"live": "1"}}, "WEBM OPUS"),
        ("http:video.mp4", "mp4", "aac", {"video": True}, "MP4 AAC"),
    ],
)
def test_containers_are_decoded_in_time(tmp_path, name, container, codec, more, described):
    source = encoded(tmp_path / name, container, codec, **more)
    assert likeness(read_audio(source, RATE), SPEECH) > 0.95
    assert likeness(read_audio(source._replace(start=3, end=4), RATE), SPEECH[3 * RATE :]) > 0.95
    measured = measure_audio(source._replace(end=1))
    assert (measured.format, measured.channels, measured.seconds, measured.remarks) == (described, 1, 1, ())
    assert measured.recording_seconds == pytest.approx(6, abs=0.07)
    with pytest.raises(ParaboostError, match=r"only 6\.0"):
        read_audio(source._replace(start=5, end=9), RATE)


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    source = encoded(tmp_path / "a.webm", "webm", "libopus")
    expected, content = read_audio(source, RATE), source.path.read_bytes()
    assert b"Lavf" in content  # the name of the encoder
    source.path.write_bytes(content.replace(b"Lavf", "Jörg".encode("latin-1")))
    assert np.array_equal(read_audio(source, RATE), expected)


def test_times_in_a_video_count_from_its_picture(tmp_path):
    source = encoded(tmp_path / "a.mkv", "matroska", "flac", video=True, late=1)
    assert likeness(read_audio(source._replace(start=1), RATE), SPEECH) > 0.99


def test_a_silent_film_and_a_playlist_are_refused(tmp_path):
    with pytest.raises(ParaboostError, match="no sound track"):
        read_audio(encoded(tmp_path / "a.mp4", "mp4", None, video=True), RATE)
    saved(tmp_path / "other.wav")
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(ParaboostError, match="not WAV"):
        read_audio(Source(tmp_path / "list.wav"), RATE)


def test_an_mp3_that_states_no_length_is_read_to_its_end(tmp_path):
    samples = np.concatenate([0.2 * hiss(1), 0 * SPEECH, SPEECH])
    source = encoded(tmp_path / "a.mp3", "mp3", "libmp3lame", samples, options={"write_xing": "0"}, variable=True)
    measured = measure_audio(source)
    assert (measured.seconds, measured.remarks) == (pytest.approx(13, abs=0.15), ())


def test_mp3_files_joined_end_to_end_are_all_read(tmp_path):
    source = encoded(tmp_path / "a.mp3", "mp3", "libmp3lame")
    source.path.write_bytes(source.path.read_bytes() * 2)
    assert measure_audio(source).seconds == pytest.approx(12, abs=0.3)


@pytest.mark.parametrize(
    ("container", "codec"), [("asf", "wmav2"), ("adts", "aac"), ("avi", "libmp3lame"), ("mpeg", "mp2"), ("mov", "alac")]
)
def test_other_containers(tmp_path, container, codec):
    samples = read_audio(encoded(tmp_path / "caf\udce9", container, codec), RATE)
    assert len(samples) / RATE == pytest.approx(6, abs=0.2)
    assert samples.std() == pytest.approx(SPEECH.std(), rel=0.1)


def test_a_header_without_samples_has_no_length(tmp_path):
    assert measure_audio(saved(tmp_path / "a.wav", SPEECH[:0])).seconds == 0


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    sources = [saved(folder / "gsm.wav", subtype="GSM610"), encoded(folder / "a.m4a", "ipod", "aac")]
    sources += [saved(folder / f"a.{suffix}") for suffix in ("mp3", "ogg", "flac")]
    return {source.path: read_audio(source, RATE) for source in sources}


@given(spans=st.lists(st.tuples(st.integers(0, 4 * RATE), st.integers(1, 2 * RATE)), min_size=1, max_size=5))
def test_segments_in_any_order_are_slices_of_the_whole(awkward, spans):
    for path, whole in awkward.items():
        sources = [Source(path, first / RATE, (first + count) / RATE) for first, count in spans]
        for (first, count), (samples, _) in zip(spans, read_clips(sources, RATE), strict=True):
            np.testing.assert_allclose(samples, whole[first : first + count], atol=1e-4)


def test_overlapping_segments_cost_one_pass(awkward, monkeypatch):
    counts = []
    for decoder in (decoders._Sndfile, decoders._Ffmpeg):

        def counting(self, count, read=decoder.read):
            counts.append(len(block := read(self, count)))
            return block

        monkeypatch.setattr(decoder, "read", counting)
    for path in list(awkward)[:4]:
        counts.clear()
        sources = [Source(path, start / 2, start / 2 + 1) for start in reversed(range(10))]
        assert [found.seconds for found in measure_all(sources, None, 1)] == [1] * 10
        assert sum(counts) <= len(awkward[path])


@pytest.mark.parametrize(
    "name", ["a.wav", "a.flac", "a.mp3", "a.ogg", "a.aiff", "a.au", "a.w64", "a.rf64", "a.m4a", "a.webm"]
)
def test_what_is_left_of_a_file_is_read_and_remarked_on(tmp_path, name):
    if name == "a.m4a":
        source = encoded(tmp_path / name, "ipod", "aac", options={"movflags": "faststart"})
    else:
        source = encoded(tmp_path / name, "webm", "libopus") if name == "a.webm" else saved(tmp_path / name)
    whole, remarks = read_clip(source, RATE)
    assert remarks == ()
    source.path.write_bytes(source.path.read_bytes()[: source.path.stat().st_size * 2 // 3])
    left, remarks = read_clip(source, RATE)
    assert remarks == measure_audio(source).remarks == (CUT_SHORT,)
    assert 2 * RATE < len(left) < 4.5 * RATE
    np.testing.assert_allclose(left[: -RATE // 10], whole[: len(left) - RATE // 10], atol=1e-4)
    with pytest.raises(ParaboostError, match=r"only .* cut short"):
        read_audio(source._replace(start=5, end=6), RATE)


@pytest.mark.parametrize("size", [b"\xff\xff\xff\xff", b"\0\0\0\0"])
def test_a_wav_written_to_a_pipe_is_whole(tmp_path, size):
    source = saved(tmp_path / "a.wav")
    whole, content = read_audio(source, RATE), source.path.read_bytes()
    source.path.write_bytes(content[:4] + size + content[8:40] + size + content[44:])
    samples, remarks = read_clip(source, RATE)
    assert np.array_equal(samples, whole)
    assert remarks == ()


def test_opposed_channels_do_not_cancel(tmp_path):
    stereo = np.c_[SPEECH, 1e-4 * hiss(6) - SPEECH]
    samples, remarks = read_clip(saved(tmp_path / "a.wav", stereo), RATE)
    np.testing.assert_allclose(samples, SPEECH, atol=1e-3)
    np.testing.assert_allclose(prepare_samples(stereo, RATE, RATE), SPEECH, atol=1e-3)
    assert remarks == (OPPOSED,)
    assert read_clip(saved(tmp_path / "b.wav", np.c_[SPEECH, SPEECH[::-1]]), RATE)[1] == ()


@pytest.mark.parametrize("bits", [16, 24, 32])
def test_floats_at_integer_scale(tmp_path, bits):
    samples = np.concatenate([1e-5 * hiss(1), SPEECH])
    source = saved(tmp_path / "a.wav", samples * 2.0 ** (bits - 1), "FLOAT")
    assert np.array_equal(read_audio(source, RATE), samples)
    assert np.array_equal(read_audio(source._replace(end=1), RATE), samples[:RATE])
    assert np.array_equal(prepare_samples(samples * 2.0 ** (bits - 1), RATE, RATE), samples)
    assert f"{bits}-bit" in measure_audio(source).remarks[0]


def test_floats_on_no_scale(tmp_path):
    assert "clipped" in measure_audio(saved(tmp_path / "a.wav", 8 * SPEECH, "FLOAT")).remarks[0]
    assert likeness(prepare_samples(100 * SPEECH, RATE, RATE), SPEECH) > 0.9999
    with pytest.raises(ParaboostError, match="no audio scale"):
        prepare_samples(1e20 * SPEECH, RATE, RATE)
