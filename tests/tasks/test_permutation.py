"""Permutation tests."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

import sk_agreement as ska
from sk_agreement._tasks import dealing, shuffling
from tests import naive
from tests.support import SHROUT_FLEISS, as_lists, close, each_metric, simulate


@each_metric(lambda case: case.needs_raters)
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
    if "chance_from" in case.options or case.name == "icc":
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
        patch.setattr(shuffling.Shuffler, "permuter", None)
        dealt = null()
    monkeypatch.setattr(dealing, "_MOST_DEALT_PATTERNS", 0)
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


@each_metric(lambda case: not case.needs_raters)
def test_pooled_coefficients_shuffle_across_raters(case):
    def table(x):
        return [[x[0], x[1], x[2]], [x[3], None, x[4]], [None, x[5], x[6]]]

    ratings = [1, 1, 2, 4, 4, 2, 2]
    exact = np.array(
        [
            naive.score(case.name, table(x), **case.options)
            for x in set(permutations(ratings))
        ]
    )
    exact = exact[~np.isnan(exact)]
    counts = ska.RaterMatrix.from_counts(
        [[2, 1, 0], [0, 0, 2], [0, 2, 0]], labels=[1, 2, 4]
    )
    for data in (table(ratings), counts):
        found = ska.permutation_test(
            case.name, data, n_resamples=3000, random_state=0, **case.options
        )
        null = found.null_distribution[~np.isnan(found.null_distribution)]
        assert set(null.round(8)) == set(exact.round(8))
        assert found.pvalue == pytest.approx(
            np.mean(exact >= found.score - 1e-9), abs=0.02
        )


def test_a_constant_bias_is_not_agreement(rng):
    first = rng.normal(size=40)
    options = {"level": "interval", "random_state": 0, "n_resamples": 500}
    for data in ((first, first + 5), (np.c_[first, first], first + 5)):
        found = ska.permutation_test("krippendorff", *data, **options)
        assert found.score < -0.5
        assert found.pvalue > 0.9


def test_the_one_way_icc_is_near_its_f_test():
    table = SHROUT_FLEISS
    found = ska.permutation_test("icc", table, form="1,1", random_state=0)
    assert found.pvalue == pytest.approx(stats.f_oneway(*table).pvalue, abs=0.02)


def test_a_fitted_coefficient_is_fitted_to_each_shuffle(rng):
    table = simulate(rng, 30, 4, 0.2, accuracy=0) + np.array([0, 5, 10, 0])
    null = ska.permutation_test(
        "icc", table, form="C,1", n_resamples=300, random_state=0
    ).null_distribution
    assert abs(null.mean()) < 3 * stats.sem(null)


@pytest.mark.parametrize("metric", ["cohen", "krippendorff"])
@pytest.mark.parametrize("unequal", [False, True])
def test_clusters_move_together(metric, unequal, rng):
    def rejects(link, clustered=True):
        groups = np.arange(16).repeat(rng.integers(2, 20, 16) if unequal else 10)
        habits = rng.normal(size=(16, 2)) + link * rng.normal(size=(16, 1))
        table = (habits[groups] + rng.normal(0, 0.5, (len(groups), 2)) > 0) * 1
        clusters = {"groups": groups} if clustered else {}
        return (
            ska.permutation_test(
                metric, table, n_resamples=99, random_state=rng, **clusters
            ).pvalue
            <= 0.05
        )

    assert np.mean([rejects(0) for _ in range(300)]) <= 0.08
    assert np.mean([rejects(0, False) for _ in range(400)]) > 0.08
    assert np.mean([rejects(4) for _ in range(30)]) > 0.7


def test_the_default_takes_fewer_shuffles_of_a_large_table_and_all_are_real(rng):
    small, large = simulate(rng, 20, 2), simulate(rng, 40_000, 2, n_labels=400)
    assert ska.permutation_test("cohen", small).n_resamples == 9999
    found = ska.permutation_test("accuracy", *large.T)
    assert 199 <= found.n_resamples == len(found.null_distribution) < 9999
    hits = 40_000 * found.null_distribution
    assert hits == close(hits.round(), 1e-6)
