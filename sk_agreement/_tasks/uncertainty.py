"""Intervals and tests for one coefficient."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sk_agreement._coefficients.scoring import score, usable
from sk_agreement._common import Array, Seed
from sk_agreement._inference.contrasts import A_MINUS_B, Contrast
from sk_agreement._inference.estimate import Estimate
from sk_agreement._inference.permutation import null_distribution
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._ratings.alignment import with_item_data
from sk_agreement._ratings.patterns import merge_interchangeable, tally
from sk_agreement._ratings.predictions import (
    check_missing,
    read_each,
    with_complete_predictions,
)
from sk_agreement._ratings.ratings import Ratings
from sk_agreement._ratings.reading import read_panel, read_ratings
from sk_agreement._tasks import docs
from sk_agreement._tasks.evaluation import estimate_ratings, undefined_score
from sk_agreement._tasks.registry import Metric, MetricLike, resolve


@docs.shared
def bootstrap_ci(
    metric: MetricLike,
    y1: Any,
    y2: Any = None,
    *,
    method: str = "auto",
    groups: Any = None,
    sample_weight: Any = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
    **options: Any,
) -> Estimate:
    """A coefficient with a bootstrap interval that holds up on small samples.

    Items, or clusters of them, are resampled whole, on a fixed scale. The default
    interval has width even when no disagreement was seen.

    Parameters
    ----------
    {metric}
    {ratings}
    {method}
    {design}
    {resampling}
    {options}

    Returns
    -------
    Estimate

    Examples
    --------
    Twenty items do not prove perfect agreement:

    >>> estimate = bootstrap_ci("cohen", [[0, 0], [1, 1]] * 10, random_state=0)
    >>> estimate.score, round(estimate.ci_lower, 1), estimate.ci_upper
    (1.0, 0.8, 1.0)
    """
    chosen = resolve(metric, options)
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress
    )
    ratings = with_item_data(read_ratings(y1, y2, chosen.labels), sample_weight, groups)
    return _single(chosen, chosen.prepare(merge_interchangeable(ratings)), settings)


@docs.shared
def analytic_ci(
    metric: MetricLike,
    y1: Any,
    y2: Any = None,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    confidence_level: float = 0.95,
    **options: Any,
) -> Estimate:
    """A coefficient with its delta-method standard error and a t interval.

    On independent, unweighted items the ICC gets its F interval and concordance
    Lin's. These are the intervals that other software prints. With few items or
    high agreement they cover too rarely, so prefer `bootstrap_ci` there.

    Parameters
    ----------
    {metric}
    {ratings}
    {design}
    {options}

    Returns
    -------
    Estimate

    Examples
    --------
    >>> table = [[0, 0]] * 40 + [[0, 1]] * 9 + [[1, 0]] * 6 + [[1, 1]] * 45
    >>> round(analytic_ci("cohen", table).standard_error, 3)
    0.072
    """
    chosen = resolve(metric, options)
    settings = Settings.checked("analytic", confidence_level, methods=["analytic"])
    ratings = with_item_data(read_ratings(y1, y2, chosen.labels), sample_weight, groups)
    return _single(chosen, chosen.prepare(merge_interchangeable(ratings)), settings)


@docs.shared
def bootstrap_difference(
    metric: MetricLike,
    y_true: Any,
    y_pred_a: Any,
    y_pred_b: Any,
    *,
    missing: str = "raise",
    method: str = "auto",
    groups: Any = None,
    sample_weight: Any = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
    **options: Any,
) -> Estimate:
    """How much better one model agrees with the truth than another: a - b, paired.

    Both are scored on the items that have a true label, and on one scale.

    Parameters
    ----------
    {metric}
    y_true : array-like of shape (n_items,) or (n_items, n_raters)
        The true labels, or a panel of annotators.
    y_pred_a, y_pred_b : array-like of shape (n_items,)
        The two models' predictions.
    {missing}
    {method}
    {design}
    {resampling}
    {options}

    Returns
    -------
    Estimate
        With a two-sided `pvalue`, never below ``1 / (n_resamples + 1)``.

    Examples
    --------
    >>> truth = [0, 1] * 30
    >>> a, b = [1] + truth[1:], [1] * 24 + truth[24:]
    >>> gain = bootstrap_difference("cohen", truth, a, b, random_state=0)
    >>> round(gain.score, 3), gain.pvalue < 0.05
    (0.367, True)
    """
    chosen = resolve(metric, options)
    check_missing(missing)
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress
    )
    panel = read_panel(y_true, chosen.labels, "y_true")
    panel, models = read_each(panel, {"y_pred_a": y_pred_a, "y_pred_b": y_pred_b})
    ratings = with_complete_predictions(
        with_item_data(panel, sample_weight, groups),
        models,
        chosen.labels,
        unweighted=chosen.unweighted,
        missing=missing,
    )
    return _single(chosen, usable(chosen.coefficient, ratings), settings, A_MINUS_B)


def _single(
    metric: Metric,
    ratings: Ratings,
    settings: Settings,
    contrast: Contrast | None = None,
) -> Estimate:
    with WarningLog() as log:
        estimate = estimate_ratings(metric, ratings, settings, log, contrast=contrast)
    if contrast and estimate.pvalue is None:
        return replace(estimate, pvalue=np.nan)
    return estimate


@dataclass(frozen=True)
class PermutationResult:
    """The result of `permutation_test`.

    Attributes
    ----------
    score : float
        The observed coefficient.
    pvalue : float
        The share of the permutations, the observed one included, that score at
        least as high. It is never zero.
    null_distribution : ndarray of shape (n_resamples,)
        The scores of the permutations.

    Examples
    --------
    >>> permutation_test("cohen", [[0, 0], [1, 1]] * 20, n_resamples=99)
    PermutationResult(score=1.0, pvalue=0.01)
    """

    score: float
    pvalue: float
    null_distribution: Array = field(repr=False, compare=False)


@docs.shared
def permutation_test(
    metric: MetricLike,
    y1: Any,
    y2: Any = None,
    *,
    n_resamples: int = 9999,
    random_state: Seed = None,
    progress: bool = True,
    **options: Any,
) -> PermutationResult:
    """Test whether agreement is above chance.

    Each rater's labels are shuffled among the items that they rated. Beside a
    panel, only the predictions are. Items must be independent.

    Parameters
    ----------
    {metric}
    {ratings}
    {resampling}
    {options}

    Returns
    -------
    PermutationResult

    Examples
    --------
    >>> first, second = [0, 1] * 10, [0, 1] * 9 + [1, 1]
    >>> permutation_test("cohen", first, second, random_state=0).pvalue < 0.01
    True
    """
    chosen = resolve(metric, options)
    settings = Settings.checked("auto", 0.95, n_resamples, random_state, progress)
    ratings = read_ratings(y1, y2, chosen.labels)
    if not ratings.predictions:
        ratings.rater_ids("A permutation test")
    coefficient, ratings = chosen.coefficient, chosen.prepare(tally(ratings))
    observed = score(coefficient, ratings)
    if observed != observed:
        null = np.full(n_resamples, np.nan)
        return PermutationResult(undefined_score(chosen, ratings), np.nan, null)
    null = null_distribution(coefficient, ratings, settings)
    null.flags.writeable = False
    # The same table, summed in another order, must still count as a tie.
    as_high = np.count_nonzero(null >= observed - 1e-12 * max(1, abs(observed)))
    pvalue = (1 + as_high) / (1 + np.count_nonzero(null == null))
    return PermutationResult(observed, float(pvalue), null)
