"""The one way from a task's arguments to ratings that are ready for arithmetic."""

from typing import Literal, TypeAlias, get_args

from sk_agreement._common import check_choice
from sk_agreement._data.patterns import tally
from sk_agreement._data.ratings import Layout, Ratings, Table
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._input.answers import join
from sk_agreement._input.factorize import Factors
from sk_agreement._input.forecasts import read_forecasts
from sk_agreement._input.indicators import lists_spans, one_per_cell, tags_of
from sk_agreement._input.item_data import with_item_data
from sk_agreement._input.models import is_one_label_each, read_each
from sk_agreement._input.predictions import (
    Predictions,
    as_second_rater,
    with_predictions,
)
from sk_agreement._input.reading import (
    is_pair,
    read_pair,
    read_panel,
    read_raters,
)
from sk_agreement._input.scale_rules import on_final_scale
from sk_agreement._input.shapes import native
from sk_agreement._types import Missing, PerItem, Raw

Merge: TypeAlias = Literal["never", "for an interval", "for a score"]


def prepare(
    data: Table,
    use: ScaleUse,
    name: str = "y1",
    *,
    y2: PerItem | None = None,
    missing: Missing | None = None,
    predictions: Predictions | None = None,
    sample_weight: PerItem | None = None,
    groups: PerItem | None = None,
    by: PerItem | None = None,
    merge: Merge = "never",
) -> Ratings:
    """Aligned, weighted ratings on their final scale, with every rule applied.

    `name` is what errors call `data`. Beside it may stand `y2`, a second rater or a
    prediction with its option `missing`, or else the `predictions` of models. `merge`
    says when identical items may become one row.
    """
    if predictions is not None:
        missing = predictions.missing
    if missing is not None:
        check_choice("missing", missing, get_args(Missing))
    if missing == "worst" and y2 is not None:
        # Even beside one rater, y2 is then a prediction.
        predictions = Predictions({"y2": y2}, missing)
    ratings, answers = _read(data, y2, predictions, use, name)
    ratings = with_item_data(ratings, sample_weight, groups, by)
    if (counting := ratings.rows_that_count()) is not None:
        ratings = ratings.take(counting)
        answers = {model: own.take(counting) for model, own in answers.items()}
    merges = _may_merge(ratings, merge)
    if answers:
        asked = predictions or Predictions({}, missing)
        ratings = with_predictions(ratings, answers, asked, use, name)
        if asked.fold and len(ratings.raters or ()) == 1 and not use.probabilities:
            ratings = as_second_rater(ratings)
        return tally(ratings) if merges else ratings
    # The rules look at every rating, so they are far cheaper on merged rows.
    merged = tally(ratings) if merges else ratings
    final = on_final_scale(merged, use, name)
    # Without its unused labels the scale may have become small enough to merge on.
    shrank = merged is ratings and final.scale.size < ratings.scale.size
    return tally(final) if merges and shrank else final


def read_batch(y1: Table, y2: PerItem | None, labels: Scale | None) -> Ratings:
    """Part of a stream. Rules that judge the whole input wait until it is scored."""
    batch, answers = _read(y1, y2, None, ScaleUse(labels), "y1")
    if answers:
        raise ValueError(
            "update_many takes one table or two label arrays, but got a panel and "
            "predictions. Add the predictions to the table as another column."
        )
    counting = batch.rows_that_count()
    return batch if counting is None else batch.take(counting)


def _read(
    data: Raw, y2: Raw, predictions: Predictions | None, use: ScaleUse, name: str
) -> tuple[Ratings, dict[str, Factors]]:
    """The encoded ratings, and any models' answers in the order of their items."""
    if y2 is None and predictions is None:
        return read_raters(data, use, name), {}
    data, y2 = native(data), native(y2)
    if use.probabilities:
        predictions = predictions or Predictions({"y2": y2})
    if predictions is None and is_pair(data, y2):
        return read_pair(data, y2, use), {}
    asked = predictions or Predictions({"y2": y2})
    if use.sets and any(map(lists_spans, asked.arguments.values())):
        arguments = {model: one_per_cell(own) for model, own in asked.arguments.items()}
        data, asked = one_per_cell(data), asked._replace(arguments=arguments)
    first = next(iter(asked.arguments.values()))
    if use.sets and getattr(first, "shape", ())[1:] == (1,):
        use = use._replace(sets=False)  # One column holds labels, not indicators.
    rows_are_sets = use.sets and not is_one_label_each(first)
    panel = read_panel(data, use, name, rows_are_sets)
    if rows_are_sets:
        use = use._replace(tags=tags_of(data, panel, name))
    if panel.raters is not None and len(panel.raters) < asked.fewest_ratings:
        raise ValueError(
            f"{name} has one column, so there is no human agreement to compare with. "
            "To rank models against gold labels, use compare_models."
        )
    if asked.fold:
        panel = asked.fold.check(panel, use, name)
    if use.probabilities:
        return read_forecasts(panel, asked, use, name)
    panel, answers = read_each(panel, asked.arguments, use)
    if predictions is None and len(panel.raters or ()) == 1:
        pair = as_second_rater(join(panel, [answers["y2"]], use, "y1 with y2"))
        return pair._replace(layout=Layout.RATERS), {}
    return panel, answers


def _may_merge(ratings: Ratings, merge: Merge) -> bool:
    if merge == "never" or ratings.cluster is not None or ratings.by is not None:
        return False
    return merge == "for a score" or ratings.sample_weight is None
