"""An interval as a function of its tail probability, and its p-value."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from sk_agreement._results.pvalues import Bound
from sk_agreement._types import Array

Limits = Callable[[float], tuple[float, float]]

# Quantiles further out than this many deviations rest on under 5 of 2,000 resamples.
_FURTHEST_QUANTILE, _FEWEST_BEYOND = 2.8, 5
_STEADY_QUANTILE = 2.0
# No continued tail can be trusted beyond this.
SMALLEST_PVALUE = 1e-16


class Interval(NamedTuple):
    limits: Limits
    distribution: Array | None
    n_undefined: int = 0


class Quantiles:
    """The quantiles of the values that are defined, by their normal deviate.

    Beyond what the resamples can show, a tail continues as a normal one would.
    """

    def __init__(self, values: Array, centre: float | None = None) -> None:
        self.values = np.sort(values[np.isfinite(values)])
        self.n_undefined = len(values) - len(self.values)
        size = max(len(self.values), 2 * _FEWEST_BEYOND + 1)
        last, enough = -special.ndtri(np.array([1, _FEWEST_BEYOND]) / (size + 1))
        self._furthest = float(max(min(_FURTHEST_QUANTILE, last), enough))
        self._centre = self._observed(0.0) if centre is None else centre

    def __call__(self, z: float) -> float:
        if abs(z) <= self._furthest:
            return self._observed(z)
        # The furthest quantile is noisy, so a steadier one sets a floor on the slope.
        far, near = (
            math.copysign(x, z)
            for x in (self._furthest, min(_STEADY_QUANTILE, self._furthest))
        )
        slope = max((self._observed(x) - self._centre) / x for x in (far, near))
        return self._observed(far) + max(slope, 0) * (z - far)

    def _observed(self, z: float) -> float:
        if not (size := len(self.values)):
            return np.nan
        place = 0.5 * math.erfc(-z / math.sqrt(2)) * (size - 1)
        below = self.values.item(int(place))
        return float(below + place % 1 * (self.values.item(math.ceil(place)) - below))


def normal_deviate(tail: float) -> float:
    return -float(special.ndtri(tail))


def student_deviate(tail: float, freedom: float) -> float:
    return -float(special.stdtrit(freedom, tail))


def cluster_deviate(tail: float, n_clusters: float) -> float:
    """Student's t, and the factor by which resampling understates the spread."""
    shrinkage = np.sqrt((n_clusters + 1) / (n_clusters - 1))
    return float(student_deviate(tail, n_clusters - 1) * shrinkage)


def two_sided_pvalue(interval: Interval, n_resamples: int) -> float:
    """The smallest error rate at which the interval leaves out zero."""

    def clearance(log_rate: float) -> float:
        lower, upper = interval.limits(math.exp(log_rate) / 2)
        return max(lower, -upper)

    if not clearance(0.0) > 0:
        return 1.0
    floor = math.log(SMALLEST_PVALUE)
    if clearance(floor) > 0:
        # Resamples that are all equal have no tail to continue.
        flat = clearance(floor) == clearance(0.0)
        return Bound(1 / (n_resamples + 1) if flat else SMALLEST_PVALUE)
    # A limit that rests exactly on zero has not left it out.
    rate = optimize.brentq(lambda x: clearance(x) or -1.0, floor, 0.0, xtol=1e-6)
    return math.exp(rate)
