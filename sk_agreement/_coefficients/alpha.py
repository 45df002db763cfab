"""Krippendorff's alpha."""

from typing import Any

import numpy as np

from sk_agreement._coefficients.base import Coefficient, Definition
from sk_agreement._coefficients.distances import Distance, label_cells, votes_of
from sk_agreement._coefficients.sums import Sums
from sk_agreement._coefficients.tracing import per_row
from sk_agreement._common import Array, check_choice
from sk_agreement._ratings.codes import Codes

# Ordinal alpha takes from its distance only the check that there is an order.
_LEVELS = {
    "nominal": None,
    "ordinal": "linear",
    "interval": "quadratic",
    "ratio": "ratio",
    "jaccard": "jaccard",
    "masi": "masi",
}


class Krippendorff(Coefficient):
    name, title = "krippendorff", "Krippendorff's alpha"
    works_on_values = True

    def __init__(self, level: Any = "nominal") -> None:
        if not callable(level):
            check_choice("level", level, _LEVELS, " or a distance function")
        self.level = level
        self.weights = level if callable(level) else _LEVELS[level]
        self.option = f"level={level!r}"

    def define(self, codes: Codes, distance: Distance, weights: Array) -> Definition:
        sizes = codes.sizes.astype(float)
        if self.level == "ordinal":
            inner = _on_midranks(codes, distance.size)
        else:
            inner = _on_labels(codes, distance, sizes)
        per_item = (sizes @ weights) / weights.sum()

        def formula(n: Any, ratings: Any, *totals: Any) -> tuple[Any, Any]:
            observed, expected = inner.formula(ratings, *totals)
            # Chance draws two of the N ratings without replacement.
            return observed * (1 - 1 / (n * per_item)), expected

        return Definition([sizes, *inner.features], formula, width=inner.width)


def _on_labels(codes: Codes, distance: Distance, sizes: Array) -> Definition:
    (margin,), pair_sum = distance.margins(
        [votes_of(codes, distance.size)], codes.n_rows
    )

    def formula(ratings: Any, apart: Any, p: Any) -> tuple[Any, Any]:
        return apart / ratings, pair_sum(p, p) / (ratings * ratings)

    return Definition([distance.within_items(codes) * sizes, margin], formula)


def _on_midranks(codes: Codes, n_labels: int) -> Definition:
    """Midranks move with the weights, so each split item is a feature of its own."""
    counts = codes.label_counts(n_labels)
    labels, (place,) = label_cells([counts.code], n_labels)
    size = len(labels.code)
    margin = Sums(place, counts.row, counts.times, (size, counts.n_rows))

    # Measuring ranks from each item's lowest keeps agreement at exactly zero.
    split = (counts.lengths > 1).nonzero()[0]
    later = (counts.row[1:] == counts.row[:-1]).nonzero()[0] + 1
    ends = np.concatenate([place[later], place[counts.starts[counts.row[later]]]])
    steps = np.arange(len(later))
    signs = np.repeat([1.0, -1.0], len(later))
    rise = Sums(np.tile(steps, 2), ends, signs, (len(later), size))
    item = np.arange(len(split)).repeat(counts.lengths[split] - 1)
    by_item = Sums(item, None, counts.amounts[later], (len(split), len(later)))
    sizes = counts.sizes[split].astype(float)
    own_weight = Sums(
        np.arange(len(split)), split, 1 / (sizes - 1), (len(split), counts.n_rows)
    )

    def formula(ratings: Any, weight: Any, p: Any) -> tuple[Any, Any]:
        share = p / ratings
        rank = labels.midranks(share)
        gaps = rise @ rank
        sums = by_item @ gaps
        squares = per_row(sizes, weight) * (by_item @ (gaps * gaps)) - sums * sums
        return (weight * squares).sum(0) / ratings, (share * rank * rank).sum(0)

    return Definition([own_weight, margin], formula, width=len(later))
