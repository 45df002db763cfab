"""Predicted probabilities, with their columns matched to the scale."""

from collections.abc import Mapping

import numpy as np

from sk_agreement._common import listed, plural, shown, warn
from sk_agreement._data.ids import refuse_repeats
from sk_agreement._data.indexing import object_array
from sk_agreement._data.labels import as_label, is_missing, kind_of
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._input.alignment import align, remember_index
from sk_agreement._input.answers import join
from sk_agreement._input.factorize import Factors
from sk_agreement._input.item_data import as_amounts
from sk_agreement._input.predictions import Predictions
from sk_agreement._input.scale_rules import on_final_scale
from sk_agreement._input.shapes import dimensions, is_row, named_columns, native
from sk_agreement._input.spelling import match
from sk_agreement._types import Array, Label, Raw

# Each probability may have been rounded to three decimals, as in a saved file.
_ROUNDING, _MOST_ROUNDING = 5e-4, 0.02


def read_forecasts(
    panel: Ratings, asked: Predictions, use: ScaleUse, name: str
) -> tuple[Ratings, dict[str, Factors]]:
    """The panel on its final scale, which holds the forecasts, and their codes."""
    given = {model: native(data) for model, data in asked.arguments.items()}
    headers = {
        model: asked.fold.classes if asked.fold else _header(data, panel.scale, model)
        for model, data in given.items()
    }
    classes = [label for header in headers.values() for label in header]
    if classes and not (use.labels or panel.scale.is_fixed):
        columns = Factors.of_scale(Scale(object_array(classes)).kept())
        panel = join(panel, [columns], use, f"The classes with {name}")._replace(
            predictions=()
        )
    panel = on_final_scale(panel, use, name, classes)

    scale, answers = panel.scale, {}
    tables, first_code = [np.eye(scale.size)], 2 * scale.size
    for model, data in given.items():
        data, rows = align(data, panel, model)
        table = _on_scale(_as_table(data, model), headers[model], scale, model)
        codes = np.where(np.isnan(table[:, 0]), -1, first_code + np.arange(len(table)))
        answer = Factors(codes, scale.labels)
        answers[model] = answer if rows is None else answer.take(rows)
        tables.append(table)
        first_code += len(table)
        panel = remember_index(panel, given[model])
    return panel._replace(scale=scale._replace(forecasts=np.vstack(tables))), answers


def _header(data: Raw, scale: Scale, name: str) -> list[Label]:
    """A dataframe's column names, if they are labels and not mere numbering."""
    if not (isinstance(data, Mapping) or 1 <= dimensions(data) <= 2):
        raise _not_probabilities(name, f"is {shown(data)}")
    named = None if isinstance(data, Mapping) else named_columns(data, name)
    header = [as_label(column, name) for column, _ in named or ()]
    if not header or header == list(range(len(header))):
        return []
    # A file's header is text even where the labels are numbers.
    written = {str(label): label for label in scale.labels.tolist()}
    bare = _without_affix(list(map(str, header)), set(written))
    if bare == list(map(str, range(len(header)))) != header:
        return []
    header = [
        written.get(text, column) for text, column in zip(bare, header, strict=True)
    ]
    if scale.kind == "number" and any(kind_of(x) == "number" for x in header):
        header = [int(x) if isinstance(x, str) and x.isdigit() else x for x in header]
    if match(scale, object_array(header)).max() < 0:
        return []
    refuse_repeats(header, name)
    return header


def _without_affix(names: list[str], labels: set[str]) -> list[str]:
    """Names such as p_cat or cat_score as their labels; any others as they are."""
    for label in sorted(labels):
        before, found, after = names[0].rpartition(label)
        bare = [name.removeprefix(before).removesuffix(after) for name in names]
        if found and labels <= set(bare):
            return bare
    return names


def _as_table(data: Raw, name: str) -> Array:
    """Rows that each sum to one, or are all NaN for a refusal."""
    if isinstance(data, list | tuple) or (
        dimensions(data) == 1 and np.asarray(data).dtype == object
    ):
        # Each cell may hold a row, or a gap in its place.
        cells = list(data)
        if (first := next(filter(is_row, cells), None)) is not None:
            refusal = np.full(len(first), np.nan)
            data = [
                row if is_row(row) or not is_missing(row) else refusal for row in cells
            ]
    table = as_amounts(data, name)
    if table.ndim == 1:
        table = np.column_stack([1 - table, table])
    if table.ndim != 2:
        raise _not_probabilities(name, f"has the shape {table.shape}")
    sums = table @ np.ones(table.shape[1])
    tolerance = min(_ROUNDING * table.shape[1], _MOST_ROUNDING)
    wrong = ~(np.abs(sums - 1) <= tolerance)
    if wrong.any() or table.min() < 0:
        wrong = (wrong | (table < 0).any(axis=1)) & ~np.isnan(table).all(axis=1)
        for row in np.flatnonzero(wrong)[:1]:
            given = np.atleast_1d(as_amounts(data, name)[row])
            raise _not_probabilities(name, f"row {row} is {listed(given)}")
    return np.asarray(table / sums[:, None])


def _not_probabilities(name: str, fault: str) -> ValueError:
    return ValueError(
        f"{name} must hold a row of probabilities per item, not negative and summing "
        f"to 1, but {fault}. Pass the output of predict_proba; for logits take the "
        "softmax, for rounded values divide each row by its sum, and for labels use "
        "Scott's pi."
    )


def _on_scale(table: Array, header: list[Label], scale: Scale, name: str) -> Array:
    if table.shape[1] != (len(header) or scale.size):
        raise ValueError(
            f"{name} has {plural(table.shape[1], 'column')} of probabilities, but the "
            f"labels are {listed(header or scale.labels)}. Pass labels=[...] with one "
            "for each column, such as the classifier's classes_."
        )
    codes = match(scale, object_array(header)) if header else _column_order(scale, name)
    if codes.min() < 0:
        raise ValueError(
            f"{name} has probabilities for {listed(object_array(header)[codes < 0])}, "
            f"but the labels are {listed(scale.labels)}. List every class in "
            "labels=[...]."
        )
    if np.array_equal(codes, np.arange(scale.size)):
        return table
    placed = np.zeros((len(table), scale.size))
    placed[:, codes] = table
    placed[np.isnan(table[:, 0])] = np.nan
    return placed


def _column_order(scale: Scale, name: str) -> Array:
    """Each column's code: as in `labels`, or else sorted as scikit-learn sorts."""
    if scale.is_declared or scale.kind not in ("number", "text"):
        return np.arange(scale.size)
    order = np.argsort(scale.labels)
    if scale.is_fixed and (order != np.arange(scale.size)).any():
        warn(
            f"The columns of {name} are read in sorted order, "
            f"{listed(scale.labels[order])}, as scikit-learn gives them, and not in "
            "that of the categories. Pass labels=[...] to state their order."
        )
    return order
