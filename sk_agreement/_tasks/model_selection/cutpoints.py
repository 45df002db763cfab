"""Turn a regressor's scores into ordered classes."""

from __future__ import annotations

import numpy as np

from sk_agreement._coefficients.formulas.rater_kappas import Cohen
from sk_agreement._common import listed, shown
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._data.scale import ScaleUse
from sk_agreement._input.checks.numbers import fractions_among, not_categories
from sk_agreement._input.prepare.final_scale import on_final_scale
from sk_agreement._input.prepare.models import is_one_label_each
from sk_agreement._input.prepare.per_item import pair_and_select
from sk_agreement._input.read.columns import Column
from sk_agreement._input.read.encode import Declared, declare
from sk_agreement._input.read.native import dimensions, native
from sk_agreement._input.read.tables import read_panel
from sk_agreement._tasks.model_selection.thresholds import best_cutpoints
from sk_agreement._types import Array, PerItem, Values, Weights


def optimal_cutpoints(
    y_true: Table,
    y_score: PerItem,
    *,
    weights: Weights = "quadratic",
    labels: Values | None = None,
    sample_weight: PerItem | None = None,
) -> Array:
    """The thresholds on a score that give the highest Cohen's kappa. They are exact.

    ``np.digitize(y_score, cutpoints)`` is each item's position among the labels. A
    class that is best never predicted gets no room between its thresholds. Fit them
    on predictions that the model was not trained on, and score on yet other items.

    Read more in "Cross-validation" (docs/cross-validation.md).

    Parameters
    ----------
    y_true : array-like of shape (n_items,) or (n_items, n_raters)
        The true labels, or a panel of annotators.
    y_score : array-like of shape (n_items,)
        Scores that rise along the scale, in any unit.
    weights : str, array-like of shape (n_labels, n_labels) or callable, optional
        Partial credit for near misses: a name such as "linear" or "quadratic", a
        matrix of agreement weights, or a function for the distance of two labels.
    labels : array-like, optional
        The scale, from lowest to highest. Other ratings count as missing, with a
        warning. By default a categorical's categories, else the labels seen.
    sample_weight : array-like of shape (n_items,), optional
        How much each item matters. Doubling all the weights changes nothing.

    Returns
    -------
    ndarray of shape (n_labels - 1,)
        The thresholds between neighbouring labels, from lowest to highest.

    See Also
    --------
    TunedCutpointsClassifierCV : A classifier that learns its thresholds.

    Examples
    --------
    >>> optimal_cutpoints([1, 1, 2, 2, 3], [1.5, 1.75, 2.25, 2.5, 3.0])
    array([2.  , 2.75])
    """
    kappa = Cohen(weights)
    use = kappa.use(declare(labels))
    truth = read_panel(y_true, Declared(use.labels), "y_true")
    truth, column = read_classes(truth, "y_true", use, y_score, sample_weight)
    rated = truth.codes.sizes > 0
    scores = finite_scores(column.numbers()[rated], "y_score")
    return best_cutpoints(
        truth.keep(rated), scores, kappa.distance(truth.scale).table()
    )


def read_classes(
    truth: Ratings,
    name: str,
    use: ScaleUse,
    y_score: PerItem,
    sample_weight: PerItem | None,
) -> tuple[Ratings, Column]:
    """The true labels of some weight on an ordered scale, and their scores."""
    if dimensions(y_score := native(y_score)) == 2 and not is_one_label_each(y_score):
        raise ValueError(
            f"y_score must hold one number per item, but got {shown(y_score)}. For "
            "probabilities, pass the expected label: y_proba @ classes."
        )
    truth, columns = pair_and_select(truth, {"y_score": y_score}, sample_weight)
    truth = on_final_scale(truth, use, name)
    scale = truth.scale
    are_classes = (
        scale.kind != "number" or scale.is_fixed or are_grades(truth.label_totals())
    )
    if not are_classes and len(fractions := fractions_among(scale.labels)):
        raise not_categories(fractions)
    if scale.size == 2:  # Either order serves; scikit-learn's is the sorted one.
        scale = scale._replace(ordered=True)
    scale.require_order("Cutting scores into classes")
    seen = truth.label_totals() > 0
    if np.count_nonzero(seen) < 2:
        raise ValueError(
            f"{name} has only one class or none ({listed(scale.labels[seen])}), so no "
            "cut is better than another. Pass items of at least two."
        )
    return truth._replace(scale=scale), columns["y_score"]


def are_grades(counts: Array) -> bool:
    """Half marks are classes, but values that hardly repeat are not."""
    return bool(2 * np.count_nonzero(counts > 1) >= len(counts))


def finite_scores(scores: Array, name: str) -> Array:
    if not np.isfinite(scores).all():
        raise ValueError(
            f"{name} must be finite, but holds "
            f"{listed(np.unique(scores[~np.isfinite(scores)]))}. Give every item a "
            "score, or leave those items out."
        )
    return scores
