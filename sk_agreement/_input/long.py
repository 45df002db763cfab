"""Encode a table that has one row per rating."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sk_agreement._common import listed, shown, warn
from sk_agreement._data.codes import Entries
from sk_agreement._data.ids import Ids, index_of
from sk_agreement._data.indexing import fits_table
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Scale
from sk_agreement._input.encoding import encode
from sk_agreement._input.factorize import factorize
from sk_agreement._input.indexes import check_same_order
from sk_agreement._input.numbering import is_tidy_text, number_ids
from sk_agreement._input.shapes import dimensions, named_columns
from sk_agreement._input.spelling import lookalikes
from sk_agreement._types import Array, Id, Raw


class LongColumns(NamedTuple):
    """The names of the columns that identify items and raters, and hold ratings."""

    item: list[Raw]
    rater: list[Raw]
    rating: Raw

    @classmethod
    def of(cls, item: Raw, rater: Raw, rating: Raw) -> "LongColumns":
        item, rater = (
            list(names) if isinstance(names, list | tuple) else [names]
            for names in (item, rater)
        )
        columns = cls(item, rater, rating)
        several = isinstance(rating, list)
        if several or not (item and rater) or len(set(columns.all)) < len(columns.all):
            raise ValueError(
                "item, rater and rating must name different columns, and rating just "
                f"one, but got item={item}, rater={rater}, rating={rating!r}."
            )
        return columns

    @property
    def all(self) -> list[Raw]:
        return [*self.item, *self.rater, self.rating]

    def check(self, available: Collection[Id]) -> None:
        roles = {"item": self.item, "rater": self.rater, "rating": [self.rating]}
        for role, columns in roles.items():
            for column in columns:
                if column not in available:
                    raise ValueError(
                        f"data has no column {shown(column)}; its columns are "
                        f"{listed(available, 10)}. Name the right one with {role}=..., "
                        "and check the file's separator and header row."
                    )


def missing_id(role: str, columns: Sequence[Id], where: str) -> ValueError:
    return ValueError(
        f"data has a rating but no {role} ({listed(columns)}) in {where}. Fill in the "
        "id or drop the row."
    )


def repeated_rating(item: str, rater: str, remedy: str) -> ValueError:
    return ValueError(
        f"data has more than one rating of item {item} by rater {rater}. {remedy}, or "
        "tell the repeats apart with a column such as rater=['rater', 'run']."
    )


def encode_long(
    data: Raw, names: LongColumns, labels: Scale | None, duplicates: str
) -> Ratings:
    columns = _columns(data, names)
    row, items = number_ids([factorize(columns[c], "data") for c in names.item])
    rater, raters = number_ids([factorize(columns[c], "data") for c in names.rater])
    (code,), scale = encode(
        [factorize(columns[names.rating], "data")],
        f"Column {shown(names.rating)} of data",
        labels.blanks if labels else (),
    )
    for role, numbers in (("item", row), ("rater", rater)):
        nameless = np.flatnonzero((numbers < 0) & (code >= 0))
        if len(nameless):
            raise missing_id(role, getattr(names, role), f"row {nameless[0]}")
    _warn_of_lookalike_ids(items, raters)

    rated = slice(None) if code.min(initial=0) >= 0 else (code >= 0).nonzero()[0]
    row, rater, code = row[rated], rater[rated], code[rated]
    cell = row * len(raters) + rater
    if (cell[1:] <= cell[:-1]).any():
        kept, repeat = _one_per_cell(cell, len(items) * len(raters), duplicates)
        if repeat is not None and duplicates == "raise":
            raise repeated_rating(
                shown(items[row[repeat]]),
                shown(raters[rater[repeat]]),
                "Pass duplicates='first' or 'last'",
            )
        row, rater, code = row[kept], rater[kept], code[kept]
    # Integers may still be views of the user's arrays; a grid is a copy anyway.
    dense = len(items) * len(raters) <= 2 * len(code)
    if not dense:
        row, rater, code = row.copy(), rater.copy(), code.copy()
    entries = Entries(row, rater, code, None, len(items), len(raters))
    codes = entries.grid() if dense else entries
    return Ratings(codes, scale, raters.tolist(), items=Ids(items, keyed=True))


def _one_per_cell(cell: Array, bound: int, keep: str) -> tuple[Array, int | None]:
    """One position for each cell, in the cells' order, and one position left over."""
    size = len(cell)
    if fits_table(bound, size):
        table = np.full(bound, -1)
        table[cell] = np.arange(size)
        kept = table[table >= 0]
    else:
        kept = np.argsort(cell)
        kept = kept[np.diff(cell[kept], prepend=-1) > 0]
    if len(kept) == size:
        return kept, None
    if keep == "last":
        kept = size - 1 - np.unique(cell[::-1], return_index=True)[1]
    else:
        kept = np.unique(cell, return_index=True)[1]
    return kept, int(np.setdiff1d(np.arange(size), kept)[0])


def _columns(data: Raw, names: LongColumns) -> Mapping[Id, Raw]:
    if isinstance(data, list | tuple):
        return _from_records(data, names)
    named = named_columns(data, "data")
    if named is None:
        raise ValueError(
            "data must be a dataframe, a dict of columns or a list of records, but "
            f"got {shown(data)}. Read a file first, for example with pandas.read_csv."
        )
    columns = dict(named)
    names.check(columns)
    index = None
    for name in names.all:
        column = columns[name]
        if dimensions(column) == 0 or len(column) != len(columns[names.item[0]]):
            raise ValueError(
                f"Column {shown(name)} of data must have one value per row, like the "
                f"others, but got {shown(column)}."
            )
        index = check_same_order(index, index_of(column), f"data[{shown(name)}]")
    return columns


def _from_records(records: Sequence[Raw], names: LongColumns) -> Mapping[Id, Raw]:
    if records and not isinstance(records[0], Mapping):
        if hasattr(records[0], "_fields"):
            return _from_records([record._asdict() for record in records], names)
        if all(isinstance(name, str) for name in names.all):
            raise ValueError(
                f"data holds rows without column names, such as {shown(records[0])}. "
                "Pass dicts, or give positions: item=0, rater=1, rating=2."
            )
    try:
        return {name: [record[name] for record in records] for name in names.all}
    except (KeyError, IndexError):
        for record in records:
            names.check(record if isinstance(record, Mapping) else range(len(record)))
        raise


def _warn_of_lookalike_ids(items: Array, raters: Array) -> None:
    for role, ids in (("item", items), ("rater", raters)):
        values = ids.tolist() if ids.dtype == object else []
        # Random item ids may differ in case alone, so only stray spaces count.
        if role == "item" and is_tidy_text(values):
            continue
        texts = [value for value in values if type(value) is str]
        if alike := lookalikes(texts):
            warn(
                f"The {role} ids {listed(alike)} differ only in case, surrounding "
                f"spaces or spelling, and count as different {role}s. Clean them if "
                "they are the same."
            )
