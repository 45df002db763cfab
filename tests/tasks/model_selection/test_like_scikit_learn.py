"""A scorer for an ordinary metric picks what scikit-learn's own picks."""

import numpy as np
import pytest
import sklearn
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    TunedThresholdClassifierCV,
    permutation_test_score,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier

import sk_agreement as ska
from tests.support import close, one_warning

# Both libraries warn of the constant predictions that these searches meet.
pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.UndefinedMetricWarning"
)
RARE = {"pos_label": "ill"}
SCORERS = [
    ("accuracy", metrics.accuracy_score, {}),
    ("balanced_accuracy", metrics.balanced_accuracy_score, {}),
    ("matthews", metrics.matthews_corrcoef, {}),
    ("precision", metrics.precision_score, RARE),
    ("recall", metrics.recall_score, RARE),
    ("f1", metrics.f1_score, RARE),
    ("f1", metrics.f1_score, {"average": "macro", "pos_label": None}),
]
X, ILL = make_classification(120, 4, weights=[0.8], flip_y=0.1, random_state=1)
Y = np.where(ILL, "ill", "well")


def grid_search(scoring):
    grid = {"n_neighbors": [1, 7, 60]}  # The last predicts one class.
    search = GridSearchCV(KNeighborsClassifier(), grid, scoring=scoring, cv=2)
    return search.fit(X, Y).cv_results_["mean_test_score"]


def threshold(scoring):
    tuner = TunedThresholdClassifierCV(
        LogisticRegression(), scoring=scoring, thresholds=12, cv=2
    ).fit(X, Y)
    return tuner.best_threshold_, tuner.best_score_


def elimination(scoring):
    return (
        RFECV(LogisticRegression(), scoring=scoring, cv=2)
        .fit(X, Y)
        .cv_results_["mean_test_score"]
    )


def permutations(scoring):
    score, null, _ = permutation_test_score(
        LogisticRegression(), X, Y, scoring=scoring, cv=2, n_permutations=4
    )
    return score, *null


@pytest.mark.parametrize("search", [grid_search, threshold, elimination, permutations])
@pytest.mark.parametrize(("name", "function", "options"), SCORERS)
def test_the_same_choice(name, function, options, search):
    ours = {key: value for key, value in options.items() if value}
    theirs = search(metrics.make_scorer(function, **options))
    assert search(ska.agreement_scorer(name, **ours)) == close(theirs)


@pytest.mark.parametrize("name", ["pearson", "spearman", "matthews", "cohen"])
def test_a_constant_prediction_scores_zero(name):
    constant = DummyClassifier().fit(X, ILL)
    assert ska.agreement_scorer(name)(constant, X, ILL) == 0


def test_rounding_far_from_the_folds_labels_warns():
    model = Ridge().fit(X, 4 * X[:, 0])
    scorer = ska.agreement_scorer("cohen", weights="linear", round_predictions=True)
    with one_warning(UserWarning, "labels="):
        scorer(model, X, ILL)


@pytest.mark.parametrize(
    "wrap",
    [
        TransformedTargetRegressor,
        lambda model: GridSearchCV(model, {"alpha": [1.0]}, cv=2),
    ],
)
def test_the_classifier_hands_weights_through_a_wrapper(wrap, rng):
    grades, weights = (
        np.digitize(X[:, 0] + rng.normal(size=120), [-1, 1]),
        rng.random(120),
    )
    with sklearn.config_context(enable_metadata_routing=False):
        wrapped, plain = (
            ska.TunedCutpointsClassifierCV(model).fit(X, grades, sample_weight=weights)
            for model in (wrap(Ridge()), Ridge())
        )
    assert wrapped.cutpoints_ == close(plain.cutpoints_)


def test_half_points_and_a_falling_scale(rng):
    grades = np.digitize(X[:, 0] + rng.normal(0, 0.5, 120), [-0.5, 0.5])
    credit = np.array([[1, 0.9, 0], [0.9, 1, 0.1], [0, 0.1, 1]])

    def predicted(y, **options):
        return ska.TunedCutpointsClassifierCV(Ridge(), **options).fit(X, y).predict(X)

    assert predicted(grades / 2) == close(predicted(grades) / 2)
    falling = predicted(grades, weights=np.flip(credit), labels=[2, 1, 0])
    assert falling == close(predicted(grades, weights=credit, labels=[0, 1, 2]))


@pytest.mark.parametrize(
    "model",
    [RidgeClassifier(), OneVsRestClassifier(RidgeClassifier()), KNeighborsClassifier()],
)
@pytest.mark.parametrize(
    ("name", "options", "theirs"),
    [("f1", {"average": "macro"}, "f1_macro"), ("accuracy", {}, "accuracy")],
)
def test_indicator_matrices(model, name, options, theirs):
    tags = (X[:, :3] + X[:, 3:] > 0).astype(int)
    fitted = clone(model).fit(X[:, :3], tags), X[:, :3], tags
    assert ska.agreement_scorer(name, **options)(*fitted) == close(
        metrics.get_scorer(theirs)(*fitted)
    )


def test_rounding_reaches_the_classes_that_are_averaged():
    output, grades = np.array([[0.1], [1], [2], [3.1]]), [1, 1, 2, 2]
    model = Ridge(1e-9).fit(output, output.ravel())
    how = {"average": "micro", "round_predictions": True, "labels": range(4)}
    for scorer in ska.agreement_scorers(["accuracy", "f1"], **how).values():
        assert scorer(model, output, grades) == close(0.5)


@pytest.mark.parametrize("counts", [(14, 46, 74, 51, 15), (21, 63, 9), (9, 11, 80)])
def test_a_constant_regressor_is_rounded(counts):
    grades = np.arange(len(counts)).repeat(counts)
    blank = np.zeros((len(grades), 1))
    model = ska.TunedCutpointsClassifierCV(Ridge()).fit(blank, grades)
    assert set(model.predict(blank)) == {round(grades.mean())}


def test_the_classifier_takes_the_remedy_for_a_far_class():
    grades = np.array([0, 1, 2, 99])[np.digitize(X[:, 0], [-1, 0, 1])]
    model = ska.TunedCutpointsClassifierCV(Ridge())
    with pytest.raises(ValueError, match="missing_values"):
        model.fit(X, grades)
    model.fit(X, ska.RaterMatrix(grades[:, None], missing_values=[]))
    assert model.classes_.tolist() == [0, 1, 2, 99]
