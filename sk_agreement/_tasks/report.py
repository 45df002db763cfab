"""Several coefficients with their intervals, for each target and group."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from sk_agreement._coefficients.formulas.alpha import Krippendorff
from sk_agreement._coefficients.weights import SET_DISTANCES, option_name
from sk_agreement._common import listed, shown
from sk_agreement._data.ids import row_key
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._data.scale import ScaleUse
from sk_agreement._inference.definitions import Score
from sk_agreement._inference.estimands import Estimand
from sk_agreement._inference.parts import AnyMetric, scores_by_group
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.prepare.pipeline import prepare, prepare_each
from sk_agreement._input.read.native import dimensions, is_row, native
from sk_agreement._results.table import AgreementTable
from sk_agreement._tasks.compare.directions import is_a_loss
from sk_agreement._tasks.guidance import guided
from sk_agreement._tasks.registry import UnknownOption, name_for_a_paper
from sk_agreement._tasks.report_metrics import Choice
from sk_agreement._types import (
    Cell,
    Id,
    Level,
    Levels,
    Method,
    Metrics,
    Missing,
    PerItem,
    RaterEffects,
    Raw,
    Seed,
    Values,
)

_NUMBERS = ("score", "standard_error", "ci_lower", "ci_upper")


@guided
def agreement_report(
    y1: Table,
    y2: PerItem | None = None,
    *,
    metrics: Metrics | None = None,
    level: Level | Levels = "nominal",
    labels: Values | None = None,
    by: PerItem | None = None,
    missing: Missing = "auto",
    method: Method | None = "auto",
    groups: PerItem | None = None,
    rater_effects: RaterEffects = "auto",
    sample_weight: PerItem | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
    **options: object,
) -> AgreementTable:
    """A table of coefficients with standard errors and intervals.

    `y1` may also map the names of several targets to their tables. Then `y2`,
    `level`, `labels`, `by`, `groups` and `sample_weight` may each be one value for
    all, or a mapping for some or all of the targets.

    Read more in "Getting started" (docs/index.md).

    Parameters
    ----------
    y1 : array-like of shape (n_items,) or (n_items, n_raters)
        One rater's labels, or a table in any container. None and NaN are gaps.
    y2 : array-like of shape (n_items,), optional
        The second rater's labels or, beside a table, a prediction.
    metrics : list or dict, optional
        The metrics, or ``{row name: metric}``. By default exact and weighted
        agreement, Cohen (Conger for more raters), Fleiss, AC1 (AC2 when weighted) and
        alpha, plus Kendall's W for a complete ordinal table and the ICC for numbers.
    level : str or callable
        Alpha's level. It also sets the others' weights: none for "nominal", linear
        for "ordinal", quadratic for "interval" and "ratio", else the same distance.
    labels : array-like, optional
        The scale, from lowest to highest. Other ratings count as missing, with a
        warning. By default a categorical's categories, else the labels seen.
    by : array-like of shape (n_items,), optional
        Report on the items of each value apart, on the scale of all. What a group is
        too small for is NaN, with a warning.
    missing : {"auto", "raise", "drop", "worst"}
        What to do where a model gave no answer. "auto" raises an error, since skipping
        hard items flatters a model. "drop" uses the items that all models answered, and
        "worst" fills in the labels that score lowest. Two arrays under a coefficient
        such as kappa are two raters, not a truth and a model. Where there are only
        raters, their gaps are allowed, unless this is "raise".
    method : {"auto", "bayesian", "studentized", "percentile", "bca", "analytic", None}
        As in `bootstrap_ci`. None gives scores only.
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
        Options such as `weights` or `form`, for the metrics that take them.

    Returns
    -------
    AgreementTable
        ``report["fleiss"]`` is an `Estimate`. With targets or `by`, the keys are
        tuples: target, group, metric.

    See Also
    --------
    bootstrap_ci : A score with its confidence interval.
    rater_agreement : Each rater against the others.
    label_agreement : Agreement on each label.

    Examples
    --------
    >>> table = [[0, 0]] * 40 + [[0, 1]] * 9 + [[1, 0]] * 6 + [[1, 1]] * 45
    >>> agreement_report(table, method="analytic")
    Agreement (nominal) with 95% intervals for these raters
    metric             score  standard_error  ci_lower  ci_upper  method    n_items  n_raters
    percent_agreement  0.850           0.036     0.779     0.921  analytic      100         2
    cohen              0.700           0.072     0.557     0.842  analytic      100         2
    fleiss             0.699           0.072     0.556     0.842  analytic      100         2
    ac1                0.701           0.072     0.558     0.843  analytic      100         2
    krippendorff       0.701           0.072     0.559     0.843  analytic      100         2
    """  # noqa: E501
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress, rater_effects
    )
    if isinstance(metrics, Iterator):
        metrics = list(metrics)
    given: dict[str, Raw] = {
        "y2": y2,
        "level": level,
        "labels": labels,
        "by": by,
        "groups": groups,
        "sample_weight": sample_weight,
    }
    given = {name: native(value) for name, value in given.items()}
    y1 = native(y1)
    has_targets = _holds_targets(y1, level, options)
    targets: Raw = y1 if has_targets else {None: y1}
    keys = ["target"] if has_targets else []
    if by is not None:
        keys.append("group")

    rows: list[dict[str, Cell]] = []
    with WarningLog(" and ".join(keys)) as log:
        for number, (target, table) in enumerate(targets.items()):
            own = _arguments_for(target, targets, given) if has_targets else given
            own_settings = settings.for_part(number) if has_targets else settings
            # Where only some targets have a prediction, `missing` is about those.
            own_missing = "auto" if own["y2"] is None and y2 is not None else missing
            with _naming(target):
                chosen, prepared = _read(
                    native(table), own, metrics, own_missing, options
                )
                rows += _rows(target, chosen, prepared, own["level"], own_settings, log)
    return _as_table(rows, keys, settings)


def _read(
    table: Table,
    given: Mapping[str, Raw],
    metrics: Metrics | None,
    missing: Missing,
    options: Mapping[str, object],
) -> tuple[Mapping[str, AnyMetric], dict[str, Ratings]]:
    """One target's metrics, and the ratings for each."""
    per_item = {name: given[name] for name in ("y2", "by", "groups", "sample_weight")}

    def read(use: ScaleUse) -> Ratings:
        return prepare(table, use, missing=missing, merge="for an interval", **per_item)

    labels = {} if given["labels"] is None else {"labels": given["labels"]}
    choice = Choice(given["level"], {**options, **labels})
    if metrics is None:
        ratings = read(choice.default_use())
        defaults = choice.defaults_for(ratings)
        return defaults, dict.fromkeys(defaults, ratings)
    chosen = choice.resolve(metrics, given["y2"])
    uses = {name: metric.use for name, metric in chosen.items()}
    return chosen, prepare_each(uses, read, has_y2=given["y2"] is not None)


def _rows(
    target: Id,
    chosen: Mapping[str, AnyMetric],
    prepared: Mapping[str, Ratings],
    level: Level,
    settings: Settings,
    log: WarningLog,
) -> Iterator[dict[str, Cell]]:
    for group, name, (score,), own in scores_by_group(chosen, prepared, settings):
        key = row_key(*(part for part in (target, group) if part is not None))
        yield {
            "target": target,
            "group": group,
            "metric": name,
            "name": name_for_a_paper(name, chosen[name], bool(is_a_loss(chosen[name]))),
            "estimate": score.estimate(own, log, key),
            **_describe(score, level),
        }


def _describe(score: Estimand, level: Level) -> dict[str, Cell]:
    """The columns `level`, `weights` and `raters`."""
    if not isinstance(score, Score):
        return dict.fromkeys(("level", "weights", "raters"))
    coefficient, used, weights = score.coefficient, score.items, None
    raters = used.raters
    if raters is not None and not used.codes.complete:
        raters = [raters[at] for at in used.codes.active_raters().tolist()]
    if isinstance(coefficient, Krippendorff):
        level = coefficient.level
    elif coefficient.weights_name is None:
        weights = option_name(coefficient.weights)
    elif level == "nominal":  # It has a level of its own, whatever the default.
        level = "ordinal" if coefficient.on_ranks else "interval"
    return {
        "level": option_name(level),
        "weights": weights,
        "raters": raters and tuple(raters),
    }


def _holds_targets(y1: Raw, level: object, options: Mapping[str, object]) -> bool:
    """Whether a mapping holds tables, and not the columns of one."""
    if not isinstance(y1, Mapping):
        return False
    first = next(iter(y1.values()), 0)
    on_sets = any(
        x in SET_DISTANCES
        for x in (level, options.get("weights"))
        if isinstance(x, str)
    )
    if on_sets and isinstance(first, list):
        # One rater's lists of tags, unless the cells are sets themselves.
        return any(
            isinstance(x, set | frozenset | list)
            for row in first
            if is_row(row)
            for x in row
        )
    if isinstance(first, Mapping) and not any(
        isinstance(x, Mapping) for x in first.values()
    ):
        # Raters' columns are equally long, where one rater's lists of tags need not be.
        return all(map(is_row, first.values())) and not on_sets
    return dimensions(first) == 2


def _arguments_for(
    target: Id, targets: Mapping[Id, Raw], given: Mapping[str, Raw]
) -> dict[str, Raw]:
    own = dict(given)
    for name, argument in given.items():
        if not isinstance(argument, Mapping):
            continue
        unknown = [key for key in argument if key not in targets]
        # Anything per item may instead be keyed by the items' ids.
        if name not in ("level", "labels") and len(unknown) == len(argument):
            continue
        if unknown:
            raise ValueError(
                f"{name} has the key {listed(unknown)}, but the targets are "
                f"{listed(targets)}. Correct it, or leave it out."
            )
        own[name] = argument.get(target, "nominal" if name == "level" else None)
    return own


@contextmanager
def _naming(target: Id) -> Iterator[None]:
    """Say in any error which target it is about."""
    try:
        yield
    except ValueError as error:
        if target is None or isinstance(error, UnknownOption):
            raise
        raise ValueError(f"Target {shown(target)}: {error}") from None


def _as_table(
    rows: list[dict[str, Cell]], keys: list[str], settings: Settings
) -> AgreementTable:
    estimates = [row["estimate"] for row in rows]

    def described(*names: str) -> dict[str, list[Cell]]:
        return {name: [row[name] for row in rows] for name in names}

    def estimated(*names: str) -> dict[str, list[Cell]]:
        return {name: [each[name] for each in estimates] for name in names}

    columns = (
        described("metric")
        | estimated(*_NUMBERS)
        | described("target", "group", "level", "weights")
        | estimated("method", "n_items", "n_raters")
        | described("raters")
    )
    levels = ", ".join(filter(None, dict.fromkeys(columns["level"])))
    title = f"Agreement ({levels})" if levels else "Agreement"
    printed = [*keys, "metric", *_NUMBERS, "weights", "method", "n_items", "n_raters"]
    if settings.method is not None:
        title += f"{settings.caption} for {settings.which} raters"
    if any(each.rater_effects != "fixed" for each in estimates):
        columns |= estimated("rater_effects")
    if forms := dict.fromkeys(e.name for e in estimates if e.name.startswith("ICC(")):
        title += f"; icc is {', '.join(forms)}"
    if not any(columns["weights"]):
        printed.remove("weights")
    return AgreementTable(
        columns,
        [*keys, "metric"],
        title,
        printed=printed,
        estimates=estimates,
        records=estimates,
        names=[row["name"] for row in rows],
    )
