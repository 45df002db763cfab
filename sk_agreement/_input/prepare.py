"""The one way from a task's arguments to ratings that are ready for arithmetic."""

from typing import Literal, TypeAlias

from sk_agreement._data.patterns import tally
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._input.item_data import with_item_data
from sk_agreement._input.predictions import (
    Predictions,
    read_predictions,
    with_complete_predictions,
)
from sk_agreement._input.reading import read_ratings
from sk_agreement._input.scale_rules import on_final_scale
from sk_agreement._types import PerItem

Merge: TypeAlias = Literal["never", "for an interval", "for a score"]


def prepare(
    data: Table,
    use: ScaleUse,
    name: str = "y1",
    *,
    y2: PerItem | None = None,
    predictions: Predictions | None = None,
    sample_weight: PerItem | None = None,
    groups: PerItem | None = None,
    by: PerItem | None = None,
    merge: Merge = "never",
) -> Ratings:
    """Aligned, weighted ratings on their final scale, with every rule applied.

    `name` is what errors call `data`. Beside it may stand `y2`, as a second rater or
    a prediction, or the `predictions` of models. `merge` says when identical items
    may become one row.
    """
    if predictions is None:
        ratings = read_ratings(data, y2, use.labels, name)
    else:
        ratings, answers = read_predictions(data, predictions, use.labels, name)
    ratings = with_item_data(ratings, sample_weight, groups, by)
    if predictions is not None:
        return with_complete_predictions(ratings, answers, predictions, use)
    ratings = ratings.without_zero_weights()
    if not _may_merge(ratings, merge):
        return on_final_scale(ratings, use.labels, use.categories)
    merged = tally(ratings)
    final = on_final_scale(merged, use.labels, use.categories)
    # Without its unused labels the scale may have become small enough to merge on.
    return (
        tally(final)
        if merged is ratings and final.scale.size < ratings.scale.size
        else final
    )


def _may_merge(ratings: Ratings, merge: Merge) -> bool:
    if merge == "never" or ratings.cluster is not None or ratings.by is not None:
        return False
    return merge == "for a score" or ratings.sample_weight is None


def read_batch(y1: Table, y2: PerItem | None, labels: Scale | None) -> Ratings:
    """Part of a stream. Rules that judge the whole input wait until it is scored."""
    return read_ratings(y1, y2, labels).without_zero_weights()
