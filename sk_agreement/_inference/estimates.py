"""A score or an estimate of prepared ratings, or else why there is none."""

import numpy as np

from sk_agreement._coefficients.base import Coefficient, Inestimable
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.scoring import (
    check_design,
    distortion,
    score,
    why_undefined,
)
from sk_agreement._data.patterns import tally
from sk_agreement._data.ratings import Ratings, count_raters
from sk_agreement._inference.contrasts import POOL_SIZE, Contrast, plain_contrast
from sk_agreement._inference.draws import Draws
from sk_agreement._inference.new_raters import require_raters
from sk_agreement._inference.problem import Problem
from sk_agreement._inference.resampling import About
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
    draws: Draws | None = None,
) -> Estimate:
    """The estimate on `usable` ratings; the log hears of it if it is undefined.

    Ratings that allow no estimate raise, unless they are only one `row` of many.
    """
    coefficient, value = metric.coefficient, np.nan
    try:
        if contrast is None:
            check_raters(coefficient, ratings, settings, log)
        if ratings.n_rows and settings.method is None:
            value = score(coefficient, tally(ratings), distance)
        elif ratings.n_rows:
            if _gains_from_own_labels(coefficient, ratings, distance):
                ratings, distance = (
                    ratings.keep_labels(ratings.label_totals() > 0),
                    None,
                )
            problem = Problem(
                coefficient, contrast or plain_contrast(ratings), ratings, distance
            )
            if estimate := problem.estimate(settings, log, draws=draws):
                return estimate
        if value != value:
            value = replace_undefined(metric, why_undefined(ratings), log, row)
    except Inestimable as error:
        if row is None:
            raise
        log.undefined(coefficient.title, error.cause, row)
    is_difference = contrast is not None and contrast.is_difference
    about = About.of(coefficient, ratings.n_items, count_raters(ratings), is_difference)
    return about.without_interval(value, settings)


def _gains_from_own_labels(
    coefficient: Coefficient, part: Ratings, distance: Distance | None
) -> bool:
    """Whether a part of a table would carry the whole's many values for nothing."""
    return (
        distance is not None
        and isinstance(coefficient.weights, str)
        and not coefficient.depends_on_scale
        and POOL_SIZE < distance.size > 2 * int(np.count_nonzero(part.label_totals()))
    )


def check_raters(
    coefficient: Coefficient, ratings: Ratings, settings: Settings, log: WarningLog
) -> None:
    """Raise, or warn, if who rated what does not suit the coefficient."""
    check_design(coefficient, ratings)
    if caveat := distortion(coefficient, ratings):
        if settings.method and coefficient.refuses_distorted_interval:
            raise Inestimable(f"No interval would cover. {caveat}", caveat.rstrip("."))
        log.caveat(caveat)


def check_rater_effects(ratings: Ratings, settings: Settings) -> None:
    """For the whole input of a table, whose rows would otherwise all be undefined."""
    if settings.rater_effects == "random" and settings.method is not None:
        require_raters(ratings)


def replace_undefined(
    metric: Metric, cause: str, log: WarningLog, row: Id = None
) -> float:
    """Log why there is no score, and give what takes its place."""
    log.undefined(metric.coefficient.title, cause, row)
    return metric.replace_undefined_by
