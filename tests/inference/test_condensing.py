"""Large samples are condensed only where that is safe."""

import numpy as np
import pytest
from scipy import stats

import sk_agreement as ska
from sk_agreement._coefficients.formulas import rater_kappas
from sk_agreement._inference import condensing
from tests.support import close, limits, simulate


def test_a_tangent_that_could_turn_negative_is_not_used(monkeypatch):
    # Near-perfect ranks: one outlier holds all the disagreement, so the others'
    # tangents are as often negative as positive.
    table = np.arange(500.0).repeat(2).reshape(500, 2)
    table[0, 1] = 150.5
    found = ska.bootstrap_ci("kendall", table, method="bayesian", random_state=0)
    assert found.distribution.max() <= 1
    monkeypatch.setattr(condensing, "_SIZE_FOR_BINS", np.inf)
    monkeypatch.setattr(condensing, "_SIZE_FOR_TANGENT", np.inf)
    exact = ska.bootstrap_ci("kendall", table, method="bayesian", random_state=0)
    assert found.distribution == close(exact.distribution)


def test_lights_kappa_in_batches_of_raters_is_the_same(monkeypatch, rng):
    table, weights = simulate(rng, 700, 7, gaps=0.2), rng.random(700)

    def estimate():
        found = ska.bootstrap_ci(
            "light", table, weights="linear", sample_weight=weights, random_state=0
        )
        return *limits(found), ska.light_kappa_score(table)

    whole = estimate()
    monkeypatch.setattr(rater_kappas, "_PAIRS_AT_ONCE", 2000)
    assert estimate() == close(whole)


@pytest.mark.parametrize("n_items", [500, 2000, 20_000])
@pytest.mark.parametrize("n_classes", [2, 10, 30, 100])
def test_accuracy_is_as_wide_as_wilsons_interval(n_items, n_classes, rng):
    truth, model = simulate(rng, n_items, 2, n_labels=n_classes, accuracy=0.88).T
    found = ska.bootstrap_ci("accuracy", truth, model, random_state=0)
    wilson = stats.binomtest(np.sum(truth == model), n_items).proportion_ci(
        method="wilson"
    )
    assert found.ci_upper - found.ci_lower == pytest.approx(
        wilson.high - wilson.low, rel=0.1
    )
