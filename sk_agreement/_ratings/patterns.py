"""Collapse identical items into patterns with counts."""

import itertools
from collections.abc import Sequence

import numpy as np

from sk_agreement._common import Array
from sk_agreement._ratings.codes import Entries, Grid
from sk_agreement._ratings.indexing import distinct, first_positions
from sk_agreement._ratings.ratings import Ratings

PATTERN_LIMIT = 1_000_000
_FEW_ITEMS = 500
_CACHE_BLOCK = 32_768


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
        self.columns = [*grid.columns, *ratings.predictions]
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
        keys: Array = self.columns[0][rows] * self.base
        for column in self.columns[1:-1]:
            keys += column[rows]
            keys *= self.base
        keys += self.columns[-1][rows]
        if self.gaps:
            keys += sum(self.base**place for place in range(len(self.columns)))
        return keys

    def rows(self, keys: Array, like: Ratings) -> Ratings:
        shape = (self.base,) * len(self.columns)
        matrix = np.array(np.unravel_index(keys, shape))
        if self.gaps:
            matrix -= 1
        grid = Grid(matrix[: self.n_raters], like.codes.complete)
        return Ratings(grid, like.scale, like.raters, tuple(matrix[self.n_raters :]))


def tally(ratings: Ratings) -> Ratings:
    """Merge identical rows where that is cheap; each gets its items' mean weight.

    Good for a score, but not for an interval, which needs each item's own weight.
    """
    digits = _Digits.of(ratings)
    if digits is None:
        return ratings
    frequency, bound = ratings.frequency, digits.bound
    mass = ratings.weight if frequency is None else ratings.mass
    counts, totals = np.zeros(bound), np.zeros(bound)
    step = max(_CACHE_BLOCK, 4 * bound)
    for start in range(0, ratings.n_rows, step):
        rows = slice(start, start + step)
        keys = digits.keys(rows)
        counts += np.bincount(
            keys, None if frequency is None else frequency[rows], bound
        )
        if mass is not None:
            totals += np.bincount(keys, mass[rows], bound)
    seen = counts.nonzero()[0]
    counts = counts[seen]
    weight = None if ratings.weight is None else totals[seen] / counts
    return digits.rows(seen, ratings)._replace(frequency=counts, weight=weight)


def find_patterns(ratings: Ratings, by_rater: bool) -> tuple[Ratings, Array]:
    """The distinct rows, and each row's place among them.

    Their order depends on the patterns alone, so a seed gives the same interval
    however the items were ordered or stored. Unless `by_rater`, rows with the same
    labels are the same, whoever gave them.
    """
    place = None
    if digits := _Digits.of(ratings):
        keys, place = distinct(digits.keys(slice(None)), digits.bound)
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
