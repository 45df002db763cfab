"""From a statistic to its `Estimate`, by any bootstrap method."""

import math
from typing import Literal, NamedTuple

import numpy as np

from sk_agreement._coefficients.base import Coefficient
from sk_agreement._inference import textbook
from sk_agreement._inference.condensing import condense
from sk_agreement._inference.default import bayesian
from sk_agreement._inference.draws import Draws
from sk_agreement._inference.job import Job
from sk_agreement._inference.limits import Interval, two_sided_pvalue
from sk_agreement._inference.new_raters import Spread, in_quadrature
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import Statistic
from sk_agreement._inference.units import Units
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._results.estimate import Estimate
from sk_agreement._types import Array, Bands


class About(NamedTuple):
    """What an estimate is of."""

    name: str
    n_items: float
    n_raters: int
    is_difference: bool = False
    # The lowest value of a coefficient, whose highest is 1; None for anything else.
    floor: float | None = None
    bands: Bands | None = None

    @classmethod
    def of(
        cls,
        coefficient: Coefficient,
        n_items: float,
        n_raters: int,
        is_difference: bool = False,
    ) -> "About":
        name = coefficient.full_name
        return cls(
            name, n_items, n_raters, is_difference, coefficient.floor, coefficient.bands
        )

    def without_interval(self, score: float, settings: Settings) -> Estimate:
        gap, pvalue = np.nan, np.nan if self.is_difference else None
        return Estimate(
            score,
            gap,
            gap,
            gap,
            settings.confidence_level,
            None,
            round(self.n_items),
            self.n_raters,
            pvalue=pvalue,
            name=self.name,
            bands=self.bands,
        )


class Result(NamedTuple):
    """An interval before it is read at a confidence level."""

    score: float
    error: float
    interval: Interval
    method: str
    rater_effects: Literal["fixed", "random", "random biases"] = "fixed"

    def estimate(self, settings: Settings, about: About) -> Estimate:
        low, high = self._range(about)
        limits = self.interval.limits(settings.tail)
        lower, upper = (float(min(max(x, low), high)) for x in limits)
        pvalue = (
            two_sided_pvalue(self.interval, settings.n_resamples)
            if about.is_difference
            else None
        )
        return Estimate(
            self.score,
            self.error,
            lower,
            upper,
            settings.confidence_level,
            self.method,
            round(about.n_items),
            about.n_raters,
            self.interval.distribution,
            pvalue,
            self.rater_effects,
            about.name,
            about.bands,
        )

    def _range(self, about: About) -> tuple[float, float]:
        floor, is_difference = about.floor, about.is_difference
        if floor is None:
            return -np.inf, np.inf
        if self.interval.distribution is not None:
            # Extrapolation stops at -1, or twice as far from 1 as any resample went.
            reached = np.append(self.interval.distribution, self.score)
            furthest = np.nanmax(np.abs(reached) if is_difference else 1 - reached)
            floor = max(floor, min(-1.0, 1 - 2 * furthest))
        return (floor - 1, 1 - floor) if is_difference else (floor, 1.0)

    def stretched(self, factor: float) -> "Result":
        if factor == 1:
            return self
        score, narrow = self.score, self.interval.limits

        def limits(tail: float) -> tuple[float, float]:
            lower, upper = narrow(tail)
            return score - factor * (score - lower), score + factor * (upper - score)

        return self._replace(
            error=factor * self.error, interval=self.interval._replace(limits=limits)
        )

    def with_spread(self, spread: Spread) -> "Result":
        limits = in_quadrature(self.interval.limits, self.score, spread.margins)
        error = math.sqrt(self.error**2 + spread.variance)
        return self._replace(
            error=error, interval=self.interval._replace(limits=limits)
        )


def resample(
    statistic: Statistic,
    units: Units,
    compared: Array,
    coarseness: float,
    settings: Settings,
    log: WarningLog,
    draws: Draws | None = None,
) -> Result | None:
    """None where the studentized interval has to give way to the Bayesian."""
    method = "bayesian" if settings.method == "auto" else str(settings.method)
    condensed = condense(
        statistic, compared, eagerly=method in ("bayesian", "studentized")
    )
    job = Job(
        condensed,
        statistic.score,
        units,
        settings,
        draws or Draws(settings.generator()),
    )
    interval: Interval | None
    if method == "bayesian":
        interval = bayesian(job, coarseness)
    elif method == "studentized":
        interval = textbook.studentized(job)
    elif method == "bca":
        interval = textbook.bca(
            job.plain_replicates(), job.score, job.jackknife(), job.statistic.counts
        )
    else:
        interval = textbook.percentile(job.plain_replicates())
    if interval is None:
        return None
    if method != "bayesian":
        log.count_resamples(job.settings.n_resamples, interval.n_undefined)
    return Result(job.score, deviation(interval.distribution), interval, method)


def deviation(replicates: Array | None) -> float:
    assert replicates is not None
    defined = replicates[np.isfinite(replicates)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else np.nan
