"""Kendall's coefficient of concordance."""

from sk_agreement._coefficients.base import Coefficient, Definition, Needs
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.sums import Cells, Sums, diagonal, excess
from sk_agreement._data.codes import Codes
from sk_agreement._data.indexing import distinct
from sk_agreement._types import Array


class Kendall(Coefficient):
    """One minus the share of the ranks' variance that lies within items."""

    name, title = "kendall", "Kendall's W"
    needs = Needs.COMPLETE
    floor, bands = 0.0, None
    on_ranks = True
    weights, weights_name = "linear", title

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        entries, size = codes.entries(), distance.size
        n_rows, n_raters = codes.n_rows, codes.n_raters
        keys, place = distinct(entries.rater * size + entries.code, n_raters * size)
        cells = Cells(keys // size, keys % size, n_raters)
        margins = Sums(place, entries.row, None, (len(keys), n_rows))
        own_weight = diagonal(n_rows)

        def formula(n: Array, weight: Array, p: Array) -> tuple[Array, Array]:
            total = weight.sum(0)
            share = p / total
            rank = cells.midranks(share)
            variance = (share * rank * rank).sum(0)
            sums = margins.T @ rank
            between = (weight * sums * sums).sum(0) / (total * n_raters)
            return excess(variance, between), variance

        return Definition([own_weight, margins], formula)
