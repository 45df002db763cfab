"""Paired differences and permutation tests."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

import sk_agreement as ska
from sk_agreement._inference import permutation
from tests import naive
from tests.support import as_lists, close, each_metric, limits, simulate


@each_metric()
def test_a_difference_is_a_minus_b(case, rng):
    *panel, a, b = simulate(rng, 40, 5).T
    for truth in [panel[0], np.transpose(panel)][: 1 + case.takes_panel]:
        found = ska.bootstrap_difference(
            case.name, truth, a, b, n_resamples=100, **case.options
        )
        assert found.score == close(case(truth, a) - case(truth, b))
        assert found.ci_lower < found.score < found.ci_upper


def test_a_difference_is_paired(rng):
    truth, a = simulate(rng, 400, 2).T
    b = np.append(truth[:4] % 5 + 1, a[4:])
    paired = ska.bootstrap_difference("cohen", truth, a, b, random_state=0)
    assert paired.standard_error < ska.analytic_ci("cohen", truth, a).standard_error / 3
    same = ska.bootstrap_difference("cohen", truth, a, a, random_state=0)
    assert same.ci_lower < 0 == same.score < same.ci_upper
    assert same.pvalue == 1


@pytest.mark.parametrize("method", ["bayesian", "studentized", "percentile", "bca"])
@pytest.mark.parametrize("groups", [None, np.arange(120) // 10])
def test_the_pvalue_is_where_the_interval_reaches_zero(method, groups, rng):
    truth, a, b = simulate(rng, 120, 3).T
    b[:15] = 1

    def run(level):
        return ska.bootstrap_difference(
            "cohen",
            truth,
            a,
            b,
            method=method,
            groups=groups,
            confidence_level=level,
            random_state=0,
        )

    pvalue = run(0.95).pvalue
    assert np.prod(limits(run(1 - pvalue * 1.01))[1:]) > 0
    assert np.prod(limits(run(1 - pvalue * 0.99))[1:]) <= 0


def test_pvalues_are_never_zero():
    truth = np.arange(200) % 2
    assert (
        ska.bootstrap_difference(
            "cohen", truth, truth, 1 - truth, n_resamples=99
        ).pvalue
        == 0.01
    )
    assert ska.permutation_test("cohen", truth, truth, n_resamples=99).pvalue == 0.01


def test_missing_predictions():
    truth, a, b = [0, 1, 0, 1, None], [0, 1, 1, 1, None], [0, 0, 0, None, 1]
    with pytest.raises(ValueError, match=r"y_pred_b is missing for 1 item: 3.*drop"):
        ska.bootstrap_difference("cohen", truth, a, b)
    found = ska.bootstrap_difference("cohen", truth, a, b, missing="drop")
    assert (found.score, found.n_items) == close((0.4 - 0, 3))


@pytest.mark.parametrize("test", ["difference", "permutation"])
def test_the_level_holds_under_the_null(test, rng):
    def pvalue():
        if test == "difference":
            return ska.bootstrap_difference(
                "cohen", *simulate(rng, 80, 3).T, n_resamples=400, random_state=rng
            ).pvalue
        return ska.permutation_test(
            "fleiss",
            simulate(rng, 30, 3, 0.2, accuracy=0),
            n_resamples=99,
            random_state=rng,
        ).pvalue

    rejected = sum(pvalue() <= 0.05 for _ in range(600))
    assert 10 <= rejected <= stats.binom.ppf(0.99, 600, 0.05)


@each_metric()
def test_the_null_distribution_holds_every_shuffle_and_nothing_else(case):
    first, second = [1, 2, 4, 4, 2], [1, 4, 2, 4, None]
    exact = [
        naive.score(
            case.name,
            [*map(list, zip(first, [*order, None], strict=True))],
            **case.options,
        )
        for order in permutations(second[:4])
    ]
    if case.name in ("fleiss", "conger", "ac1", "ac2"):
        # The first rater's lone rating counts, so it is shuffled too.
        exact = [
            naive.score(
                case.name, [*map(list, zip(order, second, strict=True))], **case.options
            )
            for order in permutations(first)
        ]
    exact = np.array(exact)
    exact = exact[~np.isnan(exact)]
    found = ska.permutation_test(
        case.name, first, second, n_resamples=1500, random_state=0, **case.options
    )
    null = found.null_distribution[~np.isnan(found.null_distribution)]
    assert set(null.round(8)) == set(exact.round(8))
    assert found.pvalue == pytest.approx(np.mean(exact >= found.score - 1e-9), abs=0.04)


def test_two_by_two_is_fishers_exact_test():
    table = [[300, 260], [200, 215]]
    found = ska.permutation_test(
        "cohen", ska.RaterMatrix.from_confusion_matrix(table), random_state=0
    )
    assert found.pvalue == pytest.approx(
        stats.fisher_exact(table, alternative="greater").pvalue, abs=0.008
    )


@each_metric(lambda case: not case.options)
@pytest.mark.parametrize("panel", [False, True])
def test_dealing_counts_is_shuffling(case, panel, rng, monkeypatch):
    table = case.table(rng, 150, 3, n_labels=3)
    second = rng.integers(1, 4, 150) if panel else None

    def null():
        return ska.permutation_test(
            case.name, table, second, n_resamples=800, random_state=0
        ).null_distribution.round(9)

    with monkeypatch.context() as patch:
        patch.setattr(permutation, "_shuffler", None)
        dealt = null()
    monkeypatch.setattr(permutation, "_MOST_DEALT_PATTERNS", 0)
    assert stats.ks_2samp(dealt, null(), method="asymp").pvalue > 0.001


def test_only_predictions_are_shuffled_beside_a_panel():
    panel, prediction = [[0, 0, 0], [1, 1, 1], [0, 0, 1]], [0, 1, 1]
    exact = {
        round(naive.panel_score("scott", panel, p, [0, 1]), 9)
        for p in permutations(prediction)
    }
    found = ska.permutation_test(
        "scott", panel, prediction, n_resamples=200, random_state=0
    )
    assert set(found.null_distribution.round(9)) == exact


def test_a_sparse_crowd_keeps_each_raters_labels(rng):
    table = simulate(rng, 40, 12, gaps=0.75)
    table = np.where(np.isnan(table), np.nan, np.arange(12) % 3)
    item, rater = np.nonzero(~np.isnan(table))
    crowd = ska.RaterMatrix.from_long(
        {"item": item, "rater": rater, "rating": table[item, rater]}
    )
    found = ska.permutation_test("conger", crowd, n_resamples=20)
    assert found.null_distribution == close(
        np.full(20, naive.score("conger", as_lists(table)))
    )
    assert found.pvalue == 1
