"""Recognise the shape of a container, and find its columns."""

from collections.abc import Iterator, Mapping

import narwhals.stable.v2 as nw
import numpy as np

from sk_agreement._data.ids import index_of
from sk_agreement._data.ratings import HoldsRatings
from sk_agreement._types import Raw

_PLAIN = (np.ndarray, list)


def native(data: Raw) -> Raw:
    """Unwrap a Narwhals object, and read an iterator so that it can be read again."""
    if type(data) in _PLAIN:
        return data
    if isinstance(data, Iterator):
        return list(data)
    wrapped = type(data).__module__.startswith("narwhals.")
    return data.to_native() if wrapped else data


def as_frame(data: Raw) -> Raw:
    """A Narwhals frame, eager or lazy, for a dataframe of any library; else None."""
    if isinstance(data, np.ndarray | list | tuple | Mapping | HoldsRatings):
        return None
    frame = nw.from_native(data, pass_through=True, allow_series=True)
    return frame if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def is_lazy(data: Raw) -> bool:
    eager = type(data) in _PLAIN or index_of(data) is not None
    return not eager and isinstance(as_frame(data), nw.LazyFrame)


def dimensions(data: Raw) -> int:
    """0 for a scalar, 1 for a label array, 2 for a table."""
    if isinstance(data, np.ndarray):
        if data.dtype.names:
            return data.ndim + 1
        return data.ndim
    if isinstance(data, list | tuple):
        return 2 if data and is_row(data[0]) else 1
    if isinstance(data, HoldsRatings):
        return 2
    if isinstance(data, Mapping):
        first = next(iter(data.values()), None)
        return 2 if is_row(first) else 1
    if index_of(data) is not None:
        return int(data.ndim)
    if as_frame(data) is not None:
        return 2
    if isinstance(data, str | bytes | set | frozenset):
        return 0
    return int(getattr(data, "ndim", hasattr(data, "__len__")))


def is_row(value: Raw) -> bool:
    scalar = isinstance(value, str | bytes | set | frozenset | Mapping)
    return not scalar and hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0


def named_columns(data: Raw, name: str) -> list[tuple[Raw, Raw]] | None:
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
