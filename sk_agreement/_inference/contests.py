"""Several models on the same items: each one's score, and each pair's difference."""

import math
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple, Protocol

from sk_agreement._coefficients.base import Inestimable
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.metric import Metric
from sk_agreement._coefficients.scoring import usable
from sk_agreement._data.consensus import mean_difference
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.black_box import Calls
from sk_agreement._inference.contrasts import A_MINUS_B, PANEL
from sk_agreement._inference.draws import ReusedDraws
from sk_agreement._inference.estimates import estimate_ratings
from sk_agreement._inference.problem import Problem
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.two_models import TwoModels
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._results.estimate import Estimate
from sk_agreement._types import Cell, Id


class Contest(Protocol):
    """Models are numbered. `row` is what a warning calls the result."""

    def score(self, model: int, log: WarningLog, row: Id) -> Estimate: ...

    def difference(self, a: int, b: int, log: WarningLog, row: Id) -> Estimate: ...

    def more_columns(self, model: int, found: Estimate) -> dict[str, Cell]: ...


class OnAFunction(NamedTuple):
    calls: Calls

    def score(self, model: int, log: WarningLog, row: Id) -> Estimate:
        return self.calls.estimate(model, None, log, row)

    def difference(self, a: int, b: int, log: WarningLog, row: Id) -> Estimate:
        return self.calls.estimate(a, b, log, row)

    def more_columns(self, model: int, found: Estimate) -> dict[str, Cell]:
        return {"method": found.method}


class OnACoefficient:
    def __init__(self, metric: Metric, ratings: Ratings, settings: Settings) -> None:
        self._metric, self._settings = metric, settings
        self._ratings = usable(metric.coefficient, ratings)
        self._problem_of = cache(self._problem)
        n_pairs = math.comb(len(ratings.models), 2)
        self._draws = ReusedDraws(settings.generator(), settings.n_resamples, n_pairs)

    @cached_property
    def _distance(self) -> Distance | None:
        """The one that serves every model, unless some bring labels of their own."""
        scale = self._ratings.scale
        if not self._ratings.n_rows or scale.model_only is not None:
            return None
        return self._metric.coefficient.distance(scale)

    def _problem(self, model: int) -> Problem:
        own = self._ratings.of_models(model)
        return Problem(self._metric.coefficient, PANEL, own, self._distance)

    def score(self, model: int, log: WarningLog, row: Id) -> Estimate:
        own = self._ratings.of_models(model)
        return estimate_ratings(
            self._metric,
            own,
            self._settings,
            log,
            row,
            contrast=PANEL,
            distance=self._distance,
        )

    def difference(self, a: int, b: int, log: WarningLog, row: Id) -> Estimate:
        own, settings = self._ratings.of_models(a, b), self._settings
        if self._distance is not None:
            with suppress(Inestimable):
                pair = TwoModels(self._problem_of(a), self._problem_of(b), own)
                if estimate := pair.estimate(settings, log, draws=self._draws):
                    return estimate
        return estimate_ratings(
            self._metric, own, settings, log, row, contrast=A_MINUS_B, draws=self._draws
        )

    def more_columns(self, model: int, found: Estimate) -> dict[str, Cell]:
        if self._ratings.scale.kind != "number":
            return {}
        return {"bias": mean_difference(self._ratings.of_models(model))}
