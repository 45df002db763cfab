"""The agreement of each pair of raters."""

import numpy as np

from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.scoring import NO_DENOMINATOR
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._inference.estimates import replace_undefined
from sk_agreement._inference.pairwise import score_each_pair
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.prepare import prepare
from sk_agreement._results.table import AgreementTable
from sk_agreement._tasks.registry import resolve
from sk_agreement._types import MetricLike, PerItem


def pairwise_agreement(
    metric: MetricLike,
    ratings: Table,
    *,
    sample_weight: PerItem | None = None,
    **options: object,
) -> AgreementTable:
    """The coefficient of each pair of raters, on the items that both rated.

    All pairs share the whole table's scale. A pair without a shared item has no row.

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, or a `partial` of one.
    ratings : array-like of shape (n_items, n_raters), dataframe or RaterMatrix
        The ratings, with None or NaN for a gap.
    sample_weight : array-like of shape (n_items,), optional
        The relative importance of each item. Only the ratios matter.
    **options
        Options of the metric, such as `weights`, `level` or `labels`.

    Returns
    -------
    AgreementTable
        With the columns `rater_a`, `rater_b`, `score` and `n_items`.

    Examples
    --------
    >>> ratings = {"A": [1, 1, 2, 2], "B": [1, 1, 2, 2], "C": [1, 2, 2, None]}
    >>> pairwise_agreement("cohen", ratings)
    Cohen's kappa of each pair of raters
    rater_a  rater_b  score  n_items
    A        B        1.000        4
    A        C        0.400        3
    B        C        0.400        3
    """
    chosen = resolve(metric, options)
    return table_of_pairs(chosen, prepare_pairs(chosen, ratings, sample_weight))


def prepare_pairs(
    chosen: Metric, ratings: Table, sample_weight: PerItem | None
) -> Ratings:
    return prepare(
        ratings, chosen.use, "ratings", sample_weight=sample_weight, merge="for a score"
    )


def table_of_pairs(chosen: Metric, table: Ratings) -> AgreementTable:
    coefficient, names = chosen.coefficient, table.rater_ids("pairwise_agreement")
    pairs, scores, n_items = score_each_pair(coefficient, table)
    first, second = ([names[at] for at in side] for side in pairs.T.tolist())
    with WarningLog("the pair") as log:
        for pair in np.flatnonzero(np.isnan(scores)).tolist():
            names_of_pair = first[pair], second[pair]
            scores[pair] = replace_undefined(chosen, NO_DENOMINATOR, log, names_of_pair)
    columns = {
        "rater_a": first,
        "rater_b": second,
        "score": scores.tolist(),
        "n_items": n_items.tolist(),
    }
    title = f"{coefficient.full_name} of each pair of raters"
    return AgreementTable(columns, ["rater_a", "rater_b"], title)
