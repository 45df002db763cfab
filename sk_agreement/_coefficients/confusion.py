"""Which labels raters give in place of each other."""

import numpy as np
from scipy import sparse

from sk_agreement._coefficients.pairs import panel_pairs, pooled_pairs
from sk_agreement._data.patterns import collapse
from sk_agreement._data.ratings import Ratings


def most_confused(table: Ratings, member: sparse.csr_array) -> list[int]:
    """For each label, the one most often given instead to the same item, or -1.

    Beside a panel, that is what the prediction gives instead of the panel's label.
    """
    if not table.n_rows:
        return [-1] * member.shape[1]
    patterns, size = collapse(table, by_rater=False), table.scale.size
    if patterns.predictions:
        pairs, shares = panel_pairs(patterns.codes, patterns.predictions[0], size)
        weights = shares @ patterns.row_weights
    else:
        pairs, shares = pooled_pairs(patterns.codes, size)
        weights = shares @ (patterns.row_weights * patterns.codes.sizes)
    first, second = (member[codes] for codes in pairs.columns)
    both = first * second
    confusion = ((first - both) * weights[:, None]).T @ (second - both)
    confusion = sparse.csr_array(confusion)
    confusion.sum_duplicates()
    rival = np.where(confusion.sum(axis=1) > 0, np.ravel(confusion.argmax(axis=1)), -1)
    return list(rival.tolist())
