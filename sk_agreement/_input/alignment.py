"""Line up per-item arguments with the ratings: by position, or by item id."""

from collections.abc import Mapping

from sk_agreement._common import listed, plural
from sk_agreement._data.ids import (
    Ids,
    index_of,
    is_default_index,
    positions,
    refuse_repeats,
)
from sk_agreement._data.indexing import object_array
from sk_agreement._data.ratings import Ratings
from sk_agreement._input.indexes import check_same_order
from sk_agreement._types import Array, Id, Index, Raw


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


def _holds_row_numbers(index: Index, keys: set[Id], ids: set[Id]) -> bool:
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
    """Keep the first pandas index met, to check the order of later arguments."""
    if ratings.items is None and (index := index_of(data)) is not None:
        return ratings._replace(items=Ids(index, keyed=False))
    return ratings
