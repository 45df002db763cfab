"""Count rating patterns inside a lazy frame's engine; only the counts come back."""

from collections.abc import Sequence
from typing import TypeAlias

import narwhals.stable.v2 as nw
import numpy as np

from sk_agreement._common import listed, plural
from sk_agreement._data.codes import Entries, Grid
from sk_agreement._data.labels import in_natural_order, is_missing
from sk_agreement._data.patterns import PATTERN_LIMIT, refuse_many_patterns
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Scale
from sk_agreement._input.encoding import encode
from sk_agreement._input.factorize import Factors, RaterColumns, factorize
from sk_agreement._input.layout import check_column_names
from sk_agreement._input.long import LongColumns, missing_id, repeated_rating
from sk_agreement._input.numbering import number_ids
from sk_agreement._input.shapes import as_frame
from sk_agreement._input.wide import encode_table
from sk_agreement._types import Array, Raw

Query: TypeAlias = nw.LazyFrame[Raw]

COLUMN_LIMIT = 500
_COUNT = "sk_agreement_count"
_FIRST_PROBE = 100_000


def count_wide(data: Raw, labels: Scale | None, name: str) -> Ratings:
    """Pattern counts of a lazy frame with one column per rater."""
    frame = as_frame(data)
    raters = frame.collect_schema().names()
    check_column_names(raters, name)
    names = [str(rater) for rater in raters]
    if names != raters:  # Only Dask allows them, and Narwhals does not.
        frame = as_frame(data.rename(columns=dict(zip(raters, names, strict=True))))
    columns, frequency = _count(frame, names, name)
    merged = frequency.max(initial=0) > 1
    ratings = encode_table(RaterColumns(columns, raters), labels, name, merged)
    return ratings._replace(frequency=frequency, counted=True)


def count_long(data: Raw, names: LongColumns, labels: Scale | None) -> Ratings:
    """Pattern counts of a lazy frame with one row per rating."""
    frame = as_frame(data)
    schema = frame.collect_schema()
    names.check(schema.names())
    frame = frame.select(*names.all)
    dtype = schema[names.rating]
    if not (
        dtype.is_numeric() or dtype in (nw.Boolean, nw.String, nw.Categorical, nw.Enum)
    ):
        raise ValueError(
            f"Column {names.rating!r} of a lazy frame must hold numbers or text, but "
            f"has the type {dtype}. Convert it, or collect the frame first."
        )
    # Blank text stays for now, since `labels` may list it.
    value = nw.col(names.rating)
    frame = frame.filter(
        ~(_is_missing(value, dtype) if dtype.is_float() else value.is_null())
    )
    if dtype.is_decimal():
        frame = frame.with_columns(nw.col(names.rating).cast(nw.Float64))
    floats = dtype.is_float() or dtype.is_decimal()

    (*parts, given), _ = _count(frame, [*names.rater, names.rating], "data")
    (coded,), scale = encode([given], "data", labels.blanks if labels else ())
    rated = coded >= 0
    numbers, ids = number_ids([part.take(rated.nonzero()[0]) for part in parts])
    if (numbers < 0).any():
        raise missing_id("rater", names.rater, "some rows")
    raters = in_natural_order(ids.tolist(), "id")
    if not raters:
        return Ratings(Grid(np.zeros((0, 0), np.intp), True), scale, raters)

    if not floats:
        code_of = dict(
            zip(given.values[given.codes].tolist(), coded.tolist(), strict=True)
        )
        value = _as_codes(nw.col(names.rating), code_of, scale.kind == "number")
        frame = frame.with_columns(value).filter(nw.col(names.rating) >= 0)
    _check_keys(frame, names)
    stored = scale.labels if floats else np.arange(scale.size)
    if len(raters) <= COLUMN_LIMIT:
        return _by_rater(frame, names, raters, Scale(stored), scale)
    if scale.size <= COLUMN_LIMIT:
        return _by_label(frame, names, stored, scale)
    raise ValueError(
        f"data has {plural(len(raters), 'rater')} and {plural(scale.size, 'label')}, "
        f"but a lazy frame allows at most {COLUMN_LIMIT} of one or the other. Bin the "
        "ratings, or collect the frame first."
    )


def _as_codes(value: nw.Expr, code_of: dict[Raw, int], numbers: bool) -> nw.Expr:
    """Replace labels by codes. Dask can only replace within one type."""
    plain, dtype = (int, nw.Int64) if numbers else (str, nw.String)
    mapping = {plain(label): plain(code) for label, code in code_of.items()}
    replaced = value.cast(dtype).replace_strict(
        mapping, default=nw.lit(plain(-1)), return_dtype=dtype
    )
    return replaced.cast(nw.Int64)


def _by_rater(
    frame: Query, names: LongColumns, raters: list[Raw], stored: Scale, scale: Scale
) -> Ratings:
    cells = []
    for rater in raters:
        parts = rater if len(names.rater) > 1 else (rater,)
        matches = [
            nw.col(column).is_null() if part is None else nw.col(column) == part
            for column, part in zip(names.rater, parts, strict=True)
        ]
        own = nw.all_horizontal(*matches, ignore_nulls=False)
        cells.append(nw.when(own).then(nw.col(names.rating)))
    columns, frequency = _count_items(frame, names, cells, "max")
    codes = [np.append(stored.codes_of(c.values), -1)[c.codes] for c in columns]
    return Ratings(Grid(codes, False), scale, raters, (), frequency, counted=True)


def _by_label(frame: Query, names: LongColumns, stored: Array, scale: Scale) -> Ratings:
    """A crowd too large for a column per rater keeps only its label counts."""
    cells = [(nw.col(names.rating) == x).cast(nw.Int64) for x in stored.tolist()]
    columns, frequency = _count_items(frame, names, cells, "sum")
    counts = np.array([c.values[c.codes] for c in columns], dtype=float).T
    row, code = counts.nonzero()
    entries = Entries.anonymous(row, code, counts[row, code], len(counts))
    return Ratings(entries, scale, None, (), frequency, counted=True)


def _count_items(
    frame: Query, names: LongColumns, cells: Sequence[nw.Expr], merge: str
) -> tuple[list[Factors], Array]:
    """Merge each item's rows into one, a column per cell, and count those."""
    named = {f"{_COUNT}_{at}": cell for at, cell in enumerate(cells)}
    spread = frame.select(*names.item, **named)
    items = spread.group_by(*names.item).agg(getattr(nw.col(*named), merge)())
    return _count(items, list(named), "data", probe=False)


def _check_keys(frame: Query, names: LongColumns) -> None:
    """Refuse rows without an item id, and repeated (item, rater) rows."""
    keys = [*names.item, *names.rater]
    schema = frame.collect_schema()
    blank = (_is_missing(nw.col(column), schema[column]) for column in names.item)
    nameless = nw.all_horizontal(*blank, ignore_nulls=False)
    faults = _counts(frame, keys).filter((nw.col(_COUNT) > 1) | nameless)
    for row in faults.head(1).collect().iter_rows(named=True):
        item, rater = ([row[c] for c in part] for part in (names.item, names.rater))
        if all(map(is_missing, item)):
            raise missing_id("item", names.item, "some rows")
        raise repeated_rating(listed(item), listed(rater), "Remove the repeats first")


def _is_missing(column: nw.Expr, dtype: nw.dtypes.DType) -> nw.Expr:
    if dtype == nw.String:
        return column.is_null() | (column.str.strip_chars() == "")
    return column.is_null() | column.is_nan() if dtype.is_float() else column.is_null()


def _counts(frame: Query, keys: Sequence[str]) -> Query:
    return frame.group_by(*keys).agg(nw.len().alias(_COUNT))


def _count(
    frame: Query, keys: Sequence[str], name: str, probe: bool = True
) -> tuple[list[Factors], Array]:
    """The distinct rows of these columns, factorized, and their counts."""
    if probe:
        _probe(frame.select(*keys), keys, name)
    counts = _counts(frame, keys).head(PATTERN_LIMIT + 1).collect()
    refuse_many_patterns(len(counts), name)
    columns = [factorize(counts[key].to_native(), name) for key in keys]
    return columns, counts[_COUNT].to_numpy().astype(float)


def _probe(frame: Query, keys: Sequence[str], name: str) -> None:
    """Refuse continuous data from its first rows, before the engine groups it all.

    The sample grows for as long as it keeps meeting new patterns.
    """
    step, rows_before = 1, -1
    while True:
        if nw.dependencies.is_dask_dataframe(frame.to_native()):
            # Dask's head would gather the start of every partition on one worker.
            sample = nw.from_native(frame.to_native().partitions[:step])
        else:
            sample = frame.head(step * _FIRST_PROBE)
        count = nw.col(_COUNT)
        summary = _counts(sample, keys).select(
            rows=count.sum(),
            patterns=count.count(),
            new=(count == 1).cast(nw.Int64).sum(),
        )
        rows, patterns, new = (value or 0 for value in summary.collect().row(0))
        refuse_many_patterns(patterns, name)
        if new <= rows / 100 or rows == rows_before:
            return
        step, rows_before = 4 * step, rows
