"""How far two methods of measurement differ, in their own units."""

from typing import Literal

from sk_agreement._coefficients.differences import LowerLimit
from sk_agreement._coefficients.scoring import usable
from sk_agreement._common import check_between, listed
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._inference.bland_altman import bias_and_limits
from sk_agreement._inference.estimates import check_rater_effects
from sk_agreement._inference.settings import BOOTSTRAP_METHODS, Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.prepare import prepare
from sk_agreement._results.formatting import full_text
from sk_agreement._results.table import AgreementTable, estimate_columns
from sk_agreement._types import Array, Id, Method, PerItem, RaterEffects, Seed


class Limits(AgreementTable):
    """The table, with what a plot needs: methods x items, and the methods' names."""

    measurements: Array
    methods: tuple[Id, Id]


def limits_of_agreement(
    y1: Table,
    y2: PerItem | None = None,
    *,
    coverage: float = 0.95,
    method: Method | Literal["analytic"] = "auto",
    groups: PerItem | None = None,
    rater_effects: RaterEffects = "auto",
    sample_weight: PerItem | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
) -> Limits:
    """Bland and Altman's bias and limits: the mean of y1 - y2, and z deviations off it.

    It uses the items that both methods measured. For repeated measurements, give each
    pair a row and pass the subjects as `groups`.

    Parameters
    ----------
    y1 : array-like of shape (n_items,) or (n_items, n_raters)
        One rater's labels, or a table in any container. None and NaN are gaps.
    y2 : array-like of shape (n_items,), optional
        The second rater's labels or, beside a table, a prediction.
    coverage : float
        The share of differences that should lie between the limits.
    method : {"auto", "analytic", "bayesian", "studentized", "percentile", "bca"}
        "auto" takes, on each side, the further of the studentized bootstrap and the
        interval for normal differences.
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
    AgreementTable
        The rows "bias", "lower" and "upper", each an `Estimate`.

    References
    ----------
    Bland and Altman (1986), The Lancet 327(8476), 307-310.

    Examples
    --------
    >>> table = limits_of_agreement([10, 12, 15, 20, 22], [11, 12, 13, 19, 24])
    >>> [round(table[row].score, 1) for row in ("lower", "upper")]
    [-3.1, 3.1]
    """
    check_between("coverage", coverage, 0, 1, 0.95)
    settings = Settings.checked(
        method,
        confidence_level,
        n_resamples,
        random_state,
        progress,
        rater_effects,
        (*BOOTSTRAP_METHODS, "analytic"),
    )
    pairs, values = _measured_pairs(y1, y2, sample_weight, groups)
    check_rater_effects(pairs, settings)
    with WarningLog() as log:
        estimates = bias_and_limits(pairs, values, coverage, settings, log)
    columns = {
        "statistic": ["bias", "lower", "upper"],
        **estimate_columns(estimates, "score", "ci_lower", "ci_upper", "n_items"),
    }
    first, second = pairs.rater_ids("limits_of_agreement")
    names = f"{full_text(first)} - {full_text(second)}"
    title = f"{100 * coverage:g}% limits of agreement of {names}{settings.caption}"
    table = Limits(columns, ["statistic"], title, estimates=estimates)
    table.measurements, table.methods = values, (first, second)
    return table


def _measured_pairs(
    y1: Table, y2: PerItem | None, sample_weight: PerItem | None, groups: PerItem | None
) -> tuple[Ratings, Array]:
    """The complete pairs, and their values as methods x rows."""
    limit = LowerLimit()
    ratings = prepare(
        y1, limit.use(None), y2=y2, sample_weight=sample_weight, groups=groups
    )
    if ratings.predictions:
        raise ValueError(
            "limits_of_agreement compares two methods, but y1 is a table beside y2. "
            "Pass one of its columns, or their mean."
        )
    if ratings.scale.kind != "number":
        raise ValueError(
            "limits_of_agreement needs measurements, but got "
            f"{listed(ratings.scale.labels, 3)}. Convert numerals that are stored as "
            "text with pd.to_numeric; for categories use a kappa."
        )
    pairs = usable(limit, ratings)
    if not pairs.n_rows:
        raise ValueError(
            "y1 and y2 have no item in common. Measure some items by both methods."
        )
    return pairs, pairs.scale.labels.astype(float)[pairs.codes.grid().matrix]
