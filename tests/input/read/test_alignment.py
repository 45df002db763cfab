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
from tests.support import close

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
