"""Items with one rating are left out, unless chance_from="all"."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import sk_agreement as ska
from tests.support import Echo, close, simulate

# The second screener reads all 200 includes again, and 200 of 3,800 excludes.
FIRST = np.repeat([1, 0], [200, 3800])
SECOND = np.repeat([1, 0, 1, 0, np.nan], [170, 30, 4, 196, 3600])


@pytest.mark.parametrize("weights", [None, "linear", "quadratic"])
@pytest.mark.parametrize("gaps", [0.1, 0.5])
def test_two_raters_get_scott_s_pi_and_cohen_s_kappa(weights, gaps, rng):
    table = simulate(rng, 200, 2, gaps)
    both = table[~np.isnan(table).any(axis=1)].T
    kappa = cohen_kappa_score(*both, weights=weights)
    # Scott's pi is Cohen's kappa of the pairs in both orders.
    pi = cohen_kappa_score(both.ravel(), both[::-1].ravel(), weights=weights)
    for function in (ska.conger_kappa_score, ska.cohen_kappa_score):
        assert function(table, weights=weights) == close(kappa)
    for function in (ska.fleiss_kappa_score, ska.scott_pi_score):
        assert function(table, weights=weights) == close(pi)


def test_a_report_on_a_double_coded_subsample():
    report = ska.agreement_report(FIRST, SECOND, method=None)
    share = 374 / 800
    assert report["fleiss"].score == close(1 - 34 / 400 / (2 * share * (1 - share)))
    assert set(report.column("n_items")) == {400}


def test_a_report_passes_the_option_on():
    report = ska.agreement_report(FIRST, SECOND, method=None, chance_from="all")
    share = (170 + 34 / 2) / 4000
    assert report["fleiss"].score == close(1 - 34 / 400 / (2 * share * (1 - share)))
    assert (report["ac1"].n_items, report["cohen"].n_items) == (4000, 400)


def test_beside_a_prediction_the_option_does_nothing(rng):
    table = simulate(rng, 60, 3, gaps=0.4)
    model = rng.integers(1, 6, 60)
    scorer = ska.agreement_scorer("fleiss", chance_from="all")
    assert scorer(Echo(), model, table) == close(ska.scott_pi_score(table, model))


def test_a_label_that_only_lone_ratings_have_stays_on_the_scale():
    table = [[0, 0], [1, 1], [0, 1], [1, 1], [2, None]]
    chance = 2 * (3 / 8) * (5 / 8) / (3 - 1)
    assert ska.gwet_ac1_score(table) == close((3 / 4 - chance) / (1 - chance))
