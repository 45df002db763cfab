"""From usable ratings to an `Estimate`: patterns, then a model, then a method."""

from functools import cached_property

import numpy as np
from scipy import special

from sk_agreement._coefficients.base import Coefficient, Needs
from sk_agreement._coefficients.distances import Distance, Quadratic
from sk_agreement._common import Array
from sk_agreement._inference import intervals
from sk_agreement._inference.contrasts import RATERS, Contrast, added_items
from sk_agreement._inference.draws import Draws
from sk_agreement._inference.estimate import Estimate
from sk_agreement._inference.intervals import Interval, Job
from sk_agreement._inference.log import Log
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import Model, Statistic
from sk_agreement._inference.units import Units, resampling_units
from sk_agreement._ratings.codes import stack
from sk_agreement._ratings.patterns import find_patterns
from sk_agreement._ratings.ratings import Ratings
from sk_agreement._ratings.scale import Scale

_FINE_SCALE = 10
_SOME_DISAGREEMENTS, _ENOUGH_DISAGREEMENTS = 5, 15


class TooFewUnits(ValueError):
    """There is a score, but nothing to resample."""

    cause = "an interval needs at least two items or clusters"


class Estimator:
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
            frequency=np.bincount(self.pattern, ratings.mass)
        )
        self.distance = distance or coefficient.distance(ratings.scale)

    @cached_property
    def model(self) -> Model:
        return Model.of(self.coefficient, self.distance, self.contrast, self.patterns)

    @cached_property
    def _model_with_added(self) -> tuple[Model, Array]:
        """The model on the real patterns, and the features of the added items."""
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
            frequency=np.append(real.mass, np.zeros(pool.n_rows)),
        )
        terms, features = Model.of(self.coefficient, distance, self.contrast, both)
        return Model(terms, features[:, : real.n_rows]), features[
            :, real.n_rows + place
        ]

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
        log: Log,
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
            alone = self.model.on(units)
            if np.isnan(alone.value(alone.totals)):
                return None
        if method in ("bayesian", "studentized"):
            model, added = self._model_with_added
            statistic = model.on(units, added)
        else:
            statistic = self.model.on(units)
        score = float(statistic.value(statistic.totals))
        if score != score:
            return None

        if method == "analytic":
            error, interval = self._analytic(statistic, score, units)
        else:
            draws = draws or Draws(settings.generator())
            job = Job(statistic.for_resampling(), score, units, settings, draws)
            if (found := self._bootstrap(method, job, log)) is None:
                bayesian = settings._replace(method="bayesian")
                return self.estimate(bayesian, log, units, draws)
            error, interval = _deviation(found.distribution), found
        lower, upper = interval.limits(settings.tail)
        pvalue, floor = None, self.coefficient.floor
        if self.contrast.is_difference:
            pvalue = intervals.two_sided_pvalue(interval.limits, settings.n_resamples)
            lower, upper = max(lower, floor - 1), min(upper, 1 - floor)
        else:
            lower, upper = (min(max(x, floor), 1.0) for x in (lower, upper))
        return Estimate(
            score,
            error,
            float(lower),
            float(upper),
            settings.confidence_level,
            method,
            round(units.n_items),
            self._n_raters,
            interval.distribution,
            pvalue,
        )

    @cached_property
    def _n_raters(self) -> int:
        return count_raters(self.ratings)

    def _is_graded(self, units: Units, disagreements: int) -> bool:
        """Whether the coefficient uses distances, and that many items disagree."""
        if self.coefficient.weights is None or self.patterns.scale.size < 3:
            return False
        return bool(units.items_per_pattern @ self._is_split >= disagreements - 1e-9)

    def _is_fine(self, units: Units) -> bool:
        """Whether disagreement comes in enough shades to studentize."""
        if self.patterns.scale.size <= _FINE_SCALE:
            return False
        in_use = np.count_nonzero(self.patterns.label_totals(units.items_per_pattern))
        return bool(in_use > _FINE_SCALE) and self._is_graded(
            units, _ENOUGH_DISAGREEMENTS
        )

    def _bootstrap(self, method: str | None, job: Job, log: Log) -> Interval | None:
        """None where the studentized interval has to give way to the Bayesian."""
        if method == "bayesian":
            return intervals.bayesian(
                job, self._is_graded(job.units, _SOME_DISAGREEMENTS)
            )
        settings = job.settings
        if method == "studentized":
            interval = intervals.studentized(job)
            if interval is None:
                return None
            if settings.method == "auto":
                lower, upper = interval.limits(settings.tail)
                sound = interval.n_undefined <= settings.tail * settings.n_resamples / 5
                return (
                    interval if sound and lower < upper and np.isfinite(lower) else None
                )
        else:
            interval = (intervals.bca if method == "bca" else intervals.percentile)(job)
        log.count_resamples(settings.n_resamples, interval.n_undefined)
        return interval

    def _analytic(
        self, statistic: Statistic, score: float, units: Units
    ) -> tuple[float, Interval]:
        size, term = units.size, statistic.terms[0]
        error = statistic.value_and_error(units.counts)[1] * np.sqrt(size / (size - 1))
        classical = term.definition.classical
        plain = (
            self.contrast is RATERS and not units.clustered and not np.ptp(units.mass)
        )

        def limits(tail: float) -> tuple[float, float]:
            if classical and plain:
                return classical(size, term.split(statistic.totals), tail)
            margin = error * special.stdtrit(size - 1, tail)
            return score + margin, score - margin

        return float(error), Interval(limits, None)


def without_interval(
    score: float, n_items: float, n_raters: int, settings: Settings
) -> Estimate:
    level, gap = settings.confidence_level, np.nan
    return Estimate(score, gap, gap, gap, level, None, round(n_items), n_raters)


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
