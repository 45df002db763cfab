"""Put models' answers on the panel's scale."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from sk_agreement._common import listed
from sk_agreement._data.indexing import lookup, object_array, widened
from sk_agreement._data.labels import MixedLabels, as_label
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._input.encoding import encode
from sk_agreement._input.factorize import Factors
from sk_agreement._input.folds import Fold
from sk_agreement._input.scale_rules import on_final_scale
from sk_agreement._input.shared_labels import check_prediction_shares_labels
from sk_agreement._input.spelling import match
from sk_agreement._types import Array

# The ratings with their predictions, and each model's labels that are off the scale.
Placed: TypeAlias = tuple[Ratings, list[Array]]


class Answers(NamedTuple):
    """Each model's labels, for a panel that errors call `name`."""

    columns: Mapping[str, Factors]
    use: ScaleUse
    name: str
    fold: Fold | None

    def beside(self, panel: Ratings) -> Placed:
        if (
            self.use.probabilities
        ):  # They were matched to the scale when they were read.
            return _all_on_scale(panel, [own.codes for own in self.columns.values()])
        if self.fold and self.fold.rounds:
            return self._on_nearest_labels(on_final_scale(panel, self.use, self.name))
        if self.use.labels or panel.scale.is_fixed:
            return self._on_listed_scale(on_final_scale(panel, self.use, self.name))
        return self._on_open_scale(panel)

    def _on_nearest_labels(self, panel: Ratings) -> Placed:
        """Each number moves to the nearest label; halfway between two, to the lower."""
        labels, rounded = panel.scale.labels, []
        for model, own in self.columns.items():
            (codes,), given = encode([own], model)
            if (
                panel.scale.kind != "number"
                or given.kind != "number"
                or not len(labels)
            ):
                raise ValueError(
                    "round_predictions=True needs numbers, but the labels are "
                    f"{listed(labels, 3)} and the predictions "
                    f"{listed(given.labels, 3)}. Leave it out for a classifier; for a "
                    "regressor and text labels, use TunedCutpointsClassifierCV."
                )
            order = np.argsort(labels)
            steps = labels[order].astype(float)
            nearest = order[np.searchsorted((steps[1:] + steps[:-1]) / 2, given.labels)]
            rounded.append(lookup(nearest, codes))
        return _all_on_scale(panel, rounded)

    def _on_listed_scale(self, panel: Ratings) -> Placed:
        scale, predictions, off_scale = panel.scale, [], []
        for model, own in self.columns.items():
            labels = object_array(
                [as_label(x, model, scale.listed_gaps) for x in own.values.tolist()]
            )
            used = (
                np.bincount(widened(own.codes) + 1, minlength=len(labels) + 1)[1:] > 0
            )
            given = used & np.not_equal(labels, None)
            new_codes = np.where(given, match(scale, labels), -1)
            strays = labels[given & (new_codes < 0)]
            _refuse_unrounded(strays, scale.labels, model, self.fold, categories=True)
            if len(strays) > 1 and new_codes.max() < 0:
                check_prediction_shares_labels(strays, scale.labels, model, ())
            predictions.append(lookup(new_codes, own.codes))
            off_scale.append(strays)
        return panel._replace(predictions=tuple(predictions)), off_scale

    def _on_open_scale(self, panel: Ratings) -> Placed:
        """Predictions may bring labels of their own."""
        answers, use, name, _ = self
        classes = self.fold.classes if self.fold else []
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
                    self.fold,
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
        if known.all() or (self.fold and len(panel.raters or ()) == 1):
            return ratings, none_off_scale
        if not use.whole_scale:
            return ratings._replace(
                scale=scale._replace(model_only=~known)
            ), none_off_scale
        # A stray label from one model would stretch the scale, and flatter them all.
        off_scale = [
            own[~known[scale.codes_of(own)]] for own in _labels_of_models(ratings)
        ]
        new_codes = np.where(known, known.cumsum() - 1, -1)
        return ratings.recode(
            new_codes, scale._replace(labels=scale.labels[known])
        ), off_scale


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


def _all_on_scale(panel: Ratings, codes: Sequence[Array]) -> Placed:
    return panel._replace(predictions=tuple(codes)), [panel.scale.labels[:0]] * len(
        codes
    )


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
    predicted: Array, labels: Array, model: str, fold: Fold | None, categories: bool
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
    if any(x % 1 for x in known) and not (categories and fold):
        return
    remedy = (
        "pass round_predictions=True to the scorer"
        if fold
        else "round them to the nearest label"
    )
    raise ValueError(
        f"{model} holds continuous values ({listed(fractions, 3)}), but the scale has "
        f"the categories {listed(labels)}. For a regressor's output, {remedy}; for "
        "probabilities, pass the predicted labels."
    )
