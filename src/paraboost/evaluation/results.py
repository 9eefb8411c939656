"""Scoring a task: the one path from predictions to scores.csv and verdict.json, for a run and for `evaluate`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from paraboost.core.files import write_json
from paraboost.core.records import json_bytes
from paraboost.core.spreadsheet import write_csv
from paraboost.evaluation.answers import answers_section
from paraboost.evaluation.blocks import Sections, Verdict
from paraboost.evaluation.challenges import write_challenge_files
from paraboost.evaluation.corpora import PURPOSES, corpora_section, corpus_cells, write_corpora
from paraboost.evaluation.data import data_section
from paraboost.evaluation.familiarity import TrainingSound
from paraboost.evaluation.files import SCORES, SECTIONS, VERDICT
from paraboost.evaluation.groups import breakdown_section
from paraboost.evaluation.methods import write_methods
from paraboost.evaluation.records import SCORE_COLUMNS, score_rows, write_records
from paraboost.evaluation.robustness import condition_units, robustness_section, write_robustness
from paraboost.evaluation.scores import Scores
from paraboost.evaluation.shortcuts import audit, shortcuts_section, write_shortcuts
from paraboost.evaluation.systems import systems_section
from paraboost.evaluation.training import repeats_fact, training_section
from paraboost.evaluation.verdict import answer, score_line, verdict
from paraboost.evaluation.weaknesses import weaknesses
from paraboost.training.settings import EXTERNAL


def write_results(
    scores: Scores,
    folder: Path,
    *,
    properties: np.ndarray | None = None,
    training_sound: TrainingSound | None = None,
    variants: Sequence[Scores] = (),
    warnings: Mapping[int, str] | None = None,
    threads: int = 1,
) -> Verdict:
    """Write every file that follows from a task's predictions, but for the figures and the page.

    robustness.csv, shortcuts.csv and corpora.csv are always written, with no rows if there is nothing to say.

    Parameters
    ----------
    properties : a row of `audio.properties` for each clip; None without audio
    training_sound : what `properties` are set beside
    variants : the task's other runs, for the learning curve, repeats and the matrix of corpora
    warnings : a saved model's, as in `write_records`
    """

    def runs(*purposes: str) -> list[Scores]:
        return [variant for variant in variants if variant.study.purpose in purposes]

    folder.mkdir(parents=True, exist_ok=True)
    scores.score_all(threads)
    write_csv(folder / SCORES, SCORE_COLUMNS, score_rows(scores))
    write_records(scores, folder, warnings)

    # A test on other corpora is judged by those alone, so that `evaluate` says of them just what a run does.
    judged = scores
    if scores.study.protocol == EXTERNAL and scores.has_training and scores.shown == "test":
        judged = scores.tested_alone()
        properties = None if properties is None else properties[scores.task.tested]
    shortcuts = (
        [] if properties is None else audit(judged, properties, training_sound.probes if training_sound else None)
    )
    conditions, cells = condition_units(judged), corpus_cells([scores, *runs(*PURPOSES)])
    write_shortcuts(shortcuts, folder / "shortcuts.csv")
    write_robustness(judged, conditions, folder / "robustness.csv")
    write_corpora(cells, folder / "corpora.csv")

    candidates = [
        corpora_section(scores, cells),
        answers_section(scores),
        robustness_section(judged, conditions),
        shortcuts_section(judged, shortcuts),
        systems_section(scores, write_challenge_files(scores, folder)),
        breakdown_section(judged),
        training_section(scores, runs("curve"), runs("repeat")),
        data_section(scores),
    ]
    sections = [section for section in candidates if section and any(section.blocks)]
    found = weaknesses(judged)
    if properties is not None and training_sound is not None:
        found += training_sound.weaknesses(judged, properties)
    found += [weakness for section in sections for weakness in section.weaknesses]

    first_view = answer(judged)
    if repeats := runs("repeat"):
        first_view["others"].append(repeats_fact(scores, repeats))
    paragraphs, cited = write_methods(scores, folder, variants)
    about = scores.kind.about(scores.study.target)
    (folder / SECTIONS).write_bytes(json_bytes(Sections(about, first_view, sections, paragraphs, cited)))
    said = verdict(judged, shortcuts)
    result = Verdict(score_line(first_view), said.text, said.tone, found)
    write_json(folder / VERDICT, msgspec.to_builtins(result), indent=2)
    return result
