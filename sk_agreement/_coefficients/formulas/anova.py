"""The analysis of variance behind the intraclass correlations, for each design."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import cg

from sk_agreement._coefficients.base import Variances, ratio_or_zero
from sk_agreement._coefficients.distances import Quadratic
from sk_agreement._coefficients.sums import Feature, Sums, excess
from sk_agreement._coefficients.tracing import per_row
from sk_agreement._data.codes import Codes, Entries
from sk_agreement._data.indexing import ones, refuse_many_pairs
from sk_agreement._data.ratings import Ratings
from sk_agreement._types import Array

Components = tuple[Array, Array, Array, Array]
# In the raters' variance, one with this many ratings counts half as much as a busy one.
_HALF_WEIGHT = 10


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
        drift: Array,
    ) -> Components:
        unbiased = n / (n - 1)
        of_means = excess(squares, total * total / items) / items * unbiased
        drift = drift / items
        error = excess(residual / items, (drift * drift).sum(0)) * unbiased / (size - 1)
        offset = drift + per_row(bias, drift)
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


class _Design:
    """Who rated what, in a table with gaps whose rows have these weights."""

    def __init__(self, entries: Entries, weights: Array) -> None:
        self.entries, self.weights = entries, weights
        self.sizes = entries.sizes.astype(float)
        self.work = self.by_rater(np.ones(len(entries.row)))
        refuse_many_pairs(min(int(self.sizes @ self.sizes), entries.n_raters**2) // 2)
        amounts = np.sqrt(weights / self.sizes)[entries.row]
        shape = entries.n_raters, entries.n_rows
        rated = Sums(entries.rater, entries.row, amounts, shape).matrix
        # For each two raters, the weight of the rows that both rated.
        self._meetings = sparse.csr_array(rated @ rated.T)
        self._meetings.eliminate_zeros()
        n_parts, self.block = csgraph.connected_components(
            self._meetings, directed=False
        )
        self.n_blocks = int(n_parts - np.count_nonzero(self.work == 0))
        self.rater_freedom = entries.n_raters - int(n_parts)
        self.error_freedom = float((self.sizes - 1) @ weights) - self.rater_freedom

    def by_item(self, x: Array) -> Array:
        return np.bincount(self.entries.row, x, self.entries.n_rows)

    def by_rater(self, x: Array) -> Array:
        entries = self.entries
        return np.bincount(
            entries.rater, x * self.weights[entries.row], entries.n_raters
        )

    def means(self, x: Array) -> Array:
        return np.asarray(self.by_item(x) / self.sizes)

    def within_items(self, x: Array) -> Array:
        row = self.entries.row
        x = x - x[self.entries.starts[row]]  # so that equal values leave exactly zero
        return np.asarray(x - self.means(x)[row])

    def biases(self, values: Array, ridge: float) -> Array:
        """That of each rating's rater, by least squares within the items."""
        diagonal = np.where(self.work > 0, self.work + ridge, 1)
        effects, _ = cg(
            sparse.diags_array(diagonal) - self._meetings,
            self.by_rater(self.within_items(values)),
            rtol=1e-12,
            atol=1e-14 * self.by_rater(np.abs(values)).mean(),
            M=sparse.diags_array(1 / diagonal),
        )
        return np.asarray(effects[self.entries.rater])

    def panel_shares(self) -> tuple[float, float]:
        """The share of the raters' variance in that of the items' means.

        All of it, and its part between blocks. Both are 0 if all items have one panel.
        """
        n_items = self.weights.sum()
        load = self.by_rater(1 / self.sizes[self.entries.row])
        in_block, _ = ratio_or_zero(load**2, np.bincount(self.block, load)[self.block])
        overall = load @ load / n_items
        return (
            (self.weights @ (1 / self.sizes) - overall) / (n_items - 1),
            (in_block.sum() - overall) / (n_items - 1),
        )

    def pair_squares(self, x: Array) -> tuple[Array, Array]:
        """Each row's weighted half squares between its ratings, and their weight."""
        u = 1 / (self.work[self.entries.rater] + _HALF_WEIGHT)
        total, of_x, of_squares = (self.by_item(u * power) for power in (1, x, x * x))
        squares = np.where(self.sizes > 1, total * of_squares - of_x**2, 0)
        return squares, total**2 - self.by_item(u * u)


def error_freedom(ratings: Ratings) -> float:
    """What fitting items and raters leaves: ratings - items - raters + blocks."""
    return _Design(ratings.codes.entries(), ratings.counts).error_freedom


@np.errstate(divide="ignore", invalid="ignore")
def two_way_with_gaps(entries: Entries, values: Array, weights: Array) -> Anova:
    """The error from the additive fit, raters from pairs, and items from their means.

    On a complete table this is `two_way`. Resamples hold the fitted biases fixed.
    """
    design, n_items = _Design(entries, weights), weights.sum()
    sizes, n_fitted = design.sizes, design.rater_freedom
    values = values - values[0]
    values -= weights @ design.means(values) / n_items
    fitted = design.biases(values, ridge=0)
    residuals = design.within_items(values - fitted)
    residual = design.by_item(residuals**2)
    error = weights @ residual / design.error_freedom

    pairs, divisor = design.pair_squares(design.within_items(values))
    of_raters = weights @ pairs / (weights @ divisor) - error
    # A referee of disputes meets large errors, which are not the referee's bias.
    in_residuals = weights @ design.pair_squares(residuals)[0] / (weights @ divisor)
    referees = max(min(in_residuals - error, of_raters), 0)
    pairs, of_raters = pairs - referees * divisor, of_raters - referees

    # Each item's mean is its own level, and the shrunken bias of its raters.
    bias = np.zeros(entries.n_rows)
    if of_raters > 0:
        bias = design.means(design.biases(values, ridge=error / of_raters))
    level = design.means(values) - bias
    of_biases = weights @ (bias - weights @ bias / n_items) ** 2 / (n_items - 1)
    panels, between_blocks = design.panel_shares()
    # Within a block, `of_biases` and the raters' share cancel but for noise that grows
    # with the biases. Past the items' own spread, biases are well fitted: cap it there.
    spread = weights @ (level - weights @ level / n_items) ** 2 / (n_items - 1)
    kept = spread / of_raters if of_raters > spread else 1.0
    of_biases, share = kept * of_biases, kept * panels + (1 - kept) * between_blocks

    def components(
        n: Array,
        items: Array,
        ratings: Array,
        residual: Array,
        pairs: Array,
        divisor: Array,
        inverse_sizes: Array,
        total: Array,
        squares: Array,
    ) -> Components:
        error = residual / (ratings - items - items / n * n_fitted)
        raters, per_item = pairs / divisor - error, items / inverse_sizes
        of_levels = excess(squares, total * total / items) / items * n / (n - 1)
        of_items = of_levels + of_biases - error / per_item - share * raters
        return of_items, raters, error, per_item

    def variances(n: float, *totals: Array) -> Variances:
        items, raters, error, per_item = map(float, components(np.array(n), *totals))
        within = float(n * totals[1] / totals[0] - n)
        inside, between = _about_blocks(design, design.means(values))
        drift = weights @ (inside * design.means(fitted)) / n_items
        drift = float(max(min(drift - panels * max(raters, 0), items), 0))
        parts = [
            (weights @ inside**2, n - design.n_blocks),
            (weights @ between**2, max(design.n_blocks - 1, 1)),
        ]
        freedom = satterthwaite(parts), n_fitted, within - n_fitted
        per_rater = within / n_fitted if n_fitted else np.inf
        return Variances(items, raters, error, per_item, per_rater, freedom, drift)

    def noise(with_raters: bool) -> tuple[Array, Array]:
        return (pairs, divisor) if with_raters else (residual, sizes - 1)

    features: list[Feature] = [ones(len(sizes)), sizes, residual, pairs, divisor]
    return Anova([*features, 1 / sizes, level, level**2], components, variances, noise)


def _about_blocks(design: _Design, means: Array) -> tuple[Array, Array]:
    """Centred means, as their parts within and between blocks of connected raters."""
    entries, weights = design.entries, design.weights
    block = design.block[entries.rater[entries.starts]]
    totals, sizes = (np.bincount(block, x) for x in (weights * means, weights))
    between = ratio_or_zero(totals, sizes)[0][block]
    return means - between, between


def satterthwaite(parts: Sequence[tuple[float, float]]) -> float:
    """The degrees of freedom of a sum of independent (variance, freedom) parts."""
    spread = sum(variance**2 / freedom for variance, freedom in parts if freedom > 0)
    return sum(variance for variance, _ in parts) ** 2 / spread if spread else 1.0
