"""The intraclass correlation's full table."""

from typing import Literal

import numpy as np

from sk_agreement._coefficients.distances import Measured, Quadratic
from sk_agreement._coefficients.intraclass import Intraclass
from sk_agreement._data.codes import Measurements
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._data.scale import Scale
from sk_agreement._inference.estimates import check_rater_effects
from sk_agreement._inference.icc_table import Model
from sk_agreement._inference.settings import BOOTSTRAP_METHODS, Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.encoding import declare
from sk_agreement._input.measurements import read_measurements
from sk_agreement._input.prepare import prepare
from sk_agreement._results.table import IccReport, columns_of
from sk_agreement._types import Method, PerItem, RaterEffects, Seed, Values


def icc_report(
    ratings: Table,
    *,
    method: Method | Literal["analytic"] = "auto",
    labels: Values | None = None,
    groups: PerItem | None = None,
    rater_effects: RaterEffects = "auto",
    sample_weight: PerItem | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
) -> IccReport:
    """All six forms of the ICC, with their F tests and errors of measurement.

    With gaps, the two-way F tests the items after the raters' biases are fitted. F
    needs independent items of equal weight, and is NaN otherwise.

    Parameters
    ----------
    ratings : array-like of shape (n_items, n_raters), dataframe or RaterMatrix
        The ratings, with None or NaN for a gap.
    method : {"auto", "analytic", "bayesian", "studentized", "percentile", "bca"}
        "auto" is Bayesian. On a complete table "analytic" gives the F intervals that
        other software prints.
    labels : array-like, optional
        The scale, from lowest to highest. Other ratings count as missing, with a
        warning. By default a categorical's categories, else the labels seen.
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

    Returns
    -------
    IccReport
        With the columns `form`, `score`, `ci_lower`, `ci_upper`, `f`, `df1`, `df2`,
        `pvalue`, `sem` (the standard error of measurement) and `mdc` (the minimal
        detectable change at `confidence_level`).

    Examples
    --------
    >>> report = icc_report([[9, 8], [6, 4], [8, 8], [2, 1], [5, 5]], method="analytic")
    >>> round(report["A,1"]["score"], 2), round(report["A,1"]["sem"], 2)
    (0.93, 0.77)
    """
    settings = Settings.checked(
        method,
        confidence_level,
        n_resamples,
        random_state,
        progress,
        rater_effects,
        (*BOOTSTRAP_METHODS, "analytic"),
    )
    plain = labels is None and groups is None and sample_weight is None
    measured = (
        _measured(ratings)
        if plain and (method, rater_effects) == ("analytic", "auto")
        else None
    )
    if measured:
        table, distance = measured
    else:
        use = Intraclass().use(declare(labels))
        table = prepare(
            ratings,
            use,
            "ratings",
            sample_weight=sample_weight,
            groups=groups,
            merge="for an interval",
        )
        table.rater_ids("icc_report", "bootstrap_ci('icc', ..., form='1,1')")
        distance = Quadratic(table.scale.values(Intraclass.title))
    check_rater_effects(table, settings)
    with WarningLog("form") as log:
        models = {name: Model(name, table, distance, settings, log) for name in "1AC"}
    # Absolute agreement and consistency share one analysis of variance.
    tests = {"1": models["1"].f_test(), **dict.fromkeys("AC", models["C"].f_test())}
    rows = [
        {
            "form": f"{name},{size}",
            **model.interval(size == "k"),
            **tests[name]._asdict(),
            **model.errors(size == "k"),
        }
        for size in "1k"
        for name, model in models.items()
    ]
    title = f"Intraclass correlations{settings.caption} for {settings.which} raters"
    if rater_effects == "auto":
        title += "; the A forms allow for raters' biases"
    if not table.are_independent_and_equal:
        title += "\nF is not defined for clustered or weighted items"
    elif any(test.f != test.f for test in tests.values()):
        title += "\nF is not defined where the ratings leave no estimate of error"
    report = IccReport(columns_of(rows), ["form"], title)
    items, raters, error, _ = models["A"].variances
    report.variances = {"item": items, "rater": raters, "error": error}
    return report


def _measured(data: Table) -> tuple[Ratings, Quadratic] | None:
    """A complete table of continuous values, for which F intervals need no scale."""
    found = read_measurements(data, None)
    if found is None or not np.ptp(found.matrix, axis=1).min() > 0:
        return None
    if not np.isfinite(unit := float(np.ptp(found.matrix))):
        return None
    values = Measurements(
        np.ascontiguousarray(found.matrix - found.matrix[0, 0]) / unit
    )
    return Ratings(values, Scale(np.arange(0)), range(found.n_raters)), Measured(unit)
