"""Encoded ratings: the one form in which every input reaches the coefficients."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

import numpy as np

from sk_agreement._data.codes import Codes
from sk_agreement._data.ids import Ids
from sk_agreement._data.indexing import lookup, members, ones, refuse_many_cells
from sk_agreement._data.scale import Scale
from sk_agreement._types import Array, Id, SupportsColumns, Values

# It takes this many raters, or crossed clusters, to say how new ones would vary.
FEWEST_LEVELS = 3
# The names of two raters who were passed as two arrays.
PAIR = ("y1", "y2")


class Layout(Enum):
    """How much is still in doubt about the columns of some ratings."""

    TRUSTED = auto()  # nothing: they were judged already, or are a part of the input
    RATERS = auto()  # they are raters, but may not use the same labels
    TABLE = auto()  # they may not be raters at all


class Model(NamedTuple):
    """Who made a prediction, and the share of items answered in each `by` group."""

    name: Id
    answered: Array


class Ratings(NamedTuple):
    """Rows of ratings, and what is known about each row.

    With `predictions`, `codes` is the panel that they are scored against. A row
    stands for `frequency` identical items, each of importance `sample_weight`, in
    `cluster`; None means one item, of weight one, on its own. `raters` is None for
    label counts, and the rows of `counted` data are patterns, not the user's items.
    `crossed` is a second kind of cluster, with fewer levels, that cuts across the
    first. `models` describes the predictions, `filled` (rows x models) marks those that
    stand for a refusal, and `by` is each row's group in a report.
    """

    codes: Codes
    scale: Scale
    raters: Sequence[Id] | None
    predictions: tuple[Array, ...] = ()
    frequency: Array | None = None
    sample_weight: Array | None = None
    cluster: Array | None = None
    items: Ids | None = None
    counted: bool = False
    layout: Layout = Layout.TRUSTED
    models: Sequence[Model] = ()
    by: Ids | None = None
    crossed: Array | None = None
    filled: Array | None = None

    @property
    def n_rows(self) -> int:
        return self.codes.n_rows

    @property
    def n_items(self) -> int:
        return (
            self.n_rows
            if self.frequency is None
            else int(self.frequency @ ones(self.n_rows))
        )

    @property
    def counts(self) -> Array:
        """The number of items behind each row."""
        return ones(self.n_rows) if self.frequency is None else self.frequency

    @property
    def row_weights(self) -> Array:
        """The total weight of each row."""
        if self.sample_weight is None:
            return self.counts
        if self.frequency is None:
            return self.sample_weight
        return np.asarray(self.frequency * self.sample_weight)

    @property
    def are_independent_and_equal(self) -> bool:
        """Whether the items have neither clusters nor unequal weights."""
        weight = self.sample_weight
        return self.cluster is None and (weight is None or not np.ptp(weight))

    @property
    def item_ids(self) -> Sequence[Id]:
        return range(self.n_rows) if self.items is None else self.items.values

    def take(self, rows: Array) -> "Ratings":
        frequency, weight, cluster = (
            None if column is None else column[rows]
            for column in (self.frequency, self.sample_weight, self.cluster)
        )
        return Ratings(
            self.codes.take(rows),
            self.scale,
            self.raters,
            tuple(prediction[rows] for prediction in self.predictions),
            frequency,
            weight,
            cluster,
            self.items and self.items.take(rows),
            self.counted,
            self.layout,
            self.models,
            self.by and self.by.take(rows),
            None if self.crossed is None else self.crossed[rows],
            None if self.filled is None else self.filled[rows],
        )

    def keep(self, mask: Array) -> "Ratings":
        return (
            self
            if np.count_nonzero(mask) == len(mask)
            else self.take(mask.nonzero()[0])
        )

    def by_group(self) -> dict[Id, "Ratings"]:
        """The ratings of each `by` group; without `by`, of the one group None."""
        if self.by is None or self.by.rows is None:
            return {None: self}
        rows = members(self.by.rows, len(self.by.pool))
        return dict(zip(self.by.pool.tolist(), map(self.take, rows), strict=True))

    def of_models(self, *models: int) -> "Ratings":
        """With only these predictions, on a scale that no other has added to."""
        own = self._replace(
            predictions=tuple(self.predictions[at] for at in models),
            models=[self.models[at] for at in models],
            filled=None if self.filled is None else self.filled[:, list(models)],
        )
        if self.scale.model_only is None:
            return own
        needed = ~self.scale.model_only
        for prediction in own.predictions:
            needed[prediction] = True
        return own.keep_labels(needed)

    def keep_labels(self, mask: Array) -> "Ratings":
        """On a scale without the other labels, which no rating may have."""
        if np.count_nonzero(mask) == len(mask):
            return self
        scale = self.scale._replace(labels=self.scale.labels[mask], model_only=None)
        return self.recode(np.maximum(mask.cumsum() - 1, 0), scale)

    def take_raters(self, raters: Array) -> "Ratings":
        names = self.rater_ids("Selecting raters")
        return self._replace(
            codes=self.codes.take_raters(raters),
            raters=[names[rater] for rater in raters.tolist()],
        )

    def recode(self, new_codes: Array, scale: Scale) -> "Ratings":
        return self._replace(
            codes=self.codes.recode(new_codes),
            scale=scale,
            predictions=tuple(lookup(new_codes, p) for p in self.predictions),
        )

    def rows_that_count(self) -> Array | None:
        """The rows whose weight and frequency are not zero; None if that is all."""
        if self.sample_weight is None and self.frequency is None:
            return None
        weights = self.row_weights
        return None if weights.min(initial=1) > 0 else weights.nonzero()[0]

    def label_totals(self, row_weights: Array | None = None) -> Array:
        size = self.scale.size
        totals = self.codes.label_totals(size, row_weights)
        for prediction in self.predictions if self.scale.forecasts is None else ():
            totals = totals + np.bincount(prediction + 1, row_weights, size + 1)[1:]
        return totals

    def rater_ids(self, purpose: str, instead: str = "") -> Sequence[Id]:
        """The raters' names. `instead` is what would work without them."""
        if self.raters is None:
            raise ValueError(
                f"{purpose} needs to know who gave each rating, but these are label "
                "counts. Pass the ratings with their raters"
                + (f", or use {instead}." if instead else ".")
            )
        return self.raters

    def dense(self, purpose: str) -> Array:
        """The codes as raters x rows, which a sparse crowd may be too large for."""
        refuse_many_cells(self.n_rows, len(self.rater_ids(purpose)), purpose)
        return self.codes.grid().matrix

    def require_item_order(self, purpose: str) -> None:
        if self.counted:
            raise ValueError(
                f"{purpose} needs the items' order or ids, but a stream, a lazy frame "
                "or a confusion matrix keeps only counts of rating patterns. Pass the "
                "items themselves, as an array, a collected dataframe or a "
                "RaterMatrix made from one."
            )


class HoldsRatings(ABC):
    """A public container that has already encoded its ratings."""

    @abstractmethod
    def _encoded(self) -> Ratings: ...


# Items x raters, in any container.
Table: TypeAlias = Values | SupportsColumns | HoldsRatings


def count_raters(ratings: Ratings) -> int:
    """The raters who gave a rating; for label counts, the most on one item."""
    codes = ratings.codes
    if ratings.raters is None:
        panel = int(codes.sizes.max(initial=0))
    else:
        panel = codes.n_raters if codes.complete else len(codes.active_raters())
    return panel + len(ratings.predictions)
