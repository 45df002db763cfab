"""From usable ratings to an `Estimate`: patterns, then terms, then a method."""

from functools import cached_property

import numpy as np
from scipy import special

from sk_agreement._coefficients.base import Coefficient, Needs
from sk_agreement._coefficients.distances import Distance, Quadratic
from sk_agreement._data.codes import stack
from sk_agreement._data.patterns import find_patterns
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Scale
from sk_agreement._inference import intervals
from sk_agreement._inference.condensing import condense
from sk_agreement._inference.contrasts import RATERS, Contrast, added_items
from sk_agreement._inference.draws import Draws
from sk_agreement._inference.intervals import Interval, Job
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import Statistic, Terms
from sk_agreement._inference.units import Units, resampling_units
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._results.estimate import Estimate
from sk_agreement._types import Array

_FINE_SCALE = 10
_SOME_DISAGREEMENTS, _ENOUGH_DISAGREEMENTS = 5, 15


class TooFewUnits(ValueError):
    """There is a score, but nothing to resample."""

    cause = "an interval needs at least two items or clusters"


class Problem:
    """A contrast on `usable` ratings, for all their items or any subset of them."""

    def __init__(
        self,
        coefficient: Coefficient,
        contrast: Contrast,
        ratings: Ratings,
        distance: Distance | None = None,
    ) -> None:
        self.coefficient, self.contrast, self.ratings = coefficient, contrast, ratings
        by_rater = contrast is RATERS and coefficient.needs is not Needs.COUNTS
        patterns, self.pattern = find_patterns(ratings, by_rater)
        self.patterns = patterns._replace(
            sample_weight=np.bincount(self.pattern, ratings.row_weights)
        )
        self.distance = distance or coefficient.distance(ratings.scale)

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
            distance = Quadratic(np.arange(2))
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

    @cached_property
    def _is_split(self) -> Array:
        """Whether each pattern holds more than one label."""
        counts = self.patterns.codes.label_counts(self.patterns.scale.size)
        split = counts.lengths > 1
        for prediction in self.patterns.predictions:
            split |= prediction != counts.code[counts.starts]
        return split

    @cached_property
    def units(self) -> Units:
        return resampling_units(self.pattern, self.patterns.n_rows, self.ratings)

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
        if units.size < 1.5:
            unit = "cluster (groups)" if units.clustered else "item with two ratings"
            raise TooFewUnits(
                f"An interval needs at least two items or clusters, but there is only "
                f"one {unit}. Add more, or compute the score alone."
            )
        method = settings.method
        if method == "auto":
            method = "studentized" if self._is_fine(units) else "bayesian"
        if self.patterns.scale.size == 1:
            # The second label that added items bring must not define the score.
            alone = self._terms.on(units)
            if np.isnan(alone.value(alone.totals)):
                return None
        if method in ("bayesian", "studentized"):
            terms, added = self._terms_with_added
            statistic = terms.on(units, added)
        else:
            statistic = self._terms.on(units)
        score = float(statistic.value(statistic.totals))
        if score != score:
            return None

        if method == "analytic":
            error, interval = self._analytic(statistic, score, units)
        else:
            draws = draws or Draws(settings.generator())
            statistic = condense(
                statistic, self._compared(units), eagerly=statistic.added is not None
            )
            if statistic.added is not None:
                added = statistic.added * units.added_weight
                statistic = statistic._replace(added=added)
            job = Job(statistic, score, units, settings, draws)
            if (found := self._bootstrap(method, job, log)) is None:
                bayesian = settings._replace(method="bayesian")
                return self.estimate(bayesian, log, units, draws)
            error, interval = _deviation(found.distribution), found
        lower, upper = self._within_range(interval, settings.tail, score)
        pvalue = None
        if self.contrast.is_difference:
            pvalue = intervals.two_sided_pvalue(interval.limits, settings.n_resamples)
        return Estimate(
            score,
            error,
            lower,
            upper,
            settings.confidence_level,
            method,
            round(units.n_items),
            self._n_raters,
            interval.distribution,
            pvalue,
        )

    def _within_range(
        self, interval: Interval, tail: float, score: float
    ) -> list[float]:
        """The limits, kept to values that the coefficient can take."""
        low, high = self.coefficient.floor, 1.0
        if interval.distribution is not None:
            # Extrapolation stops at -1, or twice as far from 1 as any resample went.
            reached = np.append(interval.distribution, score)
            furthest = np.nanmax(
                np.abs(reached) if self.contrast.is_difference else 1 - reached
            )
            low = max(low, min(-1.0, 1 - 2 * furthest))
        if self.contrast.is_difference:
            low, high = low - 1, 1 - low
        return [float(min(max(x, low), high)) for x in interval.limits(tail)]

    def _compared(self, units: Units) -> Array:
        """Each unit's weight on the items that have ratings to compare."""
        if self.coefficient.fewest_ratings > 1 or self.contrast is not RATERS:
            return units.weight
        return np.asarray(
            (self.patterns.codes.sizes > 1).astype(float) @ units.pattern_weights
        )

    @cached_property
    def _n_raters(self) -> int:
        return count_raters(self.ratings)

    def _shows_distances(self, units: Units, disagreements: int) -> bool:
        """Whether the coefficient uses distances, and that many items disagree."""
        if self.coefficient.weights is None or self.patterns.scale.size < 3:
            return False
        return bool(units.items_per_pattern @ self._is_split >= disagreements - 1e-9)

    def _is_fine(self, units: Units) -> bool:
        """Whether disagreement comes in enough shades to studentize."""
        if self.patterns.scale.size <= _FINE_SCALE:
            return False
        in_use = np.count_nonzero(self.patterns.label_totals(units.items_per_pattern))
        return bool(in_use > _FINE_SCALE) and self._shows_distances(
            units, _ENOUGH_DISAGREEMENTS
        )

    def _bootstrap(
        self, method: str | None, job: Job, log: WarningLog
    ) -> Interval | None:
        """None where the studentized interval has to give way to the Bayesian."""
        if method == "bayesian":
            return intervals.bayesian(
                job, self._shows_distances(job.units, _SOME_DISAGREEMENTS)
            )
        settings = job.settings
        if method == "studentized":
            interval = intervals.studentized(job)
            if interval is None or not np.ptp(interval.limits(settings.tail)) > 0:
                return None
            if settings.method == "auto":
                harmless = settings.tail * settings.n_resamples / 5
                return interval if interval.n_undefined <= harmless else None
        else:
            interval = (intervals.bca if method == "bca" else intervals.percentile)(job)
        log.count_resamples(settings.n_resamples, interval.n_undefined)
        return interval

    def _analytic(
        self, statistic: Statistic, score: float, units: Units
    ) -> tuple[float, Interval]:
        size, term = units.size, statistic.terms[0]
        totals = statistic.totals
        error = statistic.value_and_error(units.counts, totals)[1]
        error *= np.sqrt(size / (size - 1))
        classical = term.definition.classical
        plain = (
            self.contrast is RATERS and not units.clustered and not np.ptp(units.weight)
        )

        def limits(tail: float) -> tuple[float, float]:
            if classical and plain:
                return classical(size, term.split(totals), tail)
            margin = error * special.stdtrit(size - 1, tail)
            return score + margin, score - margin

        return float(error), Interval(limits, None)


def count_raters(ratings: Ratings) -> int:
    """The raters who gave a rating; for label counts, the most on one item."""
    codes = ratings.codes
    if ratings.raters is None:
        panel = int(codes.sizes.max(initial=0))
    else:
        panel = codes.n_raters if codes.complete else len(codes.active_raters())
    return panel + len(ratings.predictions)


def _deviation(replicates: Array | None) -> float:
    assert replicates is not None
    defined = replicates[np.isfinite(replicates)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else np.nan
