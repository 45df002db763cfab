"""Intervals over raters and crossed clusters, against the recipes in plain loops."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sk_agreement as ska
from tests import naive
from tests.support import as_lists, close, limits, one_warning, simulate

Z = stats.norm.ppf(0.975)


def jackknife_margin(score_without, n_groups, n_items, groups=None):
    """`score_without(g, weights)` is the score without group g."""
    weights, unit = np.ones(n_items), np.arange(n_items) if groups is None else groups
    scores = [score_without(g, weights) for g in range(n_groups)]
    influences = [
        [
            (score_without(g, weights + 1e-6 * (unit == u)) - scores[g]) / 1e-6
            for u in range(unit.max() + 1)
        ]
        for g in range(n_groups)
    ]
    between, noise = (
        (n_groups - 1) * np.var(scores),
        (n_groups - 1) * np.var(influences, axis=0).sum(),
    )
    return np.sqrt(
        max(stats.t.ppf(0.975, max(n_groups - 1, 2)) ** 2 * between - Z**2 * noise, 0)
    )


def assert_widened(wide, narrow, margin):
    score, lower, upper = narrow
    expected = (
        score - np.hypot(score - lower, margin),
        score + np.hypot(upper - score, margin),
    )
    assert margin > 0.01
    assert wide[1:] == pytest.approx(
        (max(expected[0], -1), min(expected[1], 1)), abs=1e-4
    )


def unequal_raters(rng, n_items, n_raters):
    return simulate(
        rng, n_items, n_raters, n_labels=3, accuracy=np.linspace(0.55, 0.95, n_raters)
    )


@pytest.mark.parametrize("metric", ["fleiss", "conger", "light", "ac1"])
@pytest.mark.parametrize("clustered", [False, True])
def test_new_raters(metric, clustered, rng):
    table, groups = (
        unequal_raters(rng, 24, 4),
        np.arange(24) // 2 if clustered else None,
    )

    def without(rater, weights):
        return naive.score(
            metric, as_lists(np.delete(table, rater, 1)), [1, 2, 3], weights
        )

    fixed, random = (
        ska.bootstrap_ci(metric, table, groups=groups, rater_effects=e, random_state=0)
        for e in ("auto", "random")
    )
    assert_widened(
        limits(random), limits(fixed), jackknife_margin(without, 4, 24, groups)
    )
    assert (fixed.rater_effects, random.rater_effects) == ("fixed", "random")
    assert repr(random).endswith("4 raters, for new raters)")
    assert random.standard_error >= fixed.standard_error


def test_a_model_against_new_annotators(rng):
    table = unequal_raters(rng, 24, 5)
    panel, model = table[:, 1:], table[:, 0].tolist()

    def without(rater, weights):
        rest = as_lists(np.delete(panel, rater, 1))
        pairs = [list(permutations(row, 2)) for row in rest]
        return naive.panel_score(
            "scott", rest, model, [1, 2, 3], weights
        ) - naive.pairs_score("scott", pairs, [1, 2, 3], weights)

    fixed, random = (
        ska.compare_to_annotators(
            panel, model, metric="scott", rater_effects=e, random_state=0
        )
        for e in ("auto", "random")
    )
    narrow, wide = (
        [t["model"][f"difference{part}"] for part in ("", "_ci_lower", "_ci_upper")]
        for t in (fixed, random)
    )
    assert_widened(wide, narrow, jackknife_margin(without, 4, 24))
    assert "these annotators" in fixed.title
    assert "new annotators" in random.title


def test_crossed_clusters(rng):
    groups = np.argwhere(np.ones((12, 4)))
    table = simulate(
        rng, 48, 3, n_labels=3, accuracy=np.linspace(0.4, 1, 4)[groups[:, 1:]]
    )

    def without(system, weights):
        kept = groups[:, 1] != system
        return naive.score("fleiss", as_lists(table[kept]), [1, 2, 3], weights[kept])

    margin = jackknife_margin(without, 4, 48, groups[:, 0])
    narrow = ska.bootstrap_ci("fleiss", table, groups=groups[:, 0], random_state=0)
    for both in (groups, groups[:, ::-1], pd.DataFrame(groups).assign(item=range(48))):
        assert_widened(
            limits(ska.bootstrap_ci("fleiss", table, groups=both, random_state=0)),
            limits(narrow),
            margin,
        )


def test_the_icc_allows_for_raters_biases(rng):
    table = (
        rng.normal(size=(40, 1))
        + rng.normal(0, 0.5, (40, 4))
        + np.array([0, 0.3, 0.6, 1])
    )
    residuals = table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()
    error = (residuals**2).sum() / (39 * 3)
    items, raters = (
        table.mean(1).var(ddof=1) - error / 4,
        table.mean(0).var(ddof=1) - error / 40,
    )
    low, high = items / (items + error + raters * 3 / stats.chi2.ppf([0.025, 0.975], 3))

    def run(effects, form="A,1", **how):
        return ska.bootstrap_ci(
            "icc", table, form=form, rater_effects=effects, random_state=0, **how
        )

    # A textbook bootstrap has no floor, so it shows the biases' part alone.
    score, lower, upper = limits(run("fixed", method="percentile"))
    _, new_lower, new_upper = limits(run("random", method="percentile"))
    assert new_lower <= score - np.hypot(score - lower, score - low) + 1e-12
    assert new_upper >= score + np.hypot(upper - score, high - score) - 1e-12
    _, lower, upper = limits(run("fixed"))
    textbook = ska.analytic_ci("icc", table)
    default = score, min(lower, textbook.ci_lower), max(upper, textbook.ci_upper)
    assert limits(run("auto")) == close(default)
    assert run("auto").rater_effects == "random biases"
    assert limits(run("auto", "A,k")) == close([4 * x / (1 + 3 * x) for x in default])
    # With groups the floor is still that of independent items.
    assert run("auto", groups=np.arange(40) // 2).ci_lower == close(textbook.ci_lower)
    new = ska.analytic_ci("icc", table, rater_effects="random")
    assert new.ci_lower <= textbook.ci_lower
    assert run("auto", "C,1") == run("fixed", "C,1")


@pytest.mark.parametrize(
    "task",
    [
        lambda t, **o: [limits(ska.analytic_ci("fleiss", t, **o))],
        lambda t, **o: [limits(ska.bootstrap_ci("kendall", t, random_state=0, **o))],
        lambda t, **o: [
            limits(ska.bootstrap_ci("icc", t, form="C,1", random_state=0, **o))
        ],
        lambda t, **o: [
            limits(
                ska.bootstrap_difference(
                    "cohen", t[:, 2:], t[:, 0], t[:, 1], random_state=0, **o
                )
            )
        ],
        lambda t, **o: map(
            limits, ska.agreement_report(t, random_state=0, **o).values()
        ),
        lambda t, **o: (
            ska.label_agreement("fleiss", t, random_state=0, **o)
            .to_dataframe()
            .iloc[:, 1:4]
            .to_numpy()
        ),
        lambda t, **o: (
            ska.rater_agreement("cohen", t, random_state=0, **o)
            .to_dataframe()
            .iloc[:, 1:4]
            .to_numpy()
        ),
    ],
)
def test_wherever_there_is_an_interval(task, rng):
    table = unequal_raters(rng, 600, 6)
    fixed, random = (
        np.array(list(task(table, rater_effects=e))) for e in ("fixed", "random")
    )
    assert random[:, 0] == close(fixed[:, 0])
    assert (np.ptp(random, axis=1) > 1.1 * np.ptp(fixed, axis=1)).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda t: ska.bootstrap_ci("icc", t[:, :2], rater_effects="random"),
            "at least 3 raters",
        ),
        (
            lambda t: ska.compare_to_annotators(
                t[:, :2], t[:, 2], rater_effects="random"
            ),
            "at least 3 raters",
        ),
        (
            lambda t: ska.rater_agreement("cohen", t, rater_effects="random"),
            "3 other raters",
        ),
        (
            lambda t: ska.bootstrap_ci(
                "fleiss",
                ska.RaterMatrix.from_counts([[2, 1], [0, 3]]),
                rater_effects="random",
            ),
            "label counts",
        ),
        (
            lambda t: ska.bootstrap_ci("fleiss", t, rater_effects="new"),
            "rater_effects must be one of",
        ),
        (
            lambda t: ska.bootstrap_ci(
                "fleiss", t, groups=np.argwhere(np.ones((30, 2)))
            ),
            "only 2 values",
        ),
        (
            lambda t: ska.bootstrap_ci(
                "fleiss", t, groups=np.argwhere(np.ones((3, 4, 5)))
            ),
            "at most two",
        ),
        (
            lambda t: ska.permutation_test(
                "fleiss", t, groups=np.argwhere(np.ones((12, 5)))
            ),
            "bootstrap_ci",
        ),
    ],
)
def test_what_cannot_describe_a_population(call, message, rng):
    with pytest.raises(ValueError, match=message):
        call(simulate(rng, 60, 3))


def test_clusters_of_one_item_warn(rng):
    with one_warning(UserWarning, "Every cluster in groups holds one item"):
        ska.analytic_ci("cohen", simulate(rng, 30, 2), groups=range(30))
