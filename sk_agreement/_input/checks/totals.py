"""Totals among counts or ratings, which would be read as one more label or item."""

import numpy as np

from sk_agreement._common import listed, shown, warn
from sk_agreement._data.codes import Grid
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Scale
from sk_agreement._input.checks.headers import says_total
from sk_agreement._types import Array, Id, Index

# With this many rows, a line that is the sum of the others is no accident.
_ENOUGH_ROWS = 5
# A total of rounded values is within this share of their sum.
_ROUNDED_TOTAL = 0.005
# The sum of these first rows already passes any one rating, in nearly every real table.
_FIRST_ROWS, _FIRST_RATERS = 32, 4


def _totals_among(counts: Array) -> Array:
    """The columns that are, in every row, the sum of two or more others."""
    if np.count_nonzero(counts.any(axis=0)) < 3:
        return np.arange(0)
    return np.flatnonzero((counts.sum(axis=1) == 2 * counts.T).all(axis=1))


def refuse_totals(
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


def refuse_margins(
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


def may_hold_totals(table: Array, low: float, high: float) -> bool:
    """Of numbers, raters x rows. A total is half of its column's sum."""
    first_rows = table[:, :_FIRST_ROWS].sum()
    return bool(low >= 0 and first_rows <= 2 * len(table) * high * (1 + _ROUNDED_TOTAL))


def warn_of_a_row_of_totals(ratings: Ratings) -> None:
    """In skewed measurements such a row is not far from the others, but it adds up."""
    grid, labels = ratings.codes, ratings.scale.labels
    if not isinstance(grid, Grid) or labels.dtype.kind not in "if" or not grid.n_rows:
        return
    if ratings.scale.forecasts is not None:
        return

    def values_of(n_rows: int, n_raters: int) -> Array:
        predictions = [own[:n_rows] for own in ratings.predictions]
        codes = np.vstack([grid.head(n_rows)[:n_raters], *predictions])
        return np.where(codes < 0, 0.0, labels[codes])

    corner = values_of(_FIRST_ROWS, _FIRST_RATERS)
    if not may_hold_totals(corner, *sorted([labels.item(0), labels.item(-1)])):
        return
    table = values_of(grid.n_rows, grid.n_raters)
    largest = table[:, table.sum(axis=0).argmax()]
    others = table @ ratings.counts - largest
    n_others = table.any(axis=0) @ ratings.counts - 1
    if n_others >= _ENOUGH_ROWS and np.allclose(largest, others, _ROUNDED_TOTAL, 0):
        warn(
            f"One row of the ratings ({listed(largest, 3)}) is the total of the "
            "others, but counts as an item. Drop that row of totals. If it is an item, "
            "say so with RaterMatrix(..., missing_values=[])."
        )
