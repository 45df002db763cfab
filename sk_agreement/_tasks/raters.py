"""Each rater's agreement with the others."""

from sk_agreement._data.consensus import rater_biases
from sk_agreement._data.ratings import FEWEST_LEVELS, Table
from sk_agreement._inference.left_out import each_against_others
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.prepare import prepare
from sk_agreement._results.table import AgreementTable, estimate_columns
from sk_agreement._tasks.registry import resolve
from sk_agreement._types import Method, MetricLike, PerItem, RaterEffects, Seed


def rater_agreement(
    metric: MetricLike,
    ratings: Table,
    *,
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
    """Each rater against the others, as a prediction against a panel.

    Rows keep the raters' order, because the lowest score is often just the smallest
    sample. To find raters who are clearly weak, sort by `ci_upper`.

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, or a `partial` of one.
    ratings : array-like of shape (n_items, n_raters), dataframe or RaterMatrix
        The ratings, with None or NaN for a gap.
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
        With the columns `rater`, `score`, `ci_lower`, `ci_upper` and `n_items`, the
        items that someone else rated too. A rater with fewer than two gets NaN. On a
        numeric scale, `bias` is the rater's mean difference from the others.

    Examples
    --------
    >>> ratings = {"A": [0, 1] * 10, "B": [0, 1] * 10, "C": [0, 1, 1, 0] * 5}
    >>> rater_agreement("percent_agreement", ratings).to_dict()
    {'A': 0.75, 'B': 0.75, 'C': 0.5}
    """
    chosen = resolve(metric, options)
    chosen.coefficient.check_panel()
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress, rater_effects
    )
    table = prepare(
        ratings, chosen.use, "ratings", sample_weight=sample_weight, groups=groups
    )
    names = list(table.rater_ids("rater_agreement"))
    table = table.keep(table.codes.sizes > 1)
    if rater_effects == "random" and len(names) <= FEWEST_LEVELS:
        raise ValueError(
            f"rater_effects='random' needs {FEWEST_LEVELS} other raters for each, but "
            f"there are only {len(names)} in all. Use 'fixed'."
        )
    with WarningLog("rater") as log:
        estimates = list(each_against_others(chosen, table, settings, log))
    columns = {
        "rater": names,
        **estimate_columns(estimates, "score", "ci_lower", "ci_upper", "n_items"),
    }
    if table.scale.kind == "number":
        columns["bias"] = rater_biases(table).tolist()
    others = "new raters" if rater_effects == "random" else "the others"
    title = f"{chosen.coefficient.full_name} of each rater against {others}"
    return AgreementTable(columns, ["rater"], title + settings.caption)
