"""A third opinion that was sought only after a disagreement."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from sk_agreement._common import warn
from sk_agreement._data.codes import Codes, Grid
from sk_agreement._data.ratings import Ratings

# It takes this many items with two ratings, and with more, to rule out chance.
_FEWEST_WITH_TWO, _FEWEST_WITH_MORE = 20, 5
# The rows that are looked at first. Nearly every real table is cleared by them.
_FIRST_ROWS = 8


def warn_of_adjudication(ratings: Ratings) -> None:
    """Two ratings always agree, and more never do."""
    codes = ratings.codes
    if codes.complete or len(ratings.raters or ()) in (1, 2):
        return
    for size, n_labels in _first_rows(codes):
        if size > 1 and (size == 2) != (n_labels == 1):
            return
    two, more = codes.sizes == 2, codes.sizes > 2
    if (
        ratings.counts @ two < _FEWEST_WITH_TWO
        or ratings.counts @ more < _FEWEST_WITH_MORE
    ):
        return
    agreed = codes.label_counts(ratings.scale.size).lengths == 1
    if agreed[two].all() and not agreed[more].any():
        warn(
            "The items with two ratings all agree, and those with more never do. If a "
            "third rating was sought only after a disagreement, it inflates the "
            "raters' agreement. Keep only each item's first two ratings."
        )


def _first_rows(codes: Codes) -> Iterator[tuple[int, int]]:
    """The number of ratings in each, and of different labels."""
    if isinstance(codes, Grid):
        for row in map(np.ndarray.tolist, codes.head(_FIRST_ROWS).T):
            yield len(row) - row.count(-1), len({*row, -1}) - 1
        return
    lengths = codes.lengths[:_FIRST_ROWS].tolist()
    labels = iter(codes.code[: sum(lengths)].tolist())
    for size, length in zip(codes.sizes[:_FIRST_ROWS].tolist(), lengths, strict=True):
        yield size, len(set(islice(labels, length)))
