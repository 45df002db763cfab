"""Lin's concordance correlation."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from sk_agreement._coefficients.base import Definition
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.rater_kappas import Cohen
from sk_agreement._data.codes import Codes
from sk_agreement._types import Array


class Concordance(Cohen):
    """Lin's coefficient is Cohen's kappa with squared differences of the values."""

    name, title = "concordance", "Lin's concordance"
    weights_name = title
    floor, bands = -1.0, "koo_li"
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
