"""Gold labels for some of a crowd's items, as the truth that each rater predicts."""

from sk_agreement._coefficients.base import Metric
from sk_agreement._data.codes import Grid
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._data.scale import Beside
from sk_agreement._inference.settings import Settings
from sk_agreement._input.prepare.models import Predictions
from sk_agreement._input.prepare.pipeline import prepare
from sk_agreement._types import Array, PerItem


def prepare_with_gold(
    metric: Metric,
    ratings: Table,
    gold: PerItem,
    settings: Settings,
    sample_weight: PerItem | None,
    groups: PerItem | None,
) -> Ratings:
    """The items that have a gold label, which is their one "prediction"."""
    if settings.rater_effects == "random":
        raise ValueError(
            "rater_effects is 'random', but beside gold labels each row has one rater, "
            "and no others to vary. Leave it out."
        )
    if metric.use.beside is Beside.PROBABILITIES:
        raise ValueError(
            "metric is the soft-label score, which needs predicted probabilities, but "
            "raters give labels. Use Scott's pi ('scott')."
        )
    asked = Predictions({"gold": gold}, "drop", are_gold=True)
    table = prepare(
        ratings,
        # A gold label that no rater gave is on the scale all the same.
        metric.use._replace(whole_scale=False),
        "ratings",
        predictions=asked,
        sample_weight=sample_weight,
        groups=groups,
    )
    if not table.n_rows:
        raise ValueError(
            "gold has no label for any item that was rated. Give it the labels of "
            "some, with None or NaN for the rest."
        )
    return table._replace(scale=table.scale._replace(model_only=None))


def with_gold_as_the_truth(items: Ratings, labels: Array) -> Ratings:
    """One rater's `labels` of these items, as a prediction of their gold ones."""
    return items._replace(
        codes=Grid(items.predictions, complete=True),
        raters=["gold"],
        predictions=(labels,),
    )
