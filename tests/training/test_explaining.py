"""From a task's stored features to the words on the page, with a planted cause for each kind of task."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from paraboost.core.types import UNKNOWN, Event, Split
from paraboost.corpus.clips import Clip
from paraboost.evaluation.blocks import ResultTable
from paraboost.evaluation.usage import explained_system, summarise_usage, with_findings
from paraboost.evaluation.usage_section import direction, usage_section
from paraboost.features.sets import FeatureSettings
from paraboost.tasks.kinds import kind_of
from paraboost.tasks.question import Question
from paraboost.tasks.task import Task, TaskSettings
from paraboost.training.inputs import inputs_of
from paraboost.training.settings import System

NAMES = ["F0final_sma_amean", "jitterLocal_sma_amean", "pcm_zcr_sma_de_peakMeanRel"]
CLIPS, FRAMES = 96, 20
ONE_SPLIT = [Split("test", list(range(40)), list(range(40, 56)), list(range(56, CLIPS)))]
BY_SPEAKER = [
    Split(
        str(speaker),
        [clip for clip in range(CLIPS) if clip // 4 != speaker],
        [],
        list(range(4 * speaker, 4 * speaker + 4)),
    )
    for speaker in range(CLIPS // 4)
]


def explained(target, cause, splits=ONE_SPLIT, context=0, names=NAMES, prepare="none", unit="clip"):
    """`cause` has a value for each row of each clip. Pitch follows it, and the artefact gives it away."""
    question, answers = target
    clips = [
        Clip("a.wav", None, seconds=FRAMES / 100, speaker=f"s{at // 4}", row=at, **answer)
        for at, answer in enumerate(answers)
    ]
    task = Task(TaskSettings(question, unit=unit), kind_of(question).with_units(clips, unit), splits)
    cause = np.reshape(cause, (CLIPS, -1, 1))
    values = (cause * [1, 0, 9] + np.random.default_rng(0).normal(0, 0.3, (*cause.shape[:2], 3))).astype(np.float32)
    values[..., 1] = np.arange(CLIPS)[:, None] // 12 % 3  # the same in every class
    on_the_grid = SimpleNamespace(row_at=lambda centres, rows: np.arange(rows))
    stored = SimpleNamespace(
        task=task,
        system=System("stump", FeatureSettings("compare", prepare=prepare)),
        of=lambda places: inputs_of(task.kind, context, [(clips[at], on_the_grid, values[at]) for at in places]),
    )
    removed = np.pad([[3.0, 1, 6]], ((0, 0), (3 * context, 3 * context)))
    chance = np.ones((1, 100))
    return with_findings(summarise_usage("stump", names, context, removed, removed, chance, chance), stored, threads=1)


def classes(labels, names=("ill", "well"), **changes):
    return Question("classes", list(names), **changes), [{"label": label} for label in labels]


def assert_pitch_is_found(usage, words):
    assert [usage.name(feature) for feature in usage.effects] == NAMES[:2]
    pitch, jitter = usage.effects.values()
    assert direction(pitch) == words
    assert direction(jitter).startswith("unclear")
    lost = {family.family: family.lost for family in usage.families.families}
    assert set(lost) == {"pitch", "jitter"}
    assert lost["pitch"].low > 0 and abs(lost["jitter"].value) < lost["pitch"].value / 4
    assert usage_section(usage).gist == f"Foremost, mean pitch: {words}."


@pytest.mark.parametrize(("splits", "on_test"), [(ONE_SPLIT, True), (BY_SPEAKER, False)])
def test_two_classes_are_told_from_the_positive_one(splits, on_test):
    labels = np.arange(CLIPS) % 2
    usage = explained(classes(labels, positive=0), labels, splits)
    assert_pitch_is_found(usage, "lower in ill than in well")
    assert usage.effects_on_test == on_test


def test_of_several_classes_the_one_that_stands_out_is_named():
    labels = np.arange(CLIPS) % 3
    assert_pitch_is_found(explained(classes(labels, ["anger", "joy", "calm"]), 2 * (labels == 1)), "higher in joy")


def test_a_speakers_clips_are_one_unit():
    labels = np.arange(CLIPS) // 4 % 2
    usage = explained(classes(labels), labels, BY_SPEAKER, unit="speaker")
    assert_pitch_is_found(usage, "higher in well than in ill")
    assert usage.effects[0].size.value == pytest.approx(1 / (0.3 / 2), rel=0.3)  # four clips halve the noise


def test_a_numeric_target():
    values = np.random.default_rng(1).uniform(0, 5, CLIPS)
    usage = explained((Question("regression", [], "mae"), [{"label": 0, "value": value} for value in values]), -values)
    assert_pitch_is_found(usage, "falls as the target rises")


def test_events_are_set_against_the_background():
    target = Question("events", ["none", "laugh"]), [{"events": [Event(0.05, 0.1, "laugh")]}] * CLIPS
    usage = explained(target, np.tile(np.arange(FRAMES) // 5 == 1, CLIPS), context=2)
    assert_pitch_is_found(usage, "higher in laugh than in none")
    assert usage.effects[6].size.value == pytest.approx(1 / 0.3, rel=0.1)


def test_without_test_labels_there_are_effects_but_no_test_scores():
    labels = np.arange(CLIPS) % 2
    usage = explained(classes(np.where(np.arange(CLIPS) < 56, labels, UNKNOWN)), labels)
    assert direction(usage.effects[0]) == "higher in well than in ill"
    assert usage.families is None and not usage.effects_on_test


def test_an_artefact_is_owned_up_to_and_never_listed():
    labels = np.arange(CLIPS) % 2
    section = usage_section(explained(classes(labels), labels))
    blocks = [one for block in section.blocks for one in getattr(block, "blocks", [block])]
    tables = [block for block in blocks if isinstance(block, ResultTable)]
    assert len(tables) == 3
    assert "peakMeanRel" not in repr(blocks)
    assert "Known artefacts took 60.0%" in section.blocks[0]


@pytest.mark.parametrize("name", ["intensity_mean_dB", "loudness_sma3_amean", "pcm_RMSenergy_sma_amean", "mfcc[0]"])
def test_level_is_a_finding_only_where_it_was_left_as_recorded(name):
    labels, names = np.arange(CLIPS) % 2, [name, "jitterLocal_sma_amean", "F0final_sma_amean"]
    as_recorded, levelled = (
        explained(classes(labels), labels, names=names, prepare=prepare) for prepare in ("trim", "trim+level")
    )
    assert direction(as_recorded.effects[0]) == "higher in well than in ill"
    section = usage_section(levelled)
    assert not re.search("loudness|intensity|energy|amplitude", repr(section))
    assert "nothing here tells how loud" in section.blocks[0]


def test_a_strong_effect_leads_though_no_share_of_a_small_set_beats_chance():
    labels = np.arange(CLIPS) % 2
    strong, absent = (replace(explained(classes(labels), cause), chance=0.9) for cause in (labels, 0 * labels))
    assert usage_section(strong).gist.startswith("Foremost, mean pitch")
    assert usage_section(absent).gist.startswith("No single feature")


def test_an_acoustic_system_is_explained_though_an_encoder_wins():
    def choice(*features):
        systems = [System(name, FeatureSettings(name), learner="stump") for name in features]
        systems += [
            System("linear", FeatureSettings("egemaps"), learner="logistic"),
            System("age", None, learner="stump"),
        ]
        return explained_system(systems, SimpleNamespace(best_of=lambda names: names[0]))

    assert choice("whisper-base", "compare") == "compare"
    assert choice("whisper-base") == "whisper-base"
    assert choice() is None
