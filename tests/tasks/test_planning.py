"""How many items a study needs."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sk_agreement as ska
from tests.inference.test_intervals import measurements
from tests.support import limits, simulate


def test_required_items_reach_the_width(rng):
    pilot = simulate(rng, 50, 2, n_labels=2)
    needed = ska.required_items("cohen", pilot, width=0.1, random_state=0)
    error = ska.analytic_ci("cohen", pilot).standard_error
    assert needed == pytest.approx(49 * (2 * 1.96 * error / 0.1) ** 2, rel=0.15)
    half_empty = np.vstack([pilot, np.full((50, 2), np.nan)])
    assert (
        ska.required_items("cohen", half_empty, width=0.1, random_state=0) == 2 * needed
    )
    in_pairs = ska.required_items(
        "cohen",
        pilot.repeat(2, 0),
        groups=np.arange(100) // 2,
        width=0.1,
        random_state=0,
    )
    assert in_pairs == pytest.approx(2 * needed, rel=0.2)
    assert 2 <= ska.required_items("cohen", pilot, width=0.9, random_state=0) < 50


def test_required_items_from_a_perfect_pilot():
    needed = ska.required_items(
        "percent_agreement", [[0, 0], [1, 1]] * 10, width=0.01, random_state=0
    )
    # With no disagreement in n items, Jeffreys' limit is about 2.5 / n.
    assert needed == pytest.approx(stats.gamma.ppf(0.975, 0.5) / 0.01, rel=0.2)


def test_required_items_on_a_fine_scale(rng):
    pilot = measurements(rng, 60)
    needed = ska.required_items("concordance", pilot, width=0.03, random_state=0)
    study = ska.bootstrap_ci(
        "concordance", np.tile(pilot, (needed // 60, 1)), random_state=1
    )
    assert study.ci_upper - study.ci_lower == pytest.approx(0.03, rel=0.07)


def yes_or_no(rng, n_items, kappa, share):
    """Two raters, drawn from the cross table that has this kappa and prevalence."""
    split = share * (1 - share) * (1 - kappa)
    cells = rng.choice(4, n_items, p=[1 - share - split, split, split, share - split])
    return np.c_[np.divmod(cells, 2)]


def means_of_three(rng, n_items):
    """The mean of the three has a reliability of 0.9."""
    return rng.normal(size=(n_items, 1)) + rng.normal(size=(n_items, 3)) / np.sqrt(3)


@pytest.mark.parametrize(
    ("metric", "options", "plan", "study"),
    [
        (
            "cohen",
            {},
            {"expected": 0.7, "prevalence": 0.15},
            lambda rng, n: yes_or_no(rng, n, 0.7, 0.15),
        ),
        (
            "percent_agreement",
            {},
            {"expected": 0.8, "prevalence": {"no": 0.5, "yes": 0.5}},
            lambda rng, n: yes_or_no(rng, n, 0.6, 0.5),
        ),
        ("icc", {"form": "A,k"}, {"expected": 0.9, "n_raters": 3}, means_of_three),
    ],
)
def test_a_study_planned_without_a_pilot_is_as_narrow(
    metric, options, plan, study, rng
):
    options = options | {"n_resamples": 500, "random_state": rng}
    size = ska.required_items(metric, width=0.15, **plan, **options)
    found = [ska.bootstrap_ci(metric, study(rng, size), **options) for _ in range(120)]
    assert np.median([x.ci_upper - x.ci_lower for x in found]) == pytest.approx(
        0.15, rel=0.1
    )


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({}, "expected must be"),
        ({"expected": 0.7}, "Pass prevalence"),
        ({"expected": 70, "prevalence": 0.2}, "below 1"),
        ({"expected": 0.7, "prevalence": 20}, "prevalence must be"),
        ({"expected": 0.7, "prevalence": [0.5, 0.2]}, "sum to 1"),
        ({"expected": 0.7, "prevalence": 0.2, "n_raters": 3}, "Conger"),
        ({"expected": 0.7, "pilot": [[0, 0], [1, 1]]}, "Pass either"),
    ],
)
def test_a_plan_must_be_complete(plan, message):
    with pytest.raises(ValueError, match=message):
        ska.required_items("cohen", width=0.2, **plan)


def test_an_analytic_plan_is_near_bonetts():
    # Bonett (2002), for an ICC of 0.8 from three raters, within a width of 0.2.
    bonett = 8 * 1.96**2 * (0.2 * 2.6) ** 2 / (3 * 2 * 0.2**2) + 1
    found = ska.required_items(
        "icc",
        width=0.2,
        expected=0.8,
        n_raters=3,
        form="1,1",
        method="analytic",
        random_state=0,
    )
    assert bonett <= found <= 1.12 * bonett


@pytest.mark.parametrize(
    ("metric", "options"),
    [("cohen", {"weights": "quadratic"}), ("krippendorff", {"level": "ordinal"})],
)
def test_graders_who_miss_by_near_steps(metric, options, rng):
    shares = np.array([0.1, 0.2, 0.4, 0.2, 0.1])
    cuts = stats.norm.ppf(shares.cumsum()[:-1])

    def study(n_items):
        latent = rng.multivariate_normal([0, 0], [[1, 0.77], [0.77, 1]], n_items)
        return ska.bootstrap_ci(metric, cuts.searchsorted(latent), **options)

    expected = study(200_000).score
    n_items = ska.required_items(
        metric,
        width=0.2,
        expected=expected,
        prevalence=shares,
        random_state=0,
        **options,
    )
    widths = [np.ptp(limits(study(n_items))) for _ in range(60)]
    assert np.median(widths) == pytest.approx(0.2, rel=0.07)


def test_the_order_of_value_counts_is_not_the_scale():
    grades = ["low", "mid", "high"]
    ratings = pd.Series(np.repeat(grades, [10, 70, 20]))
    ordered = ratings.astype(pd.CategoricalDtype(grades, ordered=True))

    def plan(prevalence, **options):
        return ska.required_items(
            "cohen",
            weights="quadratic",
            width=0.3,
            expected=0.7,
            prevalence=prevalence,
            random_state=0,
            **options,
        )

    with pytest.raises(ValueError, match=r"Pass labels=\[...\] from lowest"):
        plan(ratings.value_counts(normalize=True))
    right = plan([0.1, 0.7, 0.2])
    assert right != plan([0.7, 0.2, 0.1])
    assert plan(ratings.value_counts(normalize=True), labels=grades) == right
    assert plan(ordered.value_counts(normalize=True)) == right
    assert plan(ordered.cat.codes.value_counts(normalize=True)) == right
    assert plan({"low": 0.1, "mid": 0.7, "high": 0.2}) == right
