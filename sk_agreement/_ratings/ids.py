"""Identifiers of items, raters and groups."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from sk_agreement._common import Array, listed
from sk_agreement._ratings.factorize import Factors
from sk_agreement._ratings.indexing import (
    distinct,
    first_positions,
    lookup,
    object_array,
    widened,
)
from sk_agreement._ratings.labels import is_missing


class Ids:
    """The ids of some `rows` of a table, which remembers the whole table's `pool`.

    Only `keyed` ids align other data; the rest are a pandas index, kept to catch
    a different order.
    """

    def __init__(self, pool: Any, keyed: bool, rows: Array | None = None) -> None:
        self.pool, self.keyed, self.rows = pool, keyed, rows

    @cached_property
    def values(self) -> list[Any]:
        ids = self.pool if self.rows is None else self.pool[self.rows]
        values: list[Any] = ids.tolist()
        return values

    def take(self, rows: Array) -> "Ids":
        return Ids(
            self.pool, self.keyed, rows if self.rows is None else self.rows[rows]
        )


def plain_list(values: Any, name: str) -> list[Any]:
    """Any sequence of ids as a list of Python values."""
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise ValueError(f"{name} must be a list of ids, such as [{values!r}].")
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def unique_ids(values: Any, name: str, size: int) -> Array:
    """Check ids that the user gave for `size` rows or columns."""
    ids = plain_list(values, name)
    if len(ids) != size:
        raise ValueError(
            f"{name} has {len(ids):,} ids for {size:,} {name}. Pass one id for each."
        )
    refuse_repeats(ids, name)
    return object_array(ids)


def refuse_repeats(ids: Sequence[Any], name: str) -> None:
    if len(set(ids)) < len(ids):
        last = positions(ids, ids)
        repeated = {
            ids[at]: None for at in np.flatnonzero(last != np.arange(len(ids))).tolist()
        }
        raise ValueError(f"{name} repeats {listed(repeated)}. Give each id once.")


def positions(ids: Sequence[Any], wanted: Sequence[Any]) -> Array:
    """Where each wanted id stands in `ids`, or -1."""
    place = dict(zip(ids, range(len(ids)), strict=True))
    return np.array([place.get(key, -1) for key in wanted], dtype=np.intp)


def index_of(data: Any) -> Any:
    """The index of a pandas object, else None."""
    pandas = nw.dependencies.get_pandas()
    indexed = pandas and isinstance(data, (pandas.Series, pandas.DataFrame))
    return data.index if indexed else None


def is_default_index(index: Any) -> bool:
    """Whether a pandas index only numbers the rows."""
    ranged = isinstance(index, nw.dependencies.get_pandas().RangeIndex)
    return ranged and (index.start, index.step, index.name) == (0, 1, None)


def number_ids(parts: Sequence[Factors]) -> tuple[Array, Array]:
    """Number ids by first appearance: each row's number (-1 if missing) and the ids.

    Several parts make tuples, which are missing only where every part is.
    """
    keys, values = _present_codes(parts[0]), parts[0].values
    for at, part in enumerate(parts[1:]):
        base = len(part.values) + 1
        bound = (len(values) + 1) * base
        seen, keys = distinct((keys + 1) * base + _present_codes(part) + 1, bound)
        heads = lookup(values.astype(object), seen // base - 1, None).tolist()
        tails = lookup(part.values.astype(object), seen % base - 1, None).tolist()
        if at:
            heads = [head or (None,) * (at + 1) for head in heads]
        pairs = zip(heads, tails, strict=True)
        values = object_array([(*h, t) if at else (h, t) for h, t in pairs])
        if len(seen) and seen[0] == 0:
            keys, values = keys - 1, values[1:]
    first = first_positions(keys, len(values) + 1)[:-1]
    if (first[1:] > first[:-1]).all() and first.max(initial=0) < len(keys):
        return keys, values  # Most libraries number them this way already.
    order = np.argsort(first)[: np.count_nonzero(first < len(keys))]
    number = np.full(len(values) + 1, -1)
    number[order] = np.arange(len(order))
    return number[keys], values[order]


def is_tidy_text(values: list[Any]) -> bool:
    """Whether all are text, none blank or with spaces around it."""
    try:
        return list(map(str.strip, values)) == values and all(values)
    except TypeError:
        return False


def _present_codes(part: Factors) -> Array:
    if part.values.dtype != object:
        return widened(part.codes)
    values = part.values.tolist()
    if is_tidy_text(values):
        return widened(part.codes)
    codes = [-1 if is_missing(value) else at for at, value in enumerate(values)]
    return np.array([*codes, -1])[part.codes]
