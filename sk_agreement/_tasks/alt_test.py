"""The alternative annotator test of Calderon, Reichart and Dror (2025)."""

from collections.abc import Mapping
from numbers import Real

import numpy as np

from sk_agreement._coefficients.distances import Quadratic
from sk_agreement._common import check_between, check_choice, check_count, listed, shown
from sk_agreement._data.ratings import HoldsRatings, Ratings, Table
from sk_agreement._data.scale import ScaleUse
from sk_agreement._inference.alt_test import ReplacementTest, Verdict
from sk_agreement._input.encoding import declare
from sk_agreement._input.models import is_one_label_each, split_models
from sk_agreement._input.predictions import (
    Predictions,
    require_shared_items,
)
from sk_agreement._input.prepare import prepare
from sk_agreement._input.shapes import native
from sk_agreement._results.significance import AltTestResult
from sk_agreement._results.table import AgreementTable
from sk_agreement._types import AltScoring, Id, Label, Missing, PerItem, Values

_PASS_MARK = 0.5
_MOST_CONSTANTS = 32


def alt_test(
    annotations: Table,
    y_pred: Table,
    *,
    epsilon: float,
    scoring: AltScoring = "accuracy",
    q_fdr: float = 0.05,
    groups: PerItem | None = None,
    missing: Missing = "raise",
    labels: Values | None = None,
    min_items: int = 30,
) -> AltTestResult | AgreementTable:
    """Test whether a model can replace a human annotator.

    Each annotator in turn is left out, and compared with the model on how well they
    match the item's other annotators. A one-sided t test per annotator is corrected
    by Benjamini-Yekutieli. The model passes if it wins against half of them.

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
    groups : array-like of shape (n_items,) or (n_items, 2), optional
        The cluster of each item, where items are not independent. Two columns are
        crossed or nested clusters.
    missing : {"raise", "drop", "worst"}
        Skipping hard items flatters a model, so a missing prediction raises. "drop"
        uses the items that all models answered, and "worst" scores a refusal as the
        label furthest from the item's ratings.
    labels : array-like, optional
        The scale, from lowest to highest. Other ratings count as missing, with a
        warning. By default a categorical's categories, else the labels seen.
    min_items : int
        Annotators with fewer items are listed but not tested. They still serve as
        references for the others.

    Returns
    -------
    AltTestResult or AgreementTable
        For several models, a table that maps each to its `AltTestResult`.

    References
    ----------
    Calderon, Reichart and Dror (2025), The Alternative Annotator Test for
    LLM-as-a-Judge.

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
        use = use._replace(
            order="scoring='neg_rmse'",
            distances=True,
            distance=lambda scale: Quadratic(scale.values("scoring='neg_rmse'")),
        )
    y_pred = native(y_pred)
    model = Predictions({"y_pred": y_pred}, missing, fewest_ratings=2)
    several = not is_one_label_each(y_pred) and (
        isinstance(y_pred, Mapping) or len(split_models(y_pred, use)) > 1
    )
    if several or isinstance(y_pred, HoldsRatings):
        model = Predictions.of_models(y_pred, use, missing, fewest_ratings=2)
    ratings = prepare(annotations, use, "annotations", predictions=model, groups=groups)
    annotators = list(ratings.rater_ids("alt_test"))
    require_shared_items(ratings)

    test = ReplacementTest(ratings, scoring, float(epsilon), q_fdr, min_items)
    if not test.tested.any():
        clusters = "" if groups is None else " in at least two groups"
        raise ValueError(
            f"No annotator can be tested: each needs {min_items} items{clusters} that "
            f"another annotator rated too, and the most that any has is "
            f"{test.n_items.max():.0f}. Collect more ratings{clusters}."
        )
    constants = {
        code: test.judge(np.full(ratings.n_rows, code))
        for code in _likely_constants(ratings)
    }
    best = max(constants, key=lambda code: constants[code][:2])
    label, baseline = ratings.scale.labels.tolist()[best], constants[best].winning_rate
    results = [
        _result(test, test.judge(own), annotators, label, baseline)
        for own in ratings.predictions
    ]
    if not several:
        return results[0]
    fields = (
        "winning_rate",
        "advantage_probability",
        "passed",
        "baseline_winning_rate",
    )
    columns = {"model": [model.name for model in ratings.models]}
    columns |= {name: [getattr(each, name) for each in results] for name in fields}
    title = f"Alt-test of each model; the best constant answer is {shown(label)}"
    return AgreementTable(
        columns, ["model"], title, main_column="winning_rate", estimates=results
    )


def _result(
    test: ReplacementTest,
    verdict: Verdict,
    annotators: list[Id],
    label: Label,
    baseline: float,
) -> AltTestResult:
    columns = {
        "annotator": annotators,
        "advantage_probability": verdict.advantages.tolist(),
        "pvalue": verdict.pvalues.tolist(),
        "model_wins": verdict.wins.tolist(),
        "tested": test.tested.tolist(),
        "n_items": test.n_items.astype(int).tolist(),
    }
    untested = [annotators[at] for at in np.flatnonzero(~test.tested).tolist()]
    title = _summary(verdict, label, baseline, untested)
    table = AgreementTable(columns, ["annotator"], title, main_column="pvalue")
    rate, advantage = verdict[:2]
    return AltTestResult(rate, advantage, rate >= _PASS_MARK, baseline, label, table)


def _likely_constants(ratings: Ratings) -> list[int]:
    """Every label or, on a fine scale, the commonest and some quantiles."""
    totals, model_only = (
        ratings.codes.label_totals(ratings.scale.size),
        ratings.scale.model_only,
    )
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
    constant = f"Always answering {shown(label)} {{}} (winning rate {baseline:.2f})"
    if baseline < _PASS_MARK:
        caveat = f"No constant answer passes (best winning rate {baseline:.2f})."
    elif passed:
        caveat = constant.replace("{}", "passes too") + ", so this pass says little."
    else:
        caveat = constant.replace("{}", "passes") + ", though the model does not."
    lines = [
        f"Alt-test {'passed' if passed else 'failed'}: winning rate "
        f"{verdict.winning_rate:.2f}, advantage probability "
        f"{verdict.advantage_probability:.2f}.",
        caveat,
    ]
    if untested:
        lines.append(f"Not tested, with too few items or groups: {listed(untested)}.")
    return "\n".join(lines)
