"""Accuracy, F1, correlations and the like, against scikit-learn and SciPy."""

from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import sk_agreement as ska
from tests.support import as_lists, close, limits, simulate, undefined_allowed
from tests.test_common import NUMBER_CONTAINERS, TEXT_CONTAINERS, WORDS, word


def repeated(correlation):
    def weighted(x, y, sample_weight=None):
        copies = 1 if sample_weight is None else sample_weight
        return correlation(x.repeat(copies), y.repeat(copies)).statistic

    return weighted


AVERAGED = {
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
}
CASES = [
    ("accuracy", {}, metrics.accuracy_score),
    ("balanced_accuracy", {}, metrics.balanced_accuracy_score),
    ("matthews", {}, metrics.matthews_corrcoef),
    ("pearson", {}, repeated(stats.pearsonr)),
    ("spearman", {}, repeated(stats.spearmanr)),
    *(
        (name, {"average": average}, partial(peer, average=average, zero_division=0))
        for name, peer in AVERAGED.items()
        for average in ("micro", "macro", "weighted")
    ),
]
each_case = pytest.mark.parametrize(
    ("name", "options", "peer"),
    CASES,
    ids=[f"{name}{options}" for name, options, _ in CASES],
)


def score(name, *data, **options):
    return ska.analytic_ci(name, *data, **options).score


@each_case
@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_equal_to_the_peer(name, options, peer, rng):
    for n_items in (12, 40, 3000):
        x, y = simulate(rng, n_items, 2).T
        x[0], y[1] = 6, 7  # A class that is never predicted, and one never true.
        for weights in (None, rng.integers(1, 5, n_items)):
            assert score(name, x, y, sample_weight=weights, **options) == close(
                peer(x, y, sample_weight=weights), 1e-12
            )


@pytest.mark.parametrize("name", AVERAGED)
@pytest.mark.parametrize("positive", ["cat", "dog"])
def test_one_positive_label(name, positive, rng):
    x, y = rng.choice(["cat", "dog"], (2, 50))
    weights = rng.random(50)
    options = {"pos_label": positive, "sample_weight": weights}
    assert score(name, x, y, **options) == close(AVERAGED[name](x, y, **options), 1e-12)
    with pytest.raises(ValueError, match="pos_label is 1, but the labels are 'cat'"):
        score(name, x, y)
    with pytest.raises(ValueError, match="average='macro'"):
        score(name, [0, 1, 2], [0, 1, 2])


@pytest.mark.parametrize(
    ("name", "peer"), [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)]
)
def test_correlations_of_measurements_on_different_scales(name, peer, rng):
    x = rng.normal(size=500)
    y = 1e6 + 50 * (x + rng.normal(size=500))
    estimate = ska.bootstrap_ci(name, x, y, random_state=0)
    assert estimate.score == close(peer(x, y).statistic, 1e-12)
    assert limits(estimate)[1:] == close(
        tuple(stats.pearsonr(x, y).confidence_interval()), 0.04
    )


@each_case
def test_what_holds_for_every_metric(name, options, peer, rng):
    table = simulate(rng, 60, 2, gaps=0.1)
    expected = close(peer(*table[~np.isnan(table).any(axis=1)].T))
    for make in NUMBER_CONTAINERS.values():
        assert score(name, make(table), **options) == expected
    for make in TEXT_CONTAINERS.values():
        assert score(name, make(table), labels=WORDS, **options) == expected
    assert score(name, rng.permutation(table) * 1000, **options) == expected
    assert score(name, as_lists(table, word), labels=WORDS[::-1], **options) == expected
    assert score(name, table, sample_weight=np.full(60, 1e200), **options) == expected
    stream = ska.OnlineAgreement()
    stream.update_many(table[:30])
    stream.update_many(table[30:])
    assert score(name, stream, **options) == expected
    counts = rng.integers(0, 4, 60)
    counted, copied = (
        limits(ska.bootstrap_ci(name, t, n_resamples=50, random_state=0, **options))
        for t in (ska.RaterMatrix(table, frequency=counts), table.repeat(counts, 0))
    )
    assert counted == close(copied)


@each_case
def test_standard_errors_match_the_jackknife(name, options, peer, rng):
    x, y = simulate(rng, 150, 2, n_labels=3).T
    left_out = [peer(np.delete(x, at), np.delete(y, at)) for at in range(150)]
    expected = pytest.approx(np.sqrt(149 * np.var(left_out)), rel=0.08)
    assert ska.analytic_ci(name, x, y, **options).standard_error == expected
    assert (
        ska.bootstrap_ci(
            name, x, y, method="percentile", random_state=0, **options
        ).standard_error
        == expected
    )


@each_case
def test_beside_a_panel_each_rating_is_a_truth(name, options, peer, rng):
    table = simulate(rng, 50, 4)
    expected = peer(table[:, :3].ravel(), table[:, 3].repeat(3))
    assert ska.bootstrap_ci(name, table[:, :3], table[:, 3], **options).score == close(
        expected
    )


@pytest.mark.parametrize(
    ("prevalence", "recall", "false_alarms"),
    [(0.1, 0.8, 0.03), (0.15, 0.6, 0.1), (0.08, 0.95, 0.01)],
)
def test_f1_covers_with_25_items_and_a_rare_class(
    prevalence, recall, false_alarms, rng
):
    hits = prevalence * recall
    true_f1 = 2 * hits / (prevalence + hits + (1 - prevalence) * false_alarms)
    covered = []
    with undefined_allowed():
        for _ in range(250):
            truth = rng.random(25) < prevalence
            guess = rng.random(25) < np.where(truth, recall, false_alarms)
            found = ska.bootstrap_ci(
                "f1", truth * 1, guess * 1, n_resamples=500, random_state=rng
            )
            if found.score == found.score:
                covered.append(found.ci_lower <= true_f1 <= found.ci_upper)
    assert np.mean(covered) >= 0.92
