"""Read what is given per item: labels, groups and weights."""

from collections.abc import Mapping

import numpy as np

from sk_agreement._common import listed, plural, shown, warn
from sk_agreement._data.ids import Ids, positions
from sk_agreement._data.ratings import FEWEST_LEVELS, Ratings
from sk_agreement._data.scale import ScaleUse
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


def read_labels(data: Raw, ratings: Ratings, name: str, use: ScaleUse) -> Factors:
    """One label per item. Where sets are compared, each row of a table is one."""
    data, rows = align(_require_sequence(data, name, 2), ratings, name)
    factors = rows_as_sets(data, name, use.tags) if use.sets else None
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


def _read_columns(data: Raw, ratings: Ratings, name: str) -> list[Factors]:
    """One column of ids, or several, in the items' order."""
    data, rows = align(_require_sequence(data, name, 2), ratings, name)
    if dimensions(data) == 1:
        parts = [factorize(data, name)]
    elif named := named_columns(data, name):
        parts = [factorize(column, name) for _, column in named]
    else:
        parts = split_table(data, name).columns()
    return [part if rows is None else part.take(rows) for part in parts]


def read_by(data: Raw, ratings: Ratings) -> Ids:
    """Each item's group in a report; several columns make tuples."""
    parts = _read_columns(data, ratings, "by")
    numbers, ids = number_ids(parts)
    _refuse_gaps(numbers < 0, ratings, "by")
    if len(parts) == 1 and parts[0].ordered:
        order = np.argsort(positions(parts[0].values.tolist(), ids.tolist()))
        numbers, ids = np.argsort(order)[numbers], ids[order]
    return Ids(ids, keyed=True, rows=numbers)


def read_clusters(data: Raw, ratings: Ratings) -> tuple[Array, Array | None]:
    """Each item's cluster, and its cluster of a second kind if that cuts across."""
    kinds: list[Array] = []
    columns = [number_ids([part])[0] for part in _read_columns(data, ratings, "groups")]
    for column in sorted(columns, key=np.max):
        _refuse_gaps(column < 0, ratings, "groups")
        # Clusters that are nested in coarser ones are resampled with them.
        if not any(_is_nested(column, coarser) for coarser in kinds):
            kinds.append(column)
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
    if kinds[-1].max() + 1 == ratings.n_items > 1:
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
        cluster, crossed = read_clusters(groups, ratings)
        ratings = ratings._replace(cluster=cluster, crossed=crossed)
        ratings = remember_index(ratings, groups)
    if sample_weight is not None:
        weight = read_amounts(sample_weight, ratings, "sample_weight")
        ratings = ratings._replace(sample_weight=_safe_size(weight))
        ratings = remember_index(ratings, sample_weight)
    if by is not None:
        ratings = ratings._replace(by=read_by(by, ratings))
    return ratings


def _safe_size(weight: Array) -> Array:
    """Only ratios matter, so rescale any whose products could overflow or vanish."""
    largest = weight.max()
    return weight if 1e-3 <= largest <= 1e3 else np.asarray(weight / largest)
