"""Test scores on real corpora, through the workflow. Name experiments to run only those.

Each keeps its results in results/accuracy/<name>, so a second call only prints. The time is that of a first call.
"""

from pathlib import Path
from typing import Any

from commands import CORPORA, configure, parts_to_run, read_rows, run

RESULTS = Path(__file__).parents[1] / "results" / "accuracy"
CORPUS_KEYS = {
    "emodb": {"table": "emodb/clips.csv"},
    "ravdess": {"table": "ravdess/clips.csv"},
    "imbalanced": {"table": "ravdess/imbalanced.csv"},
    "svd": {"table": "svd/clips.csv"},
    "phones": {"table": "emodb/clips-with-events.csv", "events": "emodb/events.csv"},
    "ami": {"table": "ami/clips.csv", "events": "ami/events.csv"},
}
EMODB, RAVDESS, IMBALANCED = ({"corpus": name, "target": "emotion"} for name in ("emodb", "ravdess", "imbalanced"))
PAPER_2013 = {
    "corpus": "emodb",
    "learners": ["stump", "product", "tree", "svm"],
    "models": 100,
    "iterations": 10_000,
    "arms": 10,
    "search": "exp3p",
    "class_weight": "none",
    "choose": "best",
    "options": {"product": {"terms": 3}, "tree": {"leaves": 8}},
}
SAMPLER_GRIDS = [{"resample": ["none", "under", "over", "centroids", "smote"], "class_weight": "none"}, {}]


def both_ways(task: dict[str, Any], folds: str, **keys: Any) -> dict[str, Any]:
    """All folds include speakers that the defaults were chosen on; the test partition does not."""
    return {"all-folds": task | keys | {"folds": folds}, "test-partition": task | keys}


VARIANTS: dict[str, dict[str, Any]] = {
    "": {},
    "-speaker": {"normalise": "speaker"},
    "-whisper": {"features": "hf:openai/whisper-medium"},
}
EXPERIMENTS = {
    **{f"emodb{name}": both_ways(EMODB, "speaker", **keys) for name, keys in VARIANTS.items()},
    **{f"ravdess{name}": both_ways(RAVDESS, "fold", **keys) for name, keys in VARIANTS.items()},
    "clinical": {
        "typicality": {"corpus": "svd", "target": "typicality", "groups": ["age", "sex"]},
        "two-steps": {"corpus": "svd", "target": ["typicality", "diagnosis"]},
        "age": {"corpus": "svd", "target": "age", "threshold": 45},
        "imbalanced": IMBALANCED,
    },
    # Without the robustness test, which would run Praat five more times on the test clips.
    "acoustic-sets": {
        f"{corpus}-{features.replace('+', '-')}": task | {"features": features, "robustness": False}
        for corpus, task in (
            ("svd", {"corpus": "svd", "target": "typicality"}),
            ("emodb", EMODB | {"folds": "speaker"}),
        )
        for features in ("compare", "egemaps", "praat", "egemaps+praat")
    },
    "events": {
        "phones": {"corpus": "phones", "target": "events", "context": [0, 4]},
        "laughs": {"corpus": "ami", "target": "events", "learners": "stump"},
    },
    "paper2013": {
        "emotion": PAPER_2013 | {"target": "emotion"},
        "arousal": PAPER_2013 | {"target": "arousal"},
        "valence": PAPER_2013 | {"target": "valence", "exclude": ["undefined"]},
    },
    "paper2018": {"samplers": IMBALANCED | {"features": "mfcc", "learners": ["dnn", "gbdt"], "systems": SAMPLER_GRIDS}},
}


def print_scores(scores: list[dict[str, str]]) -> None:
    dev = {(row["task"], row["system"], row["metric"]): row["value"] for row in scores if row["partition"] == "dev"}
    for row in scores:
        if row["partition"] == "test" and row["metric"] in ("uar", "uar_step1", "uaauc", "pearson"):
            key = (row["task"], row["system"], row["metric"])
            on_dev, test, low, high = (
                f"{100 * float(v):.1f}" if v else "" for v in (dev.get(key), *map(row.get, ("value", "low", "high")))
            )
            print(f"| {' | '.join(key)} | {on_dev} | {test} | {low and f'{low} to {high}'} |")


if __name__ == "__main__":
    for name in parts_to_run({name: name for name in EXPERIMENTS}):
        tasks = EXPERIMENTS[name]
        used = {task["corpus"]: CORPUS_KEYS[task["corpus"]] for task in tasks.values()}
        corpora = {corpus: {key: str(CORPORA / path) for key, path in keys.items()} for corpus, keys in used.items()}
        took = run(configure(RESULTS / name, corpora, tasks))
        print(f"\n{name}: {took.seconds:.0f} s, {took.memory_mb:.0f} MB\n")
        print("| task | system | metric | dev | test | 95% interval |\n|---|---|---|---|---|---|")
        print_scores(read_rows(RESULTS / name / "results/scores.csv"))
