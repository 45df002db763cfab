from itertools import combinations

import numpy as np
import pytest
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import cohen_kappa_score, f1_score

import sk_agreement as ska
from tests import naive
from tests.support import (
    as_lists,
    as_long,
    close,
    each_metric,
    limits,
    one_warning,
    simulate,
)


def row_limits(row):
    return row["score"], row["ci_lower"], row["ci_upper"]


@each_metric()
@pytest.mark.parametrize("n_labels", [4, 20])
def test_pairs_are_scored_on_their_shared_items(case, n_labels, rng):
    table, labels = simulate(rng, 40, 4, 0.3, n_labels), list(range(1, n_labels + 1))
    found = ska.pairwise_agreement(case.name, table, labels=labels, **case.options)
    assert list(found) == list(combinations(range(4), 2))
    for pair, row in found.items():
        shared = [two for two in as_lists(table[:, pair]) if None not in two]
        assert row["n_items"] == len(shared)
        assert row["score"] == close(
            naive.score(case.name, shared, labels, **case.options)
        )


def test_pairs_without_overlap_or_variation():
    ratings = {"A": [1, 2, None], "B": [1, 2, 1], "C": [None, None, 1]}
    with one_warning(UndefinedMetricWarning, r"pair \('B', 'C'\)"):
        found = ska.pairwise_agreement("cohen", ratings)
    assert found.to_dict() == close({("A", "B"): 1, ("B", "C"): np.nan})
    assert len(ska.pairwise_agreement("cohen", [[1, None], [None, 2]])) == 0


def test_many_pairs_and_weights(rng):
    table, weights = simulate(rng, 600, 20, 0.3), rng.random(600)
    found = ska.pairwise_agreement("cohen", table, sample_weight=weights)
    assert np.mean(found.column("score")) == close(
        naive.score("light", as_lists(table), mass=weights)
    )


@each_metric(lambda case: case.takes_panel)
@pytest.mark.parametrize("n_labels", [4, 20])
def test_a_rater_is_a_prediction_against_the_others(case, n_labels, rng):
    table = simulate(rng, 60, 3, 0.2, n_labels)
    options = case.options | {
        "labels": range(1, n_labels + 1),
        "sample_weight": rng.random(60),
        "groups": np.arange(60) // 2,
        "method": "bayesian",
        "random_state": 0,
    }
    for rater, row in ska.rater_agreement(case.name, table, **options).items():
        alone = ska.bootstrap_ci(
            case.name,
            np.delete(table, rater, 1),
            table[:, rater],
            missing="drop",
            **options,
        )
        assert (row["score"], row["n_items"]) == close((alone.score, alone.n_items))
        assert row_limits(row) == pytest.approx(
            limits(alone), abs=0.6 * alone.standard_error
        )


def test_a_rater_with_three_ratings_is_not_presented_as_the_worst(rng):
    table = simulate(rng, 200, 7, n_labels=3, accuracy=0.9)
    table[:, 1] = rng.integers(1, 4, 200)
    table[:3], table[3:, 2], table[1:, 6] = [[1] * 7, [2] * 7, [3] * 7], np.nan, np.nan
    table[:2, 2] = 2, 1
    with one_warning(UndefinedMetricWarning, "rater 6: an interval needs at least two"):
        found = ska.rater_agreement("cohen", table, random_state=0)
    guesser, newcomer = found[1], found[2]
    assert list(found) == list(range(7))
    assert newcomer["ci_upper"] - newcomer["ci_lower"] > 0.8
    assert np.nanargmin(found.column("ci_upper")) == 1
    assert guesser["ci_upper"] < 0.2


@each_metric()
def test_each_label_against_the_rest(case, rng):
    table = case.table(rng, 40, n_labels=3)
    found = ska.label_agreement(case.name, table, n_resamples=50, **case.options)
    for label, row in found.items():
        binary = as_lists(table, lambda x, label=label: int(x == label))
        assert row["score"] == close(naive.score(case.name, binary, **case.options))
        assert row["prevalence"] == close(np.sum(table == label) / np.sum(table > 0))
        assert row["ci_lower"] < row["score"] < row["ci_upper"]


def test_confused_with():
    table = [list(pair) for pair in ["aa", "bb", "cc", "dd", "ab", "ba", "cb", "ac"]]
    found = ska.label_agreement("fleiss", table)
    assert found.column("confused_with") == ["b", "a", "a", None]


def test_labels_of_sets_are_their_elements():
    table = [[{"a", "b"}, {"a", "c"}], [set(), set()], [{"b"}, {"b"}], [{"a"}, {"a"}]]
    found = ska.label_agreement("cohen", table, weights="masi")
    assert found.to_dict() == close({"a": 1, "b": 0.5, "c": 0})
    assert found.column("confused_with") == [None, "c", "b"]
    assert found.column("prevalence") == close([4 / 8, 3 / 8, 1 / 8])


@pytest.mark.parametrize("weights", [None, "linear", "bipolar"])
def test_items(weights, rng):
    table = simulate(rng, 30, 9, 0.7)
    crowd = ska.RaterMatrix.from_long(as_long(table))
    for item, row in ska.item_agreement(crowd, weights=weights).items():
        (own,) = as_lists(table[[item]])
        given = [x for x in own if x is not None]
        assert row["agreement"] == close(
            naive.score("percent_agreement", [own], range(1, 6), weights=weights)
        )
        assert (row["n_ratings"], row["consensus"]) == (
            len(given),
            max(sorted(given), key=given.count),
        )


def test_pairs_of_many_raters_need_no_list_of_all_pairs_of_ratings(rng):
    table = simulate(rng, 11_000, 100, n_labels=2)
    found = ska.pairwise_agreement("percent_agreement", table)
    assert found[3, 98]["score"] == close(np.mean(table[:, 3] == table[:, 98]))


def test_specific_agreement_on_each_label(rng):
    table = simulate(rng, 80, 4, gaps=0.2)
    sizes, expected = (table == table).sum(axis=1), []
    for label in range(1, 6):
        given = (table == label).sum(axis=1)
        expected.append(given @ (given - 1) / (given @ (sizes - 1)))
    found = ska.label_agreement("fleiss", table, n_resamples=20)
    assert found.column("specific_agreement") == close(expected)


def test_each_label_of_a_prediction_beside_the_panel(rng):
    panel = simulate(rng, 600, 3)
    guess = np.where(panel[:, 0] == 2, 4, panel[:, 0])
    table = ska.label_agreement("cohen", panel, guess, n_resamples=20)
    truth, repeated = panel.ravel(), guess.repeat(3)
    assert table.column("specific_agreement") == close(
        f1_score(truth, repeated, average=None)
    )
    assert table[4]["score"] == close(cohen_kappa_score(truth == 4, repeated == 4))
    assert table[2]["confused_with"] == 4
    assert table[2]["prevalence"] == close(np.mean(panel == 2))


def test_each_raters_bias():
    ratings = {"A": [3, 4, 5, 2], "B": [1, 2, None, None], "C": [2, 2, 2, None]}
    table = ska.rater_agreement("krippendorff", ratings, level="interval")
    assert table.column("bias") == close(
        [(1.5 + 2 + 3) / 3, (-1.5 - 1) / 2, (0 - 1 - 3) / 3]
    )
    assert (
        "bias"
        not in ska.rater_agreement(
            "scott", [["a", "b"], ["b", "b"], ["a", "a"]]
        ).columns
    )
