"""Multi-label ratings that arrive as an indicator matrix, or as lists of tags."""

from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from numbers import Real

import numpy as np
from scipy import sparse

from sk_agreement._common import listed
from sk_agreement._data.indexing import object_array, offsets
from sk_agreement._data.ratings import HoldsRatings, Ratings
from sk_agreement._input.encoding import encode
from sk_agreement._input.factorize import Factors, from_objects
from sk_agreement._input.shapes import dimensions, is_lazy, named_columns
from sk_agreement._input.wide import split_table
from sk_agreement._types import Array, Id, Raw


def rows_as_sets(
    data: Raw, name: str, tags: Sequence[Id] | None = None
) -> Factors | None:
    """Each row of a table as one set, or None if its cells are ratings themselves.

    `tags` are the columns of the matrix that this one is compared to.
    """
    if (
        isinstance(data, HoldsRatings | Mapping)
        or dimensions(data) != 2
        or is_lazy(data)
    ):
        return None
    if sparse.issparse(data):
        return _from_indicators(
            sparse.csr_array(data), _matched(range(data.shape[1]), tags, name)
        )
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
            return _from_indicators(
                sparse.csr_array(ones), _matched(table.raters, tags, name)
            )
    return from_objects([list(row) for row in data], name) if listed_rows else None


def lists_spans(data: Raw) -> bool:
    """Whether each item is a list of spans such as [0, 4, "PER"], as in JSON."""
    if not isinstance(data, list | tuple):
        return False
    first = next((row[0] for row in data if isinstance(row, list) and row), None)
    return isinstance(first, list) and len(first) > 1 and isinstance(first[0], Real)


def one_per_cell(data: Raw) -> Raw:
    """Each item's spans as one rating, where they would pass for a row of a table."""
    return object_array(data) if lists_spans(data) else data


def tags_of(data: Raw, panel: Ratings, name: str) -> Sequence[Id] | None:
    """The columns of `data`, if they were read as the sets of one rater.

    Beside sets of words the answer is empty, since numbered columns match nothing.
    """
    if panel.scale.kind != "set":
        return None
    if (
        len(panel.raters or ()) == 1
        and dimensions(data) == 2
        and not isinstance(data, HoldsRatings | Mapping)
    ):
        if named := named_columns(data, name):
            return [column for column, _ in named]
        if hasattr(data, "shape"):
            return range(data.shape[1])
    elements = chain.from_iterable(panel.scale.labels)
    return None if any(isinstance(x, int) for x in elements) else ()


def _matched(own: Sequence[Id], tags: Sequence[Id] | None, name: str) -> Sequence[Id]:
    """Columns pair by name if both matrices have names, and else by position."""
    numbered = list(own) == list(range(len(own)))
    if tags is None or set(own) == set(tags) or not (tags or numbered):
        return own
    if not tags:
        raise ValueError(
            f"{name} is an indicator matrix whose columns have no names, beside sets "
            "of named tags. Make it a dataframe with the tags as its columns."
        )
    if len(own) == len(tags) and (numbered or list(tags) == list(range(len(tags)))):
        return tags
    raise ValueError(
        f"{name} has the {len(own)} columns {listed(own)}, but the true labels have "
        f"the {len(tags)} columns {listed(tags)}. Give both indicator matrices the "
        "same columns."
    )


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
