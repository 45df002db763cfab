"""Regressors on a scale of categories."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.linear_model import Ridge
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    ShuffleSplit,
    StratifiedKFold,
    cross_val_predict,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import sk_agreement as ska
from tests.support import close, one_warning

Tuned = ska.TunedCutpointsClassifierCV
GRADES = ["fail", "pass", "merit", "top"]


@pytest.fixture
def essays(rng):
    X = rng.normal(size=(200, 3))
    return X, np.digitize(X @ [1, 0.5, 0] + rng.normal(size=200), [-1, 0.3, 1.5])


def kappa(truth, guess, weights, power):
    def distance(a, b):
        return np.abs(a - b) ** power * (a != b)

    by_chance = weights @ distance(truth[:, None], guess) @ weights / weights.sum()
    return 1 - weights @ distance(truth, guess) / by_chance


@pytest.mark.parametrize(
    ("weights", "power"), [(None, 0), ("linear", 1), ("quadratic", 2)]
)
def test_equal_to_a_search_of_every_cut(weights, power, rng):
    labels = np.array([1, 2, 3, 5])
    for _ in range(40):
        truth = np.append(rng.choice(labels, 9, p=rng.dirichlet([0.6] * 4)), [2, 3])
        scores = np.round(rng.choice([-0.2, 0.5]) * truth + rng.normal(size=11))
        importance = np.append(rng.integers(0, 4, 9), [1, 1])
        places = np.append(np.unique(scores), np.inf)
        best = max(
            kappa(truth, labels[np.digitize(scores, cuts)], importance, power)
            for cuts in combinations_with_replacement(places, 3)
        )
        cuts = ska.optimal_cutpoints(
            truth, scores, weights=weights, labels=labels, sample_weight=importance
        )
        assert cuts.shape == (3,)
        assert np.isfinite(cuts).all()
        assert kappa(
            truth, labels[np.digitize(scores, cuts)], importance, power
        ) == close(best)


def test_neighbouring_floats_are_parted():
    scores = [1.0, np.nextafter(1, 2)]
    assert np.digitize(scores, ska.optimal_cutpoints([0, 1], scores)).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("truth", "scores", "message"),
    [
        ([1, 2, 3], [0.1, np.nan, 0.3], "y_score must be finite"),
        ([1, 2, 3], [[0.5, 0.5]] * 3, "expected label"),
        ([1, 2, 3], [0.1, 0.2], "has 2"),
        ([1, 1, 1], [0.1, 0.2, 0.3], "only one class"),
        (GRADES[:3], [0.1, 0.2, 0.3], "from lowest to highest"),
        ([0.11, 0.52, 0.93], [1, 2, 3], "continuous"),
    ],
)
def test_bad_input(truth, scores, message):
    with pytest.raises(ValueError, match=message):
        ska.optimal_cutpoints(truth, scores)


def test_cut_points_come_from_out_of_fold_predictions(essays, rng):
    X, y = essays
    weights = rng.random(200)
    model = Tuned(Ridge()).fit(X, y, sample_weight=weights)
    folds = list(StratifiedKFold().split(X, y))
    scores = cross_val_predict(
        Ridge(), X, y, cv=folds, params={"sample_weight": weights}
    )
    exact = ska.optimal_cutpoints(y, scores, sample_weight=weights)
    shares = np.bincount(y, weights).cumsum()[:-1] / weights.sum()
    matching = np.quantile(scores, shares, weights=weights, method="inverted_cdf")
    assert model.cutpoints_ == close((exact + matching) / 2, 0.01)
    assert model.estimator_.coef_ == close(Ridge().fit(X, y, weights).coef_)
    assert Tuned(Ridge(), cv=ShuffleSplit(random_state=0)).fit(X, y).score(X, y) > 0.4


def test_ordered_text_labels(essays):
    X, y = essays
    expected = np.take(GRADES, Tuned(Ridge()).fit(X, y).predict(X)).tolist()
    text = np.take(GRADES, y)
    ordered = pd.Series(text, dtype=pd.CategoricalDtype(GRADES, ordered=True))
    for model in (
        Tuned(Ridge(), labels=GRADES).fit(X, text),
        Tuned(Ridge()).fit(X, ordered),
    ):
        assert model.classes_.tolist() == GRADES
        assert model.predict(X).tolist() == expected
    assert (
        np.take(
            GRADES, Tuned(Ridge(), labels=[3, 2, 1, 0]).fit(X, y).predict(X)
        ).tolist()
        == expected
    )
    with pytest.raises(ValueError, match="from lowest to highest"):
        Tuned(Ridge()).fit(X, text)


def test_pipelines_searches_and_routing(essays, rng):
    X, y = essays
    weights, groups = rng.random(200), np.arange(200) // 10
    plain = Tuned(Ridge(), cv=GroupKFold(3)).fit(
        X, y, sample_weight=weights, groups=groups
    )
    with sklearn.config_context(enable_metadata_routing=True):
        tuned = Tuned(Ridge().set_fit_request(sample_weight=True), cv=GroupKFold(3))
        scaler = StandardScaler(with_mean=False, with_std=False).set_fit_request(
            sample_weight=False
        )
        scorer = ska.agreement_scorer("cohen", weights="quadratic").set_score_request(
            sample_weight=False
        )
        grid = {"tunedcutpointsclassifiercv__estimator__alpha": [1.0]}
        search = GridSearchCV(
            make_pipeline(scaler, tuned), grid, scoring=scorer, error_score="raise"
        )
        search.fit(X, y, sample_weight=weights, groups=groups)
    assert search.best_estimator_[-1].cutpoints_ == close(plain.cutpoints_)
    with one_warning(UserWarning, "only the cut points"):
        Tuned(make_pipeline(Ridge())).fit(X, y, sample_weight=weights)


def cannot_apply(estimator):
    return {"check_classifiers_classes": "its three text labels have no order"}


@parametrize_with_checks([Tuned(Ridge(), cv=2)], expected_failed_checks=cannot_apply)
@pytest.mark.filterwarnings("ignore:The least populated class")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("weights", [None, "quadratic"])
def test_scorers_round_to_the_nearest_label(weights, essays):
    X, y = essays
    model = Ridge().fit(X, y)
    expected = close(
        cohen_kappa_score(y, np.rint(model.predict(X)).clip(0, 3), weights=weights)
    )
    options = {"weights": weights, "round_predictions": True, "labels": [0, 1, 2, 3]}
    assert ska.agreement_scorer("cohen", **options)(model, X, y) == expected
    assert ska.agreement_scorers(["cohen"], **options)["cohen"](model, X, y) == expected
    with sklearn.config_context(enable_metadata_routing=True):
        assert (
            ska.annotator_scorer("cohen", **options)(model, X, annotations=np.c_[y, y])
            == expected
        )


def test_listed_labels_need_not_be_even_or_in_the_fold():
    model = Ridge(alpha=0).fit([[0], [1]], [0, 1])
    scorer = ska.agreement_scorer(
        "percent_agreement", labels=[10, 5, 2, 1], round_predictions=True
    )
    assert scorer(model, [[-4], [3.4], [3.6], [8]], [1, 2, 5, 5]) == 0.75


@pytest.mark.parametrize("step", [1, 0.5])
@pytest.mark.parametrize(
    "options", [{}, {"listed": True}, {"listed": True, "weights": "quadratic"}]
)
def test_the_error_names_the_option(step, options, essays):
    X, y = essays[0], essays[1] * step
    labels = np.unique(y) if options.get("listed") else None
    with pytest.raises(ValueError, match="round_predictions=True"):
        ska.agreement_scorer("cohen", labels=labels, weights=options.get("weights"))(
            Ridge().fit(X, y), X, y
        )


def test_groups_beside_a_number_of_folds_warn(rng):
    X = rng.normal(size=(60, 1))
    with pytest.warns(UserWarning, match="groups is ignored"):
        ska.TunedCutpointsClassifierCV(Ridge()).fit(X, X[:, 0] > 0, groups=range(60))


@pytest.mark.usefixtures("routing")
def test_score_requests_the_weights_that_fit_does():
    routing = ska.TunedCutpointsClassifierCV(Ridge()).get_metadata_routing()
    assert routing.consumes("score", ["sample_weight"]) == {"sample_weight"}


def test_splits_that_hold_nothing_out():
    with pytest.raises(ValueError, match="holds out no item"):
        ska.TunedCutpointsClassifierCV(Ridge(), cv=[]).fit([[0], [1]], [0, 1])
