"""How many items a study needs."""

import numpy as np
import pytest
from scipy import stats

import sk_agreement as ska
from tests.inference.test_intervals import measurements
from tests.support import simulate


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
