"""Line up per-item arguments with the ratings: by position, or by item id."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sk_agreement._common import Array, listed, plural, shown
from sk_agreement._ratings.containers import (
    check_same_order,
    dimensions,
    named_columns,
    native,
    split_table,
)
from sk_agreement._ratings.factorize import Factors, factorize
from sk_agreement._ratings.ids import (
    Ids,
    index_of,
    is_default_index,
    number_ids,
    positions,
    refuse_repeats,
)
from sk_agreement._ratings.indexing import object_array
from sk_agreement._ratings.ratings import Ratings


def align(data: Any, ratings: Ratings, name: str) -> tuple[Any, Array | None]:
    """The argument's values, and each item's position in them (None: in order).

    The position is -1 for an item id that the argument lacks.
    """
    ratings.require_item_order(name)
    items, index = ratings.items, index_of(data)
    if items is not None and items.keyed:
        if isinstance(data, Mapping):
            return object_array(data.values()), rows_by_id(list(data), items, name)
        if index is not None:
            keys = index.tolist()
            if keys == items.values:
                return data, None
            if _holds_row_numbers(index, set(keys), set(items.values)):
                raise ValueError(
                    f"{name} has a default index of row numbers ({listed(keys, 3)}), "
                    "but the items have the "
                    f"ids {listed(items.values, 3)}. Set its index to the item ids, "
                    "or pass .to_numpy() if it is already in the items' order."
                )
            return data, rows_by_id(keys, items, name)
    elif isinstance(data, Mapping):
        raise ValueError(
            f"{name} is a mapping, but the ratings have no item ids to match its keys "
            "to. Pass one value per item, or a RaterMatrix with item ids."
        )
    elif items is not None and index is not None:
        known = items.pool if items.rows is None else items.pool[items.rows]
        check_same_order(known, index, name)
    check_length(len(data), ratings, name)
    return data, None


def _holds_row_numbers(index: Any, keys: set[Any], ids: set[Any]) -> bool:
    """Whether an index is the default one, or what sorting or filtering left of it."""
    unnamed = index.name is None and index.dtype.kind in "iu"
    return is_default_index(index) or (unnamed and not (keys <= ids or ids <= keys))


def check_length(length: int, ratings: Ratings, name: str) -> None:
    if length != ratings.n_rows:
        transposed = length == ratings.codes.n_raters > 2
        raise ValueError(
            f"{name} has {plural(length, 'value')} for {plural(ratings.n_rows, 'item')}"
            ". Pass one per item, in the same order."
            + (" The table may be transposed: items go in rows." if transposed else "")
        )


def rows_by_id(keys: list[Any], items: Ids, name: str) -> Array:
    refuse_repeats(keys, f"The index of {name}")
    rows = positions(keys, items.values)
    if rows.max(initial=-1) < 0:
        raise ValueError(
            f"{name} is keyed by {listed(keys, 3)}, none of which is among the item "
            f"ids ({listed(items.values, 3)}). Key it by those ids, with the same "
            "type, or pass an array in the items' order."
        )
    return rows


def _refuse_gaps(missing: Array, ratings: Ratings, name: str) -> None:
    if missing.any():
        lacking = [ratings.item_ids[at] for at in np.flatnonzero(missing).tolist()]
        raise ValueError(
            f"{name} has no value for {plural(len(lacking), 'item')}: "
            f"{listed(lacking)}. Give every item one, or leave those items out."
        )


def _require_sequence(data: Any, name: str, most_dimensions: int) -> Any:
    data = native(data)
    if not 1 <= dimensions(data) <= most_dimensions:
        raise ValueError(
            f"{name} must hold one value per item, but got {shown(data)}. Pass the "
            "values themselves, such as a list or a dataframe's column."
        )
    return data


def read_labels(data: Any, ratings: Ratings, name: str) -> Factors:
    """One label per item."""
    data, rows = align(_require_sequence(data, name, 2), ratings, name)
    if dimensions(data) == 1:
        factors = factorize(data, name)
    else:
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
            ".argmax(axis=1), and for multi-label data pass one set of labels per "
            "item, with 'jaccard' or 'masi'."
        )
    elif all(isinstance(x, int | float) and 0 <= x <= 1 for x in values):
        cause = "It looks like predicted probabilities: pass the predicted labels."
    else:
        cause = "A panel of raters goes first, and a multi-label rating is a set."
    return ValueError(
        f"{name} must hold one label per item, but is a table of {len(columns)} "
        f"columns. {cause}"
    )


def read_groups(data: Any, ratings: Ratings, name: str) -> tuple[Array, Array]:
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


def read_amounts(data: Any, ratings: Ratings, name: str) -> Array:
    """One finite, non-negative number per item, not all zero."""
    data, rows = align(_require_sequence(data, name, 1), ratings, name)
    if rows is not None:
        _refuse_gaps(rows < 0, ratings, name)
    amounts = as_amounts(data, name)
    return check_amounts(amounts if rows is None else amounts[rows], name)


def as_amounts(data: Any, name: str) -> Array:
    try:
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


def with_item_data(ratings: Ratings, sample_weight: Any, groups: Any = None) -> Ratings:
    """Attach weights and clusters."""
    if groups is not None:
        ratings = ratings._replace(group=read_groups(groups, ratings, "groups")[0])
        ratings = remember_index(ratings, groups)
    if sample_weight is not None:
        weight = read_amounts(sample_weight, ratings, "sample_weight")
        ratings = ratings._replace(weight=weight / weight.max())
        ratings = remember_index(ratings, sample_weight)
    return ratings


def remember_index(ratings: Ratings, data: Any) -> Ratings:
    """Keep the first pandas index met, to check the order of later arguments."""
    if ratings.items is None and (index := index_of(data)) is not None:
        return ratings._replace(items=Ids(index, keyed=False))
    return ratings
