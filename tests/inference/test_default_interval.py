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
    assert make_distance(weights, Scale(np.arange(size))).coarseness(
        np.arange(size)
    ) == close(apart(0, 1) / mean)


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


def plain_limits(x, y):
    """The percentile bootstrap of quadratic kappa."""
    rows = np.random.default_rng(1).integers(len(x), size=(2000, len(x)))
    a, b = x[rows], y[rows]
    by_chance = a.var(1) + b.var(1) + (a.mean(1) - b.mean(1)) ** 2
    return np.quantile(1 - ((a - b) ** 2).mean(1) / by_chance, [0.025, 0.975])


def test_labels_that_nobody_used_do_not_lift_the_upper_limit(rng):
    x, y = np.rint(rng.normal(7.5, 0.8, (2, 100))).clip(6, 9)
    declared, seen = (
        ska.bootstrap_ci("cohen", x, y, weights="quadratic", labels=labels, **MANY)
        for labels in (range(1, 11), None)
    )
    assert declared.ci_upper == pytest.approx(seen.ci_upper, abs=0.003)
    assert declared.ci_upper < plain_limits(x, y)[1] + 0.1
    # A slip could still land on them.
    assert declared.ci_lower < seen.ci_lower


@pytest.mark.parametrize("with_gold", [False, True])
def test_a_raters_row_takes_only_the_labels_of_their_items(with_gold, rng):
    table = np.full((400, 6), np.nan)
    table[:200, :3] = rng.integers(3, size=(200, 3))
    table[200:, 3:] = rng.integers(12, size=(200, 3))
    gold = np.append(rng.integers(3, size=200), rng.integers(12, size=200))
    row = ska.rater_agreement(
        "cohen", table, gold=gold if with_gold else None, weights="quadratic", **MANY
    )[0]
    others = gold[:200] if with_gold else table[:200, 1:3]
    alone = ska.bootstrap_ci(
        "cohen", others, table[:200, 0], weights="quadratic", **MANY
    )
    assert limits(row) == pytest.approx(limits(alone), abs=0.004)


def test_a_clustered_difference_is_about_as_wide_as_t_on_the_clusters(rng):
    ratios, groups = [], np.arange(1000) // 50
    for _ in range(20):
        truth = rng.integers(3, size=1000)
        a, b = (np.where(rng.random(1000) < x, 3, truth) for x in (0.02, 0.04))
        found = ska.bootstrap_difference(
            "accuracy", truth, a, b, groups=groups, random_state=0
        )
        by_cluster = (1.0 * (a == truth) - (b == truth)).reshape(20, 50).mean(axis=1)
        plain = stats.ttest_1samp(by_cluster, 0).confidence_interval()
        ratios.append((found.ci_upper - found.ci_lower) / np.ptp(plain))
    assert 1 <= np.median(ratios) < 1.15
