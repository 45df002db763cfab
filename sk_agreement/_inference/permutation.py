"""Scores of tables in which each rater's labels, or the predictions, are shuffled."""

from collections.abc import Callable

import numpy as np

from sk_agreement._coefficients.base import Coefficient
from sk_agreement._data.codes import Entries, Grid
from sk_agreement._data.indexing import offsets, ranges
from sk_agreement._data.patterns import find_patterns
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.samples import consecutive, score_samples
from sk_agreement._inference.settings import BLOCK_SIZE, Settings
from sk_agreement._types import Array, Matrix

SHUFFLE_LIMIT = 50_000_000
_MOST_DEALT_PATTERNS = 100_000
_MOST_DEALERS = 16
_MOST_DEALT_ITEMS = 10**9 - 1  # NumPy's limit for hypergeometric draws
_MOST_STACKED = 64

# From a number of permutations: rows, and their weights in each permutation.
Permute = Callable[[int], tuple[Ratings, Matrix]]


def null_distribution(
    coefficient: Coefficient, ratings: Ratings, settings: Settings
) -> Array:
    generator, distance = settings.generator(), coefficient.distance(ratings.scale)
    permute, cost = _dealer(ratings, generator) or _shuffler(ratings, generator)
    null = np.empty(settings.n_resamples)
    for block in settings.blocks(cost):
        n_items = np.full(len(block), float(ratings.n_items))
        null[block.start : block.stop] = score_samples(
            coefficient, distance, *permute(len(block)), n_items
        )
    return null


def _shuffler(ratings: Ratings, generator: np.random.Generator) -> tuple[Permute, int]:
    """Shuffle the ratings themselves, and stack the tables."""
    n_ratings = int(ratings.codes.sizes @ ratings.counts)
    if n_ratings > SHUFFLE_LIMIT:
        raise ValueError(
            f"A permutation test of these {n_ratings:,} ratings, with so many possible "
            f"patterns, is past the limit of {SHUFFLE_LIMIT:,}. Test a sample of the "
            "items, or see whether the interval from analytic_ci is above chance."
        )
    if ratings.frequency is not None:
        ratings = ratings.take(
            np.arange(ratings.n_rows).repeat(ratings.frequency.astype(np.intp))
        )
    n_rows, entries = ratings.n_rows, ratings.codes.entries()
    if ratings.predictions:
        labels, owner = ratings.predictions[0], np.zeros(n_rows, dtype=np.intp)
    else:
        labels, owner = entries.code, entries.rater
    # Raters with equally many ratings are shuffled in one call.
    order, sizes = np.argsort(owner, kind="stable"), np.bincount(owner)
    starts = offsets(sizes)[:-1]
    hands = [order[starts[sizes == n, None] + np.arange(n)] for n in np.unique(sizes)]

    def permute(count: int) -> tuple[Ratings, Matrix]:
        shuffled = np.empty((count, len(labels)), dtype=np.intp)
        for hand in hands:
            copies = np.tile(labels[hand], (count, 1, 1))
            shuffled[:, hand] = generator.permuted(copies, axis=-1, out=copies)
        codes = ratings.codes.take(np.tile(np.arange(n_rows), count))
        if ratings.predictions:
            rows = Ratings(codes, ratings.scale, ratings.raters, (shuffled.ravel(),))
        elif isinstance(codes, Grid):
            codes.matrix.T[codes.matrix.T >= 0] = shuffled.ravel()
            rows = Ratings(codes, ratings.scale, ratings.raters)
        else:
            rows = Ratings(
                codes.with_codes(shuffled.ravel()), ratings.scale, ratings.raters
            )
        each = np.arange(rows.n_rows)
        return rows, consecutive(
            np.full(count, n_rows), np.ones(len(each)), each, len(each)
        )

    # Rank coefficients keep a feature per row, which bounds the tables in a stack.
    return permute, max(8 * n_ratings, BLOCK_SIZE // _MOST_STACKED)


def _dealer(
    ratings: Ratings, generator: np.random.Generator
) -> tuple[Permute, int] | None:
    """Draw pattern counts directly, if there are far fewer patterns than ratings.

    One rater after another deals their labels to the patterns formed so far.
    """
    size, panel = ratings.scale.size, bool(ratings.predictions)
    if panel:
        blank = ratings._replace(predictions=())
        totals = [np.bincount(ratings.predictions[0], ratings.counts, size)]
    else:
        if ratings.codes.n_raters > _MOST_DEALERS or size > _MOST_DEALT_PATTERNS:
            return None
        blank = ratings._replace(codes=ratings.codes.recode(np.zeros(size, np.intp)))
    fixed, place = find_patterns(blank, by_rater=not panel)
    dealt_to = np.ones(fixed.n_rows) if panel else fixed.codes.sizes
    n_patterns = (float(size) ** dealt_to).sum()
    most = min(_MOST_DEALT_PATTERNS, ratings.codes.sizes @ ratings.counts / 2)
    if n_patterns > most or ratings.n_items > _MOST_DEALT_ITEMS:
        return None
    if not panel:
        entries: Entries = ratings.codes.entries()
        cells = entries.rater * size + entries.code
        shape = entries.n_raters, size
        flat = np.bincount(cells, ratings.counts[entries.row], shape[0] * size)
        totals = list(flat.reshape(shape))
    slots = np.zeros((1, fixed.n_rows), np.intp) if panel else fixed.codes.grid().matrix
    first_counts = np.bincount(place, ratings.counts).astype(np.int64)

    def permute(count: int) -> tuple[Ratings, Matrix]:
        source, table = np.arange(fixed.n_rows), slots
        counts = np.repeat(first_counts[:, None], count, axis=1)
        for rater, own in enumerate(totals):
            rated = table[rater] >= 0
            parent, label = ranges(
                np.zeros(len(rated), np.intp), np.where(rated, size, 1)
            )
            source, table, child = source[parent], table[:, parent], rated[parent]
            table[rater, child] = label[child]
            dealt = _deal(own.astype(np.int64), counts[rated], generator)
            counts = counts[parent]
            counts[child] = dealt.reshape(-1, count)
        if panel:
            return fixed.take(source)._replace(predictions=(table[0],)), counts * 1.0
        grid = Grid(table, ratings.codes.complete)
        return Ratings(grid, ratings.scale, ratings.raters), counts * 1.0

    return permute, int(n_patterns)


def _deal(deck: Array, hands: Array, generator: np.random.Generator) -> Array:
    """Deal label totals to hands x permutations; gives hands x labels x permutations.

    The hands are halved until each stands alone, so few calls draw many numbers.
    """
    count = hands.shape[1]
    running = np.concatenate([np.zeros((1, count), np.int64), hands.cumsum(axis=0)])
    piles = np.tile(deck[:, None], (1, 1, count))
    edges = np.array([0, len(hands)])
    while len(edges) <= len(hands):
        middle = (edges[:-1] + edges[1:]) // 2
        wanted, rest = running[middle] - running[edges[:-1]], piles.sum(axis=1)
        first = np.empty_like(piles)
        for label in range(len(deck) - 1):
            rest -= piles[:, label]
            first[:, label] = generator.hypergeometric(piles[:, label], rest, wanted)
            wanted -= first[:, label]
        first[:, -1] = wanted
        halves = np.stack([first, piles - first], axis=1).reshape(-1, *piles.shape[1:])
        cuts = np.append(np.column_stack([edges[:-1], middle]).ravel(), len(hands))
        piles, edges = halves[np.diff(cuts) > 0], np.unique(cuts)
    return piles[: len(hands)]
