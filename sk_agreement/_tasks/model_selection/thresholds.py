"""The thresholds on a score that give the highest Cohen's kappa, found exactly.

One minus kappa is the sum of d(y, c) over the sum of E(c), where c is an item's class
and E(c) the mean distance from the true labels to c. Dinkelbach's method minimises
such a ratio through a few minimisations of its top minus a multiple of its bottom.
"""

from typing import cast

import numpy as np

from sk_agreement._data.indexing import refuse_many_cells
from sk_agreement._data.ratings import Ratings
from sk_agreement._types import Array


def best_cutpoints(truth: Ratings, scores: Array, apart: Array) -> Array:
    """One fewer than the labels, for `np.digitize`. `apart` is their distances."""
    size, entries = truth.scale.size, truth.codes.entries()
    values, place = np.unique(scores, return_inverse=True)
    refuse_many_cells(
        size, len(values), "Labels by scores", "Round the scores, or merge labels."
    )
    # Each label's weight below each place where a cut could go.
    weights = (truth.row_weights / entries.sizes)[entries.row] * entries.amounts
    width = len(values) + 1
    cells = entries.code * width + place[entries.row] + 1
    below = np.bincount(cells, weights, size * width).reshape(size, width)
    below.cumsum(axis=1, out=below)
    total = below.sum(axis=0)

    observed, by_chance = apart.T @ below, apart.T @ below[:, -1] / total[-1]

    def ratio_of(edges: Array) -> float:
        classes = np.arange(size)
        top = (observed[classes, edges[1:]] - observed[classes, edges[:-1]]).sum()
        bottom = by_chance @ np.diff(total[edges])
        return float(top / bottom) if bottom else 1.0

    best = _cheapest_edges(observed, by_chance, total)
    while True:
        edges = _cheapest_edges(observed, ratio_of(best) * by_chance, total)
        if ratio_of(edges) >= ratio_of(best):
            return _between(values, best[1:-1])
        best = edges


def _cheapest_edges(observed: Array, rate: Array, total: Array) -> Array:
    """Where each class starts, if class c costs `observed[c] - rate[c] * total`."""
    # With class c starting at each place: the least cost of all that lies below it,
    # minus what class c would have cost there.
    costs, cheapest = [], np.zeros(len(total))
    for c in range(1, len(observed)):
        saving = observed[c - 1] - observed[c] - (rate[c - 1] - rate[c]) * total
        costs.append(cheapest + saving)
        cheapest = np.minimum.accumulate(costs[-1])
    edges = [len(total) - 1]
    for cost in reversed(costs):
        edges.append(int(cost[: edges[-1] + 1].argmin()))
    return np.array([0, *reversed(edges)])


def _between(values: Array, edges: Array) -> Array:
    """Halfway between two scores; for a class at an end that is empty, well outside."""
    room = 2 * max(values[-1] - values[0], np.abs(values).max(), 1)
    padded = np.concatenate([[values[0] - room], values, [values[-1] + room]])
    low, high = padded[edges], padded[edges + 1]
    middle = low / 2 + high / 2
    return cast(Array, np.where(middle > low, middle, high))


def matching_quantiles(truth: Ratings, scores: Array) -> Array:
    """The thresholds that give each class its share of the items."""
    values, place = np.unique(scores, return_inverse=True)
    weights = np.bincount(place, truth.row_weights)
    totals = truth.codes.label_totals(truth.scale.size, truth.row_weights)
    return np.interp(totals.cumsum()[:-1], weights.cumsum() - weights / 2, values)
