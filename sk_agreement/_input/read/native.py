"""Recognise the shape of a container, and find its columns."""

import sys
from collections.abc import Iterator, Mapping

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

from sk_agreement._data.ids import index_of, is_pandas
from sk_agreement._data.ratings import HoldsRatings
from sk_agreement._types import Raw

_PLAIN = (np.ndarray, list)
_SCALARS = (int, float, str)


def native(data: Raw) -> Raw:
    """Unwrap a Narwhals object or an array API array, and read out an iterator."""
    if type(data) in _PLAIN or is_pandas(data):
        return data
    if isinstance(data, Iterator):
        return list(data)
    if isinstance(data, Mapping):
        # SciPy's DOK matrices are dicts too.
        return sparse.csr_array(data) if sparse.issparse(data) else _read_out(data)
    if hasattr(type(data), "__array_namespace__") and not hasattr(data, "__len__"):
        return np.asarray(data) if hasattr(data, "__array__") else np.from_dlpack(data)
    wrapped = type(data).__module__.startswith("narwhals.")
    return data.to_native() if wrapped else data


def _read_out(columns: Mapping[Raw, Raw]) -> Mapping[Raw, Raw]:
    """A dict of columns with none left as an iterator, which can be read only once."""
    first = next(iter(columns.values()), None)
    if not (is_row(first) or isinstance(first, Iterator)):
        return columns
    if not any(isinstance(column, Iterator) for column in columns.values()):
        return columns
    return {name: native(column) for name, column in columns.items()}


def as_frame(data: Raw) -> Raw:
    """A Narwhals frame, eager or lazy, for a dataframe of any library; else None."""
    if isinstance(data, np.ndarray | list | tuple | Mapping | HoldsRatings):
        return None
    frame = nw.from_native(data, pass_through=True, allow_series=True)
    return frame if isinstance(frame, nw.DataFrame | nw.LazyFrame) else None


def is_lazy(data: Raw) -> bool:
    if type(data) in _PLAIN or index_of(data) is not None or _is_arrow_table(data):
        return False
    # These may repeat a column's name, which Narwhals refuses.
    if nw.dependencies.is_dask_dataframe(data) or is_duckdb(data) or is_spark(data):
        return True
    return isinstance(as_frame(data), nw.LazyFrame)


def is_duckdb(data: object) -> bool:
    duckdb = sys.modules.get("duckdb")
    return duckdb is not None and isinstance(data, duckdb.DuckDBPyRelation)


def is_spark(data: object) -> bool:
    return type(data).__module__.startswith("pyspark.sql") and hasattr(data, "toDF")


def _is_arrow_table(data: object) -> bool:
    return nw.dependencies.is_pyarrow_table(data)


def dimensions(data: Raw) -> int:
    """0 for a scalar, 1 for a label array, 2 for a table."""
    if isinstance(data, np.ndarray):
        if data.dtype.names:
            return data.ndim + 1
        return data.ndim
    if isinstance(data, (list, tuple)):
        return 2 if data and is_row(data[0]) else 1
    if is_pandas(data):
        return int(data.ndim)
    if isinstance(data, HoldsRatings):
        return 2
    if isinstance(data, Mapping):
        first = next(iter(data.values()), None)
        return 2 if is_row(first) or isinstance(first, Mapping) else 1
    if _is_arrow_table(data) or is_lazy(data) or as_frame(data) is not None:
        return 2
    if isinstance(data, str | bytes | set | frozenset):
        return 0
    return int(getattr(data, "ndim", hasattr(data, "__len__")))


def is_row(value: Raw) -> bool:
    if type(value) in _SCALARS:
        return False
    if isinstance(value, str | bytes | set | frozenset | Mapping) or hasattr(
        value, "as_py"
    ):
        return False
    return bool(getattr(value, "ndim", hasattr(value, "__len__")))


def named_columns(data: Raw, name: str) -> list[tuple[Raw, Raw]] | None:
    """The (name, column) pairs of a dataframe, a mapping or a record array."""
    if isinstance(data, Mapping):
        return [(key, native(column)) for key, column in data.items()]
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(field, data[field]) for field in data.dtype.names]
    if index_of(data) is not None:
        return list(data.items()) if data.ndim == 2 else None
    if _is_arrow_table(data):  # Narwhals refuses repeated names.
        return list(zip(data.column_names, data.columns, strict=True))
    if is_lazy(data):
        raise ValueError(
            f"{name} needs the items' order, which a lazy frame does not have. "
            "Collect it first."
        )
    if (frame := as_frame(data)) is None:
        return None
    return [(column.name, column.to_native()) for column in frame.iter_columns()]


def no_items(name: str) -> ValueError:
    return ValueError(f"{name} has no items. Pass the ratings of at least one.")
