"""Score many pairs of raters at once, under one two-rater definition.

A formula already takes totals with a column for each resample. Here each pair gets
such a column.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from sk_agreement._coefficients.base import Definition, Metric, one_minus_ratio
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.left_out import changes_by_label
from sk_agreement._coefficients.pairs import label_pairs
from sk_agreement._coefficients.seats import PairTables
from sk_agreement._coefficients.sums import (
    Feature,
    Sums,
    excess,
    picked_columns,
    slots_of,
    width_of,
    without,
)
from sk_agreement._coefficients.tracing import gradient, linear, trace, value_of
from sk_agreement._data.indexing import ones
from sk_agreement._types import Array, Matrix

# Pairs share a definition while that gives at most this many totals for each cell, or
# so few in all that a second definition would cost more than they do.
_TOTALS_PER_CELL, _FEW_TOTALS = 8, 16_384
# A pair's jackknife takes its totals once for each of its items. Past this many totals
# and this much work, the pairs are large, and so near their tangents.
_MOST_TOTALS_LEFT_OUT, _MOST_WORK_LEFT_OUT = 128, 1 << 21
# Totals per block: 2 MB, which stay in the processor's cache.
_TOTALS_AT_ONCE = 1 << 18


def in_batches(
    metric: Metric,
    tables: PairTables,
    distance: Distance,
    weights: Array,
    start: int,
    stop: int,
) -> Iterator["Batch"]:
    """On a fine scale the features grow with the cells, so few pairs can share."""
    batch = Batch(metric, tables, distance, weights, start, stop)
    affordable = max(_TOTALS_PER_CELL * len(batch.cells), _FEW_TOTALS)
    n_parts = min(math.ceil(batch.n_totals / affordable), stop - start)
    if n_parts == 1:
        yield batch
        return
    for part in pairwise(np.linspace(start, stop, n_parts + 1, dtype=int).tolist()):
        yield from in_batches(metric, tables, distance, weights, *part)


class Batch:
    """The pairs from `start` up to `stop`, under one two-rater definition.

    Its `feature` has a row for each of that definition's features and each pair, and
    last a row for each pair's weight.
    """

    def __init__(
        self,
        metric: Metric,
        tables: PairTables,
        distance: Distance,
        weights: Array,
        start: int,
        stop: int,
    ) -> None:
        self._metric, self._distance, self._n_cells = metric, distance, tables.n_rows
        self.cells = cells = np.arange(*tables.pair.searchsorted([start, stop]))
        self._pair, self._weights = tables.pair[cells] - start, weights[cells]
        self._share_of_items = tables.share_of_items[start:stop]
        self._n_pairs = stop - start
        self._first, second = (side[cells] for side in tables.columns)
        self.definition, self._row = self._defined_on(self._first, second)
        self._slots = slots_of(self.definition.features)
        self._width = sum(map(width_of, self.definition.features))
        self.n_totals = (self._width + 1) * self._n_pairs

    def _defined_on(self, first: Array, second: Array) -> tuple[Definition, Array]:
        """The definition on these pairs of labels, and each cell's row in it."""
        n_labels = int(max(first.max(), second.max())) + 1
        rows, row = label_pairs(first, second, n_labels)
        weights = np.bincount(row, self._weights)
        return self._metric.coefficient.define(rows, self._distance, weights), row

    def _by_pair(self, features: Sequence[Feature], row: Array) -> Sums:
        """From the batch's cells to each pair's total of each of these features."""
        parts, start = [], 0
        for own in features:
            feature, cell, amount = picked_columns(own, row)
            target = (start + feature) * self._n_pairs + self._pair[cell]
            parts.append((target, cell, amount))
            start += width_of(own)
        target, cell, amount = map(np.concatenate, zip(*parts, strict=True))
        return Sums(target, cell, amount, (start * self._n_pairs, len(self.cells)))

    @cached_property
    def feature(self) -> Sums:
        weight = ones(self._row.max() + 1)
        own = self._by_pair([*self.definition.features, weight], self._row)
        shape = self.n_totals, self._n_cells
        return Sums(own.target, self.cells[own.source], own.amount, shape)

    @np.errstate(divide="ignore", invalid="ignore")
    def sums(self, n: Array, totals: Array) -> tuple[Array, Array]:
        """Over the pairs that count: weight times (1 - score), and weight."""
        by_pair = self._n_pairs, *value_of(totals).shape[1:]
        columns = _reshaped(totals, (self._width + 1, -1))
        weight = columns[self._width]
        n_items = np.multiply.outer(self._share_of_items, n * np.ones(by_pair[1:]))
        scores = self._scores(n_items.ravel(), columns)
        pair = np.arange(self._n_pairs).repeat(math.prod(by_pair[1:]))
        lost, counted = self._parts(scores, weight, pair)
        return _reshaped(lost, by_pair).sum(0), _reshaped(counted, by_pair).sum(0)

    def _parts(self, scores: Array, weight: Array, pair: Array) -> tuple[Array, Array]:
        """The terms of `sums`, for scores that may be undefined."""
        defined = np.isfinite(value_of(scores))
        if defined.all():
            return weight * (1 - scores), weight
        stand_in = self._in_place_of_undefined[pair]
        stands_in = ~defined & np.isfinite(stand_in)
        counted = weight * (defined | stands_in)

        def where_defined(x: Array) -> Array:
            return np.where(defined, x, 0.0)

        scores = linear(where_defined, where_defined, scores)
        return counted * (1 - scores - np.where(stands_in, stand_in, 0.0)), counted

    @cached_property
    def _in_place_of_undefined(self) -> Array:
        """For each pair: what its undefined score counts as, or NaN to leave it out.

        Silence earns nothing. If the first rater would have a score against themselves,
        the second side alone is at fault, and gets 0.
        """
        if not np.isnan(self._metric.replace_undefined_by):
            return np.full(self._n_pairs, self._metric.replace_undefined_by)
        itself, row = self._defined_on(self._first, self._first)
        totals = self._by_pair(itself.features, row) @ self._weights
        own = [totals.reshape(-1, self._n_pairs)[s] for s in slots_of(itself.features)]
        # The number of items changes some scores, but not whether there is one.
        scores = itself.score(np.full(self._n_pairs, 2.0), own)
        return np.where(np.isfinite(scores), 0.0, np.nan)

    def _scores(self, n_items: Array, columns: Array) -> Array:
        return self.definition.score(n_items, [columns[slot] for slot in self._slots])

    @np.errstate(divide="ignore", invalid="ignore")
    def left_out(self, n: float, totals: Array, features: Matrix) -> Array:
        """The change in `sums` without each unit, from the pairs that it belongs to."""
        n_pairs, n_items = self._n_pairs, n * self._share_of_items
        # Each unit and pair that meet, in that order, and the unit's weight there.
        met = sparse.csr_array(features[-n_pairs:].T).sorted_indices().tocoo()
        unit, pair = met.row.astype(np.intp), met.col.astype(np.intp)
        by_pair = totals.reshape(-1, n_pairs)
        if self.definition.left_out is not None:
            scores = self._left_out_by_label(n, totals, features, unit, pair)
        elif self._width <= max(_MOST_TOTALS_LEFT_OUT, _MOST_WORK_LEFT_OUT / len(pair)):
            scores = self._left_out_in_full(n_items, by_pair, features, unit, pair)
        else:
            return self._along_the_tangent(n, totals, features)
        weight = by_pair[-1, pair]
        before = self._parts(self._scores(n_items, by_pair)[pair], weight, pair)
        after = self._parts(scores, excess(weight, met.data), pair)
        moves = np.subtract(after, before)
        return np.array([np.bincount(unit, x, met.shape[0]) for x in moves])

    def _along_the_tangent(self, n: float, totals: Array, features: Matrix) -> Array:
        with trace([totals]) as leaves:
            slopes = [gradient(x, leaves)[0] for x in self.sums(np.array(n), *leaves)]
        return -np.array([features.T @ slope for slope in slopes])

    def _left_out_in_full(
        self, n_items: Array, by_pair: Array, features: Matrix, unit: Array, pair: Array
    ) -> Array:
        """Each `pair`'s score without its `unit`, from all of the pair's totals."""
        n_pairs = self._n_pairs
        entries = sparse.coo_array(features[:-n_pairs])
        entries.eliminate_zeros()
        feature, its_pair = np.divmod(entries.row, n_pairs)
        keys = entries.col.astype(np.intp) * n_pairs + its_pair
        place = (unit * n_pairs + pair).searchsorted(keys)
        own = sparse.csc_array(
            (entries.data, (feature, place)), (self._width, len(pair))
        )
        scores, step = np.empty(len(pair)), _TOTALS_AT_ONCE // (self._width + 1) + 1
        for start in range(0, len(pair), step):
            at = slice(start, start + step)
            rest = without(by_pair[:-1, pair[at]], own[:, at].toarray())
            scores[at] = self._scores(n_items[pair[at]], rest)
        return scores

    def _left_out_by_label(
        self, n: float, totals: Array, features: Matrix, unit: Array, pair: Array
    ) -> Array:
        """Each `pair`'s score without its `unit`, which changes only some labels."""
        n_pairs, formula = self._n_pairs, self.definition.formula
        blocks = [
            slice(slot.start * n_pairs, slot.stop * n_pairs)
            for slot in self._slots
            if isinstance(slot, slice)
        ]
        own = [totals[block] for block in blocks]
        whole = np.array(formula(n, *(x.reshape(-1, n_pairs) for x in own)))
        cell, its_unit, changes = changes_by_label(
            formula, n, own, [features[block] for block in blocks]
        )
        keys = its_unit.astype(np.intp) * n_pairs + cell % n_pairs
        place = (unit * n_pairs + pair).searchsorted(keys)
        changed = whole[:, pair] + [np.bincount(place, x, len(pair)) for x in changes]
        return one_minus_ratio(*changed)


def _reshaped(x: Array, shape: tuple[int, ...]) -> Array:
    """The slope of a pair whose score is undefined comes back as 0, not NaN."""
    before = value_of(x).shape

    def back(slope: Array) -> Array:
        return np.where(np.isfinite(slope), slope, 0.0).reshape(before)

    return linear(lambda values: values.reshape(shape), back, x)
