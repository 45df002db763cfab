"""Encode ratings that arrive already counted."""

import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.codes import Entries, Grid
from sk_agreement._data.ids import Ids, index_of, is_default_index, refuse_repeats
from sk_agreement._data.indexing import object_array
from sk_agreement._data.ratings import OF_RATERS, Ratings
from sk_agreement._data.scale import Origin, Scale
from sk_agreement._data.spelling import spelling
from sk_agreement._input.checks.headers import id_column, may_name_items
from sk_agreement._input.checks.totals import refuse_margins, refuse_totals
from sk_agreement._input.read.columns import as_amounts, check_amounts
from sk_agreement._input.read.encode import encode
from sk_agreement._input.read.factorize import Factors, factorize
from sk_agreement._input.read.native import dimensions, named_columns
from sk_agreement._types import Array, Raw


def encode_label_counts(data: Raw, labels: Scale | None) -> Ratings:
    """From items x categories."""
    counts, header = _read_counts(data, "counts")
    refuse_totals(counts, header, index_of(data), labels)
    all_differ = len(counts) > 1 and len(np.unique(counts[:, 0])) == len(counts)
    # Items get about equally many votes, which a column of ids would upset.
    upsets_sums = np.ptp(counts.sum(axis=1)) > np.ptp(counts[:, 1:].sum(axis=1))
    is_named_so = labels is None and header and may_name_items(header[0])
    if header and is_named_so and all_differ and upsets_sums:
        raise ValueError(id_column("counts", header[0], "its values all differ"))
    axis = _axis(header, counts.shape[1], labels, "counts")
    (codes,), scale = encode([axis], "counts", labels.unusual if labels else ())
    row, column = (counts * (codes >= 0)).nonzero()
    entries = Entries.anonymous(row, codes[column], counts[row, column], len(counts))
    index = index_of(data)
    items = None if index is None else Ids(index, keyed=False)
    return Ratings(entries.label_counts(scale.size), scale, None, items=items)


def encode_confusion(data: Raw, labels: Scale | None) -> Ratings:
    """From the first rater's labels x the second's."""
    counts, header = _read_counts(data, "table")
    index = index_of(data)
    refuse_margins(counts, header, index, labels)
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
    (down, across), scale = encode(axes, "table", labels.unusual if labels else ())
    spellings = (set(map(spelling, scale.decode(axis))) for axis in (down, across))
    is_square = len(counts) > 1 and counts.shape[0] == counts.shape[1]
    if scale.kind == "text" and is_square and not set.intersection(*spellings):
        raise ValueError(
            f"table's rows ({listed(scale.decode(down), 3)}) and columns "
            f"({listed(scale.decode(across), 3)}) share no label. Give both axes the "
            "same labels, or pass .to_numpy() if they are in the same order."
        )
    row, column = counts.nonzero()
    grid = Grid((down[row], across[column]), False)
    return Ratings(
        grid, scale, range(2), (), counts[row, column], counted=True, pending=OF_RATERS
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
