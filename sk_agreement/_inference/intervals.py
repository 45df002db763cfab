"""The interval methods. Each gives its limits as a function of the tail probability."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from sk_agreement._inference.contrasts import POOL_SIZE
from sk_agreement._inference.draws import Draws
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import Statistic
from sk_agreement._inference.units import Units
from sk_agreement._types import Array

Limits = Callable[[float], tuple[float, float]]

_ADDED_SHAPE = 0.5
# Among near misses the added item is a gross error, which is rarer. At full weight
# it would swamp a small sample.
_GROSS_SHARE, _FULL_SHARE_FROM = 0.5, 100
# Quantiles further out than this many deviations rest on too few resamples.
_FURTHEST_QUANTILE = 2.8
_STUDENTIZED_SHARE, _MOST_STRETCH = 0.65, 2
_NO_ERROR = 1e-12


class Interval(NamedTuple):
    limits: Limits
    distribution: Array | None
    n_undefined: int = 0


class Job(NamedTuple):
    """A statistic that is ready for resampling, and its observed `score`."""

    statistic: Statistic
    score: float
    units: Units
    settings: Settings
    draws: Draws

    @property
    def is_difference(self) -> bool:
        return len(self.statistic.terms) > 1

    def replicate(
        self,
        draw: Callable[[Array, range], Array],
        use: Callable[[Array, range], ArrayLike],
        n: int,
    ) -> Array:
        """`n` results per resample, from `use(weights, block)`."""
        counts = self.statistic.counts
        results = np.empty((n, self.settings.n_resamples))
        for block in self.settings.blocks(len(counts) + 4 * self.statistic.width):
            results[:, block.start : block.stop] = use(draw(counts, block), block)
        return results

    def plain_replicates(self) -> Array:
        value, matrix = self.statistic.value, self.statistic.matrix
        draw = self.draws.multinomial
        return self.replicate(draw, lambda w, _: value(matrix @ w), 1).ravel()

    def with_added(
        self, totals: Array, weight: Array, block: range, side: int
    ) -> Array:
        """The values after each resample gains an item for that side's limit."""
        pick = np.arange(block.start, block.stop) % POOL_SIZE + side * POOL_SIZE
        assert self.statistic.added is not None
        moved: Array = self.statistic.added.take(pick, axis=1)
        moved *= weight
        moved += totals
        return self.statistic.value(moved)


class _Quantiles:
    """The quantiles of the values that are defined."""

    def __init__(self, values: Array) -> None:
        self.values = np.sort(values[np.isfinite(values)])
        self.n_undefined = len(values) - len(self.values)

    def __call__(self, probability: float) -> float:
        size = len(self.values)
        if not size:
            return np.nan
        return float(np.interp(probability * (size - 1), np.arange(size), self.values))


def _percentiles(
    score: float, low: Array, high: Array, n_units: float | None
) -> Limits:
    """Limits around the score; with `n_units`, as much wider as t is than normal."""
    lower, upper = _Quantiles(low), _Quantiles(high)

    def limits(tail: float) -> tuple[float, float]:
        stretch = 1.0
        if n_units is not None:
            z = -special.stdtrit(n_units - 1, tail)
            z *= np.sqrt((n_units + 1) / (n_units - 1))
            reach = min(z, max(_FURTHEST_QUANTILE, -special.ndtri(tail)))
            tail, stretch = special.ndtr(-reach), z / reach if z > reach else 1.0
        return (
            score - stretch * max(score - lower(tail), 0),
            score + stretch * max(upper(1 - tail) - score, 0),
        )

    return limits


def bayesian(job: Job, with_distances: bool) -> Interval:
    """Each limit allows for one item, of a kind that the sample may have missed.

    `with_distances` says that several items disagree, on a scale of distances.
    """
    statistic, units = job.statistic, job.units
    share = 1.0
    if with_distances:
        share = min(max(_GROSS_SHARE, np.sqrt(units.size / _FULL_SHARE_FROM)), 1)
    shares = share, share if job.is_difference else 1
    counts = np.append(statistic.counts, _ADDED_SHAPE)

    def values(weights: Array, block: range) -> list[Array]:
        totals = statistic.matrix @ weights[:-1]
        return [statistic.value(totals)] + [
            job.with_added(totals, shares[side] * weights[-1], block, side)
            for side in (0, 1)
        ]

    plain, low, high = job.replicate(lambda _, b: job.draws.gamma(counts, b), values, 3)
    n_units = units.size if units.clustered else None
    limits = _percentiles(job.score, np.fmin(plain, low), np.fmax(plain, high), n_units)
    return Interval(limits, plain.copy())


def studentized(job: Job) -> Interval | None:
    """The bootstrap-t interval; None if the sample shows no variation to scale by.

    Alone it undercovers when errors are skewed or gross. So it is widened to hold
    the percentile interval, whose lower limit allows for one gross error. Resamples
    that lack the one outlier make it explode, so it stops at twice that interval.
    """
    statistic, score, on_log_scale = job.statistic, job.score, not job.is_difference
    error = statistic.value_and_error(statistic.counts, statistic.totals)[1]
    if not error > _NO_ERROR or (on_log_scale and score >= 1):
        return None

    def values(weights: Array, block: range) -> list[Array]:
        totals = statistic.matrix @ weights
        value, own_error = statistic.value_and_error(weights, totals)
        if job.is_difference:
            return [value, own_error, value]
        added = _STUDENTIZED_SHARE * job.draws.gamma(np.array([_ADDED_SHAPE]), block)
        moved = job.with_added(totals, added, block, 0)
        return [value, own_error, np.fmin(value, moved)]

    plain, errors, low = job.replicate(job.draws.multinomial, values, 3)
    shift = plain - score
    if on_log_scale:
        room = np.where(plain < 1, 1 - plain, np.nan)
        shift = room * np.log((1 - score) / room)
    pivots = _Quantiles(shift / np.where(errors > _NO_ERROR, errors, np.nan))
    if not len(pivots.values):
        return None
    percentiles = _percentiles(score, low, plain, job.units.size)

    def limit(probability: float) -> float:
        step = error * pivots(probability)
        if on_log_scale:
            return float(1 - (1 - score) * np.exp(min(step / (1 - score), 700)))
        return float(score - step)

    def limits(tail: float) -> tuple[float, float]:
        lower, upper = percentiles(tail)
        furthest = (score + _MOST_STRETCH * (x - score) for x in (lower, upper))
        ends = zip(
            (limit(1 - tail), limit(tail)), (lower, upper), furthest, strict=True
        )
        lower, upper = (sorted(three)[1] for three in ends)
        return lower, upper

    return Interval(limits, plain.copy(), pivots.n_undefined)


def percentile(job: Job) -> Interval:
    plain = job.plain_replicates()
    quantile = _Quantiles(plain)
    return Interval(
        lambda tail: (quantile(tail), quantile(1 - tail)), plain, quantile.n_undefined
    )


def bca(job: Job) -> Interval:
    """Efron's bias-corrected and accelerated percentiles."""
    plain = job.plain_replicates()
    quantile, ties = _Quantiles(plain), 1e-12 * max(1, abs(job.score))
    below = quantile.values.searchsorted([job.score - ties, job.score + ties]).mean()
    size = max(len(quantile.values), 1)
    bias = special.ndtri(np.clip(below, 0.5, size - 0.5) / size)
    acceleration = _acceleration(job.statistic)

    def limit(probability: float) -> float:
        z = bias + special.ndtri(probability)
        return quantile(special.ndtr(bias + z / max(1 - acceleration * z, 1e-9)))

    return Interval(lambda t: (limit(t), limit(1 - t)), plain, quantile.n_undefined)


def _acceleration(statistic: Statistic) -> float:
    counts = statistic.counts
    without_one = np.maximum(counts[:, None] - np.eye(len(counts)), 0)
    jackknife = statistic.value(statistic.matrix @ without_one)
    defined = np.isfinite(jackknife)
    if not defined.any():
        return 0.0
    counts, jackknife = counts[defined], jackknife[defined]
    influence = np.average(jackknife, weights=counts) - jackknife
    spread = np.sqrt(counts @ influence**2)
    return float(counts @ influence**3 / (6 * spread**3)) if spread > _NO_ERROR else 0.0


def two_sided_pvalue(limits: Limits, n_resamples: int) -> float:
    """The smallest error rate at which the interval leaves out zero."""
    low, high = 1 / (n_resamples + 1), 1.0

    def leaves_out_zero(rate: float) -> bool:
        lower, upper = limits(rate / 2)
        return lower > 0 or upper < 0

    if leaves_out_zero(low):
        return low
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (low, middle) if leaves_out_zero(middle) else (middle, high)
    return high
