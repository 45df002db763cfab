"""Rank models on any metric."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from sk_agreement._common import check_choice, check_flag
from sk_agreement._data.ids import row_key
from sk_agreement._data.ratings import Model, Table
from sk_agreement._data.scale import ScaleUse
from sk_agreement._inference.black_box import Calls
from sk_agreement._inference.contests import Contest, OnACoefficient, OnAFunction
from sk_agreement._inference.estimates import check_rater_effects
from sk_agreement._inference.multiple import adjusted, ranks
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.as_given import prepare_as_given
from sk_agreement._input.models import answers_in
from sk_agreement._input.predictions import Predictions
from sk_agreement._input.prepare import prepare
from sk_agreement._input.shapes import native
from sk_agreement._results.formatting import Columns
from sk_agreement._results.table import AgreementTable, ModelComparison, columns_of
from sk_agreement._tasks.registry import as_black_box, resolve
from sk_agreement._types import (
    Adjust,
    Cell,
    Id,
    Method,
    MetricLike,
    Missing,
    PerItem,
    RaterEffects,
    Raw,
    Seed,
)

_CORRECTIONS = {"holm": "Holm's method", "fdr": "the false discovery rate"}


def compare_models(
    y_true: Table,
    predictions: Table,
    *,
    metric: MetricLike = "krippendorff",
    by: PerItem | None = None,
    adjust: Adjust = "holm",
    missing: Missing = "raise",
    greater_is_better: bool = True,
    method: Method = "auto",
    groups: PerItem | None = None,
    rater_effects: RaterEffects = "auto",
    sample_weight: PerItem | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
    **options: object,
) -> ModelComparison:
    """A leaderboard whose ranks carry their uncertainty.

    Every model is scored on every rated item, and every pair is compared on the same
    items. A model's `best_rank` is one more than the number that are significantly
    better after adjustment, and its `worst_rank` likewise.

    Parameters
    ----------
    y_true : array-like of shape (n_items,) or (n_items, n_raters)
        The true labels, or a panel of annotators.
    predictions : dict, dataframe or RaterMatrix
        ``{model name: labels}``, or one column per model.
    metric : str or callable
        A coefficient, an ordinary metric such as "f1" or "spearman", or any function
        ``f(y_true, y_pred)``.
    by : array-like of shape (n_items,), optional
        Report on the items of each value apart, on the scale of all.
    adjust : {"holm", "fdr", None}
        The correction for many tests, over all the pairs in the call.
    missing : {"raise", "drop", "worst"}
        Skipping hard items flatters a model, so a missing prediction raises. "drop"
        uses the items that all models answered, and "worst" scores a refusal as the
        label furthest from the item's ratings.
    greater_is_better : bool
        False for an error or a loss.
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
    ModelComparison
        With the columns `model`, `score`, `ci_lower`, `ci_upper`, `rank`, `best_rank`,
        `worst_rank`, `answered` (the share not refused), `n_items` and, on a numeric
        scale, `bias` (prediction minus ratings). `pairs` holds the differences.

    Examples
    --------
    >>> truth = [0, 1, 1, 0] * 25
    >>> models = {"weak": [0, 1, 0, 1] * 20 + truth[80:], "strong": [1, *truth[1:]]}
    >>> table = compare_models(truth, models, metric="f1", random_state=0)
    >>> table.column("rank"), table.column("best_rank")
    ([2, 1], [2, 1])
    """
    check_choice("adjust", adjust, (*_CORRECTIONS, None))
    check_flag("greater_is_better", greater_is_better)
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress, rater_effects
    )
    per_item: dict[str, Raw] = {
        "sample_weight": sample_weight,
        "groups": groups,
        "by": by,
    }
    predictions = native(predictions)
    contests: dict[Id, Contest] = {}
    if box := as_black_box(metric, options, *answers_in(predictions)):
        answers = Predictions.of_models(predictions, ScaleUse(), missing)
        given = prepare_as_given(y_true, answers, "y_true", **per_item)
        name, models = box.name, given.items.models
        for group, arrays, own in settings.for_groups(given.by_group()):
            contests[group] = OnAFunction(Calls(box, *arrays, own))
    else:
        chosen = resolve(metric, options)
        answers = Predictions.of_models(predictions, chosen.use, missing)
        ratings = prepare(y_true, chosen.use, "y_true", predictions=answers, **per_item)
        check_rater_effects(ratings, settings)
        name, models = chosen.coefficient.full_name, ratings.models
        for group, part, own in settings.for_groups(ratings.by_group()):
            contests[group] = OnACoefficient(chosen, part, own)

    keys = [] if by is None else ["group"]
    rows, pairs = _estimates(contests, models, keys, settings)
    pairs["adjusted_pvalue"] = adjusted(pairs["pvalue"], adjust)
    sign = 1 if greater_is_better else -1
    ranked = _ranks(rows, pairs, len(models), sign, 1 - settings.confidence_level)
    first = (*keys, "model", "score", "ci_lower", "ci_upper")
    columns = {key: rows.pop(key) for key in first} | ranked | rows

    caption = settings.caption + (
        " for new raters" if rater_effects == "random" else ""
    )
    table = ModelComparison(columns, [*keys, "model"], f"{name} of each model{caption}")
    if adjust:
        caption += f"; p-values adjusted by {_CORRECTIONS[adjust]}"
    table.pairs = AgreementTable(
        pairs,
        [*keys, "model_a", "model_b"],
        f"Differences in {name}{caption}",
        main_column="difference",
    )
    return table


def _estimates(
    contests: Mapping[Id, Contest],
    models: Sequence[Model],
    keys: list[str],
    settings: Settings,
) -> tuple[dict[str, list[Cell]], dict[str, list[Cell]]]:
    """The columns of the models and of their pairs, group after group."""
    rows, pairs = [], []
    each_pair = list(combinations(range(len(models)), 2))
    with WarningLog(" and ".join([*keys, "model"])) as log:
        for number, group in enumerate(settings.steps(contests, "group")):
            contest, where = contests[group], dict.fromkeys(keys, group)
            for at, model in enumerate(models):
                found = contest.score(at, log, row_key(*where.values(), model.name))
                rows.append(
                    {
                        **where,
                        "model": model.name,
                        "score": found.score,
                        "ci_lower": found.ci_lower,
                        "ci_upper": found.ci_upper,
                        "answered": float(model.answered[number]),
                        "n_items": found.n_items,
                        **contest.more_columns(at, found),
                    }
                )
            for a, b in settings.steps(each_pair, "pair"):
                key = *where.values(), models[a].name, models[b].name
                # An undefined difference comes from a score that is reported already.
                gap = contest.difference(a, b, WarningLog(), key)
                pairs.append((*key, gap.score, gap.ci_lower, gap.ci_upper, gap.pvalue))
    names = *keys, "model_a", "model_b", "difference", "ci_lower", "ci_upper", "pvalue"
    return columns_of(rows), {
        x: [pair[at] for pair in pairs] for at, x in enumerate(names)
    }


def _ranks(
    rows: Columns, pairs: Columns, n_models: int, sign: int, error_rate: float
) -> dict[str, list[float]]:
    scores = sign * np.reshape(rows["score"], (-1, n_models))
    significant = np.array(pairs["adjusted_pvalue"], dtype=float) <= error_rate
    leads = (sign * np.array(pairs["difference"]) * significant).reshape(
        len(scores), -1
    )
    ranked: dict[str, list[float]] = defaultdict(list)
    a, b = np.triu_indices(n_models, 1)
    for own, lead in zip(scores, leads, strict=True):
        beats = np.zeros((n_models, n_models), dtype=bool)
        beats[a, b], beats[b, a] = lead > 0, lead < 0
        for name, column in ranks(own, beats).items():
            ranked[name] += column
    return dict(ranked)
