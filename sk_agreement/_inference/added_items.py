"""The artificial items that the default interval adds to its resamples."""

from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from sk_agreement._coefficients.base import Coefficient
from sk_agreement._coefficients.distances import Distance
from sk_agreement._data.codes import Entries
from sk_agreement._data.consensus import plurality
from sk_agreement._data.indexing import count_keys, offsets, ranges
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import LONGEST_SCALE, Scale
from sk_agreement._inference.views import Addition, View
from sk_agreement._types import Array

# Each limit's added item is one of this many in turn. Sobol's points need a power of 2.
POOL_SIZE = 128
# An added item has this many labels of its own; a larger panel repeats them.
_MOST_DRAWS = 32


class Pool(NamedTuple):
    """`POOL_SIZE` items for the lower limit, followed by as many for the upper."""

    items: Ratings
    # For each limit, as `Distance.coarseness` has it on that limit's labels.
    coarseness: tuple[float, float]
    # The number of labels that a disagreeing item may have.
    n_labels: int


def pool_of(
    coefficient: Coefficient,
    distance: Distance,
    view: View,
    patterns: Ratings,
    by_rater: bool,
) -> Pool:
    own = _OwnScales(view, patterns, by_rater) if coefficient.has_own_scales else None
    if own is not None and own.exist:
        lower = upper = np.arange(own.n_steps)
        items, distance = own.added_items(), coefficient.distance(Scale(lower))
    else:
        lower, upper = _labels_to_add(coefficient, distance, patterns)
        items = _added_items(view, patterns, lower, upper)
    of_lower = of_upper = distance.coarseness(lower, coefficient.on_ranks)
    if len(upper) < len(lower):
        of_upper = distance.coarseness(upper, coefficient.on_ranks)
    return Pool(items, (of_lower, of_upper), len(lower))


def are_measurements(patterns: Ratings) -> bool:
    """Whether the labels are too many for grades, or else hardly repeat."""
    totals = patterns.label_totals(patterns.counts)
    return bool(np.count_nonzero(totals) > min(LONGEST_SCALE, totals.sum() / 2))


def _labels_to_add(
    coefficient: Coefficient, distance: Distance, patterns: Ratings
) -> tuple[Array, Array]:
    """The codes that added items may have, for the lower limit and for the upper.

    Raters who agreed on a far label that nobody used would lift any score. But a slip
    may land anywhere on a scale with distances that the user drew up.
    """
    scale, used = patterns.scale, np.flatnonzero(patterns.label_totals())
    whole = np.arange(scale.size)
    # Forecasts give every label some of their weight.
    if len(used) in (1, scale.size) or scale.forecasts is not None:
        return whole, whole
    may_slip = scale.is_fixed and distance.coarseness(whole, coefficient.on_ranks) < 1
    return whole if may_slip or coefficient.depends_on_scale else used, used


@cache
def _evenly_spread() -> Array:
    """Points that cover the unit cube evenly, so the pool adds no noise of its own."""
    points = qmc.Sobol(_MOST_DRAWS + 2, scramble=False).random(POOL_SIZE)
    # The same points serve both limits.
    return np.tile(np.asarray(points) + 0.5 / POOL_SIZE, (2, 1))


@lru_cache(maxsize=16)  # Every row of a table needs the same few.
def _added_labels(
    additions: tuple[Addition, ...], sizes: tuple[int, int]
) -> tuple[Array, Array]:
    """Each added item's ratings, and a label that differs from its first.

    They are places among each limit's labels, of which there are `sizes`.
    """
    points, size = _evenly_spread(), np.repeat(sizes, POOL_SIZE)
    label = _pick(points[:, 0], size)
    # Stepping 1 to size - 1 places round the scale reaches every other label.
    other = (label + 1 + _pick(points[:, 1], size - 1)) % size
    # An item's first two ratings differ, and any more are free.
    labels = np.column_stack([label, other, _pick(points[:, 4:], size[:, None])])
    unanimous = np.repeat([not addition.split for addition in additions], POOL_SIZE)
    labels[unanimous] = label[unanimous, None]
    return labels, other


def _added_items(view: View, patterns: Ratings, lower: Array, upper: Array) -> Ratings:
    """Their labels are uniform on each limit's codes, and their gaps the real ones."""
    additions, size = (view.for_lower, view.for_upper), patterns.scale.size
    labels, other = (
        np.concatenate([lower[places[:POOL_SIZE]], upper[places[POOL_SIZE:]]])
        for places in _added_labels(additions, (len(lower), len(upper)))
    )
    gaps, turn = _evenly_spread().T[2:4]

    slots = _copied_gaps(patterns, gaps)
    # Rotating each item's labels spreads the forced disagreement over its raters.
    shift = _pick(turn, slots.lengths)[slots.row]
    place = (np.arange(len(shift)) + shift) % slots.lengths[slots.row]
    codes = slots.with_codes(labels[slots.row, place % _MOST_DRAWS])
    if patterns.raters is None:
        codes = codes.label_counts(size)
    pool = Ratings(codes, patterns.scale, patterns.raters)
    if not patterns.predictions:
        return pool
    matches = np.repeat([addition.matches for addition in additions], POOL_SIZE)
    votes = codes if patterns.raters is None else codes.label_counts(size)
    prediction = np.where(matches, plurality(votes), other)
    return pool._replace(predictions=(patterns.scale.as_predictions(prediction),))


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


class _OwnScales:
    """The labels that each rater, or a pooled panel, and any prediction gave."""

    def __init__(self, view: View, patterns: Ratings, by_rater: bool) -> None:
        self._view, self._patterns, self._by_rater = view, patterns, by_rater
        entries, size = patterns.codes.entries(), patterns.scale.size
        side = entries.rater * by_rater
        # The prediction is the last side.
        keys = [side * size + entries.code]
        keys += [entries.n_raters * size + own for own in patterns.predictions]
        cells, _ = count_keys(np.concatenate(keys), (entries.n_raters + 1) * size)
        self._codes, self._lengths = cells % size, np.bincount(cells // size)
        self.n_steps = int(self._lengths.max())
        # One label is no scale: beside such raters, the only scale is everyone's.
        has_one = self._lengths > 1
        lacks_one = bool(patterns.predictions) and not has_one[-1]
        self.exist = np.count_nonzero(has_one) > 1 and not lacks_one

    def added_items(self) -> Ratings:
        """Drawn on the steps of the finest side, and equally far along each other's."""
        patterns, steps = self._patterns, np.arange(self.n_steps)
        on_steps = patterns._replace(scale=Scale(steps))
        pool = _added_items(self._view, on_steps, steps, steps)
        entries = pool.codes.entries()
        codes = self._label_at(entries.code, entries.rater * self._by_rater)
        predictions = tuple(self._label_at(own, -1) for own in pool.predictions)
        return Ratings(
            entries.with_codes(codes), patterns.scale, pool.raters, predictions
        )

    def _label_at(self, step: Array, side: Array | int) -> Array:
        along = _pick((step + 0.5) / self.n_steps, np.asarray(self._lengths[side]))
        return np.asarray(self._codes[offsets(self._lengths)[:-1][side] + along])
