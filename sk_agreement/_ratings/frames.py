"""Build a dataframe in the library of the user's choice."""

import importlib
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

import narwhals.stable.v2 as nw

from sk_agreement._common import Array, check_choice
from sk_agreement._ratings.factorize import EXACT_INTEGERS
from sk_agreement._ratings.indexing import object_array


def require(module: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say what to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(
            f"{purpose} needs {package}. Install it with `pip install {package}`."
        ) from error


def make_frame(
    columns: Mapping[Any, Sequence[Any]], backend: str, index: Any = None
) -> Any:
    """A dataframe from lists in which None is a gap; only pandas takes `index`."""
    check_choice("backend", backend, ("pandas", "polars", "pyarrow"))
    library = require(backend, f"to_dataframe(backend={backend!r})")
    if backend == "pandas":
        data = {name: _for_pandas(values) for name, values in columns.items()}
        return library.DataFrame(data, index=index)
    typed = {str(name): _one_type(values) for name, values in columns.items()}
    return nw.from_dict(typed, backend=library).to_native()


def _for_pandas(values: Sequence[Any]) -> Sequence[Any] | Array:
    # Beside a gap, pandas would turn integers into floats and round large ones.
    large = any(type(x) is int and abs(x) > EXACT_INTEGERS for x in values)
    return object_array(values) if large else values


def _one_type(values: Sequence[Any]) -> list[Any]:
    """Arrow-like columns hold one type: sets become lists, and tuples of ids text."""
    types = set(map(type, values)) - {type(None)}
    if types == {frozenset}:
        return [None if x is None else sorted(x) for x in values]
    if types == {int, float}:
        return [None if x is None else float(x) for x in values]
    if types == {tuple}:
        return [None if x is None else list(map(str, x)) for x in values]
    if len(types) > 1:
        return [None if x is None else str(x) for x in values]
    return list(values)
