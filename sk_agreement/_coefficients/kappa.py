"""Percent agreement and the kappa-like coefficients, which differ only in chance."""

from abc import abstractmethod
from collections.abc import Callable
from typing import cast

import numpy as np

from sk_agreement._coefficients.base import Definition, Needs, Weighted, ratio_or_zero
from sk_agreement._coefficients.distances import Distance, Nominal, Votes, label_cells
from sk_agreement._coefficients.pairs import rater_pairs
from sk_agreement._coefficients.sums import Cells, Feature, Sums
from sk_agreement._coefficients.tracing import value_of
from sk_agreement._data.codes import Codes
from sk_agreement._data.indexing import distinct
from sk_agreement._types import Array, Weights

_CROWD, _LITTLE_OVERLAP = 10, 10

# Features, and the disagreement expected by chance as a function of their totals.
Chance = tuple[list[Feature], Callable[..., Array | float]]


class _ChanceCorrected(Weighted):
    """Observed disagreement is the mean over items with at least two ratings."""

    @abstractmethod
    def chance(self, codes: Codes, distance: Distance) -> Chance: ...

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        within, paired = distance.within_items(codes), (codes.sizes > 1).astype(float)
        features, expected = self.chance(codes, distance)

        def formula(
            n: Array, apart: Array, items: Array, *totals: Array
        ) -> tuple[Array, Array]:
            return apart / items, cast(Array, expected(*totals))

        return Definition([within, paired, *features], formula)


class PercentAgreement(_ChanceCorrected):
    name, title = "percent_agreement", "Percent agreement"
    floor = 0.0

    @property
    def depends_on_scale(self) -> bool:
        return self.weights is not None

    def chance(self, codes: Codes, distance: Distance) -> Chance:
        return [], lambda: distance.largest


class BrennanPrediger(_ChanceCorrected):
    name, title = "brennan_prediger", "Brennan-Prediger's coefficient"
    depends_on_scale = True

    def chance(self, codes: Codes, distance: Distance) -> Chance:
        expected = distance.mean_on_scale
        return [], lambda: expected


def _pooled_chance(codes: Codes, distance: Distance) -> Chance:
    """The distance between two ratings drawn from the mean of the items' shares."""
    margin, pair_sum = distance.margin(codes, 1 / codes.sizes)
    return [np.ones(codes.n_rows), margin], lambda n, p: pair_sum(p, p) / (n * n)


class Fleiss(_ChanceCorrected):
    name, title = "fleiss", "Fleiss' kappa"
    works_on_values = True
    fewest_ratings = 1

    def chance(self, codes: Codes, distance: Distance) -> Chance:
        return _pooled_chance(codes, distance)


class Scott(Fleiss):
    name, title = "scott", "Scott's pi"
    fewest_ratings = 2


class GwetAC2(_ChanceCorrected):
    name, title = "ac2", "Gwet's AC2"
    depends_on_scale = True
    fewest_ratings = 1

    def __init__(self, weights: Weights = "linear") -> None:
        super().__init__(weights)

    def chance(self, codes: Codes, distance: Distance) -> Chance:
        size = distance.size
        features, diversity = _pooled_chance(codes, Nominal(size))
        if size < 2:
            return [], lambda: 0.0
        mean = distance.mean_on_scale
        largest = distance.largest
        factor = (largest - mean) * size / (size - 1)
        return features, lambda *totals: largest - factor * diversity(*totals)


class GwetAC1(GwetAC2):
    name, title = "ac1", "Gwet's AC1"

    def __init__(self) -> None:
        super().__init__(None)


class Cohen(Weighted):
    name, title = "cohen", "Cohen's kappa"
    works_on_values = True
    needs = Needs.PAIR
    refuses_pooling = True

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        columns = codes.grid().columns
        first, second = columns[0], columns[1]  # Unpacking an array is slower.
        n_rows = len(first)
        margins, pair_sum = distance.margins([Votes(first), Votes(second)], n_rows)

        def formula(
            n: Array, apart: Array, items: Array, p: Array, r: Array
        ) -> tuple[Array, Array]:
            return apart / items, pair_sum(p, r) / (items * items)

        features = [distance.between(first, second), np.ones(n_rows), *margins]
        return Definition(features, formula)


class Conger(_ChanceCorrected):
    name, title = "conger", "Conger's kappa"
    needs = Needs.RATERS
    fewest_ratings = 1
    refuses_pooling = True

    def chance(self, codes: Codes, distance: Distance) -> Chance:
        entries, size = codes.entries(), distance.size
        keys, place = distinct(
            entries.rater * size + entries.code, codes.n_raters * size
        )
        cells = Cells(keys // size, keys % size, codes.n_raters)
        labels, (label,) = label_cells([cells.code], size)
        pool = Sums(label, None, None, (len(labels.code), len(keys)))
        own_pairs, all_pairs = distance.pair_sum(cells), distance.pair_sum(labels)

        def expected(counts: Array) -> Array:
            rated = cells.total(counts)
            shares, _ = ratio_or_zero(counts, cells.spread(rated))
            raters = (value_of(rated) > 0).sum(0)
            pooled = pool @ shares
            across = all_pairs(pooled, pooled) - own_pairs(shares, shares).sum(0)
            return cast(Array, across / (raters * (raters - 1)))

        return [Sums(place, entries.row, None, (len(keys), codes.n_rows))], expected


class Light(Weighted):
    name, title = "light", "Light's kappa"
    needs = Needs.RATERS
    refuses_pooling = True

    def interval_caveat(self, codes: Codes, counts: Array) -> str | None:
        if codes.complete or codes.n_raters < _CROWD:
            return None
        pairs = rater_pairs(codes.entries())
        shared = np.bincount(pairs.pair, counts[pairs.row])
        if len(shared) < _CROWD**2 / 2 or np.mean(shared < _LITTLE_OVERLAP) < 0.25:
            return None
        return (
            f"Many pairs of raters share fewer than {_LITTLE_OVERLAP} items. Their "
            "kappas are biased, so Light's kappa is too low and its interval too "
            "narrow. Use Conger's kappa or Krippendorff's alpha for a sparse crowd."
        )

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        pairs, size = rater_pairs(codes.entries()), distance.size
        n_pairs, n_rows = len(pairs.raters), codes.n_rows
        both = np.concatenate([pairs.first, pairs.second])
        keys, place = distinct(np.tile(pairs.pair * size, 2) + both, n_pairs * size)
        cells = Cells(keys // size, keys % size, n_pairs)
        pair_sum = distance.pair_sum(cells)
        within = distance.between(pairs.first, pairs.second)

        def formula(n: Array, apart: Array, p: Array, r: Array) -> tuple[Array, Array]:
            shared = cells.total(p)
            chance, _ = ratio_or_zero(pair_sum(p, r), shared * shared)
            ratios, defined = ratio_or_zero(ratio_or_zero(apart, shared)[0], chance)
            return ratios.sum(0), defined.sum(0).astype(float)

        features = [
            Sums(pairs.pair, pairs.row, within, (n_pairs, n_rows)),
            *(
                Sums(p, pairs.row, None, (len(keys), n_rows))
                for p in np.split(place, 2)
            ),
        ]
        return Definition(features, formula)
