"""No column that looks like times, people or folds is passed over, and `columns` settles each question."""

import pytest
from small_corpora import read, the_one, write_noise, write_text

from paraboost import ParaboostError
from paraboost.core.errors import raise_all
from paraboost.ingest.reading import read_clips
from paraboost.ingest.table.lookalikes import names_a_person
from paraboost.ingest.table.speakers import speakers_in_names

NAMES = [f"{n}.wav" for n in range(12)]


def table_of(header, row):
    return "\n".join([header, *(f"{name},{row(n)}" for n, name in enumerate(NAMES))])


def spans(corpus):
    return [(clip.source.start, clip.source.end) for clip in corpus.clips]


@pytest.mark.parametrize(
    ("headers", "cells", "choices"),
    [
        ("start,stop", "{a},{b}", {"end": "stop"}),
        ("Begin Time (s),Finish", "{a},{b}", {"start": "Begin Time (s)", "end": "Finish"}),
        ("cough_onset,cough_offset", "{a},{b}", {"start": "cough_onset", "end": "cough_offset"}),
        ("alku,loppu", "{a},{b}", {"start": "alku", "end": "loppu"}),
        ("offset,duration", "{a},0.25", {"start": "offset", "duration": "duration"}),
        ("from_ms,to_ms", "{ms_a},{ms_b}", {"start": "from_ms", "end": "to_ms", "time_unit": "ms"}),
    ],
)
def test_times_under_other_headers_are_asked_about_once_and_then_read(tmp_path, headers, cells, choices):
    times = [(0.0, 0.25), (0.25, 0.5), (0.5, 0.75)]
    rows = ["a.wav,1," + cells.format(a=a, b=b, ms_a=a * 1000, ms_b=b * 1000) for a, b in times]
    table = "\n".join([f"file,speaker,{headers}", *rows])
    corpus, (problem,) = read(tmp_path, table, ["a.wav"], seconds=1)
    assert corpus is None
    assert all(f"{role}: " in problem and header in problem for role, header in choices.items())
    corpus, problems = read(tmp_path, table, columns=choices)
    assert (spans(corpus), problems, corpus.open_questions) == (times, [], {})


@pytest.mark.parametrize("dismissal", [{"stop": None}, {"end": None}])
def test_a_time_column_is_dismissed_by_its_header_or_its_role(tmp_path, dismissal):
    table = table_of("file,speaker,stop", lambda n: f"{n},0.09")
    assert list(read(tmp_path, table, NAMES)[0].open_questions) == ["stop"]
    corpus, _ = read(tmp_path, table, columns=dismissal)
    assert (corpus.open_questions, spans(corpus)[0]) == ({}, (None, None))


def test_columns_that_only_resemble_such_ones_raise_no_question(tmp_path):
    header = "file,speaker,duration,age_at_onset,stop,start_date,speaker_age,annotator,patient,num_speakers,tot"
    corpus, problems = read(
        tmp_path,
        table_of(header, lambda n: f"{n // 2},0.1,{n},p,2020-01-0{n % 9},{n},{n % 3},{n % 2},{n % 3},{n}"),
        NAMES,
    )
    assert (corpus.open_questions, problems) == ({}, [])


@pytest.mark.parametrize("padding", [0, 0.5])
def test_the_times_of_the_source_get_one_message(tmp_path, padding):
    table = table_of("file,speaker,start,end", lambda n: f"{n},{7.5 * n},{7.5 * n + 0.1 + padding}")
    corpus, (problem,) = read(tmp_path, table, NAMES)
    assert corpus is None
    assert "already cut" in problem and "`columns: {start: null, end: null}`" in problem
    assert spans(read(tmp_path, table, columns={"start": None, "end": None})[0]) == [(None, None)] * 12


@pytest.mark.parametrize(("ticks", "unit"), [(1000, "ms"), (16000, "16000")])
def test_times_in_another_unit_get_one_message(tmp_path, ticks, unit):
    table = f"file,speaker,start,end\na.wav,1,0,{ticks // 4}\na.wav,1,{ticks // 2},{ticks}\n"
    (problem,) = read(tmp_path, table, ["a.wav"], seconds=1)[1]
    assert "time_unit" in problem and unit in problem
    assert spans(read(tmp_path, table, columns={"time_unit": unit})[0]) == [(0, 0.25), (0.5, 1)]


@pytest.mark.parametrize("header", ["patient_id", "Patienten-ID", "ParticipantID", "subj", "client_id", "VP", "说话人"])
def test_a_person_on_two_sides_is_refused_under_any_header(tmp_path, header):
    assert names_a_person(header)
    table = table_of(f"file,{header},partition", lambda n: f"p{n // 2},{['train', 'test'][n % 2]}")
    the_one(read(tmp_path, table, NAMES)[1], header, "p0 (test and train)")
    the_one(read(tmp_path, table, columns={"speaker": header})[1], "speakers are in several partitions")
    corpus, problems = read(tmp_path, table, columns={header: None})
    assert (corpus.open_questions, problems) == ({}, [])


def test_people_are_recognised_by_their_cells_too(tmp_path):
    table = table_of("file,tunnus,partition", lambda n: f"K{n // 2},{['train', 'test'][n % 2]}")
    assert "K0 (test and train)" in read(tmp_path, table, NAMES)[0].open_questions["tunnus"]


def test_a_second_column_of_people_matters_only_if_it_joins_speakers(tmp_path):
    def asked(patient):
        return list(
            read(tmp_path, table_of("file,speaker,patient", lambda n: f"{n // 2},{patient(n)}"), NAMES)[
                0
            ].open_questions
        )

    assert (asked(lambda n: f"p{n // 2}"), asked(lambda n: f"p{n // 4}")) == ([], ["patient"])


def test_folds_and_splits_are_asked_about_unless_a_test_set_is_given(tmp_path):
    table = table_of("file,speaker,CV fold,subset", lambda n: f"{n},{n % 3},{['train', 'test'][n % 2]}")
    assert set(read(tmp_path, table, NAMES)[0].open_questions) == {"CV fold", "subset"}
    corpus, _ = read(tmp_path, table, columns={"partition": "subset"})
    assert (corpus.open_questions, corpus.column("partition", "groups")[:2]) == ({}, ["train", "test"])
    the_one(corpus.notes, "CV fold")


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"speaker": "Patent"}, "did you mean 'Patient'"),
        ({"Patient": "speaker"}, "write `speaker: Patient`"),
        ({"nothing": None}, "has no column 'nothing'"),
        ({"time_unit": "days"}, "give s, ms"),
        ({}, "'code' names recordings, so give `columns: {file: code}`"),
    ],
)
def test_choices_that_do_not_fit_are_named(tmp_path, choices, words):
    the_one(read(tmp_path, "code,audio_path,Patient\na,,1\nb,,2\n", ["a.wav", "b.wav"], columns=choices)[1], words)


def test_one_column_may_be_both_file_and_speaker(tmp_path):
    corpus, problems = read(
        tmp_path, "ID,label\n700,a\n701,b\n", ["700.wav", "701.wav"], columns={"file": "ID", "speaker": "ID"}
    )
    assert ([clip.speaker for clip in corpus.clips], problems) == (["700", "701"], [])


def test_na_is_a_question_among_labels_and_unknown_among_numbers(tmp_path):
    table = table_of(
        "file,speaker,region,age,answer",
        lambda n: f"{n},{['EU', 'AS', 'NA'][n % 3]},{[30, 'NA'][n % 2]},{['A', 'NA'][n % 2]}",
    )
    corpus, _ = read(tmp_path, table, NAMES)
    assert (corpus.column("age", "target")[:2], corpus.column("answer", "target")[:2]) == (["30", None], ["A", "NA"])
    the_one(corpus.notes, "'answer' is read as a value")
    with pytest.raises(ParaboostError, match=r"target: 'NA' in the column 'region'.*missing: \[NA\]"):
        corpus.column("region", "target")
    for missing, third in [(["na"], None), ([], "NA")]:
        assert read(tmp_path, table, missing=missing)[0].column("region", "target")[2] == third


def test_an_unknown_start_is_not_taken_for_zero(tmp_path):
    corpus, problems = read(tmp_path, "file,speaker,start,end\n0.wav,1,NA,NA\n1.wav,1,NA,0.1\n2.wav,1,0,0.1\n", NAMES)
    assert spans(corpus) == [(None, None), (0, 0.1)]
    the_one(problems, "'NA' (line 3)")


def test_one_bad_cell_does_not_hide_a_column_of_times(tmp_path):
    table = table_of("file,speaker,von,bis", lambda n: f"{n},{0.01 if n else 'ca. 0'},0.09")
    assert list(read(tmp_path, table, NAMES)[0].open_questions) == ["von", "bis"]


def test_a_speaker_named_na_is_a_question(tmp_path):
    the_one(read(tmp_path, table_of("file,speaker", lambda n: ["AB", "CD", "NA"][n % 3]), NAMES)[1], "'NA'", "missing")


@pytest.mark.parametrize(("one", "other"), [("11", "11.0"), ("03", "3"), ("P-07", "p7")])
def test_two_spellings_of_a_speaker_on_two_sides_are_refused(tmp_path, one, other):
    table = f"file,speaker,partition\n0.wav,{one},train\n1.wav,{other},test\n2.wav,1_11,train\n3.wav,11_1,test\n"
    (problem,) = read(tmp_path, table, NAMES[:4])[1]
    assert f"partitions: {one} = {other} (test and train);" in problem


def test_a_pattern_must_agree_with_the_column(tmp_path):
    names = ["a_1.wav", "a_2.wav", "b_1.wav"]
    table = "file,speaker\na_1.wav,x\na_2.wav,x\nb_1.wav,y\n"
    assert read(tmp_path, table, names, speaker_pattern="^(.)")[1] == []
    the_one(read(tmp_path, table, speaker_pattern=r"_(\d)")[1], "disagree", "x (to the pattern: 1, 2)")
    assert read(tmp_path, table, speaker_pattern=r"_(\d)", columns={"speaker": None})[1] == []


def test_a_pattern_that_would_never_finish_is_stopped():
    with pytest.raises(ParaboostError, match="takes too long"):
        speakers_in_names(r"^(a|aa|a)+-\1x", ["a" * 200 + "-.wav"])
    with pytest.raises(ParaboostError, match="too many repeats"):
        speakers_in_names("((a{1000}){1000}){1000}", ["a.wav"])
    assert speakers_in_names(r"^(\w+_?)+-", ["a_b" * 60 + ".wav"]) == [None]


@pytest.mark.parametrize(
    "written",
    ["/data/upload/7/9f3c01ab-a b.wav", "https://example.org/x/a%20b.wav?sig=1", "/data/local-files/?d=x/a%20b.wav"],
)
def test_names_from_an_annotation_tool_find_their_files(tmp_path, written):
    corpus, problems = read(tmp_path, f"file,speaker\n{written},1\n", ["a b.wav"])
    assert (corpus.clips[0].source.path.name, problems) == ("a b.wav", [])


def test_names_that_only_init_can_match_are_sent_there(tmp_path):
    write_noise(tmp_path / "300_AUDIO.wav")
    the_one(read(tmp_path, "file,speaker\n300,1\n")[1], "300_AUDIO.wav for 300", "paraboost init")


def test_the_cure_for_a_second_column_of_people_does_not_undo_the_choice_of_the_first(tmp_path):
    rows = [f"{at}.wav,p{at // 2},v{at}" for at in range(6)]
    for at in range(6):
        write_noise(tmp_path / f"{at}.wav")

    def listed(header, columns):
        write_text(tmp_path / "clips.csv", "\n".join([f"file,{header},visit", *rows]))
        raise_all(read_clips(tmp_path / "clips.csv", {"columns": columns}).speaker_questions)

    with pytest.raises(ParaboostError, match=r"or rename it, and give .*NEW"):
        listed("speaker", {"speaker": "visit"})
    listed("patient", {"speaker": "visit", "patient": None})
