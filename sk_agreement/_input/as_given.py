"""Input for a black-box metric: aligned and checked for gaps, but not encoded."""

from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sk_agreement._common import check_choice, shown
from sk_agreement._data.codes import Grid
from sk_agreement._data.indexing import lookup, object_array
from sk_agreement._data.labels import is_missing
from sk_agreement._data.ratings import HoldsRatings, Model, Ratings
from sk_agreement._data.scale import Scale
from sk_agreement._input.alignment import align, remember_index
from sk_agreement._input.factorize import Factors
from sk_agreement._input.item_data import with_item_data
from sk_agreement._input.models import OneColumn
from sk_agreement._input.predictions import Predictions, share_answered, skipped_items
from sk_agreement._input.shapes import dimensions, is_lazy, is_row, native, no_items
from sk_agreement._types import Array, Id, PerItem, Raw


class AsGiven(NamedTuple):
    """The truth and the answers as arrays, and the items that count.

    The one column of `items` holds each item's row in those arrays.
    """

    truth: Array
    answers: list[Array]
    items: Ratings

    def by_group(self) -> dict[Id, "AsGiven"]:
        return {
            group: self._replace(items=own)
            for group, own in self.items.by_group().items()
        }


def prepare_as_given(
    y_true: Raw,
    predictions: Predictions,
    name: str,
    *,
    sample_weight: PerItem | None = None,
    groups: PerItem | None = None,
    by: PerItem | None = None,
) -> AsGiven:
    """`prepare` for a function of which nothing is known."""
    check_choice(
        "missing",
        predictions.missing,
        ("raise", "drop"),
        ", since a function has no scale with a worst label",
    )
    truth, items = _read_truth(native(y_true), name)
    answers = []
    for model, given in predictions.arguments.items():
        answers.append(_read_answers(native(given), items, model))
        items = remember_index(items, given)
    items = with_item_data(items, sample_weight, groups, by)
    wanted = items.row_weights > 0
    if truth.ndim == 1:
        wanted &= ~_gaps(truth)

    refused = [wanted & lookup(_gaps(own), rows, True) for own, rows in answers]
    models = [
        Model(model, share_answered(items, wanted, skipped))
        for model, skipped in zip(
            predictions.names or predictions.arguments, refused, strict=True
        )
    ]
    for model, skipped in zip(predictions.arguments, refused, strict=True):
        if predictions.missing == "raise" and skipped.any():
            raise skipped_items(model, skipped, np.arange(0), items, predictions)
    items = items._replace(models=models).keep(wanted & ~np.any(refused, axis=0))
    if not items.n_rows:
        raise no_items(name)
    if items.frequency is not None:
        items = items.take(
            np.arange(items.n_rows).repeat(items.frequency.astype(np.intp))
        )._replace(frequency=None)
    kept = items.codes.grid().matrix[0]
    arrays = [
        _without_padding(x)
        for x in (truth[kept], *(own[rows[kept]] for own, rows in answers))
    ]
    return AsGiven(arrays[0], arrays[1:], items._replace(codes=_row_numbers(len(kept))))


def _row_numbers(n_rows: int) -> Grid:
    return Grid([np.arange(n_rows)], True)


def _read_truth(data: Raw, name: str) -> tuple[Array, Ratings]:
    if isinstance(data, HoldsRatings):
        held = data._encoded()
        held.require_item_order("A function as the metric")
        table = held.scale.decode(held.dense("A function as the metric").T)
        truth = table[:, 0] if table.shape[1] == 1 else table
        return truth, held._replace(codes=_row_numbers(len(truth)))
    if not dimensions(data) or isinstance(data, Mapping) or is_lazy(data):
        raise ValueError(
            f"{name} must be an array with a row per item, but got {shown(data)}."
        )
    truth = _as_array(data)
    items = Ratings(_row_numbers(len(truth)), Scale(np.arange(0)), [name])
    return truth, remember_index(items, data)


def _read_answers(data: Raw, items: Ratings, name: str) -> tuple[Array, Array]:
    """The answers, and each item's row among them."""
    if isinstance(data, OneColumn):
        data = data.aligned(items)
    if isinstance(data, Factors):
        data = lookup(data.values.astype(object), data.codes, None)
    if not dimensions(data):
        raise ValueError(
            "metric must be one of the library's, or a function f(y_true, y_pred) "
            f"with one answer per item in {name}, but {name} is {shown(data)}."
        )
    data, rows = align(data, items, name)
    return _as_array(data), np.arange(items.n_rows) if rows is None else rows


def _as_array(data: Raw) -> Array:
    if sparse.issparse(data):
        return np.asarray(data.toarray())
    # NumPy would turn a NaN among text into the label "nan", and refuse ragged rows.
    if isinstance(data, list | tuple) and (
        dimensions(data) == 1 or len(set(map(len, data))) > 1
    ):
        return object_array(data)
    return np.asarray(data)


def _gaps(values: Array) -> Array:
    if values.dtype.kind not in "fO":
        return np.zeros(len(values), dtype=bool)
    if values.dtype.kind == "f":
        missing = np.isnan(values)
    else:
        flags = [not is_row(x) and is_missing(x) for x in values.ravel().tolist()]
        missing = np.array(flags, dtype=bool)
    return np.asarray(missing.reshape(len(values), -1).any(axis=1))


def _without_padding(values: Array) -> Array:
    """Objects in the plain type that they would have had without their gaps."""
    if (
        values.dtype != object
        or values.ndim > 1
        or not all(isinstance(x, Real | np.bool_) for x in values)
    ):
        return values
    return np.array(values.tolist())
