"""Catch tables that hold something other than one column per rater."""

import re
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.indexing import lookup, widened
from sk_agreement._data.labels import is_missing
from sk_agreement._data.scale import Scale
from sk_agreement._input.factorize import Factors, RaterColumns
from sk_agreement._types import Array, Id, Raw

_ID = r"([ _]?(id|idx|no|number|name))"
_THING = "item|subject|unit|task|sample|example|doc|document|case|patient|row"
_ID_NAME = re.compile(rf"({_THING}){_ID}|item|(.*[ _])?(id|uuid)|index|idx|unnamed: 0")
_ITEM_NAME = re.compile(rf"{_ID_NAME.pattern}|{_THING}|")
_RATER_NAME = re.compile(
    rf"(rater|annotator|worker|coder|judge|observer|model)s?{_ID}?"
)
_RATING_NAME = re.compile("(rating|label|score|value|answer|response|grade)s?")
_COUNT_NAMES = ("count", "frequency")
_ENOUGH_ROWS = 10
_MOST_LONG_COLUMNS = 6
# Repeats and blank rows leave an id column with at least this share of distinct values.
_MOSTLY = 0.75


def _matches(pattern: re.Pattern[str], column: Id) -> bool:
    plain = isinstance(column, str) and column.strip("\ufeff ").lower()
    return plain is not False and bool(pattern.fullmatch(str(plain)))


def is_id_name(column: Id) -> bool:
    """Whether a column's name says that it holds ids."""
    return _matches(_ID_NAME, column)


def looks_like_id(column: Id) -> bool:
    """Whether a column's name could be that of item ids, such as "patient"."""
    return _matches(_ITEM_NAME, column)


def _has_long_names(names: Sequence[Id]) -> bool:
    patterns = _RATER_NAME, _RATING_NAME
    return all(any(_matches(pattern, name) for name in names) for pattern in patterns)


def check_column_names(names: Sequence[Id], name: str) -> list[Raw]:
    """Refuse the headers of a long or counted table; return those that suggest ids."""
    items = list(filter(looks_like_id, names))
    if items and _has_long_names(names):
        raise _long_table(name, names)
    if len(names) > 2 and str(names[-1]).lower() in _COUNT_NAMES:
        raise ValueError(
            f"{name} has a column {shown(names[-1])}, which looks like counts of "
            "items, not a rater. Use RaterMatrix(..., frequency=...) or "
            "OnlineAgreement.from_dataframe, or rename the column."
        )
    return items


def check_layout(
    table: RaterColumns, labels: Scale | None, name: str, merged: bool
) -> None:
    """Raise if a wide table is really a long one, or still has its id column.

    Rows that were `merged` into patterns say nothing by being distinct.
    """
    width = len(table.raters)
    if width < 2:
        return
    n_rows = table.blocks[0].codes.shape[-1]
    has_names = not isinstance(table.raters, range)
    named_ids = check_column_names(table.raters, name) if has_names else []
    # Ids bring many values, so ordinary tables leave here without a pass over them.
    most_values = 0 if merged else max([len(block.values) for block in table.blocks])
    may_be_long = 3 <= width <= _MOST_LONG_COLUMNS and most_values**2 >= n_rows >= 6
    may_have_ids = most_values >= _MOSTLY * n_rows > 1
    if not (may_be_long or may_have_ids or named_ids):
        return
    columns = table.columns()
    if may_be_long and _is_long(columns, _has_long_names(table.raters)):
        raise _long_table(name, table.raters)
    for at, rater in enumerate(table.raters):
        # An unnamed id column is looked for at either end of the table.
        suspect = rater in named_ids or (may_have_ids and at in (0, width - 1))
        if not suspect or _is_fractional(columns[at]):
            continue
        own = _used(columns[at])
        if not len(own) or (labels is not None and (labels.codes_of(own) >= 0).all()):
            continue
        all_differ = not merged and len(own) >= max(_MOSTLY * n_rows, 2)
        column, others = columns[at], columns[:at] + columns[at + 1 :]
        if rater in named_ids:
            is_id = _is_named_id(column, others, all_differ and is_id_name(rater))
        else:
            is_id = all_differ and _is_unnamed_id(column, others)
        if is_id:
            reason = f"its values ({listed(own, 3)}) are unlike the other columns'"
            raise id_column(name, rater, reason)


def id_column(name: str, column: Id, reason: str) -> ValueError:
    return ValueError(
        f"Column {shown(column)} of {name} looks like an item id, not a rater: "
        f"{reason}. Drop it or make it the index. If it is a rater, rename it and "
        "list its values in labels=[...]."
    )


def _long_table(name: str, columns: Sequence[Id]) -> ValueError:
    return ValueError(
        f"{name} looks like a long table, with a row per rating (columns "
        f"{listed(columns)}), but one column per rater is expected. Use "
        "RaterMatrix.from_long(data, item=..., rater=..., rating=...)."
    )


def _is_fractional(column: Factors) -> bool:
    first = column.codes[:8]
    values = column.values[first[first >= 0]].tolist()
    return any(isinstance(x, float) and x % 1 > 0 for x in values)


def _used(column: Factors) -> Array:
    counts = np.bincount(column.codes + 1, minlength=len(column.values) + 1)
    used = column.values[counts[1:] > 0]
    if used.dtype != object:
        return used
    return used[[not is_missing(value) for value in used.tolist()]]


def _numbers(column: Factors) -> Array | None:
    """The column as floats with NaN, unless it holds something else."""
    if column.values.dtype != object:
        return lookup(column.values.astype(float), column.codes, np.nan)
    values = [np.nan if is_missing(x) else x for x in column.values.tolist()]
    if not all(isinstance(x, int | float) for x in values):
        return None
    return lookup(np.array(values, dtype=float), column.codes, np.nan)


def _shared(column: Factors, others: Sequence[Factors]) -> tuple[float, set[Raw]]:
    """The share of a column's values that others have too, and all their values."""
    theirs = {x for other in others for x in _used(other).tolist()}
    spelled = theirs | set(map(str, theirs))
    own = _used(column).tolist()
    return sum(value in spelled for value in own) / len(own), theirs


def _is_counter(numbers: Array) -> bool:
    steps = np.diff(numbers[~np.isnan(numbers)])
    return len(steps) > 0 and bool(np.mean(steps == 1) >= _MOSTLY)


def _tracks_another(numbers: Array, others: Sequence[Factors]) -> bool:
    """Whether numbers rise and fall with another column, as ratings do."""
    for theirs in map(_numbers, others):
        if theirs is not None:
            both = np.array([numbers, theirs])[:, ~np.isnan(numbers + theirs)]
            varied = both.size and np.ptp(both, axis=1).all()
            if varied and abs(np.corrcoef(both)[0, 1]) > 0.5:
                return True
    return False


def _is_named_id(column: Factors, others: Sequence[Factors], plainly: bool) -> bool:
    """Whether a column whose name suggests ids, of items or clusters, bears it out."""
    share, _ = _shared(column, others)
    numbers = _numbers(column)
    if numbers is None:
        return share < 0.5
    if _is_counter(numbers):
        return plainly or share < 0.5
    return share < 0.5 and (plainly or not _tracks_another(numbers, others))


def _is_unnamed_id(column: Factors, others: Sequence[Factors]) -> bool:
    """Whether distinct values have too little to do with the others to be ratings."""
    n_values, numbers = len(_used(column)), _numbers(column)
    as_fine = any(len(_used(other)) > n_values / 2 for other in others)
    if as_fine and numbers is not None and not _is_counter(numbers):
        return False
    share, theirs = _shared(column, others)
    their_numbers = [x for x in theirs if isinstance(x, int | float)]
    coarse = 0 < len(theirs) <= n_values / 2
    if numbers is None:
        return not share and (bool(their_numbers) or (coarse and n_values >= 6))
    if n_values < _ENOUGH_ROWS or share > 0.5:
        return False
    if not their_numbers:
        return bool(theirs)
    if _is_counter(numbers):
        # Beside measurements, only a row number unrelated to them gives itself away.
        return coarse or (len(others) > 1 and not _tracks_another(numbers, others))
    far_beyond = np.nanmedian(numbers) > 2 * max(map(abs, their_numbers))
    return coarse and bool(far_beyond) and not _tracks_another(numbers, others)


def _is_long(columns: Sequence[Factors], named_so: bool) -> bool:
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
            rest = (u for u in used if u is not used[item])
            unlike = dense and all(n_items >= 2 * len(u) for u in rest)
        if unlike or (named_so and n_rows >= 12):
            pairs = widened(keys[item].codes) * len(keys[rater].values)
            if len(np.unique(pairs + keys[rater].codes)) >= 0.99 * n_rows:
                return True
    return False
