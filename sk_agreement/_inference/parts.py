"""From a metric of either kind, and prepared ratings, to what can be estimated."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TypeAlias, cast

from sk_agreement._coefficients.base import Metric
from sk_agreement._coefficients.distances import Distance
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.black_box import BlackBox, Called, Calls
from sk_agreement._inference.definitions import Difference, Score
from sk_agreement._inference.estimands import Estimand
from sk_agreement._inference.new_raters import require_raters
from sk_agreement._inference.settings import Settings
from sk_agreement._types import Id

AnyMetric: TypeAlias = Metric | BlackBox


class MetricOnParts:
    """One metric's scores on the parts of some ratings: their groups, and models."""

    def __init__(self, metric: AnyMetric, ratings: Ratings, settings: Settings) -> None:
        if isinstance(metric, Metric):
            check_rater_effects(ratings, settings)
            coefficient = metric.coefficient.for_models_on(ratings.scale)
            metric = metric._replace(coefficient=coefficient)
        self.metric, self.ratings = metric, ratings

    @cached_property
    def distance(self) -> Distance | None:
        """The one that serves every part, unless models bring labels of their own."""
        ratings = self.ratings
        has_parts = ratings.by is not None or len(ratings.models) > 1
        if (
            not (has_parts and ratings.n_rows and ratings.scale.size)
            or ratings.scale.model_only is not None
        ):
            return None
        return cast(Metric, self.metric).coefficient.distance(ratings.scale)

    def scores(self, part: Ratings, settings: Settings) -> list[Score] | list[Called]:
        """Each model's score on a part or, without models, the raters' one."""
        metric, models = self.metric, range(len(part.predictions))
        if isinstance(metric, BlackBox):
            calls = Calls(metric, part, settings)
            return [Called(calls, model) for model in models]
        own = [part.of_models(model) for model in models] or [part]
        return [Score(metric, ratings, distance=self.distance) for ratings in own]


def parts_by_group(
    metrics: Mapping[str, AnyMetric],
    prepared: Mapping[str, Ratings],
    settings: Settings,
) -> Iterator[tuple[Id, str, MetricOnParts, Ratings, Settings]]:
    """Each `by` group and metric, its ratings, and the settings that it draws with."""
    on_parts = {
        name: MetricOnParts(metrics[name], prepared[name], settings) for name in metrics
    }
    # Metrics that share their ratings share the work of splitting them.
    split = {id(ratings): ratings for ratings in prepared.values()}
    parts = {key: ratings.by_group() for key, ratings in split.items()}
    for group, _, own in settings.for_groups(next(iter(parts.values()))):
        for name, metric in on_parts.items():
            yield group, name, metric, parts[id(metric.ratings)][group], own


def scores_by_group(
    metrics: Mapping[str, AnyMetric],
    prepared: Mapping[str, Ratings],
    settings: Settings,
) -> Iterator[tuple[Id, str, list[Score] | list[Called], Settings]]:
    """The same, with the scores in place of the ratings."""
    for group, name, metric, part, own in parts_by_group(metrics, prepared, settings):
        yield group, name, metric.scores(part, own), own


def difference(first: Estimand, second: Estimand) -> Estimand:
    """One score minus another, both on the same ratings."""
    if isinstance(first, Called):
        return first.minus(cast(Called, second))
    return Difference(cast(Score, first), cast(Score, second))


def check_rater_effects(ratings: Ratings, settings: Settings) -> None:
    """For the whole input of a table, whose rows would otherwise all be undefined."""
    if settings.rater_effects == "random" and settings.method is not None:
        require_raters(ratings)
