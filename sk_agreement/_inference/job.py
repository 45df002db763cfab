"""A statistic under resampling."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sk_agreement._inference.draws import Draws
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import Statistic
from sk_agreement._inference.units import Units
from sk_agreement._types import Array


class Job(NamedTuple):
    """A statistic that is ready for resampling, and its observed `score`."""

    statistic: Statistic
    score: float
    units: Units
    settings: Settings
    draws: Draws

    @property
    def is_difference(self) -> bool:
        return len(self.statistic.terms) > 1

    def replicate(
        self,
        draw: Callable[[Array, range], Array],
        use: Callable[[Array, range], ArrayLike],
        n: int,
    ) -> Array:
        """`n` results per resample, from `use(weights, block)`."""
        counts = self.statistic.counts
        results = np.empty((n, self.settings.n_resamples))
        for block in self.settings.blocks(len(counts) + 4 * self.statistic.width):
            results[:, block.start : block.stop] = use(draw(counts, block), block)
        return results

    def plain_replicates(self) -> Array:
        value, matrix = self.statistic.value, self.statistic.matrix
        draw = self.draws.multinomial
        return self.replicate(draw, lambda w, _: value(matrix @ w), 1).ravel()

    def jackknife(self) -> Array:
        """The value without one copy of each unit."""
        counts = self.statistic.counts
        without_one = np.maximum(counts[:, None] - np.eye(len(counts)), 0)
        return self.statistic.value(self.statistic.matrix @ without_one)
