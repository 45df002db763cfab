"""What is being estimated, and the items that the Bayesian bootstrap adds for it."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from sk_agreement._coefficients.pairs import panel_pairs, pooled_pairs
from sk_agreement._coefficients.sums import Sums
from sk_agreement._data.codes import Codes, Entries
from sk_agreement._data.consensus import plurality
from sk_agreement._data.indexing import ranges
from sk_agreement._data.ratings import Ratings
from sk_agreement._types import Array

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
    # In a panel. Scoring it against itself takes two.
    fewest_ratings: int = 1

    @property
    def is_difference(self) -> bool:
        return len(self.views) > 1


def _raters(ratings: Ratings) -> tuple[Codes, None]:
    return ratings.codes, None


def _humans(ratings: Ratings) -> tuple[Codes, Sums]:
    return pooled_pairs(ratings.codes, ratings.scale.size)


def _prediction(at: int) -> View:
    return lambda r: panel_pairs(r.codes, r.predictions[at], r.scale.n_codes)


RATERS = Contrast(
    views=(_raters,), for_lower=Addition(split=True), for_upper=Addition(split=False)
)
HUMANS = RATERS._replace(views=(_humans,), fewest_ratings=2)
PANEL = Contrast(
    views=(_prediction(0),),
    for_lower=Addition(split=False, matches=(False,)),
    for_upper=Addition(split=False, matches=(True,)),
)
A_MINUS_B = Contrast(
    views=(_prediction(0), _prediction(1)),
    for_lower=Addition(split=False, matches=(False, True)),
    for_upper=Addition(split=False, matches=(True, False)),
)
MODEL_MINUS_HUMANS = Contrast(
    views=(_prediction(0), _humans),
    for_lower=Addition(split=False, matches=(False,)),
    for_upper=Addition(split=True, matches=(True,)),
    fewest_ratings=2,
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
    for_label, for_other, gaps, turn = points.T[:4]
    label = _pick(for_label, size)
    # Stepping 1 to size - 1 places round the scale reaches every other label.
    other = (label + 1 + _pick(for_other, size - 1)) % size
    # An item's first two ratings differ, and any more are free.
    labels = np.column_stack([label, other, _pick(points[:, 4:], size)])
    unanimous = np.repeat([not addition.split for addition in additions], POOL_SIZE)
    labels[unanimous] = label[unanimous, None]

    slots = _copied_gaps(patterns, gaps)
    # Rotating each item's labels spreads the forced disagreement over its raters.
    shift = _pick(turn, slots.lengths)[slots.row]
    place = (np.arange(len(shift)) + shift) % slots.lengths[slots.row]
    codes = slots.with_codes(labels[slots.row, place % _MOST_DRAWS])
    if patterns.raters is None:
        codes = codes.label_counts(size)
    predictions = tuple(
        patterns.scale.as_predictions(
            np.where(np.repeat(matches, POOL_SIZE), plurality(codes), other)
        )
        for matches in zip(*(addition.matches for addition in additions), strict=True)
    )
    return Ratings(codes, patterns.scale, patterns.raters, predictions)


def _pick(points: Array, n_choices: int | Array) -> Array:
    """From points between 0 and 1, whole numbers below `n_choices`."""
    return (points * n_choices).astype(np.intp)


def _copied_gaps(patterns: Ratings, points: Array) -> Entries:
    """Blank items with the raters of the real items at these quantiles."""
    sizes = patterns.codes.sizes
    comparable = sizes + len(patterns.predictions) > 1
    running = (patterns.row_weights * comparable).cumsum()
    rows = running.searchsorted(points * running[-1])
    if patterns.raters is not None:
        return patterns.codes.take(rows).entries()
    # In a large panel of unknown raters, one draw stands for several ratings.
    draws = np.minimum(sizes[rows], _MOST_DRAWS).astype(np.intp)
    row, _ = ranges(draws, draws)
    return Entries.anonymous(row, row, (sizes[rows] / draws)[row], len(rows))
