"""Read the predictions of one model or of several, in the order of a panel's items."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sk_agreement._common import shown
from sk_agreement._data.ids import refuse_repeats
from sk_agreement._data.indexing import lookup
from sk_agreement._data.ratings import HoldsRatings, Ratings
from sk_agreement._data.scale import ScaleUse
from sk_agreement._input.alignment import check_length, remember_index, rows_by_id
from sk_agreement._input.factorize import Factors, factorize
from sk_agreement._input.headers import says_id
from sk_agreement._input.item_data import not_one_label_each, read_labels
from sk_agreement._input.shapes import dimensions, named_columns, native
from sk_agreement._input.wide import split_table
from sk_agreement._types import Id, Raw

# The name of a model that was passed without one.
ONLY_MODEL = "model"


def read_each(
    panel: Ratings, arguments: Mapping[str, Raw], use: ScaleUse
) -> tuple[Ratings, dict[str, Factors]]:
    """Read label arrays by their arguments' names; the panel remembers an index."""
    read = {}
    for name, labels in arguments.items():
        if isinstance(labels, OneColumn):
            read[name] = labels.aligned(panel)
        elif isinstance(labels, Factors):
            check_length(len(labels.codes), panel, name)
            read[name] = labels
        else:
            read[name] = read_labels(labels, panel, name, use)
            panel = remember_index(panel, labels)
    return panel, read


def split_models(data: Raw, use: ScaleUse) -> dict[Id, Raw]:
    """Each model's name and its answers, still as the user gave them.

    A bare matrix is one model's, where an answer is a set or a row of probabilities.
    """
    data, name = native(data), "predictions"
    if isinstance(data, HoldsRatings):
        models = data._encoded()
        names = models.rater_ids(name)
        return {model: OneColumn(models, at) for at, model in enumerate(names)}
    if not isinstance(data, Mapping) and (dimensions(data) < 2 or use.probabilities):
        return {ONLY_MODEL: data}
    named = named_columns(data, name)
    if named is None:
        if use.sets:
            return {ONLY_MODEL: data}
        columns = split_table(data, name).columns()
        _refuse_probabilities(columns)
        return dict(enumerate(columns))
    refuse_repeats([model for model, _ in named], name)
    for column in filter(says_id, dict(named)):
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
    if not isinstance(data, Mapping) and _are_floats(named):
        _refuse_probabilities([factorize(column, name) for _, column in named])
    return dict(named)


def _are_floats(named: Sequence[tuple[Id, Raw]]) -> bool:
    return all(np.asarray(column[:1]).dtype.kind == "f" for _, column in named)


def _refuse_probabilities(columns: list[Factors]) -> None:
    if len(columns) < 2 or any(c.values.dtype.kind != "f" for c in columns):
        return
    shares = np.array([lookup(c.values, c.codes, np.nan) for c in columns])
    if (shares >= 0).all() and np.allclose(shares.sum(axis=0), 1):
        raise not_one_label_each("predictions", columns)


class OneColumn(NamedTuple):
    """One model's column of a `RaterMatrix`."""

    models: Ratings
    at: int

    def aligned(self, panel: Ratings) -> Factors:
        models = self.models
        models.require_item_order("predictions")
        # The panel decides the scale; these labels only have to fit it.
        codes = models.codes.take_raters(np.array([self.at])).grid().matrix[0]
        column = Factors(codes, models.scale.labels.astype(object))
        own, known = models.items, panel.items
        if own and known and own.keyed and known.keyed:
            same = own.values == known.values
            return (
                column
                if same
                else column.take(rows_by_id(own.values, known, "predictions"))
            )
        check_length(models.n_rows, panel, "predictions")
        if (
            own
            and known
            and own.values != known.values
            and {*own.values} & {*known.values}
        ):
            raise ValueError(
                "predictions has item ids of the annotations in a different order. To "
                "pair by id, make both a RaterMatrix with items=...; to pair by "
                "position, pass predictions.to_numpy()."
            )
        return column


def is_one_label_each(data: Raw) -> bool:
    """Whether it is a label array, or labels keyed by item."""
    return (
        isinstance(data, Iterator | Factors | OneColumn) or dimensions(native(data)) < 2
    )


def answers_in(predictions: Raw) -> Iterable[Raw]:
    """The models' answers in a mapping, where alone they may be matrices."""
    return predictions.values() if isinstance(predictions, Mapping) else ()
