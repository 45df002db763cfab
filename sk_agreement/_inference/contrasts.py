"""What is being estimated, and the items that the Bayesian bootstrap adds for it."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from sk_agreement._coefficients.pairs import panel_pairs, pooled_pairs
from sk_agreement._coefficients.sums import Sums
from sk_agreement._common import Array
from sk_agreement._ratings.codes import Codes, Entries
from sk_agreement._ratings.consensus import plurality
from sk_agreement._ratings.indexing import ranges
from sk_agreement._ratings.ratings import Ratings

POOL_SIZE = 128
_MOST_DRAWS = 32

# The table that a coefficient scores, and how items share their weight among its rows.
View = Callable[[Ratings], tuple[Codes, Sums | None]]


class Addition(NamedTuple):
    """Whether an item's raters are split, and which predictions match them."""

    split: bool
    matches: tuple[bool, ...] = ()


class Contrast(NamedTuple):
    """A score, or the first view's score minus the second's."""

    views: tuple[View, ...]
    for_lower: Addition
    for_upper: Addition

    @property
    def is_difference(self) -> bool:
        return len(self.views) > 1


def _raters(ratings: Ratings) -> tuple[Codes, None]:
    return ratings.codes, None


def _humans(ratings: Ratings) -> tuple[Codes, Sums]:
    return pooled_pairs(ratings.codes, ratings.scale.size)


def _prediction(at: int) -> View:
    return lambda r: panel_pairs(r.codes, r.predictions[at], r.scale.size)


RATERS = Contrast((_raters,), Addition(split=True), Addition(split=False))
PANEL = Contrast((_prediction(0),), Addition(False, (False,)), Addition(False, (True,)))
HUMANS = RATERS._replace(views=(_humans,))
A_MINUS_B = Contrast(
    (_prediction(0), _prediction(1)),
    Addition(False, (False, True)),
    Addition(False, (True, False)),
)
MODEL_MINUS_HUMANS = Contrast(
    (_prediction(0), _humans), Addition(False, (False,)), Addition(True, (True,))
)


def plain_contrast(ratings: Ratings) -> Contrast:
    """The score itself, in the call shape of these ratings."""
    return PANEL if ratings.predictions else RATERS


@cache
def _evenly_spread() -> Array:
    """Points that cover the unit cube evenly, so the pool adds no noise of its own."""
    points = qmc.Sobol(_MOST_DRAWS + 2, scramble=False).random(POOL_SIZE)
    return np.asarray(points + 0.5 / POOL_SIZE)


def added_items(contrast: Contrast, patterns: Ratings) -> Ratings:
    """`POOL_SIZE` items for the lower limit, followed by as many for the upper.

    Their labels are uniform on the scale, and their gaps copy the real items'.
    """
    additions = contrast.for_lower, contrast.for_upper
    points, size = np.tile(_evenly_spread(), (2, 1)), patterns.scale.size
    first, step, gaps, turn = points.T[:4]
    label = (first * size).astype(np.intp)
    other = (label + 1 + (step * (size - 1)).astype(np.intp)) % size
    labels = np.column_stack([label, other, (points[:, 4:] * size).astype(np.intp)])
    unanimous = np.repeat([not addition.split for addition in additions], POOL_SIZE)
    labels[unanimous] = label[unanimous, None]

    slots = _copied_gaps(patterns, gaps)
    # Rotating each item's labels spreads the forced disagreement over its raters.
    shift = (turn * slots.lengths).astype(np.intp)[slots.row]
    place = (np.arange(len(shift)) + shift) % slots.lengths[slots.row]
    codes = slots.with_codes(labels[slots.row, place % _MOST_DRAWS])
    if patterns.raters is None:
        codes = codes.label_counts(size)
    predictions = tuple(
        np.where(np.repeat(matches, POOL_SIZE), plurality(codes), other)
        for matches in zip(*(addition.matches for addition in additions), strict=True)
    )
    return Ratings(codes, patterns.scale, patterns.raters, predictions)


def _copied_gaps(patterns: Ratings, points: Array) -> Entries:
    """Blank items with the raters of the real items at these quantiles."""
    sizes = patterns.codes.sizes
    comparable = sizes + len(patterns.predictions) > 1
    running = (patterns.mass * comparable).cumsum()
    rows = running.searchsorted(points * running[-1])
    if patterns.raters is not None:
        return patterns.codes.take(rows).entries()
    # In a large panel of unknown raters, one draw stands for several ratings.
    draws = np.minimum(sizes[rows], _MOST_DRAWS).astype(np.intp)
    row, _ = ranges(draws, draws)
    return Entries.anonymous(row, row, (sizes[rows] / draws)[row], len(rows))
