"""From usable ratings to an `Estimate`: patterns, then terms, then a method."""

import math
from functools import cached_property, partial
from typing import Literal

import numpy as np

from sk_agreement._coefficients.base import Coefficient, Inestimable, Needs, Variances
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.intraclass import spearman_brown
from sk_agreement._data.codes import stack
from sk_agreement._data.patterns import find_patterns
from sk_agreement._data.ratings import Ratings, count_raters
from sk_agreement._data.scale import Scale
from sk_agreement._inference.contrasts import RATERS, Contrast, added_items
from sk_agreement._inference.draws import Draws
from sk_agreement._inference.limits import Interval, student_deviate
from sk_agreement._inference.new_raters import (
    LeaveOut,
    Spread,
    bias_margins,
    in_quadrature,
)
from sk_agreement._inference.resampling import About, Result, deviation, resample
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import Statistic, Terms
from sk_agreement._inference.units import Units, resampling_units
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._results.estimate import Estimate
from sk_agreement._types import Array, Matrix

TOO_FEW_UNITS = "an interval needs at least two items or clusters"


def require_units(units: Units) -> None:
    if units.size < 1.5:
        unit = "cluster (groups)" if units.clustered else "item with two ratings"
        raise Inestimable(
            f"An interval needs at least two items or clusters, but there is only one "
            f"{unit}. Add more, or compute the score alone.",
            TOO_FEW_UNITS,
        )


def has_textbook_interval(
    coefficient: Coefficient, ratings: Ratings, settings: Settings
) -> bool:
    """Whether a classical interval, if there is one, suits what was asked."""
    # The F interval for absolute agreement takes the raters' biases as a sample.
    suits = settings.rater_effects == "auto" or not coefficient.allows_for_biases
    return settings.method == "analytic" and suits and ratings.are_independent_and_equal


class Problem:
    """A contrast on `usable` ratings, for all their items or any subset of them."""

    def __init__(
        self,
        coefficient: Coefficient,
        contrast: Contrast,
        ratings: Ratings,
        distance: Distance | None = None,
        via_one_rating: bool = True,
    ) -> None:
        self.asked, self.contrast, self.ratings = coefficient, contrast, ratings
        self.coefficient, self._panel_size = coefficient, 1.0
        if contrast is RATERS and via_one_rating:
            # The reliability of a mean has a pole, so its interval comes from one
            # rating's.
            self.coefficient, self._panel_size = coefficient.of_one_rating(ratings)
        patterns, self.pattern = self._find_patterns()
        weights = np.bincount(self.pattern, ratings.row_weights)
        self.patterns = patterns._replace(sample_weight=weights)
        self.distance = distance or coefficient.distance(ratings.scale)

    def _find_patterns(self) -> tuple[Ratings, Array]:
        by_rater = self.contrast is RATERS and self.asked.needs is not Needs.COUNTS
        return find_patterns(self.ratings, by_rater)

    @cached_property
    def _terms(self) -> Terms:
        return Terms.of(self.coefficient, self.distance, self.contrast, self.patterns)

    @cached_property
    def _terms_with_added(self) -> tuple[Terms, Array]:
        """The terms on the real patterns, and the features of the added items."""
        real, distance = self.patterns, self.distance
        if real.scale.size == 1:
            # Raters who all said the same could still have said something else.
            real = real._replace(scale=Scale(np.arange(2)))
            distance = self.coefficient.binary_distance(0)
        by_rater = real.raters is not None
        pool, place = find_patterns(added_items(self.contrast, real), by_rater)
        both = real._replace(
            codes=stack([real.codes, pool.codes]),
            predictions=tuple(
                map(
                    np.concatenate, zip(real.predictions, pool.predictions, strict=True)
                )
            ),
            sample_weight=np.append(real.row_weights, np.zeros(pool.n_rows)),
        )
        terms, features = Terms.of(self.coefficient, distance, self.contrast, both)
        own, added = features[:, : real.n_rows], features[:, real.n_rows + place]
        return Terms(terms, own), added

    def terms(self, with_added: bool) -> tuple[Terms, Matrix | None]:
        return self._terms_with_added if with_added else (self._terms, None)

    @cached_property
    def units(self) -> Units:
        return resampling_units(self.pattern, self.patterns.n_rows, self.ratings)

    @cached_property
    def n_raters(self) -> int:
        return count_raters(self.ratings)

    @cached_property
    def coarseness(self) -> float:
        return self.coefficient.coarseness(self.distance)

    @np.errstate(divide="ignore", invalid="ignore")
    def estimate(
        self,
        settings: Settings,
        log: WarningLog,
        units: Units | None = None,
        draws: Draws | None = None,
    ) -> Estimate | None:
        """The estimate, or None if the score is undefined."""
        units = self.units if units is None else units
        result = self.result(settings, log, units, draws)
        about = About.of(
            self.asked, units.n_items, self.n_raters, self.contrast.is_difference
        )
        return result.estimate(settings, about) if result else None

    def result(
        self,
        settings: Settings,
        log: WarningLog,
        units: Units,
        draws: Draws | None = None,
    ) -> Result | None:
        require_units(units)
        statistic = self.statistic(
            units, with_added=settings.method in ("auto", "bayesian")
        )
        if statistic is None:
            return None
        if settings.method == "analytic":
            result = self._analytic(statistic, units, settings)
        elif resampled := resample(
            statistic,
            units,
            self.compared(units),
            self.coarseness,
            settings,
            log,
            draws,
        ):
            result = resampled
        else:
            return self.result(settings._replace(method="bayesian"), log, units, draws)
        result = self._beyond_the_items(result, statistic, units, settings)
        if self._panel_size != 1:
            result = of_a_mean(result, self._panel_size)
        return result if np.isfinite(result.score) else None

    def statistic(self, units: Units, with_added: bool) -> Statistic | None:
        """The contrast as a function of these units' weights, if it is defined."""
        # The second label that added items bring to a scale of one must not define it.
        if self.patterns.scale.size == 1 and np.isnan(self._terms.on(units).score):
            return None
        terms, added = self.terms(with_added)
        statistic = terms.on(units, added)
        return None if np.isnan(statistic.score) else statistic

    def compared(self, units: Units) -> Array:
        """Each unit's weight on the items that have ratings to compare."""
        if self.coefficient.fewest_ratings > 1 or self.contrast is not RATERS:
            return units.weight
        paired = (self.patterns.codes.sizes > 1).astype(float)
        return np.asarray(paired @ units.pattern_weights)

    def _analytic(
        self, statistic: Statistic, units: Units, settings: Settings
    ) -> Result:
        size, term, totals, score = (
            units.size,
            statistic.terms[0],
            statistic.totals,
            statistic.score,
        )
        error = float(statistic.value_and_error(units.counts, totals)[1]) * math.sqrt(
            size / (size - 1)
        )
        classical = term.definition.classical
        if (
            classical
            and self.contrast is RATERS
            and has_textbook_interval(self.coefficient, self.ratings, settings)
        ):
            with_biases = self.coefficient.allows_for_biases
            interval = Interval(partial(classical, size, term.split(totals)), None)
            return Result(
                score,
                error,
                interval,
                "analytic",
                "random biases" if with_biases else "fixed",
            )

        def limits(tail: float) -> tuple[float, float]:
            margin = error * student_deviate(tail, size - 1)
            return score - margin, score + margin

        return Result(score, error, Interval(limits, None), "analytic")

    def _beyond_the_items(
        self, result: Result, statistic: Statistic, units: Units, settings: Settings
    ) -> Result:
        """Allow for what resampling the units leaves out."""
        if self.contrast is RATERS:
            result = result.stretched(self._optimism)
        if self.ratings.crossed is not None:
            result = result.with_spread(self._crossed_spread)
        these_raters = result
        if settings.rater_effects == "random":
            spread = self.rater_spread.with_more_items(units.size / self.units.size)
            result = result.with_spread(spread)._replace(rater_effects="random")
        if (
            self.coefficient.allows_for_biases
            and self.contrast is RATERS
            and settings.rater_effects != "fixed"
            and result.rater_effects != "random biases"
        ):
            term = statistic.terms[0]
            assert term.definition.variances is not None
            variances = term.definition.variances(
                statistic.n_items, *term.split(statistic.totals)
            )
            result = _with_biases(result, these_raters, variances)
        return result

    @cached_property
    def _optimism(self) -> float:
        return self.coefficient.optimism(self.ratings)

    @cached_property
    def _leave_out(self) -> LeaveOut:
        return LeaveOut(self.coefficient, self.distance, self.contrast, self.ratings)

    @cached_property
    def rater_spread(self) -> Spread:
        return self._leave_out.raters()

    @cached_property
    def _crossed_spread(self) -> Spread:
        return self._leave_out.crossed_clusters()


def _with_biases(result: Result, these_raters: Result, variances: Variances) -> Result:
    """On each side, the further of its limit and the one that allows for biases."""
    fixed, margins = these_raters.interval.limits, bias_margins(variances)
    biased = in_quadrature(fixed, result.score, margins) if margins else fixed

    def limits(tail: float) -> tuple[float, float]:
        lowers, uppers = zip(result.interval.limits(tail), biased(tail), strict=True)
        # However large the biases, they only dilute the items' variance toward zero.
        return max(min(lowers), min(fixed(tail)[0], 0)), max(uppers)

    effects: Literal["random", "random biases"] = (
        "random" if result.rater_effects == "random" else "random biases"
    )
    return result._replace(
        interval=result.interval._replace(limits=limits), rater_effects=effects
    )


def of_a_mean(single: Result, size: float) -> Result:
    def limits(tail: float) -> tuple[float, float]:
        lower, upper = spearman_brown(np.minimum(single.interval.limits(tail), 1), size)
        return lower, upper

    score, replicates = (
        float(spearman_brown(single.score, size)),
        single.interval.distribution,
    )
    error = single.error * size / np.float64(1 + (size - 1) * single.score) ** 2
    if replicates is not None:
        replicates = spearman_brown(replicates, size)
        replicates[np.isinf(replicates)] = np.nan
        if single.error == deviation(single.interval.distribution):
            error = np.float64(deviation(replicates))
    return single._replace(
        score=score, error=float(error), interval=Interval(limits, replicates)
    )
