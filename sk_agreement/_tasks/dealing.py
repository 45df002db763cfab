"""Draw the pattern counts of shuffled tables without shuffling any."""

import numpy as np

from sk_agreement._data.codes import Grid
from sk_agreement._data.indexing import ranges
from sk_agreement._data.patterns import find_patterns
from sk_agreement._data.ratings import Ratings
from sk_agreement._tasks.shuffling import Permuter
from sk_agreement._types import Array, Matrix

# Past this many patterns, or raters, listing the patterns costs more than shuffling.
_MOST_DEALT_PATTERNS = 100_000
_MOST_DEALERS = 16
_MOST_DEALT_ITEMS = 10**9 - 1  # NumPy's limit for hypergeometric draws


def dealer(
    ratings: Ratings, pooled: bool, by_pair: bool, generator: np.random.Generator
) -> Permuter | None:
    """None unless there are far fewer possible patterns than ratings.

    One rater after another deals labels to the patterns formed so far: their own or,
    if they are `pooled`, from what is left of everyone's. A prediction is dealt to
    the panel's patterns, in which who rated matters only to a mean `by_pair`.
    """
    size, panel = ratings.scale.n_codes, bool(ratings.predictions)
    if panel:
        blank = ratings._replace(predictions=())
    elif ratings.codes.n_raters > _MOST_DEALERS or size > _MOST_DEALT_PATTERNS:
        return None
    else:
        blank = ratings._replace(codes=ratings.codes.recode(np.zeros(size, np.intp)))
    fixed, place = find_patterns(blank, by_rater=by_pair or not panel)
    dealt_to = np.ones(fixed.n_rows) if panel else fixed.codes.sizes
    n_patterns = (float(size) ** dealt_to).sum()
    most = min(_MOST_DEALT_PATTERNS, ratings.codes.sizes @ ratings.counts / 2)
    if n_patterns > most or ratings.n_items > _MOST_DEALT_ITEMS:
        return None
    decks = _decks(ratings)
    slots = np.zeros((1, fixed.n_rows), np.intp) if panel else fixed.codes.grid().matrix
    first_counts = np.bincount(place, ratings.counts).astype(np.int64)

    def permute(count: int) -> tuple[Ratings, Matrix]:
        source, table = np.arange(fixed.n_rows), slots
        counts = np.repeat(first_counts[:, None], count, axis=1)
        pool = np.repeat(decks.sum(axis=0)[:, None], count, axis=1)
        for rater, own in enumerate(decks):
            rated = table[rater] >= 0
            parent, label = ranges(
                np.zeros(len(rated), np.intp), np.where(rated, size, 1)
            )
            source, table, child = source[parent], table[:, parent], rated[parent]
            table[rater, child] = label[child]
            deck = np.repeat(own[:, None], count, axis=1)
            if pooled:
                hand = np.full(count, own.sum())
                deck, pool = _deal(
                    pool, np.array([hand, pool.sum(axis=0) - hand]), generator
                )
            dealt = _deal(deck, counts[rated], generator)
            counts = counts[parent]
            counts[child] = dealt.reshape(-1, count)
        if panel:
            return fixed.take(source)._replace(predictions=(table[0],)), counts * 1.0
        grid = Grid(table, ratings.codes.complete)
        return Ratings(grid, ratings.scale, ratings.raters), counts * 1.0

    return Permuter(permute, int(n_patterns), int(n_patterns) * len(decks))


def _decks(ratings: Ratings) -> Array:
    """The label totals of the prediction, or else of each rater."""
    size = ratings.scale.n_codes
    if ratings.predictions:
        totals = np.bincount(ratings.predictions[0], ratings.counts, size)
    else:
        entries = ratings.codes.entries()
        cells = entries.rater * size + entries.code
        totals = np.bincount(
            cells, ratings.counts[entries.row], entries.n_raters * size
        )
    return totals.astype(np.int64).reshape(-1, size)


def _deal(deck: Array, hands: Array, generator: np.random.Generator) -> Array:
    """Deal labels x permutations to hands x permutations; gives all three axes.

    The hands are halved until each stands alone, so few calls draw many numbers.
    """
    count = hands.shape[1]
    running = np.concatenate([np.zeros((1, count), np.int64), hands.cumsum(axis=0)])
    piles = deck[None]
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
