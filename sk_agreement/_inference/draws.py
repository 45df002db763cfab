"""Random weights on the resampling units, as units x resamples."""

import numpy as np

from sk_agreement._types import Array

_FEW_COPIES = 4
_MOST_KEPT, _ROWS_PER_INTERVAL = 1 << 23, 16


class Draws:
    def __init__(self, generator: np.random.Generator) -> None:
        self.generator = generator

    def gamma(self, counts: Array, block: range) -> Array:
        """The Bayesian bootstrap: a sum of `counts` exponential weights."""
        return self.generator.standard_gamma(counts[:, None], (len(counts), len(block)))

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

    def __init__(
        self, generator: np.random.Generator, n_resamples: int, n_intervals: int
    ) -> None:
        super().__init__(generator)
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
