"""The analysis of variance behind the intraclass correlations, for each design."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import cg

from sk_agreement._coefficients.base import ratio_or_zero
from sk_agreement._coefficients.distances import Quadratic
from sk_agreement._coefficients.sums import Feature, Sums, excess
from sk_agreement._coefficients.tracing import per_row, value_of
from sk_agreement._data.codes import Codes, Entries
from sk_agreement._data.indexing import ones, refuse_many_pairs
from sk_agreement._data.ratings import Ratings
from sk_agreement._types import Array

Components = tuple[Array, Array, Array, Array]


class Anova(NamedTuple):
    """Features, and the variances that their totals give.

    `components(n, *totals)` is those of items, raters and error, and the effective
    number of raters.
    """

    features: list[Feature]
    components: Callable[..., Components]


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

    return Anova([ones(codes.n_rows), moments, within, sizes**2], components)


def two_way(values: Array) -> Anova:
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
    bias = own.mean(axis=1)
    own -= bias[:, None]
    np.square(level, out=squares)
    np.einsum("ji,ji->i", own, own, out=residuals)

    def components(
        n: Array,
        items: Array,
        total: Array,
        squares: Array,
        residual: Array,
        drift: Array,
    ) -> Components:
        unbiased = n / (n - 1)
        of_means = excess(squares, total * total / items) / items * unbiased
        drift = drift / items
        error = excess(residual / items, (drift * drift).sum(0)) * unbiased / (size - 1)
        offset = drift + per_row(bias, drift)
        of_biases = (offset * offset).sum(0) / (size - 1)
        return of_means - error / size, of_biases - error / n, error, np.array(size)

    return Anova([ones(n_rows), level, squares, residuals, own], components)


def _centred(entries: Entries, distance: Quadratic, row_weights: Array) -> Array:
    values = distance.place(entries.code)
    values = values - values[0]
    return np.asarray(values - np.average(values, weights=row_weights[entries.row]))


def henderson(codes: Codes, distance: Quadratic, row_weights: Array) -> Anova:
    """A table with gaps, by Henderson's (1953) first method."""
    entries, sizes = codes.entries(), codes.sizes.astype(float)
    values, shape = (
        _centred(entries, distance, row_weights),
        (codes.n_raters, codes.n_rows),
    )
    sums, squares = (
        np.bincount(entries.row, x, codes.n_rows) for x in (values, values**2)
    )
    within = distance.within_items(codes) * (sizes - 1) / 2
    by_rater = [Sums(entries.rater, entries.row, x, shape) for x in (None, values)]

    def components(
        n: Array,
        items: Array,
        ratings: Array,
        total: Array,
        squares: Array,
        within: Array,
        squared_sizes: Array,
        work: Array,
        rater_sums: Array,
    ) -> Components:
        unit = items / n  # the mean weight of an item
        n_raters = (value_of(work) > 0).sum(0)
        raters_and_error = within / (ratings - items)
        of_raters = ratio_or_zero(rater_sums * rater_sums, work)[0].sum(0)
        items_and_error = excess(squares, of_raters) / (ratings - unit * n_raters)
        # A rating shares its item with this many ratings, and its rater with that.
        same_item, same_rater = (
            unit * squared_sizes / ratings,
            (work * work).sum(0) / ratings,
        )
        of_items = (
            excess(squares, total * total / ratings)
            - (ratings - same_rater) * raters_and_error
            - (same_rater - unit) * items_and_error
        ) / (ratings - same_item - same_rater + unit)
        error = items_and_error - of_items
        return of_items, raters_and_error - error, error, ratings / same_rater

    return Anova(
        [ones(codes.n_rows), sizes, sums, squares, within, sizes**2, *by_rater],
        components,
    )


class AdditiveFit(NamedTuple):
    """Least squares of items plus raters on a table with gaps."""

    # Each row's sum of squares about the fit, and about the raters' own means.
    residual: Array
    within_raters: Array
    n_raters: int
    n_blocks: int


def additive_fit(codes: Codes, distance: Quadratic, row_weights: Array) -> AdditiveFit:
    entries, sizes = codes.entries(), codes.sizes
    row, rater, weights = entries.row, entries.rater, row_weights[entries.row]
    values = _centred(entries, distance, row_weights)

    def within_items(x: Array) -> Array:
        x = x - x[entries.starts[row]]  # so that equal values leave exactly zero
        return np.asarray(x - (np.bincount(row, x) / sizes)[row])

    # With the items' levels solved for, the normal equations are one row per rater.
    work = np.bincount(rater, weights, codes.n_raters)
    meetings = _meetings(entries, row_weights / sizes)
    effects, _ = cg(
        sparse.diags_array(work) - meetings,
        np.bincount(rater, weights * within_items(values), codes.n_raters),
        rtol=1e-12,
        atol=1e-14 * np.abs(values) @ weights / len(work),
        M=sparse.diags_array(1 / np.where(work > 0, work, 1)),
    )
    means = np.bincount(rater, weights * values, codes.n_raters) / np.where(
        work > 0, work, 1
    )
    residuals = within_items(values - effects[rater]), values - means[rater]
    residual, within_raters = (np.bincount(row, x * x) for x in residuals)
    return AdditiveFit(
        residual,
        within_raters,
        int(np.count_nonzero(work)),
        _count_blocks(meetings, work),
    )


def _meetings(entries: Entries, row_weights: Array) -> sparse.csr_array:
    """For each two raters, the total weight of the rows that both rated."""
    refuse_many_pairs(
        min(int(entries.lengths @ entries.lengths), entries.n_raters**2) // 2
    )
    shape = entries.n_raters, entries.n_rows
    rated = Sums(
        entries.rater, entries.row, np.sqrt(row_weights)[entries.row], shape
    ).matrix
    return sparse.csr_array(rated @ rated.T)


def _count_blocks(meetings: sparse.csr_array, work: Array) -> int:
    meetings.eliminate_zeros()
    n_blocks = csgraph.connected_components(meetings, directed=False)[0]
    return int(n_blocks - np.count_nonzero(work == 0))


def residual_freedom(ratings: Ratings) -> float:
    """What the additive fit leaves: ratings - items - raters + connected blocks."""
    entries, counts = ratings.codes.entries(), ratings.counts
    work = np.bincount(entries.rater, minlength=entries.n_raters)
    n_blocks = _count_blocks(_meetings(entries, counts), work)
    return float((entries.sizes - 1) @ counts - np.count_nonzero(work) + n_blocks)


def adjusted_for_raters(codes: Codes, distance: Quadratic, row_weights: Array) -> Anova:
    """A table with gaps, with each rater's bias fitted and removed.

    Henderson's method will not do here: raters' means absorb the items' levels.
    """
    fit, sizes = additive_fit(codes, distance, row_weights), codes.sizes.astype(float)
    n_fitted = fit.n_raters - fit.n_blocks

    def components(
        n: Array, items: Array, ratings: Array, residual: Array, within_raters: Array
    ) -> Components:
        unit = items / n
        error = residual / (ratings - items - unit * n_fitted)
        total = within_raters / (ratings - unit * fit.n_raters)
        return total - error, 0 * error, error, np.array(fit.n_raters)

    return Anova(
        [ones(codes.n_rows), sizes, fit.residual, fit.within_raters], components
    )
