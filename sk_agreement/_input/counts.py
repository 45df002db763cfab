"""Encode ratings that arrive already counted."""

import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.codes import Entries, Grid
from sk_agreement._data.ids import Ids, index_of, is_default_index, refuse_repeats
from sk_agreement._data.indexing import object_array
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Origin, Scale
from sk_agreement._input.encoding import encode
from sk_agreement._input.factorize import Factors, factorize
from sk_agreement._input.item_data import as_amounts, check_amounts
from sk_agreement._input.layout import id_column, looks_like_id
from sk_agreement._input.shapes import dimensions, named_columns
from sk_agreement._types import Array, Raw

_MARGINS = ("All", "Total", "total")


def encode_label_counts(data: Raw, labels: Scale | None) -> Ratings:
    """From items x categories."""
    counts, header = _read_counts(data, "counts")
    for first in (header or [])[:1] if labels is None else ():
        if looks_like_id(first) and len(np.unique(counts[:, 0])) == len(counts) > 1:
            raise id_column("counts", first, "its values all differ")
    axis = _axis(header, counts.shape[1], labels, "counts")
    (codes,), scale = encode([axis], "counts", labels.blanks if labels else ())
    row, column = (counts * (codes >= 0)).nonzero()
    entries = Entries.anonymous(row, codes[column], counts[row, column], len(counts))
    index = index_of(data)
    items = None if index is None else Ids(index, keyed=False)
    return Ratings(entries.label_counts(scale.size), scale, None, items=items)


def encode_confusion(data: Raw, labels: Scale | None) -> Ratings:
    """From the first rater's labels x the second's."""
    counts, header = _read_counts(data, "table")
    index = index_of(data)
    row_header = None if index is None or is_default_index(index) else index
    if row_header is None and counts.shape[0] != counts.shape[1]:
        raise ValueError(
            f"table has shape {counts.shape} and no row labels, so it must be square. "
            "Pass a pandas dataframe with the first rater's labels as its index."
        )
    columns = data.columns if index is not None and header else header
    if counts.shape[0] == counts.shape[1]:
        # A square table that names only one axis has the same labels on both.
        row_header = columns if row_header is None else row_header
        columns = row_header if columns is None else columns
    axes = [
        _axis(names, size, labels, "table")
        for names, size in zip((row_header, columns), counts.shape, strict=True)
    ]
    (down, across), scale = encode(axes, "table", labels.blanks if labels else ())
    if (
        scale.kind == "text"
        and counts.shape[0] == counts.shape[1] > 1
        and not {*down} & {*across}
    ):
        raise ValueError(
            f"table's rows ({listed(scale.decode(down), 3)}) and columns "
            f"({listed(scale.decode(across), 3)}) share no label. Give both axes the "
            "same labels, or pass .to_numpy() if they are in the same order."
        )
    row, column = counts.nonzero()
    grid = Grid((down[row], across[column]), False)
    return Ratings(grid, scale, range(2), (), counts[row, column], counted=True)


def _read_counts(data: Raw, name: str) -> tuple[Array, list[Raw] | None]:
    """The numbers, and the column names if there are any."""
    if dimensions(data) != 2:
        raise ValueError(f"{name} must be a table of counts, but got {shown(data)}.")
    named, header = named_columns(data, name), None
    if named is None:
        counts = as_amounts(data.toarray() if hasattr(data, "toarray") else data, name)
    else:
        counts = as_amounts([as_amounts(column, name) for _, column in named], name).T
        if index_of(data) is None or not is_default_index(data.columns):
            header = [label for label, _ in named]
    check_amounts(counts, name, whole=True)
    is_margin = header and header[-1] in _MARGINS
    if header and is_margin and (counts[:, :-1].sum(axis=1) == counts[:, -1]).all():
        raise ValueError(
            f"{name} ends in a column of totals, {shown(header[-1])}. Drop the margins."
        )
    return counts, header


def _axis(header: Raw, size: int, labels: Scale | None, name: str) -> Factors:
    """The labels along one axis: its own, else `labels`, else 0, 1, ..."""
    if header is None:
        if labels is None:
            return Factors.of_scale(Scale(np.arange(size), origin=Origin.KEPT))
        if labels.size != size:
            raise ValueError(
                f"labels lists {labels.size} labels ({listed(labels.labels)}), but "
                f"{name} has {size} columns. List one label for each, in order."
            )
        return Factors.of_scale(labels)
    names = object_array(list(header))
    refuse_repeats(names.tolist(), f"An axis of {name}")
    factors = factorize(header, name)
    if factors.origin:
        return factors
    return Factors(np.arange(size), names, True, Origin.KEPT)
