"""Multi-label ratings that arrive as an indicator matrix, or as lists of tags."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from sk_agreement._data.indexing import object_array, offsets
from sk_agreement._data.ratings import HoldsRatings
from sk_agreement._input.encoding import encode
from sk_agreement._input.factorize import Factors, from_objects
from sk_agreement._input.shapes import dimensions, is_lazy
from sk_agreement._input.wide import split_table
from sk_agreement._types import Array, Id, Raw


def rows_as_sets(data: Raw, name: str) -> Factors | None:
    """Each row of a table as one set, or None if its cells are ratings themselves."""
    if (
        isinstance(data, HoldsRatings | Mapping)
        or dimensions(data) != 2
        or is_lazy(data)
    ):
        return None
    if sparse.issparse(data):
        return _from_indicators(sparse.csr_array(data), range(data.shape[1]))
    listed_rows = isinstance(data, list | tuple)
    if listed_rows and any(
        isinstance(x, set | frozenset | list) for row in data for x in row
    ):
        return None
    if not listed_rows or len(set(map(len, data))) == 1:
        table = split_table(data, name)
        blocks, scale = encode(table.blocks, name)
        codes = np.vstack(blocks)
        if (
            set(scale.labels.tolist()) <= {0, 1}
            and codes.min(initial=0) >= 0
            and codes.size
        ):
            ones = scale.labels.astype(bool)[codes.T]
            return _from_indicators(sparse.csr_array(ones), table.raters)
    return from_objects([list(row) for row in data], name) if listed_rows else None


def _from_indicators(matrix: sparse.csr_array, columns: Sequence[Id]) -> Factors | None:
    if not np.isin(matrix.data, (0, 1)).all():
        return None
    row, column = matrix.nonzero()
    return gather_sets(row, column, object_array(columns), matrix.shape[0])


def gather_sets(owner: Array, code: Array, elements: Array, n_owners: int) -> Factors:
    """For each owner, the set of `elements[code]` in its entries."""
    members = elements[code[np.argsort(owner, kind="stable")]].tolist()
    edges = offsets(np.bincount(owner, minlength=n_owners)).tolist()
    return from_objects([frozenset(members[a:b]) for a, b in pairwise(edges)], "data")
