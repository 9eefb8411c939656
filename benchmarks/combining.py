"""Rules for combining systems, against the best single system in hindsight, on rows outside every test partition."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import CORPUS_KEYS, EMODB, IMBALANCED, RAVDESS, RESULTS
from commands import CORPORA, configure, run

from paraboost.tasks.outputs import Output
from paraboost.training.combining import Blend, Combination, weigh
from paraboost.workflow.rules.score import read_scores

NUMBERS = {"learners": ["stump", "ridge", "svm"]}
COMMON = {"features": ["compare", "whisper-base"], "folds": 4, "models": 4, "robustness": False}
FRAMES = {"features": ["frames141", "whisper-base"], "folds": "speaker", "models": 1}
TASKS = {
    "emodb": EMODB | {"folds": "speaker"},
    "valence": {"corpus": "emodb", "target": "valence", "folds": "speaker"},
    "ravdess": RAVDESS,
    "imbalanced": IMBALANCED,
    "typicality": {"corpus": "svd", "target": "typicality"},
    "two-steps": {"corpus": "svd", "target": ["typicality", "diagnosis"]},
    "age": NUMBERS | {"corpus": "svd", "target": "age"},
    "fluency": NUMBERS | {"corpus": "speechocean", "target": "fluency"},
    "ami": FRAMES | {"corpus": "ami", "target": "events"},
}


def best_on_dev(kind, truth, outputs, systems) -> Blend:
    return Blend({max(outputs, key=lambda name: kind.dev_score(truth, outputs[name])): 1.0})


def plain_mean(kind, truth, outputs, systems) -> Blend:
    return Blend(dict.fromkeys(outputs, 1.0))


RULES = {"the best on dev": best_on_dev, "the plain mean": plain_mean, "by dev loss": weigh}


def without_test_rows(corpus: str, folder: Path) -> dict[str, str]:
    table = CORPORA / CORPUS_KEYS[corpus]["table"]
    rows = pd.read_csv(table, dtype=str)
    if "partition" in rows:
        rows = rows[rows["partition"] != "test"]
    rows.drop(columns=["partition", "fold"], errors="ignore").to_csv(folder / f"{corpus}.csv", index=False)
    keys = {"table": f"{corpus}.csv", "audio": str(table.parent)}
    if "events" in CORPUS_KEYS[corpus]:
        events = pd.read_csv(CORPORA / CORPUS_KEYS[corpus]["events"])
        keys["events"] = f"{corpus}-events.csv"
        events[events["file"].isin(rows["file"])].to_csv(folder / keys["events"], index=False)
    return keys


def gaps(work: Path, name: str) -> Iterator[dict[str, float]]:
    """Each rule's score less the best system's: on the first feature set, on the second, and on both."""
    settings, predictions = work / "settings/tasks" / name, work / f"predictions/{name}.parquet"
    scores = read_scores(settings / "task.json", settings / "splits.csv", work / "select_systems" / name, predictions)
    task, kind, systems = scores.task, scores.kind, scores.systems
    truth = task.truth([clip for split in task.splits for clip in split.test])
    is_number = truth.values is not None

    def output_of(system: str, partition: str, split: int) -> Output:
        answers = scores.answers(system, partition)
        answers = answers.take(answers.splits == split)
        return Output(answers.probabilities, values=answers.values)

    def score(rule: Callable[..., Blend], names: list[str]) -> float:
        tested = []
        for index, split in enumerate(task.splits):
            dev, test = ({one: output_of(one, part, index) for one in names} for part in ("dev", "test"))
            tested.append(Combination((rule(kind, task.truth(split.dev), dev, systems),)).of(kind, test))
        values = np.concatenate([output.values for output in tested]) if is_number else None
        pooled = kind.dev_score(
            truth, Output(np.concatenate([output.probabilities for output in tested]), None, values)
        )
        return 100 * pooled / -kind.dev_chance(truth) if is_number else 100 * pooled

    feature_sets = list(dict.fromkeys(system.features.name for system in systems.values()))
    for used in (feature_sets[:1], feature_sets[1:], feature_sets):
        names = [one for one, system in systems.items() if system.features.name in used]
        hindsight = max(score(plain_mean, [one]) for one in names)
        yield {title: score(rule, names) - hindsight for title, rule in RULES.items()}


def print_gaps(work: Path, names: list[str]) -> None:
    table = pd.DataFrame([row for name in names for row in gaps(work, name)])
    print("| rule | mean | worst | more than 1.5 below |\n|---|---|---|---|")
    for title, column in table.items():
        print(f"| {title} | {column.mean():.1f} | {column.min():.1f} | {(column < -1.5).sum()} of {len(column)} |")


if __name__ == "__main__":
    folder = RESULTS / "combining"
    folder.mkdir(parents=True, exist_ok=True)
    corpora = {task["corpus"]: without_test_rows(task["corpus"], folder) for task in TASKS.values()}
    run(configure(folder, corpora, {name: COMMON | task for name, task in TASKS.items()}), until="predictions")
    print_gaps(folder / "results" / ".paraboost", list(TASKS))
