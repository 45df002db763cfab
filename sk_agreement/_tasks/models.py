"""Rank models on any metric."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations
from typing import NamedTuple, Protocol

import numpy as np

from sk_agreement._coefficients.base import Inestimable
from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.scoring import usable
from sk_agreement._common import check_choice, check_flag
from sk_agreement._data.consensus import mean_difference
from sk_agreement._data.ids import row_key
from sk_agreement._data.ratings import Model, Ratings, Table
from sk_agreement._data.scale import ScaleUse
from sk_agreement._inference.black_box import Calls
from sk_agreement._inference.contrasts import A_MINUS_B, PANEL, Contrast
from sk_agreement._inference.draws import Draws, ReusedDraws
from sk_agreement._inference.estimates import check_rater_effects, estimate_ratings
from sk_agreement._inference.multiple import adjusted, ranks
from sk_agreement._inference.problem import Problem
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.two_models import TwoModels
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.as_given import prepare_as_given
from sk_agreement._input.models import answers_in
from sk_agreement._input.predictions import Predictions
from sk_agreement._input.prepare import prepare
from sk_agreement._input.shapes import native
from sk_agreement._results.estimate import Estimate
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

_LIMITS = ("score", "ci_lower", "ci_upper")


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
    check_choice("adjust", adjust, ("holm", "fdr", None))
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
    contests: dict[Id, _Contest] = {}
    if box := as_black_box(metric, options, *answers_in(predictions)):
        answers = Predictions.of_models(predictions, ScaleUse(), missing)
        given = prepare_as_given(y_true, answers, "y_true", **per_item)
        name, models = box.name, given.items.models
        for at, (group, part) in enumerate(given.by_group().items()):
            own = settings if by is None else settings.for_part(at)
            contests[group] = _OfFunction(Calls(box, *part, own))
    else:
        chosen = resolve(metric, options)
        answers = Predictions.of_models(predictions, chosen.use, missing)
        ratings = prepare(y_true, chosen.use, "y_true", predictions=answers, **per_item)
        check_rater_effects(ratings, settings)
        name, models = chosen.coefficient.full_name, ratings.models
        for at, (group, own_ratings) in enumerate(ratings.by_group().items()):
            own = settings if by is None else settings.for_part(at)
            contests[group] = _OfCoefficient(chosen, own_ratings, own)

    keys = ["group"] * (by is not None)
    rows, pairs = _estimates(contests, models, keys, settings)
    pairs["adjusted_pvalue"] = adjusted(pairs["pvalue"], adjust)
    sign = 1 if greater_is_better else -1
    ranked = _ranks(rows, pairs, len(models), sign, 1 - settings.confidence_level)
    columns = {key: rows.pop(key) for key in (*keys, "model", *_LIMITS)} | ranked | rows
    correction = {"holm": "Holm's method", "fdr": "the false discovery rate", None: ""}[
        adjust
    ]
    caption = settings.caption + " for new raters" * (rater_effects == "random")
    table = ModelComparison(columns, [*keys, "model"], f"{name} of each model{caption}")
    table.pairs = AgreementTable(
        pairs,
        [*keys, "model_a", "model_b"],
        f"Differences in {name}{caption}"
        + f"; p-values adjusted by {correction}" * bool(adjust),
        main_column="difference",
    )
    return table


class _Contest(Protocol):
    """The models on one group's items."""

    def score(
        self, model: int, log: WarningLog, row: Id
    ) -> tuple[Estimate, dict[str, Cell]]:
        """The estimate, and any further columns."""

    def difference(self, a: int, b: int, log: WarningLog, row: Id) -> Estimate: ...


class _OfFunction(NamedTuple):
    calls: Calls

    def score(
        self, model: int, log: WarningLog, row: Id
    ) -> tuple[Estimate, dict[str, Cell]]:
        estimate = self.calls.estimate(model, None, log, row)
        return estimate, {"method": estimate.method}

    def difference(self, a: int, b: int, log: WarningLog, row: Id) -> Estimate:
        return self.calls.estimate(a, b, log, row)


class _OfCoefficient:
    def __init__(self, metric: Metric, ratings: Ratings, settings: Settings) -> None:
        self._metric, self._settings = metric, settings
        self._ratings = usable(metric.coefficient, ratings)
        self._distance = cache(lambda: metric.coefficient.distance(ratings.scale))
        self._problem = cache(
            lambda at: Problem(
                metric.coefficient, PANEL, self._ratings.of_models(at), self._distance()
            )
        )
        n_pairs = math.comb(len(ratings.models), 2)
        self._draws = ReusedDraws(settings.generator(), settings.n_resamples, n_pairs)

    def _estimate(
        self,
        own: Ratings,
        log: WarningLog,
        row: Id,
        contrast: Contrast,
        draws: Draws | None,
    ) -> Estimate:
        # A scale that is the same for every model is tabulated once.
        shared = own.n_rows and own.scale.size == self._ratings.scale.size
        distance = self._distance() if shared else None
        return estimate_ratings(
            self._metric,
            own,
            self._settings,
            log,
            row,
            contrast=contrast,
            distance=distance,
            draws=draws,
        )

    def score(
        self, model: int, log: WarningLog, row: Id
    ) -> tuple[Estimate, dict[str, Cell]]:
        own = self._ratings.of_models(model)
        numeric = own.scale.kind == "number"
        return self._estimate(own, log, row, PANEL, None), {
            "bias": mean_difference(own)
        } if numeric else {}

    def difference(self, a: int, b: int, log: WarningLog, row: Id) -> Estimate:
        own = self._ratings.of_models(a, b)
        if own.n_rows and self._ratings.scale.model_only is None:
            with suppress(Inestimable):
                pair = TwoModels(self._problem(a), self._problem(b), own)
                if estimate := pair.estimate(self._settings, log, draws=self._draws):
                    return estimate
        return self._estimate(own, log, row, A_MINUS_B, self._draws)


def _estimates(
    contests: Mapping[Id, _Contest],
    models: Sequence[Model],
    keys: list[str],
    settings: Settings,
) -> tuple[dict[str, list[Cell]], dict[str, list[Cell]]]:
    """The columns of the models and of their pairs, group after group."""
    rows, pair_columns = (
        [],
        [*keys, "model_a", "model_b", "difference", *_LIMITS[1:], "pvalue"],
    )
    pairs: dict[str, list[Cell]] = {name: [] for name in pair_columns}
    with WarningLog(" and ".join([*keys, "model"])) as log:
        for number, (group, contest) in enumerate(
            settings.steps(contests.items(), "group")
        ):
            where = [group] * len(keys)
            for at, model in enumerate(models):
                found, more = contest.score(at, log, row_key(*where, model.name))
                cells = [
                    *where,
                    model.name,
                    found.score,
                    found.ci_lower,
                    found.ci_upper,
                ]
                row = dict(zip([*keys, "model", *_LIMITS], cells, strict=True))
                rows.append(
                    row
                    | {
                        "answered": float(model.answered[number]),
                        "n_items": found.n_items,
                    }
                    | more
                )
            for a, b in settings.steps(
                list(combinations(range(len(models)), 2)), "pair"
            ):
                names = *where, models[a].name, models[b].name
                # An undefined difference comes from a score that is reported already.
                found = contest.difference(a, b, WarningLog(), names)
                cells = [
                    *names,
                    found.score,
                    found.ci_lower,
                    found.ci_upper,
                    found.pvalue,
                ]
                for name, cell in zip(pair_columns, cells, strict=True):
                    pairs[name].append(cell)
    return columns_of(rows), pairs


def _ranks(
    rows: Columns, pairs: Columns, n_models: int, sign: int, error_rate: float
) -> dict[str, list[int]]:
    scores = sign * np.reshape(rows["score"], (-1, n_models))
    significant = np.array(pairs["adjusted_pvalue"], dtype=float) <= error_rate
    leads = (sign * np.array(pairs["difference"]) * significant).reshape(
        len(scores), -1
    )
    ranked: dict[str, list[int]] = defaultdict(list)
    a, b = np.triu_indices(n_models, 1)
    for own, lead in zip(scores, leads, strict=True):
        beats = np.zeros((n_models, n_models), dtype=bool)
        beats[a, b], beats[b, a] = lead > 0, lead < 0
        for name, column in ranks(own, beats).items():
            ranked[name] += column
    return dict(ranked)
