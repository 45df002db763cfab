"""The features of the units, kept as the sparse maps whose product they are.

A large sample needs only their totals and one gradient, and for those it is far cheaper
to apply the maps in turn than to multiply them out.
"""

from collections.abc import Sequence
from functools import cached_property, reduce
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from sk_agreement._coefficients.sums import (
    Feature,
    Sums,
    compose,
    one_above_another,
    stacked,
    weighted_sum,
    width_of,
)
from sk_agreement._types import Array, Matrix


class _Product(NamedTuple):
    """A definition's features, and the maps that lead from its rows to the columns."""

    features: Sequence[Feature]
    maps: Sequence[Sums]

    @property
    def widths(self) -> list[int]:
        return list(map(width_of, self.features))

    def totals(self, weights: Array) -> list[Array]:
        for sums in reversed(self.maps):
            weights = sums @ weights
        return [np.atleast_1d(feature @ weights) for feature in self.features]

    def influence(self, slope: Array) -> Array:
        edges = pairwise([0, *accumulate(self.widths)])
        on_rows = weighted_sum(self.features, [slope[a:b] for a, b in edges])
        return reduce(lambda values, sums: sums.T @ values, self.maps, on_rows)

    def matrix(self) -> Matrix:
        return reduce(compose, self.maps, stacked(self.features))


class Features:
    """A matrix of features x columns. A difference has one product above another."""

    def __init__(self, products: Sequence[_Product]) -> None:
        self._products = products
        self._widths = [sum(product.widths) for product in products]
        self.width = sum(self._widths)

    @classmethod
    def of_rows(cls, *features: Feature) -> "Features":
        return cls([_Product(features, ())])

    def through(self, sums: Sums | None) -> "Features":
        """On new columns, each of which is a weighted sum of the present ones."""
        if sums is None:
            return self
        return Features([p._replace(maps=[*p.maps, sums]) for p in self._products])

    def of_columns(self, columns: Array, n_columns: int) -> "Features":
        return self.through(Sums(columns, None, None, (n_columns, len(columns))))

    def above(self, other: "Features") -> "Features":
        return Features([*self._products, *other._products])

    def totals(self, weights: Array) -> Array:
        """The matrix times one weight for each column."""
        return np.concatenate([x for p in self._products for x in p.totals(weights)])

    def influence(self, slope: Array) -> Array:
        """The transposed matrix times one slope for each feature."""
        edges = pairwise([0, *accumulate(self._widths)])
        parts = zip(self._products, edges, strict=True)
        return np.asarray(sum(p.influence(slope[a:b]) for p, (a, b) in parts))

    @cached_property
    def matrix(self) -> Matrix:
        return one_above_another([product.matrix() for product in self._products])

    def multiplied_out(self) -> "Features":
        return Features.of_rows(self.matrix)
