"""Turn items into pairs of ratings, for the two-rater coefficients to score."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from sk_agreement._coefficients.sums import Sums
from sk_agreement._data.codes import Codes, Entries, Grid
from sk_agreement._data.indexing import distinct, fits_table, ranges, refuse_many_pairs
from sk_agreement._types import Array


class RaterPairs(NamedTuple):
    """Every two ratings of one item; `raters[pair]` gave `first` and `second`."""

    raters: Array
    pair: Array
    row: Array
    first: Array
    second: Array


def later_ratings(entries: Entries) -> Array:
    """For each rating, how many of its item's come after it."""
    row_end = (entries.starts + entries.lengths)[entries.row]
    return np.asarray(row_end - np.arange(1, len(entries.row) + 1))


def count_pairs(codes: Codes, rows: Array | slice = slice(None)) -> int:
    """The pairs of ratings of the same item, in these rows."""
    sizes = codes.sizes[rows]
    return int(sizes @ (sizes - 1)) // 2


def rater_pairs(entries: Entries, partners: Array) -> RaterPairs:
    """Each rating with the next `partners` of its item's."""
    refuse_many_pairs(int(partners.sum()))
    one, other = ranges(np.arange(1, len(entries.row) + 1), partners)
    size = entries.n_raters
    keys, pair = distinct(entries.rater[one] * size + entries.rater[other], size**2)
    raters = np.column_stack(np.divmod(keys, size))
    return RaterPairs(
        raters, pair, entries.row[one], entries.code[one], entries.code[other]
    )


def cross_tables(
    entries: Entries, n_labels: int, row_weights: Array
) -> tuple[Array, Array, Grid, Array]:
    """Every pair of raters' cross-tabulation, as cells that are sorted by pair.

    Gives the pairs of raters, each one's number of cells, and each cell's two
    labels and total weight. One matrix product makes them all.
    """
    size = entries.n_raters
    keys, place = distinct(entries.rater * n_labels + entries.code, size * n_labels)
    refuse_many_pairs(
        min(int(entries.lengths @ (entries.lengths - 1)), len(keys) ** 2) // 2
    )
    shape = len(keys), entries.n_rows
    given, weighed = (
        Sums(place, entries.row, amount, shape).matrix
        for amount in (None, row_weights[entries.row])
    )
    cells = sparse.triu(sparse.coo_array(weighed @ given.T), k=1, format="coo")
    (one, first), (other, second) = (
        np.divmod(keys[at], n_labels) for at in (cells.row, cells.col)
    )
    order = np.argsort(one * size + other, kind="stable")
    pairs, sizes = np.unique((one * size + other)[order], return_counts=True)
    labels = Grid((first[order], second[order]), True)
    return np.column_stack(np.divmod(pairs, size)), sizes, labels, cells.data[order]


def shared_items(entries: Entries, counts: Array) -> tuple[Array, Array]:
    """The pairs of raters who have items in common, and those items' total `counts`."""
    design = entries.with_codes(np.zeros_like(entries.code))
    pairs, _, _, shared = cross_tables(design, 1, counts)
    return pairs, shared


def label_pairs(first: Array, second: Array, n_labels: int) -> tuple[Grid, Array]:
    """Pairs of codes as a table, merged where that is cheap, and each one's row."""
    if not fits_table(n_labels**2, len(first)):
        return Grid((first, second), True), np.arange(len(first))
    keys, place = distinct(first * n_labels + second, n_labels**2)
    return Grid(np.divmod(keys, n_labels), True), place


def panel_pairs(
    panel: Codes, prediction: Array, n_labels: int
) -> tuple[Grid, Sums | None]:
    """(Panel rating, prediction) pairs, and how each item shares its weight out.

    Beside one rater the items are such pairs already, so there is nothing to share.
    """
    if isinstance(panel, Grid) and panel.n_raters == 1:
        return Grid((panel.stored[0], prediction), True), None
    entries = panel.entries()
    grid, place = label_pairs(entries.code, prediction[entries.row], n_labels)
    share = entries.amounts / entries.sizes[entries.row]
    return grid, Sums(place, entries.row, share, (grid.n_rows, panel.n_rows))


def shared_out(shares: Sums | None, weights: Array) -> Array:
    return weights if shares is None else shares @ weights


def pooled_pairs(panel: Codes, n_labels: int) -> tuple[Grid, Sums]:
    """Ordered pairs of each item's ratings, and how it shares its weight out."""
    counts = panel.label_counts(n_labels)
    one, other, times = other_ratings(counts)
    row = counts.row[one]
    grid, place = label_pairs(counts.code[one], counts.code[other], n_labels)
    sizes = counts.sizes[row]
    share = counts.amounts[one] * times / (sizes * (sizes - 1))
    return grid, Sums(place, row, share, (grid.n_rows, panel.n_rows))


def other_ratings(counts: Entries) -> tuple[Array, Array, Array]:
    """For a rating in cell `one`, the item has `times` others in cell `other`."""
    refuse_many_pairs(int(counts.lengths @ (counts.lengths - 1)) // 2)
    one, other = ranges(counts.starts[counts.row], counts.lengths[counts.row])
    times = counts.amounts[other] - (one == other)
    kept = times.nonzero()[0]
    return one[kept], other[kept], times[kept]


def cell_of_each(row: Array, code: Array, counts: Entries, n_labels: int) -> Array:
    """Where each (row, code) stands among the label counts, which hold them all."""
    keys, bound = counts.row * n_labels + counts.code, counts.n_rows * n_labels
    wanted = row * n_labels + code
    if not fits_table(bound, len(wanted)):
        return np.asarray(keys.searchsorted(wanted))
    place = np.empty(bound, dtype=np.intp)
    place[keys] = np.arange(len(keys))
    return np.asarray(place[wanted])
