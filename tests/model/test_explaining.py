from dataclasses import replace

import numpy as np
import pytest

from paraboost import ParaboostError
from paraboost.features.glossary import describe
from paraboost.tasks.outputs import Cutoffs
from paraboost.training.combining import Blend, Combination, Decider

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("task", ["classes", "stumps", "two_steps", "regression", "patients"])
def test_contributions_add_up_to_the_margin_that_the_probabilities_show(study, model, task):
    explained = model(task).predict(study / "new.csv", explain=True)
    for _, rows in explained.groupby([explained.columns[0], "against", "part"], dropna=False):
        first = rows.iloc[0]
        assert rows.contribution.sum() == pytest.approx(first.margin, abs=1e-4)
        if task == "regression":
            assert first.margin == pytest.approx(first.value, abs=1e-4)
        elif first.against in rows and first[first.against] > 0.01 and (task, first.against) != ("two_steps", "none"):
            assert first.margin == pytest.approx(np.log(first[first.prediction] / first[first.against]), abs=1e-3)
    assert not any(describe(name).artefact for name in explained.name[explained.part == "feature"])


@pytest.mark.parametrize("task", ["stumps", "two_steps", "regression"])
def test_the_features_account_for_all_that_differs_between_clips(study, model, task):
    """The base is what is left of the margin, so this is the check that the parts are right."""
    explained = model(task).predict(study / "new.csv", explain=True)
    bases = explained[explained.name == "base"]
    if task == "regression":  # a value that was clipped to the training range has that in its base
        bases = bases[bases.value.abs() < 3].assign(prediction="any")
    spreads = bases.groupby(["prediction", "against"], dropna=False).contribution.agg(np.ptp)
    assert spreads.max() < 1e-3 < np.ptp(bases.margin)


@pytest.mark.parametrize("by_confidence", [False, True])
def test_a_blend_weighs_its_members_so_that_nothing_is_left_over(study, model, by_confidence):
    """Two copies of a model, one less sure than the other, have bases in the same proportion to their margins."""
    single = model("stumps")
    (member,) = single.members
    (scale,) = member.decision.scales
    timid = replace(
        member, system=replace(member.system, name="timid"), decision=replace(member.decision, scales=(scale / 5,))
    )
    blend = Blend({member.system.name: 0.3, "timid": 0.7}, by_confidence)
    both = replace(single, members=[member, timid], deciders={"selected": Decider(Combination((blend,)), Cutoffs())})
    alone, blended = (one.predict(study / "new.csv", explain=True).query("name == 'base'") for one in (single, both))
    np.testing.assert_allclose(blended.contribution / blended.margin, alone.contribution / alone.margin, atol=1e-3)


def test_loudness_is_a_reason_only_where_the_level_was_left_as_recorded(study, model):
    levelled, as_recorded = (
        model(task).predict(study / "new.csv", explain=True) for task in ("two_steps", "regression")
    )
    families = {describe(name).family for name in levelled.name}
    assert not families & {"loudness", "loudness change"}
    assert "loudness" in set(as_recorded.name[as_recorded.part == "family"])


def test_a_model_of_frames_says_that_it_cannot_be_explained(study, model):
    with pytest.raises(ParaboostError, match="no sum over features"):
        model("events").predict(study / "new.csv", explain=True)
