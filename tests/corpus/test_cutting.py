import time

import pytest
from small_corpora import events_of, read, the_one, write_noise, write_text

from paraboost.audio.speech import Cut
from paraboost.core.types import Event
from paraboost.ingest import cutting

TABLE = "file,speaker,label\na.wav,ann,calm\n"
TURNS = {"doctor": [(0, 0.5, "hello")], "patient": [(0.5, 1.0, "well"), (1.0, 1.5, ""), (1.5, 2.0, "yes")]}
WANTED = [(0.5, 1.0), (1.5, 2.0)]


def textgrid(tiers):
    lines = ['File type = "ooTextFile"', '"TextGrid"', 0, 2, "<exists>", len(tiers)]
    for name, intervals in tiers.items():
        lines += ['"IntervalTier"', f'"{name}"', 0, 2, len(intervals)]
        lines += [f'{start} {end} "{text}"' for start, end, text in intervals]
    return "\n".join(map(str, lines))


def elan(tiers, origin=0):
    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{ms}" TIME_VALUE="{ms - origin}"/>' for ms in range(0, 2500, 250))
    body = "".join(
        f'<TIER TIER_ID="{name}">'
        + "".join(
            f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="{name}{start}" TIME_SLOT_REF1="t{start * 1000:.0f}" '
            f'TIME_SLOT_REF2="t{end * 1000:.0f}"><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION>'
            "</ANNOTATION>"
            for start, end, text in intervals
        )
        + "</TIER>"
        for name, intervals in tiers.items()
    )
    header = f'<HEADER><MEDIA_DESCRIPTOR MIME_TYPE="audio/x-wav" TIME_ORIGIN="{origin}"/></HEADER>'
    return f"<ANNOTATION_DOCUMENT>{header}<TIME_ORDER>{slots}</TIME_ORDER>{body}</ANNOTATION_DOCUMENT>"


SPOKEN = {name: [turn for turn in turns if turn[2]] for name, turns in TURNS.items()}
RTTM = "".join(f"SPEAKER a 1 {a} {b - a} <NA> <NA> {who} <NA> <NA>\n" for who, own in SPOKEN.items() for a, b, _ in own)
FILES = {
    "turns/a.TextGrid": textgrid(TURNS),
    "one-tier/a.TextGrid": textgrid({"who": [(a, b, who) for who, own in SPOKEN.items() for a, b, _ in own]}),
    "turns/a.eaf": elan(SPOKEN),
    "shifted/a.eaf": elan(SPOKEN, origin=250),
    "turns/a.rttm": RTTM.replace("SPEAKER a ", "SPEAKER waveform "),
    "all.rttm": RTTM + RTTM.replace("SPEAKER a ", "SPEAKER other "),
}


def cut(folder, name, text, table=TABLE, **keys):
    write_text(folder / name, text)
    return read(folder, table, ["a.wav"], seconds=2, turns=folder / name.partition("/")[0], **keys)


def spans(corpus):
    return [clip.source[1:3] for clip in corpus.clips]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_talkers_turns_with_their_rows_labels(tmp_path, name):
    corpus, problems = cut(tmp_path, name, FILES[name], tier="Patient")
    assert (spans(corpus), problems) == (WANTED, [])
    assert (corpus.columns["label"], [clip.whole for clip in corpus.clips]) == (["calm"] * 2, ["a.wav"] * 2)


def test_without_a_tier_each_row_gets_its_own_speakers_turns_or_a_question(tmp_path):
    corpus, problems = cut(tmp_path, "all.rttm", RTTM, "file,speaker\na.wav,patient\n")
    assert (spans(corpus), problems) == (WANTED, [])
    the_one(cut(tmp_path, "all.rttm", RTTM)[1], "several people talk", "'doctor', 'patient'", "`tier`")
    the_one(cut(tmp_path, "all.rttm", RTTM, tier="nurse")[1], "no tier is named 'nurse'")
    the_one(cut(tmp_path, "all.rttm", RTTM.replace(" a ", " b "), tier="patient")[1], "no turns for: a.wav")
    the_one(cut(tmp_path, "all.rttm", "SPEAKER a 1 x\n")[1], "line 1")


def test_both_talkers_of_one_recording_may_have_a_row(tmp_path):
    corpus, problems = cut(tmp_path, "all.rttm", RTTM, "file,speaker,label\na.wav,patient,x\na.wav,doctor,y\n")
    assert (spans(corpus), corpus.columns["label"], problems) == ([*WANTED, (0, 0.5)], ["x", "x", "y"], [])
    assert len({clip.whole for clip in corpus.clips}) == 2


def test_turns_are_cut_to_their_row_and_then_into_windows(tmp_path):
    table = "file,speaker,start,end\na.wav,ann,0.99,2\n"
    corpus, problems = cut(tmp_path, "all.rttm", RTTM, table, tier="patient")
    assert (spans(corpus), problems) == ([(1.5, 2.0)], [])
    the_one(corpus.notes, "pieces shorter")
    assert spans(cut(tmp_path, "all.rttm", RTTM, tier="patient", segment=0.25)[0])[:2] == [(0.5, 0.75), (0.75, 1.0)]


def test_pieces_are_found_once_while_the_recording_is_unchanged(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(
        cutting, "cut_recording", lambda source, how: calls.append(how) or Cut([(0.0, 0.5), (1.0, 2.0)], 2, ())
    )
    for seed in (1, None, 2):
        if seed:
            write_noise(tmp_path / "a.wav", 2, seed)
            time.sleep(0.05)
        corpus, problems = read(tmp_path, TABLE, segment="pauses")
        assert (spans(corpus), problems) == ([(0, 0.5), (1, 2)], [])
    assert calls == ["pauses"] * 2


def test_a_recording_without_speech_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(
        cutting, "cut_recording", lambda source, how: Cut([(0.0, 0.1)] * (source.path.stem == "a"), 1, ())
    )
    corpus, _ = read(tmp_path, TABLE + "b.wav,bob,tense\n", ["a.wav", "b.wav"], segment="pauses")
    assert corpus.columns["label"] == ["calm"]
    the_one(corpus.notes, "no speech", "b.wav")


@pytest.mark.parametrize(("name", "write"), [("a.TextGrid", textgrid), ("a.eaf", elan)])
def test_events_on_several_tiers(tmp_path, name, write):
    tiers = {"laughs": [(0.25, 0.5, "rire éclatant")], "words": [(0, 2, "x")], "fillers": [(1, 1.5, "euh")]}
    (tmp_path / "events").mkdir()
    (tmp_path / "events" / name).write_text(write(tiers), "utf-8" if write is elan else "latin-1")
    keys = {"recordings": ["a.wav"], "seconds": 2, "events": tmp_path / "events"}
    corpus, problems = read(tmp_path, TABLE, tier=["laughs", "fillers"], **keys)
    assert (events_of(corpus), problems) == ([[Event(0.25, 0.5, "rire éclatant"), Event(1, 1.5, "euh")]], [])
    the_one(read(tmp_path, TABLE, tier=["laughs", "filers"], **keys)[1], "no file has the tier: 'filers'")


def test_elan_annotations_without_text_or_times_of_their_own(tmp_path):
    child = (
        '<TIER TIER_ID="kind"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="r" ANNOTATION_REF="laugh0.5">'
        "<ANNOTATION_VALUE>giggle</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"
    )
    text = elan({"laugh": [(0.5, 1, "")]}).replace("</ANNOTATION_DOCUMENT>", child)
    keys = {"recordings": ["a.wav"], "seconds": 2, "events": write_text(tmp_path / "a.eaf", text)}
    for tier, label in [("laugh", "laugh"), ("kind", "giggle")]:
        assert events_of(read(tmp_path, TABLE, tier=tier, **keys)[0]) == [[Event(0.5, 1, label)]]
    write_text(tmp_path / "a.eaf", text[:-9])
    the_one(read(tmp_path, TABLE, tier="kind", **keys)[1], "not a whole ELAN file")


def test_elan_symbolic_subdivisions_share_their_parents_span_in_order(tmp_path):
    def tier(name, annotations):
        body = "".join(
            f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="{text}" ANNOTATION_REF="{parent}" {previous}>'
            f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
            for text, parent, previous in annotations
        )
        return f'<TIER TIER_ID="{name}">{body}</TIER>'

    words = tier("words", [("ha", "turn0.5", 'PREVIOUS_ANNOTATION="um"'), ("um", "turn0.5", "")])
    others = tier("kind", [("laugh", "ha", "")]) + tier("mood", [("glad", "turn0.5", "")])
    text = elan({"turn": [(0.5, 1.5, "x")]}).replace("</ANNOTATION_DOC", f"{words}{others}</ANNOTATION_DOC")
    keys = {"recordings": ["a.wav"], "seconds": 2, "events": write_text(tmp_path / "a.eaf", text)}
    corpus, _ = read(tmp_path, TABLE, tier="words", **keys)
    assert events_of(corpus) == [[(0.5, 1, "um"), (1, 1.5, "ha")]]
    the_one(corpus.notes, "no times of their own")
    assert events_of(read(tmp_path, TABLE, tier="kind", **keys)[0]) == [[(1, 1.5, "laugh")]]
    assert events_of(read(tmp_path, TABLE, tier="mood", **keys)[0]) == [[(0.5, 1.5, "glad")]]
