"""The analysis of variance behind the intraclass correlations, for each design."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sk_agreement._coefficients.base import Variances
from sk_agreement._coefficients.distances import Quadratic
from sk_agreement._coefficients.sums import Feature, excess
from sk_agreement._coefficients.tracing import per_row
from sk_agreement._data.codes import Codes
from sk_agreement._data.indexing import ones
from sk_agreement._types import Array

Components = tuple[Array, Array, Array, Array]


class Anova(NamedTuple):
    """Features, and the variances that their totals give.

    `components(n, *totals)` is those of items, raters and error, and the effective
    raters of an item; `variances` is the same for one sample, with its design.
    `noise(with_raters)` is each row's part of the error's squares, and the divisor.
    """

    features: list[Feature]
    components: Callable[..., Components]
    variances: Callable[..., Variances]
    noise: Callable[[bool], tuple[Array, Array]]


def one_way(codes: Codes, distance: Quadratic) -> Anova:
    """Raters' biases are part of the error."""
    sizes = codes.sizes.astype(float)
    moments, _ = distance.margin(codes)
    moments[2] = moments[1] ** 2 / sizes
    within = distance.within_items(codes) * (sizes - 1) / 2

    def components(
        n: Array, items: Array, sums: Array, inside: Array, squared: Array
    ) -> Components:
        ratings = sums[0]
        between = excess(sums[2], sums[1] * sums[1] / ratings) / items * n / (n - 1)
        error = inside / (ratings - items)
        # Unequal panels act like equal ones of this size.
        size = (n * ratings / items - squared / ratings) / (n - 1)
        return (between - error) / size, 0 * error, error, size

    def variances(n: float, *totals: Array) -> Variances:
        items, raters, error, size = map(float, components(np.array(n), *totals))
        n_ratings = float(n * totals[1][0] / totals[0])
        return Variances(items, raters, error, size, np.inf, (n - 1, 0, n_ratings - n))

    features: list[Feature] = [ones(codes.n_rows), moments, within, sizes**2]
    return Anova(features, components, variances, lambda _: (within, sizes - 1))


def two_way(values: Array, weights: Array) -> Anova:
    """A complete table of raters x rows."""
    size, n_rows = values.shape
    # Working from the first rater keeps perfect agreement at exactly zero error.
    features = np.empty((size + 3, n_rows))
    level, squares, residuals, own = *features[:3], features[3:]
    np.subtract(values, values[0], out=own)
    np.add.reduce(own, out=level)
    level /= size
    own -= level
    level += np.subtract(values[0], values[0, 0], out=squares)
    level -= level[0]
    level -= level.mean()
    bias = own @ weights / weights.sum()
    own -= bias[:, None]
    np.square(level, out=squares)
    np.einsum("ji,ji->i", own, own, out=residuals)

    def components(
        n: Array,
        items: Array,
        total: Array,
        squares: Array,
        residual: Array,
        shift: Array,
    ) -> Components:
        unbiased = n / (n - 1)
        of_means = excess(squares, total * total / items) / items * unbiased
        # How far a resample moves each rater's bias from the sample's.
        shift = shift / items
        error = excess(residual / items, (shift * shift).sum(0)) * unbiased / (size - 1)
        offset = shift + per_row(bias, shift)
        of_biases = (offset * offset).sum(0) / (size - 1)
        return of_means - error / size, of_biases - error / n, error, np.array(size)

    def variances(n: float, *totals: Array) -> Variances:
        items, raters, error, _ = map(float, components(np.array(n), *totals))
        freedom = n - 1, size - 1, (n - 1) * (size - 1)
        return Variances(items, raters, error, size, n, freedom)

    def noise(with_raters: bool) -> tuple[Array, Array]:
        within = ((own + bias[:, None]) ** 2).sum(0) if with_raters else residuals
        return within, np.full(n_rows, size - 1.0)

    return Anova(
        [ones(n_rows), level, squares, residuals, own], components, variances, noise
    )


def satterthwaite(parts: Sequence[tuple[float, float]]) -> float:
    """The degrees of freedom of a sum of independent (variance, freedom) parts."""
    spread = sum(variance**2 / freedom for variance, freedom in parts if freedom > 0)
    return sum(variance for variance, _ in parts) ** 2 / spread if spread else 1.0
