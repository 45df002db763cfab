"""Each rater as a prediction, against the panel of the others."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.pairs import cell_of_each, other_ratings
from sk_agreement._coefficients.scoring import NO_DENOMINATOR
from sk_agreement._data.codes import Entries
from sk_agreement._data.indexing import members
from sk_agreement._data.patterns import find_patterns
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.contrasts import PANEL
from sk_agreement._inference.draws import ReusedDraws
from sk_agreement._inference.estimates import replace_undefined, without_interval
from sk_agreement._inference.problem import Problem, TooFewUnits
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.units import resampling_units
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._results.estimate import Estimate
from sk_agreement._types import Array, Id

_SHORT_SCALE = 16


_FEW_PATTERNS = 20_000


def _left_out(table: Ratings, entries: Entries) -> tuple[Ratings, Array]:
    """The distinct (other ratings, own rating) rows, and the row of each rating."""
    patterns, pattern = find_patterns(table, by_rater=False)
    cells = patterns.codes.entries()
    cell = cell_of_each(pattern[entries.row], entries.code, cells, table.scale.size)
    one, other, times = other_ratings(cells)
    panel = Entries.anonymous(one, cells.code[other], times, len(cells.row))
    return Ratings(panel, table.scale, None, (cells.code,)), cell


def each_against_others(
    metric: Metric,
    table: Ratings,
    names: list[Id],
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
        shared = Problem(coefficient, PANEL, rows, distance) if small else None

    def estimate_of(own: Array, name: Id) -> Estimate:
        cause, n_items = TooFewUnits.cause, 0.0
        if len(own):
            problem = shared or Problem(
                coefficient, PANEL, rows.take(cell[own]), distance
            )
            pattern = problem.pattern[cell[own]] if shared else problem.pattern
            units = resampling_units(
                pattern, problem.patterns.n_rows, table, entries.row[own]
            )
            n_items = units.n_items
            with suppress(TooFewUnits):
                if estimate := problem.estimate(settings, log, units, draws):
                    return estimate
                cause = NO_DENOMINATOR
        return without_interval(
            replace_undefined(metric, cause, log, name), n_items, 0, settings
        )

    for at in settings.steps(range(len(names)), "rater"):
        # Thousands of distributions would outweigh the ratings.
        yield replace(estimate_of(by_rater[at], names[at]), distribution=None)
