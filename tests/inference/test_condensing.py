"""Large samples are condensed only where that is safe."""

import numpy as np

import sk_agreement as ska
from sk_agreement._inference import condensing
from tests.support import close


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
