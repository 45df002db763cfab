"""No function ranks backwards: it ranks rightly, or the library asks which way."""

from functools import partial, wraps

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import distance
from sklearn import metrics

import sk_agreement as ska
from tests.support import close, limits


def mean_error(y, p):
    return np.abs(y - p).mean()


@wraps(metrics.mean_squared_error)
def negated(y, p):
    return -metrics.mean_squared_error(y, p)


def cross_entropy_of_logits(y, z):
    return np.mean(np.logaddexp(0, z) - (y > 10) * z)


@pytest.fixture
def contest(rng):
    truth, noise = rng.normal(10, 2, 200), rng.normal(size=(2, 200))
    return truth, {"bad": truth + 2 * noise[0], "good": truth + 0.3 * noise[1]}


@pytest.mark.parametrize(
    "function",
    [
        metrics.r2_score,
        metrics.max_error,
        metrics.mean_gamma_deviance,
        partial(metrics.mean_pinball_loss, alpha=0.9),
        stats.kendalltau,
        stats.pearsonr,
        stats.wasserstein_distance,
        distance.cosine,
    ],
)
def test_the_peers_functions_are_known(function, contest):
    board = ska.compare_models(*contest, metric=function, method=None)
    assert board.column("rank") == [2, 1]


@pytest.mark.parametrize(
    "function", [mean_error, negated, cross_entropy_of_logits, stats.ttest_rel]
)
def test_no_other_direction_is_guessed(function, contest):
    with pytest.raises(ValueError, match="greater_is_better=False for an error"):
        ska.compare_models(*contest, metric=function)
    for is_gain, best in ((True, max), (False, min)):
        board = ska.compare_models(
            *contest, metric=function, greater_is_better=is_gain, method=None
        )
        (first,) = (row.score for row in board.values() if row.rank == 1)
        assert first == best(board.column("score"))


def test_one_model_needs_no_direction():
    truth = np.arange(10.0)
    board = ska.compare_models(truth, {"a": truth + 1}, metric=mean_error, method=None)
    assert board.column("rank") == [1]


def test_a_correlation_s_limits_stop_at_minus_one():
    found = ska.bootstrap_ci(
        stats.kendalltau, range(8), [8, 7, 5, 6, 4, 3, 1, 2], random_state=0
    )
    assert found.ci_lower == close(-1)


def test_limits_follow_a_functions_units():
    truth = np.arange(1.0, 7)
    guess = truth + np.array([0.98, 0.95, 0.9, 0.97, 0.2, 0.93])
    one, ten = (
        ska.bootstrap_ci(mean_error, k * truth, k * guess, random_state=0)
        for k in (1, 10)
    )
    assert one.ci_upper > 1
    assert limits(ten) == close(tuple(10 * np.array(limits(one))))


def test_limits_stop_at_zero_and_at_the_truths_own_score():
    truth, guess = np.arange(12), np.append(1, np.arange(1, 12))
    right = ska.bootstrap_ci(lambda y, p: 100 * np.mean(y == p), truth, guess)
    wrong = ska.bootstrap_ci(lambda y, p: 100 * np.mean(y != p), truth, guess)
    assert (right.ci_upper, wrong.ci_lower) == (100, 0)


def test_an_interval_holds_its_score_under_negative_credit():
    table, weights = [[0, 1]] * 30 + [[1, 1]] * 10, [[1, -1], [-1, 1]]
    found = ska.bootstrap_ci("percent_agreement", table, weights=weights)
    assert -1 < found.ci_lower < found.score == -0.5 < found.ci_upper < 0


def test_one_flag_turns_no_known_metric_round(contest):
    board = ska.compare_models(
        *contest,
        metric=[mean_error, "kendall_tau"],
        greater_is_better=False,
        method=None,
    )
    assert board.column("rank") == [2, 1, 2, 1]
