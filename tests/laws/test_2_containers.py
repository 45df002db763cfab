"""Every per-item argument gives one result in every container."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sk_agreement as ska
from sk_agreement._coefficients.base import Needs
from tests.laws.calls import DATA, N_ITEMS, PER_ITEM, each_call, takes_data
from tests.laws.cases import each_case, is_plain
from tests.support import as_lists, as_long, close

WORDS = ["bad", "fair", "good", "best"]
IDS = [f"item {at}" for at in range(N_ITEMS)]


def columns(table, convert=int):
    return {f"r{at}": column for at, column in enumerate(as_lists(table.T, convert))}


def word(value):
    return WORDS[int(value) - 1]


def words_in(dtype):
    return lambda table: pd.DataFrame(columns(table, word), dtype=dtype)


def streamed(table):
    stream = ska.OnlineAgreement()
    stream.update_many(table[:20])
    stream.update_many(table[20:])
    return stream


NUMBER_TABLES = {
    "lists": as_lists,
    "tuples": lambda t: tuple(map(tuple, as_lists(t))),
    "dict": columns,
    "object": lambda t: np.array(as_lists(t), dtype=object),
    "float32": lambda t: t.astype(np.float32),
    "fortran": np.asfortranarray,
    "masked": lambda t: np.ma.masked_equal(np.nan_to_num(t, nan=9).astype("i1"), 9),
    "pandas": pd.DataFrame,
    "nullable": lambda t: pd.DataFrame(t).astype("Int8"),
    "nullable float": lambda t: pd.DataFrame(t).astype("Float64"),
    "arrow-backed": lambda t: pd.DataFrame(columns(t), dtype="int64[pyarrow]"),
    "categorical": lambda t: pd.DataFrame(t).astype("category"),
    "polars": lambda t: pl.DataFrame(columns(t)),
    "polars nan": lambda t: pl.DataFrame(t, orient="row"),
    "pyarrow": lambda t: pa.table(columns(t)),
    "matrix": ska.RaterMatrix,
    "slice": lambda t: ska.RaterMatrix(t)[:],
    "long": lambda t: ska.RaterMatrix.from_long(as_long(t)),
    "long polars": lambda t: ska.RaterMatrix.from_long(pl.from_pandas(as_long(t))),
    "stream": streamed,
    "empty rows and columns": lambda t: np.pad(t, 1, constant_values=np.nan),
}
TEXT_TABLES = {
    "lists": lambda t: as_lists(t, word),
    "fixed width": lambda t: np.array(
        [[x or "" for x in r] for r in as_lists(t, word)]
    ),
    "string dtype": lambda t: np.array(
        as_lists(t, word), np.dtypes.StringDType(na_object=None)
    ),
    "pandas object": words_in(object),
    "pandas string": words_in("string"),
    "arrow-backed": words_in(pd.ArrowDtype(pa.string())),
    "categorical": words_in("category"),
    "polars": lambda t: pl.DataFrame(columns(t, word)),
    "polars categorical": lambda t: pl.DataFrame(columns(t, word)).cast(pl.Categorical),
    "pyarrow": lambda t: pa.table(columns(t, word)),
}
ORDERED_TABLES = {
    "ordered": words_in(pd.CategoricalDtype(WORDS, ordered=True)),
    "enum": lambda t: pl.DataFrame(columns(t, word)).cast(pl.Enum(WORDS)),
}


def with_none(values):
    return [None if x != x else x for x in values.tolist()]


COLUMNS = {
    "list": with_none,
    "iterator": lambda x: iter(with_none(x)),
    "masked": lambda x: np.ma.masked_array(np.nan_to_num(x, nan=2), x != x),
    "pandas": pd.Series,
    "nullable": lambda x: pd.Series(with_none(x)).convert_dtypes(),
    "polars": lambda x: pl.Series(with_none(x)),
    "pyarrow": lambda x: pa.array(with_none(x)),
    "matrix": lambda x: ska.RaterMatrix(x[:, None]),
}
KEYED_COLUMNS = {
    "dict": lambda x, ids: dict(zip(ids, x.tolist(), strict=True)),
    "series": lambda x, ids: pd.Series(x, ids),
    "matrix": lambda x, ids: ska.RaterMatrix(x[:, None], items=ids),
}


@each_case(lambda case: case.takes_table and is_plain(case))
@pytest.mark.parametrize("n_items", [40, 1100])
def test_tables(case, n_items, rng):
    table = case.table(rng, n_items)
    table.flags.writeable = False

    def score(make, **more):
        return case.call(ska.agreement_report, make(table), method=None, **more).score

    found = {name: score(make) for name, make in NUMBER_TABLES.items()}
    first = {"pos_label": WORDS[0]} if case.singles_out_a_label else {}
    labels = None if "key" in case.options else WORDS[: case.n_labels]
    for name, make in TEXT_TABLES.items():
        found[f"{name} of text"] = score(make, labels=labels, **first)
    if not first:
        found |= {name: score(make) for name, make in ORDERED_TABLES.items()}
    assert found == dict.fromkeys(found, close(score(np.asarray)))


@each_case(lambda case: case.takes_table)
def test_label_counts(case, rng):
    table, labels = case.table(rng), range(1, case.n_labels + 1)
    counts = (table[:, :, None] == labels).sum(axis=1)
    matrix = ska.RaterMatrix.from_counts(counts, labels=labels)
    if case.coefficient.needs is Needs.COUNTS:
        expected = case.call(ska.analytic_ci, table).score
        assert case.call(ska.bootstrap_ci, matrix).score == close(expected)
    else:
        with pytest.raises(ValueError, match="who gave each rating"):
            case.call(ska.bootstrap_ci, matrix)


def per_item_arguments(call):
    # By default pairwise_agreement has no intervals, and so refuses groups.
    taken = PER_ITEM - {"groups"} if call.name == "pairwise_agreement" else PER_ITEM
    return {name: DATA[name] for name in call.parameters if name in taken} | {
        name: value for name, value in call.arguments.items() if name in PER_ITEM
    }


@each_call(keep=takes_data)
def test_each_argument_in_each_container(call):
    given = per_item_arguments(call)
    if "missing" in call.parameters:
        for name in given.keys() & {"y2", "y_pred", "y_pred_a", "predictions"}:
            given[name] = np.where(np.arange(N_ITEMS) == 9, np.nan, given[name])
            given["missing"] = "drop"
    for name in given.keys() & {"y1", "y_true"}:
        given[name] = np.where(np.arange(N_ITEMS) == 20, np.nan, given[name])
    expected = close(call(**given))
    for name, value in given.items():
        for container, make in COLUMNS.items() if np.ndim(value) == 1 else ():
            assert call(**given | {name: make(value)}) == expected, (name, container)


@each_call(keep=takes_data)
@pytest.mark.parametrize("container", KEYED_COLUMNS)
def test_ids_pair_arguments_in_any_order(call, container, rng):
    given, order = per_item_arguments(call), rng.permutation(N_ITEMS)
    shuffled_ids = [IDS[at] for at in order]
    first, *others = given
    keyed = {first: ska.RaterMatrix(given[first].reshape(N_ITEMS, -1), items=IDS)}
    for name in others:
        value = given[name][order]
        if value.ndim == 1:
            keyed[name] = KEYED_COLUMNS[container](value, shuffled_ids)
        elif name == "y_proba":
            keyed[name] = pd.DataFrame(value, shuffled_ids)
        else:
            keyed[name] = ska.RaterMatrix(value, items=shuffled_ids)
    assert call(**keyed) == close(call(**given))
