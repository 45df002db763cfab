"""The alt-test's arithmetic: an annotator against a model, judged by the others."""

from collections.abc import Callable, Sequence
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

# Matches that differ by under this share are a tie.
_TIE = 1e-12


class Verdict(NamedTuple):
    """Of one model on one group of items, with a value for each annotator."""

    advantages: Array
    pvalues: Array
    tested: Array
    wins: Array

    @property
    def winning_rate(self) -> float:
        return float(self.wins[self.tested].mean())

    @property
    def advantage_probability(self) -> float:
        return float(self.advantages[self.tested].mean())


def corrected(verdicts: Sequence[Verdict], q_fdr: float) -> list[Verdict]:
    """With the wins under one Benjamini-Yekutieli correction of all their tests."""
    pvalues = np.nan_to_num([each.pvalues for each in verdicts], nan=1.0)
    tested = np.array([each.tested for each in verdicts])
    wins = np.zeros(tested.shape, dtype=bool)
    wins[tested] = stats.false_discovery_control(pvalues[tested], method="by") <= q_fdr
    return [each._replace(wins=own) for each, own in zip(verdicts, wins, strict=True)]


class _Clusters:
    """The cluster jackknife of each annotator's mean.

    With equal clusters it is the usual cluster-robust t test. With unequal ones that
    test passed a model at its boundary about four times as often as it should.
    """

    def __init__(
        self, rater: Array, cluster: Array, copies: Array, n_raters: int
    ) -> None:
        n_clusters = int(cluster.max()) + 1
        keys, self._cell = distinct(rater * n_clusters + cluster, n_raters * n_clusters)
        self._rater, self._n_raters = keys // n_clusters, n_raters
        sizes = np.bincount(self._cell, copies)
        self.count = self._by_rater(np.ones(len(sizes)))
        self._others = self._by_rater(sizes)[self._rater] - sizes
        # Satterthwaite's, if a cluster's variance grows with the square of its size.
        effective = self._by_rater(sizes**2) ** 2 / np.maximum(
            self._by_rater(sizes**4), 1
        )
        self.freedom = np.maximum(effective - 1, 1)

    def _by_rater(self, values: Array) -> Array:
        return np.bincount(self._rater, values, self._n_raters)

    def variance(self, residuals: Array) -> Array:
        shifts = np.bincount(self._cell, residuals) / self._others
        return np.asarray(self._by_rater(shifts**2) * (self.count - 1) / self.count)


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
        self._epsilon, self._q_fdr, self.least = epsilon, q_fdr, least
        entries, size = ratings.codes.entries(), ratings.scale.size
        # All who gave an item the same label face the same others.
        self._cells = cells = entries.label_counts(size)
        self._cell = cell_of_each(entries.row, entries.code, cells, size)
        self._match = _matching(ratings, scoring, *other_ratings(cells), cells.code)
        self._human = self._match(cells.code)

        self._rater, self._copies = entries.rater, ratings.counts[entries.row]
        self.n_items = np.bincount(self._rater, self._copies, entries.n_raters)
        self._kinds = [
            _Clusters(self._rater, kind[entries.row], self._copies, entries.n_raters)
            for kind in (ratings.cluster, ratings.crossed)
            if kind is not None
        ]
        self.tested = self.n_items >= least
        for kind in self._kinds:
            self.tested &= kind.count > 1

    def _total(self, values: Array) -> Array:
        return np.bincount(self._rater, values * self._copies, len(self.n_items))

    @np.errstate(divide="ignore", invalid="ignore")
    def judge(self, prediction: Array) -> Verdict:
        """As if these items were the only ones."""
        model = self._match(prediction[self._cells.row])
        tied = np.isclose(self._human, model, rtol=_TIE, atol=0)
        lead = np.where(tied, 0, np.sign(self._human - model))[self._cell]
        mean = self._total(lead) / self.n_items
        residual = lead - mean[self._rater]
        freedom = self.n_items - 1
        variance = independent = self._total(residual**2) / (freedom * self.n_items)
        if self._kinds:
            first, *crossed = (
                kind.variance(residual * self._copies) for kind in self._kinds
            )
            # Both kinds of cluster hold the items' own noise, which counts once.
            variance = first + sum(np.maximum(x - independent, 0) for x in crossed)
            freedom = np.min([kind.freedom for kind in self._kinds], axis=0)
        error = np.sqrt(variance)
        pvalues = special.stdtr(freedom, (mean - self._epsilon) / error)
        pvalues[~self.tested] = np.nan

        advantages = self._total(lead <= 0) / self.n_items
        undecided = Verdict(advantages, pvalues, self.tested, np.zeros(0))
        return corrected([undecided], self._q_fdr)[0]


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
