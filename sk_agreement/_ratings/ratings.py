"""Encoded ratings: the one form in which every input reaches the coefficients."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sk_agreement._common import Array, listed, plural, warn
from sk_agreement._ratings.codes import Codes
from sk_agreement._ratings.factorize import Origin
from sk_agreement._ratings.ids import Ids
from sk_agreement._ratings.indexing import lookup
from sk_agreement._ratings.labels import common_kind, doubts_about
from sk_agreement._ratings.scale import Scale, refuse_strays


class Ratings(NamedTuple):
    """Rows of ratings, and what is known about each row.

    With `predictions`, `codes` is the panel that they are scored against. A row
    stands for `frequency` identical items, each of importance `weight`, in cluster
    `group`; None means one item, of weight one, on its own. `raters` is None for
    label counts, and the rows of `counted` data are patterns, not the user's items.
    """

    codes: Codes
    scale: Scale
    raters: Sequence[Any] | None
    predictions: tuple[Array, ...] = ()
    frequency: Array | None = None
    weight: Array | None = None
    group: Array | None = None
    items: Ids | None = None
    counted: bool = False

    @property
    def n_rows(self) -> int:
        return self.codes.n_rows

    @property
    def n_items(self) -> int:
        return self.n_rows if self.frequency is None else int(self.frequency.sum())

    @property
    def counts(self) -> Array:
        """The number of items behind each row."""
        return np.ones(self.n_rows) if self.frequency is None else self.frequency

    @property
    def mass(self) -> Array:
        """The total weight of each row."""
        return self.counts if self.weight is None else self.counts * self.weight

    @property
    def item_ids(self) -> Sequence[Any]:
        return range(self.n_rows) if self.items is None else self.items.values

    def take(self, rows: Array) -> "Ratings":
        frequency, weight, group = (
            None if column is None else column[rows]
            for column in (self.frequency, self.weight, self.group)
        )
        return Ratings(
            self.codes.take(rows),
            self.scale,
            self.raters,
            tuple(prediction[rows] for prediction in self.predictions),
            frequency,
            weight,
            group,
            self.items and self.items.take(rows),
            self.counted,
        )

    def keep(self, mask: Array) -> "Ratings":
        return self if mask.all() else self.take(mask.nonzero()[0])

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

    def weighted_rows(self) -> "Ratings":
        """Without the rows of zero weight or frequency, which count for nothing."""
        if self.weight is None and self.frequency is None:
            return self
        return self.keep(self.mass > 0)

    def label_totals(self, row_weights: Array | None = None) -> Array:
        size = self.scale.size
        totals = self.codes.label_totals(size, row_weights)
        for prediction in self.predictions:
            totals = totals + np.bincount(prediction + 1, row_weights, size + 1)[1:]
        return totals

    def rater_ids(self, purpose: str) -> Sequence[Any]:
        if self.raters is None:
            raise ValueError(
                f"{purpose} needs to know who gave each rating, but these are label "
                "counts. Pass the ratings themselves, or use Fleiss' kappa, AC1 or "
                "Krippendorff's alpha, which work on counts."
            )
        return self.raters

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


def settle_scale(
    ratings: Ratings, labels: Scale | None = None, unweighted: bool = False
) -> Ratings:
    """Fix the scale for scoring: `labels` if given, else without unused labels.

    An `unweighted` coefficient refuses fractions that nobody declared.
    """
    scale = ratings.scale
    if labels is not None:
        return _select(ratings, labels, unweighted)
    if scale.origin is Origin.SEEN:
        ratings = _without_unused(ratings)
        scale = ratings.scale
    if unweighted and scale.origin < Origin.CATEGORIES:
        _refuse_fractions(scale.labels, scale.kind)
    if scale.kind == "text" and not scale.checked:
        if doubts := doubts_about(scale.labels.tolist()):
            warn(doubts)
        ratings = ratings._replace(scale=scale._replace(checked=True))
    return ratings


def on_declared_scale(ratings: Ratings, labels: Scale, name: str) -> Ratings:
    """Move ratings to a scale that must hold every one of them."""
    new_codes, strays, _ = _strays(ratings, labels)
    refuse_strays(strays.tolist(), labels.labels, name)
    return ratings.recode(new_codes, labels)


def _without_unused(ratings: Ratings) -> Ratings:
    totals = ratings.label_totals()
    if np.count_nonzero(totals) == len(totals):
        return ratings
    used = totals > 0
    scale = ratings.scale._replace(labels=ratings.scale.labels[used])
    return ratings.recode(np.maximum(used.cumsum() - 1, 0), scale)


def _strays(ratings: Ratings, labels: Scale) -> tuple[Array, Array, Array]:
    """New codes, the labels in use that have none, and how often each was given."""
    totals = ratings.label_totals(ratings.frequency)
    used = totals.nonzero()[0]
    seen = ratings.scale.labels[used]
    common_kind(seen[:1].tolist() + labels.labels[:1].tolist(), "labels with the data")
    new_codes = np.zeros(ratings.scale.size, dtype=np.intp)
    new_codes[used] = labels.codes_of(seen)
    stray = new_codes < 0
    return new_codes, ratings.scale.labels[stray], totals[stray]


def _select(ratings: Ratings, labels: Scale, unweighted: bool) -> Ratings:
    new_codes, strays, totals = _strays(ratings, labels)
    if len(strays):
        if unweighted and ratings.scale.origin < Origin.CATEGORIES:
            _refuse_fractions(strays, labels.kind)
        warn(
            f"Left out {plural(totals.sum(), 'rating')} outside labels: "
            f"{listed(strays)}. Add them to labels to count them."
        )
    return ratings.recode(new_codes, labels)


def _refuse_fractions(labels: Array, kind: str) -> None:
    if kind != "number" or labels.dtype.kind in "ib":
        return
    fractions = labels[labels % 1 != 0]
    if len(fractions):
        raise ValueError(
            f"The ratings hold continuous values ({listed(fractions, 3)}), but an "
            "unweighted coefficient needs categories. If these are predicted "
            "probabilities, pass the predicted labels. For measurements use "
            "weights=..., level='interval' or the ICC; for true categories, list "
            "them in labels=[...]."
        )
