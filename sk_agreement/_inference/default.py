"""The default interval: a Bayesian bootstrap that allows for an item it has not seen.

docs/intervals.md describes the method, and `benchmarks.coverage` measures it.
"""

import numpy as np

from sk_agreement._inference.contrasts import POOL_SIZE
from sk_agreement._inference.job import Job
from sk_agreement._inference.limits import (
    Interval,
    Quantiles,
    cluster_deviate,
    normal_deviate,
)
from sk_agreement._types import Array

# The added item's weight is Gamma(1/2), which makes this Jeffreys' interval for a
# share.
_ADDED_SHAPE = 0.5
# On a fine scale the added item has this many times the influence of the most
# influential one seen. For a difference 3 would cost a third of the power.
_REACH, _REACH_OF_A_DIFFERENCE = 3.0, 1.0
# As an error it weighs at most sqrt(n / (n + this)), or it would swamp a small sample.
_SLOW = 400
# The added item stands for an unseen kind of item, not for the spread of the clusters,
# so it is widened as if there were at least this many of those.
_ENOUGH_CLUSTERS = 10


def bayesian(job: Job, coarseness: float) -> Interval:
    """Each limit's resamples gain an added item, where that moves them outward."""
    statistic, units = job.statistic, job.units
    assert statistic.added is not None
    pools = np.split(statistic.added * units.added_weight, 2, axis=1)
    if coarseness < 1:
        pools = _resized(pools, job, coarseness)
    counts = np.append(statistic.counts, _ADDED_SHAPE)

    def values(weights: Array, block: range) -> Array:
        # The plain totals, and those for each limit, go through the formula together.
        totals = np.tile(statistic.matrix @ weights[:-1], 3)
        pick = np.arange(block.start, block.stop) % POOL_SIZE
        for side, pool in enumerate(pools, 1):
            totals[:, side * len(block) : (side + 1) * len(block)] += (
                pool.take(pick, axis=1) * weights[-1]
            )
        return statistic.value(totals).reshape(3, -1)

    plain, low, high = job.replicate(lambda _, b: job.draws.gamma(counts, b), values, 3)
    margins = _Margins(job.score, np.fmin(plain, low), np.fmax(plain, high))
    plain_margins = _Margins(job.score, plain, plain) if units.clustered else None

    def limits(tail: float) -> tuple[float, float]:
        below, above = margins(normal_deviate(tail))
        if plain_margins:
            # On a fine scale the added item is sized by the worst cluster already.
            wide = _for_few_clusters(margins, plain_margins, units.size, tail)
            below += coarseness * (wide[0] - below)
            above += coarseness * (wide[1] - above)
        return job.score - below, job.score + above

    return Interval(limits, plain.copy())


def _resized(pools: list[Array], job: Job, coarseness: float) -> list[Array]:
    """Mix each added item with an extreme one, sized by the sample's own extreme.

    The part that remains keeps the allowance near one step of the scale when nothing
    disagrees. A heavy agreeing item does the work of one beyond the labels seen.
    """
    statistic, n = job.statistic, job.units.size
    _, slope = statistic.value_and_slope(statistic.totals)
    influence = slope @ statistic.matrix
    reach = _REACH_OF_A_DIFFERENCE if job.is_difference else _REACH
    resized = []
    for outward, pool in zip((-1, 1), pools, strict=True):
        pull = np.maximum(outward * (slope @ pool), 0) ** 2
        if not pull.sum() > 0:
            resized.append(coarseness * pool)
            continue
        extreme = pool @ pull / pull.sum()
        weight = (
            reach * max((outward * influence).max(), 0) / (outward * slope @ extreme)
        )
        is_an_error = job.is_difference or outward < 0
        weight = min(weight, np.sqrt(n / (n + _SLOW))) if is_an_error else weight + 1
        resized.append(coarseness * pool + (1 - coarseness) * weight * extreme[:, None])
    return resized


class _Margins:
    """How far below and above the score the limits lie, at a normal deviate."""

    def __init__(self, score: float, low: Array, high: Array) -> None:
        self._score, self._low = score, Quantiles(low, score)
        self._high = self._low if high is low else Quantiles(high, score)

    def __call__(self, z: float) -> tuple[float, float]:
        return max(self._score - self._low(-z), 0), max(self._high(z) - self._score, 0)


def _for_few_clusters(
    margins: _Margins, plain: _Margins, n_clusters: float, tail: float
) -> Array:
    z = cluster_deviate(tail, max(n_clusters, _ENOUGH_CLUSTERS))
    further = cluster_deviate(tail, n_clusters)
    rest = np.square(plain(further)) - np.square(plain(z))
    return np.asarray(np.sqrt(np.square(margins(z)) + rest))
