"""The difference of two models, from work that each has done once for all its pairs."""

import numpy as np

from sk_agreement._data.indexing import distinct
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.contrasts import A_MINUS_B
from sk_agreement._inference.problem import Problem
from sk_agreement._inference.statistic import Terms, first_minus_second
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
        sides = []
        for problem, columns in zip(self._sides, self._columns, strict=True):
            (terms, features), added = problem.terms(with_added)
            sides.append((Terms(terms, features[:, columns]), added))
        return first_minus_second(*sides)
