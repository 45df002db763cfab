"""Find the labels and the items on which raters disagree."""

from typing import Any

import numpy as np
from scipy import sparse

from sk_agreement._coefficients.base import Needs
from sk_agreement._coefficients.distances import Quadratic
from sk_agreement._coefficients.kappa import PercentAgreement
from sk_agreement._coefficients.pairs import pooled_pairs
from sk_agreement._coefficients.scoring import usable
from sk_agreement._coefficients.weights import membership
from sk_agreement._common import Seed
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._ratings.alignment import with_item_data
from sk_agreement._ratings.consensus import plurality
from sk_agreement._ratings.factorize import Origin
from sk_agreement._ratings.indexing import lookup
from sk_agreement._ratings.patterns import collapse
from sk_agreement._ratings.ratings import Ratings
from sk_agreement._ratings.reading import read_ratings
from sk_agreement._ratings.scale import Scale, declare
from sk_agreement._ratings.settling import settle_scale
from sk_agreement._tasks import docs
from sk_agreement._tasks.evaluation import estimate_ratings
from sk_agreement._tasks.registry import MetricLike, resolve
from sk_agreement._tasks.table import AgreementTable, estimate_columns

_YES_OR_NO = Scale(
    np.array(["another label", "this label"], object), "text", origin=Origin.DECLARED
)


@docs.shared
def label_agreement(
    metric: MetricLike,
    ratings: Any,
    *,
    method: str = "auto",
    groups: Any = None,
    sample_weight: Any = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
    **options: Any,
) -> AgreementTable:
    """Agreement on each label against all the rest.

    Where ratings are sets, the rows are their elements, each chosen or not.

    Parameters
    ----------
    {metric}
    {table}
    {method}
    {design}
    {resampling}
    {options}

    Returns
    -------
    AgreementTable
        With the columns `label`, `score`, `ci_lower`, `ci_upper`, `prevalence` (the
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
        method, confidence_level, n_resamples, random_state, progress
    )
    table = read_ratings(ratings, None, chosen.labels, "ratings")
    table = with_item_data(table, sample_weight, groups).weighted_rows()
    table = settle_scale(table, chosen.labels, unweighted=True)
    coefficient, scale = chosen.coefficient, table.scale
    if scale.kind == "set":
        labels, member = membership(scale)
        member = sparse.csr_array(member)
    else:
        labels, member = (
            scale.labels.tolist(),
            sparse.eye_array(scale.size, format="csr"),
        )
    totals = table.label_totals(table.mass)
    rivals = _most_confused(table.keep(table.codes.sizes > 1), member)

    used = usable(coefficient, table)
    if used.n_rows and used.weight is None and used.group is None:
        # Each label takes a pass over the rows, so make them few.
        used = collapse(used, by_rater=coefficient.needs is not Needs.COUNTS)
    by_label, distance, estimates = member.tocsc(), Quadratic(np.arange(2)), []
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
        "prevalence": (totals @ member / (totals.sum() or 1)).tolist(),
        "confused_with": [None if at < 0 else labels[at] for at in rivals],
    }
    title = f"{coefficient.title} of each label against the rest{settings.caption}"
    return AgreementTable(columns, ["label"], title)


def _most_confused(table: Ratings, member: Any) -> list[int]:
    """For each label, the one most often given instead to the same item, or -1."""
    if not table.n_rows:
        return [-1] * member.shape[1]
    patterns = collapse(table, by_rater=False)
    pairs, shares = pooled_pairs(patterns.codes, table.scale.size)
    weights = shares @ (patterns.mass * patterns.codes.sizes)
    first, second = (member[codes] for codes in pairs.columns)
    both = first * second
    confusion = ((first - both) * weights[:, None]).T @ (second - both)
    confusion = sparse.csr_array(confusion)
    confusion.sum_duplicates()
    rival = np.where(confusion.sum(axis=1) > 0, np.ravel(confusion.argmax(axis=1)), -1)
    return list(rival.tolist())


@docs.shared
def item_agreement(
    ratings: Any, *, weights: Any = None, labels: Any = None
) -> AgreementTable:
    """The share of each item's pairs of ratings that agree.

    Parameters
    ----------
    {table}
    {weights}
    {labels}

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
    coefficient, scale = PercentAgreement(weights), declare(labels)
    table = read_ratings(ratings, None, scale, "ratings")
    table.require_item_order("item_agreement")
    table = settle_scale(table, scale, unweighted=weights is None)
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
