"""The difference between the agreement in two tables."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from sk_agreement._coefficients.base import Coefficient, Definition
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.scoring import score, usable, usable_rows, why_undefined
from sk_agreement._coefficients.sums import Sums, compose
from sk_agreement._data.indexing import distinct
from sk_agreement._data.ratings import Ratings, count_raters
from sk_agreement._inference.contrasts import RATERS
from sk_agreement._inference.estimates import check_raters, replace_undefined
from sk_agreement._inference.limits import Interval
from sk_agreement._inference.new_raters import LeaveOut, in_quadrature
from sk_agreement._inference.problem import Problem, require_units
from sk_agreement._inference.resampling import About, Result, resample
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import Statistic, Terms, first_minus_second
from sk_agreement._inference.units import Units, resampling_units
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._results.estimate import Estimate
from sk_agreement._types import Array


@np.errstate(divide="ignore", invalid="ignore")
def difference_of_tables(
    metric: Metric,
    tables: tuple[Ratings, Ratings],
    paired: bool,
    settings: Settings,
    log: WarningLog,
) -> Estimate:
    coefficient = metric.coefficient
    used, rows = zip(
        *(usable_rows(coefficient, table) for table in tables), strict=True
    )
    for each in used:
        check_raters(coefficient, each, settings, log)
    n_items = sum(each.n_items for each in used)
    if paired:
        n_items = int(tables[0].counts[np.union1d(*rows)].sum())
    about = About.of(
        coefficient, n_items, max(map(count_raters, used)), is_difference=True
    )
    distance = coefficient.distance(tables[0].scale)
    for name, each in zip("ab", used, strict=True):
        if np.isnan(score(coefficient, each, distance)):
            cause = f"in ratings_{name}, {why_undefined(each)}"
            return about.without_interval(
                replace_undefined(metric, cause, log), settings
            )
    if paired:
        result = _paired(coefficient, distance, tables, used, rows, settings, log)
    else:
        result = _unpaired(coefficient, distance, tables, settings, log)
    return result.estimate(settings, about)


def _unpaired(
    coefficient: Coefficient,
    distance: Distance,
    tables: Sequence[Ratings],
    settings: Settings,
    log: WarningLog,
) -> Result:
    """Each table's own interval, with the margins added in quadrature (Zou 2007)."""
    if settings.rater_effects == "auto":
        settings = settings._replace(rater_effects="fixed")
    results = []
    for at, table in enumerate(tables):
        problem = Problem(coefficient, RATERS, usable(coefficient, table), distance)
        results.append(
            cast(Result, problem.result(settings.for_part(at), log, problem.units))
        )
    a, b = results

    def margins_of_b(tail: float) -> tuple[float, float]:
        lower, upper = b.interval.limits(tail)
        return upper - b.score, b.score - lower

    both = in_quadrature(a.interval.limits, a.score, margins_of_b)

    def limits(tail: float) -> tuple[float, float]:
        lower, upper = both(tail)
        return lower - b.score, upper - b.score

    replicates = np.subtract(
        *(cast(Array, each.interval.distribution) for each in results)
    )
    return a._replace(
        score=a.score - b.score,
        error=math.hypot(a.error, b.error),
        interval=Interval(limits, replicates),
    )


def _paired(
    coefficient: Coefficient,
    distance: Distance,
    tables: Sequence[Ratings],
    used: Sequence[Ratings],
    rows: Sequence[Array],
    settings: Settings,
    log: WarningLog,
) -> Result:
    """Both tables under the same weights. Their `used` ratings are in these `rows`."""
    # Neither a resample nor leaving out a rater may change what a mean is of.
    planned = [coefficient.as_planned(each) for each in used]
    problems = [
        Problem(own, RATERS, each, distance, via_one_rating=False)
        for own, each in zip(planned, used, strict=True)
    ]
    statistic, units = _joint_statistic(
        problems, rows, tables[0], with_added=settings.method in ("auto", "bayesian")
    )
    require_units(units)
    result = resample(
        statistic, units, units.weight, problems[0].coarseness, settings, log
    )
    if result is None:
        return _paired(
            coefficient,
            distance,
            tables,
            used,
            rows,
            settings._replace(method="bayesian"),
            log,
        )
    result = result.stretched(max(map(coefficient.optimism, used)))

    a, b = (
        LeaveOut(own, distance, RATERS, table)
        for own, table in zip(planned, tables, strict=True)
    )
    if tables[0].crossed is not None:
        result = result.with_spread(a._replace(minus=b).crossed_clusters())
    if settings.rater_effects == "random":
        names = [table.raters for table in tables]
        # Columns that are only numbered need not be the same people.
        same_raters = not isinstance(names[0], range) and list(names[0] or ()) == list(
            names[1] or ()
        )
        for each in [a._replace(minus=b)] if same_raters else [a, b]:
            result = result.with_spread(each.raters())
        result = result._replace(rater_effects="random")
    return result


def _joint_statistic(
    problems: Sequence[Problem], rows: Sequence[Array], items: Ratings, with_added: bool
) -> tuple[Statistic, Units]:
    """Each item's pattern is the pair of its patterns, either of which it may lack."""
    own_patterns = np.full((2, items.n_rows), -1)
    for patterns, problem, own in zip(own_patterns, problems, rows, strict=True):
        patterns[own] = problem.pattern
    counting = np.union1d(*rows)
    shape = tuple(problem.patterns.n_rows + 1 for problem in problems)
    keys, joint = distinct(
        np.ravel_multi_index(tuple(own_patterns[:, counting] + 1), shape),
        math.prod(shape),
    )
    units = resampling_units(joint, len(keys), items, counting)

    sides = []
    for problem, pattern in zip(problems, np.unravel_index(keys, shape), strict=True):
        ((term,), features), added = problem.terms(with_added)
        has_it = np.flatnonzero(pattern)
        to_joint = Sums(
            pattern[has_it] - 1, has_it, None, (problem.patterns.n_rows, len(keys))
        )
        term = term._replace(
            definition=_for_n_items(term.definition, problem.ratings.n_items)
        )
        sides.append((Terms([term], compose(features, to_joint)), added))
    terms, added = first_minus_second(*sides)
    return terms.on(units, added), units


def _for_n_items(definition: Definition, n_items: int) -> Definition:
    return definition._replace(
        formula=lambda _, *totals: definition.formula(n_items, *totals)
    )
