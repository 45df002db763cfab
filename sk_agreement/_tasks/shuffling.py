"""Tables whose ratings, or predictions, are shuffled as chance would have them."""

import math
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from sk_agreement._data.codes import Entries, Grid
from sk_agreement._data.indexing import distinct, offsets, ranges, refuse_many_repeats
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.settings import BLOCK_SIZE
from sk_agreement._inference.statistic import consecutive
from sk_agreement._types import Array, Matrix

# Tables are stacked to share the cost of a call, which is then small beside their own.
_MOST_STACKED = 64
# Rank coefficients keep a total for each row of the stack, in every table. So that this
# square stays small, the stack's tables times its rows are at most this.
_MOST_RANK_TOTALS = 30_000


class Permuter(NamedTuple):
    """`permute(count)` gives rows, and their weights in each of the permutations."""

    permute: Callable[[int], tuple[Ratings, Matrix]]
    # The numbers that one permutation holds in memory.
    size: int
    # The ratings that it handles, of items or of patterns.
    n_ratings: int


def in_seats(ratings: Ratings) -> Ratings:
    """With each item's first, second, ... rating as the raters, whoever gave them."""
    if ratings.codes.complete:
        return ratings
    entries = ratings.codes.entries()
    refuse_many_repeats(entries.sizes.sum(), "A permutation test")
    times, sizes = entries.amounts.astype(np.intp), entries.sizes.astype(np.intp)
    row, seat = ranges(np.zeros_like(sizes), sizes)
    seated = Entries(
        row, seat, entries.code.repeat(times), None, entries.n_rows, int(sizes.max())
    )
    return ratings._replace(codes=seated, raters=range(seated.n_raters))


class Shuffler:
    """Shuffles the ratings themselves: each rater's own or, if `pooled`, all together.

    With clusters, what moves is a rater's block of ratings in one cluster.
    """

    def __init__(
        self, ratings: Ratings, pooled: bool, generator: np.random.Generator
    ) -> None:
        refuse_many_repeats(ratings.codes.sizes @ ratings.counts, "A permutation test")
        self.ratings = ratings = ratings.one_row_per_item("A permutation test")
        self.entries, self._generator = ratings.codes.entries(), generator
        if ratings.predictions:
            self.labels, self.row = ratings.predictions[0], np.arange(ratings.n_rows)
            rater = np.zeros_like(self.row)
        else:
            self.labels = self.entries.code
            self.row = self.entries.row
            rater = self.entries.rater
        self.owner = np.zeros_like(rater) if pooled else rater
        self._block: Array | None = None
        owner = self.owner
        if ratings.cluster is not None:
            n_clusters = int(ratings.cluster.max()) + 1
            keys = rater * n_clusters + ratings.cluster[self.row]
            blocks, self._block = distinct(keys, int(keys.max()) + 1)
            owner = blocks // n_clusters * (not pooled)
        # Owners with equally much to shuffle are shuffled in one call.
        order, sizes = np.argsort(owner, kind="stable"), np.bincount(owner)
        starts = offsets(sizes)[:-1]
        self._hands = [
            order[starts[sizes == n, None] + np.arange(n)] for n in np.unique(sizes)
        ]

    def shuffled(self, count: int) -> Array:
        """The labels in each of `count` permutations."""
        if self._block is None:
            return self._within_hands(self.labels, count)
        # A block takes its donor's labels from a random start, and goes round again if
        # it is the longer, so that clusters of any sizes can trade places.
        block, sizes = self._block, np.bincount(self._block)
        order, starts = np.argsort(block, kind="stable"), offsets(sizes)[:-1]
        place = np.empty_like(order)
        place[order] = np.arange(len(order)) - starts[block[order]]
        donor = self._within_hands(np.arange(len(sizes)), count)
        turn = self._generator.integers(sizes[donor])[:, block]
        donor = donor[:, block]
        return cast(
            Array, self.labels[order[starts[donor] + (place + turn) % sizes[donor]]]
        )

    def _within_hands(self, values: Array, count: int) -> Array:
        shuffled = np.empty((count, len(values)), dtype=np.intp)
        for hand in self._hands:
            copies = np.tile(values[hand], (count, 1, 1))
            shuffled[:, hand] = self._generator.permuted(copies, axis=-1, out=copies)
        return shuffled

    def tables(self, shuffled: Array) -> Ratings:
        """The permutations' tables, one after another."""
        ratings, codes = self.ratings, self.ratings.codes
        if len(shuffled) > 1:
            codes = codes.take(np.tile(np.arange(ratings.n_rows), len(shuffled)))
        if ratings.predictions:
            return Ratings(codes, ratings.scale, ratings.raters, (shuffled.ravel(),))
        if codes.complete:
            codes = Grid(shuffled.reshape(-1, codes.n_raters).T, True)
        else:
            codes = codes.entries().with_codes(shuffled.ravel())
        return Ratings(codes, ratings.scale, ratings.raters)

    def permuter(self, on_ranks: bool) -> Permuter:
        def permute(count: int) -> tuple[Ratings, Matrix]:
            rows = self.tables(self.shuffled(count))
            each, sizes = np.arange(rows.n_rows), np.full(count, self.ratings.n_rows)
            return rows, consecutive(sizes, np.ones(len(each)), each, len(each))

        n_rows, n_stacked = self.ratings.n_rows, _MOST_STACKED
        n_ratings = len(self.entries.row) + n_rows * len(self.ratings.predictions)
        if on_ranks:
            n_stacked = min(math.isqrt(_MOST_RANK_TOTALS // n_rows) + 1, n_stacked)
        return Permuter(permute, max(8 * n_ratings, BLOCK_SIZE // n_stacked), n_ratings)
