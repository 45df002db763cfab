"""Small parts of the methods that a coverage study would not notice."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

import sk_agreement as ska
from sk_agreement._data import patterns
from sk_agreement._inference import bayesian
from sk_agreement._inference.definitions import Score
from sk_agreement._input.prepare.pipeline import prepare
from sk_agreement._input.read import factorize
from sk_agreement._tasks.registry import resolve
from tests import naive
from tests.support import as_lists, close, limits, simulate


@pytest.mark.parametrize("seed", range(30))
def test_refusals_are_made_worst_for_the_weighted_score(seed):
    rng = np.random.default_rng(seed)
    truth, model = simulate(rng, 14, 2, n_labels=3).T
    truth[:3], weights = [1, 2, 3], rng.lognormal(0, 2, 14)
    each = [
        cohen_kappa_score(truth, np.append(model[:-3], own), sample_weight=weights)
        for own in product([1, 2, 3], repeat=3)
    ]
    model[-3:] = np.nan
    how = {"missing": "worst", "sample_weight": weights}
    assert ska.analytic_ci("cohen", truth, model, **how).score == close(
        min(each), 0.005
    )


def test_the_upper_limit_allows_for_an_agreeing_item_beyond_those_seen(rng):
    """With few items, one more of an extreme value could raise a correlation a lot."""
    truth = rng.normal(size=12)
    guess = 0.3 * truth + rng.normal(size=12)
    found = ska.bootstrap_ci(
        "pearson", truth, guess, n_resamples=20_000, random_state=0
    )
    plain = np.quantile(found.distribution, 0.975)
    weights = np.c_[rng.exponential(size=(20_000, 12)), rng.gamma(0.5, size=20_000)]
    x, y = np.append(truth, truth.max()), np.append(guess, guess.max())
    x, y = (v - np.average([v] * 20_000, 1, weights)[:, None] for v in (x, y))
    scores = (weights * x * y).sum(1)
    scores /= np.sqrt((weights * x * x).sum(1) * (weights * y * y).sum(1))
    assert found.ci_upper >= np.quantile(scores, 0.975) > plain


def test_on_a_fine_scale_the_agreeing_item_outweighs_any_seen(rng):
    """As docs/formulas.md has it: three times the largest influence, and its own."""
    metric = resolve("concordance", {})
    table = rng.normal(size=(200, 1)) + rng.normal(size=(200, 2))
    score = Score(metric, prepare(table, metric.use))
    statistic = score.statistic(score.units, with_added=True)
    _, slope = statistic.value_and_slope(statistic.totals)
    drawn = (slope @ statistic.added.features.matrix)[128:].clip(0)
    own = np.average(drawn, weights=drawn**2)
    _, for_upper = bayesian._pools(statistic, statistic.added, statistic.score)
    expected = 3 * (slope @ statistic.matrix).max() + own
    assert (slope @ for_upper).mean() == pytest.approx(expected, rel=0.01)


def test_a_function_leaves_out_the_crossed_kind_with_fewer_levels(rng):
    groups = np.argwhere(np.ones((40, 4)))
    errors = rng.normal(size=160) + np.array([-2, 0, 0.5, 2])[groups[:, 1]]
    found = ska.bootstrap_ci(
        lambda y, p: np.mean(p - y),
        np.zeros(160),
        errors,
        groups=groups,
        random_state=0,
    )
    means = errors.reshape(40, 4).mean(axis=0)
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    assert (found.ci_lower, found.ci_upper) == close(tuple(expected))


def test_rows_whose_hashes_collide_stay_apart(rng, monkeypatch):
    scramble = patterns._scramble

    def colliding(words, salt):
        return words * 0 if salt == 1 else scramble(words, salt)

    table, truth, model = simulate(rng, 40, 3), np.zeros(40), np.arange(40) % 2
    expected = limits(ska.analytic_ci("conger", table))
    monkeypatch.setattr(patterns, "_scramble", colliding)
    assert limits(ska.analytic_ci("conger", table)) == close(expected)
    assert expected[0] == close(naive.score("conger", as_lists(table)))
    # Rows with equal ratings that differ only in the prediction.
    assert ska.analytic_ci("accuracy", truth, model).score == 0.5


def test_texts_whose_hashes_collide_stay_apart(rng, monkeypatch):
    monkeypatch.setattr(factorize, "_GOLDEN", np.uint64(0))
    codes = simulate(rng, 2000, 2, n_labels=3).astype(int) - 1
    first, second = np.array(["a", "bb", "ccc"])[codes.T]
    assert ska.cohen_kappa_score(first, second) == close(
        cohen_kappa_score(first, second)
    )
