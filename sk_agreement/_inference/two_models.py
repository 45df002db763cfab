"""The difference of two models, from work that each has done once for all its pairs."""

import numpy as np

from sk_agreement._coefficients.sums import one_above_another
from sk_agreement._data.indexing import distinct
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.contrasts import A_MINUS_B, POOL_SIZE
from sk_agreement._inference.problem import Problem
from sk_agreement._inference.statistic import Terms
from sk_agreement._types import Array, Matrix


class TwoModels(Problem):
    """The same as a `Problem` of a minus b, where each has one on the same scale."""

    def __init__(self, a: Problem, b: Problem, ratings: Ratings) -> None:
        self._sides = a, b
        super().__init__(a.coefficient, A_MINUS_B, ratings, a.distance)

    def _find_patterns(self) -> tuple[Ratings, Array]:
        a, b = self._sides
        size = b.patterns.n_rows
        keys, place = distinct(a.pattern * size + b.pattern, a.patterns.n_rows * size)
        self._columns = of_a, of_b = np.divmod(keys, size)
        patterns = a.patterns.take(of_a)
        both = *patterns.predictions, b.patterns.predictions[0][of_b]
        return patterns._replace(predictions=both), place

    def terms(self, with_added: bool) -> tuple[Terms, Matrix | None]:
        (a, added_a), (b, added_b) = (side.terms(with_added) for side in self._sides)
        (first,), (second,) = a.terms, b.terms
        second = second._replace(start=first.stop, stop=first.stop + second.stop)
        of_a, of_b = self._columns
        terms = Terms(
            [first, second],
            one_above_another([a.features[:, of_a], b.features[:, of_b]]),
        )
        if added_a is None or added_b is None:
            return terms, None
        # Where one model gets an added item wrong, the other gets it right.
        swapped = np.roll(np.arange(2 * POOL_SIZE), POOL_SIZE)
        return terms, one_above_another([added_a, added_b[:, swapped]])
