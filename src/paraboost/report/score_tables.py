"""The tables of scores, and of what was scored."""

import numpy as np

from paraboost.evaluation.groups import by_level, class_amounts, group_names, levels, without_audio
from paraboost.evaluation.intervals import FEWEST_SPEAKERS, Estimate
from paraboost.evaluation.metrics import accuracy, uaauc, uar
from paraboost.evaluation.scoring import Comparison, TaskScores, Units
from paraboost.report import systems
from paraboost.report.systems import METRICS, as_score, heading
from paraboost.report.tables import Score, Table

SHOWN_LEVELS = 40


def _unit(scores: TaskScores) -> str:
    return "frames" if scores.outcome.kind == "frames" else "clips"


def systems_table(scores: TaskScores) -> Table:
    shown, headline = scores.shown, scores.headline
    present = {metric for choice in scores.choices.values() for metric in scores.of(choice, shown).metrics}
    others = [metric for metric in METRICS if metric in present and metric != headline]
    dev = [headline] * (shown == "test")
    rows = [
        [
            name,
            *(Score(scores.of(choice, "dev").estimate(metric).value) for metric in dev),
            as_score(headline, scores.of(choice, shown).estimate(headline)),
            *(as_score(metric, Estimate(scores.of(choice, shown).estimate(metric).value)) for metric in others),
        ]
        for name, choice in systems.ranked(scores).items()
    ]
    columns = ["system", *(heading(metric, "dev") for metric in dev), heading(headline, shown), *map(heading, others)]
    note = f"In order of dev score, with 95% intervals. Unmarked columns are {shown} scores."
    return Table("systems", "Scores of every system", note, columns, rows, marked=0)


def comparisons_table(scores: TaskScores) -> Table | None:
    def cells(comparison: Comparison | None) -> list[Score | None]:
        return [Score(*comparison.gap, "points"), Score(comparison.p, style="p")] if comparison else [None, None]

    references = {"SVM": scores.against(scores.baseline), "selected": scores.against(scores.selected)}
    if scores.baseline == scores.selected:
        del references["selected"]
    references = {name: tests for name, tests in references.items() if tests}
    rows = [
        [name, *(cell for tests in references.values() for cell in cells(tests.get(choice)))]
        for name, choice in systems.ranked(scores).items()
        if any(choice in tests for tests in references.values())
    ]
    columns = ["system", *(title for name in references for title in (f"against {name}", f"p against {name}"))]
    note = (
        f"Differences in test {METRICS[scores.headline]}, in points, paired by speaker. Each column's p values are "
        f"Holm-corrected; the 95% intervals are not. Neither is given below {FEWEST_SPEAKERS} speakers."
    )
    return Table("comparisons", "Paired tests", note, columns, rows) if references else None


def samplers_table(scores: TaskScores) -> Table | None:
    outcome = scores.outcome
    if len(systems.values_of(outcome, "resample")) < 2:
        return None
    learners, metrics = systems.values_of(outcome, "learner"), ("uar", "accuracy")
    cells: dict[str, dict[str, list[int]]] = {}
    for system in systems.trained(outcome):
        row = cells.setdefault(systems.varied_label(outcome, system, "learner"), {})
        row.setdefault(system.settings["learner"], []).append(scores.choices[system.name][0])

    def cell(members: list[int] | None, metric: str) -> Score | None:
        if not members:
            return None
        best = max(members, key=lambda at: sum(split.dev_score for split in outcome.systems[at].splits))
        return Score(scores.of(scores.choices[outcome.systems[best].name], scores.shown).estimate(metric).value)

    rows = [
        [label, *(cell(row.get(learner), metric) for learner in learners for metric in metrics)]
        for label, row in cells.items()
    ]
    columns = ["resampling", *(heading(metric, learner) for learner in learners for metric in metrics)]
    return Table("samplers", "Sampler by learner", f"Scores on {scores.shown}.", columns, rows)


def recall_table(scores: TaskScores, units: Units) -> Table:
    confusion, classes = scores.of(scores.selected, scores.shown).confusion, scores.outcome.classes
    recalls = scores.bootstrap(units).recalls(units.truth, units.truth == units.predicted)
    mistakes = confusion - np.diag(np.diag(confusion))
    rows = [
        [
            name,
            int(confusion[at].sum()),
            Score(*recalls[at].estimate()) if at in recalls else Score(np.nan),
            classes[mistakes[at].argmax()] if mistakes[at].any() else None,
        ]
        for at, name in enumerate(classes)
    ]
    columns, note = ["class", _unit(scores), "recall %", "most often taken for"], f"Selected system, {scores.shown}."
    return Table("recall", "Recall by class", note, columns, rows, bars=2)


def speakers_table(scores: TaskScores, units: Units) -> Table | None:
    clips = scores.outcome.clips
    if all(clip.speaker is None for clip in clips):
        return None

    def row(part: Units) -> list:
        headline = (
            uaauc(part.truth, part.probabilities) if scores.headline == "uaauc" else uar(part.truth, part.predicted)
        )
        name = clips[part.clips[0]].speaker or clips[part.clips[0]].name
        classes = len(set(part.truth.tolist()))
        return [name, len(part.truth), classes, Score(headline), Score(accuracy(part.truth, part.predicted))]

    rows = sorted(
        map(row, by_level(units, scores.speakers).values()), key=lambda row: np.nan_to_num(row[3].value, nan=2)
    )
    columns = ["speaker", _unit(scores), "classes", heading(scores.headline), heading("accuracy")]
    note = (
        f"Selected system, {scores.shown}, the lowest first. Each score covers only the classes that the speaker has."
    )
    return Table("speakers", "Scores by speaker", note, columns, rows, bars=3, shown_rows=SHOWN_LEVELS)


def _estimate(scores: TaskScores, units: Units, metric: str) -> Score:
    measured = scores.measure(units)
    return as_score(metric, measured[metric].estimate() if metric in measured else Estimate(np.nan))


def groups_table(scores: TaskScores, units: Units) -> Table | None:
    rows = []
    for name in group_names(scores.outcome):
        labels, codes = levels([clip.groups.get(name) for clip in scores.outcome.clips])
        for code, part in by_level(units, codes).items():
            speakers = len(set(scores.speakers[part.clips].tolist()))
            rows.append([name, labels[code], speakers, len(part.truth), _estimate(scores, part, scores.headline)])
    columns = ["column", "group", "speakers", _unit(scores), heading(scores.headline)]
    note = f"Selected system, {scores.shown}. Each score covers only the classes that the group has."
    return Table("groups", "Scores by group", note, columns, rows, bars=4, shown_rows=SHOWN_LEVELS) if rows else None


def no_audio_table(scores: TaskScores) -> Table | None:
    """Its first row is the selected system's, for comparison."""
    names = group_names(scores.outcome)
    if not names:
        return None
    metrics = [scores.headline, *["uar_step1"] * (scores.outcome.kind == "two_steps")]
    selected = scores.of(scores.selected, scores.shown)
    rows = [["the audio (selected)", *(Score(*selected.estimate(metric)) for metric in metrics)]]
    for chosen in [[name] for name in names] + [names] * (len(names) > 1):
        reached = [
            _estimate(scores, without_audio(scores, chosen, metric == "uar_step1"), metric) for metric in metrics
        ]
        rows.append([systems.in_words(chosen), *reached])
    note = (
        "What the table's columns reach alone, by naive Bayes fitted on the clips outside the set scored. "
        "Where they come close to the audio, the system may be hearing them and not the target."
    )
    columns = ["predicted from", *(heading(metric, scores.shown) for metric in metrics)]
    return Table("without_audio", "Scores with no audio", note, columns, rows, bars=1, marked=0)


def splits_table(scores: TaskScores) -> Table:
    outcome, sets = scores.outcome, ("train", "dev", "test")

    def sizes(clips: list[int]) -> list[object]:
        speakers = {outcome.clips[at].speaker for at in clips} - {None}
        return [len(clips), len(speakers) or None]

    rows = [[split.name, *(size for name in sets for size in sizes(getattr(split, name)))] for split in outcome.splits]
    columns = ["split", *(f"{name} {what}" for name in sets for what in ("clips", "speakers"))]
    return Table("splits", "Splits", "", columns, rows, shown_rows=12)


def classes_table(scores: TaskScores) -> Table:
    outcome, amounts = scores.outcome, class_amounts(scores.outcome)
    seconds = amounts if outcome.kind == "frames" else amounts * [[clip.seconds] for clip in outcome.clips]
    rows = []
    for at, name in enumerate(outcome.classes):
        clips = np.flatnonzero(amounts[:, at])
        speakers = {outcome.clips[clip].speaker for clip in clips} - {None}
        rows.append([name, len(clips), len(speakers) or None, Score(seconds[:, at].sum() / 60, style="tenths")])
    return Table("classes", "Classes", "Over the whole corpus.", ["class", "clips", "speakers", "minutes"], rows)


def resampling_table(scores: TaskScores) -> Table | None:
    outcome = scores.outcome
    several = len(systems.values_of(outcome, "features")) > 1
    columns: dict[str, np.ndarray] = {}
    for system in systems.trained(outcome):
        if system.settings["resample"] != "none":
            prefix = f"{system.settings['features']}: " * several
            columns[f"{prefix}before"] = np.mean([split.counts_before for split in system.splits], axis=0)
            columns[prefix + system.settings["resample"]] = np.mean([split.counts_after for split in system.splits], 0)
    rows = [[name, *(round(counts[at]) for counts in columns.values())] for at, name in enumerate(outcome.classes)]
    note = "Training examples before resampling and after each sampler" + ", averaged over folds" * (
        len(outcome.splits) > 1
    )
    return Table("resampling", "Class counts", note + ".", ["class", *columns], rows) if columns else None
