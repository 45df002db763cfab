"""A refusal is the same under every metric, and in every shape of input."""

import numpy as np
import pytest

import sk_agreement as ska
from tests.support import close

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
