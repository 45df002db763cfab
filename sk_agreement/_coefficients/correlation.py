"""Pearson's and Spearman's correlations, which forgive any difference of scale."""

import numpy as np

from sk_agreement._coefficients.base import Coefficient, Definition, Needs
from sk_agreement._coefficients.distances import Distance, Quadratic, label_cells
from sk_agreement._coefficients.sums import Sums, diagonal, excess
from sk_agreement._coefficients.tracing import square_root
from sk_agreement._data.codes import Codes
from sk_agreement._data.indexing import ones
from sk_agreement._types import Array


class _Correlation(Coefficient):
    needs = Needs.PAIR
    floor, bands = -1.0, None
    for_more_raters = "the panel as y1 and the prediction as y2"

    def coarseness(self, distance: Distance) -> float:
        # The raters may be on scales of their own, so the joint spacing says nothing.
        return distance.coarseness(on_ranks=True)


def _from_moments(
    first: Array, second: Array, covariance: Array
) -> tuple[Array, Array]:
    spread = square_root(first * second)
    return excess(spread, covariance), spread


class Pearson(_Correlation):
    name, title = "pearson", "Pearson's correlation"
    weights, weights_name = "quadratic", title

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        assert isinstance(distance, Quadratic)
        x, y = (
            _on_own_range(column, distance, row_weights)
            for column in codes.grid().columns
        )

        def formula(n: Array, items: Array, moments: Array) -> tuple[Array, Array]:
            mean_x, mean_y, xx, yy, xy = (moments[at] / items for at in range(5))
            return _from_moments(
                excess(xx, mean_x * mean_x),
                excess(yy, mean_y * mean_y),
                xy - mean_x * mean_y,
            )

        return Definition(
            [ones(len(x)), np.array([x, y, x * x, y * y, x * y])], formula
        )


def _on_own_range(codes: Array, distance: Quadratic, row_weights: Array) -> Array:
    """One rater's values, centred, in units of that rater's range."""
    real = row_weights > 0
    values = distance.values[codes]
    values = np.asarray(values - values[real].min(), dtype=float)
    values /= values[real].max() or 1
    # An added item is as far along this rater's range as it is along the scale.
    rising = distance.values[0] <= distance.values[-1]
    along = codes[~real] / max(distance.size - 1, 1)
    values[~real] = along if rising else 1 - along
    return np.asarray(values - values @ row_weights / row_weights.sum())


class Spearman(_Correlation):
    name, title = "spearman", "Spearman's correlation"
    weights, weights_name = "linear", title
    on_ranks = True

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        cells, margins = [], []
        for column in codes.grid().columns:
            own, (place,) = label_cells([column], distance.size)
            cells.append(own)
            margins.append(Sums(place, None, None, (len(own.code), codes.n_rows)))

        def formula(n: Array, weight: Array, p: Array, r: Array) -> tuple[Array, Array]:
            total = weight.sum(0)
            p, r = p / total, r / total
            x, y = cells[0].midranks(p), cells[1].midranks(r)
            covariance = (weight * (margins[0].T @ x) * (margins[1].T @ y)).sum(
                0
            ) / total
            return _from_moments((p * x * x).sum(0), (r * y * y).sum(0), covariance)

        return Definition([diagonal(codes.n_rows), *margins], formula)
