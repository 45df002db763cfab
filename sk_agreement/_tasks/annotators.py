"""Compare models to a panel of annotators, on the task that the annotators faced."""

from functools import partial
from typing import Any

from sk_agreement._common import Seed
from sk_agreement._inference.contrasts import HUMANS, MODEL_MINUS_HUMANS
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._ratings.alignment import with_item_data
from sk_agreement._ratings.factorize import Origin
from sk_agreement._ratings.predictions import (
    check_missing,
    read_models,
    require_shared_items,
    with_complete_predictions,
)
from sk_agreement._ratings.reading import read_table
from sk_agreement._ratings.settling import settle_scale
from sk_agreement._tasks import docs
from sk_agreement._tasks.evaluation import estimate_ratings
from sk_agreement._tasks.registry import MetricLike, resolve
from sk_agreement._tasks.table import AgreementTable, estimate_columns


@docs.shared
def compare_to_annotators(
    annotations: Any,
    predictions: Any,
    *,
    metric: MetricLike = "krippendorff",
    missing: str = "raise",
    method: str = "auto",
    groups: Any = None,
    sample_weight: Any = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
    **options: Any,
) -> AgreementTable:
    """Does each model agree with the annotators as well as they do with each other?

    A model's `score` pairs its prediction with each rating of the item, and
    `human_score` pairs the item's ratings with each other. Both use the items with
    two or more human ratings, and count each item once.

    Parameters
    ----------
    {annotations}
    predictions : array-like of shape (n_items,), dict, dataframe or RaterMatrix
        One model's labels, ``{model name: labels}``, or one column per model.
    metric : str or callable
        A coefficient that does not need to know who rated, so not Cohen's,
        Conger's or Light's.
    {missing}
    {method}
    {design}
    {resampling}
    {options}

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
    check_missing(missing)
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress
    )
    panel = read_table(annotations, chosen.labels, "annotations")
    panel, models, labels = read_models(predictions, panel)
    if coefficient.depends_on_scale and chosen.labels is None:
        # A stray label from one model would stretch the scale, and flatter them all.
        panel = settle_scale(panel, None, chosen.unweighted)
        panel = panel._replace(scale=panel.scale._replace(origin=Origin.DECLARED))
    ratings = with_complete_predictions(
        with_item_data(panel, sample_weight, groups),
        labels,
        chosen.labels,
        unweighted=chosen.unweighted,
        missing=missing,
        fewest_ratings=2,
    )
    require_shared_items(ratings)

    distance = coefficient.distance(ratings.scale)
    scores, differences = [], []
    with WarningLog("model") as log:
        estimate = partial(estimate_ratings, chosen, log=log, distance=distance)
        humans = estimate(
            ratings._replace(predictions=()),
            settings._replace(method="analytic"),
            contrast=HUMANS,
        )
        for at in settings.steps(range(len(models)), "model"):
            own = ratings._replace(predictions=ratings.predictions[at : at + 1])
            scores.append(estimate(own, settings, row=models[at]))
            differences.append(
                estimate(own, settings, row=models[at], contrast=MODEL_MINUS_HUMANS)
            )

    gaps = estimate_columns(differences, "score", "ci_lower", "ci_upper")
    columns = {
        "model": models,
        **estimate_columns(scores, "score", "ci_lower", "ci_upper"),
        "human_score": [humans.score] * len(models),
        "difference": gaps["score"],
        "difference_ci_lower": gaps["ci_lower"],
        "difference_ci_upper": gaps["ci_upper"],
        **estimate_columns(scores, "n_items"),
    }
    title = f"{coefficient.title} against the annotators{settings.caption}"
    return AgreementTable(columns, ["model"], title)
