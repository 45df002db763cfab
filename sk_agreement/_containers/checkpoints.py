"""A stream's counts as a dataframe. Users store it, so every format stays readable.

Both formats have a column per rater and `count`, and list the scale in rows of count 0.

Format 1 has nothing else. The scale is in the order of its rows, and the columns that
hold a label say what kind it is: all of them for declared labels, the first for
categories without an order, and the second for ordered categories.

Format 2 adds the column `NOTES`, with JSON in rows of count 0, so that no meaning rests
on the order of rows. A label is in the first column, and its note is {"scale": kind,
"position": n}. {"raters": {header: name}} gives the names that are not their column's
header. {"numbers": "text"} says that numerals stand for numbers, which no numeric
column could hold. {"settled": [rule]} names rules for input that the user has settled.
A stream with nothing to note is written without the column.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from operator import itemgetter
from typing import NamedTuple, cast

import numpy as np

from sk_agreement._common import listed, shown, warn
from sk_agreement._data.ids import plain_list, refuse_repeats
from sk_agreement._data.indexing import lookup, object_array
from sk_agreement._data.labels import (
    EXACT_INTEGERS,
    as_label,
    common_kind,
    is_missing,
    is_numeral,
    kind_of,
)
from sk_agreement._data.ratings import Check, Table
from sk_agreement._data.scale import Scale
from sk_agreement._input.read.columns import as_amounts, check_amounts
from sk_agreement._input.read.encode import declare
from sk_agreement._input.read.factorize import factorize
from sk_agreement._input.read.native import named_columns, native
from sk_agreement._results.dataframes import make_frame
from sk_agreement._types import Array, Backend, Id, Label, NativeFrame, Raw

Pattern = tuple[Label, ...]

NOTES = "checkpoint_2"
# pandas adds this column to a Parquet file of stacked or sorted rows.
_PANDAS_INDEX = "__index_level_0__"
_LARGEST_STORED = 2**63 - 1


class Checkpoint(NamedTuple):
    counts: Mapping[Pattern, int]
    names: tuple[Id, ...] | None
    scale: Scale | None
    settled: frozenset[Check]


def summed(rows: Iterable[tuple[Pattern, int]]) -> dict[Pattern, int]:
    counts: dict[Pattern, int] = {}
    for pattern, count in rows:
        counts[pattern] = counts.get(pattern, 0) + count
    return counts


def _numbered(n_raters: int) -> tuple[str, ...]:
    return tuple(f"rater_{at}" for at in range(n_raters))


def write_checkpoint(
    checkpoint: Checkpoint, n_raters: int, backend: Backend
) -> NativeFrame:
    counts, names, scale, settled = checkpoint
    headers = [_header(name) for name in names] if names else list(_numbered(n_raters))
    refuse_repeats(headers, "The checkpoint's header")
    blank = (None,) * n_raters
    noted: list[tuple[Pattern, object]] = []
    if scale is not None:
        kind = _kind_of(scale)
        noted += [
            ((label, *blank[1:]), {"scale": kind, "position": at})
            for at, label in enumerate(scale.labels.tolist())
        ]
    if names and list(names) != headers:
        noted.append((blank, {"raters": dict(zip(headers, names, strict=True))}))
    if settled:
        noted.append((blank, {"settled": sorted(settled)}))
    rows = [pattern for pattern, _ in noted] + list(counts)
    if _need_text({label for row in rows for label in row}):
        noted.append((blank, {"numbers": "text"}))
        rows.insert(len(noted) - 1, blank)
        rows = [tuple(map(_as_text, row)) for row in rows]
    columns: dict[str, Sequence[Label]] = {
        header: [row[at] for row in rows] for at, header in enumerate(headers)
    }
    columns["count"] = [0] * len(noted) + list(counts.values())
    if noted:
        notes = [json.dumps(note, default=str) for _, note in noted]
        columns[NOTES] = [*notes, *[None] * len(counts)]
    return make_frame(columns, backend)


def _header(name: Id) -> str:
    if (
        isinstance(name, str)
        and name not in ("count", NOTES)
        and not _is_index_header(name)
    ):
        return name
    return repr(name)


def _kind_of(scale: Scale) -> str:
    if scale.is_declared:
        return "declared" if scale.ordered else "declared set"
    return "ordered" if scale.ordered else "unordered"


def _need_text(labels: Collection[Label]) -> bool:
    """Whether no numeric column would hold these labels exactly."""
    largest = max((abs(x) for x in labels if isinstance(x, int)), default=0)
    fractions = any(isinstance(x, float) for x in labels)
    mixed = {kind_of(x) for x in labels} >= {"number", "text"}
    return mixed or largest > (EXACT_INTEGERS if fractions else _LARGEST_STORED)


def _as_text(label: Label) -> Label:
    return repr(label + 0) if isinstance(label, int | float) else label  # True is 1.


def read_checkpoint(data: Table) -> Checkpoint:
    columns = dict(named_columns(native(data), "data") or ())
    headers = tuple(
        name for name in columns if name not in ("count", NOTES, _PANDAS_INDEX)
    )
    if "count" not in columns or len(headers) < 2 or _is_index_header(headers[0]):
        raise ValueError(
            "data must have a column per rater and count, as from to_dataframe, but "
            f"got {listed(columns) or shown(data)}. Drop any others; write a CSV file "
            "without its index."
        )
    counts = as_amounts(columns["count"], "count")
    if counts.any():
        check_amounts(counts, "count", whole=True)
    notes = _read_notes(columns[NOTES]) if NOTES in columns else {}
    as_numbers = any("numbers" in note for note in notes.values())
    table = np.column_stack([_read_labels(columns[h], as_numbers) for h in headers])
    listing = table[counts == 0].ravel().tolist()
    # Only a scale's own rows make blank text a label.
    blank = {x for x in set(table.ravel().tolist()) if is_missing(x)} - set(listing)
    rows = [tuple(None if x in blank else x for x in row) for row in table.tolist()]
    labels = {x for row in rows for x in row} - {None}
    common_kind(labels, "data", labels if as_numbers else ())

    names = {k: v for note in notes.values() for k, v in note.get("raters", {}).items()}
    raters = tuple(_as_id(names.get(header, header)) for header in headers)
    placed = [(rows[at], note) for at, note in notes.items() if "scale" in note]
    empty = [rows[at] for at in np.flatnonzero(counts == 0).tolist() if at not in notes]
    return Checkpoint(
        summed(
            (row, int(n)) for row, n in zip(rows, counts.tolist(), strict=True) if n
        ),
        None if headers == _numbered(len(headers)) else raters,
        _noted_scale(placed) if placed else _scale_in_row_order(empty),
        frozenset(rule for note in notes.values() for rule in note.get("settled", ())),
    )


def _is_index_header(name: Id) -> bool:
    return str(name).lower() in ("", "index", "unnamed: 0")


def _read_notes(column: Raw) -> dict[int, dict[str, Raw]]:
    """The notes by their rows."""
    texts = enumerate(plain_list(column, NOTES))
    try:
        return {
            at: dict(json.loads(str(text)))
            for at, text in texts
            if not is_missing(text)
        }
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Column {NOTES!r} of data is damaged ({error}). Read the checkpoint as "
            "to_dataframe wrote it."
        ) from None


def _read_labels(column: Raw, as_numbers: bool) -> Array:
    """A column's labels exactly as they were stored: text is never a gap or a slip."""
    factors = factorize(column, "data")
    values = factors.values.tolist()
    if factors.values.dtype.kind == "f" and max(map(abs, values)) > EXACT_INTEGERS:
        warn(
            "data holds large numbers as floats, which may have merged labels. Read it "
            "with Polars, or with dtype_backend='numpy_nullable' in pandas."
        )
    if as_numbers:
        values = [
            Decimal(x) if isinstance(x, str) and is_numeral(x) else x for x in values
        ]
    labels = [x if type(x) is str else as_label(x, "data") for x in values]
    return lookup(object_array(labels), factors.codes, None)


def _as_id(name: Raw) -> Id:
    return tuple(map(_as_id, name)) if isinstance(name, list) else cast(Id, name)


def _noted_scale(rows: list[tuple[Pattern, dict[str, Raw]]]) -> Scale | None:
    kinds = {note["scale"] for _, note in rows}
    placed = {(note["position"], x) for row, note in rows for x in row if x is not None}
    labels = list(dict.fromkeys(x for _, x in sorted(placed, key=itemgetter(0))))
    one_order = len(placed) == len(labels) == len(dict(placed))
    if kinds & {"declared", "ordered"} and not one_order:
        raise ValueError(
            f"data stacks checkpoints whose scales differ ({listed(labels, 10)}). Open "
            "each with the same labels=[...], and add the streams."
        )
    ordered = bool(kinds & {"declared", "ordered"})
    scale = declare(labels if ordered else set(labels))
    if scale is None or kinds & {"declared", "declared set"}:
        return scale
    return scale.as_categories(ordered)


def _scale_in_row_order(rows: list[Pattern]) -> Scale | None:
    labels = dict.fromkeys(x for row in rows for x in row if x is not None)
    scale = declare(list(labels)) if labels else None
    if scale is None or all(row[0] is not None and len(set(row)) == 1 for row in rows):
        return scale
    # Empty cells of a table that the user made say only that their labels exist.
    ordered = all(row[0] is None for row in rows)
    return scale.as_categories(ordered)
