"""The bias and the limits of agreement, from sums over each subject's differences."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from scipy import special

from sk_agreement._coefficients.base import Definition
from sk_agreement._coefficients.sums import excess
from sk_agreement._coefficients.tracing import square_root, value_of
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.bootstrap import interval_of
from sk_agreement._inference.features import Features
from sk_agreement._inference.interval import Interval, jackknife_error
from sk_agreement._inference.new_raters import Spread
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import Statistic, Term
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._types import Array

# Weighted repeats add up to less than this only where there are none.
_NO_REPEATS = 1e-9


class Subjects(NamedTuple):
    """`sums` is features x subjects, each of which has `counts` copies."""

    sums: Array
    counts: Array

    @property
    def size(self) -> float:
        return float(self.counts.sum())

    @np.errstate(divide="ignore", invalid="ignore")
    def jackknife(
        self, statistics: Callable[..., Sequence[Array]]
    ) -> tuple[Array, Array]:
        """The values of `statistics(n, *totals)`, and their errors."""
        totals = self.sums @ self.counts
        left_out = statistics(self.size - 1, *(totals[:, None] - self.sums))
        errors = [jackknife_error(each, self.counts) for each in left_out]
        return np.array(statistics(self.size, *totals)), np.array(errors)


def by_subject(
    features: Sequence[Array], items: Ratings, subject: Array | None
) -> Subjects:
    """Sum each item's features within its subject; without one, it is its own."""
    if subject is None:
        return Subjects(np.array(features), items.counts)
    _, subject = np.unique(subject, return_inverse=True)
    sums = np.array([np.bincount(subject, x * items.counts) for x in features])
    return Subjects(sums, np.ones(sums.shape[1]))


class Replicates(NamedTuple):
    """For each subject: a mean, the squares about it, and how many values it has."""

    mean: Array
    squares: Array
    size: Array


def of_subjects(
    differences: Array, replicates: Sequence[Replicates], weight: Array, counts: Array
) -> Subjects:
    """Zou's (2013) model: a mean difference for each subject, and what was averaged."""
    features = [np.ones(len(differences)), differences, differences**2]
    for _, squares, size in replicates:
        features += [squares, size - 1.0, 1 / size]
    mean_weight = weight @ counts / counts.sum()
    return Subjects(weight / mean_weight * np.array(features), counts)


def of_pairs(differences: Array, items: Ratings, subject: Array | None) -> Subjects:
    """Repeated pairs are replicates of their subject's difference."""
    weight = items.scaled_weights / items.counts
    features = [np.ones(len(weight)), *(weight * differences**n for n in range(3))]
    (size, weight, total, squares), counts = by_subject(features, items, subject)
    within = excess(squares, total**2 / weight) * size / weight
    pairs = Replicates(total / weight, within, size)
    return of_subjects(pairs.mean, [pairs], weight, counts)


def _variances(
    n: float, subjects: Array, total: Array, squares: Array, *replicates: Array
) -> list[tuple[Array, Array]]:
    """That of one difference, as independent (variance, degrees of freedom) parts.

    The first is between the subjects' means. The others are what averaging took away.
    """
    between = excess(squares, total * total / subjects) / subjects * (n / (n - 1))
    parts = [(between, np.array(n - 1))]
    for at in range(0, len(replicates), 3):
        within, repeats, inverse_sizes = replicates[at : at + 3]
        error = within / (repeats + (value_of(repeats) < _NO_REPEATS))
        parts.append(((1 - inverse_sizes / subjects) * error, repeats))
    return parts


class _Row(NamedTuple):
    """So many times the mean difference, plus so many standard deviations."""

    means: float
    deviations: float

    def value(self, n: float, *totals: Array) -> Array:
        mean: Array = totals[1] / totals[0] * self.means
        if not self.deviations:
            return mean
        first, *rest = (variance for variance, _ in _variances(np.float64(n), *totals))
        return cast(Array, mean + square_root(sum(rest, first)) * self.deviations)


def _rows(z: float) -> list[_Row]:
    """The bias, the lower limit, the upper, and the standard deviation."""
    return [_Row(1, 0), _Row(1, -z), _Row(1, z), _Row(0, 1)]


def jackknifed_rows(subjects: Subjects, z: float) -> tuple[Array, Array]:
    """The values of the `_rows`, and their errors."""
    return subjects.jackknife(lambda *totals: [row.value(*totals) for row in _rows(z)])


@np.errstate(divide="ignore", invalid="ignore")
def mover_intervals(subjects: Subjects, z: float, robust: bool) -> list[Interval]:
    """Zou's (2013) MOVER joins the bias's t margin and each part's chi-squared one.

    If `robust`, it is stretched where the jackknife's error exceeds normal theory's.
    """
    method = "mover+jackknife" if robust else "analytic"
    (mean, low, high, sd), errors = (x.tolist() for x in jackknifed_rows(subjects, z))
    bias = Interval.student(mean, errors[0], subjects.size - 1, method)
    parts: Array = np.array(_variances(subjects.size, *subjects.sums @ subjects.counts))
    variances, freedom = parts[parts[:, 1] > _NO_REPEATS].T
    # Uneven weights leave only this share of the degrees of freedom (Kish 1965).
    efficiency = subjects.size / (subjects.counts @ subjects.sums[0] ** 2)
    freedom = np.maximum(freedom * efficiency, 1)
    error_of_sd = math.sqrt(np.sum(variances**2 / freedom) / 2) / sd
    if_normal = math.hypot(bias.error, z * error_of_sd)

    def inward_and_outward(stretch: float, tail: float) -> tuple[float, float]:
        less, more = (
            np.linalg.norm(variances * (freedom / special.chdtri(freedom, p) - 1))
            for p in (tail, 1 - tail)
        )
        of_bias, _ = bias.margins(tail)
        smallest, largest = math.sqrt(max(sd**2 - less, 0)), math.sqrt(sd**2 + more)
        inward = stretch * math.hypot(of_bias, z * (sd - smallest))
        outward = stretch * math.hypot(of_bias, z * (largest - sd))
        # A limit cannot lie on the other side of the bias.
        return min(inward, z * sd + of_bias), outward

    below, above = np.fmax(np.divide(errors[1:3], if_normal), 1) if robust else (1, 1)
    lower = Interval(
        low,
        lambda tail: inward_and_outward(below, tail)[::-1],
        below * if_normal,
        method,
    )
    upper = Interval(
        high, partial(inward_and_outward, above), above * if_normal, method
    )
    larger_error = np.fmax(error_of_sd, errors[3]) if robust else error_of_sd
    of_sd = Interval.of_a_deviation(sd, (sd / larger_error) ** 2 / 2, method)
    return [bias, lower, upper, of_sd]


@np.errstate(divide="ignore", invalid="ignore")
def bootstrap_intervals(
    subjects: Subjects, z: float, settings: Settings, log: WarningLog
) -> list[Interval]:
    """The textbook bootstraps of the same four, over whole subjects."""

    def as_statistic(row: _Row) -> Statistic:
        def formula(n: float, *totals: Array) -> tuple[Array, Array]:
            return 1 - row.value(n, *totals), np.ones_like(value_of(totals[0]))

        term = Term(Definition((), formula), range(len(subjects.sums)))
        everyone = np.ones(len(subjects.counts))
        features, counts = Features.of_rows(subjects.sums), subjects.counts
        return Statistic(
            [term], features, counts, subjects.size, everyone, is_bounded=False
        )

    return [interval_of(as_statistic(row), settings, log) for row in _rows(z)]


def with_crossed(
    intervals: list[Interval],
    items: Ratings,
    errors_by: Callable[[Array | None], Array],
) -> list[Interval]:
    """Add what a second kind of cluster brings, beyond the items' own noise."""
    if items.crossed is None:
        return intervals
    freedom = len(np.unique(items.crossed)) - 1
    spreads = zip(errors_by(items.crossed) ** 2, errors_by(None) ** 2, strict=True)
    return [
        Spread(*variances, freedom).added_to(interval)
        for interval, variances in zip(intervals, spreads, strict=True)
    ]
