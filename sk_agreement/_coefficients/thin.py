"""Pairs of raters who share too little to be scored on their own."""

from typing import NamedTuple

import numpy as np

from sk_agreement._coefficients.pairs import count_pairs, shared_items
from sk_agreement._coefficients.seats import (
    SMALL_PART,
    Seats,
    each_annotator,
    in_blocks,
    seats_of,
)
from sk_agreement._data.indexing import distinct, refuse_many_pairs
from sk_agreement._data.ratings import Ratings
from sk_agreement._types import Array

# A pair with a `SMALL_PART` of all items is thin if it shares under 10, and lopsided if
# under 5 are outside its first rater's commonest label. On 5 shared items macro F1's
# interval covers 0.75, and with a rare label that pairs seldom meet, 0.2.
FEW_SHARED, FEW_UNCOMMON = 10, 5
# Such pairs may hold this share of the weight without comment. CEBaB and ConvAbuse
# stay below it.
MOST_THIN = 1 / 10


class Kept(NamedTuple):
    """The pairs of annotators who are not thin, and the items that each shares."""

    pairs: Array
    n_items: Array
    # Their share of the weight of all pairs.
    share: float


def kept_pairs(ratings: Ratings) -> Kept:
    """No label has a say in the choice, so no model can move it."""
    refuse_many_pairs(count_pairs(ratings.codes))
    entries = ratings.codes.entries()
    pairs, shared = shared_items(entries, ratings.counts)
    is_kept = (shared >= FEW_SHARED) | (shared > SMALL_PART * ratings.n_items)
    if is_kept.all():
        return Kept(pairs, shared, 1.0)
    _, weights = shared_items(entries, ratings.row_weights)
    share = float(weights @ is_kept / weights.sum())
    return Kept(pairs[is_kept], shared[is_kept], share)


def with_a_seat(kept: Kept, ratings: Ratings) -> Ratings:
    """Without the items that only thin pairs share."""
    if kept.share == 1:
        return ratings
    has_a_seat = np.zeros(ratings.n_rows, dtype=bool)
    for block in in_blocks(kept.pairs, ratings.codes):
        has_a_seat[seats_of(block, ratings.codes).row] = True
    return ratings.keep(has_a_seat)


def lopsided_share(kept: Kept, ratings: Ratings) -> float:
    """Of the kept pairs' weight."""
    if (kept.n_items > SMALL_PART * ratings.n_items).all():
        return 0.0
    by_block = [
        _poor_weight(seats_of(block, ratings.codes), ratings)
        for block in in_blocks(kept.pairs, ratings.codes)
    ]
    lopsided, total = np.sum(by_block, axis=0)
    return float(lopsided / total)


def has_several_annotators(ratings: Ratings) -> bool:
    return ratings.raters is not None and len(ratings.codes.active_raters()) > 1


def each_annotator_rated_enough(ratings: Ratings) -> bool:
    """Whether a prediction can be scored against each of them apart."""
    codes = ratings.codes
    if codes.complete:
        return True
    seats = seats_of(each_annotator(codes), codes, ratings.predictions[0])
    poor, total = _poor_weight(seats, ratings)
    return bool(poor <= MOST_THIN * total)


def _poor_weight(seats: Seats, ratings: Ratings) -> Array:
    """The weight of the pairs that are thin or lopsided, and that of them all."""
    counts, n_labels = ratings.counts[seats.row], ratings.scale.size
    shared = np.bincount(seats.pair, counts)
    cells, cell = distinct(seats.pair * n_labels + seats.first, len(shared) * n_labels)
    commonest = np.zeros(len(shared))
    np.maximum.at(commonest, cells // n_labels, np.bincount(cell, counts))
    has_few = (shared < FEW_SHARED) | (shared - commonest < FEW_UNCOMMON)
    is_poor = has_few & (shared <= SMALL_PART * ratings.n_items)
    weights = np.bincount(seats.pair, ratings.row_weights[seats.row])
    return np.array([weights @ is_poor, weights.sum()])
