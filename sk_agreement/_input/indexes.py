"""When pandas indexes say that two objects hold the same items in the same order."""

import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.ids import Ids, is_default_index
from sk_agreement._data.ratings import Ratings
from sk_agreement._types import Index

# A fresh index 0, 1, ... that holds more of another's entries than this may be those
# very row numbers, from before a sort or a filter.
_MOST_SHARED = 0.9


def _is_unnamed_integers(index: Index) -> bool:
    return index.name is None and index.dtype.kind in "iu"


def _is_fresh(index: Index) -> bool:
    if is_default_index(index):
        return True
    return _is_unnamed_integers(index) and np.array_equal(index, np.arange(len(index)))


def check_same_order(
    known: "Index | None", index: "Index | None", name: str
) -> "Index | None":
    """Raise unless two pandas objects may be paired by position.

    Either index may be None. Returns the one to check later arguments against.
    """
    if known is None or index is None:
        return index if known is None else known
    if known is index or len(known) != len(index) or known.equals(index):
        return known
    for fresh, other in ((known, index), (index, known)):
        if _is_fresh(fresh) and other.isin(fresh).mean() <= _MOST_SHARED:
            return other
    pairs = zip(index.tolist(), known.tolist(), strict=True)
    if (differ := next((pair for pair in pairs if pair[0] != pair[1]), None)) is None:
        return known
    raise ValueError(
        f"{name} has other items in its index than the ratings, or a different order: "
        f"{shown(differ[0])} stands beside {shown(differ[1])}. To pair them by index, "
        "use .reindex(other.index); to pair them by position, pass .to_numpy()."
    )


def check_holds_ids(index: Index, items: Ids, name: str) -> None:
    """Raise if an index that differs from the item ids may be just row numbers."""
    if _is_unnamed_integers(index):
        raise ValueError(
            f"{name} has a default index or one of unnamed integers "
            f"({listed(index, 3)}), which may be row numbers, and the items have the "
            f"ids {listed(items.values, 3)}. To pair by id, use .set_index(the column "
            "of ids), or .rename_axis('item') if the index holds them; to pair by "
            "position, pass .to_numpy()."
        )


def check_fold_order(index: "Index | None", panel: Ratings, name: str) -> None:
    """Raise if this fold of X or y and of the annotations holds different items."""
    items = panel.items
    if index is None or items is None or (own := index.tolist()) == items.values:
        return
    if items.keyed or items.rows is not None:
        pool = set(items.pool.tolist())
        rows = range(len(own)) if items.rows is None else items.rows.tolist()
        only_positions = own == list(rows) and pool != set(range(len(pool)))
        pairs = zip(own, items.values, strict=True)
        mixed_up = not only_positions and any(a != b and a in pool for a, b in pairs)
    else:
        # Of a dataframe only this fold is known, so ids of one type have to match.
        mixed_up = type(own[0]) is type(items.values[0])
    if mixed_up:
        raise ValueError(
            f"{name} holds the items {listed(own, 3)} where annotations holds "
            f"{listed(items.values, 3)}, but rows are paired by position. Put them in "
            f"the same order, with annotations.select(items={name}.index) or "
            f".loc[{name}.index], or pass .to_numpy() if the positions are right."
        )
