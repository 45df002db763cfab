"""Recognise the shape of a container, and take a table apart into factors."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from sk_agreement._common import Array, shown
from sk_agreement._ratings.factorize import (
    EXACT_INTEGERS,
    Factors,
    factorize,
    from_objects,
)
from sk_agreement._ratings.ids import index_of, is_default_index, plain_list
from sk_agreement._ratings.ratings import HoldsRatings

_PLAIN = (np.ndarray, list)


class Table(NamedTuple):
    """Factors whose codes are one rater's column, or a block of raters x items."""

    blocks: list[Factors]
    raters: Sequence[Any]
    index: Any = None

    def columns(self) -> list[Factors]:
        return [
            block._replace(codes=codes)
            for block in self.blocks
            for codes in np.atleast_2d(block.codes)
        ]


def native(data: Any) -> Any:
    """Unwrap a Narwhals object, and read an iterator so that it can be read again."""
    if type(data) in _PLAIN:
        return data
    if isinstance(data, Iterator):
        return list(data)
    wrapped = type(data).__module__.startswith("narwhals.")
    return data.to_native() if wrapped else data


def as_frame(data: Any) -> Any:
    """A Narwhals frame, eager or lazy, for a dataframe of any library; else None."""
    if isinstance(data, np.ndarray | list | tuple | Mapping | HoldsRatings):
        return None
    frame = nw.from_native(data, pass_through=True, allow_series=True)
    return frame if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def is_lazy(data: Any) -> bool:
    eager = type(data) in _PLAIN or index_of(data) is not None
    return not eager and isinstance(as_frame(data), nw.LazyFrame)


def dimensions(data: Any) -> int:
    """0 for a scalar, 1 for a label array, 2 for a table."""
    if isinstance(data, np.ndarray):
        if data.dtype.names:
            return data.ndim + 1
        return data.ndim
    if isinstance(data, list | tuple):
        return 2 if data and _is_row(data[0]) else 1
    if isinstance(data, HoldsRatings):
        return 2
    if isinstance(data, Mapping):
        first = next(iter(data.values()), None)
        return 2 if _is_row(first) else 1
    if index_of(data) is not None:
        return int(data.ndim)
    if as_frame(data) is not None:
        return 2
    if isinstance(data, str | bytes | set | frozenset):
        return 0
    return int(getattr(data, "ndim", hasattr(data, "__len__")))


def _is_row(value: Any) -> bool:
    scalar = isinstance(value, str | bytes | set | frozenset | Mapping)
    return not scalar and hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0


def named_columns(data: Any, name: str) -> list[tuple[Any, Any]] | None:
    """The (name, column) pairs of a dataframe, a mapping or a record array."""
    if isinstance(data, Mapping):
        return [(key, native(column)) for key, column in data.items()]
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(field, data[field]) for field in data.dtype.names]
    if index_of(data) is not None:
        return list(data.items()) if data.ndim == 2 else None
    frame = as_frame(data)
    if frame is None:
        return None
    if isinstance(frame, nw.LazyFrame):
        raise ValueError(
            f"{name} needs the items' order, which a lazy frame does not have. "
            "Collect it first."
        )
    return [(column.name, column.to_native()) for column in frame.iter_columns()]


def split_table(data: Any, name: str) -> Table:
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
    return Table(factorize_columns(named, name), raters, index)


def _from_block(
    array: Array, raters: Sequence[Any], name: str, index: Any = None
) -> Table:
    block = factorize(array, name)
    return Table([block._replace(codes=block.codes.T)], raters, index)


def _as_numbers(frame: Any) -> Array | None:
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


def factorize_columns(named: Sequence[tuple[Any, Any]], name: str) -> list[Factors]:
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


def _as_floats(column: Any) -> Array | None:
    dtype = getattr(column, "dtype", None)
    plain = isinstance(dtype, np.dtype) and dtype.kind == "f"
    if plain and not isinstance(column, np.ma.MaskedArray):
        return np.asarray(column)
    return None


def _from_rows(rows: Sequence[Any], name: str) -> Table:
    width = len(rows[0])
    if not set(map(type, rows)) <= {list, tuple}:
        rows = [plain_list(row, name) if _is_row(row) else [row] for row in rows]
    if set(map(len, rows)) != {width}:
        at = next(at for at, row in enumerate(rows) if len(row) != width)
        raise ValueError(
            f"{name} has rows of unequal length: {width} in row 0 and "
            f"{len(rows[at])} in row {at}. Give each item one entry per rater, with "
            "None for a missing rating, and write a multi-label rating as a set."
        )
    block = from_objects(list(chain.from_iterable(rows)), name)
    codes = block.codes.reshape(len(rows), width).T
    return Table([block._replace(codes=codes)], range(width))


def check_same_order(known: Any, index: Any, name: str) -> Any:
    """Raise if two pandas indexes hold the same items at different positions.

    Either may be None. Returns the index to check later arguments against.
    """
    if known is None or index is None:
        return index if known is None else known
    if len(known) != len(index) or known.equals(index):
        return known
    ours, theirs = known.tolist(), index.tolist()
    shared = set(ours) & set(theirs)
    # A default index may only number the rows, unless the other has just those.
    numbered = is_default_index(known) or is_default_index(index)
    enough = len(set(ours + theirs)) if numbered else len(set(ours)) / 2
    moved = any(a != b and a in shared for a, b in zip(ours, theirs, strict=True))
    if moved and len(shared) >= enough:
        raise ValueError(
            f"{name} has the same index entries as the other ratings in a different "
            "order, but items are paired by position. Align it with "
            ".reindex(other.index), or pass .to_numpy() if the positions are right."
        )
    return known
