"""Who gave which label to which item, as integer codes: dense or sparse."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from sk_agreement._data.indexing import (
    CACHE_BLOCK,
    code_type,
    count_keys,
    distinct,
    lookup,
    offsets,
    ones,
    ranges,
    refuse_many_ratings,
    refuse_sparse_table,
    widened,
)
from sk_agreement._types import Array

# Up to this many raters, comparing their columns is as quick as counting their labels.
FEW_RATERS = 4
# A count table of this many cells takes a few microseconds, however empty it is.
_SMALL_TABLE = 16_384
# A larger one pays while it has at most this many cells for each rating.
_CELLS_PER_RATING = 2


class Grid:
    """One array of codes per rater, with -1 for a missing rating.

    `complete` promises that nothing is missing; False promises nothing. The codes
    may be `stored` as bytes, and are widened only when arithmetic needs them.
    """

    def __init__(self, stored: Sequence[Array] | Array, complete: bool) -> None:
        self.stored = stored
        self.complete = complete
        self.n_raters = len(stored)
        self._count_table: Array | None = None
        self.n_rows: int = (
            stored.shape[1] if isinstance(stored, np.ndarray) else len(stored[0])
        )

    @property
    def columns(self) -> Sequence[Array] | Array:
        if isinstance(self.stored, np.ndarray):
            return self.matrix
        return [widened(column) for column in self.stored]

    @cached_property
    def matrix(self) -> Array:
        """The codes as raters x rows."""
        return np.asarray(self.stored, dtype=np.intp)

    @cached_property
    def sizes(self) -> Array:
        """The number of ratings in each row."""
        if self.complete:
            return np.full(self.n_rows, self.n_raters)
        sizes: Array = np.add.reduce(self._compact >= 0, dtype=np.intp)
        return sizes

    @property
    def _compact(self) -> Array:
        """The codes as raters x rows, without widening any that are stored as bytes."""
        return self.stored if isinstance(self.stored, np.ndarray) else self.matrix

    @property
    def n_cells(self) -> int:
        """The cells that hold the ratings, and here the gaps too."""
        return self.n_rows * self.n_raters

    def active_raters(self) -> Array:
        """The raters who gave any rating."""
        return (self._compact >= 0).any(axis=1).nonzero()[0]

    def head(self, n_rows: int) -> Array:
        """The first rows' codes, as raters x rows."""
        if isinstance(self.stored, np.ndarray):
            return self.stored[:, :n_rows]
        return np.array([column[:n_rows] for column in self.stored])

    def label_totals(self, n_labels: int, row_weights: Array | None = None) -> Array:
        if self.n_raters > FEW_RATERS and suits_count_table(self, n_labels):
            counts = self.count_table(n_labels)
            weights = ones(self.n_rows) if row_weights is None else row_weights
            return np.asarray(counts @ weights)
        codes = self.matrix if self.complete else self.matrix + 1
        size = n_labels + (not self.complete)
        totals: Array
        if row_weights is None:
            totals = np.bincount(codes.ravel("K"), None, size)
        else:
            weights = np.concatenate([row_weights] * self.n_raters)
            totals = np.bincount(codes.ravel(), weights, size)
        return totals if self.complete else totals[1:]

    def take(self, rows: Array) -> "Grid":
        taken = Grid(self._compact.take(rows, axis=1), self.complete)
        if self._count_table is not None:  # It is quicker to cut than to count again.
            taken._count_table = self._count_table.take(rows, axis=1)
        return taken

    def take_raters(self, raters: Array) -> "Grid":
        return Grid(self._compact[raters], self.complete)

    def recode(self, new_codes: Array) -> "Grid":
        """Replace each code; -1 removes the rating."""
        complete = self.complete and new_codes.min(initial=0) >= 0
        return Grid(lookup(new_codes, self.matrix), complete)

    def grid(self) -> "Grid":
        return self

    def entries(self) -> "Entries":
        refuse_many_ratings(self.n_cells)
        code = self.matrix.T.ravel()
        row = np.arange(self.n_rows).repeat(self.n_raters)
        rater = np.tile(np.arange(self.n_raters), self.n_rows)
        entries = Entries(row, rater, code, None, self.n_rows, self.n_raters)
        return entries if self.complete else entries.keep(code >= 0)

    def count_table(self, n_labels: int) -> Array:
        """How often each label was given in each row, as labels x rows."""
        if self._count_table is None or len(self._count_table) != n_labels:
            blocks = list(self._count_blocks(n_labels))
            self._count_table = np.concatenate(blocks, axis=1, dtype=float)
        return self._count_table

    def _count_blocks(self, n_labels: int) -> Iterator[Array]:
        """Block by block, so that no key for every rating is ever held."""
        step = max(2 * CACHE_BLOCK // self.n_raters, 1)
        for start in range(0, max(self.n_rows, 1), step):
            block = self._compact[:, start : start + step]
            size = block.shape[1]
            # A gap counts as one more label, before the first.
            keys = np.multiply(block, size, dtype=np.intp)
            keys += np.arange(size, 2 * size)
            cells = np.bincount(keys.ravel("K"), None, (n_labels + 1) * size)
            yield cells.reshape(n_labels + 1, size)[1:]

    def label_counts(self, n_labels: int) -> "Entries":
        """One entry per row and label, in the scale's order, with raters forgotten."""
        if self.n_raters > FEW_RATERS and suits_count_table(self, n_labels):
            table = self.count_table(n_labels).T
            row, code = table.nonzero()
            return Entries.anonymous(row, code, table[row, code], self.n_rows)
        refuse_many_ratings(self.n_cells)
        base = n_labels + 1
        keys = self.matrix + np.arange(1, self.n_rows * base + 1, base)
        cells, times = count_keys(keys.ravel("K"), self.n_rows * base)
        row = cells // base
        code = cells - row * base - 1
        counts = Entries.anonymous(row, code, times, self.n_rows)
        return counts if self.complete else counts.keep(code >= 0)


class Measurements(Grid):
    """Floats that serve as their own codes."""

    def __init__(self, values: Array) -> None:
        super().__init__(values, complete=True)
        self.matrix = values


class Entries:
    """One entry per rating, sorted by row and then by rater.

    Where raters are unknown, all belong to rater 0 and `times` counts the ratings
    that share an entry.
    """

    def __init__(
        self,
        row: Array,
        rater: Array,
        code: Array,
        times: Array | None,
        n_rows: int,
        n_raters: int,
    ) -> None:
        self.row, self.rater, self.code, self.times = row, rater, code, times
        self.n_rows, self.n_raters = n_rows, n_raters

    @classmethod
    def anonymous(cls, row: Array, code: Array, times: Array, n_rows: int) -> "Entries":
        """Label counts, sorted by row."""
        rater = np.zeros(len(row), dtype=np.intp)
        return cls(row, rater, code, times.astype(float, copy=False), n_rows, 1)

    @property
    def amounts(self) -> Array:
        """The number of ratings behind each entry."""
        return np.ones(len(self.row)) if self.times is None else self.times

    @cached_property
    def lengths(self) -> Array:
        """The number of entries in each row."""
        return np.bincount(self.row, None, self.n_rows)

    @cached_property
    def starts(self) -> Array:
        """Each row's first entry."""
        return offsets(self.lengths)[:-1]

    @cached_property
    def sizes(self) -> Array:
        """The number of ratings in each row."""
        if self.times is None:
            return self.lengths
        return np.bincount(self.row, self.times, self.n_rows)

    @property
    def n_cells(self) -> int:
        return len(self.row)

    def count_table(self, n_labels: int) -> Array:
        keys = self.code * self.n_rows + self.row
        cells = np.bincount(keys, self.amounts, n_labels * self.n_rows)
        return cells.reshape(n_labels, self.n_rows)

    @property
    def complete(self) -> bool:
        return self.times is None and len(self.row) == self.n_rows * self.n_raters

    def active_raters(self) -> Array:
        return np.bincount(self.rater).nonzero()[0]

    def label_totals(self, n_labels: int, row_weights: Array | None = None) -> Array:
        weights = self.times
        if row_weights is not None:
            weights = row_weights[self.row] * self.amounts
        return np.bincount(self.code, weights, n_labels)

    def keep(self, mask: Array) -> "Entries":
        """Only the entries in `mask`; rows keep their numbers."""
        kept = mask.nonzero()[0]
        return self._gather(kept, self.row[kept], self.n_rows)

    def take(self, rows: Array) -> "Entries":
        row, kept = ranges(self.starts[rows], self.lengths[rows])
        return self._gather(kept, row, len(rows))

    def _gather(self, kept: Array, row: Array, n_rows: int) -> "Entries":
        times = None if self.times is None else self.times[kept]
        return Entries(
            row, self.rater[kept], self.code[kept], times, n_rows, self.n_raters
        )

    def take_raters(self, raters: Array) -> "Entries":
        place = np.full(self.n_raters, -1)
        place[raters] = np.arange(len(raters))
        kept = self.keep(place[self.rater] >= 0)
        rater = place[kept.rater]
        order = np.argsort(kept.row * len(raters) + rater, kind="stable")
        return Entries(
            kept.row, rater[order], kept.code[order], None, self.n_rows, len(raters)
        )

    def with_codes(self, code: Array) -> "Entries":
        """The same design with other labels; -1 removes the rating."""
        entries = Entries(
            self.row, self.rater, code, self.times, self.n_rows, self.n_raters
        )
        return entries if code.min(initial=0) >= 0 else entries.keep(code >= 0)

    def recode(self, new_codes: Array) -> "Entries":
        return self.with_codes(new_codes[self.code])

    def grid(self) -> Grid:
        refuse_sparse_table(self.n_rows, self.n_raters, len(self.code))
        dtype = code_type(int(self.code.max(initial=0)) + 1)
        matrix = np.full((self.n_raters, self.n_rows), -1, dtype)
        matrix[self.rater, self.row] = self.code
        return Grid(matrix, self.complete)

    def entries(self) -> "Entries":
        return self

    def label_counts(self, n_labels: int) -> "Entries":
        keys, bound = self.row * n_labels + self.code, self.n_rows * n_labels
        if self.times is None:
            cells, times = count_keys(keys, bound)
        elif (keys[1:] > keys[:-1]).all():
            return self
        else:
            cells, place = distinct(keys, bound)
            times = np.bincount(place, self.times)
        row = cells // max(n_labels, 1)
        return Entries.anonymous(row, cells - row * n_labels, times, self.n_rows)


Codes: TypeAlias = Grid | Entries


def suits_count_table(codes: Codes, n_labels: int) -> bool:
    """Whether labels x rows is small, or not much larger than the ratings.

    With many raters that table is up to four times as quick as an entry per rating.
    """
    return n_labels * codes.n_rows <= max(
        _CELLS_PER_RATING * codes.n_cells, _SMALL_TABLE
    )


def stack(parts: Sequence[Codes]) -> Codes:
    """The rows of several tables with the same raters, one table after another."""
    if all(isinstance(part, Grid) for part in parts):
        matrix = np.concatenate([part.grid().matrix for part in parts], axis=1)
        return Grid(matrix, all(part.complete for part in parts))
    tables = [part.entries() for part in parts]
    first_rows = offsets(np.array([table.n_rows for table in tables]))
    counted = any(table.times is not None for table in tables)
    return Entries(
        np.concatenate([t.row + at for t, at in zip(tables, first_rows, strict=False)]),
        np.concatenate([table.rater for table in tables]),
        np.concatenate([table.code for table in tables]),
        np.concatenate([table.amounts for table in tables]) if counted else None,
        int(first_rows[-1]),
        tables[0].n_raters,
    )
