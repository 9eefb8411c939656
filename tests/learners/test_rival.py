import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from toy_training import blobs, fitted, line, margins_of, options_of, training_of

from paraboost import ParaboostError
from paraboost.core.users_code import UsersCode
from paraboost.learners.table import learner, load_learner

OWN = """
import numpy as np

class Nearest:
    def __init__(self, answer=None):
        self.answer = answer
    def fit(self, X, y):
        self.X, self.y = X, y
    def predict(self, X):
        if self.answer == "crash":
            raise KeyError("oops")
        if self.answer is not None:
            return np.full(len(X), self.answer)
        return self.y[np.square(X[:, None] - self.X).sum(axis=2).argmin(axis=1)]

def pipeline(components):
    from sklearn.decomposition import PCA
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.pipeline import make_pipeline
    return make_pipeline(PCA(components), ExtraTreesClassifier(5))
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)  # so that the path is put back afterwards
    (tmp_path / "my_rivals.py").write_text(OWN)
    return lambda name: str(UsersCode.named(f"my_rivals:{name}").beside(tmp_path))


def answers(name, training, values, **options):
    models, stops = fitted(name, training, **options)
    return margins_of(name, models, values, stops)[0, 0]


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_margins_and_bare_answers_all_serve(classes, own):
    (values, labels), (unseen, truth) = (blobs(90, 6, classes, seed, separation=3) for seed in (0, 1))
    values[::9, 2] = unseen[::7, 3] = np.nan
    for name, options in [
        ("sklearn.naive_bayes:GaussianNB", {}),
        ("sklearn.svm:SVC", {"C": "1e1"}),
        ("sklearn.svm:SVC", {"decision_function_shape": "ovo"}),
        (own("Nearest"), {}),
        (own("pipeline"), {"components": 4}),
    ]:
        learner(name).verify(name, options_of(name, **options), regression=False)
        logits = answers(name, training_of(values, labels), unseen, **options)
        assert logits.shape == (90, classes) and np.isfinite(logits).all()
        assert np.mean(logits.argmax(axis=1) == truth) > 0.9


@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}])
def test_classes_are_balanced_once(options):
    values, labels = blobs(200, 3, 3, separation=0.5)
    scaled = (values - values.mean(axis=0)) / values.std(axis=0)
    expected = LogisticRegression(class_weight="balanced").fit(scaled, labels).predict_log_proba(scaled)
    found = answers("sklearn.linear_model:LogisticRegression", training_of(values, labels), values, **options)
    np.testing.assert_allclose(found, expected, atol=1e-2)


def test_an_estimator_that_takes_no_weights_has_its_priors_evened():
    labels = np.repeat([0, 1], [10, 50])
    values = np.tile([[-1.0], [1.0]], (30, 1))
    logits = answers(
        "sklearn.discriminant_analysis:LinearDiscriminantAnalysis", training_of(values, labels), values, solver="lsqr"
    )
    np.testing.assert_allclose(logits[:, 0], logits[:, 1], atol=1e-4)


def test_a_class_outside_the_draw_is_never_the_answer():
    values, labels = blobs(90, 6, 3, separation=3)
    guesses = answers("sklearn.svm:SVC", training_of(values, labels, draws=[np.flatnonzero(labels != 1)]), values)
    np.testing.assert_array_equal(guesses.argmax(axis=1)[labels != 1], labels[labels != 1])
    assert 1 not in guesses.argmax(axis=1)


def test_a_regressor_stays_within_the_training_range():
    values, targets = line(100, 6)
    found = answers("sklearn.linear_model:Ridge", training_of(values, targets), np.vstack([values, 1e3 * values]))
    assert np.abs(found[:100, 0] - targets).mean() < 6
    assert found.max() == np.float32(targets.max())


def test_the_seed_reaches_a_pipelines_parts(own):
    values, labels = blobs(60, 6, 3, separation=0.3)
    first, again, other = (
        answers(own("pipeline"), training_of(values, labels, seeds=[seed]), 1.1 * values, components=3)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("name", "options", "regression", "message"),
    [
        ("nowhere.at_all:Thing", {}, False, "no module 'nowhere.at_all'"),
        ("sklearn.svm:SVM", {}, False, "no function or class 'SVM'"),
        ("sklearn.svm:SVC", {"cost": 1}, False, "unexpected keyword argument 'cost'"),
        ("sklearn.svm:SVC", {"kernel": "round"}, False, "options.sklearn.svm:SVC: The 'kernel' parameter"),
        ("sklearn.svm:SVC", {}, True, "is a classifier; name a regressor"),
        ("sklearn.svm:SVR", {}, False, "is a regressor; name a classifier"),
        ("sklearn.decomposition:PCA", {}, False, "lacks `fit` or `predict`"),
    ],
)
def test_a_mistake_is_named_before_any_work(name, options, regression, message):
    with pytest.raises(ParaboostError, match=message):
        learner(name).verify(name, options_of(name, **options), regression)


def test_an_option_that_only_real_data_suits_passes_the_check(own):
    learner(own("pipeline")).verify(own("pipeline"), options_of(own("pipeline"), components=100), regression=False)


@pytest.mark.parametrize(
    ("answer", "data", "message"),
    [
        ("crash", blobs(9, 2, 2), r"my_rivals.py, line 11"),
        (0.5, blobs(9, 2, 2), "class numbers"),
        (np.nan, line(9, 2), "NaN"),
    ],
)
def test_a_failure_in_the_users_code_is_one_line(own, answer, data, message):
    with pytest.raises(ParaboostError, match=message):
        answers(own("Nearest"), training_of(*data), data[0], answer=answer)


def test_an_edit_changes_the_identity_and_the_words_hold_no_folder(own, tmp_path):
    name = own("Nearest")
    before = learner(name).identity(name)
    (tmp_path / "my_rivals.py").write_text(OWN.replace("argmin", "argmax"))
    assert learner(name).identity(name) not in (before, "")
    assert "the estimator my_rivals:Nearest with answer=1" in learner(name).words(options_of(name, answer=1), False)


def test_a_model_file_cannot_name_one():
    with pytest.raises(ValueError, match="outside paraboost"):
        load_learner("os:system").check({}, 1, 2)
