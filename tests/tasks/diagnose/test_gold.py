"""Each rater against gold labels that exist for only some items."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.exceptions import UndefinedMetricWarning

import sk_agreement as ska
from tests.support import close, limits, one_warning, simulate


@pytest.fixture
def crowd(rng):
    """Workers with gaps, and gold labels for half of the items."""
    table = simulate(rng, 200, 5)
    workers, gold = table[:, 1:], table[:, 0]
    workers[rng.random(workers.shape) < 0.5] = np.nan
    gold[::2] = np.nan
    return workers, gold


@pytest.mark.parametrize(
    ("metric", "options", "peer"),
    [
        ("accuracy", {}, metrics.accuracy_score),
        ("cohen", {"weights": "linear"}, metrics.cohen_kappa_score),
        ("recall", {"average": "macro"}, metrics.recall_score),
    ],
)
def test_gold_is_the_truth_and_the_worker_the_prediction(metric, options, peer, crowd):
    workers, gold = crowd
    how = {"random_state": 0, "n_resamples": 10_000} | options
    table = ska.rater_agreement(metric, workers, gold=gold, **how)
    assert "against the gold labels" in table.title
    for row, own in zip(table.values(), workers.T, strict=True):
        both = ~np.isnan(own + gold)
        assert row.score == close(peer(gold[both], own[both], **options))
        assert row.n_items == both.sum()
        alone = limits(ska.bootstrap_ci(metric, gold[both], own[both], **how))
        assert limits(row) == pytest.approx(alone, abs=0.05 * np.ptp(alone))
        if metric == "cohen":
            assert row.bias == close(np.mean(own[both] - gold[both]))


def test_gold_for_some_items_is_paired_by_id(crowd):
    workers, gold = crowd
    ids = [f"item {at}" for at in range(200)]
    some = pd.Series(gold, ids).dropna()[::-1]
    # It has rows without a rating too, so that it knows every item.
    long = pd.DataFrame(workers).assign(item=ids).melt("item", None, "rater", "rating")
    expected = ska.rater_agreement("accuracy", workers, gold=gold).to_dict()
    for ratings, own in [
        (ska.RaterMatrix.from_long(long), some),
        (ska.RaterMatrix.from_long(long), some.to_dict()),
        (pd.DataFrame(workers, ids), some),
        (pd.DataFrame(workers, ids), some.to_dict()),
        (pd.DataFrame(workers), pd.Series(gold).dropna()),
    ]:
        found = ska.rater_agreement("accuracy", ratings, gold=own)
        assert found.to_dict() == close(expected)


def test_a_worker_without_gold_has_an_empty_row(crowd):
    workers, gold = crowd
    workers[1::2, 2] = np.nan
    with one_warning(UndefinedMetricWarning, "rater 2"):
        row = ska.rater_agreement("cohen", workers, gold=gold, weights="linear")[2]
    assert [row.score, row.bias, row.n_items] == close([np.nan, np.nan, 0])


def test_gold_may_extend_an_open_scale_but_not_a_declared_one():
    workers, gold = {"A": [1, 2, 1, 2], "B": [1, 2, 2, 2]}, [1, 2, 3, None]
    found = ska.rater_agreement("brennan_prediger", workers, gold=gold)
    assert found["A"].score == close((2 / 3 - 1 / 3) / (1 - 1 / 3))
    with pytest.raises(ValueError, match="gold holds 3, outside the declared"):
        ska.rater_agreement("accuracy", workers, gold=gold, labels=[1, 2])


def test_gold_without_a_label_is_refused():
    with pytest.raises(ValueError, match="gold has no label"):
        ska.rater_agreement("accuracy", [[1, 2], [2, 2]], gold=[None, None])


def test_gold_for_every_item_is_paired_by_id_too(rng):
    table = pd.DataFrame(simulate(rng, 40, 3), [f"item {at}" for at in range(40)])
    found = ska.rater_agreement("accuracy", table[[1, 2]], gold=table[0][::-1])
    assert found[1].score == close(np.mean(table[0] == table[1]))


def test_gold_for_the_first_rows_may_be_for_any(rng):
    table = pd.DataFrame(simulate(rng, 40, 3))
    workers, gold = table[[1, 2]], table[0][:20]
    with pytest.raises(ValueError, match=r"gold.reindex\(ratings.index\)"):
        ska.rater_agreement("accuracy", workers, gold=gold)
    found = ska.rater_agreement("accuracy", workers, gold=gold.reindex(workers.index))
    assert found[1].score == close(np.mean(gold == table[1][:20]))
