"""Large samples are condensed only where that is safe."""

import numpy as np

import sk_agreement as ska
from sk_agreement._coefficients import rater_kappas
from sk_agreement._inference import condensing
from tests.support import close, limits, simulate


def test_a_tangent_that_could_turn_negative_is_not_used(monkeypatch):
    # Near-perfect ranks: one outlier holds all the disagreement, so the others'
    # tangents are as often negative as positive.
    table = np.arange(200.0).repeat(2).reshape(200, 2)
    table[0, 1] = 150.5
    found = ska.bootstrap_ci("kendall", table, method="bayesian", random_state=0)
    assert found.distribution.max() <= 1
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
