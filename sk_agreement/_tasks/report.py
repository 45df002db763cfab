"""Several coefficients with their intervals, for each target and group."""

from collections.abc import Iterator, Mapping
from typing import Literal

from sk_agreement._coefficients.alpha import Krippendorff
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.scoring import usable
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._data.scale import ScaleUse
from sk_agreement._inference.estimates import estimate_ratings
from sk_agreement._inference.problem import count_raters
from sk_agreement._inference.settings import BOOTSTRAP_METHODS, Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.encoding import declare
from sk_agreement._input.prepare import prepare
from sk_agreement._input.scale_rules import on_final_scale
from sk_agreement._input.shapes import dimensions
from sk_agreement._results.estimate import Estimate
from sk_agreement._results.table import AgreementTable, estimate_columns, row_key
from sk_agreement._tasks.registry import resolve_all
from sk_agreement._types import (
    Cell,
    Id,
    Level,
    Method,
    Metrics,
    PerItem,
    Raw,
    Seed,
    Values,
    Weights,
)

_WEIGHTS_AT_LEVEL: dict[Level, Weights] = {
    "nominal": None,
    "ordinal": "linear",
    "interval": "quadratic",
    "ratio": "quadratic",
}
_NUMBERS = ("score", "standard_error", "ci_lower", "ci_upper")


def agreement_report(
    y1: Table,
    y2: PerItem | None = None,
    *,
    metrics: Metrics | None = None,
    level: Level = "nominal",
    labels: Values | None = None,
    by: PerItem | None = None,
    method: Method | Literal["analytic"] | None = "auto",
    groups: PerItem | None = None,
    sample_weight: PerItem | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
    **options: object,
) -> AgreementTable:
    """A table of coefficients with standard errors and intervals.

    `y1` may also map the names of several targets to their tables. Then `y2`,
    `level`, `labels`, `by`, `groups` and `sample_weight` may each be a mapping with
    the same keys, or one value for all.

    Parameters
    ----------
    y1 : array-like of shape (n_items,) or (n_items, n_raters)
        One rater's labels, or a table in any container. None and NaN are gaps.
    y2 : array-like of shape (n_items,), optional
        The second rater's labels or, beside a table, a prediction.
    metrics : list or dict, optional
        The metrics, or ``{row name: metric}``. By default percent agreement, Cohen
        (Conger for more raters), Fleiss, AC1 (AC2 when weighted) and alpha, plus
        Kendall's W for a complete ordinal table.
    level : str or callable
        Alpha's level. It also sets the others' weights: none for "nominal", linear
        for "ordinal", quadratic for "interval" and "ratio", else the same distance.
    labels : array-like, optional
        The scale, from lowest to highest. Other ratings count as missing, with a
        warning. By default a categorical's categories, else the labels seen.
    by : array-like of shape (n_items,), optional
        Report on the items of each value apart, on the scale of all. A group that
        is too small or undefined gets a row of NaN and a warning.
    method : {"auto", "bayesian", "studentized", "percentile", "bca", "analytic", None}
        As in `bootstrap_ci`; "analytic" is `analytic_ci`, and None gives scores only.
    groups : array-like of shape (n_items,), optional
        The cluster of each item, where items are not independent.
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
        Options such as `weights` or `form`, for the metrics that take them.

    Returns
    -------
    AgreementTable
        ``report["fleiss"]`` is an `Estimate`. With targets or `by`, the keys are
        tuples: target, group, metric.

    Examples
    --------
    >>> table = [[0, 0]] * 40 + [[0, 1]] * 9 + [[1, 0]] * 6 + [[1, 1]] * 45
    >>> agreement_report(table, method="analytic")
    Agreement (nominal) with 95% intervals
    metric             score  standard_error  ci_lower  ci_upper  method    n_items  n_raters
    percent_agreement  0.850           0.036     0.779     0.921  analytic      100         2
    cohen              0.700           0.072     0.557     0.842  analytic      100         2
    fleiss             0.699           0.072     0.556     0.842  analytic      100         2
    ac1                0.701           0.072     0.558     0.843  analytic      100         2
    krippendorff       0.701           0.072     0.559     0.843  analytic      100         2
    """  # noqa: E501
    methods = (*BOOTSTRAP_METHODS, "analytic", None)
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress, methods
    )
    has_targets = (
        isinstance(y1, Mapping) and dimensions(next(iter(y1.values()), 0)) == 2
    )
    targets: Raw = y1 if has_targets else {None: y1}
    keys = ["target"] * has_targets + ["group"] * (by is not None)

    arguments: list[Raw] = [y2, level, labels, by, groups, sample_weight]
    rows: list[dict[str, Cell]] = []
    estimates: list[Estimate] = []
    with WarningLog(" and ".join(keys)) as log:
        for target, table in targets.items():
            second, own_level, own_labels, own_by, own_groups, weight = (
                x[target] if has_targets and _is_per_target(x, targets) else x
                for x in arguments
            )
            candidates = _choose(metrics, own_level, None, options).values()
            categories = any(m.use.categories and not m.labels for m in candidates)
            ratings = prepare(
                table,
                ScaleUse(declare(own_labels), categories),
                f"y1[{target!r}]" if has_targets else "y1",
                y2=second,
                sample_weight=weight,
                groups=own_groups,
                by=own_by,
                merge="for an interval",
            )
            chosen = _choose(metrics, own_level, ratings, options)
            results = _estimates(
                chosen, ratings.by_group(), settings, log, [target] * has_targets
            )
            for group, described, estimate in results:
                rows.append(
                    {"target": target, "group": group, "level": _name(own_level)}
                    | described
                )
                estimates.append(estimate)
    return _as_table(rows, estimates, keys, settings)


def _is_per_target(argument: object, targets: Mapping[Id, Cell]) -> bool:
    return isinstance(argument, Mapping) and argument.keys() >= targets.keys()


def _choose(
    metrics: Raw,
    level: Level,
    ratings: Ratings | None,
    options: Mapping[str, object],
) -> dict[str, Metric]:
    Krippendorff(level)  # checks the level
    weights = options.get("weights", _WEIGHTS_AT_LEVEL.get(level, level))
    if metrics is None:
        metrics = ["percent_agreement"]
        if ratings and (ratings.predictions or ratings.raters is not None):
            two = ratings.predictions or count_raters(ratings) <= 2
            metrics.append("cohen" if two else "conger")
        metrics += ["fleiss", "ac1" if weights is None else "ac2", "krippendorff"]
        if level == "ordinal" and ratings and _is_complete_table(ratings):
            metrics.append("kendall")
    defaults = {"level": level} | ({} if weights is None else {"weights": weights})
    return resolve_all(metrics, options, defaults)


def _is_complete_table(ratings: Ratings) -> bool:
    if ratings.predictions or ratings.raters is None:
        return False
    sizes = ratings.codes.sizes
    return bool(((sizes == 0) | (sizes == count_raters(ratings))).all())


def _estimates(
    metrics: Mapping[str, Metric],
    parts: Mapping[Id, Ratings],
    settings: Settings,
    log: WarningLog,
    target: list[Id],
) -> Iterator[tuple[Cell, dict[str, Cell], Estimate]]:
    """Each group's estimate of each metric, with the columns that describe it."""
    distances: dict[str, Distance] = {}
    for group, part in settings.steps(parts.items(), "group"):
        row = row_key(*target) if group is None else row_key(*target, group)
        for name, metric in metrics.items():
            coefficient = metric.coefficient
            used = usable(
                coefficient,
                on_final_scale(part, metric.labels, metric.use.categories)
                if metric.labels
                else part,
            )
            if used.n_rows and name not in distances:
                distances[name] = coefficient.distance(used.scale)
            estimate = estimate_ratings(
                metric, used, settings, log, row, distance=distances.get(name)
            )
            yield group, _describe(name, metric, used), estimate


def _name(option: object) -> str | None:
    if option is None or isinstance(option, str):
        return option
    return getattr(option, "__name__", "custom")


def _describe(name: str, metric: Metric, used: Ratings) -> dict[str, Cell]:
    coefficient, raters = metric.coefficient, used.raters
    if raters is not None and not used.codes.complete:
        raters = [raters[at] for at in used.codes.active_raters().tolist()]
    own = {"metric": name, "weights": None, "raters": raters and tuple(raters)}
    if isinstance(coefficient, Krippendorff):
        return own | {"level": _name(coefficient.level)}
    return (
        own
        if coefficient.weights_name
        else own | {"weights": _name(coefficient.weights)}
    )


def _as_table(
    rows: list[dict[str, Cell]],
    estimates: list[Estimate],
    keys: list[str],
    settings: Settings,
) -> AgreementTable:
    def described(*names: str) -> dict[str, list[Cell]]:
        return {name: [row[name] for row in rows] for name in names}

    columns = (
        described("metric")
        | estimate_columns(estimates, *_NUMBERS)
        | described("target", "group", "level", "weights")
        | estimate_columns(estimates, "method", "n_items", "n_raters")
        | described("raters")
    )
    title = f"Agreement ({', '.join(dict.fromkeys(columns['level']))})"
    printed = [*keys, "metric", *_NUMBERS, "weights", "method", "n_items", "n_raters"]
    if not any(columns["weights"]):
        printed.remove("weights")
    if settings.method is None:
        printed = [name for name in printed if name not in (*_NUMBERS[1:], "method")]
    return AgreementTable(
        columns,
        [*keys, "metric"],
        title + settings.caption,
        printed=printed,
        estimates=estimates,
    )
