"""One policy for missing predictions. No model may skip an item unnoticed."""

from collections.abc import Collection, Sequence
from typing import cast

import numpy as np

from sk_agreement._common import listed, plural, shown
from sk_agreement._data.ratings import Model, Ratings
from sk_agreement._data.scale import Beside, ScaleUse
from sk_agreement._input.prepare.answers import decode_labels
from sk_agreement._input.prepare.as_given import keep_as_given
from sk_agreement._input.prepare.models import Predictions
from sk_agreement._input.prepare.probabilities import decode_probabilities
from sk_agreement._input.read.columns import Column
from sk_agreement._input.read.encode import refuse_strays
from sk_agreement._input.read.wide import lists_every_label
from sk_agreement._types import Array, Id, Label, Missing

# From the panel and the answers: both on the final scale, with -1 for no answer, and
# each model's labels that are off that scale.
_DECODERS = {
    Beside.RATER: decode_labels,
    Beside.PREDICTION: decode_labels,
    Beside.PROBABILITIES: decode_probabilities,
    Beside.ANYTHING: keep_as_given,
}


def place(
    panel: Ratings,
    answers: Sequence[Column],
    asked: Predictions,
    use: ScaleUse,
    name: str,
) -> Ratings:
    """The items with enough ratings, and their predictions, on the final scale.

    Under missing="worst" a refusal stays -1, since its label depends on the metric.
    """
    if use.beside is Beside.ANYTHING and asked.missing == "worst":
        raise ValueError(
            "missing must be 'auto', 'raise' or 'drop' for a function of your own, "
            "which has no scale with a worst label, but got 'worst'."
        )
    wanted = panel.codes.sizes >= asked.fewest_ratings
    if not wanted.all():
        # Predictions of items that do not count must not stretch the scale.
        rows = np.where(wanted, np.arange(panel.n_rows), -1)
        answers = [column.take(rows) for column in answers]
    if asked.missing in ("drop", "worst") and _lists_every_true_label(use, panel):
        use = use._replace(labels=use.classes)
    placed = _DECODERS[use.beside](panel, answers, asked, use, name)
    ratings, kept, models = placed.ratings, wanted.copy(), []
    for at, column in enumerate(answers):
        skipped = wanted & (ratings.predictions[at] < 0)
        strays = placed.off_scale[at] if placed.off_scale else ()
        if asked.are_gold:
            refuse_strays(strays, ratings.scale.labels, column.name)
        if asked.missing == "drop":
            kept &= ~skipped
        elif asked.missing != "worst" and skipped.any():
            raise _skipped_items(column.name, skipped, strays, ratings, asked, use)
        models.append(
            Model(
                asked.names[at] if asked.names else column.name,
                _share_answered(ratings, wanted, skipped),
                placed.as_given[at] if placed.as_given else None,
            )
        )
    return ratings._replace(models=models).keep(kept)


def _lists_every_true_label(use: ScaleUse, panel: Ratings) -> bool:
    """The classes of an average are then the scale, and any other label a refusal."""
    return panel.scale.kind != "set" and lists_every_label(use.classes, panel)


def _share_answered(ratings: Ratings, wanted: Array, skipped: Array) -> dict[Id, float]:
    by, counts = ratings.by, ratings.counts
    groups = [None] if by is None else by.pool.tolist()
    if not skipped.any():
        return dict.fromkeys(groups, 1.0)
    group = np.zeros(ratings.n_rows, np.intp) if by is None else cast(Array, by.rows)
    refused, asked = (np.bincount(group, counts * x) for x in (skipped, wanted))
    return dict(zip(groups, (1 - refused / np.maximum(asked, 1)).tolist(), strict=True))


def _skipped_items(
    model: str,
    skipped: Array,
    strays: Collection[Label],
    ratings: Ratings,
    asked: Predictions,
    use: ScaleUse,
) -> ValueError:
    items = plural(ratings.counts @ skipped, "item")
    if not ratings.counted:
        ids = [ratings.item_ids[at] for at in np.flatnonzero(skipped).tolist()]
        items += f": {listed(ids)}"
    fault = "is missing"
    if len(strays):
        fault += f" or off the scale ({listed(strays, 3)}; labels=[...] declares it)"
    if asked.fold:
        remedy = ""
    elif asked.missing is None and not asked.arguments:
        remedy = ", or keep only the rows that have one"
    elif asked.missing is None:
        remedy = (
            ", or select the answered items yourself, as in y1[answered], y2[answered]"
        )
    elif use.beside is Beside.ANYTHING:
        remedy = ", or pass missing='drop' to use only the items that were answered"
    else:
        remedy = (
            ", or pass missing='worst' to score a refusal as the worst label, or "
            "'drop' to use only the items that were answered"
        )
    return ValueError(
        f"{model} {fault} for {items}. Skipping hard items would flatter a model. "
        f"Give every item a label{remedy}."
    )


def with_second_as_prediction(
    table: Ratings, use: ScaleUse, missing: Missing | None, name: str
) -> Ratings | None:
    """A table of two, placed as two arrays would be; None if that changes nothing."""
    has_a_truth = len(table.raters or ()) == 2 and (
        use.has_a_truth or missing == "worst"
    )
    if not has_a_truth or (table.codes.complete and use.listed is None):
        return None
    truth, answers = (table.take_raters(np.array([at])) for at in (0, 1))
    argument = f"Column {shown(answers.rater_ids(name)[0])} of {name}, the prediction,"
    column = Column.of_ratings(answers._replace(items=None, counted=False), argument)
    return place(truth, [column], Predictions({}, missing), use, name)


def without_gaps_of_raters(ratings: Ratings, missing: Missing) -> Ratings:
    """Without a prediction, gaps count as each metric has it, which is "auto"."""
    codes = ratings.codes
    if codes.complete:
        return ratings
    if missing == "drop" and codes.n_raters <= 2:
        return ratings.keep(codes.sizes == 2)
    if n_gaps := (codes.sizes < codes.n_raters) @ ratings.counts:
        raise ValueError(
            f"missing is {missing!r}, and ratings are missing for "
            f"{plural(n_gaps, 'item')}. Leave the option out to use the ratings that "
            "there are, or pass the truth and the prediction as two arrays."
        )
    return ratings


def require_shared_items(ratings: Ratings) -> None:
    if not ratings.n_rows:
        raise ValueError(
            "annotations has no item with two human ratings and a prediction, so "
            "there is no human agreement to compare with. Have a second annotator "
            "rate some of the items, or use compare_models."
        )


def needs_predictions(use: ScaleUse, name: str) -> ValueError:
    if use.beside is Beside.PROBABILITIES:
        return ValueError(
            f"The soft-label score needs predicted probabilities beside {name}. For "
            "the annotators' agreement with each other, use Scott's pi ('scott')."
        )
    return ValueError(
        "metric must be one of the library's, or a function f(y_true, y_pred) with one "
        "answer per item in y2, but y2 is None."
    )
