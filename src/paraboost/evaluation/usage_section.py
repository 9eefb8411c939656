"""The page's section on features, and usage.csv. Known artefacts are in none of its figures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paraboost.core.spreadsheet import write_csv
from paraboost.core.words import counted, in_words
from paraboost.evaluation.blocks import Block, Folded, Heatmap, Plot, ResultTable, Score, Section
from paraboost.evaluation.usage import TOP_FEATURES, Usage
from paraboost.features import terms
from paraboost.features.glossary import DELTA_ORDERS, FUNCTIONAL_FAMILIES, contour
from paraboost.stats.catalogue import METRICS
from paraboost.stats.effects import Effect
from paraboost.stats.metrics import ratio

MOST_FAMILIES = 40
MOST_DESCRIPTORS = 70
MOST_FRAME_FEATURES = 150
DRAWN_FEATURES = 6
SCALE = "as a multiple of the average feature's"
UNCLEAR = "unclear"
_MINOR_WEIGHT = 0.5  # a system with less of the selected model than this does not speak for all of it


def family_grid(usage: Usage) -> Heatmap:
    cells = [(meaning.family, meaning.functional_family) for meaning in usage.meanings]
    return _grid(usage, cells, (terms.FAMILIES, FUNCTIONAL_FAMILIES), MOST_FAMILIES)


def family_plot(grid: Heatmap) -> Plot:
    """The task's heatmap."""
    note = f"The mean importance of a cell's features, deltas included, {SCALE}. Brackets give a row's total share."
    return Plot("usage", "Importance by family", note, "families", grid._asdict())


def values_plot(usage: Usage) -> Plot | None:
    """Features of one family look much the same, so each family's best comes before any family's second."""
    top = list(usage.effects)
    if not top:
        return None
    families = [usage.meaning(feature).family for feature in top]
    drawn = sorted(range(len(top)), key=lambda at: families[:at].count(families[at]))[:DRAWN_FEATURES]
    spreads = [(_label(usage, top[at]), usage.effects[top[at]].spreads) for at in sorted(drawn)]
    rows = "Test" if usage.effects_on_test else "All labelled"
    note = f"{rows} values: the median, the middle half, and the 5th to 95th percentile."
    return Plot("top_feature_values", "The top features' values", note, "spreads", {"spreads": spreads})


def descriptor_plot(usage: Usage) -> Plot | None:
    """Only for a set that takes many functionals of each descriptor: for others it would be a long, sparse list."""
    cells = [(contour(one.descriptor), one.functional or one.functional_family) for one in usage.meanings]
    descriptors, functionals = map(set, zip(*cells, strict=True))
    if descriptors <= {one.family for one in usage.meanings} or 2 * len(set(cells)) < len(descriptors) * len(
        functionals
    ):
        return None
    order = [*DELTA_ORDERS, *(name for members in terms.FUNCTIONALS.values() for name in members)]
    grid = _grid(usage, cells, ([], order), MOST_DESCRIPTORS)
    note = f"Mean importance, {SCALE}. A descriptor and its deltas share a row; white cells hold no feature."
    return Plot("usage_by_descriptor", "Descriptor by functional", note, "descriptors", grid._asdict())


def offset_plot(usage: Usage) -> Plot | None:
    sound = np.flatnonzero([not meaning.artefact for meaning in usage.meanings])
    if not usage.context or not len(sound):
        return None
    note = "How often each feature was used at each frame before or after the one being labelled."
    counts = usage.by_offset(usage.count)
    kept = np.sort(sound[np.argsort(-counts[sound].sum(axis=1), kind="stable")[:MOST_FRAME_FEATURES]])
    numbers = {"names": [usage.names[at] for at in kept], "counts": counts[kept]}
    return Plot("usage_by_offset", "Feature by offset", note, "offsets", numbers)


def _label(usage: Usage, feature: int) -> str:
    return usage.meaning(feature).phrase + (f" at {usage.offset(feature):+d} frames" if usage.context else "")


def _in_order(labels: Sequence[str], preferred: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct labels, the preferred ones first, and each label's place among them."""
    present = dict.fromkeys(labels)
    places = {label: at for at, label in enumerate({name: None for name in preferred if name in present} | present)}
    return list(places), np.array([places[label] for label in labels])


def _grid(
    usage: Usage, cells: list[tuple[str, str]], orders: tuple[Sequence[str], Sequence[str]], most_rows: int
) -> Heatmap:
    # A set of nothing but artefacts is shown as such.
    sound = [at for at, meaning in enumerate(usage.meanings) if not meaning.artefact] or list(range(len(cells)))
    (rows, row_of), (columns, column_of) = map(_in_order, zip(*(cells[at] for at in sound), strict=True), orders)
    totals, sizes = np.zeros((2, len(rows), len(columns)))
    np.add.at(totals, (row_of, column_of), usage.by_offset(usage.importance).sum(axis=1)[sound])
    np.add.at(sizes, (row_of, column_of), 1 / len(cells))
    kept = np.sort(np.argsort(-totals.sum(axis=1), kind="stable")[:most_rows])
    totals, sizes = totals[kept], sizes[kept]
    shares = totals.sum(axis=1)
    return Heatmap([rows[at] for at in kept], columns, ratio(totals, sizes), shares, shares / sizes.sum(axis=1))


def usage_section(usage: Usage | None) -> Section | None:
    """What the explained system listened to. The plot named `usage` is the task's heatmap."""
    if usage is None:
        return None
    grid = family_grid(usage)
    details = [descriptor_plot(usage), offset_plot(usage), _least_used_table(usage)]
    blocks: list[Block] = [
        _summary(usage, grid),
        _top_table(usage),
        values_plot(usage),
        _families_table(usage),
        family_plot(grid),
        Folded("Usage in detail", [block for block in details if block]),
    ]
    return Section("Features", _gist(usage), blocks)


def write_usage(usage: Usage, path: Path) -> None:
    """Write usage.csv: a row for each feature at each offset, the most important first."""

    def rounded(values: np.ndarray) -> list[float | None]:
        return [None if value != value else value for value in values.round(9).tolist()]

    counts, importance, stability = usage.count.tolist(), rounded(usage.importance), rounded(usage.stability)
    (chance,) = rounded(np.array([usage.chance]))

    def row(at: int) -> list[Any]:
        meaning = usage.meaning(at)
        return [
            *(usage.name(at), meaning.descriptor, meaning.functional, usage.offset(at)),
            *(counts[at], importance[at], stability[at], chance),
            *(meaning.family, meaning.functional_family, meaning.phrase, meaning.artefact),
        ]

    header = ["feature", "descriptor", "functional", "offset", "count", "importance", "stability", "chance"]
    write_csv(
        path, [*header, "descriptor_family", "functional_family", "phrase", "artefact"], map(row, usage.ranking())
    )


def direction(effect: Effect) -> str:
    """Which way a feature goes, in words. Without an interval that clears 0, it is not stated."""
    value, low, high = effect.size
    against = "" if effect.other is None else f" than in {effect.other}"
    if not (low > 0 or high < 0):
        return UNCLEAR if effect.label is None else f"{UNCLEAR}, for {effect.label}"
    if effect.label is None:
        return "rises with the target" if value > 0 else "falls as the target rises"
    return f"{'higher' if value > 0 else 'lower'} in {effect.label}{against}"


def _gist(usage: Usage) -> str:
    """The most important feature whose direction is clear, and that is unlikely to have been picked by luck."""
    for feature, effect in usage.effects.items():
        value, low, high = effect.size
        far_from_zero = abs(value) > high - low  # about four standard errors
        if (usage.importance[feature] > usage.chance or far_from_zero) and (low > 0 or high < 0):
            return f"Foremost, {usage.meaning(feature).phrase}: {direction(effect)}."
    return "No single feature stands out clearly."


def _artefacts_share(usage: Usage) -> float:
    is_artefact = np.array([bool(meaning.artefact) for meaning in usage.meanings])
    return float(usage.by_offset(usage.importance)[is_artefact].sum())


def _summary(usage: Usage, grid: Heatmap) -> str:
    leading = [row for row in np.argsort(-grid.means, kind="stable")[:3] if grid.means[row] > 0]
    sentences = [
        f"The system {usage.system} used {np.count_nonzero(usage.count):,} of its {len(usage.count):,} features."
    ]
    if usage.weight is not None and usage.weight < _MINOR_WEIGHT:
        sentences.append(
            f"It makes up {usage.weight:.0%} of the selected model, so this section shows what in the voice goes with "
            "the target, and not all that the selected model hears."
        )
    sentences.append("A feature's importance is its share of the training loss removed.")
    if leading:
        leaders = "; ".join(f"{grid.rows[row]} ({grid.means[row]:.1f})" for row in leading)
        sentences.append(f"Feature for feature, with 1 as the average, the most went to {leaders}.")
    if share := _artefacts_share(usage):
        sentences.append(f"Known artefacts took {share:.1%}, and are left out of all that follows.")
    if usage.levelled:
        sentences.append(
            "Every clip was set to the same level, so nothing here tells how loud a voice was, and features of level "
            "count as artefacts."
        )
    if not np.isnan(usage.chance):
        real, shuffled = usage.passing
        sentences.append(
            f"The chance level is {usage.chance:.2%}, which the top hundredth of a model's features reach when the "
            f"labels are shuffled. Features above it in an average model: {real:,.0f} with the real labels, "
            f"{shuffled:,.0f} with shuffled ones."
        )
        if real <= shuffled:
            sentences.append(
                "Either little was learnt, or many of a few features help alike, since their shares add up to one: the "
                "effect sizes tell which."
            )
    return " ".join(sentences)


def _usage_cells(usage: Usage, feature: int) -> dict[str, Any]:
    importance = usage.importance[feature]
    return ({"offset": usage.offset(feature)} if usage.context else {}) | {
        "count": int(usage.count[feature]),
        "importance %": Score(importance, style="share"),
        "times chance": Score(importance / usage.chance, style="tenths") if usage.chance > 0 else None,
        "stability %": Score(usage.stability[feature]),
    }


def _table(name: str, title: str, note: str, rows: list[dict[str, Any]], **looks: Any) -> ResultTable | None:
    return (
        ResultTable(name, title, note, list(rows[0]), [list(row.values()) for row in rows], **looks) if rows else None
    )


def _top_table(usage: Usage) -> ResultTable | None:
    rows = []
    for feature in usage.top():
        row: dict[str, Any] = {"feature": usage.name(feature), "in words": usage.meaning(feature).phrase}
        if effect := usage.effects.get(feature):
            measure = "Spearman's r" if effect.label is None else "Cohen's d"
            row |= {"direction": direction(effect), measure: Score(*effect.size, style="effect")}
        rows.append(row | _usage_cells(usage, feature))
    note = (
        f"{_effects_note(usage)}Count is over {counted(usage.models, 'model')}, and stability is the share of them in "
        "which the feature beats chance. A feature that goes with the target need not be caused by it."
    )
    return _table("top_features", "The most important features", note, rows)


def _effects_note(usage: Usage) -> str:
    if not usage.effects:
        return ""
    effect = next(iter(usage.effects.values()))
    if effect.label is None:
        size = "The correlation is with the true value"
    else:
        other = "the rest" if effect.other is None else "the other"
        size = f"Cohen's d is the named class's lead over {other}, in standard deviations, speakers weighing the same"
    if usage.effects_on_test:
        clips = "It is measured on the test set, which took no part in picking these features."
    else:
        clips = "It is measured on the clips that picked these features, which flatters it."
    return f"{size}; the 95% interval is over speakers. {clips} "


def _least_used_table(usage: Usage) -> ResultTable | None:
    order = np.lexsort((usage.importance, usage.count)).tolist()
    least = [feature for feature in order if not usage.meaning(feature).artefact][:TOP_FEATURES]
    rows = [{"feature": usage.name(at), "in words": usage.meaning(at).phrase} | _usage_cells(usage, at) for at in least]
    note = f"Never used: {counted(int(np.sum(usage.count == 0)), 'feature')}."
    return _table("least_used_features", "The least used features", note, rows)


def _families_table(usage: Usage) -> ResultTable | None:
    if usage.families is None:
        return None
    metric, together, families, thinned = usage.families
    name, _, style, is_error = METRICS[metric]
    alone, gap_style = (f"{name} alone", "gap") if is_error else (f"{name} alone %", "points")
    rows = [
        {"family": "all together", "features": sum(one.features for one in families), alone: Score(*together, style)}
        | {"lost without it": None}
    ]
    rows += [
        {"family": one.family, "features": one.features, alone: Score(*one.alone, style)}
        | {"lost without it": Score(*one.lost, gap_style)}
        for one in sorted(families, key=lambda one: one.alone.value, reverse=not is_error)
    ]
    model = "ridge regression" if is_error else "linear discriminant analysis with a ridge penalty"
    limits = ["each frame without its neighbours"] if usage.context else []
    limits += ["a sample in which rare classes are kept whole"] if thinned else []
    note = (
        f"Test scores of a {model}, in which the families weigh the same, refitted for each cell. It is not the "
        f"selected model.{f' It sees {in_words(limits)}.' if limits else ''} A family that scores well alone "
        "but is not missed tells what others also tell. Intervals are 95%, over speakers, each on its own."
    )
    title = "Each family alone, and what is lost without it"
    return _table("feature_families", title, note, rows, bars=None if is_error else 2, marked=0)


def usage_ranking(usage: Usage) -> dict[str, list[Any]]:
    """Features from the most used to the least, each summed over its offsets."""
    counts, importance = (usage.by_offset(values).sum(axis=1) for values in (usage.count, usage.importance))
    order = np.lexsort((-importance, -counts))
    return {
        "names": [usage.names[at] for at in order],
        "counts": counts[order].tolist(),
        "phrases": [None if usage.meanings[at].artefact else usage.meanings[at].phrase for at in order],
    }
