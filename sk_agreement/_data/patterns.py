"""Collapse identical items into patterns with counts."""

import itertools
from collections.abc import Sequence

import numpy as np

from sk_agreement._data.codes import Entries, Grid
from sk_agreement._data.indexing import CACHE_BLOCK, distinct, first_positions, widened
from sk_agreement._data.ratings import Ratings
from sk_agreement._types import Array

# More patterns than this mean continuous values or ids, which never repeat.
PATTERN_LIMIT = 1_000_000
# Under this many items, merging them costs more than it saves.
_FEW_ITEMS = 500
# They are counted in a table while it has at most this many patterns for each item.
_PATTERNS_PER_ITEM = 2
_ROWS_PER_PASS = 3 * CACHE_BLOCK
# From this many rows, the narrowest type that holds every key repays the casts.
_LONG = 4096
# Counting pairs of keys pays once each possible pair occurs about this often.
_KEYS_PER_PAIR = 4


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
        self.base = ratings.scale.n_codes + self.gaps
        self.bound: int = self.base ** len(self.columns)

    @classmethod
    def of(cls, ratings: Ratings) -> "_Digits | None":
        """None unless there are clearly fewer possible patterns than items."""
        grid = ratings.codes
        if grid.n_rows < _FEW_ITEMS or not isinstance(grid, Grid) or grid.n_raters > 32:
            return None
        digits = cls(ratings, grid)
        is_small = digits.bound <= _PATTERNS_PER_ITEM * grid.n_rows
        return digits if is_small and len(digits.columns) > 1 else None

    def keys(self, rows: slice) -> Array:
        """Horner's rule over the columns. With gaps, a digit is its code plus one."""
        # In a narrow type a gap's -1 wraps around, which the final addition undoes.
        is_long = len(self.columns[0]) > _LONG
        dtype = np.min_scalar_type(self.bound) if is_long else np.dtype(np.intp)
        columns = [column[rows].astype(dtype, copy=False) for column in self.columns]
        keys: Array = columns[0]
        for column in columns[1:]:
            keys = keys * self.base
            keys += column
        if self.gaps:
            one_in_every_digit = sum(self.base**at for at in range(len(columns)))
            keys += one_in_every_digit
        return keys

    def totals(self, amounts: Sequence[Array | None]) -> list[Array]:
        """Each amount (None: 1) summed by key, in blocks that stay in the cache."""
        sums: list[Array] = []
        step = max(_ROWS_PER_PASS, self.bound)
        for start in range(0, len(self.columns[0]), step):
            rows = slice(start, start + step)
            keys = self.keys(rows)
            block = [
                _count(keys, self.bound)
                if x is None
                else np.bincount(widened(keys), x[rows], self.bound)
                for x in amounts
            ]
            sums = list(map(np.add, sums, block)) if start else block
        return sums

    def rows(
        self,
        keys: Array,
        like: Ratings,
        frequency: Array | None = None,
        sample_weight: Array | None = None,
    ) -> Ratings:
        """The patterns that these keys stand for."""
        matrix = np.array(np.unravel_index(keys, (self.base,) * len(self.columns)))
        if self.gaps:
            matrix -= 1
        predictions = tuple(matrix[self.n_raters :]) if like.predictions else ()
        grid = Grid(matrix[: self.n_raters], like.codes.complete)
        return Ratings(
            grid,
            like.scale,
            like.raters,
            predictions,
            frequency,
            sample_weight,
            counted=like.counted,
            pending=like.pending,
            models=like.models,
        )


def _count(keys: Array, bound: int) -> Array:
    """`bincount`, but on many small keys two at a time, which takes half as long."""
    half = len(keys) // 2
    if half < _KEYS_PER_PAIR * bound**2 or bound**2 > 2**15:
        return np.bincount(widened(keys), None, bound)
    both = keys[:half].astype(np.uint16)
    both *= bound
    both += keys[half : 2 * half].astype(np.uint16)
    table = np.bincount(widened(both), None, bound**2).reshape(bound, bound)
    counts: Array = np.add.reduce(table + table.T)
    if len(keys) % 2:
        counts[keys[-1]] += 1
    return counts


def tally(ratings: Ratings) -> Ratings:
    """Merge identical rows where that is cheap; each gets its items' mean weight.

    Good for a score, but not for an interval, which needs each item's own weight.
    """
    digits = _Digits.of(ratings)
    if digits is None:
        return ratings
    weighted = ratings.sample_weight is not None
    counts, *totals = digits.totals(
        [ratings.frequency, ratings.row_weights] if weighted else [ratings.frequency]
    )
    seen = counts.nonzero()[0]
    counts = counts[seen].astype(float)
    return digits.rows(
        seen, ratings, counts, totals[0][seen] / counts if weighted else None
    )


def collapse(ratings: Ratings, by_rater: bool) -> Ratings:
    """`tally` for any table: one row for each pattern, whatever that costs."""
    ratings = tally(ratings)
    patterns, place = find_patterns(ratings, by_rater)
    counts = np.bincount(place, ratings.counts)
    weight = (
        None
        if ratings.sample_weight is None
        else np.bincount(place, ratings.row_weights) / counts
    )
    return patterns._replace(frequency=counts, sample_weight=weight)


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
