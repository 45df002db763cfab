"""Rows are paired by id or by position, and never by a guess."""

import numpy as np
import pandas as pd
import pytest

import sk_agreement as ska
from sk_agreement import RaterMatrix
from sk_agreement import cohen_kappa_score as cohen
from sk_agreement import krippendorff_alpha_score as alpha
from tests.input.ways_in import (
    sheet,
)
from tests.support import close, one_warning

ARGUMENTS = {
    "y2": lambda t, x: alpha(t, x),
    "sample_weight": lambda t, x: alpha(t, sample_weight=x),
    "groups": lambda t, x: ska.analytic_ci("fleiss", t, groups=x).ci_lower,
    "by": lambda t, x: sorted(
        ska.agreement_report(t, by=x, method=None).column("score")
    ),
    "predictions": lambda t, x: ska.compare_to_annotators(t, {"m": x}, n_resamples=9)[
        "m"
    ]["score"],
    "y_pred": lambda t, x: ska.alt_test(t, x, epsilon=0.1).advantage_probability,
}
each_argument = pytest.mark.parametrize("run", ARGUMENTS.values(), ids=list(ARGUMENTS))


@each_argument
def test_beside_item_ids(run, rng):
    table = sheet(rng)
    panel, column = RaterMatrix(table[["Ann", "Bo"]], items=range(60)), table.Cy
    expected = close(run(panel, column.to_numpy()))
    shuffled = column.sample(frac=1, random_state=0)
    for keyed in (column, shuffled.rename_axis("item"), shuffled.to_dict()):
        assert run(panel, keyed) == expected
    with pytest.raises(ValueError, match=r"row numbers.*rename_axis.*to_numpy"):
        run(panel, shuffled)


@each_argument
def test_two_pandas_objects(run, rng):
    table = sheet(rng, 120)
    held_out = table.sample(60, random_state=0)
    panel, column = held_out[["Ann", "Bo"]], held_out.Cy
    expected = close(run(panel, column.to_numpy()))
    assert run(panel, column) == run(panel, column.reset_index(drop=True)) == expected
    nearly_all = table.drop(3)[["Ann", "Bo"]]
    for first, second in (
        (panel, column.sort_values()),
        (panel, column.set_axis(column.index + 1000)),
        (nearly_all, table.Cy.drop(119)),
    ):
        with pytest.raises(ValueError, match=r"index.*reindex.*to_numpy"):
            run(first, second)


def test_a_fresh_index_does_not_hide_two_that_differ(rng):
    table = sheet(rng)
    ids = [f"d{at}" for at in range(60)]
    with pytest.raises(ValueError, match="index"):
        alpha(
            table[["Ann", "Bo"]],
            table.Cy.set_axis(ids),
            sample_weight=table.Cy.set_axis(ids[::-1]),
        )


def test_nested_mappings_are_aligned_by_item():
    nested = {"A": {"p": 2, "q": 1, "r": 1}, "B": {"r": 1, "p": 2, "q": 2, "s": 1}}
    assert cohen(nested) == close(0.4)
    assert RaterMatrix(nested).items == ("p", "q", "r", "s")


@pytest.mark.parametrize(
    ("rows", "columns"), [([1, 2], [2, 1]), ([1, 2], ["1", "2"]), ([0, 3], [0, 3])]
)
def test_labelled_weights_that_do_not_fit(rows, columns):
    with pytest.raises(ValueError, match="weights has"):
        cohen([1, 2, 2], [1, 2, 1], weights=pd.DataFrame(np.eye(2), rows, columns))


def test_a_second_tables_frequency_must_be_the_firsts():
    first, second, counts = [[0], [1], [0], [1]], [[0], [1], [1], [0]], [45, 45, 5, 5]
    counted = ska.RaterMatrix(second, frequency=counts)
    with pytest.raises(ValueError, match="frequency="):
        ska.cohen_kappa_score(first, counted)
    same = ska.RaterMatrix(first, frequency=counts)
    assert ska.cohen_kappa_score(same, counted) == pytest.approx(0.8)


@pytest.mark.parametrize("as_second", ["consensus", "series"])
def test_two_consensuses_are_matched_as_two_series_are(as_second, rng):
    truth, ids = rng.integers(3, size=60), [f"i{at}" for at in range(60)]
    ratings = RaterMatrix(np.c_[truth, truth, truth], items=ids)
    second = ratings.select(items=ids[::-1]).consensus()
    if as_second == "series":
        second = pd.Series(second, ids[::-1])
    how = {"metric": "accuracy", "method": None}
    with pytest.raises(ValueError, match=r"'b'.* is for the items 'i59'.*select"):
        ska.compare_models(truth, {"a": ratings.consensus(), "b": second}, **how)
    in_order = ratings.select(items=ids[::-1]).select(items=ids).consensus()
    board = ska.compare_models(truth, {"a": ratings.consensus(), "b": in_order}, **how)
    assert board.to_dict() == {"a": 1, "b": 1}


def test_an_index_with_repeats_is_never_reindexed(rng):
    truth = rng.integers(3, size=60)
    gold = np.where((np.arange(60) < 30) & (np.arange(60) % 3 == 1), truth, np.nan)
    frame = pd.DataFrame({"a": truth, "b": truth, "gold": gold}, [*range(30)] * 2)

    def row(gold):
        return ska.rater_agreement("accuracy", frame[["a", "b"]], gold=gold)["a"]

    with pytest.raises(ValueError, match=r"repeats.*a value for every row"):
        row(frame["gold"].dropna())
    assert (row(frame["gold"]).score, row(frame["gold"]).n_items) == (1, 10)
    with pytest.raises(ValueError, match="since an index has repeats") as caught:
        cohen(frame["a"], frame["b"].sort_index())
    assert "reindex" not in str(caught.value)


@pytest.mark.parametrize("contain", [RaterMatrix, lambda frame: frame])
@pytest.mark.parametrize("as_gold", [dict, pd.Series])
def test_gold_ids_that_match_no_item_draw_a_warning(contain, as_gold):
    frame = pd.DataFrame({"a": [0, 1, 1], "b": [0, 1, 0]}, ["p", "q", "r"])
    gold = as_gold({"p": 0, "r": 1, "Q": 1})
    with one_warning(UserWarning, "gold has 1 id that no rated item has: 'Q'"):
        found = ska.rater_agreement("accuracy", contain(frame), gold=gold, method=None)
    assert found.to_dict() == {"a": 1, "b": 0.5}


def test_gold_for_items_that_were_not_selected_is_no_mistake():
    ratings = RaterMatrix([[0, 0], [1, 1], [1, 0]], items=[*"pqr"]).select(
        items=[*"pr"]
    )
    gold = {"p": 0, "q": 1, "r": 1}
    found = ska.rater_agreement("accuracy", ratings, gold=gold, method=None)
    assert found.to_dict() == {0: 1, 1: 0.5}
