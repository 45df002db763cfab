"""The path from a user's ratings to one score or one estimate."""

from typing import Any

import numpy as np

from sk_agreement._coefficients.base import Coefficient
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.scoring import (
    score,
    score_measurements,
    usable,
    why_undefined,
)
from sk_agreement._inference.contrasts import Contrast, plain_contrast
from sk_agreement._inference.estimate import Estimate
from sk_agreement._inference.estimation import (
    Estimator,
    TooFewUnits,
    count_raters,
    without_interval,
)
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._ratings.alignment import with_item_data
from sk_agreement._ratings.measurements import read_measurements
from sk_agreement._ratings.patterns import tally
from sk_agreement._ratings.ratings import Ratings
from sk_agreement._ratings.reading import read_ratings
from sk_agreement._tasks.registry import Metric, checked_metric

_SHORT_SCALE = 12
_ON_A_LINE = ("linear", "quadratic")


def evaluate(
    coefficient: Coefficient,
    y1: Any,
    y2: Any,
    labels: Any,
    sample_weight: Any,
    replace_undefined_by: float,
) -> float:
    metric = checked_metric(coefficient, labels, replace_undefined_by)
    if coefficient.works_on_values and labels is None and sample_weight is None:
        weights = coefficient.weights
        squared = isinstance(weights, str) and weights == "quadratic"
        if squared and (values := read_measurements(y1, y2)):
            value = score_measurements(coefficient, values)
            if np.isfinite(value):
                return value
    ratings = read_ratings(y1, y2, metric.labels)
    return score_ratings(metric, with_item_data(ratings, sample_weight))


def score_ratings(metric: Metric, ratings: Ratings) -> float:
    coefficient, patterns, scale = metric.coefficient, tally(ratings), ratings.scale
    whole = scale.labels.dtype.kind == "i" and scale.size <= _SHORT_SCALE
    if whole and metric.labels is None and _ignores_unused_labels(coefficient):
        # Such a scale has nothing to settle.
        used = usable(coefficient, patterns.weighted_rows())
    else:
        used = metric.prepare(patterns)
    if patterns is ratings and used.scale.size < scale.size:
        used = tally(used)  # Without its unused labels the scale may be small enough.
    value = score(coefficient, used)
    return value if value == value else undefined_score(metric, used)


def undefined_score(metric: Metric, used: Ratings) -> float:
    """`stand_in` for a single score, with its warning."""
    with WarningLog() as log:
        return stand_in(metric, why_undefined(used), log)


def _ignores_unused_labels(coefficient: Coefficient) -> bool:
    weights = coefficient.weights
    plain = weights is None or (isinstance(weights, str) and weights in _ON_A_LINE)
    return plain and not coefficient.depends_on_scale


def estimate_ratings(
    metric: Metric,
    ratings: Ratings,
    settings: Settings,
    log: WarningLog,
    row: Any = None,
    *,
    contrast: Contrast | None = None,
    distance: Distance | None = None,
) -> Estimate:
    """The estimate on `usable` ratings; the log hears of it if it is undefined.

    A sample too small for an interval raises, unless it is only one `row` of many.
    """
    coefficient, value, cause = metric.coefficient, np.nan, None
    if ratings.n_rows and settings.method is None:
        value = score(coefficient, tally(ratings), distance)
    elif ratings.n_rows:
        contrast = contrast or plain_contrast(ratings)
        try:
            estimator = Estimator(coefficient, contrast, ratings, distance)
            if estimate := estimator.estimate(settings, log):
                return estimate
        except TooFewUnits:
            if row is None:
                raise
            cause = TooFewUnits.cause
    if value != value:
        value = stand_in(metric, cause or why_undefined(ratings), log, row)
    return without_interval(value, ratings.n_items, count_raters(ratings), settings)


def stand_in(metric: Metric, cause: str, log: WarningLog, row: Any = None) -> float:
    """Log why there is no score, and give what takes its place."""
    log.undefined(metric.coefficient.title, cause, row)
    return np.nan if cause == TooFewUnits.cause else metric.replace_undefined_by
