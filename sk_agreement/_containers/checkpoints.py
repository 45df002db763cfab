"""A stream's counts as a dataframe. Users store it, so every format stays readable.

Every format has a column per rater and `count`, and lists the scale in rows of count 0.

Format 1 has nothing else. The scale is in the order of its rows, and the columns that
hold a label say what kind it is: all of them for declared labels, the first for
categories without an order, and the second for ordered categories.

Format 2 adds the column "checkpoint_2", with JSON notes in rows of count 0, so that no
meaning rests on the order of rows:

- {"scale": kind, "position": n} is beside a label of the scale, in the first column.
- {"raters": {header: name}} gives the names that are not their column's header.
- {"numbers": "text"} says that numerals stand for numbers.
- {"settled": [rule]} names rules for input that the user has settled.

Format 3 calls that column "checkpoint_3". It keeps the notes "scale" and "settled", and
writes whatever no column of numbers or text holds exactly as in `label_json.py`:

- {"labels": "json"} says that each label is such JSON.
- {"names": {header: JSON}} gives the raters' names.
- {"no codes": [low, high]} is the range of numbers that the user said are all ratings.

A stream with nothing to note is written without the column.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import chain
from operator import itemgetter
from typing import NamedTuple, cast

import numpy as np

from sk_agreement._common import listed, shown, warn
from sk_agreement._containers.label_json import from_json, to_json
from sk_agreement._data.ids import plain_list, refuse_repeats
from sk_agreement._data.indexing import lookup, object_array
from sk_agreement._data.labels import (
    EXACT_INTEGERS,
    as_label,
    common_kind,
    is_missing,
    is_numeral,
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

NOTES = "checkpoint_3"
_EVERY_FORMATS_NOTES = ("checkpoint_2", NOTES)
# pandas adds this column to a Parquet file of stacked or sorted rows.
_PANDAS_INDEX = "__index_level_0__"
_NO_RATERS = ("count", *_EVERY_FORMATS_NOTES, _PANDAS_INDEX)
_LARGEST_STORED = 2**63 - 1


class Settled(NamedTuple):
    """What the user has said of some of a stream's batches."""

    rules: frozenset[Check] = frozenset()
    # The lowest and highest number of the batches that hold no codes for gaps.
    no_codes: tuple[float, ...] = ()

    def joined(self, other: "Settled") -> "Settled":
        numbers = range_of(self.no_codes + other.no_codes)
        return Settled(self.rules | other.rules, numbers)


def range_of(labels: Iterable[Label]) -> tuple[float, ...]:
    numbers = [label for label in labels if isinstance(label, int | float)]
    return (min(numbers), max(numbers)) if numbers else ()


class Checkpoint(NamedTuple):
    counts: Mapping[Pattern, int]
    names: tuple[Id, ...] | None
    scale: Scale | None
    settled: Settled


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
    if names and (list(names) != headers or names == _numbered(n_raters)):
        written = dict(zip(headers, map(to_json, names), strict=True))
        noted.append((blank, {"names": written}))
    if settled.rules:
        noted.append((blank, {"settled": sorted(settled.rules)}))
    if settled.no_codes:
        noted.append((blank, {"no codes": settled.no_codes}))
    labels = set(chain(*counts, *(pattern for pattern, _ in noted))) - {None}
    as_json = {} if _fit_a_column(labels) else {x: to_json(x) for x in labels}
    if as_json:
        noted.append((blank, {"labels": "json"}))
    rows = [pattern for pattern, _ in noted] + list(counts)
    if as_json:
        rows = [tuple(map(as_json.get, row)) for row in rows]
    columns: dict[str, Sequence[Label]] = {
        header: [row[at] for row in rows] for at, header in enumerate(headers)
    }
    columns["count"] = [0] * len(noted) + list(counts.values())
    if noted:
        notes = [json.dumps(note) for _, note in noted]
        columns[NOTES] = [*notes, *[None] * len(counts)]
    return make_frame(columns, backend)


def _header(name: Id) -> str:
    name = name.item() if isinstance(name, np.generic) else name
    if _is_plain_text(name) and name not in _NO_RATERS and not _is_index_header(name):
        return str(name)
    return ascii(name)


def _is_plain_text(value: object) -> bool:
    """Half of a surrogate pair, as a broken file leaves it, has no UTF-8."""
    return type(value) is str and value == value.encode(errors="replace").decode()


def _kind_of(scale: Scale) -> str:
    if scale.is_declared:
        return "declared" if scale.ordered else "declared set"
    return "ordered" if scale.ordered else "unordered"


def _fit_a_column(labels: Collection[Label]) -> bool:
    """Whether a column of text, or one of numbers, would hold them all exactly."""
    if all(map(_is_plain_text, labels)):
        return True
    if not all(type(label) in (bool, int, float) for label in labels):
        return False
    largest = max((abs(x) for x in labels if isinstance(x, int)), default=0)
    has_floats = any(isinstance(label, float) for label in labels)
    return largest <= (EXACT_INTEGERS if has_floats else _LARGEST_STORED)


def read_checkpoint(data: Table) -> Checkpoint:
    columns = dict(named_columns(native(data), "data") or ())
    headers = tuple(name for name in columns if name not in _NO_RATERS)
    if "count" not in columns or len(headers) < 2 or _is_index_header(headers[0]):
        raise ValueError(
            "data must have a column per rater and count, as from to_dataframe, but "
            f"got {listed(columns) or shown(data)}. Drop any others; write a CSV file "
            "without its index."
        )
    counts = as_amounts(columns["count"], "count")
    if counts.any():
        check_amounts(counts, "count", whole=True)
    _refuse_later_format(columns, counts)
    notes = _read_notes(columns)
    kinds = {kind for note in notes.values() for kind in note}
    read_text: Callable[[str], Label] = str
    if kinds & {"labels", "numbers"}:
        read_text = from_json if "labels" in kinds else _as_number
    table = np.column_stack([_read_labels(columns[h], read_text) for h in headers])
    listing = table[counts == 0].ravel().tolist()
    # Only a scale's own rows make blank text a label.
    blank = {x for x in set(table.ravel().tolist()) if is_missing(x)} - set(listing)
    rows = [tuple(None if x in blank else x for x in row) for row in table.tolist()]
    labels = {x for row in rows for x in row} - {None}
    common_kind(labels, "data", () if read_text is str else labels)
    placed = [(rows[at], note) for at, note in notes.items() if "scale" in note]
    empty = [rows[at] for at in np.flatnonzero(counts == 0).tolist() if at not in notes]
    return Checkpoint(
        summed(
            (row, int(n)) for row, n in zip(rows, counts.tolist(), strict=True) if n
        ),
        _noted_names(headers, notes.values()),
        _noted_scale(placed) if placed else _scale_in_row_order(empty),
        _noted_as_settled(notes.values(), labels),
    )


def _refuse_later_format(columns: Mapping[Id, Raw], counts: Array) -> None:
    """A rater may have such a name too, but only notes keep to the rows of count 0."""
    for name in columns.keys() - _NO_RATERS:
        if not (later := re.fullmatch(r"checkpoint_(\d+)", str(name))):
            continue
        cells = zip(plain_list(columns[name], str(name)), counts.tolist(), strict=True)
        given = [(str(cell), count) for cell, count in cells if not is_missing(cell)]
        if given and all(cell.startswith("{") and not count for cell, count in given):
            raise ValueError(
                f"data is a checkpoint of format {later[1]} (its column {name!r}), but "
                "this release reads formats 1 to 3. Upgrade sk_agreement to open it."
            )


def _noted_names(
    headers: tuple[Id, ...], notes: Iterable[dict[str, Raw]]
) -> tuple[Id, ...] | None:
    names: dict[Id, Id] = {}
    for note in notes:
        names |= {key: _as_id(x) for key, x in note.get("raters", {}).items()}
        names |= {key: from_json(x) for key, x in note.get("names", {}).items()}
    if not names and headers == _numbered(len(headers)):
        return None
    return tuple(names.get(header, header) for header in headers)


def _noted_as_settled(
    notes: Iterable[dict[str, Raw]], labels: Collection[Label]
) -> Settled:
    settled = Settled()
    for note in notes:
        rules, numbers = frozenset(note.get("settled", ())), note.get("no codes", ())
        if "far values" in rules:  # Format 2 says this of the whole checkpoint.
            rules, numbers = rules - {"far values"}, labels
        settled = settled.joined(Settled(rules, range_of(numbers)))
    return settled


def _is_index_header(name: Id) -> bool:
    return str(name).lower() in ("", "index", "unnamed: 0")


def _read_notes(columns: Mapping[Id, Raw]) -> dict[int, dict[str, Raw]]:
    """The notes by their rows. Stacked checkpoints may have them in several columns."""
    notes = {}
    for name in columns.keys() & _EVERY_FORMATS_NOTES:
        texts = enumerate(plain_list(columns[name], str(name)))
        try:
            for at, text in texts:
                if not is_missing(text):
                    notes[at] = dict(json.loads(str(text)))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"Column {name!r} of data is damaged ({error}). Read the checkpoint as "
                "to_dataframe wrote it."
            ) from None
    return notes


def _as_number(text: str) -> Label:
    return cast(Label, as_label(Decimal(text), "data")) if is_numeral(text) else text


def _read_labels(column: Raw, read_text: Callable[[str], Label]) -> Array:
    """A column's labels exactly as they were stored: text is never a gap or a slip."""
    factors = factorize(column, "data")
    values = factors.values.tolist()
    if factors.values.dtype.kind == "f" and max(map(abs, values)) > EXACT_INTEGERS:
        warn(
            "data holds large numbers as floats, which may have merged labels. Read it "
            "with Polars, or with dtype_backend='numpy_nullable' in pandas."
        )
    try:
        labels = [
            read_text(x) if type(x) is str else as_label(x, "data") for x in values
        ]
    except (json.JSONDecodeError, KeyError) as error:
        raise ValueError(
            f"data says that its labels are JSON, but one is not ({error}). Read the "
            "checkpoint as to_dataframe wrote it; if it is a stack of several, open "
            "each and add the streams."
        ) from None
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
