from collections import defaultdict
from itertools import product

import pytest
import yaml
from small_corpora import the_one, write_noise, write_text

from paraboost import ParaboostError
from paraboost.config.schema import Config
from paraboost.features.advice import FOR_CLIPS, FOR_EVENTS, describe_costs
from paraboost.ingest.init.draft import FeatureAdvice
from paraboost.ingest.init.initialising import initialise
from paraboost.ingest.init.name_fields import propose_pattern
from paraboost.ingest.reading import read_corpus


def opened(config_path):
    """The config's tasks, and its corpus, which must have no problems."""
    config = Config(**yaml.safe_load(config_path.read_text("utf-8")))
    (corpus,) = config.corpora.values()
    paths = {
        key: config_path.parent / path
        for key in ("table", "audio", "events", "sheet")
        if (path := getattr(corpus, key))
    }
    checked, problems = read_corpus(corpus.model_copy(update=paths), None, 0.06, 1)
    assert problems == []
    return config.tasks, checked


def homes(corpus):
    found = defaultdict(set)
    for clip in corpus.clips:
        found[clip.partition].add(clip.speaker)
    return found


def write_ravdess(folder, actors, repetition=1):
    for actor, (code, label) in product(actors, [(4, "sad"), (5, "=angry")]):
        write_noise(folder / label / f"03-01-0{code}-01-01-0{repetition}-{actor:02}.wav")


def test_class_folders_keep_their_split_as_they_grow(tmp_path):
    data, config = tmp_path / "my data", tmp_path / "config.yaml"
    write_ravdess(data, range(1, 11))
    write_text(data / "sad" / "._03.wav", "macOS")
    assert any("10 speakers" in line for line in initialise(data, config))
    tasks, corpus = opened(config)
    before = homes(corpus)
    assert (tasks["label"].target, set(corpus.columns["label"])) == (["label"], {"sad", "=angry"})
    assert {name: len(speakers) for name, speakers in before.items()} == {"train": 6, "dev": 2, "test": 2}
    written = config.read_bytes(), (tmp_path / "config-clips.csv").read_bytes()
    with pytest.raises(ParaboostError, match="already exists"):
        initialise(data, config)
    write_ravdess(data, range(1, 21), repetition=2)
    assert "added 40 rows" in initialise(data, config)[0]
    after = homes(opened(config)[1])
    assert all(before[name] <= after[name] for name in before)
    assert {name: len(speakers) for name, speakers in after.items()} == {"train": 13, "dev": 3, "test": 4}
    assert config.read_bytes() == written[0]
    assert (tmp_path / "config-clips.csv").read_bytes().startswith(written[1])


def test_a_semicolon_table_with_its_own_headers(tmp_path):
    rows = [f"{s}{n};{s};{'fm'[n % 2]};{['yes', 'no'][n // 2]};{ord(s)},{n}" for s in "abcdefgh" for n in range(4)]
    for row in rows:
        write_noise(tmp_path / "wav" / f"{row[:2]}.wav", seed=1 if row[:2] in ("a0", "b0", "c0") else None)
    table = write_text(tmp_path / "list.csv", "\n".join(["Study;;", "Aufnahme;Subject;Sex;No: really;Score", *rows]))
    initialise(table, tmp_path / "out" / "c.yaml")
    tasks, corpus = opened(tmp_path / "out" / "c.yaml")
    assert [(task.target, task.groups) for task in tasks.values()] == [(["No: really"], ["Sex"])]
    assert any({"a", "b", "c"} <= speakers for speakers in homes(corpus).values())
    write_text(table, table.read_text().replace("a0;a;f;yes", "a0;a;f;no"))
    assert "different labels for a0" in initialise(table, tmp_path / "out" / "c.yaml")[0]


def test_a_table_with_a_split_is_used_as_it_is(tmp_path):
    rows = [f"{write_noise(tmp_path / f'{n}.wav').name},{['train', 'test'][n % 2]},{n},{n % 2}" for n in range(15)]
    initialise(write_text(tmp_path / "t.csv", "\n".join(["path,split,rating,gender", *rows])), tmp_path / "c.yaml")
    assert [(task.target, task.kind) for task in opened(tmp_path / "c.yaml")[0].values()] == [
        (["rating"], "regression")
    ]
    assert not (tmp_path / "c-clips.csv").exists()


def test_partition_folders(tmp_path):
    for parts in product(["Train", "test"], ["x", "y"], ["1.wav", "2.wav"]):
        write_noise(tmp_path.joinpath("data", *parts))
    initialise(tmp_path / "data", tmp_path / "c.yaml")
    assert opened(tmp_path / "c.yaml")[1].columns["partition"] == ["train"] * 4 + ["test"] * 4


def test_where_it_cannot_tell_the_speaker_it_offers_choices(tmp_path):
    for label, first, second in product("xy", range(5), range(5)):
        write_noise(tmp_path / "data" / label / f"{first}_{second}.wav")
    config = tmp_path / "c.yaml"
    assert any("cannot tell" in line for line in initialise(tmp_path / "data", config))
    assert "speaker_pattern" not in yaml.safe_load(config.read_text())["corpora"]["data"]
    config.write_text(config.read_text().replace("# speaker_pattern", "speaker_pattern", 1))
    assert all(clip.speaker == clip.name[2] for clip in opened(config)[1].clips)


def test_nothing_is_overwritten(tmp_path):
    write_ravdess(tmp_path / "data", range(1, 6))
    for name in ("c.yaml", "c-clips.csv"):
        mine = write_text(tmp_path / name, "mine")
        with pytest.raises(ParaboostError, match=f"{name}: already exists"):
            initialise(tmp_path / "data", tmp_path / "c.yaml")
        assert [path.read_text() for path in tmp_path.glob("*.*")] == ["mine"]
        mine.unlink()


def test_speaker_folders_are_not_classes(tmp_path):
    for actor in range(3):
        write_noise(tmp_path / f"Actor_0{actor}" / "a.wav")
    with pytest.raises(ParaboostError, match="subfolder for each class"):
        initialise(tmp_path, tmp_path / "c.yaml")


@pytest.mark.parametrize(
    ("form", "speaker"),
    [
        ("{label}/03-01-05-01-02-01-{s:02}.wav", "01"),
        ("wav/{s:02}a{n:02}Wb.wav", "01"),
        ("{label}/{n}_Speaker{s}.wav", "1"),
        ("{label}/subject_{s}/{n}.wav", "1"),
        ("s{s}_{label}_take{n}.wav", "s1"),
        ("{label}/{s}_{n}.wav", None),
        ("{label}/{s}{n}.wav", None),
        ("{label}/clip{n}{s}.wav", None),
        ("{label}/e{label}{s}_take{n}.wav", None),
    ],
)
def test_speakers_in_names(form, speaker):
    cases = list(product(["sad", "joy"], range(1, 7), range(1, 7)))
    names = [form.format(label=label, s=s, n=n) for label, s, n in cases]
    chosen = propose_pattern(names, [label for label, *_ in cases]).chosen
    assert (chosen and chosen.speakers[0]) == speaker


PEOPLE, MOODS = ["ada", "ben", "cleo", "dov", "eli", "fay"], ["calm", "tense"]
ROWS = [(n, PEOPLE[n // 4], MOODS[n % 2]) for n in range(24)]


def started(folder, header, rows, recordings=(), seconds=0.1, name="t.csv"):
    """What init says of this table, the corpus's keys, and the one task."""
    for recording in recordings:
        write_noise(folder / recording, seconds)
    lines = initialise(write_text(folder / name, "\n".join([header, *rows])), folder / "c.yaml")
    config = yaml.safe_load((folder / "c.yaml").read_text("utf-8"))
    (keys,), (task,) = config["corpora"].values(), config["tasks"].values()
    return "\n".join(lines), keys, task


def clips_and_speakers(folder):
    corpus = opened(folder / "c.yaml")[1]
    return len(corpus.clips), len({clip.speaker for clip in corpus.clips} - {None})


@pytest.mark.parametrize(
    ("headers", "ticks", "choices"),
    [
        ("start,stop", 1, {"end": "stop"}),
        ("alku,loppu", 1, {"start": "alku", "end": "loppu"}),
        ("start,stop", 16000, {"end": "stop", "time_unit": "16000"}),
    ],
)
def test_segments_under_any_headers(tmp_path, headers, ticks, choices):
    rows = [f"{who}.wav,{n % 4 / 4 * ticks},{(n % 4 + 0.5) / 4 * ticks},{who},{mood}" for n, who, mood in ROWS]
    _, keys, _ = started(tmp_path, f"file,{headers},speaker,label", rows, [f"{who}.wav" for who in PEOPLE], 1)
    assert keys["columns"] == choices
    assert [clip.seconds for clip in opened(tmp_path / "c.yaml")[1].clips] == [0.125] * 24


def test_the_sources_times_are_left_out_and_published_folds_used(tmp_path):
    rows = [f"{n}.wav,{900 + n // 2},{7 * n},{7 * n + 0.1},{n // 2 % 3},{n % 2},{mood}" for n, _, mood in ROWS]
    audio = [f"audio/{n}.wav" for n in range(24)]
    _, keys, task = started(tmp_path, "slice,src,start,end,fold,target,category", rows, audio, name="meta/t.csv")
    assert (keys["columns"], keys["audio"]) == ({"file": "slice", "start": None, "end": None}, "audio")
    assert (task["target"], task["folds"], clips_and_speakers(tmp_path)) == ("category", "fold", (24, 0))


def test_one_recording_a_participant(tmp_path):
    rows = [f"{700 + n},,{n % 2},{n // 6}" for n in range(12)]
    _, keys, task = started(
        tmp_path, "Participant_ID,audio_path,Low_Mood,Gender", rows, [f"{700 + n}.wav" for n in range(12)]
    )
    assert keys["columns"] == {"file": "Participant_ID", "speaker": "Participant_ID"}
    assert task == {"corpus": "t", "target": "Low_Mood", "unit": "speaker", "groups": ["Gender"]}


@pytest.mark.parametrize(("form", "clips"), [("{p}_P/{p}_AUDIO.wav", 6), ("{p}/{n}.wav", 12), ("0{p}_take{n}.wav", 12)])
def test_a_table_of_patients_finds_their_recordings(tmp_path, form, clips):
    recordings = [form.format(p=p, n=n) for p in range(300, 306) for n in "ab"]
    started(tmp_path, "patient,diagnosis", [f"{p},{MOODS[p % 2]}" for p in range(300, 306)], recordings)
    assert clips_and_speakers(tmp_path) == (clips, 6)
    assert all(clip.speaker in clip.name for clip in opened(tmp_path / "c.yaml")[1].clips)


def test_an_export_from_an_annotation_tool(tmp_path):
    rows = [f"{n},{n // 12},/data/upload/7/{n:08x}-{who}_{n % 4}.wav,{mood}" for n, who, mood in ROWS]
    _, _, task = started(
        tmp_path, "annotation_id,annotator,audio,choice", rows, [f"{who}_{n % 4}.wav" for n, who, _ in ROWS]
    )
    assert (task["target"], clips_and_speakers(tmp_path)) == ("choice", (24, 6))


def test_people_are_told_by_their_sex_and_age_whatever_the_header(tmp_path):
    rows = [f"{n}.wav,{who},{'mf'[n // 4 % 2]},{40 + n // 4},{'AB'[n // 12]}" for n, who, _ in ROWS]
    _, keys, task = started(tmp_path, "rec,tunnus,sex,age,ryhma", rows, [f"{n}.wav" for n in range(24)])
    assert (keys["columns"], task["target"], task["unit"]) == ({"file": "rec", "speaker": "tunnus"}, "ryhma", "speaker")


@pytest.mark.parametrize(("header", "form"), [("session", "{n}.wav"), ("kerta", "{who}_take{n}.wav")])
def test_a_speakers_sessions_are_not_taken_for_speakers(tmp_path, header, form):
    names = [form.format(who=who, n=n) for n, who, _ in ROWS]
    rows = [f"{names[n]},{n // 2},{'mf'[n // 4 % 2]},{mood}" for n, _, mood in ROWS]
    _, keys, _ = started(tmp_path, f"file,{header},sex,label", rows, names)
    assert not keys.get("columns")
    assert clips_and_speakers(tmp_path) == (24, 6 if "who" in form else 0)


def test_two_columns_of_people_are_a_question_with_its_answers_in_the_config(tmp_path):
    rows = [f"{n}.wav,{who},u{n % 5},{mood}" for n, who, mood in ROWS]
    said, keys, _ = started(tmp_path, "file,patient,caller_id,label", rows, [f"{n}.wav" for n in range(24)])
    assert "question: who speaks" in said and keys["columns"] is None
    config = tmp_path / "c.yaml"
    config.write_text(config.read_text().replace("# speaker: patient", "speaker: patient"))
    assert clips_and_speakers(tmp_path) == (24, 6)


def test_labels_in_a_sheet_beside_the_table(tmp_path):
    write_text(tmp_path / "people.csv", "\n".join(["Nr,MMSE", *(f"{n},{20.5 + n}" for n in range(6))]))
    _, keys, task = started(
        tmp_path, "file,pid", [f"{n}.wav,0{n // 4}" for n in range(24)], [f"{n}.wav" for n in range(24)]
    )
    assert (keys["sheet"], task["target"], task["kind"], task["unit"]) == (
        "people.csv",
        "MMSE",
        "regression",
        "speaker",
    )


def test_long_recordings_are_cut(tmp_path):
    rows = [f"{n}.wav,{MOODS[n % 2]}" for n in range(4)]
    assert started(tmp_path, "file,label", rows, ["0.wav"], seconds=61)[1]["segment"] == "pauses"


@pytest.mark.parametrize(
    ("form", "classes", "speakers"),
    [
        ("{number:04}/{mood}/{number:04}_{n}.wav", {"calm", "tense"}, 6),
        ("{mood}/{who}/{n}.wav", {"calm", "tense"}, 6),
        ("{illness}/{who}/{n}.wav", {"reflux", "nodules"}, 6),
        ("{who}_{mood}_take{n}.wav", {"calm", "tense"}, 6),
        ("{who}/{style}/{n}.wav", {"ironic", "sincere"}, 0),
    ],
)
def test_folders_in_any_order(tmp_path, form, classes, speakers):
    for n, who, mood in ROWS:
        illness, style = ["reflux", "nodules"][n // 12], ["ironic", "sincere"][n % 2]
        write_noise(
            tmp_path / "data" / form.format(n=n, who=who, number=n // 4, mood=mood, illness=illness, style=style)
        )
    lines = initialise(tmp_path / "data", tmp_path / "c.yaml")
    tasks, corpus = opened(tmp_path / "c.yaml")
    ((target,),) = [task.target for task in tasks.values()]
    assert (set(corpus.columns[target]), clips_and_speakers(tmp_path)) == (classes, (24, speakers))
    assert any(line.startswith("question: which folders") for line in lines) == (not speakers)


def test_the_download_and_the_way_around_it_are_stated(tmp_path):
    write_ravdess(tmp_path / "data", range(1, 6))
    lines = initialise(tmp_path / "data", tmp_path / "c.yaml", FeatureAdvice(FOR_CLIPS, FOR_EVENTS, describe_costs))
    assert opened(tmp_path / "c.yaml")[0]["label"].features == ["compare", "whisper-base"]
    the_one(lines, "whisper-base", " MB", "offline, write `features: [compare]`")
    assert "about 10.0 hours of audio" in describe_costs(FOR_CLIPS, 36000)[0]
