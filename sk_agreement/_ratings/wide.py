"""Encode a table that has one column per rater."""

import numpy as np

from sk_agreement._ratings.codes import Grid
from sk_agreement._ratings.containers import Table
from sk_agreement._ratings.ids import Ids
from sk_agreement._ratings.layout import check_layout
from sk_agreement._ratings.ratings import Ratings
from sk_agreement._ratings.scale import Scale, encode_compactly


def encode_table(
    table: Table, labels: Scale | None, name: str, merged: bool = False
) -> Ratings:
    """Put the columns on one scale; `merged` rows are patterns, not items."""
    if not table.raters:
        raise ValueError(f"{name} has no raters. Pass one column for each.")
    check_layout(table, labels, name, merged)
    codes, scale, complete = encode_compactly(
        table.blocks, name, labels.blanks if labels else ()
    )
    grid = Grid(codes if len(codes) > 1 else np.atleast_2d(codes[0]), complete)
    items = None if table.index is None else Ids(table.index, keyed=False)
    return Ratings(grid, scale, table.raters, items=items)
