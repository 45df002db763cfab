"""The alternative annotator test of Calderon, Reichart and Dror (2025)."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from sk_agreement._common import check_between, check_choice, check_count, listed, shown
from sk_agreement._inference.alt_test import ReplacementTest, Verdict
from sk_agreement._ratings.alignment import with_item_data
from sk_agreement._ratings.predictions import (
    check_missing,
    read_each,
    require_shared_items,
    with_complete_predictions,
)
from sk_agreement._ratings.reading import read_table
from sk_agreement._ratings.scale import declare
from sk_agreement._tasks import docs
from sk_agreement._tasks.table import AgreementTable

_PASS_MARK = 0.5
_MOST_CONSTANTS = 32


@dataclass(frozen=True, repr=False)
class AltTestResult:
    """The result of `alt_test`.

    Attributes
    ----------
    winning_rate : float
        The share of tested annotators that the model can replace.
    advantage_probability : float
        The share of items on which the model is at least as good as the annotator,
        averaged over tested annotators. Use it to rank models.
    passed : bool
        Whether `winning_rate` is at least 0.5.
    baseline_winning_rate : float
        The winning rate of the best constant answer. If that passes too, the
        model's pass says little.
    baseline_label : object
        That constant answer.
    table : AgreementTable
        A row per annotator, tested or not.

    Examples
    --------
    >>> result = alt_test([[5, 5, 5]] * 38 + [[4, 5, 5]] * 2, [5] * 40, epsilon=0.2)
    >>> print(result.table.title)
    Alt-test passed: winning rate 1.00, advantage probability 1.00.
    Always answering 5 passes too (winning rate 1.00), so this pass says little.
    """

    winning_rate: float
    advantage_probability: float
    passed: bool
    baseline_winning_rate: float
    baseline_label: Any
    table: AgreementTable

    def to_dataframe(self, backend: str = "pandas") -> Any:
        """The `table` as a dataframe.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}
            The dataframe library.

        Returns
        -------
        dataframe

        Examples
        --------
        >>> result = alt_test([[0, 0], [1, 1]] * 20, [0, 1] * 20, epsilon=0.1)
        >>> result.to_dataframe().shape
        (2, 6)
        """
        return self.table.to_dataframe(backend)

    def __repr__(self) -> str:
        return repr(self.table)

    def _repr_html_(self) -> str:
        return self.table._repr_html_()


@docs.shared
def alt_test(
    annotations: Any,
    y_pred: Any,
    *,
    epsilon: float,
    scoring: str | Callable[[Any, list[Any]], float] = "accuracy",
    q_fdr: float = 0.05,
    groups: Any = None,
    missing: str = "raise",
    labels: Any = None,
    min_items: int = 30,
) -> AltTestResult:
    """Test whether a model can stand in for a human annotator.

    Each annotator in turn is left out, and compared with the model on how well they
    match the item's other annotators. A one-sided t test per annotator is corrected
    by Benjamini-Yekutieli. The model passes if it wins against half of them.

    Parameters
    ----------
    {annotations}
    y_pred : array-like of shape (n_items,)
        The model's labels.
    epsilon : float
        The model's allowance for being cheaper. The authors suggest 0.2 against
        experts, 0.15 against skilled annotators and 0.1 against crowd workers.
    scoring : {"accuracy", "neg_rmse"} or callable
        How well a label matches the others: the share that equal it, minus the root
        mean squared difference, or ``scoring(label, others)``, higher being better.
    q_fdr : float
        The false discovery rate.
    {groups}
    {missing}
    {labels}
    min_items : int
        Annotators with fewer items are listed but not tested. They still serve as
        references for the others.

    Returns
    -------
    AltTestResult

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
    check_missing(missing)
    scale = declare(labels)
    panel = read_table(annotations, scale, "annotations")
    annotators = list(panel.rater_ids("alt_test"))
    panel, model = read_each(panel, {"y_pred": y_pred})
    ratings = with_complete_predictions(
        with_item_data(panel, None, groups),
        model,
        scale,
        unweighted=scoring == "accuracy",
        missing=missing,
        fewest_ratings=2,
    )
    require_shared_items(ratings)

    test = ReplacementTest(ratings, scoring, float(epsilon), q_fdr, min_items)
    if not test.tested.any():
        clusters = "" if groups is None else " in at least two groups"
        raise ValueError(
            f"No annotator can be tested: each needs {min_items} items{clusters} that "
            f"another annotator rated too, and the most that any has is "
            f"{test.n_items.max():.0f}. Collect more ratings{clusters}."
        )
    verdict = test.judge(ratings.predictions[0])
    constants = {
        code: test.judge(np.full(ratings.n_rows, code))
        for code in _likely_constants(ratings.codes.label_totals(ratings.scale.size))
    }
    best = max(constants, key=lambda code: constants[code][:2])
    label, baseline = ratings.scale.labels.tolist()[best], constants[best].winning_rate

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


def _likely_constants(totals: Any) -> list[int]:
    """Every label or, on a fine scale, the commonest and some quantiles."""
    used = np.arange(len(totals))
    if len(used) > _MOST_CONSTANTS:
        half = _MOST_CONSTANTS // 2
        shares = (np.arange(half) + 0.5) / half
        quantiles = totals.cumsum().searchsorted(shares * totals.sum())
        used = np.union1d(np.argsort(-totals, kind="stable")[:half], quantiles)
    return list(used.tolist())


def _summary(verdict: Verdict, label: Any, baseline: float, untested: list[Any]) -> str:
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
