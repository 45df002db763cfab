"""One label per item, from its ratings."""

import numpy as np

from sk_agreement._common import listed
from sk_agreement._data.codes import Entries
from sk_agreement._data.indexing import lookup
from sk_agreement._data.ratings import Ratings
from sk_agreement._types import Array, Ties


def mean_rating(ratings: Ratings) -> Array:
    scale = ratings.scale
    if scale.kind != "number":
        raise ValueError(
            f"method='mean' needs numbers, but the labels are "
            f"{listed(scale.labels)}. Use 'majority', or 'median' with an order."
        )
    entries = ratings.codes.entries()
    values = scale.labels.astype(float)[entries.code]
    sums = np.bincount(entries.row, entries.amounts * values, entries.n_rows)
    return np.asarray(sums / np.where(entries.sizes > 0, entries.sizes, np.nan))


def commonest(counts: Entries) -> Entries:
    """Of label counts, the entries that are tied for the most ratings in their row."""
    most = np.zeros(counts.n_rows)
    np.maximum.at(most, counts.row, counts.amounts)
    return counts.keep(counts.amounts == most[counts.row])


def middle(counts: Entries) -> Entries:
    """The one or two entries in the middle of each row's ratings."""
    running = counts.amounts.cumsum()
    before = running - counts.amounts
    half = before[counts.starts[counts.row]] + counts.sizes[counts.row] / 2
    return counts.keep((before <= half) & (half <= running))


def break_ties(
    tied: Entries, ties: Ties = "first", generator: np.random.Generator | None = None
) -> Array:
    """One code for each row, or -1. Entries follow the scale."""
    place = tied.starts
    if ties == "random":
        assert generator is not None
        place = place + generator.integers(np.maximum(tied.lengths, 1))
    decided = tied.lengths == 1 if ties == "missing" else tied.lengths > 0
    return lookup(tied.code, np.where(decided, place, -1))


def plurality(counts: Entries) -> Array:
    """The most frequent code in each row of label counts; the first, among equals."""
    return break_ties(commonest(counts))


def mean_difference(ratings: Ratings) -> float:
    """The one prediction minus the item's mean rating, where it is a real answer."""
    weights = ratings.row_weights
    if ratings.refused is not None:
        weights = weights * ~ratings.refused
    if not weights.any():
        return np.nan
    predicted = ratings.scale.predicted_values(ratings.predictions[0])
    return float(np.average(predicted - mean_rating(ratings), weights=weights))


def rater_biases(ratings: Ratings) -> Array:
    """Each rater's mean rating minus that of the others, on items with two or more.

    If there are gold labels, held as the one prediction, it is minus those.
    """
    entries, numbers = ratings.codes.entries(), ratings.scale.labels.astype(float)
    values = numbers[entries.code]
    if ratings.predictions:
        gaps = values - numbers[ratings.predictions[0]][entries.row]
    else:
        sizes = entries.sizes[entries.row]
        means = mean_rating(ratings._replace(codes=entries))[entries.row]
        gaps = (values - means) * sizes / (sizes - 1)
    weights = ratings.row_weights[entries.row]
    total, work = (
        np.bincount(entries.rater, x, entries.n_raters)
        for x in (weights * gaps, weights)
    )
    return np.asarray(total / np.where(work > 0, work, np.nan))
