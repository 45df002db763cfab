"""The score of every pair of raters, from their cross-tabulations."""

import numpy as np

from sk_agreement._coefficients.base import Coefficient
from sk_agreement._coefficients.pairs import cross_tables, label_pairs
from sk_agreement._data.indexing import batches, offsets
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.samples import consecutive, score_samples
from sk_agreement._types import Array

_SHORT_SCALE = 16
_CELLS_PER_BATCH = 1 << 15
# On a long scale features grow with the cells, so a batch costs pairs times cells.
_PAIRS_PER_BATCH = 64


def score_each_pair(
    coefficient: Coefficient, table: Ratings
) -> tuple[Array, Array, Array]:
    """The pairs of raters who share an item, their scores and their shared items."""
    entries, scale = table.codes.entries(), table.scale
    pairs, n_cells, cells, cell_weights = cross_tables(
        entries, scale.size, table.row_weights
    )
    counts = cell_weights
    if table.sample_weight is not None:
        *_, counts = cross_tables(entries, scale.size, table.counts)
    edges = offsets(n_cells)
    n_items = np.diff(offsets(counts.astype(np.intp))[edges])
    scores = np.empty(len(pairs))
    if not len(pairs):
        return pairs, scores, n_items

    distance = coefficient.distance(scale)
    overhead = 0 if scale.size <= _SHORT_SCALE else _CELLS_PER_BATCH // _PAIRS_PER_BATCH
    for batch in batches(n_cells + overhead, _CELLS_PER_BATCH):
        at = slice(edges[batch.start], edges[batch.stop])
        grid, row = label_pairs(cells.matrix[0, at], cells.matrix[1, at], scale.size)
        samples = consecutive(n_cells[batch], cell_weights[at], row, grid.n_rows)
        rows = Ratings(grid, scale, range(2))
        scores[batch] = score_samples(
            coefficient, distance, rows, samples, n_items[batch] * 1.0
        )
    return pairs, scores, n_items
