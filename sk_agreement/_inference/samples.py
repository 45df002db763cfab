"""Score many samples of rows with one definition."""

import numpy as np
from scipy import sparse

from sk_agreement._coefficients.base import Coefficient, one_minus_ratio
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.sums import as_dense
from sk_agreement._data.indexing import offsets
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.contrasts import plain_contrast
from sk_agreement._inference.settings import BLOCK_SIZE
from sk_agreement._inference.statistic import Terms
from sk_agreement._types import Array, Matrix


def consecutive(sizes: Array, weights: Array, rows: Array, n_rows: int) -> Matrix:
    """Rows x samples, where each sample takes the next `size` of these `rows`."""
    return sparse.csc_array((weights, rows, offsets(sizes)), (n_rows, len(sizes)))


@np.errstate(divide="ignore", invalid="ignore")
def score_samples(
    coefficient: Coefficient,
    distance: Distance,
    rows: Ratings,
    weights: Matrix,
    n_items: Array,
) -> Array:
    """The score under each column of `weights`, a dense or sparse rows x samples."""
    rows = rows._replace(frequency=None, sample_weight=weights.sum(axis=1))
    (term,), features = Terms.of(
        coefficient, distance, plain_contrast(rows), rows, any_weights=True
    )
    scores = np.empty(len(n_items))
    step = max(1, BLOCK_SIZE // term.stop)
    for start in range(0, len(scores), step):
        part = slice(start, start + step)
        totals = as_dense(
            features @ (weights if step >= len(scores) else weights[:, part])
        )
        scores[part] = one_minus_ratio(*term.disagreements(n_items[part], totals))
    return scores
