"""Streams whose timestamps skip, as calls, browsers and lost packets leave them, and chained Ogg."""

import tracemalloc

import av
import numpy as np
import pytest
import soundfile
import soxr
from sounds import RATE, hiss, sentence

from paraboost import ParaboostError
from paraboost.audio.decoding import measure_audio, read_audio, read_clip, read_clips
from paraboost.audio.speech import cut_recording
from paraboost.core.types import Source

SPEECH = np.concatenate([sentence(1, pitch) for pitch in (110, 150, 190, 130, 170, 210)])
PACKET = RATE // 50
PCM = "pcm_f32le"


def streamed(path, codec, retime=lambda time: time):
    """`retime` gives each packet's timestamp from its true time, or None to lose it."""
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, RATE, layout="mono")
        packets = []
        for first in range(0, len(SPEECH), PACKET):
            frame = av.AudioFrame.from_ndarray(SPEECH[None, first : first + PACKET], "flt", "mono")
            frame.rate, frame.pts = RATE, first
            packets += stream.encode(frame)
        for packet in packets + stream.encode(None):
            time = retime(float(packet.pts * packet.time_base))
            if time is not None:
                packet.pts = packet.dts = round(time / packet.time_base)
                file.mux(packet)
    return Source(path)


def losing(start, end):
    return lambda time: None if start <= time + 1e-6 < end else time


def pausing(seconds):
    return lambda time: time + seconds * (time >= 2)


def lateness(samples, start):
    """Of the half second of SPEECH that begins there, in seconds."""
    first = round(start * RATE)
    size = 2 * max(len(samples), len(SPEECH))
    spectrum = np.fft.rfft(samples, size) * np.fft.rfft(SPEECH[first : first + RATE // 2], size).conj()
    return (np.fft.irfft(spectrum).argmax() - first) / RATE


def ogg_pages(path, subtype):
    soundfile.write(path, SPEECH + 0.01 * hiss(6), RATE, subtype)
    return [b"OggS" + page for page in path.read_bytes().split(b"OggS")[1:]]


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.webm", "libopus"), ("a.opus", "libopus"), ("a.m4a", "aac"), ("a.ts", "aac"), ("a.oga", "flac")],
)
@pytest.mark.parametrize(("retime", "pause"), [(losing(2, 3), 0), (pausing(1), 1)])
def test_what_follows_a_gap_keeps_its_time(tmp_path, name, codec, retime, pause):
    plain = read_audio(streamed(tmp_path / f"plain-{name}", codec), RATE)
    source = streamed(tmp_path / name, codec, retime)
    samples, (remark,) = read_clip(source, RATE)
    assert "filled with silence" in remark
    assert lateness(samples, 1) == pytest.approx(lateness(plain, 1), abs=0.002)
    assert lateness(samples, 5) == pytest.approx(lateness(plain, 5) + pause, abs=0.002)
    assert not samples[round(2.7 * RATE) : round(2.9 * RATE)].any()
    seconds = pytest.approx(len(plain) / RATE + pause, abs=0.002)
    assert measure_audio(source._replace(end=1)).recording_seconds == seconds
    assert cut_recording(source, 100).end == seconds


def test_segments_in_any_order_agree_with_the_whole(tmp_path):
    source = streamed(tmp_path / "a.mka", PCM, losing(2, 3))
    expected = SPEECH.copy()
    expected[2 * RATE : 3 * RATE] = 0
    spans = [(4, 6), (2.25, 2.75), (0, 6), (2.5, 3.5)]
    for (start, end), (samples, _) in zip(
        spans, read_clips([Source(source.path, *s) for s in spans], RATE), strict=True
    ):
        assert np.array_equal(samples, expected[round(start * RATE) : round(end * RATE)])


def test_single_lost_packets_are_filled_where_they_were(tmp_path):
    lost = range(25, 275, 10)
    source = streamed(tmp_path / "a.mka", PCM, lambda time: None if round(time * 50) in lost else time)
    expected = SPEECH.reshape(-1, PACKET).copy()
    expected[lost] = 0
    assert np.array_equal(read_audio(source, RATE), expected.ravel())


@pytest.mark.parametrize(
    "retime",
    [
        lambda time: time + 0.009 * (1 + np.sin(1e4 * time)),
        lambda time: time + 0.045 * (time > 0),  # a codec's delay
        lambda time: time * 1.03,  # a clock that drifts
        lambda time: 2.9 + (time - 2) / 10 if 2 <= time < 3 else time,  # a stall, and then all that was held up
        lambda time: time + 0.05 * (time > 5.97),
    ],
)
def test_timestamps_that_are_only_inexact_change_nothing(tmp_path, retime):
    samples, remarks = read_clip(streamed(tmp_path / "a.mka", PCM, retime), RATE)
    assert np.array_equal(samples, SPEECH)
    assert not any("silence" in remark for remark in remarks)


def test_a_gap_after_the_clock_began_anew(tmp_path):
    first, second = streamed(tmp_path / "a.ts", "mp2"), streamed(tmp_path / "b.ts", "mp2", pausing(1))
    seconds = measure_audio(first).seconds
    first.path.write_bytes(first.path.read_bytes() + second.path.read_bytes())
    assert measure_audio(first).seconds == pytest.approx(2 * seconds + 1, abs=0.002)


@pytest.mark.parametrize("name", ["a.webm", "a.opus"])
def test_an_absurd_gap_is_refused_before_it_is_filled(tmp_path, name):
    source = streamed(tmp_path / name, "libopus", pausing(7000))
    tracemalloc.start()
    with pytest.raises(ParaboostError, match=r"skip 7,000 s after 2\.0 s.*ffmpeg"):
        read_audio(source, RATE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**24


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
@pytest.mark.parametrize("place", [3, -2])
@pytest.mark.parametrize(
    "damage", [lambda page: b"", lambda page: page[:99] + page[199:], lambda page: page[:-9] + bytes(9)]
)
def test_a_lost_or_damaged_ogg_page_becomes_silence(tmp_path, subtype, place, damage):
    pages = ogg_pages(tmp_path / "a.ogg", subtype)
    after = int.from_bytes(pages[place][6:14], "little") / (48000 if subtype == "OPUS" else RATE)
    pages[place] = damage(pages[place])
    (tmp_path / "a.ogg").write_bytes(b"".join(pages))
    samples, (remark,) = read_clip(Source(tmp_path / "a.ogg"), RATE)
    assert "filled with silence" in remark
    assert len(samples) / RATE == pytest.approx(6, abs=0.04)
    assert lateness(samples, after + 0.1) == pytest.approx(0, abs=0.04)


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_a_page_lost_from_a_later_stream_of_a_chain_becomes_silence(tmp_path, subtype):
    soundfile.write(tmp_path / "first.ogg", np.zeros(2 * RATE), RATE, subtype)
    pages = ogg_pages(tmp_path / "a.ogg", subtype)
    after = int.from_bytes(pages.pop(3)[6:14], "little") / (48000 if subtype == "OPUS" else RATE)
    (tmp_path / "a.ogg").write_bytes((tmp_path / "first.ogg").read_bytes() + b"".join(pages))
    samples = read_audio(Source(tmp_path / "a.ogg"), RATE)
    assert lateness(samples[2 * RATE :], after + 0.1) == pytest.approx(0, abs=0.04)


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_chained_ogg_streams_follow_each_other_whatever_their_rates(tmp_path, subtype):
    soundfile.write(tmp_path / "a.ogg", SPEECH[: 2 * RATE], RATE, subtype)
    soundfile.write(tmp_path / "b.ogg", soxr.resample(SPEECH[2 * RATE :], RATE, 48000), 48000, subtype)
    source = Source(tmp_path / "chained, too.ogg")
    source.path.write_bytes((tmp_path / "a.ogg").read_bytes() + (tmp_path / "b.ogg").read_bytes())
    samples, remarks = read_clip(source, RATE)
    assert (len(samples), lateness(samples, 5), remarks) == (len(SPEECH), pytest.approx(0, abs=0.001), ())
    late, early = read_clips([source._replace(start=5), source._replace(start=1, end=3)], RATE)
    assert (lateness(late[0], 5), lateness(early[0], 2.25)) == pytest.approx((-5, -1), abs=0.001)
    source.path.write_bytes(source.path.read_bytes()[:-500])
    assert "cut short" in measure_audio(source).remarks[0]


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_an_ordinary_ogg_gives_the_samples_of_libsndfile(tmp_path, subtype):
    ogg_pages(tmp_path / "a.ogg", subtype)
    expected = soundfile.read(tmp_path / "a.ogg", dtype="float32")[0]
    assert np.array_equal(read_audio(Source(tmp_path / "a.ogg"), RATE), expected)
