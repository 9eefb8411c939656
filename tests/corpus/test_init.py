from collections import defaultdict
from itertools import product

import pytest
import yaml
from small_corpora import write_noise, write_text

from paraboost import ParaboostError
from paraboost.corpus.init.command import initialise
from paraboost.corpus.init.name_fields import propose_pattern
from paraboost.corpus.reading import read_corpus
from paraboost.experiment.config import Config


def opened(config_path):
    """The config's tasks, and its corpus, which must have no problems."""
    config = Config(**yaml.safe_load(config_path.read_text("utf-8")))
    (corpus,) = config.corpora.values()
    paths = {key: config_path.parent / path for key in ("table", "audio", "events") if (path := getattr(corpus, key))}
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
    ],
)
def test_speakers_in_names(form, speaker):
    cases = list(product(["sad", "joy"], range(1, 7), range(1, 7)))
    names = [form.format(label=label, s=s, n=n) for label, s, n in cases]
    chosen = propose_pattern(names, [label for label, *_ in cases]).chosen
    assert (chosen and chosen.speakers[0]) == speaker
