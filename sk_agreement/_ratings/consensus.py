"""One label per item, from its ratings."""

import numpy as np

from sk_agreement._common import Array, check_choice, listed
from sk_agreement._ratings.ratings import Ratings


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
    if method == "median":
        scale.values("method='median'")
        running = times.cumsum()
        within = running - (running - times)[counts.starts[row]]
        eligible = 2 * within >= counts.sizes[row]
    else:
        most = np.zeros(counts.n_rows)
        np.maximum.at(most, row, times)
        eligible = times == most[row]
    # Codes follow the scale, so the smallest eligible one is the scale's first.
    winner = np.full(counts.n_rows, scale.size)
    np.minimum.at(winner, row[eligible], counts.code[eligible])
    return scale.decode(np.where(winner < scale.size, winner, -1))
