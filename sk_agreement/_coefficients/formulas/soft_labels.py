"""The score of predicted probabilities against the annotators' own distribution."""

import numpy as np

from sk_agreement._coefficients.base import Definition, Needs, Weighted
from sk_agreement._coefficients.distances import Distance, Nominal, PairSum, Votes
from sk_agreement._coefficients.sums import Cells
from sk_agreement._data.codes import Codes
from sk_agreement._data.indexing import distinct, ones
from sk_agreement._data.scale import Beside, Scale, ScaleUse
from sk_agreement._types import Array


class _ToForecasts(Distance):
    """The loss of a forecast p for a rating y: 2 (Dp)[y] - p'Dp.

    Another rating in a forecast's place loses its distance. On average that is the
    loss of the true distribution, so annotators score the most that a model can.
    """

    def __init__(self, labels: Distance, forecasts: Array | None) -> None:
        super().__init__(labels.size)
        self.labels, self._forecasts = labels, forecasts

    def pair_sum(self, cells: Cells) -> PairSum:
        return self.labels.pair_sum(cells)

    def between(self, first: Array, second: Array) -> Array:
        if self._forecasts is None or second.max(initial=0) < self.size:
            return self.labels.between(first, second)
        losses, certain = np.empty(len(first)), second < 2 * self.size
        rating, label = first[certain], second[certain] - self.size
        losses[certain] = self.labels.between(rating, label) + self.labels.between(
            label, rating
        )
        rows, place = distinct(second[~certain] - 2 * self.size, len(self._forecasts))
        shares = self._forecasts[rows]
        reach = (
            1 - shares if type(self.labels) is Nominal else shares @ self._symmetric()
        )
        spread = np.einsum("ik,ik->i", shares, reach)
        losses[~certain] = 2 * reach[place, first[~certain]] - spread[place]
        return losses

    def _symmetric(self) -> Array:
        table = self.labels.table()
        return np.asarray((table + table.T) / 2)


class SoftLabel(Weighted):
    name, title = "soft_label", "Soft-label score"
    needs, beside = Needs.PAIR, Beside.PROBABILITIES
    tells_raters_apart = False

    def use(self, labels: Scale | None) -> ScaleUse:
        return super().use(labels)._replace(sets=False)

    def distance(self, scale: Scale) -> Distance:
        return _ToForecasts(super().distance(scale), scale.forecasts)

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        assert isinstance(distance, _ToForecasts)
        rating, forecast = codes.grid().columns
        (margin,), pair_sum = distance.labels.margins([Votes(rating)], codes.n_rows)

        def formula(
            n: Array, loss: Array, items: Array, m: Array
        ) -> tuple[Array, Array]:
            return loss / items, pair_sum(m, m) / (items * items)

        losses = distance.between(rating, forecast)
        return Definition([losses, ones(codes.n_rows), margin], formula)
