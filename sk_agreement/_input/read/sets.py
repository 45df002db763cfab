"""Multi-label ratings that arrive as an indicator matrix, or as lists of tags."""

from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sk_agreement._common import listed
from sk_agreement._data.indexing import object_array, offsets
from sk_agreement._data.ratings import HoldsRatings
from sk_agreement._data.scale import Scale
from sk_agreement._input.read.encode import encode
from sk_agreement._input.read.factorize import Factors, from_objects
from sk_agreement._input.read.native import dimensions, is_lazy, is_row
from sk_agreement._input.read.wide import split_table
from sk_agreement._types import Array, Id, Matrix, Raw


class Sets(NamedTuple):
    """A set for each item and, of an indicator matrix, its columns."""

    factors: Factors
    tags: Sequence[Id] | None = None


def rows_as_sets(data: Raw, name: str, truth: Scale | None = None) -> Sets | None:
    """Each row of a table as one set, or None if its cells are ratings themselves.

    The columns of a prediction's indicator matrix are matched to those of its `truth`.
    """
    if (
        isinstance(data, HoldsRatings | Mapping)
        or dimensions(data) != 2
        or is_lazy(data)
    ):
        return None
    is_list = isinstance(data, list | tuple)
    cells = chain.from_iterable(data if is_list else ())
    if not lists_spans(data) and any(
        isinstance(x, set | frozenset | list) for x in cells
    ):
        return None
    if indicators := _read_indicators(data, name):
        ones, own = indicators
        tags, (row, column) = _matched(own, truth, name), ones.nonzero()
        return Sets(gather_sets(row, column, object_array(tags), ones.shape[0]), tags)
    return Sets(from_objects([list(row) for row in data], name)) if is_list else None


def _read_indicators(data: Raw, name: str) -> tuple[Matrix, Sequence[Id]] | None:
    """A matrix of only 0 and 1, and its columns' names."""
    if sparse.issparse(data):
        matrix = sparse.csr_array(data)
        return (
            (matrix, range(data.shape[1]))
            if np.isin(matrix.data, (0, 1)).all()
            else None
        )
    if isinstance(data, list | tuple) and (
        lists_spans(data) or not all(map(is_row, data)) or len(set(map(len, data))) > 1
    ):
        return None
    table = split_table(data, name)
    blocks, scale = encode(table.blocks, name)
    codes = np.vstack(blocks)
    if codes.size and codes.min() >= 0 and set(scale.labels.tolist()) <= {0, 1}:
        return scale.labels.astype(bool)[codes.T], table.raters
    return None


def are_indicators_alike(first: Raw, second: Raw) -> bool:
    """Whether both are indicator matrices of one shape, whose columns can be paired."""
    shape = _shape_of(first)
    if len(shape) != 2 or shape[1] < 2 or shape != _shape_of(second):
        return False
    one, other = (_read_indicators(data, "predictions") for data in (first, second))
    if not (one and other):
        return False
    # A bare matrix, as from `predict`, takes the other's columns by position.
    return set(one[1]) == set(other[1]) or list(one[1]) == list(range(shape[1]))


def _shape_of(data: Raw) -> tuple[int, ...]:
    if isinstance(data, list | tuple) and dimensions(data) == 2:
        return len(data), len(data[0])
    return () if isinstance(data, HoldsRatings) else getattr(data, "shape", ())


def lists_spans(data: Raw) -> bool:
    """Whether each item is a list of spans such as [0, 4, "PER"], as in JSON."""
    if not isinstance(data, list | tuple):
        return False
    first = next((row[0] for row in data if isinstance(row, list) and row), None)
    return isinstance(first, list) and len(first) > 1 and isinstance(first[0], Real)


def _matched(own: Sequence[Id], truth: Scale | None, name: str) -> Sequence[Id]:
    """Columns pair by name if both matrices have names, and else by position."""
    if truth is None:
        return own
    numbered, tags = list(own) == list(range(len(own))), truth.tags
    if tags is None:
        if numbered and not any(isinstance(x, int) for x in truth.elements()[2]):
            raise ValueError(
                f"{name} is an indicator matrix whose columns have no names, beside "
                "sets of named tags. Make it a dataframe with the tags as its columns."
            )
        return own
    if set(own) == set(tags):
        return own
    if len(own) == len(tags) and (numbered or list(tags) == list(range(len(tags)))):
        return tags
    raise ValueError(
        f"{name} has the {len(own)} columns {listed(own)}, but the true labels have "
        f"the {len(tags)} columns {listed(tags)}. Give both indicator matrices the "
        "same columns."
    )


def gather_sets(owner: Array, code: Array, elements: Array, n_owners: int) -> Factors:
    """For each owner, the set of `elements[code]` in its entries."""
    members = elements[code[np.argsort(owner, kind="stable")]].tolist()
    edges = offsets(np.bincount(owner, minlength=n_owners)).tolist()
    return from_objects([frozenset(members[a:b]) for a, b in pairwise(edges)], "data")
