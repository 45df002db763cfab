"""Kendall's coefficient of concordance."""

from typing import Any

from sk_agreement._coefficients.base import Coefficient, Definition, Needs
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.sums import Cells, Sums, diagonal, excess
from sk_agreement._common import Array
from sk_agreement._ratings.codes import Codes
from sk_agreement._ratings.indexing import distinct


class Kendall(Coefficient):
    """One minus the share of the ranks' variance that lies within items."""

    name, title = "kendall", "Kendall's W"
    needs = Needs.COMPLETE
    floor = 0.0
    weights, weights_name = "linear", title

    def define(self, codes: Codes, distance: Distance, weights: Array) -> Definition:
        entries, size = codes.entries(), distance.size
        n_rows, n_raters = codes.n_rows, codes.n_raters
        keys, place = distinct(entries.rater * size + entries.code, n_raters * size)
        cells = Cells(keys // size, keys % size, n_raters)
        margins = Sums(place, entries.row, None, (len(keys), n_rows))
        own_weight = diagonal(n_rows)

        def formula(n: Any, weight: Any, p: Any) -> tuple[Any, Any]:
            total = weight.sum(0)
            share = p / total
            rank = cells.midranks(share)
            variance = (share * rank * rank).sum(0)
            sums = margins.T @ rank
            between = (weight * sums * sums).sum(0) / (total * n_raters)
            return excess(variance, between), variance

        return Definition([own_weight, margins], formula)
