"""What holds for every metric."""

import inspect
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sk_agreement as ska
from tests.support import METRICS, as_lists, as_long, close, each_metric, limits

WORDS = ["worst", "bad", "fair", "good", "best"]


def columns(table, convert=int):
    return {f"r{at}": column for at, column in enumerate(as_lists(table.T, convert))}


def word(value):
    return WORDS[int(value) - 1]


NUMBER_CONTAINERS = {
    "lists": as_lists,
    "tuples": lambda t: tuple(map(tuple, as_lists(t))),
    "dict": columns,
    "object": lambda t: np.array(as_lists(t), dtype=object),
    "float32": lambda t: t.astype(np.float32),
    "fortran": np.asfortranarray,
    "masked int8": lambda t: np.ma.masked_equal(
        np.nan_to_num(t, nan=9).astype("i1"), 9
    ),
    "pandas": pd.DataFrame,
    "nullable": lambda t: pd.DataFrame(t).astype("Int8"),
    "nullable float": lambda t: pd.DataFrame(t).astype("Float64"),
    "arrow-backed": lambda t: pd.DataFrame(columns(t), dtype="int64[pyarrow]"),
    "categorical": lambda t: pd.DataFrame(t).astype("category"),
    "polars": lambda t: pl.DataFrame(columns(t)),
    "polars nan": lambda t: pl.DataFrame(t, orient="row"),
    "pyarrow": lambda t: pa.table(columns(t)),
    "matrix": ska.RaterMatrix,
    "long": lambda t: ska.RaterMatrix.from_long(as_long(t)),
    "long polars": lambda t: ska.RaterMatrix.from_long(pl.from_pandas(as_long(t))),
}
TEXT_CONTAINERS = {
    "lists": lambda t: as_lists(t, word),
    "fixed width": lambda t: np.array(
        [[x or "" for x in r] for r in as_lists(t, word)]
    ),
    "string dtype": lambda t: np.array(
        as_lists(t, word), np.dtypes.StringDType(na_object=None)
    ),
    "pandas object": lambda t: pd.DataFrame(columns(t, word), dtype=object),
    "pandas string": lambda t: pd.DataFrame(columns(t, word), dtype="string"),
    "arrow-backed": lambda t: pd.DataFrame(
        columns(t, word), dtype=pd.ArrowDtype(pa.string())
    ),
    "categorical": lambda t: pd.DataFrame(columns(t, word), dtype="category"),
    "polars": lambda t: pl.DataFrame(columns(t, word)),
    "polars categorical": lambda t: pl.DataFrame(columns(t, word)).cast(pl.Categorical),
    "pyarrow": lambda t: pa.table(columns(t, word)),
}


def test_every_metric_is_in_the_table():
    public = {getattr(ska, name) for name in ska.__all__ if name.endswith("_score")}
    # The soft-label score takes probabilities, and has tests of its own.
    assert public == {case.function for case in METRICS} | {ska.soft_label_score}


@each_metric(lambda case: not case.options)
def test_signature(case):
    parameters = list(inspect.signature(case.function).parameters)
    assert parameters[:5] == [
        "y1",
        "y2",
        "labels",
        "sample_weight",
        "replace_undefined_by",
    ]


@each_metric()
def test_item_and_rater_order(case, rng):
    table = case.table(rng)
    assert type(case(table)) is float
    assert case(rng.permutation(table)[:, ::-1]) == close(case(table))


@each_metric(lambda case: case.any_labels)
def test_renamed_labels(case, rng):
    table = case.table(rng)
    if case.nominal:
        assert case(as_lists(table, word)) == close(case(table))
    assert case(as_lists(table, word), labels=WORDS) == close(case(table))
    assert case(table * 1000) == close(case(table))
    if case.options.get("level") != "ratio":
        assert case(3 - table) == close(case(table))
        assert case(table, labels=[5, 4, 3, 2, 1]) == close(case(table))


@each_metric(
    lambda case: case.any_labels and case.options.get("weights") in (None, "linear")
)
@pytest.mark.parametrize("n_items", [30, 1100])
def test_containers(case, n_items, rng):
    table = case.table(rng, n_items, 3)
    expected = close(case(table))
    for name, make in NUMBER_CONTAINERS.items():
        assert case(make(table)) == expected, name
    for name, make in TEXT_CONTAINERS.items():
        assert case(make(table), labels=WORDS) == expected, name
    ordered = pd.CategoricalDtype(WORDS, ordered=True)
    assert case(pd.DataFrame(columns(table, word), dtype=ordered)) == expected
    assert case(pl.DataFrame(columns(table, word)).cast(pl.Enum(WORDS))) == expected


@each_metric()
def test_two_arrays_are_a_table_of_two(case, rng):
    table = case.table(rng, n_raters=2)
    first, second = as_lists(table.T)
    expected = close(case(table))
    assert case(table[:, 0], table[:, 1]) == expected
    assert case(table[:, :1], table[:, 1:]) == expected
    for make in (
        list,
        pd.Series,
        pl.Series,
        pa.array,
        partial(pd.array, dtype="Int64"),
        iter,
    ):
        assert case(make(first), make(second)) == expected
        assert case(make(first), table[:, 1]) == expected


@each_metric()
def test_empty_items_and_raters_count_for_nothing(case, rng):
    table = case.table(rng)
    assert case(np.pad(table, 1, constant_values=np.nan)) == close(case(table))


@each_metric()
def test_only_the_ratios_of_weights_matter(case, rng):
    table, weights = case.table(rng), rng.random(30)

    def interval(sample_weight):
        options = case.options | {"n_resamples": 50, "random_state": 0}
        return limits(
            ska.bootstrap_ci(case.name, table, sample_weight=sample_weight, **options)
        )

    expected = case(table, sample_weight=weights)
    assert expected != close(case(table))
    for factor in (1e-200, 1e200):
        assert case(table, sample_weight=factor * weights) == close(expected)
    assert interval(1000 * weights) == close(interval(weights))
    assert interval(weights)[0] == close(expected)
    assert interval(np.full(30, 3)) == close(interval(None))


@each_metric()
def test_frequencies_are_repeated_rows(case, rng):
    table, counts = case.table(rng), rng.integers(0, 4, 30)
    counted, repeated = (
        ska.RaterMatrix(table, frequency=counts),
        table.repeat(counts, 0),
    )
    assert case(counted) == close(case(repeated))
    if case.name not in ("krippendorff", "icc"):
        assert case(table, sample_weight=counts) == close(case(repeated))
    options = case.options | {"n_resamples": 50, "random_state": 0}
    first, second = (
        ska.bootstrap_ci(case.name, t, **options) for t in (counted, repeated)
    )
    assert limits(first) == close(limits(second))
    assert first.n_items == second.n_items


@each_metric()
def test_label_counts(case, rng):
    table = case.table(rng)
    counts = (table[:, :, None] == np.arange(1, 6)).sum(axis=1)
    matrix = ska.RaterMatrix.from_counts(counts, labels=range(1, 6))
    if case.needs_raters:
        with pytest.raises(ValueError, match="who gave each rating"):
            case(matrix)
    else:
        assert case(matrix) == close(case(table))
        assert ska.bootstrap_ci(case.name, matrix, **case.options).score == close(
            case(table)
        )


@each_metric()
def test_a_metric_can_be_named_in_three_ways(case, rng):
    table = case.table(rng)
    by_name = ska.analytic_ci(case.name, table, **case.options)
    assert by_name.score == close(case(table))
    assert ska.analytic_ci(case.function, table, **case.options) == by_name
    assert ska.analytic_ci(partial(case.function, **case.options), table) == by_name


@each_metric()
def test_input_is_left_alone(case, rng):
    table = case.table(rng, gaps=0).astype(np.intp)
    weights = rng.random(30)
    table.flags.writeable = weights.flags.writeable = False
    assert case(table, sample_weight=weights) == close(
        case(table + 0.0, sample_weight=weights)
    )


@each_metric()
def test_zero_weights_leave_items_out_of_a_long_table(case, rng):
    table, weights = case.table(rng, 2000, 2, n_labels=3), np.arange(2000) < 12
    assert case(table, sample_weight=weights) == close(case(table[:12]))
    pairs = ska.pairwise_agreement(
        case.name, table, sample_weight=weights, **case.options
    )
    assert pairs[0, 1]["n_items"] == np.sum(table[:12].sum(axis=1) > 0)
