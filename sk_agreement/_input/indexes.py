"""When two pandas indexes hold the same items."""

from sk_agreement._data.ids import is_default_index
from sk_agreement._types import Index, Raw


def check_same_order(known: Raw, index: Index, name: str) -> Raw:
    """Raise if two pandas indexes hold the same items at different positions.

    Either may be None. Returns the index to check later arguments against.
    """
    if known is None or index is None:
        return index if known is None else known
    if len(known) != len(index) or known.equals(index):
        return known
    ours, theirs = known.tolist(), index.tolist()
    shared = set(ours) & set(theirs)
    # A default index may only number the rows, unless the other has just those.
    numbered = is_default_index(known) or is_default_index(index)
    enough = len(set(ours + theirs)) if numbered else len(set(ours)) / 2
    moved = any(a != b and a in shared for a, b in zip(ours, theirs, strict=True))
    if moved and len(shared) >= enough:
        raise ValueError(
            f"{name} has the same index entries as the other ratings in a different "
            "order, but items are paired by position. Align it with "
            ".reindex(other.index), or pass .to_numpy() if the positions are right."
        )
    return known
