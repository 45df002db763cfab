"""Number the ids in one column, or in several."""

from collections.abc import Sequence

import numpy as np

from sk_agreement._data.indexing import (
    distinct,
    first_positions,
    lookup,
    object_array,
    widened,
)
from sk_agreement._data.labels import is_missing
from sk_agreement._input.read.factorize import Factors
from sk_agreement._types import Array, Raw


def number_ids(parts: Sequence[Factors]) -> tuple[Array, Array]:
    """Number ids by first appearance: each row's number (-1 if missing) and the ids.

    Several parts make tuples, which are missing only where every part is.
    """
    if len(parts) == 1:
        keys, values = _present_codes(parts[0]), parts[0].values
    else:
        keys, values = _as_tuples(parts)
    first = first_positions(keys, len(values) + 1)[:-1]
    order = np.argsort(first, kind="stable")[: np.count_nonzero(first < len(keys))]
    number = np.full(len(values) + 1, -1)
    number[order] = np.arange(len(order))
    return number[keys], values[order]


def _as_tuples(parts: Sequence[Factors]) -> tuple[Array, Array]:
    """Each row's place among the distinct tuples, and those."""
    columns = [_present_codes(part) for part in parts]
    keys, n_tuples = np.zeros_like(columns[0]), 1
    for part, codes in zip(parts, columns, strict=True):
        base = len(part.values) + 1  # A gap is one more value.
        seen, keys = distinct(keys * base + codes + 1, n_tuples * base)
        n_tuples = len(seen)
    example = first_positions(keys, n_tuples)
    values = [
        lookup(part.values.astype(object), codes[example], None).tolist()
        for part, codes in zip(parts, columns, strict=True)
    ]
    keys[np.max(columns, axis=0) < 0] = -1
    return keys, object_array(list(zip(*values, strict=True)))


def is_tidy_text(values: list[Raw]) -> bool:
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
