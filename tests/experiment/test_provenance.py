"""What run.json records, and the names that become folders."""

import json
import shutil
from importlib import metadata

import pytest
import yaml
from experiments import QUICK, edit_table, write_config
from tiny_encoders import save_whisper

from paraboost.config.provenance import run_record
from paraboost.core.errors import ParaboostError
from paraboost.core.files import folder_name
from paraboost.workflow.project import Project

OWN_CODE = "from sklearn.svm import SVC\n\ndef level(samples, rate):\n    return [samples.std()]\n"
LONG = "语音情感识别" * 20


def record_of(folder, task, corpus=None):
    return run_record(Project(write_config(folder, {"t": {"target": "emotion"} | task}, corpus), {}).experiment)


def test_the_record_names_no_folder_of_this_machine(tiny, tmp_path):
    (tiny / "mine.py").write_text(OWN_CODE)
    noise = shutil.copytree(tiny / "audio", tmp_path / "ward 7/noise")
    task = {
        "features": f"mine:level+whisper:{save_whisper(tmp_path / 'weights')}",
        "learners": ["svm", "mine:SVC"],
        "augment": 1,
        "options": {"augment": {"noise": str(noise)}, "mine:SVC": {"C": 2}},
        "relabel": {"calm": "/a:/"},
    }
    record = record_of(tiny, task, {"audio": str(tiny)})
    assert str(tmp_path) not in json.dumps(record)
    assert record["config"]["corpora"]["tiny"]["table"] == "clips.csv"
    recorded = record["config"]["tasks"]["t"]
    assert recorded["features"] == ["mine:level+whisper:weights"]
    assert recorded["options"] == {"augment": {"noise": "noise"}, "mine:SVC": {"C": "2"}}
    assert recorded["relabel"] == {"calm": "/a:/"}
    assert record["versions"]["onnxruntime"] == metadata.version("onnxruntime")


def test_onnx_runtime_is_recorded_where_it_finds_the_speech(tiny):
    assert {"onnxruntime", "praat"}.isdisjoint(record_of(tiny, {})["versions"])
    assert "onnxruntime" in record_of(tiny, {}, {"segment": "pauses"})["versions"]


def test_praats_version_is_recorded(tiny):
    parselmouth = pytest.importorskip("parselmouth")
    versions = record_of(tiny, {"features": "egemaps+praat"})["versions"]
    assert (versions["praat"], versions["praat-parselmouth"]) == (parselmouth.PRAAT_VERSION, parselmouth.VERSION)


def project_of(folder, corpora, task_name="t", **keys):
    """Each corpus gets its share of the tiny one's clips, as six speakers."""
    whole = (folder / "clips.csv").read_text()
    tables = {}
    for number, name in enumerate(corpora):

        def share(row, number=number):
            speaker, clip = int(row["speaker"]), int(row["file"][-5])
            row["speaker"] = f"{speaker}-{clip // 6}"
            del row["partition"]
            return speaker % len(corpora) == number

        (folder / "clips.csv").write_text(whole)
        edit_table(folder, share)
        tables[name] = {"table": (folder / "clips.csv").rename(folder / f"{number}.csv").name}
    task = QUICK | {"corpus": corpora, "target": "emotion"} | keys
    (folder / "config.yaml").write_text(yaml.safe_dump({"corpora": tables, "tasks": {task_name: task}}))
    return Project(folder / "config.yaml", {})


@pytest.mark.parametrize(
    ("corpora", "keys", "message"),
    [
        (["de/x", "de:x"], {}, "corpora: 'de/x', 'de:x' would share a folder"),
        (["de"], {"features": ["a_b:c", "a:b_c"]}, "systems: 'a_b:c-stump', 'a:b_c-stump' would share a folder"),
        (["de"], {"task_name": "\N{CJK UNIFIED IDEOGRAPH-20000}" * 64}, "more than 200 bytes"),
    ],
)
def test_names_that_cannot_be_folders_are_refused_by_the_check(tiny, corpora, keys, message):
    for module in ("a_b", "a"):
        (tiny / f"{module}.py").write_text("c = b_c = len\n")
    with pytest.raises(ParaboostError, match=message):
        _ = project_of(tiny, corpora, **keys).experiment


def test_long_chinese_names_give_folders_that_can_be_made(tiny):
    (tiny / "mine.py").write_text(OWN_CODE.replace("level", LONG))
    settings = project_of(tiny, [f"{LONG}甲", f"{LONG}乙"], LONG[:64], features=f"mine:{LONG}", matrix=True).settings
    assert len(settings.layout.measurements) == 2
    assert len(settings.layout.tasks[LONG[:64]].variants) >= 2
    assert max(len(f"{part}.seal".encode()) for name in settings.texts for part in name.split("/")) <= 255
    assert folder_name("compare/prosody-svm") == "compare_prosody-svm"
