"""The alt-test's arithmetic: an annotator against a model, judged by the others."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from sk_agreement._coefficients.pairs import cell_of_each, other_ratings
from sk_agreement._common import shown
from sk_agreement._data.indexing import distinct, offsets
from sk_agreement._data.ratings import Ratings
from sk_agreement._types import AltScoring, Array

_ROUNDING = 1e-12


class Verdict(NamedTuple):
    winning_rate: float
    advantage_probability: float
    advantages: Array
    pvalues: Array
    wins: Array


class ReplacementTest:
    """Everything that does not depend on the predictions being judged."""

    def __init__(
        self,
        ratings: Ratings,
        scoring: AltScoring,
        epsilon: float,
        q_fdr: float,
        least: int,
    ) -> None:
        self._epsilon, self._q_fdr = epsilon, q_fdr
        entries, size = ratings.codes.entries(), ratings.scale.size
        # All who gave an item the same label face the same others.
        self._cells = cells = entries.label_counts(size)
        self._cell = cell_of_each(entries.row, entries.code, cells, size)
        self._match = _matching(ratings, scoring, *other_ratings(cells), cells.code)
        self._human = self._match(cells.code)

        self._rater, self._copies = entries.rater, ratings.counts[entries.row]
        self.n_items = np.bincount(self._rater, self._copies, entries.n_raters)
        self._n_units: Array = self.n_items
        self._cluster = None
        if ratings.cluster is not None:
            n_groups = int(ratings.cluster.max()) + 1
            keys = self._rater * n_groups + ratings.cluster[entries.row]
            keys, self._cluster = distinct(keys, entries.n_raters * n_groups)
            self._cluster_rater = keys // n_groups
            self._n_units = np.bincount(self._cluster_rater, None, entries.n_raters)
        self.tested = (self.n_items >= least) & (self._n_units > 1)

    def _total(self, values: Array) -> Array:
        return np.bincount(self._rater, values * self._copies, len(self.n_items))

    @np.errstate(divide="ignore", invalid="ignore")
    def judge(self, prediction: Array) -> Verdict:
        model = self._match(prediction[self._cells.row])
        tied = np.isclose(self._human, model, rtol=_ROUNDING, atol=0)
        lead = np.where(tied, 0, np.sign(self._human - model))[self._cell]
        mean = self._total(lead) / self.n_items
        residual = lead - mean[self._rater]
        if self._cluster is None:
            squares = self._total(residual**2)
        else:
            sums = np.bincount(self._cluster, residual * self._copies)
            squares = np.bincount(self._cluster_rater, sums**2, len(mean))
        freedom = self._n_units - 1
        error = np.sqrt(squares * self._n_units / freedom) / self.n_items
        pvalues = special.stdtr(freedom, (mean - self._epsilon) / error)
        pvalues[~self.tested] = np.nan

        wins = np.zeros(len(mean), dtype=bool)
        testable = np.nan_to_num(pvalues[self.tested], nan=1.0)
        adjusted = stats.false_discovery_control(testable, method="by")
        wins[self.tested] = adjusted <= self._q_fdr
        advantages = self._total(lead <= 0) / self.n_items
        rate, advantage = wins[self.tested].mean(), advantages[self.tested].mean()
        return Verdict(float(rate), float(advantage), advantages, pvalues, wins)


def _matching(
    ratings: Ratings,
    scoring: AltScoring,
    cell: Array,
    other: Array,
    times: Array,
    codes: Array,
) -> Callable[[Array], Array]:
    """From a code per cell, a number that rises with its match to the cell's others."""
    theirs = codes[other]
    if scoring == "accuracy":
        return lambda own: np.bincount(cell, times * (own[cell] == theirs))
    if scoring == "neg_rmse":
        values = ratings.scale.values("scoring='neg_rmse'")
        x = np.asarray(values - values[0], dtype=float)
        return lambda own: -np.bincount(cell, times * (x[own[cell]] - x[theirs]) ** 2)

    labels = ratings.scale.labels.tolist()
    flat = theirs.repeat(times.astype(np.intp)).tolist()
    edges = offsets(np.bincount(cell, times).astype(np.intp)).tolist()
    others = [tuple(flat[a:b]) for a, b in pairwise(edges)]

    @cache
    def call(code: int, panel: tuple[int, ...]) -> float:
        arguments = labels[code], [labels[each] for each in panel]
        value = scoring(*arguments)
        if value is None or value != value:
            raise ValueError(
                f"scoring gave {value} for {shown(arguments)}. It must return a number."
            )
        return float(value)

    return lambda own: np.array(list(map(call, own.tolist(), others)))
