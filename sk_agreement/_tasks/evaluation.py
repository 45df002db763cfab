"""The path from a user's ratings to one score."""

from typing import Any

from sk_agreement._coefficients.base import Coefficient
from sk_agreement._coefficients.scoring import score, warn_undefined, why_undefined
from sk_agreement._ratings.alignment import with_item_data
from sk_agreement._ratings.patterns import tally
from sk_agreement._ratings.ratings import Ratings
from sk_agreement._ratings.reading import read_ratings
from sk_agreement._tasks.registry import Metric, checked_metric


def evaluate(
    coefficient: Coefficient,
    y1: Any,
    y2: Any,
    labels: Any,
    sample_weight: Any,
    replace_undefined_by: float,
) -> float:
    metric = checked_metric(coefficient, labels, replace_undefined_by)
    ratings = read_ratings(y1, y2, metric.labels)
    return score_ratings(metric, with_item_data(ratings, sample_weight))


def score_ratings(metric: Metric, ratings: Ratings) -> float:
    patterns = tally(ratings)
    used = metric.prepare(patterns)
    if patterns is ratings and used.scale.size < ratings.scale.size:
        used = tally(used)  # Without its unused labels the scale may be small enough.
    value = score(metric.coefficient, used)
    if value == value:
        return value
    warn_undefined(metric.coefficient.title, why_undefined(used))
    return metric.replace_undefined_by
