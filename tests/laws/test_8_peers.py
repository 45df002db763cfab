"""What scikit-learn or SciPy also has equals theirs, however it is named."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import sk_agreement as ska
from tests.laws.cases import QUICK, REGISTRY, Case
from tests.support import Echo, close, simulate

pytestmark = pytest.mark.filterwarnings(
    "ignore:y_pred contains classes",
    "ignore::sklearn.exceptions.UndefinedMetricWarning",
)


def on_repeated_items(correlation):
    def weighted(x, y, sample_weight=None):
        copies = 1 if sample_weight is None else sample_weight
        return correlation(x.repeat(copies), y.repeat(copies)).statistic

    return weighted


def of_the_negatives(peer):
    def function(y_true, y_pred, pos_label, sample_weight=None):
        negative = y_true != pos_label, y_pred != pos_label
        return peer(*negative, sample_weight=sample_weight)

    return function


AVERAGED = {
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
}
AVERAGES = ("micro", "macro", "weighted")
# A short name, its options, and the peer's function.
PEERS = [
    ("accuracy", {}, metrics.accuracy_score),
    ("balanced_accuracy", {}, metrics.balanced_accuracy_score),
    ("matthews", {}, metrics.matthews_corrcoef),
    ("sensitivity", {"pos_label": 2}, metrics.recall_score),
    ("specificity", {"pos_label": 2}, of_the_negatives(metrics.recall_score)),
    ("npv", {"pos_label": 1}, of_the_negatives(metrics.precision_score)),
    ("pearson", {}, on_repeated_items(stats.pearsonr)),
    ("spearman", {}, on_repeated_items(stats.spearmanr)),
    ("mae", {}, metrics.mean_absolute_error),
    ("rmse", {}, metrics.root_mean_squared_error),
    ("kendall_tau", {}, on_repeated_items(stats.kendalltau)),
    *(
        ("cohen", {"weights": weights}, metrics.cohen_kappa_score)
        for weights in (None, "linear", "quadratic")
    ),
    *(
        (name, {"average": average, "labels": labels}, AVERAGED[name])
        for name, average, labels in product(
            AVERAGED, AVERAGES, (None, [2, 3], [6, 1, 9])
        )
    ),
    *(
        (name, {"pos_label": positive, "labels": labels}, AVERAGED[name])
        for name, positive, labels in product(AVERAGED, (1, 2), (None, [1, 2, 3]))
    ),
]


def named(value):
    return str(value) if isinstance(value, str | dict) else ""


def scores(metric, options, truth, model, weights):
    """By each way in, alone and in a list."""
    more = options | {"sample_weight": weights}
    listed = [metric, "percent_agreement" if truth.ndim == 1 else "specific_agreement"]
    if options.get("labels") or "pos_label" in options or "weights" in options:
        listed[1:] = []  # The other metric would take those in a sense of its own.
    report = ska.agreement_report(truth, model, metrics=listed, method=None, **more)
    board = ska.compare_models(truth, {"m": model}, metric=listed, method=None, **more)
    alone = ska.bootstrap_ci(metric, truth, model, n_resamples=5, **more)
    return [alone.score, report.column("score")[0], board.column("score")[0]]


def test_every_metric_without_a_function_has_a_peer():
    with_function = {each.name for key, each in REGISTRY.items() if callable(key)}
    alone = {key for key in REGISTRY if isinstance(key, str)} - with_function
    assert alone - {"weighted_agreement"} <= {name for name, _, _ in PEERS}


@pytest.mark.parametrize(("name", "options", "peer"), PEERS, ids=named)
@pytest.mark.parametrize("n_items", [12, 3000])
def test_labels(name, options, peer, n_items, rng):
    binary = "pos_label" in options
    truth, model = simulate(rng, n_items, 2, n_labels=2 if binary else 5).T.astype(int)
    if not binary:
        truth[:5] = np.arange(1, 6)
        truth[5], model[6] = (
            6,
            7,
        )  # A class that is never predicted, and one never true.
    for weights in (None, rng.integers(1, 5, n_items)):
        expected = close(peer(truth, model, sample_weight=weights, **options), 1e-12)
        assert scores(name, options, truth, model, weights) == [expected] * 3
        scorer = ska.agreement_scorer(name, **options)
        assert Case(name).sign * scorer(Echo(), model, truth, weights) == expected
        if peer.__module__.startswith("sklearn") and n_items == 12:
            assert scores(peer, options, truth, model, weights) == [expected] * 3


@pytest.mark.parametrize("name", AVERAGED)
@pytest.mark.parametrize("average", [*AVERAGES, "samples"])
@pytest.mark.parametrize("labels", [None, [0, 2]], ids=str)
def test_indicator_matrices_and_sets(name, average, labels, rng):
    truth = (rng.random((50, 5)) < [0.5, 0.3, 0.2, 0.1, 0]).astype(int)
    model = np.where(rng.random((50, 5)) < [0.2, 0.2, 0.2, 0.2, 0], 1 - truth, truth)
    options, weights = {"average": average, "labels": labels}, rng.random(50)
    expected = close(AVERAGED[name](truth, model, sample_weight=weights, **options))
    assert scores(name, options, truth, model, weights) == [expected] * 3
    scorer = ska.agreement_scorer(name, **options)
    assert scorer(Echo(), model, truth, weights) == expected
    sets = [[set(np.flatnonzero(row).tolist()) for row in x] for x in (truth, model)]
    options["labels"] = labels or range(5)
    found = ska.bootstrap_ci(name, *sets, sample_weight=weights, **options, **QUICK)
    assert found.score == expected


@pytest.mark.parametrize(
    "peer",
    [
        partial(metrics.accuracy_score, normalize=False),
        partial(metrics.balanced_accuracy_score, adjusted=True),
        partial(metrics.precision_score, average="macro", zero_division=1),
        partial(metrics.cohen_kappa_score, weights="linear"),
        partial(metrics.cohen_kappa_score, labels=[1, 4]),
        partial(metrics.fbeta_score, beta=2, average="macro"),
    ],
    ids=lambda peer: f"{peer.func.__name__}{peer.keywords}",
)
def test_options_that_only_scikit_learn_has(peer, rng):
    truth, model = simulate(rng, 40, 2).T.astype(int) ** 2
    truth[0] = 36
    found = scores(peer.func, peer.keywords, truth, model, None)
    assert found == [close(peer(truth, model))] * 3
