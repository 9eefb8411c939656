import pytest
import yaml
from small_corpora import write_noise, write_text

from paraboost.ingest.init.initialising import initialise
from paraboost.tasks.classes import Classes
from paraboost.tasks.keys import TargetKeys


def initialised(folder, classes):
    rows = [f"{clip}.wav,s{clip // 2},{classes[clip // 2 % 2]}" for clip in range(24)]
    for clip in range(24):
        write_noise(folder / f"{clip}.wav")
    write_text(folder / "clips.csv", "\n".join(["file,speaker,label", *rows]))
    lines = initialise(folder / "clips.csv", folder / "config.yaml")
    return lines, (folder / "config.yaml").read_text("utf-8")


def positive_in(config):
    return yaml.load(config, yaml.BaseLoader)["tasks"]["label"].get("positive")


@pytest.mark.parametrize(
    ("detected", "other"), [("ALS", "HC"), ("PD", "Healthy control"), ("depressed", "non-depressed"), ("pos", "neg")]
)
def test_init_writes_the_class_that_is_not_the_controls(tmp_path, detected, other):
    lines, config = initialised(tmp_path, [detected, other])
    assert positive_in(config) == detected
    assert not any(line.startswith("question") for line in lines)


@pytest.mark.parametrize("classes", [("no", "yes"), ("0", "1"), ("AD", "MCI"), ("control", "healthy")])
def test_init_asks_where_the_names_do_not_tell_and_still_splits(tmp_path, classes):
    lines, config = initialised(tmp_path, classes)
    assert positive_in(config) is None
    assert any(line.startswith("question") and "`positive`" in line for line in lines)
    assert any(line.startswith("split: ") for line in lines)
    assert positive_in(config.replace("# positive", "positive", 1)) == classes[0]


def test_the_positive_class_never_comes_from_the_alphabet():
    assert Classes.ask(TargetKeys(target="group"), [], [["ALS", "HC"]]).positive is None
    assert Classes.ask(TargetKeys(target="group", positive="ALS"), [], [["ALS", "HC"]]).positive == 0
