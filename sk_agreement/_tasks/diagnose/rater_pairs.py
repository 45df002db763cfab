"""The agreement of each pair of raters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from sk_agreement._coefficients.base import Coefficient, Metric
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.pairs import (
    cross_tables,
    label_pairs,
    later_ratings,
    rater_pairs,
)
from sk_agreement._coefficients.scoring import NO_DENOMINATOR
from sk_agreement._data.codes import Grid
from sk_agreement._data.indexing import batches, members, offsets
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._data.scale import Beside
from sk_agreement._inference.definitions import Score
from sk_agreement._inference.estimands import About
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import consecutive, score_samples
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.prepare.pipeline import prepare
from sk_agreement._results.estimate import Estimate
from sk_agreement._results.formatting import Columns
from sk_agreement._results.table import AgreementTable
from sk_agreement._tasks.guidance import guided
from sk_agreement._tasks.registry import resolve
from sk_agreement._types import (
    Array,
    Id,
    Method,
    MetricLike,
    PerItem,
    RaterEffects,
    Seed,
)

# Up to this many labels, all pairs share one small cross-tabulation's features.
_MOST_LABELS_IN_ONE_TABLE = 16
# A batch of this many cells stays in the processor's cache.
_CELLS_PER_BATCH = 1 << 15
# On a long scale features grow with the cells, so a batch costs pairs times cells.
_PAIRS_PER_BATCH = 64


class PairsTable(AgreementTable):
    """The table, and for a heat map whether each score holds in both directions."""

    is_symmetric = True


@guided
def pairwise_agreement(
    metric: MetricLike,
    ratings: Table,
    *,
    method: Method | None = None,
    groups: PerItem | None = None,
    rater_effects: RaterEffects = "auto",
    sample_weight: PerItem | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
    **options: object,
) -> AgreementTable:
    """The coefficient of each pair of raters, on the items that both rated.

    All pairs share the whole table's scale. A pair without a shared item has no row.

    Read more in "Diagnosing disagreement" (docs/diagnosing.md).

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, or a `partial` of one.
    ratings : array-like of shape (n_items, n_raters), dataframe or RaterMatrix
        The ratings, with None or NaN for a gap.
    method : {"auto", "bayesian", "studentized", "percentile", "bca", "analytic", None}
        "auto" is a Bayesian bootstrap. The others are the textbook intervals, which
        cover too rarely on small samples.
        None gives scores only.
    groups : array-like of shape (n_items,) or (n_items, 2), optional
        The cluster of each item, where items are not independent. Two columns are
        crossed or nested clusters.
    rater_effects : {"auto", "fixed", "random"}
        "random" describes new raters like these, and the others describe these raters.
        "auto" and "fixed" differ only for the ICC's A forms, where "auto" takes the
        raters' biases as a sample, as the textbook F interval does.
    sample_weight : array-like of shape (n_items,), optional
        How much each item matters. Doubling all the weights changes nothing.
    confidence_level : float
        The share of such intervals that should hold the true value.
    n_resamples : int
        The number of resamples.
    random_state : int, Generator or RandomState, optional
        The same seed gives the same result.
    progress : bool
        Whether work that takes over two seconds shows a bar on a terminal.
    **options
        Options of the metric, such as `weights`, `level` or `labels`.

    Returns
    -------
    AgreementTable
        With the columns `rater_a`, `rater_b`, `score` and `n_items`, and with a
        `method` also `ci_lower` and `ci_upper`.

    See Also
    --------
    rater_agreement : Each rater against the others.
    PairwiseAgreementDisplay : A heat map of the pairs.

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
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress, rater_effects
    )
    if method is None and (groups is not None or confidence_level != 0.95):
        raise ValueError(
            "groups and confidence_level are for intervals, and by default "
            "pairwise_agreement gives none. Pass method='auto' too, or leave them out."
        )
    table = prepare(
        ratings,
        chosen.use,
        "ratings",
        sample_weight=sample_weight,
        groups=groups,
        merge="for an interval" if method else "for a score",
    )
    return _table_of_pairs(chosen, table, settings)


def plan_pairs(
    metric: Metric, ratings: Table, sample_weight: PerItem | None
) -> tuple[Sequence[Id], Callable[[], AgreementTable]]:
    """For a heat map: the raters, who may be too many to draw, and then their table."""
    table = prepare(
        ratings, metric.use, "ratings", sample_weight=sample_weight, merge="for a score"
    )
    compute = partial(_table_of_pairs, metric, table, Settings.checked(None))
    return table.rater_ids("A heat map"), compute


def _table_of_pairs(
    metric: Metric, table: Ratings, settings: Settings
) -> AgreementTable:
    names = table.rater_ids("pairwise_agreement")
    if settings.rater_effects == "random":
        raise ValueError(
            "rater_effects='random' needs three raters, and a pair has two. Leave it "
            "out, or use rater_agreement."
        )
    has_pairs = table.codes.sizes.max(initial=0) > 1
    distance = metric.coefficient.distance(table.scale) if has_pairs else None
    with WarningLog("the pair") as log:
        find = _with_intervals if settings.method else _scores_only
        pairs, numbers, estimates = find(metric, table, distance, settings, log)
    first, second = ([names[at] for at in side] for side in pairs.T.tolist())
    columns = {"rater_a": first, "rater_b": second, **numbers}
    title = f"{metric.full_name} of each pair of raters{settings.caption}"
    if metric.use.beside is Beside.PREDICTION and not metric.coefficient.is_symmetric:
        title += ", with the first as the truth"
    result = PairsTable(columns, ["rater_a", "rater_b"], title, estimates=estimates)
    result.is_symmetric = metric.coefficient.is_symmetric and (
        distance is None or distance.is_symmetric
    )
    return result


def _with_intervals(
    metric: Metric,
    table: Ratings,
    distance: Distance | None,
    settings: Settings,
    log: WarningLog,
) -> tuple[Array, Columns, list[Estimate]]:
    entries, names = table.codes.entries(), table.raters or ()
    pairs = rater_pairs(entries, later_ratings(entries))
    # Only what is known of each item is kept, since a crowd's table is slow to cut.
    items, estimates = table._replace(codes=Grid([np.arange(table.n_rows)], True)), []
    by_pair = members(pairs.pair, len(pairs.raters))
    for at in settings.steps(range(len(pairs.raters)), "pair"):
        own = by_pair[at]
        two = tuple(names[rater] for rater in pairs.raters[at].tolist())
        codes = Grid((pairs.first[own], pairs.second[own]), True)
        shared = items.take(pairs.row[own])._replace(codes=codes, raters=two)
        found = Score(metric, shared, distance=distance).estimate(settings, log, two)
        estimates.append(found._with(distribution=None))
    numbers = "score", "ci_lower", "ci_upper", "n_items"
    return (
        pairs.raters,
        {name: [each[name] for each in estimates] for name in numbers},
        estimates,
    )


def _scores_only(
    metric: Metric,
    table: Ratings,
    distance: Distance | None,
    settings: Settings,
    log: WarningLog,
) -> tuple[Array, Columns, list[Estimate]]:
    coefficient, names = metric.coefficient, table.raters or ()
    pairs, scores, n_items = _score_each_pair(coefficient, table, distance)
    for at in np.flatnonzero(np.isnan(scores)).tolist():
        log.undefined(
            coefficient.title,
            NO_DENOMINATOR,
            tuple(names[x] for x in pairs[at].tolist()),
        )
        scores[at] = metric.replace_undefined_by
    # Without limits, a row needs only the coefficient's name, bands and direction.
    is_loss = coefficient.is_loss
    about = About(
        metric.full_name, 0, 2, False, coefficient.bands, is_loss, is_loss=is_loss
    )
    blank = about.without_interval(np.nan, settings)
    return (
        pairs,
        {"score": scores.tolist(), "n_items": n_items.tolist()},
        [blank] * len(pairs),
    )


def _score_each_pair(
    coefficient: Coefficient, table: Ratings, distance: Distance | None
) -> tuple[Array, Array, Array]:
    """The pairs of raters who share an item, their scores and their shared items.

    All come at once, from the pairs' cross-tabulations.
    """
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
    if distance is None:
        return pairs, scores, n_items
    overhead = (
        0
        if scale.size <= _MOST_LABELS_IN_ONE_TABLE
        else _CELLS_PER_BATCH // _PAIRS_PER_BATCH
    )
    for batch in batches(n_cells + overhead, _CELLS_PER_BATCH):
        at = slice(edges[batch.start], edges[batch.stop])
        grid, row = label_pairs(cells.matrix[0, at], cells.matrix[1, at], scale.size)
        samples = consecutive(n_cells[batch], cell_weights[at], row, grid.n_rows)
        rows = Ratings(grid, scale, range(2))
        scores[batch] = score_samples(
            coefficient, distance, rows, samples, n_items[batch] * 1.0
        )
    return pairs, scores, n_items
