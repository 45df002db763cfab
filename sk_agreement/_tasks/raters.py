"""Each rater's agreement with the others."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sk_agreement._coefficients.pairs import (
    cell_of_each,
    other_ratings,
)
from sk_agreement._coefficients.scoring import NO_VARIATION
from sk_agreement._common import Array, Seed
from sk_agreement._inference.contrasts import PANEL
from sk_agreement._inference.draws import ReusedDraws
from sk_agreement._inference.estimate import Estimate
from sk_agreement._inference.estimation import Estimator, TooFewUnits, without_interval
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.units import resampling_units
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._ratings.alignment import with_item_data
from sk_agreement._ratings.codes import Entries
from sk_agreement._ratings.indexing import members
from sk_agreement._ratings.patterns import find_patterns
from sk_agreement._ratings.ratings import Ratings
from sk_agreement._ratings.reading import read_ratings
from sk_agreement._tasks import docs
from sk_agreement._tasks.evaluation import stand_in
from sk_agreement._tasks.registry import Metric, MetricLike, resolve
from sk_agreement._tasks.table import AgreementTable, estimate_columns

_SHORT_SCALE = 16
_FEW_PATTERNS = 20_000


@docs.shared
def rater_agreement(
    metric: MetricLike,
    ratings: Any,
    *,
    method: str = "auto",
    groups: Any = None,
    sample_weight: Any = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
    **options: Any,
) -> AgreementTable:
    """Each rater against the others, as a prediction against a panel.

    Rows keep the raters' order, because the lowest score is often just the smallest
    sample. To find raters who are clearly weak, sort by `ci_upper`.

    Parameters
    ----------
    {metric}
    {table}
    {method}
    {design}
    {resampling}
    {options}

    Returns
    -------
    AgreementTable
        With the columns `rater`, `score`, `ci_lower`, `ci_upper` and `n_items`, the
        items that someone else rated too. A rater with fewer than two gets NaN.

    Examples
    --------
    >>> ratings = {"A": [0, 1] * 10, "B": [0, 1] * 10, "C": [0, 1, 1, 0] * 5}
    >>> rater_agreement("percent_agreement", ratings).to_dict()
    {'A': 0.75, 'B': 0.75, 'C': 0.5}
    """
    chosen = resolve(metric, options)
    chosen.coefficient.check_panel()
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress
    )
    table = read_ratings(ratings, None, chosen.labels, "ratings")
    names = list(table.rater_ids("rater_agreement"))
    table = chosen.settle(with_item_data(table, sample_weight, groups))
    table = table.keep(table.codes.sizes > 1)
    with WarningLog("rater") as log:
        estimates = list(_each_against_others(chosen, table, names, settings, log))
    columns = {
        "rater": names,
        **estimate_columns(estimates, "score", "ci_lower", "ci_upper", "n_items"),
    }
    title = f"{chosen.coefficient.title} of each rater against the others"
    return AgreementTable(columns, ["rater"], title + settings.caption)


def _left_out(table: Ratings, entries: Entries) -> tuple[Ratings, Array]:
    """The distinct (other ratings, own rating) rows, and the row of each rating."""
    patterns, pattern = find_patterns(table, by_rater=False)
    cells = patterns.codes.entries()
    cell = cell_of_each(pattern[entries.row], entries.code, cells, table.scale.size)
    one, other, times = other_ratings(cells)
    panel = Entries.anonymous(one, cells.code[other], times, len(cells.row))
    return Ratings(panel, table.scale, None, (cells.code,)), cell


def _each_against_others(
    metric: Metric,
    table: Ratings,
    names: list[Any],
    settings: Settings,
    log: WarningLog,
) -> Iterator[Estimate]:
    coefficient, entries = metric.coefficient, table.codes.entries()
    by_rater = members(entries.rater, entries.n_raters)
    draws = ReusedDraws(settings.generator(), settings.n_resamples, len(names))
    if table.n_rows:
        rows, cell = _left_out(table, entries)
        distance = coefficient.distance(table.scale)
        # With few patterns one definition serves every rater.
        small = table.scale.size <= _SHORT_SCALE and rows.n_rows <= _FEW_PATTERNS
        shared = Estimator(coefficient, PANEL, rows, distance) if small else None

    def estimate_of(own: Array, name: Any) -> Estimate:
        cause, n_items = TooFewUnits.cause, 0.0
        if len(own):
            estimator = shared or Estimator(
                coefficient, PANEL, rows.take(cell[own]), distance
            )
            pattern = estimator.pattern[cell[own]] if shared else estimator.pattern
            units = resampling_units(
                pattern, estimator.patterns.n_rows, table, entries.row[own]
            )
            n_items = units.n_items
            with suppress(TooFewUnits):
                if estimate := estimator.estimate(settings, log, units, draws):
                    return estimate
                cause = NO_VARIATION
        return without_interval(
            stand_in(metric, cause, log, name), n_items, 0, settings
        )

    for at in settings.steps(range(len(names)), "rater"):
        # Thousands of distributions would outweigh the ratings.
        yield replace(estimate_of(by_rater[at], names[at]), distribution=None)
