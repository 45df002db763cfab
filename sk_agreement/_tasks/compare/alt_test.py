"""The alternative annotator test of Calderon, Reichart and Dror (2025)."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import NamedTuple, TypedDict, Unpack, overload

import numpy as np

from sk_agreement._coefficients.base import Inestimable
from sk_agreement._coefficients.formulas.kappa import PercentAgreement
from sk_agreement._coefficients.refusals import with_worst_labels
from sk_agreement._common import check_between, check_choice, check_count, listed, shown
from sk_agreement._data.ratings import HoldsRatings, Ratings, Table
from sk_agreement._data.scale import ScaleUse
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.prepare.models import Predictions, is_one_label_each
from sk_agreement._input.prepare.pipeline import prepare
from sk_agreement._input.prepare.predictions import require_shared_items
from sk_agreement._input.read.encode import declare
from sk_agreement._input.read.native import native
from sk_agreement._results.significance import AltTestResult
from sk_agreement._results.table import AgreementTable, columns_of
from sk_agreement._tasks.compare.replacement import ReplacementTest, Verdict, corrected
from sk_agreement._types import (
    AltScoring,
    Array,
    Id,
    Label,
    Missing,
    PerItem,
    Raw,
    SupportsArray,
    SupportsColumns,
    Values,
)

# The paper's: the model has to win against half of the annotators.
_PASS_MARK = 0.5
# Each constant answer takes a whole test, so a fine scale gets only this many.
_MOST_CONSTANTS = 32
_FIELDS = ("winning_rate", "advantage_probability", "passed", "baseline_winning_rate")
_NO_ROWS = AgreementTable(
    {"annotator": [], "pvalue": []}, ["annotator"], "Not tested", main_column="pvalue"
)
_UNTESTED = AltTestResult(np.nan, np.nan, False, np.nan, None, _NO_ROWS)


class _Options(TypedDict, total=False):
    scoring: AltScoring
    q_fdr: float
    groups: PerItem | None
    missing: Missing
    labels: Values | None
    min_items: int


@overload
def alt_test(  # type: ignore[overload-overlap]
    annotations: Table,
    y_pred: Mapping[str, list[Raw] | Mapping[Raw, object] | SupportsArray]
    | SupportsColumns
    | HoldsRatings,
    *,
    epsilon: float,
    by: None = None,
    **options: Unpack[_Options],
) -> AgreementTable: ...
@overload
def alt_test(
    annotations: Table,
    y_pred: Values,
    *,
    epsilon: float,
    by: None = None,
    **options: Unpack[_Options],
) -> AltTestResult: ...
@overload
def alt_test(
    annotations: Table,
    y_pred: Table,
    *,
    epsilon: float,
    by: PerItem,
    **options: Unpack[_Options],
) -> AgreementTable: ...
def alt_test(
    annotations: Table,
    y_pred: Table,
    *,
    epsilon: float,
    scoring: AltScoring = "accuracy",
    q_fdr: float = 0.05,
    by: PerItem | None = None,
    groups: PerItem | None = None,
    missing: Missing = "auto",
    labels: Values | None = None,
    min_items: int = 30,
) -> AltTestResult | AgreementTable:
    """Test whether a model can replace a human annotator.

    Each annotator in turn is left out, and compared with the model on how well they
    match the item's other annotators. A one-sided t test per annotator is corrected
    by Benjamini-Yekutieli. The model passes if it wins against half of them.

    Read more in "Models against annotators" (docs/annotators.md).

    Parameters
    ----------
    annotations : array-like of shape (n_items, n_raters), dataframe or RaterMatrix
        The human ratings. Beside a `RaterMatrix` with item ids, anything per item may
        be a Series or a dict keyed by them.
    y_pred : array-like of shape (n_items,), dict, dataframe or RaterMatrix
        One model's labels, ``{model name: labels}``, or one column per model.
    epsilon : float
        The model's allowance for being cheaper. The authors suggest 0.2 against
        experts, 0.15 against skilled annotators and 0.1 against crowd workers.
    scoring : {"accuracy", "neg_rmse"} or callable
        How well a label matches the others: the share that equal it, minus the root
        mean squared difference, or ``scoring(label, others)``, higher being better.
    q_fdr : float
        The false discovery rate.
    by : array-like of shape (n_items,), optional
        Test on the items of each value apart. One false-discovery correction covers all
        of a model's groups.
    groups : array-like of shape (n_items,) or (n_items, 2), optional
        The cluster of each item, where items are not independent. Two columns are
        crossed or nested clusters.
    missing : {"auto", "raise", "drop", "worst"}
        What to do where a model gave no answer. "auto" raises an error, since skipping
        hard items flatters a model. "drop" uses the items that all models answered, and
        "worst" fills in the labels that score lowest. "raise" is the same as "auto".
    labels : array-like, optional
        The scale, from lowest to highest. Other ratings count as missing, with a
        warning. By default a categorical's categories, else the labels seen.
    min_items : int
        Annotators with fewer items are listed but not tested. They still serve as
        references for the others.

    Returns
    -------
    AltTestResult or AgreementTable
        For several models or with `by`, a table that maps each to its `AltTestResult`.

    See Also
    --------
    compare_to_annotators : Models against the annotators' own agreement.

    References
    ----------
    Calderon, Reichart and Dror (2025). The alternative annotator test for
    LLM-as-a-judge. Proceedings of ACL.

    Examples
    --------
    >>> humans = [[0, 0, 0], [1, 1, 1], [1, 1, 0], [0, 1, 0]] * 15
    >>> result = alt_test(humans, [0, 1, 1, 0] * 15, epsilon=0.1)
    >>> result.passed, result.winning_rate, result.baseline_winning_rate
    (True, 1.0, 0.0)
    """
    if not isinstance(epsilon, Real) or not 0 <= float(epsilon) < 1:
        raise ValueError(
            "epsilon must be at least 0 and below 1, such as 0.2 against experts or "
            f"0.1 against crowd workers, but got {shown(epsilon)}."
        )
    if not callable(scoring):
        check_choice("scoring", scoring, ("accuracy", "neg_rmse"), " or a function")
    check_between("q_fdr", q_fdr, 0, 1, 0.05)
    check_count("min_items", min_items, 2)
    use = ScaleUse(
        declare(labels), categories=scoring == "accuracy", any_labels=callable(scoring)
    )
    if scoring == "neg_rmse":
        use = use._replace(order="scoring='neg_rmse'", distances=True)
    y_pred = native(y_pred)
    models = Predictions.of_models(y_pred, annotations, use, missing, fewest_ratings=2)
    is_named = isinstance(y_pred, Mapping) and not is_one_label_each(y_pred)
    several = is_named or len(models.names) > 1
    if not several:
        models = models._replace(
            arguments={"y_pred": next(iter(models.arguments.values()))}
        )
    ratings = prepare(
        annotations, use, "annotations", predictions=models, groups=groups, by=by
    )
    annotators = list(ratings.rater_ids("alt_test"))
    require_shared_items(ratings)

    test = partial(
        ReplacementTest,
        scoring=scoring,
        epsilon=float(epsilon),
        q_fdr=q_fdr,
        least=min_items,
    )
    parts, trials = ratings.by_group(), {}
    with WarningLog("group") as log:
        for group, part in parts.items():
            try:
                trials[group] = _test_models(part, test, scoring)
            except Inestimable as error:
                if by is None:
                    raise
                log.undefined("The alt-test", error.cause, group)
    tested = dict(zip(trials, _corrected_together(trials.values(), q_fdr), strict=True))
    keys, rows, results = [] if by is None else ["group"], [], []
    for group, part in parts.items():
        for at, model in enumerate(part.models):
            result = (
                _result(tested[group], at, annotators) if group in tested else _UNTESTED
            )
            cells = {name: result[name] for name in _FIELDS}
            where = {**dict.fromkeys(keys, group), "model": model.name}
            rows.append({**where, **cells, "n_items": part.n_items})
            results.append(result)
    if not (several or keys):
        return results[0]
    title = "Alt-test of each model"
    if not keys:
        title += f"; the best constant answer is {shown(results[0].baseline_label)}"
    return AgreementTable(
        columns_of(rows),
        [*keys, "model"],
        title,
        main_column="winning_rate",
        records=results,
    )


class _Trial(NamedTuple):
    """One group's verdicts: each model's and, last, the best constant answer's."""

    verdicts: Sequence[Verdict]
    constant: Label
    n_items: Array


def _corrected_together(trials: Collection[_Trial], q_fdr: float) -> list[_Trial]:
    """The authors prescribe one correction over all of a model's groups."""
    by_model = zip(*(trial.verdicts for trial in trials), strict=True)
    by_group = zip(*(corrected(own, q_fdr) for own in by_model), strict=True)
    return [
        trial._replace(verdicts=own)
        for trial, own in zip(trials, by_group, strict=True)
    ]


def _test_models(
    ratings: Ratings,
    make_test: Callable[[Ratings], ReplacementTest],
    scoring: AltScoring,
) -> _Trial:
    if not ratings.n_rows:
        raise Inestimable("", "no item has two human ratings and a prediction")
    test = make_test(ratings)
    if not test.tested.any():
        clusters = "" if ratings.cluster is None else " in at least two groups"
        cause = (
            f"each annotator needs {test.least} items{clusters} that another rated "
            f"too, and the most that any has is {test.n_items.max():.0f}"
        )
        raise Inestimable(
            f"No annotator can be tested: {cause}. Collect more ratings{clusters}.",
            cause,
        )
    constants = {
        code: test.judge(np.full(ratings.n_rows, code))
        for code in _likely_constants(ratings)
    }
    best = max(
        constants,
        key=lambda x: (constants[x].winning_rate, constants[x].advantage_probability),
    )
    agreement = PercentAgreement("quadratic" if scoring == "neg_rmse" else None)
    verdicts = []
    for at in range(len(ratings.models)):
        own = with_worst_labels(agreement, ratings.of_models(at))
        # Its own scale lacks the labels that only other models gave.
        prediction = ratings.scale.codes_of(own.scale.labels)[own.predictions[0]]
        verdicts.append(test.judge(prediction))
    label = ratings.scale.labels.tolist()[best]
    return _Trial([*verdicts, constants[best]], label, test.n_items)


def _result(trial: _Trial, model: int, annotators: list[Id]) -> AltTestResult:
    verdict, label = trial.verdicts[model], trial.constant
    baseline = trial.verdicts[-1].winning_rate
    columns = {
        "annotator": annotators,
        "advantage_probability": verdict.advantages.tolist(),
        "pvalue": verdict.pvalues.tolist(),
        "model_wins": verdict.wins.tolist(),
        "tested": verdict.tested.tolist(),
        "n_items": trial.n_items.astype(int).tolist(),
    }
    untested = [annotators[at] for at in np.flatnonzero(~verdict.tested).tolist()]
    title = _summary(verdict, label, baseline, untested)
    table = AgreementTable(columns, ["annotator"], title, main_column="pvalue")
    rate, advantage = verdict.winning_rate, verdict.advantage_probability
    return AltTestResult(rate, advantage, rate >= _PASS_MARK, baseline, label, table)


def _likely_constants(ratings: Ratings) -> list[int]:
    """Every label or, on a fine scale, the commonest and some quantiles."""
    totals = ratings.codes.label_totals(ratings.scale.size, ratings.frequency)
    model_only = ratings.scale.model_only
    used = np.arange(len(totals)) if model_only is None else np.flatnonzero(~model_only)
    if len(used) > _MOST_CONSTANTS:
        half = _MOST_CONSTANTS // 2
        shares = (np.arange(half) + 0.5) / half
        quantiles = totals.cumsum().searchsorted(shares * totals.sum())
        used = np.union1d(np.argsort(-totals, kind="stable")[:half], quantiles)
    return list(used.tolist())


def _summary(
    verdict: Verdict, label: Label, baseline: float, untested: list[Id]
) -> str:
    passed = verdict.winning_rate >= _PASS_MARK
    constant, rate = f"Always answering {shown(label)}", f"winning rate {baseline:.2f}"
    if baseline < _PASS_MARK:
        caveat = f"No constant answer passes (best {rate})."
    elif passed:
        caveat = f"{constant} passes too ({rate}), so this pass says little."
    else:
        caveat = f"{constant} passes ({rate}), though the model does not."
    lines = [
        f"Alt-test {'passed' if passed else 'failed'}: winning rate "
        f"{verdict.winning_rate:.2f}, advantage probability "
        f"{verdict.advantage_probability:.2f}.",
        caveat,
    ]
    if untested:
        lines.append(f"Not tested, with too few items or groups: {listed(untested)}.")
    return "\n".join(lines)
