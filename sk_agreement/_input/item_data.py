"""Read what is given per item: labels, groups and weights."""

from collections.abc import Mapping

import numpy as np

from sk_agreement._common import listed, plural, shown
from sk_agreement._data.ids import Ids, positions
from sk_agreement._data.ratings import Ratings
from sk_agreement._input.alignment import align, remember_index
from sk_agreement._input.factorize import Factors, factorize
from sk_agreement._input.indicators import rows_as_sets
from sk_agreement._input.numbering import number_ids
from sk_agreement._input.shapes import dimensions, named_columns, native
from sk_agreement._input.wide import split_table
from sk_agreement._types import Array, PerItem, Raw


def _refuse_gaps(missing: Array, ratings: Ratings, name: str) -> None:
    if missing.any():
        lacking = [ratings.item_ids[at] for at in np.flatnonzero(missing).tolist()]
        raise ValueError(
            f"{name} has no value for {plural(len(lacking), 'item')}: "
            f"{listed(lacking)}. Give every item one, or leave those items out."
        )


def _require_sequence(data: Raw, name: str, most_dimensions: int) -> Raw:
    data = native(data)
    if not (isinstance(data, Mapping) or 1 <= dimensions(data) <= most_dimensions):
        raise ValueError(
            f"{name} must hold one value per item, but got {shown(data)}. Pass the "
            "values themselves, such as a list or a dataframe's column."
        )
    return data


def read_labels(data: Raw, ratings: Ratings, name: str, sets: bool = False) -> Factors:
    """One label per item. With `sets`, each row of a table is one."""
    data, rows = align(_require_sequence(data, name, 2), ratings, name)
    factors = rows_as_sets(data, name) if sets else None
    if factors is None and dimensions(data) == 1:
        factors = factorize(data, name)
    elif factors is None:
        columns = split_table(data, name).columns()
        if len(columns) != 1:
            raise not_one_label_each(name, columns)
        factors = columns[0]
    return factors if rows is None else factors.take(rows)


def not_one_label_each(name: str, columns: list[Factors]) -> ValueError:
    """Explain a table that was passed in place of a label array."""
    values = {x for column in columns for x in column.values[:1000].tolist()}
    if values <= {0, 1}:
        cause = (
            "It looks like an indicator matrix: for one-hot rows pass "
            ".argmax(axis=1), and for multi-label data use 'jaccard' or 'masi'."
        )
    elif all(isinstance(x, int | float) and 0 <= x <= 1 for x in values):
        cause = "It looks like predicted probabilities: pass the predicted labels."
    else:
        cause = (
            "A panel of raters goes first, and a multi-label rating is a set. To "
            "compare two tables cell by cell, flatten both with np.ravel."
        )
    return ValueError(
        f"{name} must hold one label per item, but is a table of {len(columns)} "
        f"columns. {cause}"
    )


def read_groups(data: Raw, ratings: Ratings, name: str) -> tuple[Array, Array]:
    """Each item's group number, and the groups' ids; several columns make tuples."""
    data, rows = align(_require_sequence(data, name, 2), ratings, name)
    if dimensions(data) == 1:
        parts = [factorize(data, name)]
    elif named := named_columns(data, name):
        parts = [factorize(column, name) for _, column in named]
    else:
        parts = split_table(data, name).columns()
    numbers, ids = number_ids([p if rows is None else p.take(rows) for p in parts])
    _refuse_gaps(numbers < 0, ratings, name)
    if len(parts) == 1 and parts[0].ordered:
        order = np.argsort(positions(parts[0].values.tolist(), ids.tolist()))
        return np.argsort(order)[numbers], ids[order]
    return numbers, ids


def read_amounts(data: Raw, ratings: Ratings, name: str) -> Array:
    """One finite, non-negative number per item, not all zero."""
    data, rows = align(_require_sequence(data, name, 1), ratings, name)
    if rows is not None:
        _refuse_gaps(rows < 0, ratings, name)
    amounts = as_amounts(data, name)
    return check_amounts(amounts if rows is None else amounts[rows], name)


def as_amounts(data: Raw, name: str) -> Array:
    try:
        if getattr(getattr(data, "dtype", None), "kind", None) == "c":
            raise TypeError("they are complex")
        if isinstance(data, np.ma.MaskedArray):
            return np.ma.filled(data.astype(float), np.nan)
        return np.asarray(data, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must hold only numbers, none missing ({error})."
        ) from None


def check_amounts(amounts: Array, name: str, whole: bool = False) -> Array:
    if not (amounts.min(initial=0) >= 0 and 0 < amounts.max(initial=0) < np.inf):
        bad = amounts[~((amounts >= 0) & (amounts < np.inf))]
        raise ValueError(
            f"{name} must be finite, not negative and not all zero, but holds "
            f"{listed(bad, 3) or 'nothing above zero'}. Use 0 for what should not "
            "count."
        )
    if whole and (amounts % 1).any():
        raise ValueError(
            f"{name} must hold whole counts, but holds "
            f"{listed(amounts[amounts % 1 > 0], 3)}. For the relative importance of "
            "items use sample_weight."
        )
    return amounts


def with_item_data(
    ratings: Ratings,
    sample_weight: PerItem | None,
    groups: PerItem | None,
    by: PerItem | None,
) -> Ratings:
    """Attach weights, clusters and a report's groups."""
    if groups is not None:
        ratings = ratings._replace(cluster=read_groups(groups, ratings, "groups")[0])
        ratings = remember_index(ratings, groups)
    if sample_weight is not None:
        weight = read_amounts(sample_weight, ratings, "sample_weight")
        ratings = ratings._replace(sample_weight=_safe_size(weight))
        ratings = remember_index(ratings, sample_weight)
    if by is not None:
        numbers, ids = read_groups(by, ratings, "by")
        ratings = ratings._replace(by=Ids(ids, keyed=True, rows=numbers))
    return ratings


def _safe_size(weight: Array) -> Array:
    """Only ratios matter, so rescale any whose products could overflow or vanish."""
    largest = weight.max()
    return weight if 1e-3 <= largest <= 1e3 else np.asarray(weight / largest)
