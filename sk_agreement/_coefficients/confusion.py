"""Which labels raters give in place of each other."""

import numpy as np
from scipy import sparse

from sk_agreement._coefficients.pairs import pooled_pairs
from sk_agreement._data.patterns import collapse
from sk_agreement._data.ratings import Ratings


def most_confused(table: Ratings, member: sparse.csr_array) -> list[int]:
    """For each label, the one most often given instead to the same item, or -1."""
    if not table.n_rows:
        return [-1] * member.shape[1]
    patterns = collapse(table, by_rater=False)
    pairs, shares = pooled_pairs(patterns.codes, table.scale.size)
    weights = shares @ (patterns.row_weights * patterns.codes.sizes)
    first, second = (member[codes] for codes in pairs.columns)
    both = first * second
    confusion = ((first - both) * weights[:, None]).T @ (second - both)
    confusion = sparse.csr_array(confusion)
    confusion.sum_duplicates()
    rival = np.where(confusion.sum(axis=1) > 0, np.ravel(confusion.argmax(axis=1)), -1)
    return list(rival.tolist())
