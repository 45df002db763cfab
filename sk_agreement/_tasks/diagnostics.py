"""Find the labels and the items on which raters disagree."""

import numpy as np
from scipy import sparse

from sk_agreement._coefficients.base import Needs
from sk_agreement._coefficients.confusion import most_confused
from sk_agreement._coefficients.kappa import PercentAgreement
from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.scoring import usable
from sk_agreement._coefficients.specific import of_each_element
from sk_agreement._coefficients.weights import membership
from sk_agreement._data.consensus import plurality
from sk_agreement._data.indexing import lookup
from sk_agreement._data.patterns import collapse
from sk_agreement._data.ratings import Table
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._inference.estimates import check_rater_effects, estimate_ratings
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.encoding import declare
from sk_agreement._input.prepare import prepare
from sk_agreement._results.table import AgreementTable, estimate_columns
from sk_agreement._tasks.registry import resolve
from sk_agreement._types import (
    Method,
    MetricLike,
    Missing,
    PerItem,
    RaterEffects,
    Seed,
    Values,
    Weights,
)

_YES_OR_NO = Scale(np.array(["another label", "this label"], object), "text")


def label_agreement(
    metric: MetricLike,
    ratings: Table,
    y2: PerItem | None = None,
    *,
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
    """Agreement on each label against all the rest.

    Where ratings are sets, the rows are their elements, each chosen or not.

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, or a `partial` of one.
    ratings : array-like of shape (n_items, n_raters), dataframe or RaterMatrix
        The ratings, with None or NaN for a gap.
    y2 : array-like of shape (n_items,), optional
        A prediction to score against the panel, or beside one array a second rater.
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
        With the columns `label`, `score`, `ci_lower`, `ci_upper`,
        `specific_agreement` (for two raters, the label's F1), `prevalence` (the
        label's share of the ratings) and `confused_with` (what other raters most
        often chose in its place, or None).

    Examples
    --------
    >>> ratings = [["cat", "cat"], ["dog", "dog"], ["dog", "fox"], ["fox", "fox"]] * 5
    >>> table = label_agreement("cohen", ratings)
    >>> round(table["dog"]["score"], 2), table["dog"]["confused_with"]
    (0.5, 'fox')
    """
    chosen = resolve(metric, options)
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress, rater_effects
    )
    use = ScaleUse(chosen.labels, categories=True, sets=chosen.use.sets)
    distance = chosen.coefficient.binary_distance(1)
    table = prepare(
        ratings,
        use,
        "ratings",
        y2=y2,
        missing=missing,
        sample_weight=sample_weight,
        groups=groups,
    )
    coefficient, scale = chosen.coefficient, table.scale
    if scale.kind == "set":
        labels, member = membership(scale)
        member = sparse.csr_array(member)
    else:
        labels, member = (
            scale.labels.tolist(),
            sparse.eye_array(scale.size, format="csr"),
        )
    totals = table.codes.label_totals(scale.size, table.row_weights)
    rivals = most_confused(
        table.keep(table.codes.sizes + len(table.predictions) > 1), member
    )

    used = usable(coefficient, table)
    check_rater_effects(used, settings)
    if used.n_rows and used.sample_weight is None and used.cluster is None:
        # Each label takes a pass over the rows, so make them few.
        used = collapse(
            used,
            by_rater=coefficient.needs is not Needs.COUNTS or rater_effects == "random",
        )
    by_label, estimates = member.tocsc(), []
    with WarningLog("label") as log:
        for at in settings.steps(range(len(labels)), "label"):
            has_it = by_label[:, [at]].toarray().ravel().astype(np.intp)
            binary = used.recode(has_it, _YES_OR_NO)
            estimates.append(
                estimate_ratings(
                    chosen, binary, settings, log, labels[at], distance=distance
                )
            )
    columns = {
        "label": labels,
        **estimate_columns(estimates, "score", "ci_lower", "ci_upper"),
        "specific_agreement": of_each_element(table, member).tolist(),
        "prevalence": (totals @ member / (totals.sum() or 1)).tolist(),
        "confused_with": [None if at < 0 else labels[at] for at in rivals],
    }
    title = f"{coefficient.full_name} of each label against the rest{settings.caption}"
    title += f" for {settings.which} raters"
    return AgreementTable(columns, ["label"], title)


def item_agreement(
    ratings: Table, *, weights: Weights = None, labels: Values | None = None
) -> AgreementTable:
    """The share of each item's pairs of ratings that agree.

    Parameters
    ----------
    ratings : array-like of shape (n_items, n_raters), dataframe or RaterMatrix
        The ratings, with None or NaN for a gap.
    weights : str, array-like of shape (n_labels, n_labels) or callable, optional
        Partial credit for near misses: a name such as "linear" or "quadratic", a
        matrix of agreement weights, or a function for the distance of two labels.
    labels : array-like, optional
        The scale, from lowest to highest. Other ratings count as missing, with a
        warning. By default a categorical's categories, else the labels seen.

    Returns
    -------
    AgreementTable
        With the columns `item`, `agreement` (NaN with fewer than two ratings),
        `n_ratings` and `consensus` (the majority; ties take the scale's first label).

    Examples
    --------
    >>> item_agreement([["a", "a", "a"], ["a", "b", "b"], ["c", None, None]])
    Agreement on each item
    item  agreement  n_ratings  consensus
       0      1.000          3  a
       1      0.333          3  b
       2        nan          1  c
    """
    coefficient = PercentAgreement(weights)
    table = prepare(ratings, Metric(coefficient, declare(labels)).use, "ratings")
    table.require_item_order("item_agreement")
    sizes, agreement = table.codes.sizes, np.full(table.n_rows, np.nan)
    if table.scale.size:
        distance = coefficient.distance(table.scale)
        apart = distance.within_items(table.codes) / distance.largest
        agreement = np.where(sizes > 1, 1 - apart, np.nan)
    winners = plurality(table.codes.label_counts(table.scale.size))
    columns = {
        "item": list(table.item_ids),
        "agreement": agreement.tolist(),
        "n_ratings": sizes.astype(np.int64).tolist(),
        "consensus": lookup(table.scale.labels.astype(object), winners, None).tolist(),
    }
    title = "Agreement on each item"
    return AgreementTable(columns, ["item"], title, main_column="agreement")
