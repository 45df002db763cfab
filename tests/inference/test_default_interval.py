"""The default interval's properties, and its constants against other formulas."""

from functools import partial
from itertools import permutations

import numpy as np
import pytest
from scipy import stats

import sk_agreement as ska
from sk_agreement._coefficients.weights import make_distance
from sk_agreement._data.scale import Scale
from tests import naive
from tests.support import close, limits, simulate

MANY = {"n_resamples": 40_000, "random_state": 0, "rater_effects": "fixed"}


@pytest.mark.parametrize(("n_items", "misses"), [(20, 0), (50, 1), (50, 10), (400, 3)])
def test_for_a_share_it_is_jeffreys_interval(n_items, misses):
    table = [[0, 1]] * misses + [[0, 0], [1, 1]] * n_items
    found = ska.bootstrap_ci("percent_agreement", table[:n_items], **MANY)
    hits = n_items - misses
    assert found.ci_lower == pytest.approx(
        stats.beta.ppf(0.025, hits, misses + 0.5), abs=0.004
    )
    if misses:
        assert found.ci_upper == pytest.approx(
            stats.beta.ppf(0.975, hits + 0.5, misses), abs=0.004
        )


@pytest.mark.parametrize("size", [2, 3, 7])
@pytest.mark.parametrize("weights", [None, "linear", "quadratic", "radical"])
def test_coarseness_is_a_step_over_the_mean_distance(size, weights):
    apart = naive.distance(weights, range(size))
    mean = np.mean([apart(*pair) for pair in permutations(range(size), 2)])
    assert make_distance(weights, Scale(np.arange(size))).coarseness() == close(
        apart(0, 1) / mean
    )


@pytest.mark.parametrize(("n_items", "largest"), [(100, 30), (100, 500), (900, 100)])
def test_the_size_of_the_added_error(n_items, largest):
    # Weighted agreement is a mean, here of one error among exact items. Its upper
    # quantile is then that of Gamma(1) * the error + Gamma(1/2) * the added one.
    table = np.c_[[np.linspace(0, 1000, n_items).round()] * 2].T
    table[0, 1] = largest
    found = ska.bootstrap_ci(
        "percent_agreement", table, weights="quadratic", labels=range(1001), **MANY
    )
    rng = np.random.default_rng(0)
    pool = np.subtract(*rng.random((2, 200_000))) ** 2
    seen, extreme = (largest / 1000) ** 2, np.average(pool, weights=pool**2)
    weight = min(3 * seen / extreme, np.sqrt(n_items / (n_items + 400)))
    own, added, rest = rng.gamma([[1], [0.5], [n_items - 1]], size=(3, 200_000))
    errors = (own * seen + added * weight * extreme) / (own + added * weight + rest)
    assert 1 - found.ci_lower == pytest.approx(np.quantile(errors, 0.975), rel=0.05)


def test_a_difference_reaches_only_as_far_as_its_worst_item():
    truth = np.linspace(0, 1000, 100).round()
    worse = np.append(30, truth[1:])
    options = {"weights": "quadratic", "labels": range(1001)} | MANY
    found = ska.bootstrap_difference(
        "percent_agreement", truth, truth, worse, **options
    )
    own, added, rest = np.random.default_rng(0).gamma(
        [[1], [0.5], [99]], size=(3, 200_000)
    )
    assert found.ci_upper == pytest.approx(
        np.quantile((own + added) * 0.03**2 / (own + rest), 0.975), rel=0.05
    )


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        ("cohen", {"weights": "quadratic"}),
        ("cohen", {"weights": "linear"}),
        ("icc", {}),
        ("krippendorff", {"level": "ordinal"}),
        ("kendall", {}),
        ("fleiss", {}),
    ],
)
@pytest.mark.parametrize("top", [5, 10, 11, 40])
def test_a_near_miss_never_raises_the_lower_limit(metric, options, top):
    table = np.c_[[np.arange(40) % top] * 2].T
    limits_seen = []
    for at in range(20):
        found = ska.bootstrap_ci(
            metric,
            table,
            labels=range(top + 1),
            **options,
            **MANY | {"n_resamples": 6000},
        )
        limits_seen.append(1 - found.ci_lower)
        table[2 * at, at % 2] += 1 if table[2 * at, 0] < top - 1 else -1
    # Monte Carlo error moves a limit by about 3% of its distance from 1.
    assert (np.divide(limits_seen[1:], limits_seen[:-1]) > 0.9).all()


def test_no_jump_when_a_tie_breaks_or_the_scale_grows(rng):
    def margins(table):
        score, lower, upper = limits(ska.bootstrap_ci("icc", table, **MANY))
        return score - lower, upper - score

    table = simulate(rng, 60, 2, n_labels=10, accuracy=0.9)
    nudged = table + rng.normal(0, 1e-6, table.shape)
    assert margins(nudged) == pytest.approx(margins(table), rel=0.1)
    longer = np.vstack([table[1:], [11, 11]])
    assert margins(longer) == pytest.approx(margins(table), rel=0.2)


def test_few_clusters_are_wider_than_t_but_not_by_much(rng):
    ratios = []
    for _ in range(30):
        table, groups = simulate(rng, 400, 2), np.arange(400) // 100
        found, plain = (
            f("cohen", table, groups=groups)
            for f in (partial(ska.bootstrap_ci, random_state=0), ska.analytic_ci)
        )
        ratios.append(
            (found.ci_upper - found.ci_lower) / (plain.ci_upper - plain.ci_lower)
        )
    assert 1 < np.median(ratios) < 1.7
