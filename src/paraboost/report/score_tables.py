"""The section that compares a task's systems."""

from collections.abc import Sequence

from paraboost.core.words import counted, in_words
from paraboost.evaluation.outcome import COVARIATES, VOICE
from paraboost.evaluation.scoring import TaskScores
from paraboost.learners.table import learner
from paraboost.report import score_plots, systems, verdict
from paraboost.report.blocks import Folded, Section
from paraboost.report.systems import as_gap, as_score, heading
from paraboost.report.tables import ResultTable, Score
from paraboost.stats.catalogue import METRICS, in_order
from paraboost.stats.intervals import FEWEST_SPEAKERS
from paraboost.stats.paired import Comparison

DETAIL = ("weighted_f1", "ppv", "npv", "brier", "coverage")  # shown for the selected system; scores.csv has them all
SHOWN_PAIRS = 45


def systems_section(scores: TaskScores, published: Sequence[ResultTable]) -> Section | None:
    if not scores.trained_here:
        return None
    pairs = pairs_table(scores)
    blocks = [
        covariates_table(scores),
        score_plots.scores_plot(scores),
        systems_table(scores),
        *_remarks(scores),
        comparisons_table(scores),
        Folded(pairs.title, [pairs]) if pairs else None,
        samplers_table(scores),
        *published,
    ]
    return Section("Systems", f"The scores and paired tests of {counted(len(scores.names), 'system')}.", blocks)


def _remarks(scores: TaskScores) -> list[str]:
    collapses = {name: verdict.collapse_words(scores, name) for name in scores.names}
    remarks = [f"The system {name} {words}." for name, words in collapses.items() if words]
    trained = systems.trained(scores.outcome)
    if rivals := [system.name for system in trained if learner(system.settings["learner"]).rival]:
        remarks.append(f"Rivals are scored and compared, but never selected: {in_words(rivals)}.")
    if normalised := [system.name for system in trained if system.settings["normalise"] != "none"]:
        remarks.append(f"These are normalised by unlabelled audio, test audio included: {in_words(normalised)}.")
    return [" ".join(remarks)] if remarks else []


def systems_table(scores: TaskScores) -> ResultTable:
    shown, headline = scores.shown, scores.headline
    present = {metric for name in scores.names for metric in scores.of(name, shown).metrics}
    others = [metric for metric in in_order(present) if metric not in (headline, *DETAIL)]
    dev = [headline] if shown == "test" else []
    rows = [
        [
            name,
            *(as_score(metric, scores.of(name, "dev").estimate(metric).value) for metric in dev),
            as_score(headline, scores.of(name, shown).estimate(headline)),
            *(as_score(metric, scores.of(name, shown).estimate(metric).value) for metric in others),
        ]
        for name in systems.ranked(scores)
    ]
    columns = ["system", *(heading(metric, "dev") for metric in dev), heading(headline, shown), *map(heading, others)]
    note = (
        f"In order of dev score, with 95% intervals. Unmarked columns are {shown} scores. Quote the selected system's: "
        "dev scores are optimistic, and so is the best of several test scores."
    )
    return ResultTable("systems", "Scores of every system", note, columns, rows, marked=0)


def _test_cells(scores: TaskScores, metric: str, test: Comparison | None) -> list[Score | None]:
    return [as_gap(scores, metric, test.gap), Score(test.p, style="p")] if test else [None, None]


def _differences(scores: TaskScores) -> str:
    metric = METRICS[scores.headline]
    reading = "where lower is better" if metric.is_error else "in points"
    return f"Differences in test {metric.title}, {reading}, paired by speaker."


def comparisons_table(scores: TaskScores) -> ResultTable | None:
    references = {"SVM": scores.against(scores.baseline), "selected": scores.against(scores.selected)}
    if scores.baseline and scores.same(scores.baseline, scores.selected):
        del references["selected"]
    references = {name: tests for name, tests in references.items() if tests}
    rows = [
        [
            name,
            *(cell for tests in references.values() for cell in _test_cells(scores, scores.headline, tests.get(name))),
        ]
        for name in systems.ranked(scores)
        if any(name in tests for tests in references.values())
    ]
    columns = ["system", *(title for name in references for title in (f"against {name}", f"p against {name}"))]
    note = (
        f"{_differences(scores)} Each column's p values are Holm-corrected; the 95% intervals are not. Neither is "
        f"given below {FEWEST_SPEAKERS} speakers."
    )
    if len(scores.baselines) > 1:
        note += f" The SVM is {scores.baseline}, the strongest of {len(scores.baselines)} on test."
    return ResultTable("comparisons", "Paired tests", note, columns, rows) if references else None


def pairs_table(scores: TaskScores) -> ResultTable | None:
    rows = [
        [*pair, *_test_cells(scores, scores.headline, scores.test(*pair)), Score(corrected.p, style="p")]
        for pair, corrected in scores.all_pairs().items()
    ]
    note = (
        f"{_differences(scores)} Each is the first system's less the second's. Use the plain p for one pair that you "
        "chose before seeing the scores, and otherwise the one that is Holm-corrected for all pairs."
    )
    columns = ["system", "other system", "difference", "p", "corrected p"]
    return ResultTable("pairs", "Every pair of systems", note, columns, rows, shown_rows=SHOWN_PAIRS) if rows else None


def covariates_table(scores: TaskScores) -> ResultTable | None:
    test = verdict.added_by_voice(scores)
    if test is None:
        return None
    added, covariates = scores.scoring.added_metric, in_words(scores.outcome.covariates)
    metrics = list(dict.fromkeys([added, scores.headline]))
    both = "both (selected)" if systems.splits_using(scores, VOICE) else "selected, with no weight on the voice"
    sources = {COVARIATES: f"{covariates} alone", VOICE: "the voice alone", scores.selected: both}
    rows = [
        [
            words,
            *(as_score(metric, scores.of(name, "test").estimate(metric)) for metric in metrics),
            *_test_cells(scores, added, test if name == scores.selected else None),
        ]
        for name, words in sources.items()
        if name in scores.systems
    ]
    columns = ["predicted from", *map(heading, metrics), f"change in {METRICS[added].title}", "p"]
    note = f"Test scores. The change is from {covariates} alone to both, with its paired test."
    return ResultTable("covariates", "What the voice adds", note, columns, rows, marked=len(rows) - 1)


def samplers_table(scores: TaskScores) -> ResultTable | None:
    outcome = scores.outcome
    if len(systems.values_of(outcome, "resample")) < 2:
        return None
    learners = systems.values_of(outcome, "learner")
    metrics = [scores.headline] if METRICS[scores.headline].is_error else ["uar", "accuracy"]
    best: dict[str, dict[str, str]] = {}  # by row and learner: the system with the best dev score
    for name in systems.ranked(scores):
        system = scores.systems[name]
        if not system.is_combination:
            best.setdefault(systems.varied_label(outcome, system, "learner"), {}).setdefault(
                system.settings["learner"], name
            )

    def cell(name: str | None, metric: str) -> Score | None:
        return as_score(metric, scores.of(name, scores.shown).estimate(metric).value) if name else None

    labels = dict.fromkeys(systems.varied_label(outcome, system, "learner") for system in systems.trained(outcome))
    rows = [
        [label, *(cell(best[label].get(one), metric) for one in learners for metric in metrics)] for label in labels
    ]
    columns = ["resampling", *(heading(metric, one) for one in learners for metric in metrics)]
    return ResultTable("samplers", "Sampler by learner", f"Scores on {scores.shown}.", columns, rows)
