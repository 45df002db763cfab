"""Encoded ratings: the one form in which every input reaches the coefficients."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias, cast

import numpy as np
from scipy import sparse

from sk_agreement._data.codes import Codes
from sk_agreement._data.ids import Ids
from sk_agreement._data.indexing import lookup, members, ones, refuse_many_repeats
from sk_agreement._data.scale import Scale
from sk_agreement._types import Array, Id, SupportsColumns, Values

# It takes this many raters, or crossed clusters, to say how new ones would vary.
FEWEST_LEVELS = 3
# The names of two raters who were passed as two arrays.
PAIR = ("y1", "y2")


# The rules that judge the whole input. Each is pending until it has been applied, or
# until the user has said that the input is meant.
Check: TypeAlias = Literal["text", "far values", "shared labels", "layout", "raters"]
OF_LABELS: frozenset[Check] = frozenset({"text", "far values"})
OF_RATERS: frozenset[Check] = OF_LABELS | {"shared labels"}
OF_A_TABLE: frozenset[Check] = OF_RATERS | {"layout", "raters"}


class Model(NamedTuple):
    """Who made a prediction, and the share of items answered in each `by` group.

    For the user's own function, the prediction's codes are rows of `as_given`.
    """

    name: Id
    answered: Mapping[Id, float]
    as_given: Array | None = None


class Ratings(NamedTuple):
    """Rows of ratings, and what is known about each row.

    With `predictions`, `codes` is the panel that they are scored against. A row
    stands for `frequency` identical items, each of importance `sample_weight`, in
    `cluster`; None means one item, of weight one, on its own. `raters` is None for
    label counts, and the rows of `counted` data are patterns, not the user's items.
    `crossed` is a second kind of cluster, with fewer levels, that cuts across the
    first. `models` describes the predictions, `refused` marks the rows whose one
    prediction stands for a refusal, and `by` is each row's group in a report.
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
    pending: frozenset[Check] = OF_LABELS
    models: Sequence[Model] = ()
    by: Ids | None = None
    crossed: Array | None = None
    refused: Array | None = None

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
    def scaled_weights(self) -> Array:
        """The same, scaled so that an item weighs 1 on average."""
        weights = self.row_weights
        if self.sample_weight is None:
            return weights
        return np.asarray(weights * (self.n_items / weights.sum()))

    @property
    def are_independent_and_equal(self) -> bool:
        """Whether the items have neither clusters nor unequal weights."""
        weight = self.sample_weight
        return self.cluster is None and (
            weight is None or bool((weight == weight[:1]).all())
        )

    @property
    def item_ids(self) -> Sequence[Id]:
        return range(self.n_rows) if self.items is None else self.items.values

    def take(self, rows: Array) -> "Ratings":
        def of_rows(column: Array | None) -> Array | None:
            return None if column is None else column[rows]

        return self._replace(
            codes=self.codes.take(rows),
            predictions=tuple(prediction[rows] for prediction in self.predictions),
            frequency=of_rows(self.frequency),
            sample_weight=of_rows(self.sample_weight),
            cluster=of_rows(self.cluster),
            crossed=of_rows(self.crossed),
            refused=of_rows(self.refused),
            items=None if self.items is None else self.items.take(rows),
            by=None if self.by is None else self.by.take(rows),
        )

    def keep(self, mask: Array) -> "Ratings":
        return (
            self
            if np.count_nonzero(mask) == len(mask)
            else self.take(mask.nonzero()[0])
        )

    def one_row_per_item(self, purpose: str) -> "Ratings":
        """With each row repeated as its frequency says."""
        if self.frequency is None:
            return self
        refuse_many_repeats(self.codes.sizes @ self.frequency, purpose)
        rows = np.arange(self.n_rows).repeat(self.frequency.astype(np.intp))
        return self.take(rows)._replace(frequency=None)

    def with_refusals_one_by_one(self) -> "Ratings":
        """A row for each unanswered item, since alike ones may get unlike labels."""
        if self.frequency is None or not self.predictions:
            return self
        is_refused = np.min(self.predictions, axis=0) < 0
        copies = np.where(is_refused, self.frequency, 1).astype(np.intp)
        if copies.max(initial=1) == 1:
            return self
        refuse_many_repeats(float(copies.sum()), "missing='worst'")
        rows = np.arange(self.n_rows).repeat(copies)
        return self.take(rows)._replace(frequency=(self.frequency / copies)[rows])

    def checked(self, *checks: Check) -> "Ratings":
        return self._replace(pending=self.pending.difference(checks))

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
        )
        if self.scale.model_only is None:
            return own
        needed = ~self.scale.model_only
        for prediction in own.predictions:
            needed[prediction[prediction >= 0]] = True
        return own.keep_labels(needed)

    def with_distinct_forecasts(self) -> "Ratings":
        """With one code for equal forecasts, in an order that depends on them alone."""
        scale, (codes,) = self.scale, self.predictions
        first, forecasts = 2 * scale.size, cast(Array, scale.forecasts)
        is_forecast = codes >= first
        own = np.ascontiguousarray(forecasts[codes[is_forecast] - first])
        rows, place = np.unique(
            own.view(f"V{own.itemsize * scale.size}").ravel(), return_inverse=True
        )
        codes = codes.copy()
        codes[is_forecast] = first + place
        scale = scale._replace(forecasts=rows.view(float).reshape(-1, scale.size))
        return self._replace(scale=scale, predictions=(codes,))

    def without_unused_labels(self) -> "Ratings":
        totals = self.label_totals()
        if np.count_nonzero(totals) == len(totals):
            return self
        return self.keep_labels(totals > 0)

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
        self.rater_ids(purpose)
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


def counts_by_rater(ratings: Ratings) -> sparse.csr_array:
    """How often each rater, and then each prediction, gave each label."""
    entries, counts = ratings.codes.entries(), ratings.counts
    columns = [(entries.rater, entries.code, counts[entries.row] * entries.amounts)]
    for rater, codes in enumerate(ratings.predictions, entries.n_raters):
        given = codes >= 0
        columns.append((np.full(given.sum(), rater), codes[given], counts[given]))
    raters, codes, amounts = map(np.concatenate, zip(*columns, strict=True))
    shape = entries.n_raters + len(ratings.predictions), ratings.scale.size
    return sparse.csr_array((amounts, (raters, codes)), shape)
