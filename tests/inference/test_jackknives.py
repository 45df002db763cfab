"""Where the default interval takes the further of its limit and the jackknife's."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import sk_agreement as ska
from tests.support import close, one_warning, simulate


def jackknife_limits(function, *columns, corrected=False):
    """The t interval, which may also reach past the score corrected for its bias."""
    n, score = len(columns[0]), function(*columns)
    others = ([np.delete(x, at, axis=0) for x in columns] for at in range(n))
    rest = np.array([function(*own) for own in others])
    margin = stats.t.ppf(0.975, n - 1) * np.sqrt((n - 1) * rest.var())
    shift = corrected * (n - 1) * (score - rest.mean())
    return score + min(shift, 0) - margin, score + max(shift, 0) + margin


def test_weighted_precision_allows_for_its_bias(rng):
    def precision(y, p):
        return metrics.precision_score(y, p, average="weighted", zero_division=0)

    truth, model = simulate(rng, 100, 2, n_labels=20, accuracy=0.9).T
    found = ska.bootstrap_ci("precision", truth, model, average="weighted")
    lower, upper = jackknife_limits(precision, truth, model, corrected=True)
    assert found.method == "bayesian+jackknife"
    assert found.ci_lower == close(lower)
    assert found.ci_upper >= upper - 1e-9


@pytest.mark.parametrize("n_items", [100, 2000])
def test_a_difference_with_gross_errors_gets_the_jackknifes_limit(n_items, rng):
    def difference(y, a, b):
        return np.corrcoef(y, a)[0, 1] - np.corrcoef(y, b)[0, 1]

    truth = rng.normal(60, 15, n_items)
    a, b = truth + rng.normal(0, 9, (2, n_items))
    b[:3] = 0
    found = ska.bootstrap_difference("pearson", truth, a, b, random_state=0)
    lower, upper = jackknife_limits(difference, truth, a, b)
    # A large sample's jackknife is that of its tangent.
    assert found.ci_lower == pytest.approx(lower, abs=0.03 * (upper - lower))
    assert (found.pvalue < 0.05) == (found.ci_lower > 0)


def test_silent_pairs_bring_in_the_jackknife(rng):
    def precision(table, model):
        scores, sizes = [], []
        for own in table.T[::2]:
            rated = own == own
            scores.append(
                metrics.precision_score(own[rated], model[rated], zero_division=0)
            )
            sizes.append(rated.sum())
        return np.average(scores, weights=sizes)

    # Four pairs of annotators rate 20 items each. The model says 1 in only three.
    labels, table = np.arange(80) % 2, np.full((80, 8), np.nan)
    for rater in range(8):
        rows = np.arange(80) // 20 == rater // 2
        table[rows, rater] = labels[rows]
    model = np.isin(np.arange(80), [1, 21, 23, 41, 42]).astype(int)
    row = ska.compare_to_annotators(table, model, metric="precision")["model"]
    assert row.score == close(precision(table, model))
    lower, _ = jackknife_limits(precision, table, model, corrected=True)
    assert row.ci_lower == close(max(lower, 0))
    assert row.ci_upper == 1


def test_a_long_tail_describes_test_sets_of_its_size(rng):
    truth = np.append(np.arange(20).repeat(2), np.arange(20, 30).repeat(30))
    model = np.where(rng.random(340) < 0.8, truth, 25)
    how = {"average": "macro", "n_resamples": 50}
    with one_warning(UserWarning, r"five true items or more.*labels=\[...\]"):
        found = ska.bootstrap_ci("f1", truth, model, **how)
    assert "test sets of this size" in repr(found)
    with one_warning(UserWarning, "test sets of this size"):
        board = ska.compare_models(truth, {"a": model, "b": truth}, metric="f1", **how)
    with one_warning(UserWarning, "test sets of this size"):
        ska.bootstrap_ci("precision", truth, model, average="weighted")
    assert "test sets of this size" in board.title
    assert "test sets of this size" in board.pairs.title
    for quiet in (
        ska.bootstrap_ci("f1", truth, model, labels=range(20, 30), **how),
        ska.bootstrap_ci("f1", truth[2:], model[2:], **how),
        ska.bootstrap_ci("recall", truth, model, average="weighted"),
        ska.compare_models(truth, model, metric="f1", method=None, **how),
    ):
        assert "test sets" not in repr(quiet)
