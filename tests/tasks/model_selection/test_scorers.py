import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    ShuffleSplit,
    TunedThresholdClassifierCV,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sk_agreement as ska
from tests import naive
from tests.support import as_lists, as_long, close, each_metric

X, Y = make_classification(120, 6, n_informative=3, flip_y=0.1, random_state=0)
WEIGHTS = np.linspace(0.1, 3, len(Y))
OURS, THEIRS = (
    partial(ska.agreement_scorer, "cohen"),
    partial(metrics.make_scorer, metrics.cohen_kappa_score),
)
GRID = {"ridgeclassifier__alpha": [1e5, 1]}
FOLDS = KFold(3)


def pipeline():
    return make_pipeline(StandardScaler(), RidgeClassifier())


class Echo(ClassifierMixin, BaseEstimator):
    """Predicts the first column of X."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return [row[0] for row in X]


@pytest.fixture(params=[False, True], ids=["no routing", "routing"])
def either_routing(request):
    with sklearn.config_context(enable_metadata_routing=request.param):
        yield


@pytest.mark.usefixtures("either_routing")
class TestLikeScikitLearnsKappa:
    def test_cross_val_score(self):
        expected = cross_val_score(pipeline(), X, Y, scoring=THEIRS())
        for scorer in (
            OURS(),
            pickle.loads(pickle.dumps(OURS())),
            metrics.make_scorer(ska.cohen_kappa_score),
        ):
            assert cross_val_score(pipeline(), X, Y, scoring=scorer) == close(expected)

    def test_cross_validate(self):
        scoring = ska.agreement_scorers(["cohen", ska.percent_agreement_score])
        found = cross_validate(
            pipeline(),
            X,
            Y,
            scoring=scoring | {"kappa": THEIRS(), "accuracy": "accuracy"},
        )
        assert found["test_cohen"] == close(found["test_kappa"])
        assert found["test_percent_agreement"] == close(found["test_accuracy"])

    def test_parallel_multi_metric_search(self):
        scoring = {"ours": OURS(), "theirs": THEIRS()}
        search = GridSearchCV(
            pipeline(),
            GRID,
            scoring=scoring,
            refit="ours",
            n_jobs=2,
            error_score="raise",
        )
        results = search.fit(X, Y).cv_results_
        assert results["mean_test_ours"] == close(results["mean_test_theirs"])
        assert search.score(X, Y) == close(
            metrics.cohen_kappa_score(Y, search.predict(X))
        )

    @pytest.mark.parametrize("y", [Y, np.array(["ham", "spam"])[Y]])
    def test_tuned_threshold(self, y):
        ours, theirs = (
            TunedThresholdClassifierCV(pipeline(), scoring=s(), thresholds=9).fit(X, y)
            for s in (OURS, THEIRS)
        )
        assert (ours.best_threshold_, ours.best_score_) == close(
            (theirs.best_threshold_, theirs.best_score_)
        )


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize(
    "search",
    [
        partial(TunedThresholdClassifierCV, thresholds=9),
        partial(GridSearchCV, param_grid={"alpha": [1]}, error_score="raise"),
    ],
)
def test_sample_weight_is_routed(search):
    def best(scorer):
        model = RidgeClassifier().set_fit_request(sample_weight=False)
        found = search(model, scoring=scorer.set_score_request(sample_weight=True))
        return found.fit(X, Y, sample_weight=WEIGHTS).best_score_

    assert best(OURS()) == close(best(THEIRS()))


def test_sample_weight_without_routing():
    def best(scorer):
        search = GridSearchCV(RidgeClassifier(), {"alpha": [1]}, scoring=scorer)
        return search.fit(X, Y, sample_weight=WEIGHTS).best_score_

    assert best(OURS()) == close(best(THEIRS()))


@each_metric()
def test_every_metric_is_a_scorer(case, rng):
    truth, guess = case.table(rng, n_raters=2, gaps=0).T
    scorer = ska.agreement_scorer(case.name, **case.options)
    assert scorer(Echo().fit(None, truth), guess[:, None], truth) == close(
        case(truth, guess)
    )


def test_a_regressor_is_scored_on_values():
    model = LinearRegression().fit(X[:, :2], X[:, 2])
    expected = naive.score(
        "concordance", np.c_[X[:, 2], model.predict(X[:, :2])].tolist()
    )
    assert ska.agreement_scorer("concordance")(model, X[:, :2], X[:, 2]) == close(
        expected
    )


def test_a_fold_that_lacks_a_class_keeps_the_scale():
    model = Echo().fit(None, [0, 1, 2])
    assert ska.agreement_scorer("ac1")(
        model, [[0], [1], [1], [0]], [0, 1, 0, 0]
    ) == close(33 / 49)


def test_classes_give_no_order():
    model = Echo().fit(None, ["hi", "lo", "mid"])
    with pytest.raises(ValueError, match="needs an order"):
        ska.agreement_scorer("ac2")(model, [["hi"], ["lo"]], ["hi", "mid"])


@pytest.mark.parametrize(
    ("skip", "options"), [(None, {}), (np.nan, {}), (9, {"labels": [0, 1]})]
)
def test_abstaining_raises(skip, options):
    with pytest.raises(ValueError, match=r"prediction is missing.*1 item"):
        OURS(**options)(Echo().fit(None, [0, 1]), [[0], [1], [skip]], [0, 1, 1])


def test_each_option_goes_to_the_metrics_that_take_it():
    scorers = ska.agreement_scorers(
        ["cohen", "krippendorff", "ac1"], weights="quadratic", level="interval"
    )
    table, model = [[1, 1], [2, 3], [3, 3], [1, 3]], Echo().fit(None, [1, 2, 3])
    found = [
        scorer(model, np.array(table)[:, 1:], np.array(table)[:, 0])
        for scorer in scorers.values()
    ]
    assert found == close(
        [
            naive.score("cohen", table, weights="quadratic"),
            naive.score("krippendorff", table, level="interval"),
            naive.score("ac1", table),
        ]
    )


@pytest.mark.usefixtures("routing")
class TestAnnotatorScorer:
    @pytest.fixture
    def votes(self, rng):
        votes = (
            np.where(rng.random((len(Y), 4)) < 0.8, Y[:, None], 1 - Y[:, None]) * 1.0
        )
        votes[:80, 3] = np.nan  # absent from two folds
        votes[rng.random(len(Y)) < 0.3, 0] = np.nan
        return votes

    def by_hand(self, votes, mass=None):
        return [
            naive.panel_score(
                "krippendorff",
                as_lists(votes[test]),
                pipeline().fit(X[train], Y[train]).predict(X[test]).tolist(),
                [0, 1],
                None if mass is None else mass[test],
            )
            for train, test in FOLDS.split(X)
        ]

    def scores(self, annotations, features=X, scorer=None, cv=FOLDS, **params):
        scorer = scorer or ska.annotator_scorer("krippendorff")
        params |= {} if annotations is None else {"annotations": annotations}
        return cross_val_score(
            pipeline(),
            features,
            Y,
            scoring=scorer,
            cv=cv,
            params=params,
            error_score="raise",
        )

    @pytest.mark.parametrize(
        "make",
        [
            np.asarray,
            as_lists,
            pd.DataFrame,
            partial(pl.DataFrame, orient="row"),
            ska.RaterMatrix,
            lambda v: ska.RaterMatrix.from_long(as_long(v)),
        ],
    )
    def test_containers(self, votes, make):
        assert self.scores(make(votes)) == close(self.by_hand(votes))

    def test_parallel_and_nested_search(self, votes):
        scorer, matrix = ska.annotator_scorer("krippendorff"), ska.RaterMatrix(votes)
        search = GridSearchCV(
            pipeline(), GRID, scoring=scorer, cv=FOLDS, n_jobs=2, error_score="raise"
        )
        search.fit(X, Y, annotations=matrix)
        assert search.cv_results_["mean_test_score"][1] == close(
            np.mean(self.by_hand(votes))
        )
        search.set_params(param_grid={"ridgeclassifier__alpha": [1]}, n_jobs=1)
        nested = cross_val_score(
            search,
            X,
            Y,
            scoring=scorer,
            cv=FOLDS,
            params={"annotations": matrix},
            error_score="raise",
        )
        assert nested == close(self.by_hand(votes))

    def test_requesting_weights_keeps_the_annotations(self, votes):
        scorer = ska.annotator_scorer("krippendorff").set_score_request(
            sample_weight="importance"
        )
        assert self.scores(votes, scorer=scorer, importance=WEIGHTS) == close(
            self.by_hand(votes, WEIGHTS)
        )

    def test_tuned_threshold(self, votes):
        def best(scorer, **params):
            tuned = TunedThresholdClassifierCV(pipeline(), scoring=scorer, thresholds=9)
            return tuned.fit(X, Y, **params).best_score_

        assert best(ska.annotator_scorer("cohen"), annotations=np.c_[Y, Y]) == close(
            best(THEIRS())
        )

    def test_mistakes(self, votes):
        with pytest.raises(ValueError, match=r"no annotations.*annotations=ratings"):
            self.scores(None)
        for wrong in (votes.T, votes[:-1]):
            with pytest.raises(ValueError, match=r"one row per row of X.*transposed"):
                self.scores(wrong)
        with (
            sklearn.config_context(enable_metadata_routing=False),
            pytest.raises(ValueError, match="enable_metadata_routing=True"),
        ):
            ska.annotator_scorer("krippendorff")

    @pytest.mark.parametrize(
        "ids",
        [np.arange(500, 620), np.arange(120), [f"d{at}" for at in range(120)]],
        ids=["numbers", "positions", "text"],
    )
    @pytest.mark.parametrize("make", [pd.DataFrame, ska.RaterMatrix])
    def test_item_ids_must_be_in_the_order_of_x(self, votes, ids, make):
        features, frame = pd.DataFrame(X, index=ids), pd.DataFrame(votes, index=ids)
        assert self.scores(make(frame), features) == close(self.by_hand(votes))
        with pytest.raises(ValueError, match="same order"):
            self.scores(make(frame[::-1]), features)

    def test_a_default_index_is_not_an_id(self, votes):
        matrix, cv = (
            ska.RaterMatrix(votes, items=range(1, 121)),
            ShuffleSplit(3, random_state=0),
        )
        assert self.scores(matrix, pd.DataFrame(X), cv=cv) == close(
            self.scores(votes, cv=cv)
        )


@pytest.mark.usefixtures("routing")
def test_item_order_is_checked_wherever_there_are_ids():
    ids, scorer = [f"d{at}" for at in range(120)], ska.annotator_scorer("cohen")
    backwards = ska.RaterMatrix(np.c_[Y, Y], items=ids[::-1])
    with pytest.raises(ValueError, match="same order"):
        TunedThresholdClassifierCV(pipeline(), scoring=scorer).fit(
            X, pd.Series(Y, ids), annotations=backwards
        )
    features = pd.DataFrame(X[:4], ["d1", "d0", "unknown", "d3"])
    with pytest.raises(ValueError, match="same order"):
        scorer(pipeline().fit(X, Y), features, annotations=backwards[:-5:-1])


@pytest.mark.usefixtures("routing")
def test_weights_follow_the_rows_of_x():
    model, matrix = (
        pipeline().fit(X, Y),
        ska.RaterMatrix(np.c_[Y, Y], items=range(1, 121)),
    )
    found = ska.annotator_scorer("cohen")(
        model, X, annotations=matrix, sample_weight=pd.Series(WEIGHTS)
    )
    assert found == close(
        metrics.cohen_kappa_score(Y, model.predict(X), sample_weight=WEIGHTS)
    )


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize(
    "labels", [np.array([1, 2]), np.array(["no", "yes"]), np.array([-1, 2])]
)
def test_estimators_that_encode_their_classes(labels):
    from sklearn.linear_model import LogisticRegressionCV, RidgeClassifierCV

    y = labels[Y]
    seen = []

    def spy(estimator, X, y):
        seen.extend(estimator.classes_)
        return 0.0

    logistic = partial(LogisticRegressionCV, Cs=[1])
    logistic(scoring=spy).fit(X, y)
    tuners = [RidgeClassifierCV, logistic]
    if set(seen) == set(labels):  # Some versions of scikit-learn do not encode these.
        tuners.remove(logistic)
        ours, theirs = logistic(scoring=OURS(labels=labels)), logistic(scoring=THEIRS())
        (found,), (expected,) = (x.fit(X, y).scores_.values() for x in (ours, theirs))
        assert found == close(expected)

    def unweighted(scorer):  # Some versions of RidgeClassifierCV insist on an answer.
        return scorer.set_score_request(sample_weight=False)

    for tuner in tuners:
        with pytest.raises(ValueError, match=r"encode.*GridSearchCV"):
            tuner(scoring=unweighted(OURS(labels=labels))).fit(X, y)
        scorer = unweighted(ska.annotator_scorer("cohen"))
        with pytest.raises(ValueError, match=r"encode.*GridSearchCV"):
            tuner(scoring=scorer).fit(X, y, annotations=np.c_[y, y])
    with pytest.raises(ValueError, match="two classes as one"):
        RidgeClassifierCV(scoring=unweighted(OURS())).fit(X, y)
    three = np.where(X[:, 0] > 1, 9, Y + 1)
    with pytest.raises(ValueError, match=r"encode the classes as 0, 1"):
        RidgeClassifierCV(scoring=unweighted(OURS(labels=[1, 2, 9]))).fit(X, three)
    ours, theirs = (
        RidgeClassifierCV(scoring=unweighted(s())).fit(X, three) for s in (OURS, THEIRS)
    )
    assert ours.best_score_ == close(theirs.best_score_)


def test_only_the_private_names_that_scikit_learn_reads_are_offered():
    offered = {
        name
        for name in dir(THEIRS())
        if name[:1] == "_" != name[1:2] and hasattr(OURS(), name)
    }
    read = {"_score_func", "_sign", "_kwargs", "_get_metadata_request"}
    # Older versions do not have the last.
    assert offered == read | ({"_accept_sample_weight"} & set(dir(THEIRS())))


@pytest.mark.usefixtures("routing")
def test_permutation_importance_against_annotators():
    from sklearn.inspection import permutation_importance

    model, options = pipeline().fit(X, Y), {"n_repeats": 2, "random_state": 0}
    with pytest.raises(ValueError, match="pass the ratings as y"):
        permutation_importance(model, X, Y, scoring=ska.annotator_scorer("cohen"))
    ours = permutation_importance(model, X, np.c_[Y, Y], scoring=OURS(), **options)
    theirs = permutation_importance(model, X, Y, scoring=THEIRS(), **options)
    assert ours.importances == close(theirs.importances)


def test_an_unshuffled_fold_of_one_unseen_class_is_valid():
    assert OURS()(Echo().fit(None, [1, 2]), [[1], [2], [1]], [0, 0, 0]) == 0
