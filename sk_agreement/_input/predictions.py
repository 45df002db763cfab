"""One policy for predictions beside a panel. No model may skip an item unnoticed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sk_agreement._common import listed, plural
from sk_agreement._data.codes import Grid
from sk_agreement._data.ratings import Model, Ratings
from sk_agreement._data.scale import ScaleUse
from sk_agreement._input.answers import Answers
from sk_agreement._input.factorize import Factors
from sk_agreement._input.folds import Fold
from sk_agreement._input.models import ONLY_MODEL, split_models
from sk_agreement._input.refusals import with_worst_labels
from sk_agreement._types import Array, Id, Missing, Raw


class Predictions(NamedTuple):
    """Models' answers as the user gave them, and what the task asks of them."""

    # By the names of their arguments, which errors use.
    arguments: Mapping[str, Raw]
    # None where the task has no such option.
    missing: Missing | None = None
    # The models' names, if they are not those of the arguments.
    names: Sequence[Id] = ()
    fewest_ratings: int = 1
    # Set by a scorer, which sees one fold at a time.
    fold: Fold | None = None

    @classmethod
    def of_models(
        cls, data: Raw, use: ScaleUse, missing: Missing, fewest_ratings: int = 1
    ) -> "Predictions":
        """From the argument `predictions`, which may hold several models."""
        models = split_models(data, use)
        lone = list(models) == [ONLY_MODEL] and not isinstance(data, Mapping)
        arguments = {
            "predictions" if lone else f"predictions[{name!r}]": answers
            for name, answers in models.items()
        }
        return cls(arguments, missing, list(models), fewest_ratings)


def as_second_rater(ratings: Ratings) -> Ratings:
    """A panel of one and a prediction are just two raters."""
    grid = ratings.codes.grid()
    (prediction,) = ratings.predictions
    complete = grid.complete and prediction.min(initial=0) >= 0
    return ratings._replace(
        codes=Grid((grid.stored[0], prediction), complete),
        predictions=(),
        raters=(*(ratings.raters or ()), "y2"),
    )


def with_predictions(
    panel: Ratings,
    answers: Mapping[str, Factors],
    asked: Predictions,
    use: ScaleUse,
    name: str,
) -> Ratings:
    """The items with enough ratings and every prediction, on their final scale."""
    wanted = panel.codes.sizes >= asked.fewest_ratings
    if not wanted.all():
        # Predictions of items that do not count must not stretch the scale.
        rows = np.where(wanted, np.arange(panel.n_rows), -1)
        answers = {model: own.take(rows) for model, own in answers.items()}
    ratings, off_scale = Answers(answers, use, name, asked.fold).beside(panel)

    refused = [wanted & (own < 0) for own in ratings.predictions]
    models = [
        Model(model, share_answered(ratings, wanted, skipped))
        for model, skipped in zip(asked.names or answers, refused, strict=True)
    ]
    for model, skipped, strays in zip(answers, refused, off_scale, strict=True):
        if asked.missing in (None, "raise") and skipped.any():
            raise skipped_items(model, skipped, strays, ratings, asked)
    if asked.missing == "worst":
        ratings = with_worst_labels(ratings, refused, use)
    else:
        wanted &= ~np.any(refused, axis=0)
    return ratings._replace(models=models).keep(wanted)


def share_answered(ratings: Ratings, wanted: Array, skipped: Array) -> Array:
    by, counts = ratings.by, ratings.counts
    if by is None or by.rows is None:
        return np.array([1 - counts @ skipped / (counts @ wanted or 1)])
    refused, asked = (
        np.bincount(by.rows, counts * x, len(by.pool)) for x in (skipped, wanted)
    )
    return np.asarray(1 - refused / np.maximum(asked, 1))


def skipped_items(
    model: str, skipped: Array, strays: Array, ratings: Ratings, asked: Predictions
) -> ValueError:
    items = [ratings.item_ids[at] for at in np.flatnonzero(skipped).tolist()]
    fault = "is missing"
    if len(strays):
        fault += f" or off the scale ({listed(strays, 3)}; labels=[...] declares it)"
    remedy = (
        "pass missing='worst' to count a refusal as the furthest label, or 'drop' to "
        "use only the items that were answered"
    )
    if asked.missing is None:
        remedy = "select the answered items yourself, as in y1[answered], y2[answered]"
    return ValueError(
        f"{model} {fault} for {plural(len(items), 'item')}: {listed(items)}. Skipping "
        "hard items would flatter a model. Give every item a label"
        + ("." if asked.fold else f", or {remedy}.")
    )


def require_shared_items(ratings: Ratings) -> None:
    if not ratings.n_rows:
        raise ValueError(
            "annotations has no item with two human ratings and a prediction, so "
            "there is no human agreement to compare with. Have a second annotator "
            "rate some of the items, or use compare_models."
        )
