"""The figures of docs/robustness.md and docs/audio.md. Name parts to run only those."""

import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import degraded_audio as degraded
import numpy as np
import pandas as pd
import soxr
from accuracy import ACROSS
from commands import CORPORA, PARABOOST, configure, parts_to_run, run, timed
from degraded_audio import RATE, read, save
from sklearn.metrics import balanced_accuracy_score

import paraboost
from paraboost.audio.speech import cut_recording
from paraboost.core.types import Source

TARGETS = {"emodb": "emotion", "ravdess": "emotion", "svd": "typicality"}
FOLDS = {"emodb": 5, "ravdess": 4, "svd": 4}
# How each is made, and the encoding of its files. Rounding to 16 bits adds noise to a faint recording.
CONDITIONS = {
    "gain": (degraded.gain, "FLOAT"),
    "gain, 16 bits": (degraded.gain, "PCM_16"),
    "quiet added": (degraded.padded, "PCM_16"),
    "telephone": (degraded.telephone, "FLOAT"),
    "noise": (degraded.noisy, "FLOAT"),
    "room": (degraded.in_a_room, "FLOAT"),
}
ONE_SVM = {"learners": "svm", "augment": 0, "robustness": False}  # without copies, an artefact is at its most tempting
SETTINGS = {"defaults": {}, "prepared": {"augment": 0}, "neither": {"augment": 0, "prepare": "none"}}


def clips_of(corpus: str) -> pd.DataFrame:
    clips = pd.read_csv(CORPORA / corpus / "clips.csv", dtype=str)
    clips["file"] = [str(CORPORA / corpus / name) for name in clips.file]
    return clips[["file", "speaker", TARGETS[corpus]]].set_axis(["file", "speaker", "label"], axis=1)


def table_in(folder: Path, name: str, clips: pd.DataFrame) -> dict[str, str]:
    folder.mkdir(parents=True, exist_ok=True)
    clips.to_csv(folder / f"{name}.csv", index=False)
    return {"table": f"{name}.csv"}


def answers(model: Path, files: list[Path]) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they are in the `warning` column too
        return paraboost.load(model).predict(files)


def fold_models(folder: Path, clips: pd.DataFrame, folds: np.ndarray, keys: dict) -> list[Path]:
    """For each fold, the exported model of a task that tests on it."""
    names = [f"fold{fold}" for fold in np.unique(folds)]
    corpora = {
        name: table_in(folder, name, clips.assign(partition=np.where(folds == fold, "test", "train")))
        for fold, name in enumerate(names)
    }
    configure(
        folder, corpora, {name: {"corpus": name, "target": "label", "robustness": False} | keys for name in names}
    )
    models = [folder / "results" / ".paraboost" / "export_model" / name / "model.paraboost" for name in names]
    timed(PARABOOST, "run", "--", "--", *(model.relative_to(folder) for model in models), cwd=folder)
    return models


def conditions(corpus: str, folder: Path) -> None:
    """Exported models on unseen speakers' degraded clips, and their warnings."""
    clips, random = clips_of(corpus), np.random.default_rng(0)
    folds = np.unique(clips.speaker, return_inverse=True)[1] % FOLDS[corpus]
    files = {"clean": np.array(clips.file)}
    for name, (change, subtype) in CONDITIONS.items():
        paths = (folder / name / f"{index}.wav" for index in range(len(clips)))
        files[name] = np.array(
            [save(path, change(read(file), random), subtype) for path, file in zip(paths, clips.file, strict=True)]
        )
    for setting, keys in SETTINGS.items():
        models, found = fold_models(folder, clips, folds, keys), {}
        for name in files if setting == "defaults" else ["clean"]:
            parts = [answers(model, list(files[name][folds == fold])) for fold, model in enumerate(models)]
            found[name] = pd.concat(parts).set_index(np.argsort(folds, kind="stable")).sort_index()
            score = balanced_accuracy_score(clips.label, found[name].prediction)
            changed, warned = found[name].prediction != found["clean"].prediction, found[name].warning != ""
            cells = f"UAR {100 * score:.1f} | {changed.mean():.1%} changed | {warned.mean():.1%} warned of"
            print(f"| {corpus} | {setting} | {name} | {cells} |", flush=True)
        if setting == "defaults":
            _other_sounds(corpus, folder, models[0])


def _other_sounds(corpus: str, folder: Path, model: Path) -> None:
    random = np.random.default_rng(0)
    sounds = {"noise": degraded.recordings("noise")}
    sounds |= {make.__name__: [make(random) for _ in range(40)] for make in (degraded.hum, degraded.tune)}
    if (CORPORA / "music").is_dir():
        sounds["music"] = degraded.recordings("music")
    for name, clips in sounds.items():
        files = [save(folder / "others" / name / f"{index}.wav", clip) for index, clip in enumerate(clips)]
        warned = answers(model, files).warning != ""
        print(f"| {corpus} | {len(files)} clips of {name} | {warned.mean():.1%} warned of |")


def _planted(artefact: str, samples: np.ndarray, path: Path, random: np.random.Generator) -> Path:
    if artefact == "rate":
        return save(path, soxr.resample(samples, RATE, 8000), rate=8000)
    if artefact == "format":
        return save(path.with_suffix(".mp3"), samples)
    changes = {
        "none": lambda: samples,
        "level": lambda: samples / 4,
        "pause": lambda: np.concatenate([random.normal(0, 3e-4, RATE), samples]),
        "length": lambda: np.tile(samples, 2),
        "background": lambda: degraded.mixed(samples, random.normal(size=len(samples)), below_db=25),
        "low_pass": lambda: degraded.filtered(samples, "lowpass", 3500),
        "hum": lambda: degraded.mixed(samples, np.sin(2 * np.pi * 50 * np.arange(RATE) / RATE), below_db=25),
    }
    return save(path, changes[artefact]())


def planted(folder: Path) -> None:
    """Random labels on 240 clips, of which one class has an artefact."""
    artefacts = ["rate", "format", "level", "pause", "length", "background", "low_pass", "hum"]
    cases = [("emodb", artefact) for artefact in artefacts] + [
        ("ravdess", "level"),
        ("svd", "pause"),
        ("svd", "background"),
    ]
    corpora = {}
    for corpus, artefact in cases:
        random, name = np.random.default_rng(0), f"{corpus}_{artefact}"
        clips = clips_of(corpus).sample(240, random_state=0).assign(label=["plain", "changed"] * 120)
        clips["partition"] = np.where(np.unique(clips.speaker, return_inverse=True)[1] % 2, "test", "train")
        clips["file"] = [
            _planted(artefact if label == "changed" else "none", read(file), folder / name / f"{index}.wav", random)
            for index, (file, label) in enumerate(zip(clips.file, clips.label, strict=True))
        ]
        corpora[name] = table_in(folder, name, clips)
    tasks = {name: {"corpus": name, "target": "label"} | ONE_SVM for name in corpora}
    run(configure(folder, corpora, tasks))
    _print_audits(folder)


def untouched(folder: Path) -> None:
    """The audit of each corpus as it is, on its own partitions."""
    corpora = {corpus: {"table": str(CORPORA / corpus / "clips.csv")} for corpus in TARGETS}
    tasks = {corpus: {"corpus": corpus, "target": TARGETS[corpus]} | ONE_SVM for corpus in TARGETS}
    run(configure(folder, corpora, tasks))
    _print_audits(folder)


def _print_audits(folder: Path) -> None:
    scores = pd.read_csv(folder / "results" / "scores.csv")
    for row in scores.query("system == 'selected' and partition == 'test' and metric == 'uar'").itertuples():
        audit = pd.read_csv(folder / "results" / row.task / "shortcuts.csv").sort_values(
            "value", ascending=False, kind="stable"
        )
        best = ", ".join(f"{one.property} {100 * one.value:.0f}" for one in audit.head(3).itertuples())
        score = f"{100 * row.value:.0f} ({100 * row.low:.0f} to {100 * row.high:.0f})"
        print(f"| {row.task} | UAR {score} | {best} | flagged: {', '.join(audit.property[audit.flagged]) or 'none'} |")


def across(folder: Path) -> None:
    """Trained on EmoDB and tested on RAVDESS, and the reverse."""
    task = ACROSS | {"robustness": False}
    corpora = {corpus: {"table": str(CORPORA / corpus / "clips.csv")} for corpus in task["corpus"]}
    run(configure(folder, corpora, {"across": task}))
    cells = pd.read_csv(folder / "results" / "across" / "corpora.csv").query("system == 'selected' and metric == 'uar'")
    for cell in cells.itertuples():
        print(f"| trained on {cell.train}, tested on {cell.test} | UAR {100 * cell.value:.1f} |")


def speech(_: Path) -> None:
    """What `segment` takes for speech."""

    def frames(spans: object, count: int) -> np.ndarray:
        marked = np.zeros(count, bool)
        for start, end in spans:
            marked[round(100 * start) : round(100 * end)] = True
        return marked

    def found(corpus: str) -> dict[str, np.ndarray]:
        names = pd.read_csv(CORPORA / corpus / "clips.csv").file
        paths = {name: CORPORA / corpus / name for name in names}
        return {
            name: frames(cut_recording(Source(path)).pieces, len(read(path)) * 100 // RATE)
            for name, path in paths.items()
        }

    vowels, noises = found("svd").values(), found("noise").values()
    began, meetings = time.process_time(), found("ami")
    took, turns = time.process_time() - began, pd.read_csv(CORPORA / "ami" / "speech.csv")
    truth = [frames(turns[turns.file == name][["start", "end"]].to_numpy(), len(own)) for name, own in meetings.items()]
    score = balanced_accuracy_score(np.concatenate(truth), ours := np.concatenate(list(meetings.values())))
    print(f"| AMI | frame UAR {100 * score:.1f} | {1e5 * took / len(ours):.1f} CPU ms an audio second |")
    print(f"| vowels | {np.mean([own.mean() > 0.5 for own in vowels]):.1%} are more than half kept |")
    print(f"| noise | {np.concatenate(list(noises)).mean():.1%} of the time is taken for speech |")


PARTS = {corpus: partial(conditions, corpus) for corpus in TARGETS}
PARTS |= {part.__name__: part for part in (planted, untouched, across, speech)}

if __name__ == "__main__":
    for part in parts_to_run(PARTS):
        with tempfile.TemporaryDirectory() as scratch:
            part(Path(scratch))
