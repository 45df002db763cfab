"""Pair the per-item arguments, and select the items that count."""

from collections.abc import Collection, Mapping

import numpy as np

from sk_agreement._common import listed, plural, warn
from sk_agreement._data.ids import Ids, positions
from sk_agreement._data.ratings import FEWEST_LEVELS, Ratings
from sk_agreement._input.read.columns import Column, check_amounts, pair
from sk_agreement._input.read.native import no_items
from sk_agreement._input.read.numbering import number_ids
from sk_agreement._types import Array, PerItem, Raw


def pair_and_select(
    ratings: Ratings,
    arguments: Mapping[str, Raw],
    sample_weight: PerItem | None = None,
    groups: PerItem | None = None,
    by: PerItem | None = None,
    of_some_items: Collection[str] = (),
) -> tuple[Ratings, dict[str, Column]]:
    """The items of some weight, with their clusters and groups, and `arguments`."""
    has_options = sample_weight is not None or groups is not None or by is not None
    if not (arguments or has_options) and ratings.frequency is None:
        return ratings, {}
    options = {"groups": groups, "sample_weight": sample_weight, "by": by}
    given = {name: data for name, data in options.items() if data is not None}
    ratings, columns = pair(ratings, {**arguments, **given}, of_some_items)
    if sample_weight is not None:
        weight = read_amounts(columns.pop("sample_weight"), ratings)
        ratings = ratings._replace(sample_weight=_safe_size(weight))
    if (counting := ratings.rows_that_count()) is not None:
        if not len(counting):
            raise no_items("With these weights and frequencies, the table")
        ratings = ratings.take(counting)
        columns = {name: column.take(counting) for name, column in columns.items()}
    if groups is not None:
        cluster, crossed = _read_clusters(columns.pop("groups"), ratings)
        ratings = ratings._replace(cluster=cluster, crossed=crossed)
    if by is not None:
        ratings = ratings._replace(by=_read_by(columns.pop("by"), ratings))
    return ratings, columns


def read_amounts(column: Column, ratings: Ratings) -> Array:
    """One finite, non-negative number per item, not all zero."""
    if column.rows is not None:
        _refuse_gaps(column.rows < 0, ratings, column.name)
    return check_amounts(column.numbers(), column.name)


def _safe_size(weight: Array) -> Array:
    """Only ratios matter, so rescale any whose products could overflow or vanish."""
    largest = weight.max()
    return weight if 1e-3 <= largest <= 1e3 else np.asarray(weight / largest)


def _refuse_gaps(missing: Array, ratings: Ratings, name: str) -> None:
    if missing.any():
        lacking = [ratings.item_ids[at] for at in np.flatnonzero(missing).tolist()]
        raise ValueError(
            f"{name} has no value for {plural(len(lacking), 'item')}: "
            f"{listed(lacking)}. Give every item one, or leave those items out."
        )


def _read_by(column: Column, ratings: Ratings) -> Ids:
    """Each item's group in a report; several columns make tuples."""
    parts = column.parts()
    numbers, ids = number_ids(parts)
    _refuse_gaps(numbers < 0, ratings, "by")
    if len(parts) == 1 and parts[0].ordered:
        order = np.argsort(positions(parts[0].values.tolist(), ids.tolist()))
        numbers, ids = np.argsort(order)[numbers], ids[order]
    return Ids(ids, keyed=True, rows=numbers)


def _read_clusters(column: Column, ratings: Ratings) -> tuple[Array, Array | None]:
    """Each item's cluster, and its cluster of a second kind if that cuts across."""
    kinds: list[Array] = []
    for kind in sorted((number_ids([part])[0] for part in column.parts()), key=np.max):
        _refuse_gaps(kind < 0, ratings, "groups")
        # Clusters that are nested in coarser ones are resampled with them.
        if not any(_is_nested(kind, coarser) for coarser in kinds):
            kinds.append(kind)
    if len(kinds) > 2:
        raise ValueError(
            f"groups has {len(kinds)} columns that cross each other, but at most two "
            "can. Keep the two with the most influence on the ratings."
        )
    if len(kinds) == 2 and kinds[0].max() + 1 < FEWEST_LEVELS:
        raise ValueError(
            f"groups has crossed columns, and one has only {kinds[0].max() + 1} values "
            f"where it takes {FEWEST_LEVELS} to describe new ones. Pass the other "
            "column alone. If the two together name one cluster, join them into one "
            "column."
        )
    n_clusters = kinds[-1].max() + 1
    if n_clusters > 1 and n_clusters == ratings.n_items:
        warn(
            "Every cluster in groups holds one item, so the items count as "
            "independent. Pass what items share, such as their document, or leave "
            "groups out."
        )
    return kinds[-1], kinds[0] if len(kinds) == 2 else None


def _is_nested(fine: Array, coarse: Array) -> bool:
    home = np.empty(fine.max() + 1, dtype=coarse.dtype)
    home[fine] = coarse
    return bool((home[fine] == coarse).all())
