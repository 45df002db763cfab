"""Models' predictions beside a panel. No model may skip an item unnoticed."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, get_args

import numpy as np

from sk_agreement._common import check_choice, listed, plural, shown
from sk_agreement._data.ids import refuse_repeats
from sk_agreement._data.indexing import lookup
from sk_agreement._data.ratings import HoldsRatings, Ratings, Table
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._input.alignment import check_length, remember_index, rows_by_id
from sk_agreement._input.encoding import encode
from sk_agreement._input.factorize import Factors
from sk_agreement._input.item_data import not_one_label_each, read_labels
from sk_agreement._input.layout import is_id_name
from sk_agreement._input.reading import read_panel, read_table, with_predictions
from sk_agreement._input.scale_rules import on_final_scale
from sk_agreement._input.shapes import dimensions, named_columns, native
from sk_agreement._input.wide import split_table
from sk_agreement._types import Array, Label, Missing, PerItem, Raw


class Predictions(NamedTuple):
    """Models' answers as the user gave them, and what the task asks of them."""

    # Label arrays by their arguments' names, or else one `table` of models.
    arguments: Mapping[str, PerItem]
    table: Table | None = None
    # None where the task has no such option.
    missing: Missing | None = None
    fewest_ratings: int = 1
    classes: Sequence[Factors] = ()
    # A scorer's check that the panel holds its fold, whose rows pair by position.
    check_fold: Callable[[Ratings], None] | None = None


def read_predictions(
    data: Table, predictions: Predictions, labels: Scale | None, name: str
) -> tuple[Ratings, dict[str, Factors]]:
    """The panel, and each model's labels in the items' order."""
    if predictions.check_fold is None:
        check_choice("missing", predictions.missing, get_args(Missing))
    read = read_table if predictions.fewest_ratings > 1 else read_panel
    panel = read(data, labels, name)
    if predictions.check_fold is not None:
        predictions.check_fold(panel)
        if panel.items and panel.items.keyed:
            panel = panel._replace(items=None)
    if predictions.table is None:
        return read_each(panel, predictions.arguments)
    panel, models, answers = read_models(predictions.table, panel)
    return panel._replace(models=models), answers


def read_each(
    panel: Ratings, arguments: Mapping[str, object]
) -> tuple[Ratings, dict[str, Factors]]:
    """Read label arrays by their arguments' names; the panel remembers an index."""
    read = {}
    for name, labels in arguments.items():
        read[name] = read_labels(labels, panel, name)
        panel = remember_index(panel, labels)
    return panel, read


def read_models(
    data: Raw, panel: Ratings
) -> tuple[Ratings, list[Label], dict[str, Factors]]:
    """The panel, the models' names, and each one's labels in the items' order."""
    data, name = native(data), "predictions"
    panel.require_item_order(name)
    if isinstance(data, HoldsRatings):
        models, columns = _from_matrix(data._encoded(), panel)
    elif dimensions(data) < 2 and not isinstance(data, Mapping):
        panel, read = read_each(panel, {name: data})
        return panel, ["model"], read
    elif (named := named_columns(data, name)) is not None:
        models = [model for model, _ in named]
        refuse_repeats(models, name)
        for column in filter(is_id_name, models):
            raise ValueError(
                f"Column {shown(column)} of predictions looks like an item id, not a "
                "model. Drop it, make it the index or rename it; for a long table use "
                "RaterMatrix.from_long."
            )
        if not named or dimensions(named[0][1]) == 0:
            raise ValueError(
                "predictions must map each model's name to its labels, but got "
                f"{shown(data)}. For labels keyed by item, pass {{'model': labels}}."
            )
        panel, read = read_each(panel, {f"{name}[{m!r}]": c for m, c in named})
        return panel, models, read
    else:
        columns = split_table(data, name).columns()
        check_length(len(columns[0].codes), panel, name)
        models = list(range(len(columns)))
        _refuse_probabilities(columns)
    return (
        panel,
        models,
        {f"{name}[{m!r}]": c for m, c in zip(models, columns, strict=True)},
    )


def _refuse_probabilities(columns: list[Factors]) -> None:
    values = columns[0].values
    if values.dtype.kind != "f" or len(columns) < 2:
        return
    sums = sum(values[column.codes] for column in columns)
    if values[0] >= 0 and np.allclose(sums, 1):
        raise not_one_label_each("predictions", columns)


def _from_matrix(models: Ratings, panel: Ratings) -> tuple[list[Label], list[Factors]]:
    names = list(models.rater_ids("predictions"))
    models.require_item_order("predictions")
    # The panel decides the scale; these labels only have to fit it.
    labels = models.scale.labels.astype(object)
    columns = [Factors(codes, labels) for codes in models.codes.grid().columns]
    own, known = models.items, panel.items
    if own and known and own.keyed and known.keyed:
        rows = rows_by_id(own.values, known, "predictions")
        return names, [column.take(rows) for column in columns]
    if (
        own
        and known
        and own.values != known.values
        and {*own.values} == {*known.values}
    ):
        raise ValueError(
            "predictions has the same item ids as the annotations in a different "
            "order. Make the annotations a RaterMatrix with items=..., or use "
            "predictions.select(items=...)."
        )
    check_length(models.n_rows, panel, "predictions")
    return names, columns


def with_complete_predictions(
    panel: Ratings,
    predictions: Mapping[str, Factors],
    asked: Predictions,
    use: ScaleUse,
) -> Ratings:
    """The items with enough ratings and every prediction, on their final scale."""
    missing, fewest_ratings, classes = (
        asked.missing,
        asked.fewest_ratings,
        asked.classes,
    )
    if use.labels is not None:
        panel = on_final_scale(panel, use.labels, use.categories)
    elif use.whole_scale and asked.table is not None:
        # A stray label from one model would stretch the scale, and flatter them all.
        panel = on_final_scale(panel, None, use.categories)
        panel = panel._replace(scale=panel.scale.as_categories(panel.scale.ordered))
    strays: list[list[Label]] = [[] for _ in predictions]
    if panel.scale.is_fixed:
        fitted = [_on_fixed_scale(p, panel.scale, n) for n, p in predictions.items()]
        strays = [off_scale for _, off_scale in fitted]
        ratings = panel._replace(predictions=tuple(codes for codes, _ in fitted))
    else:
        name = f"{next(iter(predictions))} with the ratings"
        ratings = with_predictions(panel, [*predictions.values(), *classes], None, name)
        ratings = ratings._replace(predictions=ratings.predictions[: len(predictions)])

    used = (ratings.codes.sizes >= fewest_ratings) & (ratings.row_weights > 0)
    for name, own, off_scale in zip(
        predictions, ratings.predictions, strays, strict=True
    ):
        if own.min(initial=0) < 0:
            if missing != "drop":
                _refuse_skips(name, used & (own < 0), off_scale, ratings, missing)
            used &= own >= 0
    if panel.scale.is_open and not used.all():
        # Predictions of items that do not count must not stretch the scale.
        ratings = ratings._replace(
            predictions=tuple(np.where(used, own, -1) for own in ratings.predictions)
        )
    used = used[ratings.row_weights > 0]
    return on_final_scale(ratings.without_zero_weights(), None, use.categories).keep(
        used
    )


def require_shared_items(ratings: Ratings) -> None:
    if not ratings.n_rows:
        raise ValueError(
            "annotations has no item with two human ratings and a prediction, so "
            "there is no human agreement to compare with. Have a second annotator "
            "rate some of the items."
        )


def _on_fixed_scale(
    labels: Factors, scale: Scale, name: str
) -> tuple[Array, list[Label]]:
    """Codes on the scale, and the labels given that are off it."""
    (codes,), own = encode([labels], name, scale.blanks)
    new_codes = scale.codes_of(own.labels)
    given = np.bincount(codes + 1, minlength=own.size + 1)[1:] > 0
    return lookup(new_codes, codes), own.labels[given & (new_codes < 0)].tolist()


def _refuse_skips(
    name: str,
    skipped: Array,
    strays: list[Label],
    ratings: Ratings,
    missing: str | None,
) -> None:
    if not skipped.any():
        return
    items = [ratings.item_ids[at] for at in np.flatnonzero(skipped).tolist()]
    fault = "is missing"
    if strays:
        fault += f" or off the scale ({listed(strays, 3)}; labels=[...] declares it)"
    drop = ", or pass missing='drop' to use the items that all models share"
    raise ValueError(
        f"{name} {fault} for {plural(len(items), 'item')}: {listed(items)}. Skipping "
        "hard items would flatter a model. Give every item a label on the scale, "
        f"even one that means 'no answer'{drop if missing else ''}."
    )
