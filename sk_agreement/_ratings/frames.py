"""Build a dataframe in the library of the user's choice."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw

from sk_agreement._common import Array, check_choice, require
from sk_agreement._ratings.factorize import EXACT_INTEGERS
from sk_agreement._ratings.indexing import object_array
from sk_agreement._ratings.labels import in_natural_order


def make_frame(
    columns: Mapping[Any, Sequence[Any]], backend: str, index: Any = None
) -> Any:
    """A dataframe from lists in which None is a gap; only pandas takes `index`."""
    check_choice("backend", backend, ("pandas", "polars", "pyarrow"))
    library = require(backend, f"to_dataframe(backend={backend!r})")
    if backend == "pandas":
        data = {name: _for_pandas(values) for name, values in columns.items()}
        return library.DataFrame(data, index=index)
    typed = {str(name): _for_arrow(values) for name, values in columns.items()}
    return nw.from_dict(typed, backend=library).to_native()


def _for_pandas(values: Sequence[Any]) -> Sequence[Any] | Array:
    # Beside a gap, pandas would turn integers into floats and round large ones.
    large = any(type(x) is int and abs(x) > EXACT_INTEGERS for x in values)
    return object_array(values) if large else _storable(values)


def _storable(values: Sequence[Any]) -> Sequence[Any]:
    """Labels in types that Parquet takes: sets as lists, and one type of number."""
    types = set(map(type, values)) - {type(None)}
    convert: Any = None
    if types == {frozenset}:
        convert = partial(in_natural_order, kind="element")
    elif len(types) > 1 and types <= {bool, int, float}:
        convert = float if float in types else int
    return [None if x is None else convert(x) for x in values] if convert else values


def _for_arrow(values: Sequence[Any]) -> list[Any]:
    """A column of one type; ids that have none become text."""
    values = _storable(values)
    types = set(map(type, values)) - {type(None)}
    if types == {tuple}:
        return [None if x is None else list(map(str, x)) for x in values]
    if len(types) > 1:
        return [None if x is None else str(x) for x in values]
    return list(values)
