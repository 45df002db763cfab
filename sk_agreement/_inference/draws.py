"""Random weights on the resampling units, as units x resamples."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import Statistic
from sk_agreement._types import Array

# With up to this many copies of a unit, drawing the copies beats the multinomial.
_FEW_COPIES = 4
# Draws are kept for reuse up to 64 MB, and at about as many as a small interval needs.
_MOST_KEPT, _ROWS_PER_INTERVAL = 1 << 23, 16


class Draws:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.generator = settings, settings.generator()

    def replicate(
        self, statistic: Statistic, results_of: Callable[[range], ArrayLike], n: int = 1
    ) -> Array:
        """`n` results for each resample, computed a block of resamples at a time."""
        results = np.empty((n, self.settings.n_resamples))
        for block in self.settings.blocks(len(statistic.counts) + 4 * statistic.width):
            results[:, block.start : block.stop] = results_of(block)
        return results

    def gamma(self, counts: Array, block: range) -> Array:
        """The Bayesian bootstrap: a sum of `counts` exponential weights."""
        weights = np.empty((len(counts), len(block)))
        # A row at a time is a quarter faster than broadcasting the counts.
        for count, row in zip(counts.tolist(), weights, strict=True):
            self.generator.standard_gamma(count, out=row)
        return weights

    def multinomial(self, counts: Array, block: range) -> Array:
        """The ordinary bootstrap: how often each unit is drawn with replacement."""
        total, shape = round(counts.sum()), (len(counts), len(block))
        if total > _FEW_COPIES * len(counts) or (counts % 1).any():
            shares = counts / counts.sum()
            return self.generator.multinomial(total, shares, len(block)).T.astype(float)
        first_cell = np.arange(len(counts)).repeat(counts.astype(np.intp)) * len(block)
        cells = first_cell[self.generator.integers(total, size=(total, len(block)))]
        cells += np.arange(len(block))
        drawn = np.bincount(cells.ravel(), None, shape[0] * shape[1])
        return drawn.reshape(shape).astype(float)


class ReusedDraws(Draws):
    """For many small intervals, in which drawing would be most of the work.

    Within an interval the weights are still independent: the second unit with some
    count gets the second row that was ever drawn for that count.
    """

    def __init__(self, settings: Settings, n_intervals: int) -> None:
        super().__init__(settings)
        n_resamples = settings.n_resamples
        rows = min(_MOST_KEPT // n_resamples, _ROWS_PER_INTERVAL * n_intervals)
        self._kept = np.empty((rows, n_resamples))
        self._row_of: dict[tuple[float, int], int] = {}

    def gamma(self, counts: Array, block: range) -> Array:
        if len(self._row_of) + len(counts) > len(self._kept):
            return super().gamma(counts, block)
        rows, met = [], dict.fromkeys(counts.tolist(), 0)
        for count in counts.tolist():
            met[count] += 1
            row = self._row_of.get(key := (count, met[count]))
            if row is None:
                row = self._row_of[key] = len(self._row_of)
                self.generator.standard_gamma(count, out=self._kept[row])
            rows.append(row)
        return self._kept[rows, block.start : block.stop]
