"""Build a dataframe in the library of the user's choice."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice
from types import ModuleType

import narwhals.stable.v2 as nw

from sk_agreement._common import check_choice, require
from sk_agreement._data.indexing import object_array
from sk_agreement._data.labels import EXACT_INTEGERS, in_natural_order
from sk_agreement._results.rounding import Bound
from sk_agreement._types import Backend, Cell, Id, NativeFrame


def make_frame(
    columns: Mapping[str, Sequence[Cell]] | Mapping[Id, Sequence[Cell]],
    backend: Backend,
    index: Sequence[Id] | None = None,
) -> NativeFrame:
    """A dataframe from lists in which None is a gap; only pandas takes `index`."""
    check_choice("backend", backend, ("pandas", "polars", "pyarrow"))
    library = require(backend, f"to_dataframe(backend={backend!r})")
    if backend == "pandas":
        data = {name: _for_pandas(values, library) for name, values in columns.items()}
        return library.DataFrame(data, index=index)
    typed = {str(name): _for_arrow(values) for name, values in columns.items()}
    return nw.from_dict(typed, backend=library).to_native()


def _for_pandas(values: Sequence[Cell], pandas: ModuleType) -> object:
    # Beside a gap, pandas would turn integers into floats and round large ones.
    largest = max((abs(x) for x in values if type(x) is int), default=0)
    if largest <= EXACT_INTEGERS:
        return _storable(values)
    whole = all(x is None or type(x) is int for x in values) and largest < 2**63
    return pandas.array(values, dtype="Int64") if whole else object_array(values)


def _storable(values: Sequence[Cell]) -> Sequence[Cell]:
    """Labels in types that Parquet takes: sets as lists, and one type of number."""
    types = set(map(type, values)) - {type(None)}
    convert: Callable[[Cell], object] | None = None
    if Bound in types:
        convert = float
    elif types == {frozenset}:
        convert = partial(in_natural_order, kind="element")
    elif len(types) > 1 and types <= {bool, int, float}:
        convert = float if float in types else int
    return [None if x is None else convert(x) for x in values] if convert else values


def _for_arrow(values: Sequence[Cell]) -> list[Cell]:
    """A column of one type; ids that have none become text."""
    values = _storable(values)
    types = set(map(type, values)) - {type(None)}
    if types == {tuple}:
        return [None if x is None else list(map(str, x)) for x in values]
    if types == {list}:  # Sets, whose elements have to be of one type too.
        elements = iter(_for_arrow([x for own in values for x in own or ()]))
        return [None if x is None else list(islice(elements, len(x))) for x in values]
    if len(types) > 1:
        return [None if x is None else str(x) for x in values]
    return list(values)
