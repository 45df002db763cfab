"""The textbook bootstrap intervals."""

import numpy as np
from scipy import special

from sk_agreement._inference.job import Job
from sk_agreement._inference.limits import (
    Interval,
    Quantiles,
    cluster_deviate,
    normal_deviate,
)
from sk_agreement._types import Array

_NO_ERROR = 1e-12


def studentized(job: Job) -> Interval | None:
    """Bootstrap-t, on log(1 - score) unless it is a difference.

    None if the sample shows no variation to scale by.
    """
    statistic, score, on_log_scale = job.statistic, job.score, not job.is_difference
    error = statistic.value_and_error(statistic.counts, statistic.totals)[1]
    if not error > _NO_ERROR or (on_log_scale and score >= 1):
        return None

    def values(weights: Array, block: range) -> tuple[Array, Array]:
        return statistic.value_and_error(weights, statistic.matrix @ weights)

    plain, errors = job.replicate(job.draws.multinomial, values, 2)
    shift = plain - score
    if on_log_scale:
        room = np.where(plain < 1, 1 - plain, np.nan)
        shift = room * np.log((1 - score) / room)
    pivots = Quantiles(shift / np.where(errors > _NO_ERROR, errors, np.nan))

    def limit(z: float) -> float:
        step = error * pivots(z)
        if on_log_scale:
            return float(1 - (1 - score) * np.exp(min(step / (1 - score), 700)))
        return float(score - step)

    def limits(tail: float) -> tuple[float, float]:
        return limit(normal_deviate(tail)), limit(-normal_deviate(tail))

    lower, upper = limits(job.settings.tail)
    return Interval(limits, plain.copy(), pivots.n_undefined) if lower < upper else None


def percentile(replicates: Array, n_clusters: int | None = None) -> Interval:
    """With `n_clusters`, read as much further out as Student's t is than the normal."""
    quantile = Quantiles(replicates)

    def limits(tail: float) -> tuple[float, float]:
        z = cluster_deviate(tail, n_clusters) if n_clusters else normal_deviate(tail)
        return quantile(-z), quantile(z)

    return Interval(limits, replicates, quantile.n_undefined)


def bca(replicates: Array, score: float, jackknife: Array, counts: Array) -> Interval:
    """Efron's bias-corrected and accelerated percentiles.

    `jackknife` holds the score without each unit, of which there are `counts` copies.
    """
    quantile, ties = Quantiles(replicates), 1e-12 * max(1, abs(score))
    below = quantile.values.searchsorted([score - ties, score + ties]).mean()
    size = max(len(quantile.values), 1)
    bias = special.ndtri(np.clip(below, 0.5, size - 0.5) / size)
    acceleration = _acceleration(jackknife, counts)

    def limit(z: float) -> float:
        z += bias
        return quantile(bias + z / max(1 - acceleration * z, 1e-9))

    def limits(tail: float) -> tuple[float, float]:
        return limit(-normal_deviate(tail)), limit(normal_deviate(tail))

    return Interval(limits, replicates, quantile.n_undefined)


def _acceleration(jackknife: Array, counts: Array) -> float:
    defined = np.isfinite(jackknife)
    if not defined.any():
        return 0.0
    counts, jackknife = counts[defined], jackknife[defined]
    influence = np.average(jackknife, weights=counts) - jackknife
    spread = np.sqrt(counts @ influence**2)
    return float(counts @ influence**3 / (6 * spread**3)) if spread > _NO_ERROR else 0.0
