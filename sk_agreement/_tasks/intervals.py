"""Intervals for one score, or for the difference of two models."""

from __future__ import annotations

from sk_agreement._common import listed
from sk_agreement._data.ratings import Table
from sk_agreement._inference.black_box import BlackBox
from sk_agreement._inference.parts import AnyMetric, MetricOnParts, difference
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.prepare.models import Predictions
from sk_agreement._input.prepare.pipeline import prepare
from sk_agreement._results.estimate import Estimate
from sk_agreement._tasks.guidance import guided
from sk_agreement._tasks.registry import resolve_any
from sk_agreement._types import (
    Method,
    MetricLike,
    Missing,
    PerItem,
    RaterEffects,
    Seed,
)


@guided
def bootstrap_ci(
    metric: MetricLike,
    y1: Table,
    y2: PerItem | None = None,
    *,
    missing: Missing = "auto",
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

    Read more in "Intervals and tests" (docs/intervals.md).

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, a `partial` of one, or any
        function ``f(y_true, y_pred)``.
    y1 : array-like of shape (n_items,) or (n_items, n_raters)
        One rater's labels, or a table in any container. None and NaN are gaps.
    y2 : array-like of shape (n_items,), optional
        The second rater's labels or, beside a table, a prediction.
    missing : {"auto", "raise", "drop", "worst"}
        What to do where a model gave no answer. "auto" raises an error, since skipping
        hard items flatters a model. "drop" uses the items that all models answered, and
        "worst" fills in the labels that score lowest. Two arrays under a coefficient
        such as kappa are two raters, not a truth and a model. Where there are only
        raters, their gaps are allowed, unless this is "raise".
    method : {"auto", "bayesian", "studentized", "percentile", "bca", "analytic"}
        "auto" is a Bayesian bootstrap, or for a function of your own BCa. The others
        are the textbook intervals, which cover too rarely on small samples.
    groups : array-like of shape (n_items,) or (n_items, 2), optional
        The cluster of each item, where items are not independent. Two columns are
        crossed or nested clusters.
    rater_effects : {"auto", "fixed", "random"}
        "random" describes new raters like these, and the others describe these raters.
        "auto" and "fixed" differ only for the ICC's A forms, where "auto" takes the
        raters' biases as a sample, as the textbook F interval does.
    sample_weight : array-like of shape (n_items,), optional
        How much each item matters. Doubling all the weights changes nothing.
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
        The `score`, and from `ci_lower` to `ci_upper` what it could be on new items
        from the same source. Its `method` says how the limits were found.

    See Also
    --------
    analytic_ci : The textbook interval.
    bootstrap_difference : One model against another.
    agreement_report : Several coefficients at once, with intervals.

    References
    ----------
    Rubin (1981). The Bayesian bootstrap. The Annals of Statistics 9, 130-134.

    Efron and Tibshirani (1993). An Introduction to the Bootstrap.

    Examples
    --------
    Twenty items do not prove perfect agreement:

    >>> estimate = bootstrap_ci("cohen", [[0, 0], [1, 1]] * 10, random_state=0)
    >>> estimate.score, round(estimate.ci_lower, 1), estimate.ci_upper
    (1.0, 0.8, 1.0)
    """
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress, rater_effects
    ).with_interval()
    chosen = resolve_any(metric, options, y2)
    return _estimate(chosen, y1, y2, missing, groups, sample_weight, settings)


def _estimate(
    metric: AnyMetric,
    y1: Table,
    y2: PerItem | None,
    missing: Missing,
    groups: PerItem | None,
    sample_weight: PerItem | None,
    settings: Settings,
) -> Estimate:
    ratings = prepare(
        y1,
        metric.use,
        y2=y2,
        missing=missing,
        sample_weight=sample_weight,
        groups=groups,
        merge="for an interval",
    )
    (score,) = MetricOnParts(metric, ratings, settings).scores(ratings, settings)
    with WarningLog() as log:
        return score.estimate(settings, log)


@guided
def analytic_ci(
    metric: MetricLike,
    y1: Table,
    y2: PerItem | None = None,
    *,
    missing: Missing = "auto",
    groups: PerItem | None = None,
    rater_effects: RaterEffects = "auto",
    sample_weight: PerItem | None = None,
    confidence_level: float = 0.95,
    **options: object,
) -> Estimate:
    """A coefficient with its delta-method standard error and a t interval.

    On independent, unweighted items the ICC gets its F interval and concordance
    Lin's. These are the textbook intervals, though some software uses z in place of
    t. With few items or high agreement they cover too rarely, so prefer
    `bootstrap_ci` there.

    Read more in "Intervals and tests" (docs/intervals.md).

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, or a `partial` of one.
    y1 : array-like of shape (n_items,) or (n_items, n_raters)
        One rater's labels, or a table in any container. None and NaN are gaps.
    y2 : array-like of shape (n_items,), optional
        The second rater's labels or, beside a table, a prediction.
    missing : {"auto", "raise", "drop", "worst"}
        What to do where a model gave no answer. "auto" raises an error, since skipping
        hard items flatters a model. "drop" uses the items that all models answered, and
        "worst" fills in the labels that score lowest. Two arrays under a coefficient
        such as kappa are two raters, not a truth and a model. Where there are only
        raters, their gaps are allowed, unless this is "raise".
    groups : array-like of shape (n_items,) or (n_items, 2), optional
        The cluster of each item, where items are not independent. Two columns are
        crossed or nested clusters.
    rater_effects : {"auto", "fixed", "random"}
        "random" describes new raters like these, and the others describe these raters.
        "auto" and "fixed" differ only for the ICC's A forms, where "auto" takes the
        raters' biases as a sample, as the textbook F interval does.
    sample_weight : array-like of shape (n_items,), optional
        How much each item matters. Doubling all the weights changes nothing.
    confidence_level : float
        The share of such intervals that should hold the true value.
    **options
        Options of the metric, such as `weights`, `level` or `labels`.

    Returns
    -------
    Estimate
        The `score`, its `standard_error`, and the limits `ci_lower` and `ci_upper`.

    See Also
    --------
    bootstrap_ci : A score with its confidence interval.

    References
    ----------
    Gwet (2014). Handbook of Inter-Rater Reliability, 4th edition.

    Examples
    --------
    >>> table = [[0, 0]] * 40 + [[0, 1]] * 9 + [[1, 0]] * 6 + [[1, 1]] * 45
    >>> round(analytic_ci("cohen", table).standard_error, 3)
    0.072
    """
    drawing = options.keys() & {"method", "n_resamples", "random_state", "progress"}
    if drawing:
        raise ValueError(
            f"analytic_ci has no option {listed(sorted(drawing))}. Leave it out, or "
            "use bootstrap_ci."
        )
    settings = Settings.checked(
        "analytic", confidence_level, rater_effects=rater_effects
    )
    chosen = resolve_any(metric, options, y2)
    if isinstance(chosen, BlackBox):
        raise ValueError(
            f"analytic_ci needs the formula of its metric, but {chosen.full_name} can "
            "only be called. Use bootstrap_ci."
        )
    return _estimate(chosen, y1, y2, missing, groups, sample_weight, settings)


@guided
def bootstrap_difference(
    metric: MetricLike,
    y_true: Table,
    y_pred_a: PerItem,
    y_pred_b: PerItem,
    *,
    missing: Missing = "auto",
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

    Both are scored on the items that have a true label.

    Read more in "Comparing models and panels" (docs/comparing.md).

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, a `partial` of one, or any
        function ``f(y_true, y_pred)``.
    y_true : array-like of shape (n_items,) or (n_items, n_raters)
        The true labels, or a panel of annotators.
    y_pred_a, y_pred_b : array-like of shape (n_items,)
        The two models' predictions.
    missing : {"auto", "raise", "drop", "worst"}
        What to do where a model gave no answer. "auto" raises an error, since skipping
        hard items flatters a model. "drop" uses the items that all models answered, and
        "worst" fills in the labels that score lowest. "raise" is the same as "auto".
    method : {"auto", "bayesian", "studentized", "percentile", "bca", "analytic"}
        "auto" is a Bayesian bootstrap, or for a function of your own BCa. The others
        are the textbook intervals, which cover too rarely on small samples.
    groups : array-like of shape (n_items,) or (n_items, 2), optional
        The cluster of each item, where items are not independent. Two columns are
        crossed or nested clusters.
    rater_effects : {"auto", "fixed", "random"}
        Whether the interval describes these raters, as "auto" does, or new ones.
    sample_weight : array-like of shape (n_items,), optional
        How much each item matters. Doubling all the weights changes nothing.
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
        Model a's score minus model b's, with its interval and a two-sided `pvalue`.

    See Also
    --------
    compare_models : A leaderboard of several models.
    compare_agreement : One table's agreement against another's.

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
    ).with_interval()
    chosen = resolve_any(metric, options, y_pred_a, y_pred_b)
    models = Predictions({"y_pred_a": y_pred_a, "y_pred_b": y_pred_b}, missing)
    ratings = prepare(
        y_true,
        chosen.use,
        "y_true",
        predictions=models,
        sample_weight=sample_weight,
        groups=groups,
        merge="for an interval",
    )
    first, second = MetricOnParts(chosen, ratings, settings).scores(ratings, settings)
    with WarningLog() as log:
        return difference(first, second).estimate(settings, log)
