"""Collapse identical items into patterns with counts."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from sk_agreement._common import Array
from sk_agreement._ratings.codes import Entries, Grid
from sk_agreement._ratings.indexing import (
    CACHE_BLOCK,
    distinct,
    first_positions,
    widened,
)
from sk_agreement._ratings.ratings import Ratings

PATTERN_LIMIT = 1_000_000
_FEW_ITEMS = 500


def refuse_many_patterns(count: int, holder: str) -> None:
    if count > PATTERN_LIMIT:
        raise ValueError(
            f"{holder} would hold more than {PATTERN_LIMIT:,} distinct rating "
            "patterns, which usually means continuous values or an id column. Round "
            "or bin the ratings, select only the raters' columns, or score the items "
            "in memory."
        )


class _Digits:
    """Reads each row of a small grid as one integer, with a digit per column."""

    def __init__(self, ratings: Ratings, grid: Grid) -> None:
        self.columns = (*grid.stored, *ratings.predictions)
        self.n_raters = grid.n_raters
        self.gaps = int(not grid.complete or bool(ratings.predictions))
        self.base = ratings.scale.size + self.gaps
        self.bound: int = self.base ** len(self.columns)

    @classmethod
    def of(cls, ratings: Ratings) -> "_Digits | None":
        """None unless there are clearly fewer possible patterns than items."""
        grid = ratings.codes
        if grid.n_rows < _FEW_ITEMS or not isinstance(grid, Grid) or grid.n_raters > 32:
            return None
        digits = cls(ratings, grid)
        small = len(digits.columns) > 1 and digits.bound <= 2 * grid.n_rows
        return digits if small else None

    def keys(self, rows: slice) -> Array:
        first, *others = self.columns
        dtype: Any = np.intp
        if len(first) > CACHE_BLOCK:
            # Narrow integers repay the casts; a gap's -1 wraps around to the right sum.
            dtype = np.min_scalar_type(self.bound)
        keys: Array = first[rows].astype(dtype, copy=False) * self.base
        for column in others[:-1]:
            keys += column[rows].astype(dtype, copy=False)
            keys *= self.base
        keys += others[-1][rows].astype(dtype, copy=False)
        if self.gaps:
            keys += sum(self.base**place for place in range(len(self.columns)))
        return keys

    def rows(self, keys: Array, like: Ratings, *per_row: Any) -> Ratings:
        matrix = np.array(np.unravel_index(keys, (self.base,) * len(self.columns)))
        if self.gaps:
            matrix -= 1
        predictions = tuple(matrix[self.n_raters :]) if like.predictions else ()
        grid = Grid(matrix[: self.n_raters], like.codes.complete)
        return Ratings(grid, like.scale, like.raters, predictions, *per_row)


def tally(ratings: Ratings) -> Ratings:
    """Merge identical rows where that is cheap; each gets its items' mean weight.

    Good for a score, but not for an interval, which needs each item's own weight.
    """
    digits = _Digits.of(ratings)
    if digits is None:
        return ratings
    if ratings.weight is not None and not ratings.weight.all():
        return tally(ratings.weighted_rows())  # They must not count as items.
    frequency, bound = ratings.frequency, digits.bound
    mass = ratings.weight if frequency is None else ratings.mass
    counts = np.zeros(bound, dtype=np.intp if frequency is None else float)
    totals = np.zeros(0 if ratings.weight is None else bound)
    in_pairs = mass is None and bound < 256 and ratings.n_rows > 4 * CACHE_BLOCK
    pairs = np.zeros((bound, 256) if in_pairs else 0, dtype=np.intp)
    for start in range(0, ratings.n_rows, CACHE_BLOCK):
        rows = slice(start, start + CACHE_BLOCK)
        keys = digits.keys(rows)
        if in_pairs and len(keys) == CACHE_BLOCK:
            # Two one-byte keys, read as one number, are counted in one step.
            np.add.at(pairs.ravel(), widened(keys.view(np.uint16)), 1)
            continue
        keys = widened(keys)
        np.add.at(counts, keys, 1 if frequency is None else frequency[rows])
        if mass is not None and len(totals):
            np.add.at(totals, keys, mass[rows])
    if in_pairs:
        counts += pairs.sum(axis=1) + pairs.sum(axis=0)[:bound]
    seen = counts.nonzero()[0]
    counts = counts[seen].astype(float)
    weight = None if ratings.weight is None else totals[seen] / counts
    return digits.rows(seen, ratings, counts, weight)


def merge_interchangeable(ratings: Ratings) -> Ratings:
    """`tally`, unless an interval would have to tell the items apart."""
    plain = ratings.weight is None and ratings.group is None
    return tally(ratings) if plain else ratings


def collapse(ratings: Ratings, by_rater: bool) -> Ratings:
    """`tally` for any table: one row for each pattern, whatever that costs."""
    ratings = tally(ratings)
    patterns, place = find_patterns(ratings, by_rater)
    counts = np.bincount(place, ratings.counts)
    weight = (
        None if ratings.weight is None else np.bincount(place, ratings.mass) / counts
    )
    return patterns._replace(frequency=counts, weight=weight)


def find_patterns(ratings: Ratings, by_rater: bool) -> tuple[Ratings, Array]:
    """The distinct rows, and each row's place among them.

    Their order depends on the patterns alone, so a seed gives the same interval
    however the items were ordered or stored. Unless `by_rater`, rows with the same
    labels are the same, whoever gave them.
    """
    place = None
    if digits := _Digits.of(ratings):
        keys, place = distinct(widened(digits.keys(slice(None))), digits.bound)
        ratings = digits.rows(keys, ratings)
    size, predictions = ratings.scale.size, ratings.predictions
    codes = ratings.codes if by_rater else ratings.codes.label_counts(size)
    first, inverse = _distinct_rows(codes.entries(), predictions, size)
    patterns = Ratings(
        codes.take(first),
        ratings.scale,
        ratings.raters if by_rater else None,
        tuple(prediction[first] for prediction in predictions),
    )
    return patterns, inverse if place is None else inverse[place]


def _distinct_rows(
    entries: Entries, predictions: Sequence[Array], n_labels: int
) -> tuple[Array, Array]:
    """Group rows by a hash, then check that the rows of each group are equal."""
    # Label counts have one rater, and named raters one rating, so these never clash.
    source = entries.rater if entries.times is None else entries.times.astype(np.intp)
    cells = source * n_labels + entries.code
    for salt in itertools.count(1):
        running = np.zeros(len(cells) + 1, dtype=np.uint64)
        _scramble(cells.astype(np.uint64), salt).cumsum(out=running[1:])
        hashes = running[entries.starts + entries.lengths] - running[entries.starts]
        for prediction in predictions:
            hashes = _scramble(hashes + prediction.astype(np.uint64), salt)
        values, inverse = np.unique(hashes, return_inverse=True)
        first = first_positions(inverse, len(values))
        twin = first[inverse]
        if len(values) == entries.n_rows:
            break
        same_shape = [entries.lengths, *predictions]
        if all((column[twin] == column).all() for column in same_shape):
            shift = (entries.starts[twin] - entries.starts)[entries.row]
            if (cells[np.arange(len(cells)) + shift] == cells).all():
                break
    return first, inverse


def _scramble(words: Array, salt: int) -> Array:
    """Mix the bits of each word, in place."""
    words += np.uint64(salt)
    for _ in range(2):
        words *= np.uint64(0xD6E8FEB86659FD93)
        words ^= words >> np.uint64(32)
    return words
