"""Turn a lazy frame, wide or long, into counts of rating patterns."""

from collections.abc import Sequence

import narwhals.stable.v2 as nw
import numpy as np

from sk_agreement._common import plural, shown
from sk_agreement._data.codes import Entries, Grid
from sk_agreement._data.ids import row_key
from sk_agreement._data.indexing import lookup, widened
from sk_agreement._data.labels import in_natural_order, is_missing
from sk_agreement._data.ratings import OF_LABELS, OF_RATERS, Ratings
from sk_agreement._data.scale import Scale
from sk_agreement._input.checks.headers import check_header
from sk_agreement._input.read.encode import Declared, encode_ratings
from sk_agreement._input.read.factorize import Factors, RaterColumns
from sk_agreement._input.read.long import (
    LongColumns,
    is_dense,
    missing_id,
    repeated_rating,
    warn_of_lookalike_ids,
)
from sk_agreement._input.read.native import no_items
from sk_agreement._input.read.numbering import number_ids
from sk_agreement._input.read.queries import (
    COUNT,
    Query,
    count_rows,
    counts_by,
    with_plain_names,
)
from sk_agreement._input.read.wide import encode_table
from sk_agreement._types import Array, Id, Raw

# A query has an expression for each column, and engines plan thousands slowly.
COLUMN_LIMIT = 500


def count_wide(data: Raw, declared: Declared, name: str) -> Ratings:
    """Pattern counts of a lazy frame with one column per rater."""
    frame, raters = with_plain_names(data)
    if declared.labels is None:  # Refuse a long table before the engine groups it.
        check_header(raters, name)
    keys = frame.collect_schema().names()
    columns, frequency = count_rows(_without_decimals(frame, keys), keys, name)
    ratings = encode_table(RaterColumns(columns, raters), declared, name)
    return ratings._replace(frequency=frequency, counted=True)


def count_long(data: Raw, given: LongColumns, declared: Declared) -> Ratings:
    """Pattern counts of a lazy frame with one row per rating."""
    frame, available = with_plain_names(data)
    names = LongColumns(
        *([f"c{available.index(c)}" for c in role] for role in given.among(available))
    )
    (rating,) = names.rating
    frame = _without_gaps(frame.select(*names.all), rating, given.rating[0])

    (*parts, seen), _ = count_rows(frame, [*names.rater, rating], "data")
    (coded,), scale, _ = encode_ratings(
        [seen], f"Column {shown(given.rating[0])} of data", declared
    )
    rated = np.flatnonzero(coded >= 0)
    if not len(rated):
        raise no_items("data")
    frame, stored = _with_numbers(frame, rating, seen, widened(coded), scale)
    texts = [
        c
        for c, part in zip(names.rater, parts, strict=True)
        if any(isinstance(x, str) for x in part.values)
    ]
    frame = _with_null_ids(frame, names, texts)
    raters = None
    if names.rater:
        numbers, ids = number_ids([part.take(rated) for part in parts])
        if (numbers < 0).any():
            raise missing_id("rater", given.rater)
        warn_of_lookalike_ids(ids, "rater")
        raters = in_natural_order(ids.tolist(), "id")
    _check_keys(frame, names, given)
    if raters is not None and len(raters) <= COLUMN_LIMIT:
        return _by_rater(frame, names, raters, stored, scale)
    if scale.size <= COLUMN_LIMIT:
        return _by_label(frame, names, stored, scale)
    raise ValueError(
        f"data has {plural(scale.size, 'label')}, but a lazy frame allows at most "
        f"{COLUMN_LIMIT} unless it has at most {COLUMN_LIMIT} named raters. Bin the "
        "ratings, or collect the frame first."
    )


def _without_gaps(frame: Query, rating: str, name: Id) -> Query:
    """Drop rows whose rating is null or NaN. Blank text stays: `labels` may list it."""
    dtype, value = frame.collect_schema()[rating], nw.col(rating)
    if not (
        dtype.is_numeric() or dtype in (nw.Boolean, nw.String, nw.Categorical, nw.Enum)
    ):
        raise ValueError(
            f"Column {shown(name)} of a lazy frame must hold numbers or text, but has "
            f"the type {dtype}. Convert it, or collect the frame first."
        )
    frame = frame.filter(
        ~(_is_missing(value, dtype) if dtype.is_float() else value.is_null())
    )
    return _without_decimals(frame, [rating])


def _without_decimals(frame: Query, columns: Sequence[str]) -> Query:
    """Older PyArrow cannot take the narrow decimals that DuckDB hands it."""
    schema = frame.collect_schema()
    decimals = [name for name in columns if schema[name].is_decimal()]
    return frame.with_columns(nw.col(decimals).cast(nw.Float64)) if decimals else frame


def _with_numbers(
    frame: Query, rating: str, seen: Factors, coded: Array, scale: Scale
) -> tuple[Query, Array]:
    """Ratings as numbers that any engine can aggregate, and the number for each label.

    Fractions stand for themselves, since there may be too many to list in a query.
    Rows whose rating is a gap after all are dropped.
    """
    value, dtype = nw.col(rating), frame.collect_schema()[rating]
    given = seen.values[seen.codes].tolist()
    if dtype.is_float() or any(isinstance(x, float | np.floating) for x in given):
        # Widening in the engine gives a float32 other digits than reading it did.
        narrow = dtype == nw.Float32 or any(isinstance(x, np.float32) for x in given)
        exact = np.array(given, np.float32 if narrow else float).astype(float)
        stored = np.full(scale.size, np.nan)
        stored[coded[coded >= 0]] = exact[coded >= 0]
        frame = frame.with_columns(value.cast(nw.Float64))
        gaps = np.unique(exact[coded < 0]).tolist()
        return (frame.filter(~value.is_in(gaps)) if gaps else frame), stored
    # Dask can only replace within one type.
    plain, middle = (str, nw.String) if isinstance(given[0], str) else (int, nw.Int64)
    mapping = {
        plain(x): plain(code) for x, code in zip(given, coded.tolist(), strict=True)
    }
    codes = value.cast(middle).replace_strict(
        mapping, default=nw.lit(plain(-1)), return_dtype=middle
    )
    return frame.with_columns(codes.cast(nw.Int64)).filter(value >= 0), np.arange(
        scale.size
    )


def _with_null_ids(frame: Query, names: LongColumns, texts: list[str]) -> Query:
    """Make every missing id null, as a blank and a NaN are the same gap in memory."""
    schema, changed = frame.collect_schema(), {}
    for name in (*names.item, *names.rater):
        column, dtype = nw.col(name), schema[name]
        if dtype in (nw.Categorical, nw.Enum) and (name in texts or name in names.item):
            column = nw.when(~column.is_null()).then(column.cast(nw.String))
            dtype = nw.String()
        if dtype == nw.String or dtype.is_float():
            changed[name] = nw.when(~_is_missing(column, dtype)).then(column)
    return frame.with_columns(**changed) if changed else frame


def _by_rater(
    frame: Query, names: LongColumns, raters: list[Raw], stored: Array, scale: Scale
) -> Ratings:
    cells = []
    for rater in raters:
        parts = rater if len(names.rater) > 1 else (rater,)
        matches = [
            nw.col(column).is_null() if part is None else nw.col(column) == part
            for column, part in zip(names.rater, parts, strict=True)
        ]
        own = nw.all_horizontal(*matches, ignore_nulls=False).fill_null(False)
        cells.append(nw.when(own).then(nw.col(*names.rating)))
    columns, frequency = _count_items(frame, names, cells, "max")
    codes = [lookup(Scale(stored).codes_of(c.values), c.codes) for c in columns]
    grid = Grid(codes, False)
    dense = is_dense(grid.sizes @ frequency, len(raters) * frequency.sum())
    pending = OF_RATERS if dense else OF_LABELS
    return Ratings(grid, scale, raters, (), frequency, counted=True, pending=pending)


def _by_label(frame: Query, names: LongColumns, stored: Array, scale: Scale) -> Ratings:
    """A crowd without names, or too large for a column each, keeps label counts."""
    cells = [(nw.col(*names.rating) == x).cast(nw.Int64) for x in stored.tolist()]
    columns, frequency = _count_items(frame, names, cells, "sum")
    counts = np.array([c.values[c.codes] for c in columns], dtype=float).T
    row, code = counts.nonzero()
    entries = Entries.anonymous(row, code, counts[row, code], len(counts))
    return Ratings(entries, scale, None, (), frequency, counted=True)


def _count_items(
    frame: Query, names: LongColumns, cells: Sequence[nw.Expr], merge: str
) -> tuple[list[Factors], Array]:
    """Merge each item's rows into one, a column per cell, and count those."""
    named = {f"cell{at}": cell for at, cell in enumerate(cells)}
    spread = frame.select(*names.item, **named)
    items = spread.group_by(*names.item).agg(getattr(nw.col(*named), merge)())
    return count_rows(items, list(named), "data", probe=False)


def _is_missing(column: nw.Expr, dtype: nw.dtypes.DType) -> nw.Expr:
    if dtype == nw.String:
        return column.is_null() | (column.str.strip_chars() == "")
    return column.is_null() | column.is_nan() if dtype.is_float() else column.is_null()


def _check_keys(frame: Query, names: LongColumns, given: LongColumns) -> None:
    """Refuse rows without an item id, and repeated (item, rater) rows."""
    fault = nw.all_horizontal(nw.col(*names.item).is_null(), ignore_nulls=False)
    if names.rater:
        fault |= nw.col(COUNT) > 1
    faults = counts_by(frame, [*names.item, *names.rater]).filter(fault)
    for row in faults.head(1).collect().iter_rows(named=True):
        item, rater = (
            tuple(None if is_missing(row[c]) else row[c] for c in part)
            for part in (names.item, names.rater)
        )
        if all(part is None for part in item):
            raise missing_id("item", given.item)
        raise repeated_rating(
            row_key(*item), row_key(*rater), "Collect the frame first. "
        )
