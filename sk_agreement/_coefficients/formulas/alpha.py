"""Krippendorff's alpha."""

from functools import cache

import numpy as np

from sk_agreement._coefficients.base import Coefficient, Definition
from sk_agreement._coefficients.distances import Distance, label_feature
from sk_agreement._coefficients.sums import as_dense, as_matrix, diagonal, excess
from sk_agreement._coefficients.tracing import per_row
from sk_agreement._coefficients.weights import option_name
from sk_agreement._common import check_choice
from sk_agreement._data.codes import Codes
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._types import Array, Level, Weights

# Ordinal alpha takes from its distance only the check that there is an order.
_LEVELS: dict[Level, Weights] = {
    "nominal": None,
    "ordinal": "linear",
    "interval": "quadratic",
    "ratio": "ratio",
    "jaccard": "jaccard",
    "masi": "masi",
}
# A small sample is resampled exactly, at a cost that grows with the features. On a
# short scale there are fewer pairs of labels than rows, which is four times as fast.
_FEW_LABELS, _FEW_ROWS = 11, 1000


def check_level(level: Level) -> None:
    if not callable(level):
        check_choice("level", level, _LEVELS, " or a distance function")


class Krippendorff(Coefficient):
    name, title = "krippendorff", "Krippendorff's alpha"
    works_on_values = True
    bands = "krippendorff"

    def __init__(self, level: Level = "nominal") -> None:
        check_level(level)
        self.level = level
        self.weights = level if callable(level) else _LEVELS[level]
        self.weights_name = f"level={level!r}"
        self.on_ranks = level == "ordinal"

    @property
    def full_name(self) -> str:
        return f"{self.title} ({option_name(self.level)})"

    def use(self, labels: Scale | None) -> ScaleUse:
        use = super().use(labels)
        return use._replace(steps=True) if self.on_ranks else use

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        sizes = codes.sizes.astype(float)
        if not self.on_ranks:
            inner = _on_labels(codes, distance, sizes)
        elif distance.size <= _FEW_LABELS and codes.n_rows <= _FEW_ROWS:
            inner = _on_midranks_of_coincidences(codes, distance.size)
        else:
            inner = _on_midranks(codes, distance.size, sizes)
        per_item = (sizes @ row_weights) / row_weights.sum()

        def formula(n: Array, ratings: Array, *totals: Array) -> tuple[Array, Array]:
            observed, expected = inner.formula(ratings, *totals)
            # Chance draws two of the N ratings without replacement.
            return observed * (1 - 1 / (n * per_item)), expected

        return Definition([sizes, *inner.features], formula)


def _on_labels(codes: Codes, distance: Distance, sizes: Array) -> Definition:
    margin, pair_sum = distance.margin(codes)

    def formula(ratings: Array, apart: Array, p: Array) -> tuple[Array, Array]:
        return apart / ratings, pair_sum(p, p) / (ratings * ratings)

    return Definition([distance.within_items(codes) * sizes, margin], formula)


def _on_midranks(codes: Codes, n_labels: int, sizes: Array) -> Definition:
    """Midranks move with the weights, so each row's weight is a feature of its own."""
    labels, margin = label_feature(codes, n_labels)

    def formula(ratings: Array, weight: Array, p: Array) -> tuple[Array, Array]:
        share = p / ratings
        rank = labels.midranks(share)
        squared = rank * rank
        sums = margin.T @ rank
        apart = excess(per_row(sizes, weight) * (margin.T @ squared), sums * sums)
        return (weight * apart).sum(0) / ratings, (share * squared).sum(0)

    return Definition([diagonal(codes.n_rows, 1 / (sizes - 1)), margin], formula)


def _on_midranks_of_coincidences(codes: Codes, n_labels: int) -> Definition:
    """The same sum, gathered by each pair of different labels."""
    labels, margin = label_feature(codes, n_labels)
    counts = as_dense(as_matrix(margin))
    low, high, step = _pairs_of_labels(n_labels)
    coincidences = counts[low] * counts[high] / (codes.sizes - 1)

    def formula(ratings: Array, pairs: Array, p: Array) -> tuple[Array, Array]:
        share = p / ratings
        rank = labels.midranks(share)
        apart = step @ rank
        return (pairs * (apart * apart)).sum(0) / ratings, (share * rank * rank).sum(0)

    return Definition([coincidences, counts], formula)


@cache
def _pairs_of_labels(n_labels: int) -> tuple[Array, Array, Array]:
    """The lower and the higher of each pair, and a matrix that subtracts them."""
    low, high = np.triu_indices(n_labels, 1)
    return low, high, np.eye(n_labels)[high] - np.eye(n_labels)[low]
