"""One label per item, from its ratings."""

import numpy as np

from sk_agreement._common import check_choice, listed
from sk_agreement._data.codes import Entries
from sk_agreement._data.indexing import first_positions, lookup
from sk_agreement._data.ratings import Ratings
from sk_agreement._types import Array


def consensus(ratings: Ratings, method: str) -> Array:
    check_choice("method", method, ("majority", "median", "mean"))
    scale = ratings.scale
    counts = ratings.codes.label_counts(scale.size)
    row, times = counts.row, counts.amounts
    if method == "mean":
        if scale.kind != "number":
            raise ValueError(
                f"method='mean' needs numbers, but the labels are "
                f"{listed(scale.labels)}. Use 'majority', or 'median' with an order."
            )
        values = scale.labels.astype(float)[counts.code]
        sums = np.bincount(row, times * values, counts.n_rows)
        return np.asarray(sums / np.where(counts.sizes > 0, counts.sizes, np.nan))
    if method == "majority":
        return scale.decode(plurality(counts))
    scale.values("method='median'")
    running = times.cumsum()
    within = running - (running - times)[counts.starts[row]]
    return scale.decode(_first_eligible(counts, 2 * within >= counts.sizes[row]))


def plurality(counts: Entries) -> Array:
    """The most frequent code in each row of label counts."""
    most = np.zeros(counts.n_rows)
    np.maximum.at(most, counts.row, counts.amounts)
    return _first_eligible(counts, counts.amounts == most[counts.row])


def _first_eligible(counts: Entries, eligible: Array) -> Array:
    """Entries follow the scale, so a row's first is the scale's; -1 for none."""
    at = eligible.nonzero()[0]
    first = first_positions(counts.row[at], counts.n_rows)
    return lookup(counts.code[at], first)
