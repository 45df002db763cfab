"""A test of agreement against the coefficient's own idea of chance."""

import numpy as np

from sk_agreement._coefficients.base import Coefficient, Needs
from sk_agreement._coefficients.scoring import score
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.dealing import dealer
from sk_agreement._inference.samples import score_samples
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.shuffling import Shuffler, in_seats
from sk_agreement._results.pvalues import Bound
from sk_agreement._types import Array


def null_distribution(
    coefficient: Coefficient, ratings: Ratings, settings: Settings
) -> Array:
    generator, distance = settings.generator(), coefficient.distance(ratings.scale)
    pooled = coefficient.needs is Needs.COUNTS and not ratings.predictions
    if pooled and ratings.cluster is None:
        ratings = in_seats(ratings)
    if not ratings.predictions and coefficient.is_fitted_to(ratings.codes):
        # Tables that are each fitted cannot be stacked under one definition.
        shuffler = Shuffler(ratings, pooled, generator)
        tables = (
            shuffler.tables(shuffler.shuffled(1))
            for _ in settings.steps(range(settings.n_resamples), "table")
        )
        return np.array([score(coefficient, table, distance) for table in tables])
    permuter = dealer(ratings, pooled, generator) if ratings.cluster is None else None
    permute, size = permuter or Shuffler(ratings, pooled, generator).permuter()
    null = np.empty(settings.n_resamples)
    for block in settings.blocks(size):
        n_items = np.full(len(block), float(ratings.n_items))
        null[block.start : block.stop] = score_samples(
            coefficient, distance, *permute(len(block)), n_items
        )
    return null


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
