"""One policy for predictions beside a panel. No model may skip an item unnoticed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sk_agreement._common import listed, plural
from sk_agreement._data.codes import Grid
from sk_agreement._data.indexing import lookup, object_array, widened
from sk_agreement._data.labels import MixedLabels, as_label
from sk_agreement._data.ratings import Model, Ratings
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._input.encoding import encode
from sk_agreement._input.factorize import Factors
from sk_agreement._input.folds import Fold
from sk_agreement._input.models import ONLY_MODEL, split_models
from sk_agreement._input.refusals import with_worst_labels
from sk_agreement._input.scale_rules import on_final_scale
from sk_agreement._input.shared_labels import check_prediction_shares_labels
from sk_agreement._input.spelling import match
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


def join(
    panel: Ratings, answers: Sequence[Factors], use: ScaleUse, name: str
) -> Ratings:
    """The panel and the answers, on a scale that holds the labels of them all."""
    scale = panel.scale
    own = Factors.of_scale(scale)
    if scale.is_open:
        own = own._replace(codes=panel.label_totals().nonzero()[0])
    listed_gaps = {*scale.listed_gaps, *use.listed_gaps}
    (moved, *codes), merged = encode([own, *answers], name, listed_gaps)
    new_codes = np.zeros(scale.size, dtype=np.intp)
    new_codes[own.codes] = moved
    checked = scale.checked and merged.size == scale.size
    merged = merged._replace(checked=checked, distinct=scale.distinct)
    if not np.array_equal(moved, own.codes):
        panel = panel.recode(new_codes, merged)
    return panel._replace(scale=merged, predictions=tuple(codes))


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
    if use.probabilities:
        place = _as_read
    elif asked.fold and asked.fold.rounds:
        place = _on_nearest_labels
    elif use.labels or panel.scale.is_fixed:
        place = _on_listed_scale
    else:
        place = _on_open_scale
    ratings, off_scale = place(panel, answers, asked, use, name)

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


def _as_read(
    panel: Ratings,
    answers: Mapping[str, Factors],
    asked: Predictions,
    use: ScaleUse,
    name: str,
) -> tuple[Ratings, list[Array]]:
    """Probabilities were matched to the scale when they were read."""
    codes = tuple(own.codes for own in answers.values())
    return panel._replace(predictions=codes), [panel.scale.labels[:0]] * len(codes)


def _on_nearest_labels(
    panel: Ratings,
    answers: Mapping[str, Factors],
    asked: Predictions,
    use: ScaleUse,
    name: str,
) -> tuple[Ratings, list[Array]]:
    """Each number moves to the nearest label; halfway between two, to the lower."""
    panel = on_final_scale(panel, use, name)
    labels, rounded = panel.scale.labels, {}
    for model, own in answers.items():
        (codes,), given = encode([own], model)
        if panel.scale.kind != "number" or given.kind != "number" or not len(labels):
            raise ValueError(
                "round_predictions=True needs numbers, but the labels are "
                f"{listed(labels, 3)} and the predictions {listed(given.labels, 3)}. "
                "Leave it out for a classifier; for a regressor and text labels, use "
                "TunedCutpointsClassifierCV."
            )
        order = np.argsort(labels)
        steps = labels[order].astype(float)
        nearest = order[np.searchsorted((steps[1:] + steps[:-1]) / 2, given.labels)]
        rounded[model] = Factors(lookup(nearest, codes), labels)
    return _as_read(panel, rounded, asked, use, name)


def _on_listed_scale(
    panel: Ratings,
    answers: Mapping[str, Factors],
    asked: Predictions,
    use: ScaleUse,
    name: str,
) -> tuple[Ratings, list[Array]]:
    """The ratings, and for each model its labels that are off the scale."""
    panel = on_final_scale(panel, use, name)
    scale, predictions, off_scale = panel.scale, [], []
    for model, own in answers.items():
        labels = object_array(
            [as_label(x, model, scale.listed_gaps) for x in own.values.tolist()]
        )
        used = np.bincount(widened(own.codes) + 1, minlength=len(labels) + 1)[1:] > 0
        given = used & np.not_equal(labels, None)
        new_codes = np.where(given, match(scale, labels), -1)
        strays = labels[given & (new_codes < 0)]
        _refuse_unrounded(strays, scale.labels, model, asked, categories=True)
        if len(strays) > 1 and new_codes.max() < 0:
            check_prediction_shares_labels(strays, scale.labels, model, ())
        predictions.append(lookup(new_codes, own.codes))
        off_scale.append(strays)
    return panel._replace(predictions=tuple(predictions)), off_scale


def _on_open_scale(
    panel: Ratings,
    answers: Mapping[str, Factors],
    asked: Predictions,
    use: ScaleUse,
    name: str,
) -> tuple[Ratings, list[Array]]:
    """The same where predictions may bring labels of their own."""
    classes = asked.fold.classes if asked.fold else []
    # A part of a table keeps the whole table's labels.
    inherited = [] if panel.scale.is_open else panel.scale.labels.tolist()
    sources = list(answers.values())
    if classes:
        sources.append(Factors.of_scale(Scale(object_array(classes)).kept()))
    try:
        ratings = join(panel, sources, use, f"{next(iter(answers))} with {name}")
    except MixedLabels:
        for model, answer in answers.items():  # Name the model that is at fault.
            join(panel, [answer], use, f"{model} with {name}")
        raise
    ratings = ratings._replace(predictions=ratings.predictions[: len(answers)])
    if ratings.scale.labels.dtype.kind == "f" and (
        use.categories or use.steps or use.whole_scale
    ):
        for model, own in zip(answers, _labels_of_models(ratings), strict=True):
            _refuse_unrounded(
                own,
                ratings.scale.labels[_rated(ratings)],
                model,
                asked,
                categories=use.categories,
            )
    ratings = on_final_scale(ratings, use, name, classes)

    scale, rated = ratings.scale, _rated(ratings)
    known = rated.copy()
    known[match(scale, object_array(inherited + classes))] = True
    if (scale.kind != "number" or use.categories) and not use.any_labels:
        for model, own in zip(answers, _labels_of_models(ratings), strict=True):
            check_prediction_shares_labels(
                own, scale.labels[rated if classes else known], model, classes
            )
    none_off_scale = [scale.labels[:0]] * len(answers)
    # A scorer's truth and prediction are two raters, and so share the scale.
    if known.all() or (asked.fold and len(panel.raters or ()) == 1):
        return ratings, none_off_scale
    if not use.whole_scale:
        return ratings._replace(scale=scale._replace(model_only=~known)), none_off_scale
    # A stray label from one model would stretch the scale, and flatter them all.
    off_scale = [own[~known[scale.codes_of(own)]] for own in _labels_of_models(ratings)]
    new_codes = np.where(known, known.cumsum() - 1, -1)
    return ratings.recode(
        new_codes, scale._replace(labels=scale.labels[known])
    ), off_scale


def _rated(ratings: Ratings) -> Array:
    """Which labels the panel gave."""
    return ratings.codes.label_totals(ratings.scale.size) > 0


def _labels_of_models(ratings: Ratings) -> list[Array]:
    labels = ratings.scale.labels
    return [
        labels[np.bincount(own + 1, minlength=len(labels) + 1)[1:] > 0]
        for own in ratings.predictions
    ]


def _refuse_unrounded(
    predicted: Array, labels: Array, model: str, asked: Predictions, categories: bool
) -> None:
    """Fractions that are no labels, of whole numbers or of a scorer's `categories`."""
    known = set(labels.tolist())
    fractions = [
        x
        for x in predicted[:1000].tolist()
        if isinstance(x, float) and x % 1 and x not in known
    ]
    if not fractions or not all(isinstance(x, int | float) for x in known):
        return
    if any(x % 1 for x in known) and not (categories and asked.fold):
        return
    remedy = (
        "pass round_predictions=True to the scorer"
        if asked.fold
        else "round them to the nearest label"
    )
    raise ValueError(
        f"{model} holds continuous values ({listed(fractions, 3)}), but the scale has "
        f"the categories {listed(labels)}. For a regressor's output, {remedy}; for "
        "probabilities, pass the predicted labels."
    )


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
