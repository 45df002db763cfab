"""Line up per-item arguments with the ratings: by position, or by item id."""

from collections.abc import Mapping

from scipy import sparse

from sk_agreement._common import listed, plural
from sk_agreement._data.ids import (
    Ids,
    index_of,
    positions,
    refuse_repeats,
)
from sk_agreement._data.indexing import object_array
from sk_agreement._data.ratings import Ratings
from sk_agreement._input.indexes import check_holds_ids, check_same_order
from sk_agreement._types import Array, Id, Raw


def align(data: Raw, ratings: Ratings, name: str) -> tuple[Raw, Array | None]:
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
            check_holds_ids(index, items, name)
            return data, rows_by_id(keys, items, name)
    elif isinstance(data, Mapping):
        raise ValueError(
            f"{name} is a mapping, but the ratings have no item ids to match its keys "
            "to. Pass one value per item, or a RaterMatrix with item ids."
        )
    elif items is not None and index is not None:
        check_same_order(items.index, index, name)
    check_length(data.shape[0] if sparse.issparse(data) else len(data), ratings, name)
    return data, None


def check_length(length: int, ratings: Ratings, name: str) -> None:
    if length != ratings.n_rows:
        transposed = length == ratings.codes.n_raters > 2
        raise ValueError(
            f"{name} has {plural(length, 'value')} for {plural(ratings.n_rows, 'item')}"
            ". Pass one per item, in the same order."
            + (" The table may be transposed: items go in rows." if transposed else "")
        )


def rows_by_id(keys: list[Id], items: Ids, name: str) -> Array:
    refuse_repeats(keys, f"The index of {name}")
    rows = positions(keys, items.values)
    if rows.max(initial=-1) < 0:
        raise ValueError(
            f"{name} is keyed by {listed(keys, 3)}, none of which is among the item "
            f"ids ({listed(items.values, 3)}). Key it by those ids, with the same "
            "type, or pass an array in the items' order."
        )
    return rows


def remember_index(ratings: Ratings, data: Raw) -> Ratings:
    """Keep the most telling pandas index met, to check later arguments against."""
    index, items = index_of(data), ratings.items
    if index is None or (items is not None and items.keyed):
        return ratings
    known = check_same_order(items and items.index, index, "An argument")
    return ratings._replace(items=Ids(known, keyed=False))
