"""From a statistic to its interval, by the delta method or by any bootstrap."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from sk_agreement._inference.bayesian import bayesian
from sk_agreement._inference.condensing import condense
from sk_agreement._inference.draws import Draws
from sk_agreement._inference.interval import (
    Interval,
    OfTail,
    Quantiles,
    jackknife_error,
    normal_deviate,
    student_deviate,
)
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import Statistic
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._types import Array

# A standard error below this is only rounding.
_NO_ERROR = 1e-12


def interval_of(
    statistic: Statistic,
    settings: Settings,
    log: WarningLog,
    draws: Draws | None = None,
) -> Interval:
    method, score = settings.method, statistic.score
    if method == "analytic":
        return _delta_method(statistic)
    draws = draws or Draws(settings)
    condensed = condense(statistic, eagerly=method not in ("percentile", "bca"))
    if method == "studentized" and (
        found := _studentized(condensed, score, draws, log)
    ):
        return found
    if method in ("percentile", "bca"):
        replicates = _ordinary_resamples(condensed, draws)
        log.count_resamples(replicates)
        if method == "percentile":
            return percentile(score, replicates)
        return bca(score, replicates, condensed.left_out(), condensed.counts)
    interval = bayesian(condensed, score, draws)
    if statistic.is_biased:
        # Resampling understates the spread of a rare label's score, and hides its bias.
        return or_jackknife(
            interval, statistic.left_out(), statistic.counts, biased=True
        )
    if statistic.is_difference:
        # A few gross errors skew the resamples, so that equal models are told apart:
        # with 3% of them in 12% of samples, and with the jackknife in 6%.
        return or_jackknife(
            interval, condensed.left_out(), condensed.counts, biased=False
        )
    return interval


def _delta_method(statistic: Statistic) -> Interval:
    size = statistic.size
    _, error = statistic.value_and_error(statistic.counts, statistic.totals)
    unbiased = float(error) * math.sqrt(size / (size - 1))
    return Interval.student(statistic.score, unbiased, size - 1, "analytic")


def _ordinary_resamples(statistic: Statistic, draws: Draws) -> Array:
    def values(block: range) -> Array:
        return statistic.value(
            statistic.matrix @ draws.multinomial(statistic.counts, block)
        )

    return draws.replicate(statistic, values).ravel()


def _studentized(
    statistic: Statistic, score: float, draws: Draws, log: WarningLog
) -> Interval | None:
    """Bootstrap-t, on log(1 - score) for a coefficient.

    None if the sample shows no variation to scale by.
    """
    on_log_scale = statistic.is_bounded
    error = statistic.value_and_error(statistic.counts, statistic.totals)[1]
    if not error > _NO_ERROR or (on_log_scale and score >= 1):
        return None

    def values(block: range) -> tuple[Array, Array]:
        weights = draws.multinomial(statistic.counts, block)
        return statistic.value_and_error(weights, statistic.matrix @ weights)

    plain, errors = draws.replicate(statistic, values, 2)
    shift = plain - score
    if on_log_scale:
        room = np.where(plain < 1, 1 - plain, np.nan)
        shift = room * np.log((1 - score) / room)
    pivots = shift / np.where(errors > _NO_ERROR, errors, np.nan)
    quantile = Quantiles(pivots)

    def limit(z: float) -> float:
        step = error * quantile(-z)
        if on_log_scale:
            return float(1 - (1 - score) * np.exp(min(step / (1 - score), 700)))
        return float(score - step)

    interval = Interval.of_resamples(
        score, _at_both_tails(limit), "studentized", plain.copy()
    )
    if not sum(interval.margins(draws.settings.tail)) > 0:
        return None
    log.count_resamples(pivots)
    return interval


def _at_both_tails(limit: Callable[[float], float]) -> OfTail:
    """From a limit as a function of its normal deviate."""
    return lambda tail: (limit(-normal_deviate(tail)), limit(normal_deviate(tail)))


def percentile(score: float, replicates: Array) -> Interval:
    limits = _at_both_tails(Quantiles(replicates))
    return Interval.of_resamples(score, limits, "percentile", replicates)


def bca(score: float, replicates: Array, left_out: Array, counts: Array) -> Interval:
    """Efron's bias-corrected and accelerated percentiles.

    `left_out` holds the score without each unit, of which there are `counts` copies.
    """
    quantile, ties = Quantiles(replicates), 1e-12 * max(1, abs(score))
    below = quantile.values.searchsorted([score - ties, score + ties]).mean()
    size = max(len(quantile.values), 1)
    bias = special.ndtri(np.clip(below, 0.5, size - 0.5) / size)
    acceleration = _acceleration(left_out, counts)

    def limit(z: float) -> float:
        z += bias
        return quantile(bias + z / max(1 - acceleration * z, 1e-9))

    return Interval.of_resamples(score, _at_both_tails(limit), "bca", replicates)


def _acceleration(left_out: Array, counts: Array) -> float:
    defined = np.isfinite(left_out)
    if not defined.any():
        return 0.0
    counts, left_out = counts[defined], left_out[defined]
    influence = np.average(left_out, weights=counts) - left_out
    spread = np.sqrt(counts @ influence**2)
    return float(counts @ influence**3 / (6 * spread**3)) if spread > _NO_ERROR else 0.0


def or_jackknife(
    interval: Interval, left_out: Array, counts: Array, biased: bool
) -> Interval:
    """On each side, the further of its limit and the jackknife's t limit.

    If the score may be `biased`, that limit reaches past the corrected score too.
    """
    defined = np.isfinite(left_out)
    left_out, counts = left_out[defined], counts[defined]
    if (size := counts.sum()) <= 1:
        return interval
    error = jackknife_error(left_out, counts)
    correction = biased * (size - 1) * (interval.score - counts @ left_out / size)

    def margins(tail: float) -> tuple[float, float]:
        margin = error * student_deviate(tail, size - 1)
        return margin + max(-correction, 0), margin + max(correction, 0)

    return interval.widest(margins)._replace(
        error=max(interval.error, error), method=f"{interval.method}+jackknife"
    )
