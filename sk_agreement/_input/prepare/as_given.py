"""Input for the user's own function, which gets its arrays as they were given.

Each row of an array serves as its own code, so the other steps treat it like any.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from sk_agreement._data.codes import Grid
from sk_agreement._data.indexing import lookup, object_array, refuse_many_cells
from sk_agreement._data.labels import is_gap
from sk_agreement._data.ratings import HoldsRatings, Ratings
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._data.spelling import match
from sk_agreement._input.prepare.answers import Placed
from sk_agreement._input.prepare.final_scale import on_final_scale
from sk_agreement._input.prepare.models import Predictions
from sk_agreement._input.read.columns import Column
from sk_agreement._input.read.native import is_row, native, no_items
from sk_agreement._types import Array, Raw

_AS_GIVEN = "as given"


def read_as_given(data: Raw, name: str) -> Ratings:
    """The truth, as the labels of a panel of one."""
    data = native(data)
    column = Column.of(data, name)
    truth = _as_array(column.values)
    if not len(truth):
        raise no_items(name)
    codes = np.arange(len(truth))
    # In a table, gaps are the function's own business.
    codes[_gaps(truth) if truth.ndim == 1 else []] = -1
    frequency = data._encoded().frequency if isinstance(data, HoldsRatings) else None
    grid, scale = Grid([codes], False), Scale(truth, _AS_GIVEN)
    return Ratings(grid, scale, [name], (), frequency, items=column.ids)


def keep_as_given(
    panel: Ratings,
    columns: Sequence[Column],
    asked: Predictions,
    use: ScaleUse,
    name: str,
) -> Placed:
    arrays = [_as_array(column.values) for column in columns]
    if panel.scale.kind != _AS_GIVEN:  # Annotators, whom the function gets in pairs.
        panel = on_final_scale(panel, use._replace(any_labels=True), name)
        arrays = [_spelled_as(panel.scale, answers) for answers in arrays]
    predictions = []
    for column, answers in zip(columns, arrays, strict=True):
        codes = np.where(_gaps(answers), -1, np.arange(len(answers)))
        predictions.append(codes if column.rows is None else lookup(codes, column.rows))
    return Placed(panel._replace(predictions=tuple(predictions)), as_given=arrays)


def _spelled_as(scale: Scale, answers: Array) -> Array:
    """The annotators' spellings were merged, so a model's have to be too."""
    if scale.kind not in ("text", "mixed") or answers.ndim > 1:
        return answers
    given = answers.tolist()
    texts = object_array({x for x in given if isinstance(x, str)})
    matches = zip(texts, match(scale, texts), strict=True)
    theirs = {text: scale.labels[code] for text, code in matches if code >= 0}
    return object_array([theirs.get(x, x) if isinstance(x, str) else x for x in given])


def _as_array(data: Raw) -> Array:
    if sparse.issparse(data):
        n_rows, n_columns = data.shape
        refuse_many_cells(
            n_rows, n_columns, "A sparse matrix", "Use a metric's short name."
        )
        return np.asarray(data.toarray())
    if np.ma.is_masked(data):
        if data.dtype.kind == "f":
            return np.ma.filled(data, np.nan)
        return np.where(data.mask, np.array(None), data.data.astype(object))
    # NumPy would turn a NaN among text into the label "nan", and refuse ragged rows.
    if isinstance(data, list | tuple):
        lengths = {len(row) if is_row(row) else None for row in data}
        if len(lengths) > 1 or None in lengths:
            return object_array(data)
    return np.asarray(data)


def _gaps(values: Array) -> Array:
    """The rows that are, or hold, a gap."""
    if values.dtype.kind in "iub":
        return np.zeros(len(values), dtype=bool)
    if values.dtype.kind == "f":
        gaps = np.isnan(values)
    else:
        gaps = np.array([not is_row(x) and is_gap(x) for x in values.ravel().tolist()])
    return np.asarray(gaps.reshape(len(values), -1).any(axis=1))
