"""A refusal is the same under every metric, and in every shape of input."""

import numpy as np
import pytest

import sk_agreement as ska
from tests.support import close, limits

CLASSIFICATION = ["accuracy", "precision", "sensitivity", "specificity", "f1"]


@pytest.fixture
def judged(rng):
    gold = rng.choice(["no", "yes"], 200)
    judge = np.where(rng.random(200) < 0.7, gold, rng.choice(["no", "yes"], 200))
    return gold, np.where(np.arange(200) % 10, judge, "refused")


@pytest.mark.parametrize("missing", ["drop", "worst"])
def test_a_prediction_outside_labels(missing, judged):
    gold, judge = judged
    how = {"labels": ["no", "yes"], "missing": missing, "method": None}
    board = ska.compare_models(
        gold, {"j": judge}, metric=CLASSIFICATION, pos_label="yes", **how
    )
    for metric in CLASSIFICATION:
        own = {} if metric == "accuracy" else {"pos_label": "yes"}
        alone = ska.compare_models(gold, {"j": judge}, metric=metric, **own, **how)
        assert board[metric, "j"].score == close(alone["j"].score)
    counts = (judge != "refused") | (missing == "worst")
    assert board["accuracy", "j"].score == close(np.mean((gold == judge)[counts]))
    assert board["sensitivity", "j"].score == close(
        np.mean(judge[counts & (gold == "yes")] == "yes")
    )


def as_a_stream(table):
    stream = ska.OnlineAgreement()
    stream.update_many(table)
    return stream


@pytest.mark.parametrize("metric", [*CLASSIFICATION, "mae"])
@pytest.mark.parametrize("container", [np.asarray, as_a_stream])
def test_the_second_column_is_a_prediction(metric, container):
    table = np.repeat([[0, 0], [1, 1], [0, 1], [1, np.nan]], [40, 20, 10, 30], axis=0)
    for task in (ska.bootstrap_ci, ska.permutation_test, ska.label_agreement):
        with pytest.raises(ValueError, match=r"prediction, is missing for 30 items"):
            task(metric, container(table))
    with pytest.raises(ValueError, match=r"ratings_b, the prediction"):
        ska.compare_agreement(metric, table[:70], container(table), paired=False)
    with pytest.raises(ValueError, match=r"pilot, the prediction"):
        ska.required_items(metric, container(table), width=0.1)
    for missing in ("drop", "worst"):
        found, of_arrays = (
            ska.bootstrap_ci(metric, *data, missing=missing, random_state=0)
            for data in ([container(table)], table.T)
        )
        assert limits(found) == close(limits(of_arrays))
    if metric == "accuracy":
        assert found.score == close(0.6)


@pytest.mark.parametrize("container", [np.asarray, as_a_stream])
@pytest.mark.parametrize(("missing", "expected"), [("drop", 1), ("worst", 5 / 6)])
def test_a_second_column_outside_labels(container, missing, expected):
    table = np.tile([0, 1, 2], (2, 20)).T
    table[:10, 1] = 7
    report = ska.agreement_report(
        container(table),
        metrics=["accuracy", "precision"],
        average="micro",
        labels=[0, 1, 2],
        missing=missing,
    )
    assert report.column("score") == close([expected] * 2)
