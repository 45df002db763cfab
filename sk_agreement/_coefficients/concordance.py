"""For Kendall's tau: each row's concordant weight, less its discordant weight."""

from collections.abc import Callable

import numpy as np

from sk_agreement._coefficients.sums import Sums
from sk_agreement._data.indexing import distinct, widened
from sk_agreement._types import Array

# Up to this many rows, a table of all their pairs is the quicker to resample.
_FEW_ROWS = 512


def concordance(first: Array, second: Array) -> Callable[[Array], Array]:
    """For two raters' codes, as a function of the rows' weights, or columns of them."""
    ranks = (distinct(widened(own), int(own.max()) + 1)[1] for own in (first, second))
    x, y = sorted(ranks, key=np.max)
    if len(x) <= _FEW_ROWS:
        signs = np.sign((x[:, None] - x) * (y[:, None] - y), dtype=float)
        return lambda weights: np.asarray(signs @ weights)
    # In this order y rises. Rows that tie in y then pass for concordant, as x rises.
    keys = y * (x.max() + 1) + x
    order = np.argsort(keys)
    x, y, keys = x[order], y[order], keys[order]

    def of_weights(weights: Array) -> Array:
        weights = weights[order]
        below, tied = _below_and_tied(x, weights)
        before = weights.cumsum(axis=0) - weights
        # These give the weight in each of the four quadrants around a row.
        net = 4 * below + 2 * tied - 2 * before + _above_less_below(x, weights)
        found = np.empty(weights.shape)
        found[order] = net - _of_runs(y, weights) + _of_runs(keys, weights)
        return found

    return of_weights


def _below_and_tied(x: Array, weights: Array) -> tuple[Array, Array]:
    """For each row, the weight of the earlier rows with a lower x, and an equal one.

    The rows are split by each bit of x in turn, from the highest, as in a radix sort.
    Two rows part at just one bit, and there the one that has it is the higher.
    """
    rows: Array = np.arange(len(x))
    below: Array = np.zeros(weights.shape)
    for bit in reversed(range(int(x.max()).bit_length())):
        is_high = (x & (1 << bit)) > 0
        low, high = np.flatnonzero(~is_high), np.flatnonzero(is_high)
        of_low = _earlier_in_run(x >> (bit + 1), (weights.T * ~is_high).T)
        split = np.concatenate([low, high])
        rows, x, weights, below = (
            own.take(split, axis=0) for own in (rows, x, weights, below)
        )
        below[len(low) :] += of_low.take(high, axis=0)
    found = np.empty((2, *weights.shape))
    found[:, rows] = below, _earlier_in_run(x, weights)
    return found[0], found[1]


def _runs(keys: Array) -> tuple[Array, Array]:
    """Where each run of equal keys starts, and its length."""
    edges = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]]))
    return edges[:-1], edges[1:] - edges[:-1]


def _earlier_in_run(keys: Array, weights: Array) -> Array:
    starts, lengths = _runs(keys)
    earlier = weights.cumsum(axis=0) - weights
    return np.asarray(earlier - earlier[starts].repeat(lengths, axis=0))


def _of_runs(keys: Array, weights: Array) -> Array:
    starts, lengths = _runs(keys)
    return np.asarray(np.add.reduceat(weights, starts).repeat(lengths, axis=0))


def _above_less_below(x: Array, weights: Array) -> Array:
    totals = Sums(x, None, None, (int(x.max()) + 1, len(x))) @ weights
    running = totals.cumsum(axis=0)
    return np.asarray((running[-1] - 2 * running + totals)[x])
