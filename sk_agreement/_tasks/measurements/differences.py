"""The bias and the limits of agreement, from sums over each subject's differences."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from sk_agreement._coefficients.base import Definition
from sk_agreement._coefficients.sums import excess
from sk_agreement._coefficients.tracing import square_root, value_of
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.bootstrap import interval_of
from sk_agreement._inference.features import Features
from sk_agreement._inference.interval import Interval, jackknife_error
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import Statistic, Term
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._types import Array

# From the number of subjects and the totals: the mean difference, and its variance as
# independent (variance, degrees of freedom) parts.
VarianceModel = Callable[..., tuple[Array, list[tuple[Array, Array]]]]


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


def paired(
    differences: Array, items: Ratings, subject: Array | None
) -> tuple[Subjects, VarianceModel]:
    """Bland and Altman (2007): the variance between subjects, and that within them."""
    weight = items.scaled_weights / items.counts
    features = [
        np.ones(len(weight)),
        weight,
        weight * differences,
        weight * differences**2,
    ]
    (m, weight, total, squares), counts = by_subject(features, items, subject)
    between = total**2 / weight
    sums = np.array(
        [np.ones(len(m)), m, m * m, weight, total, between, excess(squares, between)]
    )

    def model(
        n: float,
        subjects: Array,
        m: Array,
        m2: Array,
        weight: Array,
        total: Array,
        between: Array,
        within: Array,
    ) -> tuple[Array, list[tuple[Array, Array]]]:
        pairs = m / subjects * n
        # Unequal numbers of pairs act like equal ones of this size.
        size, repeats = (pairs - m2 / m) / (n - 1), pairs - n
        between = excess(between, total * total / weight) * pairs / weight / (n - 1)
        within = within * pairs / weight / (repeats + (value_of(repeats) < 0.5))
        parts = [
            (between / size, np.array(n - 1)),
            (within * (size - 1) / size, repeats),
        ]
        return total / weight, parts

    return Subjects(sums, counts), model


class Replicates(NamedTuple):
    """One method's mean for each subject, its squares about that, and their number."""

    mean: Array
    squares: Array
    size: Array


def unpaired(
    differences: Array, methods: Sequence[Replicates], items: Ratings
) -> tuple[Subjects, VarianceModel]:
    """Bland and Altman (1999): the means' differences, and each method's own error."""
    features = [np.ones(len(differences)), differences, differences**2]
    for _, squares, size in methods:
        features += [squares, size - 1.0, 1 / size]

    def model(
        n: float, subjects: Array, total: Array, squares: Array, *own: Array
    ) -> tuple[Array, list[tuple[Array, Array]]]:
        between = excess(squares, total * total / subjects) / subjects * (n / (n - 1))
        parts = [(between, np.array(n - 1))]
        for within, repeats, inverse_sizes in (own[:3], own[3:]):
            error = within / (repeats + (value_of(repeats) < 0.5))
            parts.append(((1 - inverse_sizes / subjects) * error, repeats))
        return total / subjects, parts

    return by_subject(features, items, None), model


def _limit(model: VarianceModel, z: float, n: float, *totals: Array) -> Array:
    """The mean difference plus `z` standard deviations."""
    mean, parts = model(np.float64(n), *totals)
    return (
        mean + square_root(sum((v for v, _ in parts[1:]), parts[0][0])) * z
        if z
        else mean
    )


def jackknifed_limits(
    subjects: Subjects, model: VarianceModel, z: float
) -> tuple[Array, Array]:
    """The bias, the lower limit and the upper, and their errors."""
    return subjects.jackknife(
        lambda *totals: [_limit(model, own, *totals) for own in (0, -z, z)]
    )


@np.errstate(divide="ignore", invalid="ignore")
def mover_intervals(
    subjects: Subjects, model: VarianceModel, z: float, efficiency: float, robust: bool
) -> list[Interval]:
    """Zou's (2013) MOVER joins the bias's t margin and each part's chi-squared one.

    If `robust`, it is stretched where the jackknife's error exceeds normal theory's.
    Uneven weights leave only a share, `efficiency`, of the degrees of freedom.
    """
    method = "mover+jackknife" if robust else "analytic"
    (mean, *limits), errors = jackknifed_limits(subjects, model, z)
    bias = Interval.student(float(mean), float(errors[0]), subjects.size - 1, method)
    parts: Array = np.array(model(subjects.size, *subjects.sums @ subjects.counts)[1])
    variances, freedom = parts[parts[:, 1] >= 0.5].T
    freedom = np.maximum(freedom * efficiency, 1)
    sd = math.sqrt(variances.sum())

    def inward_and_outward(tail: float) -> tuple[float, float]:
        less, more = (
            np.linalg.norm(variances * (freedom / special.chdtri(freedom, p) - 1))
            for p in (tail, 1 - tail)
        )
        of_bias, _ = bias.margins(tail)
        smallest, largest = math.sqrt(max(sd**2 - less, 0)), math.sqrt(sd**2 + more)
        return math.hypot(of_bias, z * (sd - smallest)), math.hypot(
            of_bias, z * (largest - sd)
        )

    if_normal = math.sqrt(
        bias.error**2 + z**2 * np.sum(variances**2 / freedom) / (2 * sd**2)
    )
    lower = Interval(
        float(limits[0]), lambda tail: inward_and_outward(tail)[::-1], if_normal, method
    )
    upper = Interval(float(limits[1]), inward_and_outward, if_normal, method)
    stretch = np.fmax(errors[1:] / if_normal, 1).tolist() if robust else [1, 1]
    return [bias, lower.scaled(stretch[0]), upper.scaled(stretch[1])]


@np.errstate(divide="ignore", invalid="ignore")
def bootstrap_intervals(
    subjects: Subjects,
    model: VarianceModel,
    z: float,
    settings: Settings,
    log: WarningLog,
) -> list[Interval]:
    """The textbook bootstraps of the same three, over whole subjects."""

    def as_statistic(multiple: float) -> Statistic:
        def formula(n: float, *totals: Array) -> tuple[Array, Array]:
            return 1 - _limit(model, multiple, n, *totals), np.ones_like(
                value_of(totals[0])
            )

        term = Term(Definition((), formula), range(len(subjects.sums)))
        everyone = np.ones(len(subjects.counts))
        features, counts = Features.of_rows(subjects.sums), subjects.counts
        return Statistic(
            [term], features, counts, subjects.size, everyone, is_bounded=False
        )

    return [interval_of(as_statistic(each), settings, log) for each in (0, -z, z)]


def jackknifed_line(
    differences: Array, means: Array, items: Ratings, subject: Array | None
) -> tuple[Array, Array]:
    """The intercept and slope of the differences on the means, and their errors."""
    centre = np.average(means, weights=items.row_weights)
    weight = items.scaled_weights / items.counts
    x, d = means - centre, differences

    def line(
        n: float, weight: Array, x: Array, d: Array, xx: Array, xd: Array
    ) -> list[Array]:
        slope = (xd - x * d / weight) / excess(xx, x * x / weight)
        return [d / weight - slope * (x / weight + centre), slope]

    features = [weight * each for each in (1, x, d, x * x, x * d)]
    return by_subject(features, items, subject).jackknife(line)
