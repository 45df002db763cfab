"""Each rater as a prediction, against the panel of the others."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sk_agreement._coefficients.base import Inestimable
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.pairs import cell_of_each, other_ratings
from sk_agreement._data.codes import Entries
from sk_agreement._data.indexing import members
from sk_agreement._data.patterns import find_patterns
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.contrasts import PANEL
from sk_agreement._inference.draws import Draws, ReusedDraws
from sk_agreement._inference.estimates import estimate_ratings
from sk_agreement._inference.problem import TOO_FEW_UNITS, Problem
from sk_agreement._inference.resampling import About
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.units import resampling_units
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._results.estimate import Estimate
from sk_agreement._types import Array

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
    metric: Metric, table: Ratings, settings: Settings, log: WarningLog
) -> Iterator[Estimate]:
    """For a table whose items all have two ratings."""
    names, entries = table.raters or (), table.codes.entries()
    by_rater = members(entries.rater, entries.n_raters)
    draws = ReusedDraws(settings.generator(), settings.n_resamples, len(names))
    if table.n_rows:
        distance = metric.coefficient.distance(table.scale)
        shared = _Shared.of(metric, table, distance, settings)

    for rater in settings.steps(range(len(names)), "rater"):
        own, name = by_rater[rater], names[rater]
        if not len(own):
            log.undefined(metric.coefficient.title, TOO_FEW_UNITS, name)
            yield About.of(metric.coefficient, 0, 0).without_interval(np.nan, settings)
            continue
        if not (estimate := shared and shared.estimate(own, settings, log, draws)):
            items = table._replace(codes=entries).take(entries.row[own])
            others = items.codes.entries()
            panel = items._replace(
                codes=others.keep(others.rater != rater),
                predictions=(entries.code[own],),
            )
            estimate = estimate_ratings(
                metric, panel, settings, log, name, distance=distance, draws=draws
            )
        # Thousands of distributions would outweigh the ratings.
        yield replace(estimate, distribution=None)


class _Shared(NamedTuple):
    """With few patterns, one definition serves every rater of a crowd."""

    problem: Problem
    table: Ratings
    # Of each rating: its row in the table, and its pattern in the problem.
    row: Array
    pattern: Array

    @classmethod
    def of(
        cls, metric: Metric, table: Ratings, distance: Distance, settings: Settings
    ) -> "_Shared | None":
        needs_ids = settings.rater_effects == "random" or table.crossed is not None
        if needs_ids or table.scale.size > _SHORT_SCALE:
            return None
        entries = table.codes.entries()
        rows, cell = _left_out(table, entries)
        if rows.n_rows > _FEW_PATTERNS:
            return None
        problem = Problem(metric.coefficient, PANEL, rows, distance)
        return cls(problem, table, entries.row, problem.pattern[cell])

    def estimate(
        self, ratings: Array, settings: Settings, log: WarningLog, draws: Draws
    ) -> Estimate | None:
        """One rater's estimate; None if it is undefined."""
        n_patterns = self.problem.patterns.n_rows
        units = resampling_units(
            self.pattern[ratings], n_patterns, self.table, self.row[ratings]
        )
        with suppress(Inestimable):
            return self.problem.estimate(settings, log, units, draws)
        return None
