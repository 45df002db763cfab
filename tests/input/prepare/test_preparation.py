"""What `prepare` does to every task's input."""

from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sk_agreement as ska
from tests import naive
from tests.support import as_lists, close, simulate

WORDS = ["low", "mid", "high"]


def test_a_labelled_weight_matrix_is_matched_by_label(rng):
    table = as_lists(simulate(rng, 40, 2, n_labels=3), lambda x: WORDS[int(x) - 1])
    weights = pd.DataFrame([[1, 0.8, 0], [0.8, 1, 0.3], [0, 0.3, 1]], WORDS, WORDS)
    expected = naive.score("cohen", table, weights=lambda a, b: 1 - weights.loc[a, b])
    for order in permutations(WORDS):
        shuffled = weights.loc[list(order), list(order)]
        assert ska.cohen_kappa_score(table, weights=shuffled) == close(expected)


@pytest.mark.parametrize(
    "frame", [pd.DataFrame, pl.DataFrame, lambda d: np.c_[*d.values()]]
)
def test_groups_of_several_columns(frame, rng):
    table, document = simulate(rng, 60, 2), np.arange(60) // 6
    columns = frame({"site": document % 2, "document": document // 2})
    nested = frame({"document": document, "site": document // 2})
    assert ska.analytic_ci("cohen", table, groups=nested) == ska.analytic_ci(
        "cohen", table, groups=document // 2
    )
    report = ska.agreement_report(table, by=columns, metrics=["cohen"], method=None)
    assert report[(1, 0), "cohen"].score == close(
        naive.score("cohen", as_lists(table[6:12]))
    )


def test_predictions_of_items_that_do_not_count_leave_the_scale_alone():
    truth, a, b = [0, 1, 0, 1, None], [0, 1, 1, 1, 7], [0, 0, 1, 1, 0]
    expected = [
        naive.score("ac1", list(map(list, zip(truth[:4], p[:4], strict=True))))
        for p in (a, b)
    ]
    assert ska.bootstrap_difference("ac1", truth, a, b).score == close(
        expected[0] - expected[1]
    )
