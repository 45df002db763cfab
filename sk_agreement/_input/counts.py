"""Encode ratings that arrive already counted."""

import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.codes import Entries, Grid
from sk_agreement._data.ids import Ids, index_of, is_default_index, refuse_repeats
from sk_agreement._data.indexing import object_array
from sk_agreement._data.ratings import Layout, Ratings
from sk_agreement._data.scale import Origin, Scale
from sk_agreement._input.encoding import encode
from sk_agreement._input.factorize import Factors, factorize
from sk_agreement._input.headers import id_column, may_name_items, says_total
from sk_agreement._input.item_data import as_amounts, check_amounts
from sk_agreement._input.shapes import dimensions, named_columns
from sk_agreement._input.spelling import spelling
from sk_agreement._types import Array, Id, Index, Raw

# With this many rows, a line that is the sum of the others is no accident.
_ENOUGH_ROWS = 5


def encode_label_counts(data: Raw, labels: Scale | None) -> Ratings:
    """From items x categories."""
    counts, header = _read_counts(data, "counts")
    _refuse_totals(counts, header, index_of(data), labels)
    for first in (header or [])[:1] if labels is None else ():
        if may_name_items(first) and len(np.unique(counts[:, 0])) == len(counts) > 1:
            raise ValueError(id_column("counts", first, "its values all differ"))
    axis = _axis(header, counts.shape[1], labels, "counts")
    (codes,), scale = encode([axis], "counts", labels.listed_gaps if labels else ())
    row, column = (counts * (codes >= 0)).nonzero()
    entries = Entries.anonymous(row, codes[column], counts[row, column], len(counts))
    index = index_of(data)
    items = None if index is None else Ids(index, keyed=False)
    return Ratings(entries.label_counts(scale.size), scale, None, items=items)


def encode_confusion(data: Raw, labels: Scale | None) -> Ratings:
    """From the first rater's labels x the second's."""
    counts, header = _read_counts(data, "table")
    index = index_of(data)
    _refuse_margins(counts, header, index, labels)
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
    (down, across), scale = encode(axes, "table", labels.listed_gaps if labels else ())
    spellings = (set(map(spelling, scale.decode(axis))) for axis in (down, across))
    if (
        scale.kind == "text"
        and counts.shape[0] == counts.shape[1] > 1
        and not set.intersection(*spellings)
    ):
        raise ValueError(
            f"table's rows ({listed(scale.decode(down), 3)}) and columns "
            f"({listed(scale.decode(across), 3)}) share no label. Give both axes the "
            "same labels, or pass .to_numpy() if they are in the same order."
        )
    row, column = counts.nonzero()
    grid = Grid((down[row], across[column]), False)
    return Ratings(
        grid,
        scale,
        range(2),
        (),
        counts[row, column],
        counted=True,
        layout=Layout.RATERS,
    )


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
    return counts, header


def _totals_among(counts: Array) -> Array:
    """The columns that are, in every row, the sum of two or more others."""
    if np.count_nonzero(counts.any(axis=0)) < 3:
        return np.arange(0)
    return np.flatnonzero((counts.sum(axis=1) == 2 * counts.T).all(axis=1))


def _refuse_totals(
    counts: Array, header: list[Id] | None, index: "Index | None", labels: Scale | None
) -> None:
    """In label counts. A few rows can add up by chance, so there the name decides."""
    enough = len(counts) >= _ENOUGH_ROWS
    for at in _totals_among(counts).tolist():
        column = header[at] if header else at
        meant = labels is not None and (not header or column in labels.labels.tolist())
        if not meant and (enough or says_total(column)):
            raise ValueError(
                f"Column {shown(column)} of counts is the total of the others. Drop "
                "it, or list it in labels=[...] if it is a label."
            )
    ends_in_total = len(counts) - 1 in _totals_among(counts.T)
    if ends_in_total and (enough or (index is not None and says_total(index[-1]))):
        raise ValueError(
            "The last row of counts is the total of the others. Drop it, or move it up "
            "if it is an item."
        )


def _refuse_margins(
    counts: Array, header: list[Id] | None, index: "Index | None", labels: Scale | None
) -> None:
    """In a cross-tabulation."""
    across, down = (
        table.shape[1] > 2 and (2 * table[:, -1] == table.sum(axis=1)).all()
        for table in (counts, counts.T)
    )
    named = (across and header and says_total(header[-1])) or (
        down and index is not None and says_total(index[-1])
    )
    meant = labels is not None and not header and labels.size == len(counts)
    if named or (across and down and not meant):
        raise ValueError(
            "table ends in a row or column of totals. Drop the margins, or list every "
            "label in labels=[...] if they are counts."
        )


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
