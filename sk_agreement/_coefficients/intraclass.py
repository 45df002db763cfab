"""The intraclass correlations."""

import copy
import math
import re
from collections.abc import Sequence

import numpy as np
from scipy import special

from sk_agreement._coefficients import anova
from sk_agreement._coefficients.base import (
    Coefficient,
    Definition,
    Inestimable,
    Needs,
    Variances,
)
from sk_agreement._coefficients.distances import Distance, Quadratic
from sk_agreement._coefficients.sums import excess
from sk_agreement._common import shown
from sk_agreement._data.codes import Codes
from sk_agreement._data.ratings import Ratings
from sk_agreement._types import Array, IccForm

# Shrout and Fleiss number the models that McGraw and Wong name.
_MODELS = {"1": "1", "A": "A", "C": "C", "2": "A", "3": "C"}
_FORM = re.compile(r"([123AC]), ?(k|[1-9]\d*)")


class Intraclass(Coefficient):
    name, title = "icc", "The intraclass correlation"
    weights, weights_name = "quadratic", title
    works_on_values = True
    bands = "koo_li"
    drops_incomplete_pairs = True

    def __init__(self, form: IccForm = "A,1") -> None:
        parts = _FORM.fullmatch(form) if isinstance(form, str) else None
        if parts is None:
            raise ValueError(
                "form must be one of 'A,1', 'C,1', '1,1', 'A,k', 'C,k', '1,k', the "
                "same with 2 for A and 3 for C, or with a planned number of raters "
                f"for k, but got {shown(form)}."
            )
        self.model, self.averaged = _MODELS[parts[1]], parts[2] != "1"
        self.planned = None if parts[2] == "k" else float(parts[2])
        self.form = f"{self.model},{parts[2]}"
        self.allows_for_biases = self.model == "A"
        if self.model != "1":
            self.needs, self.fewest_ratings = Needs.RATERS, 1
        if self.averaged:
            self.refuses_panel = (
                f"form={form!r} is the reliability of a mean of several ratings. Use "
                f"form='{self.model},1'."
            )

    @property
    def full_name(self) -> str:
        return f"ICC({self.form})"

    def panel_size(self, codes: Codes, row_weights: Array) -> float:
        """How many ratings a mean has: as planned, or else their harmonic mean."""
        if self.planned or codes.complete:
            return self.planned or codes.n_raters
        return float(row_weights.sum() / (row_weights @ (1 / codes.sizes)))

    def of_one_rating(self, ratings: Ratings) -> tuple[Coefficient, float]:
        size = self.panel_size(ratings.codes, ratings.row_weights)
        return Intraclass(f"{self.model},1") if self.averaged else self, size

    def as_planned(self, ratings: Ratings) -> Coefficient:
        planned = copy.copy(self)
        planned.planned = self.panel_size(ratings.codes, ratings.row_weights)
        return planned

    def is_fitted_to(self, codes: Codes) -> bool:
        return self.model == "C" and not codes.complete

    def optimism(self, ratings: Ratings) -> float:
        if not self.is_fitted_to(ratings.codes):
            return 1.0
        # Resampling treats the residuals as if fitting the raters had cost nothing.
        unfitted = (ratings.codes.sizes - 1) @ ratings.counts
        return math.sqrt(unfitted / max(anova.residual_freedom(ratings), 1))

    def check_design(self, ratings: Ratings) -> None:
        if self.model == "1" or ratings.codes.complete:
            return
        entries = ratings.codes.entries()
        if np.bincount(entries.rater, ratings.counts[entries.row]).max() < 2:
            cause = (
                "no rater rated two items, so a rater's bias cannot be told from error"
            )
        elif self.model == "C" and anova.residual_freedom(ratings) < 1:
            cause = "the raters overlap so little that biases explain all differences"
        else:
            return
        raise Inestimable(
            f"ICC({self.form}) cannot be estimated: {cause}. Use the one-way form "
            f"'1,{self.form[2:]}', or have more items rated by the same raters.",
            cause,
        )

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        assert isinstance(distance, Quadratic)
        if self.model == "1":
            analysis = anova.one_way(codes, distance)
        elif codes.complete:
            analysis = anova.two_way(distance.place(codes.grid().matrix))
        elif self.model == "A":
            analysis = anova.henderson(codes, distance, row_weights)
        else:
            analysis = anova.adjusted_for_raters(codes, distance, row_weights)
        size = self.panel_size(codes, row_weights)

        def formula(n: Array, *totals: Array) -> tuple[Array, Array]:
            # Variance between items needs two of them.
            items, raters, error, _ = analysis.components(
                n * np.where(n > 1, 1.0, np.nan), *totals
            )
            noise = (error + raters if self.model == "A" else error) / size
            # A negative variance of the items can cancel the noise.
            return noise, excess(noise, items * -1)

        def variances(n: float, *totals: Array) -> Variances:
            return Variances(*map(float, analysis.components(n, *totals)))

        def classical(
            n: float, totals: Sequence[Array], tail: float
        ) -> tuple[float, float]:
            n_ratings = n * (
                totals[1][0] / totals[0] if self.model == "1" else codes.n_raters
            )
            return self._f_interval(variances(n, *totals), n, n_ratings, size, tail)

        textbook = self.model == "1" or codes.complete
        return Definition(
            analysis.features, formula, classical if textbook else None, variances
        )

    def _f_interval(
        self, variances: Variances, n: float, n_ratings: float, size: float, tail: float
    ) -> tuple[float, float]:
        """McGraw and Wong's limits, which divide the items' mean square by F."""
        items, raters, error, k = variances
        between = k * items + error
        freedom = n_ratings - n if self.model == "1" else (n - 1) * (k - 1)
        if self.model == "A":
            freedom = _satterthwaite(n, between, n * raters + error, error, k)
        noise = (error + raters if self.model == "A" else error) / size
        totals = (
            noise
            + (between / special.fdtri(n - 1, freedom, [1 - tail, tail]) - error) / k
        )
        lower, upper = (1 - noise / total if total > 0 else -np.inf for total in totals)
        return lower, upper


def spearman_brown(single: Array | float, size: float) -> Array:
    """The reliability of a mean of `size` ratings; minus infinity past its pole."""
    denominator = np.asarray(1 + (size - 1) * np.asarray(single))
    mean: Array = np.divide(
        size * single,
        denominator,
        out=np.where(denominator <= 0, -np.inf, np.nan),
        where=denominator > 0,
    )
    return mean


def _satterthwaite(
    n: float, items: float, raters: float, error: float, size: float
) -> float:
    """McGraw and Wong's degrees of freedom for absolute agreement."""
    signal = items - error
    total = signal + size * (error + (raters - error) / n)
    from_raters = size * signal * raters
    from_error = (n * (total - signal) + size * signal * (n - 1)) * error
    spread = from_raters**2 + from_error**2 / (n - 1)
    return (size - 1) * (from_raters + from_error) ** 2 / spread if spread else 1.0
