"""The line of the differences on the means, for a bias that grows with the size."""

import math
from functools import partial

import numpy as np

from sk_agreement._coefficients.sums import excess
from sk_agreement._common import listed
from sk_agreement._inference.interval import Interval
from sk_agreement._inference.settings import Settings
from sk_agreement._tasks.measurements.comparison import Comparison
from sk_agreement._tasks.measurements.differences import by_subject, with_crossed
from sk_agreement._types import Array


def intercept_and_slope(comparison: Comparison, settings: Settings) -> list[Interval]:
    """By default with the jackknife's errors, which hold in a funnel too."""
    items, n_subjects = comparison.items, comparison.n_subjects
    if n_subjects < 3 or not np.ptp(comparison.means):
        raise ValueError(
            f"proportional_bias needs three subjects whose means differ, but got "
            f"{n_subjects}, with the means {listed(np.unique(comparison.means), 3)}. "
            "Measure more, or leave it out."
        )
    fit = partial(_jackknifed_line, comparison)
    (line, errors), method = fit(items.cluster), "jackknife"
    if settings.method == "analytic" and items.are_independent_and_equal:
        errors, method = _errors_of_least_squares(comparison, *line), "analytic"
    intervals = [
        Interval.student(float(score), float(error), n_subjects - 2, method)
        for score, error in zip(line, errors, strict=True)
    ]
    return with_crossed(intervals, items, lambda subject: fit(subject)[1])


def _jackknifed_line(
    comparison: Comparison, subject: Array | None
) -> tuple[Array, Array]:
    items = comparison.items
    centre = np.average(comparison.means, weights=items.row_weights)

    def line(
        n: float, weight: Array, x: Array, d: Array, xx: Array, xd: Array
    ) -> list[Array]:
        slope = (xd - x * d / weight) / excess(xx, x * x / weight)
        return [d / weight - slope * (x / weight + centre), slope]

    x, d = comparison.means - centre, comparison.differences
    weight = items.scaled_weights / items.counts
    features = [weight * each for each in (1, x, d, x * x, x * d)]
    return by_subject(features, items, subject).jackknife(line)


def _errors_of_least_squares(
    comparison: Comparison, intercept: float, slope: float
) -> Array:
    means, counts = comparison.means, comparison.items.counts
    n_items, centre = counts.sum(), np.average(means, weights=counts)
    residuals = comparison.differences - intercept - slope * means
    variance = counts @ residuals**2 / (n_items - 2)
    of_slope = variance / (counts @ (means - centre) ** 2)
    of_intercept = variance / n_items + centre**2 * of_slope
    return np.array([math.sqrt(of_intercept), math.sqrt(of_slope)])
