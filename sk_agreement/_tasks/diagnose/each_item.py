"""Find the items on which raters disagree."""

from __future__ import annotations

import numpy as np

from sk_agreement._coefficients.base import Metric
from sk_agreement._coefficients.formulas.kappa import PercentAgreement
from sk_agreement._data.consensus import plurality
from sk_agreement._data.indexing import lookup
from sk_agreement._data.ratings import Table
from sk_agreement._input.prepare.pipeline import prepare
from sk_agreement._input.read.encode import declare
from sk_agreement._results.table import AgreementTable
from sk_agreement._types import Values, Weights


def item_agreement(
    ratings: Table, *, weights: Weights = None, labels: Values | None = None
) -> AgreementTable:
    """The share of each item's pairs of ratings that agree.

    Read more in "Diagnosing disagreement" (docs/diagnosing.md).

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

    See Also
    --------
    label_agreement : Agreement on each label.
    rater_agreement : Each rater against the others.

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
