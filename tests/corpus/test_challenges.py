import shutil
import subprocess
import sys

import pytest
from challenge_packages import AFFECT, AUTISM, CONFLICT, EMOTION, clip_package, clips, signals_package
from small_corpora import events_of

from paraboost.core.errors import ParaboostError
from paraboost.core.types import Event
from paraboost.ingest.builtin.packages import SUB_CHALLENGES
from paraboost.ingest.builtin.providing import provide
from paraboost.ingest.reading import read_corpus
from paraboost.ingest.settings import Corpus

PARTITIONS = [partition.removesuffix("el") for _, partition, _ in clips()]
CLIP_TASKS = {  # the package's title and columns, and the columns that the presets need
    "compare2013_emotion": ("ComParE2013_Emotion", EMOTION, EMOTION),
    "compare2013_autism": ("ComParE2013_Autism", AUTISM, AUTISM),
    "compare2013_conflict": ("ComParE2013_Conflict", CONFLICT, {"conflict": CONFLICT["score"]}),
    "compare2018": ("ComParE2018_AtypicalAffect", AFFECT, AFFECT),
}
PARTS = [("wav", "lab", "arff"), ("wav", "lab"), ("arff",)]


def read(name, tmp_path):
    provided = provide(name, tmp_path / "data", tmp_path / "ours")
    corpus, problems = read_corpus(Corpus(**provided.corpus), None, None if provided.features == "files" else 0.06)
    assert problems == []
    return provided, corpus


def assert_labels(corpus, wanted, hidden=("test",)):
    assert {clip.name: clip.partition for clip in corpus.clips} == {
        name: partition for (name, _, _), partition in zip(clips(), PARTITIONS, strict=True)
    }
    for column, values in wanted.items():
        found = dict(zip([clip.name for clip in corpus.clips], corpus.columns[column], strict=True))
        assert found == {name: None if partition in hidden else values[turn] for name, partition, turn in clips()}


@pytest.mark.parametrize("parts", PARTS)
@pytest.mark.parametrize("name", CLIP_TASKS)
def test_a_clip_package_gives_labels_partitions_and_features(tmp_path, name, parts):
    title, columns, wanted = CLIP_TASKS[name]
    clip_package(tmp_path / "data", title, columns, parts)
    provided, corpus = read(name, tmp_path)
    assert_labels(corpus, wanted)
    assert provided.features == ("files" if "arff" in parts else "compare" if "2018" in name else "compare13")
    assert len(corpus.feature_names) == (60 if "arff" in parts else 0)  # no label has become a feature


@pytest.mark.parametrize("name", CLIP_TASKS)
def test_columns_are_told_by_their_values(tmp_path, name):
    title, columns, wanted = CLIP_TASKS[name]
    unnamed = {f"c{at}": values for at, values in enumerate(reversed(columns.values()))}
    clip_package(
        tmp_path / "data", title, unnamed, ("lab", "arff"), width=6373 if "conflict" in name else 6, ending="csv"
    )
    assert_labels(read(name, tmp_path)[1], wanted)


def test_names_tell_columns_whose_values_are_alike(tmp_path):
    alike = EMOTION | {"arousal": ["pos", "pos", "neg", "neg", "undefined", "pos"]}
    clip_package(tmp_path / "data", "ComParE2013_Emotion", {f"{k.title()}_2": v for k, v in alike.items()}, ["arff"])
    assert_labels(read("compare2013_emotion", tmp_path)[1], alike)
    clip_package(tmp_path / "data", "ComParE2013_Emotion", dict(zip("abc", alike.values(), strict=True)), ["arff"])
    with pytest.raises(ParaboostError, match=r"which column holds arousal, valence, among .*a, b, c"):
        read("compare2013_emotion", tmp_path)


def test_typicality_follows_from_the_diagnosis(tmp_path):
    clip_package(tmp_path / "data", "ComParE2013_Autism", {"class": AUTISM["diagnosis"]}, ["arff"])
    assert_labels(read("compare2013_autism", tmp_path)[1], AUTISM)


def test_test_labels_that_arrive_later_are_used(tmp_path):
    clip_package(tmp_path / "data", "ComParE2018_AtypicalAffect", AFFECT, ("lab", "arff"))
    assert_labels(read("compare2018", tmp_path)[1], AFFECT)
    clip_package(tmp_path / "data", "ComParE2018_AtypicalAffect", AFFECT, ["lab"], hidden=())
    assert_labels(read("compare2018", tmp_path)[1], AFFECT, hidden=())


def test_files_that_disagree_are_refused(tmp_path):
    clip_package(tmp_path / "data", "ComParE2018_AtypicalAffect", AFFECT, ["arff"])
    clip_package(tmp_path / "data", "ComParE2018_AtypicalAffect", {"emotion": AFFECT["emotion"][::-1]}, ["lab"])
    with pytest.raises(ParaboostError, match=r"two labels to train_0001.wav \(emotion\)"):
        read("compare2018", tmp_path)


def test_speakers_are_kept_and_an_official_split_may_share_them(tmp_path):
    columns = AFFECT | {"Speaker": list("ababab")}
    clip_package(tmp_path / "data", "ComParE2018_AtypicalAffect", columns, ("wav", "lab"), hidden=())
    provided, corpus = read("compare2018", tmp_path)
    assert "speakers" not in provided.corpus
    assert {clip.speaker for clip in corpus.clips} == {"a", "b"}
    assert any("several partitions" in note.named for note in corpus.notes)


@pytest.mark.parametrize("parts", PARTS)
def test_social_signals_gives_events(tmp_path, parts):
    signals_package(tmp_path / "data", parts)
    provided, corpus = read("compare2013_signals", tmp_path)
    partitions = {clip.name[:5]: clip.partition for clip in corpus.clips}
    assert [partitions[name] for name in sorted(partitions)] == PARTITIONS
    assert provided.features == ("files" if "arff" in parts else "frames141")
    events = [Event(0.1, 0.25, "laughter"), Event(0.4, 0.5, "filler")]
    assert events_of(corpus) == [None if clip.partition == "test" else events for clip in corpus.clips]


def test_a_later_mlf_labels_the_test_frames(tmp_path):
    signals_package(tmp_path / "data", ["arff"])
    signals_package(tmp_path / "data", ["lab"], hidden=())
    assert None not in events_of(read("compare2013_signals", tmp_path)[1])


def test_packages_side_by_side_are_kept_apart(tmp_path):
    data = tmp_path / "data"
    clip_package(data / "a" / "deep", "ComParE2013_Autism", AUTISM, width=6)
    clip_package(data / "b", "ComParE2018_AtypicalAffect", AFFECT, width=6)
    clip_package(data / "c", "ComParE2018_SelfAssessedAffect", AFFECT, ["arff"], width=6)
    (data / "b" / "arff" / "ComParE2018_AtypicalAffect.BoAW-125.train.arff").write_text("another feature set")
    before = sorted(data.rglob("*"))
    found = {name: provided.corpus for name in SUB_CHALLENGES if (provided := provide(name, data, tmp_path / "ours"))}
    assert {name: corpus["audio"] for name, corpus in found.items()} == {
        "compare2013_autism": data / "a" / "deep" / "wav",
        "compare2018": data / "b" / "wav",
    }
    assert len(found["compare2018"]["feature_files"]) == 3
    assert sorted(data.rglob("*")) == before
    shutil.copytree(data / "b", data / "backup")
    with pytest.raises(ParaboostError, match="there twice"):
        provide("compare2018", data, tmp_path / "ours")


def test_asking_again_writes_nothing_and_loads_no_large_library(tmp_path):
    clip_package(tmp_path / "data", "ComParE2013_Autism", AUTISM, width=6)
    provide("compare2013_autism", tmp_path / "data", tmp_path / "ours")
    before = {path: path.stat().st_mtime_ns for path in (tmp_path / "ours").rglob("*")}
    code = (
        "import sys; from pathlib import Path; from paraboost.ingest.builtin.providing import provide;"
        "provide('compare2013_autism', *map(Path, sys.argv[1:]));"
        "print(sorted({'numpy', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "data", tmp_path / "ours"]) == b"[]\n"
    assert {path: path.stat().st_mtime_ns for path in (tmp_path / "ours").rglob("*")} == before


def test_mistakes_are_named(tmp_path):
    clip_package(tmp_path / "data", "ComParE2013_Autism", AUTISM, ["lab"])
    for name, data, message in [
        ("compare2018", None, "with --data"),
        ("compare2018", tmp_path / "absent", "not a folder"),
        ("compare2013_autism", tmp_path / "data", "no audio or features"),
        ("compare2014", None, "choose from demo, emodb"),
    ]:
        with pytest.raises(ParaboostError, match=message):
            provide(name, data, tmp_path / "ours")
