"""The seats' intervals, against plain loops that resample or leave out items."""

from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import sk_agreement as ska
from sk_agreement._inference import bootstrap
from tests.laws.thresholds import forced
from tests.support import close, simulate
from tests.tasks.compare.test_seats import in_each_seat, scores_of


def with_gaps(rng, n_items, n_raters, **options):
    table = simulate(rng, n_items, n_raters + 1, **options)
    model, table = table[:, 0], table[:, 1:]
    # The first two rate everything, so that every item counts.
    turn = rng.random((n_items, n_raters - 2)).argsort(axis=0)
    table[:, 2:][turn < 0.55 * n_items] = np.nan
    return table, model


def mean_error(first, second):
    return np.abs(first - second).mean()


def test_a_function_s_interval_is_that_of_a_resampling_loop(rng):
    table, model = with_gaps(rng, 100, 3)

    def difference(rows):
        return np.subtract(*in_each_seat(mean_error, table[rows], model[rows]))

    drawn = [difference(rows) for rows in rng.integers(100, size=(2000, 100))]
    expected = np.quantile(drawn, [0.025, 0.975])
    row = ska.compare_to_annotators(
        table, model, metric=mean_error, method="percentile", random_state=0
    )["model"]
    found = row.difference_ci_lower, row.difference_ci_upper
    assert found == pytest.approx(tuple(expected), abs=0.05 * np.ptp(expected))


JACKKNIVES = [
    ("f1", {"average": "macro"}, partial(metrics.f1_score, average="macro")),
    ("cohen", {}, metrics.cohen_kappa_score),
    ("pearson", {}, stats.pearsonr),
    ("spearman", {}, stats.spearmanr),
    ("kendall_tau", {}, stats.kendalltau),
]


@pytest.mark.parametrize("seats_at_once", [50, 10**6])
@pytest.mark.parametrize("cluster_size", [1, 2])
@pytest.mark.parametrize(
    ("metric", "options", "peer"), JACKKNIVES, ids=[each[0] for each in JACKKNIVES]
)
def test_the_jackknife_is_that_of_a_loop(
    metric, options, peer, cluster_size, seats_at_once, rng, monkeypatch
):
    table, model = with_gaps(rng, 40, 3, n_labels=4)
    unit, seen, real = np.arange(40) // cluster_size, [], bootstrap.or_jackknife

    def spy(interval, left_out, counts, biased):
        seen.append(np.sort(left_out.repeat(counts.astype(int))))
        return real(interval, left_out, counts, biased)

    monkeypatch.setattr(bootstrap, "or_jackknife", spy)
    with forced({"seats._SEATS_AT_ONCE": seats_at_once}):
        groups = unit if cluster_size > 1 else None
        ska.compare_to_annotators(table, model, metric=metric, groups=groups, **options)
    score, human = np.transpose(
        [in_each_seat(peer, table[unit != x], model[unit != x]) for x in set(unit)]
    )
    assert seen[0] == close(np.sort(score))
    assert seen[1] == close(np.sort(score - human))


def test_each_pair_s_score_rests_on_its_own_number_of_items(rng):
    def icc(first, second):
        """McGraw and Wong's ICC(A,1), whose correction for size is large here."""
        x = np.c_[first, second]
        items, raters = 2 * x.mean(1).var(ddof=1), len(x) * x.mean(0).var(ddof=1)
        error = (first - second).var(ddof=1) / 2
        return (items - error) / (items + error + 2 * (raters - error) / len(x))

    table, model = with_gaps(rng, 40, 3)
    assert scores_of(table, model, "icc") == close(in_each_seat(icc, table, model))


def test_a_pair_that_shares_most_of_a_small_study_is_not_thin():
    table = np.array([[1, 2, 3, 4, 5, 6, 7, 8], [2, 1, 3, 5, 4, 6, 8, 7.0]] * 2).T
    table[0, 2] = table[1, 3] = np.nan
    model = np.array([1, 3, 2, 4, 6, 5, 7, 8])
    expected = in_each_seat(stats.pearsonr, table, model)
    assert scores_of(table, model, "pearson") == close(expected)


def test_a_large_pair_s_jackknife_follows_its_tangent(rng):
    table, model = with_gaps(rng, 600, 3)
    model = model + rng.random(600)

    def found(most):
        names = "_MOST_TOTALS_LEFT_OUT", "_MOST_WORK_LEFT_OUT"
        with forced({f"pair_batches.{name}": most for name in names}):
            (row,) = ska.compare_to_annotators(
                table, model, metric="spearman", random_state=0
            ).values()
        return row.ci_lower, row.ci_upper, row.difference_ci_lower

    assert found(0) == pytest.approx(found(10**9), abs=0.003)


@pytest.mark.parametrize(
    ("gaps", "method"), [(0, "bayesian"), (1, "bayesian+jackknife")]
)
def test_only_small_pairs_cost_kappa_a_jackknife(gaps, method, rng):
    table = simulate(rng, 200, 4)
    table[: 150 * gaps, 1] = np.nan
    found = ska.compare_to_annotators(table[:, 1:], table[:, 0], metric="cohen")
    assert found._estimates[0].method == method
