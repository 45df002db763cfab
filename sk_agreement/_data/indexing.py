"""Linear-time bookkeeping on integer arrays."""

from collections.abc import Collection, Iterator
from itertools import pairwise

import numpy as np

from sk_agreement._types import Array

# At each of these limits a job takes under 4 GB, as `benchmarks sizes` measures.
PAIR_LIMIT = 50_000_000
CELL_LIMIT = 50_000_000
REPEAT_LIMIT = 20_000_000
RATING_LIMIT = 50_000_000
# Elements per step of a pass whose temporaries should stay in the processor's cache.
CACHE_BLOCK = 32_768
# A table this small is cleared in less time than a sort takes to start.
_ALWAYS_TABULATE = 4096
# So is one with up to this many slots for each key.
_SLOTS_PER_KEY = 4
_ONES = np.ones(1024)
_ONES.flags.writeable = False


def fits_table(bound: int, size: int) -> bool:
    """Whether a table with `bound` slots is cheaper than sorting `size` keys."""
    return bound <= max(_SLOTS_PER_KEY * size, _ALWAYS_TABULATE)


def widened(codes: Array) -> Array:
    """Codes in a type whose arithmetic does not overflow."""
    return codes.astype(np.intp, copy=False)


def distinct(keys: Array, bound: int) -> tuple[Array, Array]:
    """The sorted distinct keys, all in `range(bound)`, and each key's place there."""
    if not fits_table(bound, keys.size):
        return np.unique(keys, return_inverse=True)
    seen = np.zeros(bound, dtype=bool)
    seen[keys] = True
    values = seen.nonzero()[0]
    place = np.empty(bound, dtype=np.intp)
    place[values] = np.arange(len(values))
    return values, place[keys]


def count_keys(keys: Array, bound: int) -> tuple[Array, Array]:
    """The sorted distinct keys, all in `range(bound)`, and how often each occurs."""
    if not fits_table(bound, keys.size):
        return np.unique(keys, return_counts=True)
    counts = np.bincount(keys)
    values = (counts > 0).nonzero()[0]
    return values, counts[values]


def first_positions(codes: Array, size: int) -> Array:
    """Where each code first occurs; `len(codes)` for one that never does."""
    first = np.full(size, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def offsets(sizes: Array) -> Array:
    """Where consecutive runs of these sizes start, followed by their end."""
    bounds = np.zeros(len(sizes) + 1, dtype=np.intp)
    sizes.cumsum(out=bounds[1:])
    return bounds


def ranges(starts: Array, sizes: Array) -> tuple[Array, Array]:
    """Concatenate `range(start, start + size)`; also say which range each came from."""
    owner = np.arange(len(sizes)).repeat(sizes)
    shift = starts - offsets(sizes)[:-1]
    return owner, np.arange(len(owner)) + shift[owner]


def refuse_many_pairs(count: int) -> None:
    if count > PAIR_LIMIT:
        raise ValueError(
            f"This job needs {count:,} pairs of ratings of the same item, past the "
            f"limit of {PAIR_LIMIT:,}. Use fewer raters per item or a sample of the "
            "items."
        )


def refuse_many_repeats(n_ratings: float, purpose: str) -> None:
    if n_ratings > REPEAT_LIMIT:
        raise ValueError(
            f"{purpose} takes the ratings one by one, and {n_ratings:,.0f} are "
            f"past the limit of {REPEAT_LIMIT:,}. Use a sample of the items."
        )


def refuse_many_ratings(n_cells: int) -> None:
    if n_cells > RATING_LIMIT:
        raise ValueError(
            f"This job takes a table's {n_cells:,} cells one by one, past the limit of "
            f"{RATING_LIMIT:,}. Use a sample of the items or, on a short scale, a "
            "metric that only counts each item's labels, such as alpha or Fleiss' "
            "kappa."
        )


def batches(costs: Array, budget: int) -> Iterator[slice]:
    """Cut a sequence into slices that each cost about `budget`."""
    batch = offsets(costs)[:-1] // budget
    cuts = [0, *(np.flatnonzero(np.diff(batch)) + 1).tolist(), len(costs)]
    return (slice(start, stop) for start, stop in pairwise(cuts))


def members(codes: Array, size: int) -> list[Array]:
    """The positions that hold each code."""
    order = np.argsort(codes.astype(np.min_scalar_type(size)), kind="stable")
    return np.split(order, np.bincount(codes, minlength=size).cumsum()[:-1])


def object_array(values: Collection[object]) -> Array:
    """One element per value, even where the values are tuples or sets."""
    return np.fromiter(values, dtype=object, count=len(values))


def lookup(table: Array, codes: Array, fill: object = -1) -> Array:
    """`table[codes]`, with `fill` where the code is -1."""
    found: Array = np.append(table, np.array(fill, dtype=table.dtype))[codes]
    return found


def code_type(n_values: int) -> type[np.int8 | np.intp]:
    """Bytes where they leave room to shift the codes by one."""
    return np.int8 if n_values < 127 else np.intp


def refuse_many_cells(n_rows: int, n_columns: int, what: str, remedy: str) -> None:
    if n_rows * n_columns > CELL_LIMIT:
        raise ValueError(
            f"{what} would fill a table of {n_rows:,} x {n_columns:,} cells, past the "
            f"limit of {CELL_LIMIT:,}. {remedy}"
        )


def refuse_sparse_table(n_rows: int, n_raters: int, n_ratings: int) -> None:
    """A full table is refused only if it is both large and mostly gaps."""
    if not fits_table(n_rows * n_raters, n_ratings):
        refuse_many_cells(
            n_rows,
            n_raters,
            "These ratings",
            "Select fewer raters or items. A sparse crowd can be scored as it is, "
            "from RaterMatrix.from_long.",
        )


def ones(size: int) -> Array:
    """Ones to read. A slice of these is a tenth of the cost of `np.ones`."""
    return _ONES[:size] if size <= len(_ONES) else np.ones(size)
