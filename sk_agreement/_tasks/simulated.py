"""Studies by simulated raters who reach an expected score."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from sk_agreement._coefficients.base import Coefficient
from sk_agreement._coefficients.formulas.intraclass import spearman_brown
from sk_agreement._coefficients.formulas.losses import Loss
from sk_agreement._coefficients.scoring import score
from sk_agreement._common import check_between, listed, shown
from sk_agreement._data.codes import Grid
from sk_agreement._data.ids import index_of
from sk_agreement._data.patterns import tally
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Scale
from sk_agreement._input.read.columns import as_amounts
from sk_agreement._input.read.encode import declare
from sk_agreement._types import Array, Raw

# A larger study behaves like one of this size, scaled up, once that has about this
# many items of its rarest label too.
_ENOUGH_ITEMS, _ENOUGH_OF_A_LABEL, _MOST_RATINGS = 1000, 100, 400_000
# Shares that were typed to two decimals may be off by this much in all.
_ROUNDING_OF_SHARES = 0.02


class Population(NamedTuple):
    """Raters whose ratings of one item have this `correlation`.

    They measure with normal errors. With `shares` of labels that are `ordered`, they
    then give the grade that this falls in, and so miss by near steps. Other labels they
    either get right, or guess by those shares.
    """

    n_raters: int
    correlation: float
    scale: Scale
    shares: Array | None
    ordered: bool
    # The standard deviation of the measurements.
    spread: float = 1.0

    @property
    def enough_items(self) -> int:
        rarest = 1 if self.shares is None else self.shares[self.shares > 0].min()
        return int(
            min(
                max(_ENOUGH_ITEMS, _ENOUGH_OF_A_LABEL / rarest),
                max(_MOST_RATINGS / self.n_raters, 100),
            )
        )

    def study(self, n_items: int, generator: np.random.Generator) -> Ratings:
        """Under one seed, a larger study starts with the items of a smaller one."""
        size, raters = self.n_raters, range(self.n_raters)
        if self.shares is None:
            values = self.spread * self._measurements(n_items, generator)
            labels, codes = np.unique(values.ravel(), return_inverse=True)
            return Ratings(Grid(codes.reshape(size, -1), True), Scale(labels), raters)
        if self.ordered:
            codes = _cuts(self.shares).searchsorted(
                self._measurements(n_items, generator)
            )
        else:
            points = generator.random((n_items, 1 + 2 * size)).T
            drawn = self.shares.cumsum()[:-1].searchsorted(points[: 1 + size])
            is_right = points[1 + size :] < np.sqrt(self.correlation)
            codes = np.where(is_right, drawn[0], drawn[1:])
        return tally(Ratings(Grid(codes, True), self.scale, raters))

    def _measurements(self, n_items: int, generator: np.random.Generator) -> Array:
        truth, *errors = generator.normal(size=(n_items, 1 + self.n_raters)).T
        signal, noise = np.sqrt([self.correlation, 1 - self.correlation])
        return np.asarray(signal * truth + noise * np.array(errors))


def _cuts(shares: Array) -> Array:
    """Where the grades meet on a standard normal scale."""
    return np.asarray(special.ndtri(shares.cumsum()[:-1].clip(max=1)))


def _cross_tabulation(shares: Array, correlation: float, ordered: bool) -> Array:
    """Of two raters of a `Population`, as shares of the items."""
    if not ordered or correlation == 1:
        by_chance = np.outer(shares, shares)
        return np.asarray(by_chance + correlation * (np.diag(shares) - by_chance))
    # Given an item's true value, the raters are independent.
    truth = np.linspace(-6, 6, 2001)[:, None]
    margins = _cuts(shares) - np.sqrt(correlation) * truth
    below = special.ndtr(margins / np.sqrt(1 - correlation))
    given, density = np.diff(below, prepend=0, append=1), np.exp(-truth * truth / 2)
    return np.asarray(given.T @ (given * density) / density.sum())


def reaching(
    coefficient: Coefficient,
    expected: float,
    n_raters: int,
    scale: Scale,
    shares: Array | None,
) -> Population:
    """The population on which the coefficient is as `expected`."""
    panel = Ratings(
        Grid(np.zeros((n_raters, 1), np.intp), True), scale, range(n_raters)
    )
    single, size = coefficient.of_one_rating(panel)
    ordered = coefficient.use(None).order is not None

    def score_at(correlation: float) -> float:
        if shares is None:
            return float(spearman_brown(correlation, size))
        table = _cross_tabulation(shares, correlation, ordered)
        pairs = Ratings(
            Grid(np.nonzero(table), True),
            scale,
            range(2),
            frequency=1e9 * table[table > 0],
        )
        return float(spearman_brown(score(single, pairs), size))

    by_chance = score_at(0)
    # How far it is from chance to perfect, which for a loss is 0.
    progress = (expected - by_chance) / ((not coefficient.is_loss) - by_chance)
    if not -1e-6 <= progress < 1:
        bound, end = (
            ("most", "above 0") if coefficient.is_loss else ("least", "below 1")
        )
        raise ValueError(
            f"expected must be at {bound} {by_chance:z.3f}, which raters reach by "
            f"chance, and {end}, but got {expected}."
        )
    correlation = 0.0
    if progress > 0:
        correlation = optimize.brentq(lambda x: score_at(x) - expected, 0, 1)
    return Population(n_raters, correlation, scale, shares, ordered)


def with_errors(loss: Loss, expected: float) -> Population:
    """Two raters whose normal errors give this loss, whatever they measure."""
    check_between("expected", expected, 0, np.inf, 0.5)
    # At a correlation of a half, their differences spread as their measurements do.
    spread = expected / loss.of_normal_errors
    return Population(2, 0.5, Scale(np.arange(0)), None, True, spread)


def read_prevalence(prevalence: Raw, labels: Scale | None) -> tuple[Scale, Array]:
    """From the second label's share of two, a share per label, or a mapping."""
    if isinstance(prevalence, Mapping) or index_of(prevalence) is not None:
        given = dict(prevalence.items())
        labels = labels or _scale_of_keys(prevalence)
        prevalence = [given.get(label, 0) for label in labels.labels.tolist()]
    shares = as_amounts(prevalence, "prevalence")
    if not shares.ndim:
        shares = np.array([1 - shares, shares])
    if (
        shares.ndim > 1
        or not (shares >= 0).all()
        or np.count_nonzero(shares) < 2
        or abs(shares.sum() - 1) > _ROUNDING_OF_SHARES
    ):
        raise ValueError(
            "prevalence must be one share between 0 and 1, or a share for each label "
            f"that sum to 1, but got {shown(prevalence)}."
        )
    if labels is not None and labels.size != len(shares):
        raise ValueError(
            f"prevalence has {len(shares)} shares for the labels "
            f"{listed(labels.labels)}. Give one for each."
        )
    return labels or Scale(np.arange(len(shares))), shares / shares.sum()


def _scale_of_keys(prevalence: Raw) -> Scale:
    index = index_of(prevalence)
    if getattr(index, "ordered", False):
        scale = declare(prevalence.sort_index().index)
    elif index is None and any(isinstance(label, str) for label in prevalence):
        scale = declare(list(prevalence))
    else:
        # Numbers have their own order, and value_counts puts the commonest text first.
        scale = declare(set(prevalence.keys()))
    assert scale is not None
    return scale
