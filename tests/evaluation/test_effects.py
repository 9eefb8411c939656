import numpy as np
import pytest
from scipy.stats import spearmanr, ttest_ind

from paraboost.stats.effects import Contrast, FeatureRows, effect, even_sample

SECOND = [Contrast(1, 0)]


def rows_of(values, truth, speakers, classes="ab"):
    return FeatureRows(np.array(values, np.float32)[:, None], np.array(truth), np.array(speakers), list(classes))


def size(rows, contrasts=SECOND):
    return effect(0, rows, rows, contrasts, seed=0).size


def test_cohens_d_by_hand_ignores_missing_values_and_needs_speakers_for_an_interval():
    found = size(rows_of([0, 2, 3, 5, np.nan], [0, 0, 1, 1, 1], range(5)))
    assert found.value == pytest.approx(3 / np.sqrt(2))
    assert np.isnan(found.low)


@pytest.mark.parametrize(("controls", "patients"), [(6, 6), (20, 5)])
def test_cohens_d_is_the_textbooks_with_one_clip_a_speaker(controls, patients):
    random = np.random.default_rng(0)
    first, second = random.normal(0, 1, controls), random.normal(2, 3, patients)
    found = size(rows_of([*first, *second], [0] * controls + [1] * patients, range(controls + patients)))
    from_students_t = ttest_ind(second, first).statistic * np.sqrt(1 / controls + 1 / patients)
    assert found.value == pytest.approx(from_students_t, rel=1e-5)


def test_many_clips_of_few_speakers_are_not_taken_for_few_values():
    truth, speakers = np.arange(4000) % 2, np.arange(4000) // 2000
    values = truth + np.random.default_rng(0).normal(0, 1, 4000)
    assert size(rows_of(values, truth, speakers)).value == pytest.approx(1, abs=0.1)


def test_a_speaker_with_many_clips_counts_once():
    once = size(rows_of([0, 2, 3, 5], [0, 0, 1, 1], range(4)))
    assert size(rows_of([0, 2, 3] + [5] * 50, [0, 0] + [1] * 51, [0, 1, 2] + [3] * 50)).value == pytest.approx(
        once.value
    )


@pytest.mark.parametrize("values", [[0.1] * 12, [np.nan] * 12])
@pytest.mark.parametrize("classes", ["ab", ""])
def test_a_constant_or_missing_feature_has_no_effect(values, classes):
    assert np.isnan(size(rows_of(values, [0, 1] * 6, range(12), classes))).all()


def test_a_numeric_target_gets_spearmans_correlation_and_thirds():
    random = np.random.default_rng(0)
    truth = random.integers(10, size=90).astype(float)
    values = np.exp(-truth + random.normal(0, 2, 90)).astype(np.float32)
    found = effect(0, *[rows_of(values, truth, np.arange(90) // 3, "")] * 2, [], seed=0)
    assert found.size.value == pytest.approx(spearmanr(values, truth).statistic)
    assert found.size.high < 0
    assert found.spreads["lowest third"][2] > found.spreads["middle third"][2] > found.spreads["highest third"][2]


def test_the_class_is_chosen_on_other_rows_than_it_is_measured_on():
    truth, noise = np.arange(60) % 3, np.random.default_rng(0).normal(0, 0.3, 60)
    earlier, later = (rows_of(noise + (truth == high), truth, np.arange(60) // 6, "abc") for high in (2, 0))
    found = effect(0, earlier, later, [Contrast(label, None) for label in range(3)], seed=0)
    assert (found.label, found.other) == ("c", None)
    assert found.size.high < 0


@pytest.mark.parametrize("between_speakers", [True, False])
def test_the_interval_covers_the_truth_though_speakers_differ(between_speakers):
    random, speakers, covered = np.random.default_rng(0), np.arange(12 * 20) // 20, []
    truth = speakers % 2 if between_speakers else np.arange(len(speakers)) % 2
    for _ in range(200):
        values = 0.8 * truth + random.normal(0, 0.8, 12)[speakers] + random.normal(0, 0.6, len(truth))
        found = size(rows_of(values, truth, speakers))
        covered.append(found.low < 0.8 < found.high)
    assert 0.9 <= np.mean(covered) < 1


def test_a_sample_keeps_rare_labels_whole():
    labels = np.repeat([0, 1, 2], [500, 7, 100])
    assert np.bincount(labels[even_sample(labels, 67, seed=0)]).tolist() == [30, 7, 30]
    assert even_sample(labels, 1000, seed=0).tolist() == list(range(607))
