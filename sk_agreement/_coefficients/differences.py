"""Bland and Altman's limits of agreement, as functions of sums."""

import numpy as np

from sk_agreement._coefficients.base import Coefficient, Definition, Needs
from sk_agreement._coefficients.distances import Distance, Quadratic
from sk_agreement._coefficients.sums import excess
from sk_agreement._coefficients.tracing import square_root
from sk_agreement._data.codes import Codes
from sk_agreement._data.indexing import ones
from sk_agreement._types import Array


class LowerLimit(Coefficient):
    """The mean difference minus `multiple` standard deviations.

    It is counted from `origin` in steps of `unit`, so that it keeps its digits. Like a
    coefficient it falls with disagreement; a negative unit makes it the upper limit.
    """

    name, title = "limit", "A limit of agreement"
    weights, weights_name = "quadratic", "limits_of_agreement"
    needs = Needs.PAIR
    for_more_raters = "icc_report"

    def __init__(self, multiple: float = 0, origin: float = 0, unit: float = 1) -> None:
        self.multiple, self.origin, self.unit = multiple, origin, unit

    def coarseness(self, distance: Distance) -> float:
        return 0.0

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        assert isinstance(distance, Quadratic)
        first, second = distance.values.astype(float)[codes.grid().matrix]
        gaps = (first - second - self.origin) / self.unit

        def formula(
            n: Array, items: Array, total: Array, squares: Array
        ) -> tuple[Array, Array]:
            limit = total / items
            if self.multiple:
                variance = excess(squares / items, limit * limit) * n / (n - 1)
                limit = limit - self.multiple * square_root(variance)
            return 1 - limit, items * 0 + np.float64(1)

        return Definition([ones(len(gaps)), gaps, gaps * gaps], formula)
