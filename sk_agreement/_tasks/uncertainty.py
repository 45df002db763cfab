"""Intervals and tests for one coefficient."""

from collections.abc import Mapping

import numpy as np

from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.scoring import score, usable
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._inference.black_box import BlackBox, Calls
from sk_agreement._inference.contrasts import A_MINUS_B, Contrast
from sk_agreement._inference.estimates import (
    check_raters,
    estimate_ratings,
    undefined_score,
)
from sk_agreement._inference.permutation import null_distribution, permutation_pvalue
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.as_given import prepare_as_given
from sk_agreement._input.predictions import (
    Predictions,
)
from sk_agreement._input.prepare import prepare
from sk_agreement._results.estimate import Estimate
from sk_agreement._results.significance import PermutationResult
from sk_agreement._tasks.registry import as_black_box, resolve
from sk_agreement._types import Method, MetricLike, Missing, PerItem, RaterEffects, Seed


def bootstrap_ci(
    metric: MetricLike,
    y1: Table,
    y2: PerItem | None = None,
    *,
    missing: Missing = "raise",
    method: Method = "auto",
    groups: PerItem | None = None,
    rater_effects: RaterEffects = "auto",
    sample_weight: PerItem | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
    **options: object,
) -> Estimate:
    """A coefficient with a bootstrap interval that holds up on small samples.

    Items, or clusters of them, are resampled whole, on a fixed scale. The default
    interval has width even when no disagreement was seen.

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, a `partial` of one, or any
        function ``f(y_true, y_pred)``.
    y1 : array-like of shape (n_items,) or (n_items, n_raters)
        One rater's labels, or a table in any container. None and NaN are gaps.
    y2 : array-like of shape (n_items,), optional
        The second rater's labels or, beside a table, a prediction.
    missing : {"raise", "drop", "worst"}
        Skipping hard items flatters a model, so a missing prediction raises. "drop"
        uses the items that all models answered, and "worst" scores a refusal as the
        label furthest from the item's ratings.
    method : {"auto", "bayesian", "studentized", "percentile", "bca"}
        "auto" is Bayesian. The others are the textbook intervals, which cover too
        rarely on small samples.
    groups : array-like of shape (n_items,) or (n_items, 2), optional
        The cluster of each item, where items are not independent. Two columns are
        crossed or nested clusters.
    rater_effects : {"auto", "fixed", "random"}
        Whether the interval describes these raters or new ones like them. "auto" is
        "fixed", except that the ICC's A forms allow for raters' biases.
    sample_weight : array-like of shape (n_items,), optional
        The relative importance of each item. Only the ratios matter.
    confidence_level : float
        The share of such intervals that should hold the true value.
    n_resamples : int
        The number of resamples.
    random_state : int, Generator or RandomState, optional
        The same seed gives the same result.
    progress : bool
        Whether work that takes over two seconds shows a bar on a terminal.
    **options
        Options of the metric, such as `weights`, `level` or `labels`.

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
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress, rater_effects
    )
    if box := as_black_box(metric, options, y2):
        return _of_function(
            box, y1, "y1", {"y2": y2}, missing, sample_weight, groups, settings
        )
    chosen = resolve(metric, options)
    ratings = prepare(
        y1,
        chosen.use,
        y2=y2,
        missing=missing,
        sample_weight=sample_weight,
        groups=groups,
        merge="for an interval",
    )
    return _single(chosen, ratings, settings)


def analytic_ci(
    metric: MetricLike,
    y1: Table,
    y2: PerItem | None = None,
    *,
    missing: Missing = "raise",
    groups: PerItem | None = None,
    rater_effects: RaterEffects = "auto",
    sample_weight: PerItem | None = None,
    confidence_level: float = 0.95,
    **options: object,
) -> Estimate:
    """A coefficient with its delta-method standard error and a t interval.

    On independent, unweighted items the ICC gets its F interval and concordance
    Lin's. These are the intervals that other software prints. With few items or
    high agreement they cover too rarely, so prefer `bootstrap_ci` there.

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, or a `partial` of one.
    y1 : array-like of shape (n_items,) or (n_items, n_raters)
        One rater's labels, or a table in any container. None and NaN are gaps.
    y2 : array-like of shape (n_items,), optional
        The second rater's labels or, beside a table, a prediction.
    missing : {"raise", "drop", "worst"}
        Skipping hard items flatters a model, so a missing prediction raises. "drop"
        uses the items that all models answered, and "worst" scores a refusal as the
        label furthest from the item's ratings.
    groups : array-like of shape (n_items,) or (n_items, 2), optional
        The cluster of each item, where items are not independent. Two columns are
        crossed or nested clusters.
    rater_effects : {"auto", "fixed", "random"}
        Whether the interval describes these raters or new ones like them. "auto" is
        "fixed", except that the ICC's A forms allow for raters' biases.
    sample_weight : array-like of shape (n_items,), optional
        The relative importance of each item. Only the ratios matter.
    confidence_level : float
        The share of such intervals that should hold the true value.
    **options
        Options of the metric, such as `weights`, `level` or `labels`.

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
    settings = Settings.checked(
        "analytic", confidence_level, rater_effects=rater_effects, methods=["analytic"]
    )
    ratings = prepare(
        y1,
        chosen.use,
        y2=y2,
        missing=missing,
        sample_weight=sample_weight,
        groups=groups,
        merge="for an interval",
    )
    return _single(chosen, ratings, settings)


def bootstrap_difference(
    metric: MetricLike,
    y_true: Table,
    y_pred_a: PerItem,
    y_pred_b: PerItem,
    *,
    missing: Missing = "raise",
    method: Method = "auto",
    groups: PerItem | None = None,
    rater_effects: RaterEffects = "auto",
    sample_weight: PerItem | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
    **options: object,
) -> Estimate:
    """How much better one model agrees with the truth than another: a - b, paired.

    Both are scored on the items that have a true label, and on one scale.

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, a `partial` of one, or any
        function ``f(y_true, y_pred)``.
    y_true : array-like of shape (n_items,) or (n_items, n_raters)
        The true labels, or a panel of annotators.
    y_pred_a, y_pred_b : array-like of shape (n_items,)
        The two models' predictions.
    missing : {"raise", "drop", "worst"}
        Skipping hard items flatters a model, so a missing prediction raises. "drop"
        uses the items that all models answered, and "worst" scores a refusal as the
        label furthest from the item's ratings.
    method : {"auto", "bayesian", "studentized", "percentile", "bca"}
        "auto" is Bayesian. The others are the textbook intervals, which cover too
        rarely on small samples.
    groups : array-like of shape (n_items,) or (n_items, 2), optional
        The cluster of each item, where items are not independent. Two columns are
        crossed or nested clusters.
    rater_effects : {"auto", "fixed", "random"}
        Whether the interval describes these raters or new ones like them. "auto" is
        "fixed", except that the ICC's A forms allow for raters' biases.
    sample_weight : array-like of shape (n_items,), optional
        The relative importance of each item. Only the ratios matter.
    confidence_level : float
        The share of such intervals that should hold the true value.
    n_resamples : int
        The number of resamples.
    random_state : int, Generator or RandomState, optional
        The same seed gives the same result.
    progress : bool
        Whether work that takes over two seconds shows a bar on a terminal.
    **options
        Options of the metric, such as `weights`, `level` or `labels`.

    Returns
    -------
    Estimate
        With a two-sided `pvalue`, which continues beyond the resamples.

    Examples
    --------
    >>> truth = [0, 1] * 30
    >>> a, b = [1] + truth[1:], [1] * 24 + truth[24:]
    >>> gain = bootstrap_difference("cohen", truth, a, b, random_state=0)
    >>> round(gain.score, 3), gain.pvalue < 0.05
    (0.367, True)
    """
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress, rater_effects
    )
    answers = {"y_pred_a": y_pred_a, "y_pred_b": y_pred_b}
    if box := as_black_box(metric, options, y_pred_a, y_pred_b):
        return _of_function(
            box, y_true, "y_true", answers, missing, sample_weight, groups, settings
        )
    chosen, models = resolve(metric, options), Predictions(answers, missing)
    ratings = prepare(
        y_true,
        chosen.use,
        "y_true",
        predictions=models,
        sample_weight=sample_weight,
        groups=groups,
        merge="for an interval",
    )
    return _single(chosen, ratings, settings, A_MINUS_B)


def _single(
    metric: Metric,
    ratings: Ratings,
    settings: Settings,
    contrast: Contrast | None = None,
) -> Estimate:
    with WarningLog() as log:
        used = usable(metric.coefficient, ratings)
        return estimate_ratings(metric, used, settings, log, contrast=contrast)


def _of_function(
    box: BlackBox,
    truth: Table,
    name: str,
    answers: Mapping[str, PerItem | None],
    missing: Missing,
    sample_weight: PerItem | None,
    groups: PerItem | None,
    settings: Settings,
) -> Estimate:
    given = prepare_as_given(
        truth,
        Predictions(answers, missing),
        name,
        sample_weight=sample_weight,
        groups=groups,
    )
    with WarningLog() as log:
        return Calls(box, *given, settings).estimate(
            0, 1 if len(answers) > 1 else None, log
        )


def permutation_test(
    metric: MetricLike,
    y1: Table,
    y2: PerItem | None = None,
    *,
    missing: Missing = "raise",
    groups: PerItem | None = None,
    n_resamples: int = 9999,
    random_state: Seed = None,
    progress: bool = True,
    **options: object,
) -> PermutationResult:
    """Test whether agreement is above chance.

    Coefficients that pool the raters, such as alpha, shuffle all the ratings. The
    others shuffle each rater's own. Beside a panel, only the predictions move. On a
    large table, most of the null distribution is drawn from a curve fitted to the rest.

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, or a `partial` of one.
    y1 : array-like of shape (n_items,) or (n_items, n_raters)
        One rater's labels, or a table in any container. None and NaN are gaps.
    y2 : array-like of shape (n_items,), optional
        The second rater's labels or, beside a table, a prediction.
    missing : {"raise", "drop", "worst"}
        Skipping hard items flatters a model, so a missing prediction raises. "drop"
        uses the items that all models answered, and "worst" scores a refusal as the
        label furthest from the item's ratings.
    groups : array-like of shape (n_items,), optional
        The cluster of each item. A rater's ratings of a cluster then move together.
    n_resamples : int
        The number of resamples.
    random_state : int, Generator or RandomState, optional
        The same seed gives the same result.
    progress : bool
        Whether work that takes over two seconds shows a bar on a terminal.
    **options
        Options of the metric, such as `weights`, `level` or `labels`.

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
    settings = Settings.checked(
        None, 0.95, n_resamples, random_state, progress, methods=[None]
    )
    ratings = prepare(
        y1, chosen.use, y2=y2, missing=missing, groups=groups, merge="for a score"
    )
    if ratings.crossed is not None:
        raise ValueError(
            "groups has two crossed columns, and no shuffle keeps both. See whether "
            "the interval from bootstrap_ci, which takes them, is above chance."
        )
    if groups is not None and not ratings.predictions:
        ratings.rater_ids("A permutation test with groups")
    coefficient, ratings = chosen.coefficient, usable(chosen.coefficient, ratings)
    with WarningLog() as log:
        check_raters(coefficient, ratings, settings, log)
    observed = score(coefficient, ratings)
    if observed != observed:
        null = np.full(n_resamples, np.nan)
        return PermutationResult(undefined_score(chosen, ratings), np.nan, null)
    null = null_distribution(coefficient, ratings, settings)
    null.flags.writeable = False
    pvalue = permutation_pvalue(coefficient, ratings, observed, null)
    return PermutationResult(observed, pvalue, null)
