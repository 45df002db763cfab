"""A test of agreement against the coefficient's own idea of chance."""

import numpy as np

from sk_agreement._coefficients.base import Coefficient, Needs
from sk_agreement._coefficients.scoring import score
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.dealing import dealer
from sk_agreement._inference.null_fit import FEWEST_ITEMS, FIRST_SHUFFLES, fitted_null
from sk_agreement._inference.samples import score_samples
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.shuffling import Permuter, Shuffler, in_seats
from sk_agreement._results.pvalues import Bound
from sk_agreement._types import Array

# This many patterns are dealt in full about as fast as a curve is fitted.
_FEW_PATTERNS = 64


def null_distribution(
    coefficient: Coefficient, ratings: Ratings, settings: Settings
) -> Array:
    generator, distance = settings.generator(), coefficient.distance(ratings.scale)
    pooled = coefficient.needs is Needs.COUNTS and not ratings.predictions
    if pooled and ratings.cluster is None:
        ratings = in_seats(ratings)
    dealt = dealer(ratings, pooled, generator) if ratings.cluster is None else None
    permuter = dealt or Shuffler(ratings, pooled, generator).permuter()
    size = settings.n_resamples
    if _is_worth_fitting(ratings, permuter, size):
        fitted = fitted_null(
            coefficient, ratings, pooled, permuter.table, size, generator
        )
        if fitted is not None:
            return fitted
    if not ratings.predictions and coefficient.is_fitted_to(ratings.codes):
        # Tables that are each fitted cannot be stacked under one definition.
        steps = settings.steps(range(size), "table")
        return np.array([score(coefficient, permuter.table(), distance) for _ in steps])
    null = np.empty(size)
    for block in settings.blocks(permuter.size):
        n_items = np.full(len(block), float(ratings.n_items))
        null[block.start : block.stop] = score_samples(
            coefficient, distance, *permuter.permute(len(block)), n_items
        )
    return null


def _is_worth_fitting(ratings: Ratings, permuter: Permuter, n_resamples: int) -> bool:
    if ratings.cluster is not None or ratings.scale.forecasts is not None:
        return False  # No control is known for these.
    costly = permuter.size > _FEW_PATTERNS and n_resamples > 4 * FIRST_SHUFFLES
    return costly and ratings.n_items >= FEWEST_ITEMS


def permutation_pvalue(
    coefficient: Coefficient, ratings: Ratings, observed: float, null: Array
) -> float:
    defined = null[null == null]
    if ratings.predictions and coefficient.needs is Needs.COUNTS and len(defined):
        # Only the predictions move, so a biased model drags its own null below the
        # coefficient's chance level. It has to beat that level too.
        observed += min(defined.mean(), 0)
    # The same table, summed in another order, must still count as a tie.
    as_high = np.count_nonzero(defined >= observed - 1e-12 * max(1, abs(observed)))
    pvalue = float((1 + as_high) / (1 + len(defined)))
    return pvalue if as_high else Bound(pvalue)
