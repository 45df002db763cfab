"""Compare models to a panel of annotators, on the task that the annotators faced."""

from collections.abc import Mapping

import numpy as np

from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.scoring import why_undefined
from sk_agreement._data.ids import row_key
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._inference.contrasts import HUMANS, MODEL_MINUS_HUMANS, PANEL
from sk_agreement._inference.estimates import (
    check_rater_effects,
    estimate_ratings,
    replace_undefined,
)
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import value_and_influence
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.predictions import (
    Predictions,
    require_shared_items,
)
from sk_agreement._input.prepare import prepare
from sk_agreement._results.table import AgreementTable, columns_of
from sk_agreement._tasks.registry import resolve
from sk_agreement._types import (
    Cell,
    Id,
    Method,
    MetricLike,
    Missing,
    PerItem,
    RaterEffects,
    Seed,
)


def compare_to_annotators(
    annotations: Table,
    predictions: Table,
    *,
    metric: MetricLike = "krippendorff",
    by: PerItem | None = None,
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
) -> AgreementTable:
    """Does each model agree with the annotators as well as they do with each other?

    A model's `score` pairs its prediction with each rating of the item, and
    `human_score` pairs the item's ratings with each other. Both use the items with
    two or more human ratings, and count each item once.

    Parameters
    ----------
    annotations : array-like of shape (n_items, n_raters), dataframe or RaterMatrix
        The human ratings. Beside a `RaterMatrix` with item ids, anything per item may
        be a Series or a dict keyed by them.
    predictions : array-like of shape (n_items,), dict, dataframe or RaterMatrix
        One model's labels, ``{model name: labels}``, or one column per model.
    metric : str or callable
        A coefficient that does not need to know who rated, so not Cohen's,
        Conger's or Light's.
    by : array-like of shape (n_items,), optional
        Report on the items of each value apart, on the scale of all.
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
    AgreementTable
        A row per model. `difference` is `score` minus `human_score`, with a paired
        interval.

    Examples
    --------
    >>> humans = [[0, 0, 0], [1, 1, 1], [1, 1, 0], [0, 0, 0]] * 10
    >>> table = compare_to_annotators(humans, {"judge": [0, 1, 0, 1] * 10})
    >>> row = table["judge"]
    >>> round(row["score"], 2), round(row["human_score"], 2)
    (0.17, 0.66)
    >>> row["difference_ci_upper"] < 0
    True
    """
    chosen = resolve(metric, options)
    coefficient = chosen.coefficient
    coefficient.check_panel()
    if coefficient.refuses_pooling:
        raise ValueError(
            f"metric is {coefficient.title}, which needs to know who is who, but the "
            "human baseline pools all pairs of annotators. Use Scott's pi ('scott') or "
            "Krippendorff's alpha ('krippendorff')."
        )
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress, rater_effects
    )
    answers = Predictions.of_models(predictions, chosen.use, missing, fewest_ratings=2)
    ratings = prepare(
        annotations,
        chosen.use,
        "annotations",
        predictions=answers,
        sample_weight=sample_weight,
        groups=groups,
        by=by,
    )
    require_shared_items(ratings)
    check_rater_effects(ratings, settings)

    keys, rows = ["group"] * (by is not None), []
    with WarningLog(" and ".join([*keys, "model"])) as log:
        for group, part, own in settings.for_groups(ratings.by_group()):
            rows += _rows(chosen, part, dict.fromkeys(keys, group), own, log)
    title = (
        f"{coefficient.full_name} against {settings.which} annotators{settings.caption}"
    )
    return AgreementTable(columns_of(rows), [*keys, "model"], title)


def _rows(
    metric: Metric,
    ratings: Ratings,
    where: Mapping[str, Id],
    settings: Settings,
    log: WarningLog,
) -> list[dict[str, Cell]]:
    """Each model's row in one group."""
    humans = ratings.of_models()
    distance = metric.coefficient.distance(humans.scale)
    human_score = np.nan
    if humans.n_rows:
        with np.errstate(divide="ignore", invalid="ignore"):
            human_score, _ = value_and_influence(
                metric.coefficient, distance, HUMANS, humans
            )
    if human_score != human_score:
        key = row_key(*where.values(), "the annotators")
        human_score = replace_undefined(metric, why_undefined(humans), log, key)

    rows = []
    for at in settings.steps(range(len(ratings.models)), "model"):
        own, name = ratings.of_models(at), ratings.models[at].name
        shared = distance if own.scale.size == humans.scale.size else None
        score, gap = (
            estimate_ratings(
                metric,
                own,
                settings,
                log,
                row_key(*where.values(), name),
                contrast=contrast,
                distance=shared,
            )
            for contrast in (PANEL, MODEL_MINUS_HUMANS)
        )
        rows.append(
            {
                **where,
                "model": name,
                "score": score.score,
                "ci_lower": score.ci_lower,
                "ci_upper": score.ci_upper,
                "human_score": human_score,
                "difference": gap.score,
                "difference_ci_lower": gap.ci_lower,
                "difference_ci_upper": gap.ci_upper,
                "n_items": score.n_items,
            }
        )
    return rows
