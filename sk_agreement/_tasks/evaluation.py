"""The path from a user's ratings to one score."""

import numpy as np

from sk_agreement._coefficients.base import Coefficient, Metric
from sk_agreement._coefficients.formulas.mean_of_pairs import against_the_panel
from sk_agreement._coefficients.scoring import (
    check_design,
    distortion,
    score,
    score_measurements,
    usable,
    why_undefined,
)
from sk_agreement._common import warn
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.prepare.pipeline import prepare
from sk_agreement._input.read.continuous import read_measurements
from sk_agreement._tasks.registry import checked_metric
from sk_agreement._types import PerItem, Values


def evaluate(
    coefficient: Coefficient,
    y1: Table,
    y2: PerItem | None,
    labels: Values | None,
    sample_weight: PerItem | None,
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
    ratings = prepare(
        y1, metric.use, y2=y2, sample_weight=sample_weight, merge="for a score"
    )
    return score_ratings(metric, ratings)


def score_ratings(metric: Metric, ratings: Ratings) -> float:
    metric = against_the_panel(metric, ratings)
    used = usable(metric.coefficient, ratings)
    check_design(metric.coefficient, used)
    value = score(metric.coefficient, used)
    if value != value:
        with WarningLog() as log:
            log.undefined(metric.coefficient.title, why_undefined(used))
        return metric.replace_undefined_by
    if caveat := distortion(metric.coefficient, used):
        warn(caveat)
    return value
