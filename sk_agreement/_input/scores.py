"""True classes, and a regressor's scores to cut into them."""

from collections.abc import Mapping

import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._data.scale import ScaleUse
from sk_agreement._input.alignment import align
from sk_agreement._input.item_data import as_amounts, with_item_data
from sk_agreement._input.reading import read_panel
from sk_agreement._input.scale_rules import on_final_scale, refuse_fractions
from sk_agreement._input.shapes import dimensions, native
from sk_agreement._types import Array, PerItem, Raw


def prepare_classes(
    y_true: Table, use: ScaleUse, name: str, sample_weight: PerItem | None
) -> Ratings:
    """True labels on an ordered scale, with every row kept."""
    truth = on_final_scale(read_panel(y_true, use, name), use, name)
    # Half marks are classes, but values that hardly repeat are not.
    repeat = np.count_nonzero(truth.label_totals() > 1) >= truth.scale.size / 2
    if truth.scale.kind == "number" and not (truth.scale.is_fixed or repeat):
        refuse_fractions(truth.scale.labels)
    truth = with_item_data(truth, sample_weight, None, None)
    scale = truth.scale
    if scale.size == 2:  # Either order serves; scikit-learn's is the sorted one.
        scale = scale._replace(ordered=True)
    scale.values("Cutting scores into classes")
    seen = truth.label_totals(truth.row_weights) > 0
    if np.count_nonzero(seen) < 2:
        raise ValueError(
            f"{name} has only one class or none ({listed(scale.labels[seen])}), so no "
            "cut is better than another. Pass items of at least two."
        )
    return truth._replace(scale=scale)


def with_scores(truth: Ratings, y_score: Raw, name: str) -> tuple[Ratings, Array]:
    """The rows that count, and a finite score for each."""
    y_score = native(y_score)
    if not (dimensions(y_score) or isinstance(y_score, Mapping)):
        raise ValueError(
            f"{name} must hold one number per item, but got {shown(y_score)}."
        )
    data, rows = align(y_score, truth, name)
    scores = as_amounts(data, name)
    if scores.size != len(scores):
        raise ValueError(
            f"{name} must hold one number per item, but has the shape {scores.shape}. "
            "For probabilities, pass the expected label: y_proba @ classes."
        )
    scores = scores.ravel() if rows is None else np.append(scores, np.nan)[rows]
    counted = (truth.codes.sizes > 0) & (truth.row_weights > 0)
    if not np.isfinite(scores[counted]).all():
        raise ValueError(
            f"{name} must be finite, but holds "
            f"{listed(np.unique(scores[~np.isfinite(scores)]))}. Give every item a "
            "score, or leave those items out."
        )
    return truth.keep(counted), scores[counted]
