"""Encode a table that has one column per rater."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from sk_agreement._common import shown
from sk_agreement._data.codes import Grid
from sk_agreement._data.ids import Ids, index_of, plain_list
from sk_agreement._data.labels import EXACT_INTEGERS
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Scale
from sk_agreement._input.encoding import encode_compactly
from sk_agreement._input.factorize import Factors, RaterColumns, factorize, from_objects
from sk_agreement._input.indexes import check_same_order
from sk_agreement._input.layout import check_layout
from sk_agreement._input.shapes import dimensions, is_row, named_columns
from sk_agreement._types import Array, Id, Index, Raw


def encode_table(
    table: RaterColumns, labels: Scale | None, name: str, merged: bool = False
) -> Ratings:
    """Put the columns on one scale; `merged` rows are patterns, not items."""
    if not table.raters:
        raise ValueError(f"{name} has no raters. Pass one column for each.")
    check_layout(table, labels, name, merged)
    codes, scale, complete = encode_compactly(
        table.blocks, name, labels.blanks if labels else ()
    )
    grid = Grid(codes if len(codes) > 1 else np.atleast_2d(codes[0]), complete)
    items = None if table.row_index is None else Ids(table.row_index, keyed=False)
    return Ratings(grid, scale, table.raters, items=items)


def split_table(data: Raw, name: str) -> RaterColumns:
    """Factorize an items x raters table."""
    if isinstance(data, list | tuple):
        return _from_rows(data, name)
    if type(data) is np.ndarray and not data.dtype.names:
        return _from_block(data, range(data.shape[1]), name)
    index = index_of(data)
    if index is not None and (numbers := _as_numbers(data)) is not None:
        return _from_block(numbers, data.columns.tolist(), name, index)
    named = named_columns(data, name)
    if named is None:
        if hasattr(data, "toarray"):
            raise ValueError(
                f"{name} is a sparse matrix, whose zeros could be labels or gaps. "
                "Use RaterMatrix.from_long for a sparse design."
            )
        array = np.asanyarray(data)
        return _from_block(array, range(array.shape[1]), name)
    raters = [rater for rater, _ in named]
    if index is None:
        for rater, column in named:
            if dimensions(column) != 1 or isinstance(column, Mapping):
                raise ValueError(
                    f"{name}[{shown(rater)}] must be one label per item, but got "
                    f"{shown(column)}. Pass {{rater: labels}}, or use "
                    "RaterMatrix.from_long."
                )
            index = check_same_order(index, index_of(column), f"{name}[{shown(rater)}]")
    return RaterColumns(factorize_columns(named, name), raters, index)


def _from_block(
    array: Array, raters: Sequence[Id], name: str, index: "Index | None" = None
) -> RaterColumns:
    block = factorize(array, name)
    return RaterColumns([block._replace(codes=block.codes.T)], raters, index)


def _as_numbers(frame: Raw) -> Array | None:
    """A pandas frame of numbers as one array, unless that would round them."""
    types = set(frame.dtypes.to_numpy())
    if not types or any(each.kind not in "iuf" for each in types):
        return None
    if len(types) == 1 and isinstance(next(iter(types)), np.dtype):
        return np.asarray(frame)
    numbers: Array = frame.to_numpy(float, na_value=np.nan)
    largest = (
        np.fmax.reduce(numbers, None, initial=0),
        -np.fmin.reduce(numbers, None, initial=0),
    )
    return numbers if max(largest) < EXACT_INTEGERS else None


def factorize_columns(named: Sequence[tuple[Raw, Raw]], name: str) -> list[Factors]:
    """Factorize columns that must be of one length."""
    for rater, column in named[1:]:
        if len(column) != len(named[0][1]):
            raise ValueError(
                f"{name}: {shown(named[0][0])} has {len(named[0][1]):,} items but "
                f"{shown(rater)} has {len(column):,}. Give each the same items, with "
                "None for a missing rating."
            )
    floats = [_as_floats(column) for _, column in named]
    if floats and all(column is not None for column in floats):
        # Continuous columns are sorted once together, not each and then again.
        return [factorize(np.array(floats), name)]
    return [factorize(column, name) for _, column in named]


def _as_floats(column: Raw) -> Array | None:
    dtype = getattr(column, "dtype", None)
    plain = isinstance(dtype, np.dtype) and dtype.kind == "f"
    if plain and not isinstance(column, np.ma.MaskedArray):
        return np.asarray(column)
    return None


def _from_rows(rows: Sequence[Raw], name: str) -> RaterColumns:
    width = len(rows[0])
    if not set(map(type, rows)) <= {list, tuple}:
        rows = [plain_list(row, name) if is_row(row) else [row] for row in rows]
    if set(map(len, rows)) != {width}:
        at = next(at for at, row in enumerate(rows) if len(row) != width)
        raise ValueError(
            f"{name} has rows of unequal length: {width} in row 0 and "
            f"{len(rows[at])} in row {at}. Give each item one entry per rater, with "
            "None for a missing rating, and write a multi-label rating as a set."
        )
    block = from_objects(list(chain.from_iterable(rows)), name)
    codes = block.codes.reshape(len(rows), width).T
    return RaterColumns([block._replace(codes=codes)], range(width))
