"""One model's rows of the ICC's table: intervals, F test, errors of measurement."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from sk_agreement._coefficients.anova import residual_freedom
from sk_agreement._coefficients.base import Inestimable, Variances
from sk_agreement._coefficients.distances import Quadratic
from sk_agreement._coefficients.intraclass import Intraclass
from sk_agreement._coefficients.scoring import check_design, usable, why_undefined
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.contrasts import RATERS
from sk_agreement._inference.limits import Interval
from sk_agreement._inference.problem import Problem, has_textbook_interval, of_a_mean
from sk_agreement._inference.resampling import About, Result
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog

# An error variance this much smaller than the items' is only rounding.
_ROUNDING = 1e-24
_UNKNOWN = Variances(np.nan, np.nan, np.nan, np.nan)


class FTest(NamedTuple):
    """Whether the items differ at all."""

    f: float = np.nan
    df1: float = np.nan
    df2: float = np.nan
    pvalue: float = np.nan


class Model:
    """The one-way, absolute or consistency model; all NaN where it has no estimate."""

    @np.errstate(divide="ignore", invalid="ignore")
    def __init__(
        self,
        model: str,
        ratings: Ratings,
        distance: Quadratic,
        settings: Settings,
        log: WarningLog,
    ) -> None:
        self._icc, self._settings = Intraclass(f"{model},1"), settings
        self._ratings = usable(self._icc, ratings)
        self._result: Result | None = None
        # In the ratings' own units, and the number of ratings in a mean.
        self.variances, self.size = _UNKNOWN, np.nan
        try:
            self._fit(distance, log)
        except Inestimable as error:
            log.undefined(Intraclass.title, error.cause, self._icc.form)

    def _fit(self, distance: Quadratic, log: WarningLog) -> None:
        icc, ratings, settings = self._icc, self._ratings, self._settings
        check_design(icc, ratings)
        if ratings.n_rows:
            n, weights = ratings.n_items, ratings.row_weights
            definition = icc.define(ratings.codes, distance, weights)
            totals = definition.totals(weights)
            score = float(definition.score(n, totals))
        if not ratings.n_rows or score != score:
            raise Inestimable("", why_undefined(ratings))
        assert definition.variances is not None
        *parts, n_raters = definition.variances(n, *totals)
        items, raters, error = (part * distance.span**2 for part in parts)
        self.variances = Variances(items, raters, error, n_raters)
        self.size = Intraclass(f"{icc.model},k").panel_size(ratings.codes, weights)
        these_raters = settings.rater_effects != "random"
        if (
            definition.classical
            and these_raters
            and has_textbook_interval(icc, ratings, settings)
        ):
            # It needs only these totals, and the table shows no standard error.
            limits = partial(definition.classical, n, totals)
            self._result = Result(score, np.nan, Interval(limits, None), "analytic")
        else:
            problem = Problem(icc, RATERS, ratings, distance)
            self._result = problem.result(settings, log, problem.units)

    @np.errstate(divide="ignore", invalid="ignore")
    def interval(self, of_mean: bool) -> dict[str, float]:
        if (result := self._result) is None:
            return dict.fromkeys(("score", "ci_lower", "ci_upper"), np.nan)
        about = About.of(self._icc, self._ratings.n_items, 0)
        found = (of_a_mean(result, self.size) if of_mean else result).estimate(
            self._settings, about
        )
        score = found.score if np.isfinite(found.score) else np.nan
        return {"score": score, "ci_lower": found.ci_lower, "ci_upper": found.ci_upper}

    def errors(self, of_mean: bool) -> dict[str, float]:
        """The standard error of measurement, and the minimal detectable change."""
        noise = self.variances.error + self.variances.raters * (self._icc.model == "A")
        sem = math.sqrt(max(noise, 0) / (self.size if of_mean else 1))
        return {
            "sem": sem,
            "mdc": -float(special.ndtri(self._settings.tail)) * math.sqrt(2) * sem,
        }

    @np.errstate(divide="ignore", invalid="ignore")
    def f_test(self) -> FTest:
        """One-way, or else of the items once the raters are fitted."""
        ratings, (items, _, error, per_item) = self._ratings, self.variances
        if self._result is None or not ratings.are_independent_and_equal:
            return FTest()
        n_ratings = float(ratings.codes.sizes @ ratings.counts)
        df1, df2 = ratings.n_items - 1.0, n_ratings - ratings.n_items
        if self._icc.model != "1":
            within_raters = n_ratings - ratings.codes.n_raters
            df2 = (
                within_raters - df1
                if ratings.codes.complete
                else residual_freedom(ratings)
            )
            df1 = within_raters - df2
            per_item = within_raters / df1
        error = error if error > _ROUNDING * items else 0.0
        f = max(float(1 + per_item * items / np.float64(error)), 0)
        return FTest(f, round(df1), round(df2), float(special.fdtrc(df1, df2, f)))
