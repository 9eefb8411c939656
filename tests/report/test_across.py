from dataclasses import replace

from simulated_studies import (
    make_usage,
)

from paraboost.evaluation.usage_section import usage_ranking
from paraboost.report.across import overlap_tables


def test_loudness_is_not_shared_with_a_task_whose_level_was_set():
    names = ["loudness_sma3_amean", *(f"mfcc_sma[{order}]_amean" for order in range(1, 10))]
    as_recorded = make_usage(names, ["a", "b"], favourite="loudness")

    def shared(other):
        tables = overlap_tables({"one": usage_ranking(as_recorded), "other": usage_ranking(other)})
        return [row[0] for table in tables if table.name == "most_used_features" for row in table.rows]

    assert shared(as_recorded) == names[:1]
    assert shared(replace(as_recorded, levelled=True)) == []
