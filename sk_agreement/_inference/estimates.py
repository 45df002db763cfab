"""A score or an estimate of prepared ratings, or else why there is none."""

import numpy as np

from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.scoring import distortion, score, why_undefined
from sk_agreement._data.patterns import tally
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.contrasts import Contrast, plain_contrast
from sk_agreement._inference.problem import Problem, TooFewUnits, count_raters
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._results.estimate import Estimate
from sk_agreement._types import Id


def undefined_score(metric: Metric, used: Ratings) -> float:
    """`replace_undefined` for a single score, with its warning."""
    with WarningLog() as log:
        return replace_undefined(metric, why_undefined(used), log)


def estimate_ratings(
    metric: Metric,
    ratings: Ratings,
    settings: Settings,
    log: WarningLog,
    row: Id = None,
    *,
    contrast: Contrast | None = None,
    distance: Distance | None = None,
) -> Estimate:
    """The estimate on `usable` ratings; the log hears of it if it is undefined.

    A sample too small for an interval raises, unless it is only one `row` of many.
    """
    coefficient, value, cause = metric.coefficient, np.nan, None
    if contrast is None and (caveat := distortion(coefficient, ratings)):
        if settings.method and coefficient.refuses_distorted_interval:
            raise ValueError(f"No interval would cover. {caveat}")
        log.caveat(caveat)
    if ratings.n_rows and settings.method is None:
        value = score(coefficient, tally(ratings), distance)
    elif ratings.n_rows:
        contrast = contrast or plain_contrast(ratings)
        try:
            problem = Problem(coefficient, contrast, ratings, distance)
            if estimate := problem.estimate(settings, log):
                return estimate
        except TooFewUnits:
            if row is None:
                raise
            cause = TooFewUnits.cause
    if value != value:
        value = replace_undefined(metric, cause or why_undefined(ratings), log, row)
    return without_interval(value, ratings.n_items, count_raters(ratings), settings)


def replace_undefined(
    metric: Metric, cause: str, log: WarningLog, row: Id = None
) -> float:
    """Log why there is no score, and give what takes its place."""
    log.undefined(metric.coefficient.title, cause, row)
    return np.nan if cause == TooFewUnits.cause else metric.replace_undefined_by


def without_interval(
    score: float, n_items: float, n_raters: int, settings: Settings
) -> Estimate:
    level, gap = settings.confidence_level, np.nan
    return Estimate(score, gap, gap, gap, level, None, round(n_items), n_raters)
