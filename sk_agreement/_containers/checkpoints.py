"""A stream's counts as a dataframe. Users store this, so the format must stay readable.

It has a column per rater and `count`. Rows of count 0 list the scale. The columns
that hold the label say what kind it is: all of them for declared labels in order, the
first for categories without an order, and the second for ordered categories.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.indexing import lookup
from sk_agreement._data.ratings import Table
from sk_agreement._data.scale import Scale
from sk_agreement._input.encoding import declare, encode
from sk_agreement._input.factorize import factorize
from sk_agreement._input.item_data import as_amounts, check_amounts
from sk_agreement._input.shapes import named_columns, native
from sk_agreement._results.dataframes import make_frame
from sk_agreement._types import Backend, Id, Label, NativeFrame

Pattern = tuple[Label, ...]


class Checkpoint(NamedTuple):
    counts: Mapping[Pattern, int]
    names: tuple[str, ...] | None
    scale: Scale | None


def _summed(rows: Iterable[tuple[Pattern, int]]) -> dict[Pattern, int]:
    counts: dict[Pattern, int] = {}
    for pattern, count in rows:
        counts[pattern] = counts.get(pattern, 0) + count
    return counts


def _numbered(n_raters: int) -> tuple[str, ...]:
    return tuple(f"rater_{at}" for at in range(n_raters))


def write_checkpoint(
    checkpoint: Checkpoint, n_raters: int, backend: Backend
) -> NativeFrame:
    counts, names, scale = checkpoint
    rows: list[Pattern] = []
    if scale is not None:
        holders = _columns_that_list(scale, n_raters)
        rows = [
            tuple(label if at in holders else None for at in range(n_raters))
            for label in scale.labels.tolist()
        ]
    amounts = [0] * len(rows) + list(counts.values())
    rows += counts
    names = names or _numbered(n_raters)
    columns: dict[str, Sequence[Label]] = {
        name: [row[at] for row in rows] for at, name in enumerate(names)
    }
    return make_frame({**columns, "count": amounts}, backend)


def _columns_that_list(scale: Scale, n_raters: int) -> Sequence[int]:
    if not scale.ordered:
        return [0]
    return range(n_raters) if scale.is_declared else [1]


def read_checkpoint(data: Table) -> Checkpoint:
    columns = dict(named_columns(native(data), "data") or ())
    names = tuple(name for name in columns if name != "count")
    if "count" not in columns or len(names) < 2 or _has_index_column(names):
        raise ValueError(
            "data must have a column per rater and count, as from to_dataframe, but "
            f"got {listed(columns) or shown(data)}. Drop any others; write a CSV file "
            "without its index."
        )
    counts = as_amounts(columns["count"], "count")
    if counts.any():
        check_amounts(counts, "count", whole=True)
    sources = [factorize(columns[name], "data") for name in names]
    # Only a scale's own rows make a blank string a label.
    blanks = {
        value
        for source in sources[:2]
        for value in lookup(
            source.values.astype(object), source.codes[counts == 0], None
        )
        if isinstance(value, str)
    }
    codes, scale = encode(sources, "data", blanks)
    table = lookup(scale.labels.astype(object), np.array(codes), None).T
    rows = map(tuple, table[counts > 0].tolist())
    return Checkpoint(
        _summed(zip(rows, map(int, counts[counts > 0]), strict=True)),
        None if names == _numbered(len(names)) else names,
        _stored_scale(table[counts == 0].tolist()),
    )


def _has_index_column(names: tuple[Id, ...]) -> bool:
    return str(names[0]).lower() in ("", "index", "unnamed: 0")


def _stored_scale(rows: list[list[Label]]) -> Scale | None:
    labels = dict.fromkeys(x for row in rows for x in row if x is not None)
    scale = declare(list(labels)) if labels else None
    if scale is None or all(row[0] is not None and len(set(row)) == 1 for row in rows):
        return scale
    # Empty cells of a table that the user made say only that their labels exist.
    ordered = all(row[0] is None for row in rows)
    return scale.as_categories(ordered)
