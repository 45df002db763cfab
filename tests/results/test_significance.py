"""Paired differences and permutation tests."""

import numpy as np
import pytest
from scipy import stats

import sk_agreement as ska
from tests.support import close, each_metric, limits, simulate


@each_metric()
def test_a_difference_is_a_minus_b(case, rng):
    *panel, a, b = simulate(rng, 40, 5).T
    for truth in [panel[0], np.transpose(panel)][: 1 + case.takes_panel]:
        found = ska.bootstrap_difference(
            case.name, truth, a, b, n_resamples=100, **case.options
        )
        assert found.score == close(case(truth, a) - case(truth, b))
        assert found.ci_lower < found.score < found.ci_upper


def test_a_difference_is_paired(rng):
    truth, a = simulate(rng, 400, 2).T
    b = np.append(truth[:4] % 5 + 1, a[4:])
    paired = ska.bootstrap_difference("cohen", truth, a, b, random_state=0)
    assert paired.standard_error < ska.analytic_ci("cohen", truth, a).standard_error / 3
    same = ska.bootstrap_difference("cohen", truth, a, a, random_state=0)
    assert same.ci_lower < 0 == same.score < same.ci_upper
    assert same.pvalue == 1


@pytest.mark.parametrize("method", ["bayesian", "studentized", "percentile", "bca"])
@pytest.mark.parametrize("groups", [None, np.arange(120) // 10])
def test_the_pvalue_is_where_the_interval_reaches_zero(method, groups, rng):
    truth, a, b = simulate(rng, 120, 3).T
    b[:15] = 1

    def run(level):
        return ska.bootstrap_difference(
            "cohen",
            truth,
            a,
            b,
            method=method,
            groups=groups,
            confidence_level=level,
            random_state=0,
        )

    pvalue = run(0.95).pvalue
    assert np.prod(limits(run(1 - pvalue * 1.01))[1:]) > 0
    assert np.prod(limits(run(1 - pvalue * 0.99))[1:]) <= 0


def test_a_pvalue_that_is_only_a_bound_prints_as_one():
    truth = np.arange(200) % 2
    flat = ska.bootstrap_difference(
        "percent_agreement",
        truth,
        truth,
        1 - truth,
        n_resamples=99,
        method="percentile",
    )
    shuffled = ska.permutation_test("cohen", truth, truth, n_resamples=99)
    assert flat.pvalue == shuffled.pvalue == 0.01
    assert "p<=0.01" in repr(flat)
    assert "p<=0.01" in repr(shuffled)
    assert "p<=1e-16" in repr(
        ska.bootstrap_difference("cohen", truth, truth, 1 - truth)
    )
    assert "p=1" in repr(ska.bootstrap_difference("cohen", truth, truth, truth))


@pytest.mark.parametrize("method", ["auto", "percentile", "studentized", "bca"])
@pytest.mark.parametrize("wins", [1100, 1200, 1300])
def test_a_pvalue_continues_beyond_the_resamples(method, wins):
    # McNemar's test: a is right where b is wrong on `wins` items, and the reverse on
    # 1,000.
    truth = np.arange(wins + 4000) % 2
    a, b = truth.copy(), truth.copy()
    a[:1000], b[1000 : 1000 + wins] = 1 - a[:1000], 1 - b[1000 : 1000 + wins]
    found = ska.bootstrap_difference(
        "percent_agreement", truth, a, b, method=method, random_state=0
    )
    z = (wins - 1000) / np.sqrt(wins + 1000)
    assert stats.norm.isf(found.pvalue / 2) == pytest.approx(z, rel=0.12)


def test_missing_predictions():
    truth, a, b = [0, 1, 0, 1, None], [0, 1, 1, 1, None], [0, 0, 0, None, 1]
    with pytest.raises(ValueError, match=r"y_pred_b is missing for 1 item: 3.*drop"):
        ska.bootstrap_difference("cohen", truth, a, b)
    found = ska.bootstrap_difference("cohen", truth, a, b, missing="drop")
    assert (found.score, found.n_items) == close((0.4 - 0, 3))


@pytest.mark.parametrize("test", ["difference", "permutation"])
def test_the_level_holds_under_the_null(test, rng):
    def pvalue():
        if test == "difference":
            return ska.bootstrap_difference(
                "cohen", *simulate(rng, 80, 3).T, n_resamples=400, random_state=rng
            ).pvalue
        return ska.permutation_test(
            "fleiss",
            simulate(rng, 30, 3, 0.2, accuracy=0),
            n_resamples=99,
            random_state=rng,
        ).pvalue

    rejected = sum(pvalue() <= 0.05 for _ in range(600))
    assert 10 <= rejected <= stats.binom.ppf(0.99, 600, 0.05)
