"""Encode a table, a panel or two label arrays, whatever their containers."""

from collections.abc import Mapping

import numpy as np

from sk_agreement._common import plural, shown
from sk_agreement._data.codes import Grid
from sk_agreement._data.ids import Ids, index_of
from sk_agreement._data.ratings import PAIR, HoldsRatings, Layout, Ratings
from sk_agreement._data.scale import ScaleUse
from sk_agreement._input.encoding import encode, encode_compactly
from sk_agreement._input.factorize import Factors, RaterColumns, factorize
from sk_agreement._input.gaps import without_missing_values
from sk_agreement._input.indexes import check_same_order
from sk_agreement._input.indicators import rows_as_sets
from sk_agreement._input.lazy import count_wide
from sk_agreement._input.shapes import dimensions, is_lazy, native, no_items
from sk_agreement._input.wide import (
    encode_table,
    factorize_together,
    split_table,
)
from sk_agreement._types import Raw


def read_raters(data: Raw, use: ScaleUse, name: str) -> Ratings:
    """Encode a table of two or more raters."""
    if use.probabilities:
        raise ValueError(
            f"The soft-label score needs predicted probabilities beside {name}. For "
            "the annotators' agreement with each other, use Scott's pi ('scott')."
        )
    ratings = read_table(data, use, name)
    if ratings.raters is not None and len(ratings.raters) < 2:
        raise ValueError(
            f"{name} has {plural(len(ratings.raters), 'rater')}, but agreement "
            "needs at least two. Pass one column per rater, or two label arrays. If "
            "it came from a file, check the separator."
        )
    return ratings


def is_pair(y1: Raw, y2: Raw) -> bool:
    """Whether both are label arrays."""
    if type(y1) is type(y2) is np.ndarray:
        return bool(y1.ndim == y2.ndim == 1 and not y1.dtype.names)
    return dimensions(y1) == dimensions(y2) == 1 and not isinstance(y2, Mapping)


def read_pair(y1: Raw, y2: Raw, use: ScaleUse) -> Ratings:
    if (n_items := len(y1)) != len(y2):
        raise ValueError(
            f"y1 has {plural(n_items, 'item')} but y2 has {len(y2):,}. Give both "
            "the same items, with None for a missing rating."
        )
    if not n_items:
        raise no_items("y1")
    index = None
    if type(y1) is type(y2) is list or (
        type(y1) is type(y2) is np.ndarray and y1.dtype.kind != "f"
    ):
        sources = [factorize(y1, "y1"), factorize(y2, "y2")]
    elif isinstance(y1, Mapping):
        raise ValueError(
            "y1 is a mapping of single labels. Pass the labels as a list, or both "
            "raters as one table, {rater: {item: label}}."
        )
    else:
        index = check_same_order(index_of(y1), index_of(y2), "y2")
        sources = factorize_together([y1, y2], n_items, "y1 or y2")
    codes, scale, complete = encode_compactly(sources, "y1 with y2", use.listed_gaps)
    grid = Grid(codes if len(codes) == 2 else codes[0], complete)
    items = None if index is None else Ids(index, keyed=False)
    return Ratings(grid, scale, PAIR, items=items, layout=Layout.RATERS)


def read_table(data: Raw, use: ScaleUse, name: str) -> Ratings:
    """Encode an items x raters table."""
    data = native(data)
    if isinstance(data, HoldsRatings):
        ratings = data._encoded()
        if use.missing_values:
            ratings = _without_missing_values(ratings, use)
    elif is_lazy(data):
        ratings = count_wide(data, use, name)
    elif (n_dimensions := dimensions(data)) == 2:
        ratings = encode_table(split_table(data, name), use, name)
    elif n_dimensions == 1 and not len(data):
        raise no_items(name)
    else:
        rows = list(data.values()) if isinstance(data, Mapping) else data
        records = isinstance(rows, list) and isinstance(rows[0], Mapping)
        raise ValueError(
            f"{name} must be a table of items x raters, but got {shown(data)}. "
            + (
                "Use RaterMatrix.from_long for records, or make a dataframe of it."
                if records
                else "Pass one column per rater, or a label array for each of two."
            )
        )
    if not ratings.n_rows:
        raise no_items(name)
    return ratings


def read_panel(
    data: Raw, use: ScaleUse, name: str, rows_are_sets: bool = False
) -> Ratings:
    """Encode a table, or a label array as a panel of one."""
    data = native(data)
    if rows_are_sets and (sets := rows_as_sets(data, name)):
        return encode_table(RaterColumns([sets], [name], index_of(data)), use, name)
    single = dimensions(data) == 1 and not isinstance(data, Mapping)
    return read_table({name: data} if single else data, use, name)


def _without_missing_values(ratings: Ratings, use: ScaleUse) -> Ratings:
    (source,) = without_missing_values([Factors.of_scale(ratings.scale)], use)
    (new_codes,), scale = encode([source], "data", ratings.scale.listed_gaps)
    return ratings.recode(new_codes, scale._replace(distinct=ratings.scale.distinct))
