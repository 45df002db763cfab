"""The ICC where raters share the work unevenly, and its intervals for new raters."""

import json

import numpy as np
import pytest
from scipy import stats
from sklearn.exceptions import UndefinedMetricWarning

import sk_agreement as ska
from tests import naive
from tests.laws.thresholds import forced
from tests.support import SHARED, as_lists, close, needs_shared


def variances(x):
    """Of the items, the raters and the error, in a complete table."""
    (n, k), rest = x.shape, x - x.mean(0) - x.mean(1)[:, None] + x.mean()
    error = (rest**2).sum() / ((n - 1) * (k - 1))
    return x.mean(1).var(ddof=1) - error / k, x.mean(0).var(ddof=1) - error / n, error


def measured(rng, n_items, biases, error=1.5):
    noise = rng.normal(0, error, (n_items, len(biases)))
    return rng.normal(50, 6, (n_items, 1)) + np.array(biases) + noise


@pytest.mark.parametrize("biases", [[6, 0, 0], [0, 3, -3], [2, 0], [9, *[0] * 59]])
def test_subjects_measured_once_say_nothing_of_the_raters(biases, rng):
    table = measured(rng, 300, biases)
    table[30:, 1:] = np.nan
    _, rater, error = variances(table[:30])
    report = ska.icc_report(table, method=None)
    assert [report.variances[x] for x in ("rater", "error")] == close([rater, error])
    assert report["A,1"].n_items == 300


def test_a_main_rater_s_bias_does_not_pass_for_the_subjects_variance(rng):
    table = measured(rng, 1000, [25, *[0] * 29])
    table[100:, 1:] = np.nan
    found = ska.icc_report(table, method=None).variances["item"]
    assert found == pytest.approx(table[:, 0].var(ddof=1) - 1.5**2, rel=0.05)


def beside_a_main_rater(rng, n_items, biases):
    """The first rater measures every subject, and the others take turns."""
    item, rater = np.indices((n_items, len(biases)))
    is_rated = (rater == 0) | (rater == 1 + item % (len(biases) - 1))
    return np.where(is_rated, measured(rng, n_items, biases, 2.4), np.nan)


@pytest.mark.parametrize(
    ("n_items", "biases", "n_tables"),
    [
        (400, [6, *[0] * 59], 30),
        (2400, [6, *[0] * 600], 5),
        (2400, [0, *[4, -4] * 300], 5),
    ],
)
def test_a_main_rater_counts_as_one_rater(n_items, biases, n_tables, rng):
    tables = (beside_a_main_rater(rng, n_items, biases) for _ in range(n_tables))
    scores = list(map(ska.intraclass_correlation_score, tables))
    truth = 36 / (36 + np.var(biases, ddof=1) + 2.4**2)
    assert np.mean(scores) == pytest.approx(truth, abs=0.01)


def test_retesting_only_high_scorers_does_not_narrow_the_subjects(rng):
    table = measured(rng, 2000, [0, 0])
    is_retested = table[:, 0] > 55
    table[~is_retested, 1] = np.nan
    score = ska.intraclass_correlation_score(table)
    assert score == pytest.approx(36 / (36 + 1.5**2), abs=0.01)
    dropped = ska.analytic_ci("icc", *table.T, missing="drop")
    assert dropped.score == close(naive.score("icc", table[is_retested].tolist()))


def test_a_very_large_crowd_takes_the_mean_over_pairs(rng):
    table = measured(rng, 40, [3, 0, -1, 2])
    table[:, 1:][rng.random((40, 3)) < 0.7] = np.nan
    with forced({"anova_with_gaps._MOST_FOR_REML": 3}):
        score = ska.intraclass_correlation_score(table)
    assert score == close(naive.icc_with_gaps(as_lists(table, float), "A,1", 3))


def test_a_main_rater_leaves_the_mean_over_pairs(rng):
    table = beside_a_main_rater(rng, 90, rng.normal(0, 3, 31))
    with forced({"anova_with_gaps._MOST_FOR_REML": 3}):
        score = ska.intraclass_correlation_score(table)
    assert score == close(naive.icc_with_gaps(as_lists(table, float), "A,1", 3))


@needs_shared
def test_near_lme4():
    cases = json.loads((SHARED / "reference/icc_lme4.json").read_text("utf-8"))["cases"]
    for case in cases:
        theirs = case["lme4"]["item"] / sum(case["lme4"].values())
        assert ska.intraclass_correlation_score(case["ratings"]) == pytest.approx(
            theirs, abs=0.08 if case["design"] == "tiny" else 0.052
        )


def test_plain_error_keeps_the_icc_of_new_raters_below_one(rng):
    table = measured(rng, 40, [0, 1.2, -1.8, 0.6], error=1.8)
    item, _, error = variances(table)
    # Generous: no bias at all, the items at their 99.9% point, and half the error.
    item = (item + error / 4) * 39 / stats.chi2.ppf(0.001, 39)
    row = ska.icc_report(table, rater_effects="random", random_state=0)["A,1"]
    assert row.score < row.ci_upper <= item / (item + error / 2)


def test_the_sem_of_new_raters_covers(rng):
    held = []
    for _ in range(100):
        table = measured(rng, 40, rng.normal(0, 1.5, 3))
        row = ska.icc_report(table, rater_effects="random", n_resamples=20)["A,1"]
        held.append(row["sem_lower"] <= np.hypot(1.5, 1.5) <= row["sem_upper"])
    assert np.mean(held) >= 0.92


@pytest.mark.parametrize("n_raters", [2, 3, 40, 600])
def test_constant_raters_with_gaps_are_not_consistent(n_raters, rng):
    values = 1000 + 0.1 * rng.permutation(n_raters)
    table = np.tile(values, (20, 1))
    table[2:][rng.random((18, n_raters)) < 0.25] = np.nan
    ratings = ska.RaterMatrix(table, raters=range(n_raters), labels=np.sort(values))
    # Neither the items nor the error vary, so form C is 0 / 0.
    with pytest.warns(UndefinedMetricWarning):
        found = ska.intraclass_correlation_score(ratings, form="C,1")
    assert np.isnan(found)
    assert ska.intraclass_correlation_score(ratings, form="A,1") == 0
