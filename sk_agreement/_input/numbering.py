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
from sk_agreement._input.factorize import Factors
from sk_agreement._types import Array, Raw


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
