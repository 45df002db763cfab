"""Predicted probabilities, with their columns matched to the scale."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from sk_agreement._common import listed, plural
from sk_agreement._data.ids import refuse_repeats
from sk_agreement._data.indexing import lookup, object_array, refuse_many_cells
from sk_agreement._data.labels import as_label, in_natural_order, is_gap, is_numeral
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._data.spelling import match
from sk_agreement._input.prepare.answers import Placed, with_classes
from sk_agreement._input.prepare.models import Predictions
from sk_agreement._input.read.columns import Column, as_amounts
from sk_agreement._input.read.native import dimensions, is_row, named_columns
from sk_agreement._types import Array, Label, Raw

# Each probability may have been rounded to three decimals, as in a saved file.
_ROUNDING_OF_EACH, _ROUNDING_OF_A_ROW = 5e-4, 0.02


def decode_probabilities(
    panel: Ratings,
    columns: Sequence[Column],
    asked: Predictions,
    use: ScaleUse,
    name: str,
) -> Placed:
    """The panel on its final scale, which holds the forecasts, and their codes."""
    seen = use.labels or panel.without_unused_labels().scale
    fold = asked.fold
    headers = [fold.classes if fold else _header(own, seen) for own in columns]
    panel = with_classes(panel, list(chain.from_iterable(headers)), use, name)
    scale, tables, predictions = panel.scale, [], []
    first_code = 2 * scale.size
    for column, header in zip(columns, headers, strict=True):
        table = _on_scale(_as_table(column), header, scale, column.name)
        codes = np.where(np.isnan(table[:, 0]), -1, first_code + np.arange(len(table)))
        predictions.append(codes if column.rows is None else lookup(codes, column.rows))
        tables.append(table)
        first_code += len(table)
    scale = scale._replace(
        forecasts=np.vstack(tables) if len(tables) > 1 else tables[0]
    )
    return Placed(panel._replace(scale=scale, predictions=tuple(predictions)))


def _header(column: Column, scale: Scale) -> list[Label]:
    """A dataframe's column names as labels; none if it only numbers its columns."""
    given = [name for name, _ in named_columns(column.values, column.name) or ()]
    if dimensions(column.values) == 1 and getattr(column.values, "name", "") != "":
        given = [column.values.name]
    header = [as_label(name, column.name, scale.unusual) for name in given]
    # A file's header is text even where the labels are numbers.
    written = {str(label): label for label in scale.labels.tolist()}
    if len(header) == 1:
        own = written.get(str(header[0]), header[0])
        return _with_the_other_label(own, scale, column.name)
    texts = _without_affix(list(map(str, header)), set(written)) if header else []
    names = [written.get(text, own) for text, own in zip(texts, header, strict=True)]
    if scale.kind == "number":
        names = [
            as_label(float(text), column.name) if is_numeral(text) else own
            for text, own in zip(texts, names, strict=True)
        ]
    found = match(scale, object_array(names))
    names_every_label = len(set(found.tolist()) - {-1}) == scale.size
    if not names_every_label and _is_numbering(header):
        return []
    if found.max() < 0:
        raise ValueError(
            f"{column.name} has the columns {listed(header)}, but the labels are "
            f"{listed(scale.labels)}. Name each column for its label."
        )
    refuse_repeats(names, column.name)
    return names


def _with_the_other_label(header: Label, scale: Scale, name: str) -> list[Label]:
    """One column is the second label's, unless it is named for the first."""
    (code,) = match(scale, object_array([header]))
    if header is None or code < 0 or scale.size != 2:
        return []
    if header == 0:
        raise ValueError(
            f"The one column of {name} is named 0, which may be that label or only its "
            "position. Pass both labels' columns, each named for its label."
        )
    return list(scale.labels[[1 - code, code]].tolist())


def _is_numbering(header: Sequence[Label]) -> bool:
    """Whether the names are 0, 1, ..., or the same after a prefix such as column_."""
    prefix = str(header[0]).removesuffix("0") if header else ""
    return all(str(name) == f"{prefix}{at}" for at, name in enumerate(header))


def _as_table(column: Column) -> Array:
    """Rows that each sum to one, or are all NaN for a refusal."""
    data, name = column.values, column.name
    if isinstance(data, list | tuple):
        data = _with_blank_rows(list(data))
    elif dimensions(data) == 1 and np.asarray(data).dtype == object:
        data = _with_blank_rows(list(np.asarray(data)))
    given = table = as_amounts(data, name)
    if table.ndim not in (1, 2):
        raise _not_probabilities(name, f"has the shape {table.shape}")
    if table.size == len(table) and not (table.ndim == 2 and (table == 1).all()):
        table = np.column_stack([1 - table, table])
    sums = table @ np.ones(table.shape[1])
    wrong = ~(
        np.abs(sums - 1) <= min(_ROUNDING_OF_EACH * table.shape[1], _ROUNDING_OF_A_ROW)
    )
    if wrong.any() or table.min() < 0:
        wrong = (wrong | (table < 0).any(axis=1)) & ~np.isnan(table).all(axis=1)
        if wrong.any():
            row = int(wrong.argmax())
            raise _not_probabilities(
                name, f"row {row} is {listed(np.ravel(given[row]))}"
            )
    return np.asarray(table / sums[:, None])


def _with_blank_rows(cells: list[Raw]) -> list[Raw]:
    """Each cell may hold a row of probabilities, or a gap in its place."""
    first = next(filter(is_row, cells), None)
    if first is None:
        return cells
    blank = np.full(len(first), np.nan)
    return [row if is_row(row) or not is_gap(row) else blank for row in cells]


def _not_probabilities(name: str, fault: str) -> ValueError:
    return ValueError(
        f"{name} must hold a row of probabilities per item, not negative and summing "
        f"to 1, but {fault}. Pass the output of predict_proba; for logits take the "
        "softmax, for rounded values divide each row by its sum, and for labels use "
        "Scott's pi."
    )


def _without_affix(names: list[str], labels: set[str]) -> list[str]:
    """Names such as p_cat or cat_score as their labels; any others as they are."""
    for label in sorted(labels):
        before, found, after = names[0].rpartition(label)
        bare = [name.removeprefix(before).removesuffix(after) for name in names]
        if found and labels <= set(bare):
            return bare
    return names


def _on_scale(table: Array, header: list[Label], scale: Scale, name: str) -> Array:
    if table.shape[1] != (len(header) or scale.size):
        raise ValueError(
            f"{name} has {plural(table.shape[1], 'column')} of probabilities, but the "
            f"labels are {listed(header or scale.labels)}. Pass labels=[...] with one "
            "for each column, such as the classifier's classes_."
        )
    codes = match(scale, object_array(header)) if header else _sorted_order(scale, name)
    if codes.min() < 0:
        raise ValueError(
            f"{name} has probabilities for {listed(object_array(header)[codes < 0])}, "
            f"but the labels are {listed(scale.labels)}. List every class in "
            "labels=[...]."
        )
    if np.array_equal(codes, np.arange(scale.size)):
        return table
    refuse_many_cells(len(table), scale.size, name, "List fewer labels.")
    placed = np.zeros((len(table), scale.size))
    placed[:, codes] = table
    placed[np.isnan(table[:, 0])] = np.nan
    return placed


def _sorted_order(scale: Scale, name: str) -> Array:
    """Columns without names are in sorted order, as scikit-learn gives them."""
    labels = scale.labels.tolist()
    if scale.kind == "mixed" or labels != in_natural_order(labels, scale.kind):
        raise ValueError(
            f"The columns of {name} have no names, so they may follow the scale "
            f"({listed(labels)}) or be sorted, as scikit-learn gives them. Name them, "
            "as in pd.DataFrame(y_proba, columns=model.classes_)."
        )
    return np.arange(scale.size)
