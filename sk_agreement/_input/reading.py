"""Read the three call shapes: two label arrays, a table, a table and labels."""

from collections.abc import Mapping, Sequence

import numpy as np

from sk_agreement._common import plural, shown
from sk_agreement._data.codes import Grid
from sk_agreement._data.ids import Ids, index_of
from sk_agreement._data.ratings import HoldsRatings, Ratings
from sk_agreement._data.scale import Scale
from sk_agreement._input.alignment import remember_index
from sk_agreement._input.encoding import encode, encode_compactly
from sk_agreement._input.factorize import Factors, factorize
from sk_agreement._input.indexes import check_same_order
from sk_agreement._input.item_data import read_labels
from sk_agreement._input.lazy import count_wide
from sk_agreement._input.shapes import dimensions, is_lazy, native
from sk_agreement._input.wide import encode_table, factorize_columns, split_table
from sk_agreement._types import Raw

_PAIR = ("y1", "y2")


def read_ratings(y1: Raw, y2: Raw, labels: Scale | None, name: str = "y1") -> Ratings:
    """Encode any call shape. The scale is not final yet."""
    if type(y1) is type(y2) is np.ndarray and y1.ndim == y2.ndim == 1:
        return _read_pair(y1, y2, labels)
    if y2 is None:
        ratings = read_table(y1, labels, name)
        if ratings.raters is not None and len(ratings.raters) < 2:
            raise ValueError(
                f"{name} has {plural(len(ratings.raters), 'rater')}, but agreement "
                "needs at least two. Pass one column per rater, or two label arrays."
            )
        return ratings
    y1, y2 = native(y1), native(y2)
    if dimensions(y1) == dimensions(y2) == 1 and not isinstance(y2, Mapping):
        return _read_pair(y1, y2, labels)
    panel = read_panel(y1, labels, name)
    ratings = with_predictions(panel, [read_labels(y2, panel, "y2")], labels, "y2")
    return pair_if_single(remember_index(ratings, y2))


def pair_if_single(ratings: Ratings) -> Ratings:
    """A panel of one and a prediction are just two raters."""
    if ratings.raters is None or len(ratings.raters) > 1:
        return ratings
    grid = ratings.codes.grid()
    (prediction,) = ratings.predictions
    complete = grid.complete and prediction.min(initial=0) >= 0
    return ratings._replace(
        codes=Grid((grid.columns[0], prediction), complete),
        predictions=(),
        raters=(*ratings.raters, "y2"),
    )


def read_table(data: Raw, labels: Scale | None, name: str) -> Ratings:
    """Encode an items x raters table."""
    data = native(data)
    if isinstance(data, HoldsRatings):
        ratings = data._encoded()
    elif is_lazy(data):
        ratings = count_wide(data, labels, name)
    elif (n_dimensions := dimensions(data)) == 2:
        ratings = encode_table(split_table(data, name), labels, name)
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


def read_panel(data: Raw, labels: Scale | None, name: str) -> Ratings:
    """Encode a table, or a label array as a panel of one."""
    data = native(data)
    single = dimensions(data) == 1 and not isinstance(data, Mapping)
    return read_table({name: data} if single else data, labels, name)


def with_predictions(
    panel: Ratings, predictions: Sequence[Factors], labels: Scale | None, name: str
) -> Ratings:
    """Put a panel and predictions on one scale."""
    scale = panel.scale
    own = Factors.of_scale(scale)
    if scale.is_open and scale.labels.dtype != object:
        own = own._replace(codes=panel.label_totals().nonzero()[0])
    blanks = {*scale.blanks, *(labels.blanks if labels else ())}
    (moved, *codes), merged = encode([own, *predictions], name, blanks)
    new_codes = np.zeros(scale.size, dtype=np.intp)
    new_codes[own.codes] = moved
    checked = scale.checked and merged.size == scale.size
    panel = panel.recode(new_codes, merged._replace(checked=checked))
    return panel._replace(predictions=tuple(codes))


def _read_pair(y1: Raw, y2: Raw, labels: Scale | None) -> Ratings:
    if len(y1) != len(y2):
        raise ValueError(
            f"y1 has {plural(len(y1), 'item')} but y2 has {len(y2):,}. Give both "
            "the same items, with None for a missing rating."
        )
    if not len(y1):
        raise no_items("y1")
    index = None
    if type(y1) is type(y2) is np.ndarray and y1.dtype.kind != "f":
        sources = [factorize(y1, "y1"), factorize(y2, "y2")]
    elif isinstance(y1, Mapping):
        raise ValueError(
            "y1 is a mapping of single labels. Pass the labels as a list, or use "
            "RaterMatrix.from_long for ratings keyed by item."
        )
    else:
        index = check_same_order(index_of(y1), index_of(y2), "y2")
        sources = factorize_columns([("y1", y1), ("y2", y2)], "y1 or y2")
    codes, scale, complete = encode_compactly(
        sources, "y1 with y2", labels.blanks if labels else ()
    )
    grid = Grid(codes if len(codes) == 2 else codes[0], complete)
    items = None if index is None else Ids(index, keyed=False)
    return Ratings(grid, scale, _PAIR, items=items)


def no_items(name: str) -> ValueError:
    return ValueError(f"{name} has no items. Pass the ratings of at least one.")
