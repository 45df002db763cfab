"""Agreement between measurements: intraclass and concordance correlations."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from scipy import special

from sk_agreement._coefficients.base import Coefficient, Definition, Needs
from sk_agreement._coefficients.distances import Distance, Quadratic
from sk_agreement._coefficients.rater_kappas import Cohen
from sk_agreement._coefficients.sums import Feature, excess
from sk_agreement._coefficients.tracing import per_row
from sk_agreement._common import check_choice
from sk_agreement._data.codes import Codes
from sk_agreement._data.indexing import ones
from sk_agreement._types import Array, IccForm

# From the number of items and the totals: the mean squares between items, between
# raters and of error, and the number of ratings per item.
Number = TypeVar("Number", float, Array)
Squares = tuple[Array, Array | float, Array, Array | float]
MeanSquares = Callable[..., Squares]


class Intraclass(Coefficient):
    name, title = "icc", "The intraclass correlation"
    weights, weights_name = "quadratic", title
    works_on_values = True

    def __init__(self, form: IccForm = "A,1") -> None:
        check_choice("form", form, ("1,1", "A,1", "C,1", "1,k", "A,k", "C,k"))
        self.form = form
        self.model, self.averaged = form[0], form[-1] == "k"
        if self.model != "1":
            self.needs = Needs.COMPLETE
        if self.averaged:
            self.refuses_panel = (
                f"form={form!r} is the reliability of a mean of several ratings. Use "
                f"form='{self.model},1'."
            )

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        assert isinstance(distance, Quadratic)
        if self.model == "1":
            features, mean_squares = _one_way(codes, distance)
        else:
            features, mean_squares = _two_way(distance.place(codes.grid().matrix))

        def formula(n: Array, *totals: Array) -> tuple[Array, Array]:
            # Variance between items needs two of them.
            n = n * np.where(n > 1, 1.0, np.nan)
            return self._ratio(n, *mean_squares(n, *totals))

        def classical(
            n: float, totals: Sequence[Array], tail: float
        ) -> tuple[float, float]:
            items, raters, error, size = map(float, mean_squares(n, *totals))
            if self.model == "1":
                freedom = n * (totals[1][0] / totals[0] - 1)
            elif self.model == "C":
                freedom = (n - 1) * (size - 1)
            else:
                freedom = _satterthwaite(n, items, raters, error, size)
            limits = []
            for quantile in special.fdtri(n - 1, freedom, [1 - tail, tail]):
                noise, total = self._ratio(n, items / quantile, raters, error, size)
                limits.append(1 - noise / total if total > 0 else -np.inf)
            return limits[0], limits[1]

        return Definition(features, formula, classical)

    def _ratio(
        self,
        n: Number,
        items: Number,
        raters: Number | float,
        error: Number,
        size: Number | float,
    ) -> tuple[Number, Number]:
        """The variance of the noise in a rating or a mean, and that plus signal."""
        noise = error + (raters - error) / n if self.model == "A" else error
        if not self.averaged:
            noise = noise * size
        return noise, noise + (items - error)


def _one_way(codes: Codes, distance: Quadratic) -> tuple[list[Feature], MeanSquares]:
    sizes = codes.sizes.astype(float)
    moments, _ = distance.margin(codes)
    moments[2] = moments[1] ** 2 / sizes
    within = distance.within_items(codes) * (sizes - 1) / 2

    def mean_squares(
        n: Array, items: Array, sums: Array, inside: Array, squared: Array
    ) -> Squares:
        ratings = sums[0]
        between = excess(sums[2], sums[1] * sums[1] / ratings) / items
        # Unequal panels act like equal ones of this size.
        size = (n * ratings / items - squared / ratings) / (n - 1)
        return between * n / (n - 1), 0.0, inside / (ratings - items), size

    return [ones(codes.n_rows), moments, within, sizes**2], mean_squares


def _two_way(values: Array) -> tuple[list[Feature], MeanSquares]:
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
    bias = own.mean(axis=1)
    own -= bias[:, None]
    np.square(level, out=squares)
    np.einsum("ji,ji->i", own, own, out=residuals)

    def mean_squares(
        n: Array,
        items: Array,
        total: Array,
        squares: Array,
        residual: Array,
        drift: Array,
    ) -> Squares:
        scale = n / (n - 1)
        between = excess(squares, total * total / items) / items
        drift = drift / items
        error = excess(residual / items, (drift * drift).sum(0))
        offset = drift + per_row(bias, drift)
        raters = (offset * offset).sum(0) * n / (size - 1)
        return between * size * scale, raters, error * scale / (size - 1), size

    return [ones(n_rows), level, squares, residuals, own], mean_squares


def _satterthwaite(
    n: float, items: float, raters: float, error: float, size: float
) -> float:
    """McGraw and Wong's degrees of freedom for absolute agreement."""
    signal = items - error
    total = signal + size * (error + (raters - error) / n)
    from_raters = size * signal * raters
    from_error = (n * (total - signal) + size * signal * (n - 1)) * error
    spread = from_raters**2 + from_error**2 / (n - 1)
    return (size - 1) * (from_raters + from_error) ** 2 / spread if spread else 1.0


class Concordance(Cohen):
    """Lin's coefficient is Cohen's kappa with squared differences of the values."""

    name, title = "concordance", "Lin's concordance"
    weights_name = title
    floor = -1.0
    refuses_pooling = False
    for_more_raters = "the intraclass correlation"

    def __init__(self) -> None:
        super().__init__("quadratic")

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        return super().define(codes, distance, row_weights)._replace(classical=_lin)


def _lin(n: float, totals: Sequence[Array], tail: float) -> tuple[float, float]:
    """Lin's interval on Fisher's z scale."""
    apart, _, x, y = (total / totals[1] for total in totals)
    var_x, var_y, shift = x[2] - x[1] ** 2, y[2] - y[1] ** 2, (x[1] - y[1]) ** 2
    spread = var_x + var_y + shift
    score = 1 - apart / spread
    if abs(score) >= 1 or var_x * var_y <= 0:
        return score, score
    if n <= 2:
        return -1.0, 1.0
    # In terms of accuracy, the score over Pearson's r, so that r = 0 is no pole.
    accuracy = 2 * np.sqrt(var_x * var_y) / spread
    room, offset = 1 - score**2, 2 * shift / spread
    variance = (
        (accuracy**2 - score**2) / room
        + 2 * score**2 * (1 - score) * offset / room**2
        - score**2 * offset**2 / (2 * room**2)
    ) / (n - 2)
    margin = -special.ndtri(tail) * np.sqrt(max(variance, 0))
    z = np.arctanh(score)
    return np.tanh(z - margin), np.tanh(z + margin)
