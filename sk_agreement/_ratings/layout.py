"""Catch tables that hold something other than one column per rater."""

import re
from collections.abc import Sequence
from itertools import permutations
from typing import Any

import numpy as np

from sk_agreement._common import Array, listed, shown
from sk_agreement._ratings.containers import Table
from sk_agreement._ratings.factorize import Factors
from sk_agreement._ratings.indexing import widened
from sk_agreement._ratings.scale import Scale

_ID = r"([ _]?(id|idx|no|number|name))?"
_ITEM_NAME = re.compile(
    rf"(item|subject|unit|task|sample|example|doc|document|case|patient|row){_ID}"
    r"|(.*[ _])?(id|uuid)|index|idx|unnamed: 0|"
)
_RATER_NAME = re.compile(rf"(rater|annotator|worker|coder|judge|observer|model){_ID}")
_RATING_NAMES = {"rating", "label", "score", "value", "answer", "response", "grade"}
_COUNT_NAMES = ("count", "frequency")
_ENOUGH_ROWS = 10
_MOST_LONG_COLUMNS = 6


def _plain(column: Any) -> str | None:
    return column.strip("\ufeff ").lower() if isinstance(column, str) else None


def looks_like_id(column: Any) -> bool:
    """Whether a column's name suggests item ids."""
    text = _plain(column)
    return text is not None and bool(_ITEM_NAME.fullmatch(text))


def check_column_names(names: Sequence[Any], name: str) -> list[Any]:
    """Refuse the headers of a long or counted table; return those that suggest ids."""
    texts = [_plain(column) or "" for column in names]
    items = [column for column in names if looks_like_id(column)]
    if items and any(map(_RATER_NAME.fullmatch, texts)) and _RATING_NAMES & set(texts):
        raise _long_table(name, names)
    if len(names) > 2 and texts[-1] in _COUNT_NAMES:
        raise ValueError(
            f"{name} has a column {shown(names[-1])}, which looks like counts of "
            "items, not a rater. Use RaterMatrix(..., frequency=...) or "
            "OnlineAgreement.from_dataframe, or rename the column."
        )
    return items


def check_layout(table: Table, labels: Scale | None, name: str) -> None:
    """Raise if a wide table is really a long one, or still has its id column."""
    width = len(table.raters)
    if width < 2:
        return
    n_rows = table.blocks[0].codes.shape[-1]
    named_ids = []
    if not isinstance(table.raters, range):
        named_ids = check_column_names(table.raters, name)
    # Ids bring many values, so ordinary tables leave here without a pass over them.
    most_values = max(len(block.values) for block in table.blocks)
    may_be_long = 3 <= width <= _MOST_LONG_COLUMNS and most_values**2 >= n_rows >= 6
    if not (may_be_long or most_values >= n_rows > 1):
        return
    columns = table.columns()
    if may_be_long and _is_long(columns):
        raise _long_table(name, table.raters)
    for at, rater in enumerate(table.raters):
        column, named = columns[at], rater in named_ids
        # An unnamed id column is looked for at either end of the table.
        if not (named or at in (0, width - 1)) or not _all_distinct(column):
            continue
        values = column.values[column.codes]
        if labels is not None and (labels.codes_of(values) >= 0).all():
            continue
        if named or _is_id(values, columns[:at] + columns[at + 1 :]):
            raise id_column(name, rater, f"its values ({listed(values, 3)}) all differ")


def id_column(name: str, column: Any, reason: str) -> ValueError:
    return ValueError(
        f"Column {shown(column)} of {name} looks like an item id, not a rater: "
        f"{reason}. Drop it or make it the index. If it is a rater, rename it and "
        "list its values in labels=[...]."
    )


def _long_table(name: str, columns: Sequence[Any]) -> ValueError:
    return ValueError(
        f"{name} looks like a long table, with a row per rating (columns "
        f"{listed(columns)}), but one column per rater is expected. Use "
        "RaterMatrix.from_long(data, item=..., rater=..., rating=...)."
    )


def _is_fractional(column: Factors) -> bool:
    return any(
        isinstance(x, float) and x % 1 > 0
        for x in column.values[column.codes[:8][column.codes[:8] >= 0]].tolist()
    )


def _all_distinct(column: Factors) -> bool:
    if len(column.values) < len(column.codes) or _is_fractional(column):
        return False
    counts = np.bincount(column.codes + 1)
    return bool(counts[0] == 0 and counts.max() == 1)


def _used(column: Factors) -> Array:
    counts = np.bincount(column.codes + 1, minlength=len(column.values) + 1)
    return column.values[counts[1:] > 0]


def _is_id(values: Array, others: Sequence[Factors]) -> bool:
    """Whether distinct values have too little to do with the others to be ratings."""
    own = values.tolist()
    if len(own) < _ENOUGH_ROWS and not isinstance(own[0], str):
        return False
    theirs = {x for other in others for x in _used(other).tolist() if x is not None}
    if sum(value in theirs for value in own) > len(own) / 2:
        return False
    numbers = [x for x in theirs if isinstance(x, int | float) and x == x]
    if isinstance(own[0], str):
        return bool(numbers) or (len(own) >= 6 and len(theirs) <= len(own) / 2)
    if not all(isinstance(value, int | float) for value in own):
        return len(own) >= _ENOUGH_ROWS and len(theirs) <= len(own) / 2
    if not numbers:
        return bool(theirs)
    low, high = min(numbers), max(numbers)
    if len(theirs) <= len(own) / 2:
        return sum(not low <= value <= high for value in own) >= len(own) / 2
    # Beside measurements, only a row number unrelated to them gives itself away.
    counting = len(others) > 1 and own == list(
        range(int(own[0]), int(own[-1]) + 1)[: len(own)]
    )
    return counting and not any(map(_has_trend, others))


def _has_trend(column: Factors) -> bool:
    values = [
        (at, value)
        for at, value in enumerate(column.values[column.codes].tolist())
        if column.codes[at] >= 0 and isinstance(value, int | float) and value == value
    ]
    if len({value for _, value in values}) < 2:
        return False
    return bool(abs(np.corrcoef(np.array(values, dtype=float).T)[0, 1]) > 0.5)


def _is_long(columns: Sequence[Factors]) -> bool:
    """Whether two columns repeat like item and rater ids, but never together."""
    n_rows = len(columns[0].codes)
    keys = [c for c in columns if not _is_fractional(c) and c.codes.min() >= 0]
    used = [_used(column) for column in keys]
    for item, rater in permutations(range(len(keys)), 2):
        n_items, n_raters = len(used[item]), len(used[rater])
        repeats = max(n_items, n_raters) <= n_rows / 2 and n_items >= n_raters
        if not repeats or n_items * n_raters < n_rows:
            continue
        if isinstance(used[rater][0], str):
            # Names of raters appear in no other column.
            names = set(used[rater].tolist())
            unlike = sum(not names.isdisjoint(u.tolist()) for u in used) == 1
        else:
            dense = n_items * n_raters <= 2 * n_rows and n_rows >= 24
            unlike = dense and all(
                n_items >= 2 * len(u) for u in used if u is not used[item]
            )
        if unlike:
            pairs = (
                widened(keys[item].codes) * len(keys[rater].values) + keys[rater].codes
            )
            if len(np.unique(pairs)) >= 0.99 * n_rows:
                return True
    return False
