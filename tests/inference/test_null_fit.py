"""The fitted null of a large table, against shuffling in full."""

import numpy as np
import pytest

import sk_agreement as ska
from sk_agreement._inference import permutation
from tests.support import simulate


def both_ways(monkeypatch, *arguments, **options):
    """The two tests, and whether the first was fitted."""
    fits, fit = [], permutation.fitted_null
    monkeypatch.setattr(
        permutation, "fitted_null", lambda *a: fits.append(fit(*a)) or fits[-1]
    )
    quick = ska.permutation_test(*arguments, random_state=0, **options)
    monkeypatch.setattr(permutation, "fitted_null", lambda *a: None)
    full = ska.permutation_test(*arguments, random_state=1, **options)
    return quick, full, fits[0] is not None


@pytest.mark.parametrize(
    ("metric", "options", "gaps", "n_labels"),
    [
        ("krippendorff", {}, 0.3, 4),
        ("krippendorff", {"level": "ordinal"}, 0.2, 5),
        ("fleiss", {}, 0.1, 3),
        ("conger", {"weights": "linear"}, 0, 5),
        ("ac1", {}, 0, 3),
        ("kendall", {}, 0, 6),
        ("icc", {}, 0, 40),
    ],
)
def test_pvalues_match(metric, options, gaps, n_labels, monkeypatch, rng):
    table = simulate(rng, 320, 5, gaps, n_labels, accuracy=0.1) ** 2
    quick, full, fitted = both_ways(monkeypatch, metric, table, **options)
    assert fitted
    # Two sets of 9,999 shuffles differ by up to 0.007, give or take.
    assert quick.pvalue == pytest.approx(full.pvalue, abs=0.02)
    for share in (0.5, 0.05, 0.01):
        beyond = np.mean(
            quick.null_distribution
            > np.quantile(full.null_distribution, 1 - share) + 1e-9
        )
        expected = np.mean(
            full.null_distribution
            > np.quantile(full.null_distribution, 1 - share) + 1e-9
        )
        assert beyond == pytest.approx(
            expected, abs=4 * np.sqrt(2 * share * (1 - share) / 9999)
        )


def test_a_prediction_beside_a_panel(monkeypatch, rng):
    table = simulate(rng, 400, 5, 0, 7, accuracy=0.12)
    quick, full, fitted = both_ways(monkeypatch, "cohen", table[:, 1:], table[:, 0])
    assert fitted
    assert quick.pvalue == pytest.approx(full.pvalue, abs=0.02)


def test_one_coincidence_is_not_taken_for_a_trend(monkeypatch, rng):
    # The two outliers meet in one shuffle of 400, which a smooth curve would miss.
    table = rng.normal(size=(400, 2))
    table[0] = 30
    quick, _, fitted = both_ways(monkeypatch, "icc", table, labels=np.unique(table))
    assert not fitted
    assert quick.pvalue == pytest.approx(1 / 400, abs=0.0015)
