from pathlib import Path

import pandas as pd
import pytest
import yaml
from challenge_packages import AFFECT, AUTISM, CONFLICT, EMOTION, FRAMES, SIZES, clip_package, signals_package
from experiments import paraboost, run_workflow

from paraboost.boosting.settings import BoostingSettings
from paraboost.config.checking import check_experiment
from paraboost.config.reading import read_config

ROOT = Path(__file__).parents[1]
PRESETS = ROOT / "workflow" / "experiments"


def tasks_of(preset, data, tmp_path):
    return check_experiment(*read_config(PRESETS / f"{preset}.yaml", {"data": data}), tmp_path / "work").tasks


def run_changed(preset, tmp_path, change):
    config = yaml.safe_load((PRESETS / f"{preset}.yaml").read_text(encoding="utf-8"))
    for task in config["tasks"].values():
        task.update(models=2, iterations=200)
        change(task)
    (tmp_path / "quick.yaml").write_text(yaml.safe_dump(config))
    paraboost("run", "quick.yaml", "--data", "data", "--results", "results", "--cores", 1, cwd=tmp_path)
    return tmp_path / "results"


def uploaded(folder):
    return [line.split(",") for line in (folder / "upload.arff").read_text().split("@data\n")[1].splitlines()]


def packages_2013(data):
    clip_package(data / "emotion", "ComParE2013_Emotion", EMOTION, ("lab", "arff"))
    clip_package(data / "autism", "ComParE2013_Autism", AUTISM, ("wav", "lab"), hidden=())
    clip_package(data / "conflict", "ComParE2013_Conflict", CONFLICT, ["arff"])
    signals_package(data / "svc")
    return data


def test_compare2013_is_the_papers_protocol(tmp_path):
    tasks = tasks_of("compare2013", packages_2013(tmp_path / "data"), tmp_path)
    assert {name: task.task.classes for name, task in tasks.items()} == {
        "typicality": ["ATY", "TYP"],
        "diagnosis": ["TYP", "DYS", "NOS", "PDD"],
        "category": ["anger", "joy", "relief", "sadness"],
        "arousal": ["high", "low"],
        "valence": ["neg", "pos"],
        "conflict": ["low", "high"],
        "social_signals": ["background", "filler", "laughter"],
    }
    for name, task in tasks.items():
        contexts, models, resample = ((0, 4, 8), 1, "background") if name == "social_signals" else ((0,), 100, "none")
        learners = ("stump", "tree") if name == "conflict" else ("stump", "product", "tree")
        boosted = [(learner, context, models) for context in contexts for learner in learners]
        assert {(system.features.prepare, system.augment) for system in task.study.systems} == {("none", 0)}
        assert (task.study.select, task.study.task.question.metric) == ("best", "uaauc" if contexts[1:] else "uar")
        assert [(system.learner, system.context, system.models) for system in task.study.systems] == [
            *boosted,
            ("svm", 0, 1),
        ]
        assert {(system.class_weight, system.resample) for system in task.study.systems} == {("none", resample)}
        for system in task.study.systems[:-1]:
            plain, base = BoostingSettings(**system.options), system.learner
            assert (plain.search, plain.real_votes, plain.draws_cuts(base), plain.step(base)) == (
                "exp3p",
                False,
                False,
                1,
            )
    assert [tasks[name].study.systems[0].features.name for name in ("diagnosis", "arousal")] == [
        "compare13",
        "files",
    ]


def test_compare2013_runs_only_what_it_finds(tmp_path):
    data = clip_package(tmp_path / "data", "ComParE2013_Autism", AUTISM, ["arff"])
    assert list(tasks_of("compare2013", data, tmp_path)) == ["typicality", "diagnosis"]


def test_compare2018_is_the_papers_grid_and_ours(tmp_path):
    data = clip_package(tmp_path / "data", "ComParE2018_AtypicalAffect", AFFECT, ("wav", "lab"))
    *papers, stump, svm = tasks_of("compare2018", data, tmp_path)["emotion"].study.systems
    networks = {system.resample: system.options for system in papers if system.learner == "dnn"}
    batches = {name: options["batch"] for name, options in networks.items()}
    assert batches == {"under": 4000, "centroids": 4000, "over": 10_000, "smote": 10_000}
    assert {(options["loss"], options["epochs"], len(options["widths"])) for options in networks.values()} == {
        ("mse", 50, 7)
    }
    assert [(system.features.name, system.class_weight) for system in papers] == [("mfcc", "none")] * 8
    assert {(system.features.name, system.class_weight) for system in (stump, svm)} == {("compare", "balanced")}


@pytest.mark.parametrize(("preset", "folds", "classes"), [("emodb", 5, [7, 2, 2]), ("ravdess", 6, [8])])
def test_the_public_presets_accept_their_corpora(corpora, tmp_path, preset, folds, classes):
    tasks = tasks_of(preset, corpora / preset, tmp_path).values()
    assert [(len(task.task.splits), len(task.task.classes)) for task in tasks] == [(folds, n) for n in classes]


@pytest.mark.slow
def test_compare2013_runs_to_its_uploads_and_tables(tmp_path):
    def fewer_systems(task):
        task["learners"] = ["stump", "svm"] if task["target"] in ("category", "conflict") else "product"
        if "systems" in task:
            task["systems"] = [{"learners": "tree", "context": 4}]

    packages_2013(tmp_path / "data")
    results = run_changed("compare2013", tmp_path, fewer_systems)
    assert len(list(results.glob("*/upload.arff"))) == 7
    boosted = pd.read_csv(results / "conflict/systems/files-unweighted-stump/predictions.csv")
    assert [row[:2] for row in uploaded(results / "conflict")] == boosted[["file", "prediction"]].values.tolist()
    assert (boosted.prediction == CONFLICT["class"] * 2).mean() > 0.8  # a value near the threshold may cross it
    frames = uploaded(results / "social_signals")
    assert len(frames) == SIZES["test"] * FRAMES
    assert [frames[at][1:3] for at in (3, 17, 45)] == [["3", "garbage"], ["17", "laughter"], ["45", "filler"]]
    diagnosis = pd.read_csv(results / "diagnosis" / "tables" / "paper_table3_diagnosis.csv")
    assert diagnosis["our UAR %"][4] > 50  # on test, where chance is 25
    page = (results / "report.html").read_text(encoding="utf-8")
    assert all(f"Beside Table {number} of Gosztolya" in page for number in (1, 2, 3))


@pytest.mark.slow
def test_compare2018_runs_to_its_upload_and_tables(tmp_path):
    def less_training(task):
        task["options"]["dnn"]["epochs"] = 3
        task["options"]["gbdt"]["stages"] = 10

    clip_package(tmp_path / "data", "ComParE2018_AtypicalAffect", AFFECT)
    results = run_changed("compare2018", tmp_path, less_training)
    assert [row[:2] for row in uploaded(results / "emotion")] == [
        [f"test_{at + 1:04}.wav", AFFECT["emotion"][at % 6]] for at in range(SIZES["test"])
    ]
    table = pd.read_csv(results / "emotion" / "tables" / "paper_table4.csv")
    assert table["our dev UAR %"].notna().tolist() == [False, True, True, True]
    assert table["our test UAR %"].isna().all()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    results = tmp_path_factory.mktemp("demo")
    run_workflow(ROOT / "config.yaml", results=results)
    return results


@pytest.mark.slow
def test_the_demos_tasks_are_learnt_but_none_perfectly(demo):
    scores = pd.read_csv(demo / "scores.csv").query("partition == 'test' and metric == 'uar'")
    assert set(scores.task) == {"emotion", "diagnosis", "conflict", "signals", "mood"}
    assert scores.value.between(0.6, 0.99).all(), scores


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "varied", "untouched"),
    [
        ("emotion", {"pitch", "loudness"}, {"shimmer", "jitter", "harmonics to noise", "tempo and pauses"}),
        ("diagnosis", {"jitter", "shimmer", "harmonics to noise"}, {"pitch", "loudness", "tempo and pauses"}),
        ("conflict", {"tempo and pauses"}, {"pitch", "jitter", "shimmer", "harmonics to noise"}),
    ],
)
def test_the_demos_heatmap_points_at_what_the_generator_varied(demo, task, varied, untouched):
    families = pd.read_csv(demo / task / "usage.csv").groupby("descriptor_family").importance.mean()
    ranked = families.sort_values(ascending=False).index.tolist()
    ranked = [family for family in ranked if family != "voicing and HNR, mixed"]  # which stands for no one cause
    assert set(ranked[: len(varied)]) == varied, families
    assert not untouched & set(ranked[: len(varied) + 1]), families


@pytest.mark.slow
def test_the_demos_speaking_rate_shows_in_the_functionals_of_time(demo):
    families = pd.read_csv(demo / "conflict/usage.csv").groupby("functional_family").importance.mean()
    assert families.idxmax() == "durations", families


@pytest.mark.slow
def test_the_demos_top_feature_is_pitch_and_goes_the_planted_way(demo):
    top = pd.read_csv(demo / "emotion/tables/top_features.csv").iloc[0]
    assert top["in words"].endswith("pitch") and top["direction"] == "higher in happy", top
