"""The agreement of each pair of raters."""

from typing import Any

import numpy as np

from sk_agreement._coefficients.pairs import (
    cross_tables,
    label_pairs,
)
from sk_agreement._coefficients.scoring import NO_VARIATION
from sk_agreement._inference.samples import consecutive, score_samples
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._ratings.alignment import with_item_data
from sk_agreement._ratings.indexing import batches, offsets
from sk_agreement._ratings.patterns import tally
from sk_agreement._ratings.ratings import Ratings
from sk_agreement._ratings.reading import read_ratings
from sk_agreement._tasks import docs
from sk_agreement._tasks.evaluation import stand_in
from sk_agreement._tasks.registry import MetricLike, resolve
from sk_agreement._tasks.table import AgreementTable

_SHORT_SCALE = 16
_ROWS_PER_BATCH = 1 << 15


@docs.shared
def pairwise_agreement(
    metric: MetricLike, ratings: Any, *, sample_weight: Any = None, **options: Any
) -> AgreementTable:
    """The coefficient of each pair of raters, on the items that both rated.

    All pairs share the whole table's scale. A pair without a shared item has no row.

    Parameters
    ----------
    {metric}
    {table}
    {sample_weight}
    {options}

    Returns
    -------
    AgreementTable
        With the columns `rater_a`, `rater_b`, `score` and `n_items`.

    Examples
    --------
    >>> ratings = {"A": [1, 1, 2, 2], "B": [1, 1, 2, 2], "C": [1, 2, 2, None]}
    >>> pairwise_agreement("cohen", ratings)
    Cohen's kappa of each pair of raters
    rater_a  rater_b  score  n_items
    A        B        1.000        4
    A        C        0.400        3
    B        C        0.400        3
    """
    chosen = resolve(metric, options)
    table = read_ratings(ratings, None, chosen.labels, "ratings")
    names = table.rater_ids("pairwise_agreement")
    table = chosen.settle(tally(with_item_data(table, sample_weight)))
    coefficient, scale = chosen.coefficient, table.scale
    entries = table.codes.entries()
    pairs, sizes, cells, mass = cross_tables(entries, scale.size, table.mass)
    counts = (
        mass
        if table.weight is None
        else cross_tables(entries, scale.size, table.counts)[3]
    )
    edges = offsets(sizes)
    n_items = np.diff(offsets(counts.astype(np.intp))[edges])

    scores = np.empty(len(sizes))
    if len(sizes):
        distance = coefficient.distance(scale)
        # With a feature per row or label, a batch costs its pairs times its rows.
        narrow = scale.size <= _SHORT_SCALE
        for batch in batches(
            sizes + (0 if narrow else _ROWS_PER_BATCH // 64), _ROWS_PER_BATCH
        ):
            at = slice(edges[batch.start], edges[batch.stop])
            grid, row = label_pairs(
                cells.matrix[0, at], cells.matrix[1, at], scale.size
            )
            weights = consecutive(sizes[batch], mass[at], row, grid.n_rows)
            scores[batch] = score_samples(
                coefficient,
                distance,
                Ratings(grid, scale, range(2)),
                weights,
                n_items[batch] * 1.0,
            )

    first, second = ([names[at] for at in side] for side in pairs.T.tolist())
    with WarningLog("the pair") as log:
        for pair in np.flatnonzero(np.isnan(scores)).tolist():
            names_of_pair = first[pair], second[pair]
            scores[pair] = stand_in(chosen, NO_VARIATION, log, names_of_pair)
    columns = {
        "rater_a": first,
        "rater_b": second,
        "score": scores.tolist(),
        "n_items": n_items.tolist(),
    }
    title = f"{coefficient.title} of each pair of raters"
    return AgreementTable(columns, ["rater_a", "rater_b"], title)
