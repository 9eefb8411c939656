"""A tiny synthetic corpus, and how to run an experiment on it."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import yaml

from paraboost.workflow.rules.score import read_scores

RATE = 16000
PARTITIONS = ["train"] * 4 + ["dev"] * 2 + ["test"] * 2
PITCHES = {"calm": 120, "glad": 150, "tense": 190}
NOISES = {"none": 0.002, "breathy": 0.008, "hoarse": 0.03}
QUICK = {
    "corpus": "tiny",
    "learners": ["stump", "svm"],
    "models": 3,
    "iterations": 200,
    "augment": 0,
    "robustness": False,
}


def write_clip(path, pitch=140, noise=0.002, level=0.1, hiss=False, seed=0):
    rng = np.random.default_rng(seed)
    times = np.arange(int(0.4 * RATE)) / RATE
    phase = 2 * np.pi * pitch * rng.lognormal(0, 0.1) * times
    samples = level * sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 8))
    samples += rng.normal(0, noise * rng.lognormal(0, 0.4), len(times))
    if hiss:
        samples[2400:4000] = rng.normal(0, 0.03, 1600)
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE, "PCM_16")


def write_table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def edit_table(folder, change):
    """Apply `change` to each row in place; a row for which it returns False is dropped."""
    write_table(folder / "clips.csv", [row for row in read_rows(folder / "clips.csv") if change(row) is not False])


def write_corpus(folder):
    rng, rows, events = np.random.default_rng(0), [], []
    for speaker, partition in enumerate(PARTITIONS):
        for clip in range(9):
            emotion, diagnosis, score = list(PITCHES)[clip % 3], list(NOISES)[clip // 3], rng.uniform(-5, 5)
            name, hiss = f"audio/{speaker}_{clip}.wav", clip % 2 == 0
            write_clip(folder / name, PITCHES[emotion], NOISES[diagnosis], 0.1 * 1.2**score, hiss, len(rows))
            labels = {"emotion": emotion, "typicality": "yes" if clip < 3 else "no", "diagnosis": diagnosis}
            rows.append({"file": name, "speaker": f"0{speaker}", "partition": partition, "score": score, **labels})
            events += [{"file": name, "start": 0.15, "end": 0.25, "label": "hiss"}] * hiss
    write_table(folder / "clips.csv", rows)
    write_table(folder / "events.csv", events)


def write_config(folder, tasks=None, corpus=None, **top):
    tasks = {name: QUICK | task for name, task in (tasks or {"emotion": {"target": "emotion"}}).items()}
    config = {"corpora": {"tiny": {"table": "clips.csv", "events": "events.csv", **(corpus or {})}}, "tasks": tasks}
    (folder / "config.yaml").write_text(yaml.safe_dump(config | top, sort_keys=False))
    return folder / "config.yaml"


def run_workflow(config, *targets, results="results"):
    """Run the real workflow, or only as much of it as these files under `results` need."""
    passed_on = ["--", "--quiet", "all", "--", *(f"{Path(results).name}/{target}" for target in targets)]
    arguments = ["--results", results, "--cores", 1, *(passed_on if targets else [])]
    return paraboost("run", config, *arguments, cwd=config.parent)


def stored_scores(config, task):
    """From the tables that a run has left in its work folder."""
    work = config.parent / "results/.paraboost"
    settings = work / "settings/tasks" / task
    tables = settings / "splits.csv", work / "select_systems" / task, work / f"predictions/{task}.parquet"
    return read_scores(settings / "task.json", *tables)


def predicted(config, *tasks):
    """These tasks' `Scores`, without the time that exporting and drawing take."""
    run_workflow(config, *(f".paraboost/predictions/{task}.parquet" for task in tasks))
    return [stored_scores(config, task) for task in tasks]


def paraboost(*arguments, cwd, check=True, **options):
    command = [sys.executable, "-P", "-m", "paraboost", *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def read_table(path):
    return pd.read_csv(path, dtype={"speaker": str, "split": str, "truth": str, "prediction": str})


def result_bytes(results):
    paths = [results / "scores.csv", *sorted(results.glob("*/predictions.csv"))]
    return {str(path.relative_to(results)): path.read_bytes() for path in paths}
