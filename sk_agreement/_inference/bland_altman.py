"""Intervals for the bias and the limits of agreement.

Normal theory covers too rarely if differences have heavy tails, and the studentized
bootstrap if a small sample hides them. The default takes the further on each side.
"""

import math

import numpy as np
from scipy import special

from sk_agreement._coefficients.differences import LowerLimit
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.contrasts import RATERS
from sk_agreement._inference.limits import Interval, student_deviate
from sk_agreement._inference.problem import Problem, require_units
from sk_agreement._inference.resampling import About, Result
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.units import Units
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._results.estimate import Estimate
from sk_agreement._types import Array

# Differences that vary by less than this share of the values differ only by rounding.
_ROUNDING = 1e-14


@np.errstate(divide="ignore", invalid="ignore")
def bias_and_limits(
    pairs: Ratings, values: Array, coverage: float, settings: Settings, log: WarningLog
) -> list[Estimate]:
    """`values` holds the two measurements of each row."""
    gaps, weights = values[0] - values[1], pairs.row_weights
    mean = float(np.average(gaps, weights=weights))
    unit = math.sqrt(np.average((gaps - mean) ** 2, weights=weights))
    z = float(special.ndtri((1 + coverage) / 2))
    rows = [
        ("Bias", 0.0, unit),
        ("Lower limit of agreement", z, unit),
        ("Upper limit of agreement", z, -unit),
    ]
    of_the_mean = Problem(LowerLimit(0, mean, unit or 1), RATERS, pairs)
    units = of_the_mean.units
    require_units(units)
    if unit <= _ROUNDING * np.abs(values).max():
        log.caveat(
            "Every difference is the same, so the limits have no interval. Measure "
            "more items, or more finely."
        )
        return [
            About(name, pairs.n_items, 2).without_interval(mean, settings)
            for name, *_ in rows
        ]

    asked = (
        settings._replace(method="studentized")
        if settings.method == "auto"
        else settings
    )
    linear = of_the_mean.result(settings._replace(method="analytic"), log, units)
    assert linear is not None
    estimates = []
    for name, multiple, step in rows:
        problem = (
            Problem(LowerLimit(multiple, mean, step), RATERS, pairs)
            if multiple
            else of_the_mean
        )
        # Normal theory makes up for the resamples that a tiny sample loses.
        result = problem.result(
            asked, log if asked is settings else WarningLog(), units
        )
        assert result is not None
        if settings.method == "auto":
            result = _at_least_normal(result, linear.error, multiple, units)
        estimates.append(
            _in_units(result, mean, step).estimate(
                settings, About(name, pairs.n_items, 2)
            )
        )
    return estimates


def _at_least_normal(
    result: Result, error_of_mean: float, multiple: float, units: Units
) -> Result:
    """No narrower than Zou's (2013) interval for normal differences of variance 1."""
    n_items, per_unit = units.n_items, units.n_items / units.size
    deviation = math.sqrt(n_items / (n_items - 1))
    # The design effect gives the correlation within clusters; squares have its square.
    design_effect = n_items * (error_of_mean / deviation) ** 2
    correlation = (
        np.clip((design_effect - 1) / (per_unit - 1), 0, 1) if per_unit > 1 else 0
    )
    freedom = n_items / (1 + (per_unit - 1) * correlation**2) - 1

    def limits(tail: float) -> tuple[float, float]:
        of_mean = error_of_mean * student_deviate(tail, units.size - 1)
        ratios = np.sqrt(freedom / special.chdtri(freedom, [1 - tail, tail]))
        below, above = np.hypot(of_mean, multiple * deviation * (ratios - 1))
        lower, upper = result.interval.limits(tail)
        return min(result.score - below, lower), max(result.score + above, upper)

    return result._replace(
        interval=result.interval._replace(limits=limits),
        method=f"{result.method} or normal",
    )


def _in_units(result: Result, origin: float, unit: float) -> Result:
    def limits(tail: float) -> tuple[float, float]:
        lower, upper = sorted(origin + unit * x for x in result.interval.limits(tail))
        return lower, upper

    replicates = result.interval.distribution
    return result._replace(
        score=origin + unit * result.score,
        error=abs(unit) * result.error,
        interval=Interval(
            limits, None if replicates is None else origin + unit * replicates
        ),
    )
