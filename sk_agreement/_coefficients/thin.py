"""Pairs of raters who share too little to be scored on their own."""

import numpy as np

from sk_agreement._coefficients.pairs import count_pairs, shared_items
from sk_agreement._coefficients.seats import Seats, each_annotator, in_blocks, seats_of
from sk_agreement._data.indexing import distinct, refuse_many_pairs
from sk_agreement._data.ratings import Ratings
from sk_agreement._types import Array

# A pair is thin if it shares at most half of all items, and either under 10 items or
# under 5 outside the first rater's commonest label. On 5 shared items macro F1's
# interval covers 0.75, and with a rare label that pairs seldom meet, 0.2.
_SMALL_PART, _FEW_SHARED, _FEW_UNCOMMON = 1 / 2, 10, 5
# Thin pairs may hold this share of the weight. CEBaB and ConvAbuse stay below it.
_MOST_THIN = 1 / 10


def why_too_thin(ratings: Ratings) -> str | None:
    """Why the annotators cannot be scored pair by pair, if they cannot."""
    if ratings.raters is None:
        return "label counts do not say who rated"
    refuse_many_pairs(count_pairs(ratings.codes))
    if ratings.codes.complete or not ratings.n_rows:
        return None
    pairs, _ = shared_items(ratings.codes.entries(), ratings.counts)
    thin, total = sum(
        _thin_weight(seats_of(block, ratings.codes), ratings)
        for block in in_blocks(pairs, ratings.codes)
    )
    if thin <= _MOST_THIN * total:
        return None
    return (
        f"{thin / total:.0%} of the comparisons are between annotators who share under "
        f"{_FEW_SHARED} items, or under {_FEW_UNCOMMON} outside the commonest label"
    )


def each_annotator_rated_enough(ratings: Ratings) -> bool:
    """Whether the panel has several annotators to score a prediction against."""
    codes = ratings.codes
    if ratings.raters is None or codes.n_raters < 2 or not ratings.n_rows:
        return False
    if codes.complete:
        return True
    seats = seats_of(each_annotator(codes), codes, ratings.predictions[0])
    thin, total = _thin_weight(seats, ratings)
    return bool(seats.pair.max(initial=0) > 0 and thin <= _MOST_THIN * total)


def _thin_weight(seats: Seats, ratings: Ratings) -> Array:
    """The weight of the thin pairs, and that of them all."""
    counts, n_labels = ratings.counts[seats.row], ratings.scale.size
    shared = np.bincount(seats.pair, counts)
    cells, cell = distinct(seats.pair * n_labels + seats.first, len(shared) * n_labels)
    commonest = np.zeros(len(shared))
    np.maximum.at(commonest, cells // n_labels, np.bincount(cell, counts))
    has_few = (shared < _FEW_SHARED) | (shared - commonest < _FEW_UNCOMMON)
    is_thin = has_few & (shared <= _SMALL_PART * ratings.n_items)
    weights = np.bincount(seats.pair, ratings.row_weights[seats.row])
    return np.array([weights @ is_thin, weights.sum()])
