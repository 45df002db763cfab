"""The ordinary metrics of a classifier. The first rater is the truth."""

from abc import abstractmethod
from typing import ClassVar, cast, get_args

import numpy as np

from sk_agreement._coefficients.base import (
    Coefficient,
    Definition,
    Formula,
    Needs,
    ratio_or_zero,
)
from sk_agreement._coefficients.distances import Distance, Nominal, label_cells
from sk_agreement._coefficients.sums import Sums, excess
from sk_agreement._coefficients.tracing import per_row, square_root, value_of
from sk_agreement._common import check_choice, listed, shown
from sk_agreement._data.codes import Codes
from sk_agreement._data.indexing import object_array
from sk_agreement._data.labels import as_label, kind_of
from sk_agreement._data.scale import Scale
from sk_agreement._types import Array, Average, Label


class Classes(Nominal):
    """Labels of which one code is `positive`; -1 if the scale lacks it."""

    def __init__(self, size: int, positive: int) -> None:
        super().__init__(size)
        self.positive = positive


def positive_code(pos_label: Label, scale: Scale) -> int:
    """-1 if the only label given is another that could be its opposite."""
    label = as_label(pos_label, "pos_label")
    (code,) = scale.codes_of(object_array([label]))
    if code < 0 and (scale.size > 1 or (scale.size and kind_of(label) != scale.kind)):
        raise ValueError(
            f"pos_label is {shown(pos_label)}, but the labels are "
            f"{listed(scale.labels)}. Pass the one that counts as positive, or "
            "list it in labels=[...] if nobody gave it."
        )
    return int(code)


class _FromCounts(Coefficient):
    """A function of each label's hits, and of how often it is true and predicted."""

    needs = Needs.PAIR
    floor, bands = 0.0, None
    for_more_raters = "the panel as y1 and the prediction as y2"

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        truth, guess = codes.grid().columns
        cells, (true, predicted) = label_cells([truth, guess], distance.size)
        shape = len(cells.code), codes.n_rows
        hits = Sums(true, None, (truth == guess).astype(float), shape)
        features = [
            hits,
            Sums(true, None, None, shape),
            Sums(predicted, None, None, shape),
        ]
        _, support, guesses = (feature @ row_weights for feature in features)
        return Definition(
            features, self.formula_for(cells.code, support > 0, guesses > 0, distance)
        )

    @abstractmethod
    def formula_for(
        self, codes: Array, true: Array, predicted: Array, distance: Distance
    ) -> Formula:
        """`true` and `predicted` mark which of the labels `codes` the sample shows."""


class Accuracy(_FromCounts):
    name, title = "accuracy", "Accuracy"

    def formula_for(
        self, codes: Array, true: Array, predicted: Array, distance: Distance
    ) -> Formula:
        return lambda n, hits, support, guesses: (
            (support - hits).sum(0),
            support.sum(0),
        )


def _mean_of_ratios(hits: Array, tries: Array, weights: Array) -> tuple[Array, Array]:
    """As in scikit-learn, a label that was never tried scores zero."""
    total = weights.sum(0)
    return excess(total, (weights * ratio_or_zero(hits, tries)[0]).sum(0)), total


def _equally(shown_in_sample: Array, totals: Array) -> Array:
    """Weight 1 for a label that both the sample and this resample of it have."""
    return np.asarray(
        per_row(shown_in_sample, totals) & (value_of(totals) > 0), dtype=float
    )


class BalancedAccuracy(_FromCounts):
    name, title = "balanced_accuracy", "Balanced accuracy"

    def formula_for(
        self, codes: Array, true: Array, predicted: Array, distance: Distance
    ) -> Formula:
        return lambda n, hits, support, guesses: _mean_of_ratios(
            hits, support, _equally(true, support)
        )


class _Averaged(_FromCounts):
    """Hits over tries for each label, where tries mix its support and its guesses."""

    share_of_support: ClassVar[float]

    def __init__(self, average: Average = "binary", pos_label: Label = 1) -> None:
        check_choice("average", average, get_args(Average))
        self.average, self.pos_label = average, pos_label

    @property
    def full_name(self) -> str:
        return (
            self.title if self.average == "binary" else f"{self.title} ({self.average})"
        )

    def distance(self, scale: Scale) -> Distance:
        if self.average != "binary":
            return Nominal(scale.size)
        if scale.size > 2:
            raise ValueError(
                f"{self.title} with average='binary' takes two labels, but got "
                f"{listed(scale.labels)}. Pass average='macro', 'weighted' or 'micro'."
            )
        return Classes(scale.size, positive_code(self.pos_label, scale))

    def binary_distance(self, label: int) -> Distance:
        return Classes(2, label)

    def formula_for(
        self, codes: Array, true: Array, predicted: Array, distance: Distance
    ) -> Formula:
        share = self.share_of_support
        counted = np.ones(len(codes))
        if self.average == "binary":
            counted = (codes == cast(Classes, distance).positive).astype(float)

        def formula(
            n: Array, hits: Array, support: Array, guesses: Array
        ) -> tuple[Array, Array]:
            tries = share * support + (1 - share) * guesses
            if self.average == "macro":
                return _mean_of_ratios(
                    hits, tries, _equally(true | predicted, support + guesses)
                )
            if self.average == "weighted":
                return _mean_of_ratios(hits, tries, support)
            own = per_row(counted, tries)
            return (own * (tries - hits)).sum(0), (own * tries).sum(0)

        return formula


class Precision(_Averaged):
    name, title, share_of_support = "precision", "Precision", 0.0


class Recall(_Averaged):
    name, title, share_of_support = "recall", "Recall", 1.0


class F1(_Averaged):
    name, title, share_of_support = "f1", "F1", 0.5


class Matthews(_FromCounts):
    name, title = "matthews", "Matthews' correlation"
    floor = -1.0

    def formula_for(
        self, codes: Array, true: Array, predicted: Array, distance: Distance
    ) -> Formula:
        def formula(
            n: Array, hits: Array, support: Array, guesses: Array
        ) -> tuple[Array, Array]:
            total = support.sum(0)
            p, r = support / total, guesses / total
            covariance = hits.sum(0) / total - (p * r).sum(0)
            spread = square_root((p * (1 - p)).sum(0) * (r * (1 - r)).sum(0))
            return excess(spread, covariance), spread

        return formula
