"""Columns that are tied to each other: by a fixed sum, or as a total or a mean."""

import math

import numpy as np

from sk_agreement._common import shown, warn
from sk_agreement._data.ratings import Ratings
from sk_agreement._types import Array

# Fewer items than this show a pattern by chance too often to judge by.
ENOUGH_ITEMS = 10
# A coincidence has to be this unlikely in valid data before it raises an error.
ODDS_FOR_AN_ERROR = 1000
# Rounded shares add up to within this part of a column's range.
_ROUNDED_SUM = 0.05


def may_have_tied_columns(glance: Array, span: float) -> bool:
    """Whether the first rows (raters x rows) leave `check_sums` anything to find."""
    rows = glance.T.tolist()
    given = [[x for x in row if x == x] for row in rows]
    sums = list(map(sum, given))
    if max(sums) - min(sums) <= _ROUNDED_SUM * span:
        return True
    # A total is half of its row's sum, and a mean is the mean of its whole row.
    suspects, near = list(range(len(glance))), _ROUNDED_SUM * span / 10
    is_split = False
    for row, own, total in zip(rows, given, sums, strict=True):
        if len(set(own)) > 1:
            half, mean, is_split = total / 2, total / len(own), True
            suspects = [
                at
                for at in suspects
                if abs(row[at] - half) <= near or abs(row[at] - mean) <= near
            ]
            if not suspects:
                return False
    return is_split and len(glance) > 2


def check_sums(table: Array, ratings: Ratings, name: str) -> None:
    """Ratings have no fixed sum, and no rater gives the others' total or mean."""
    rated = ~np.isnan(table).all(axis=0)
    table, counts = table[:, rated], ratings.counts[rated]
    if counts.sum() < ENOUGH_ITEMS or np.count_nonzero(ratings.label_totals()) < 2:
        return
    filled = np.nan_to_num(table)
    spread, whole = np.ptp(filled, axis=1).max(), not (filled % 1).any()
    # Unanimous rows of one label share a sum too, so most rows have to be split.
    split = 2 * counts @ (np.ptp(filled, axis=0) > 0) > counts.sum()
    if spread and split and np.ptp(filled.sum(axis=0)) <= _ROUNDED_SUM * spread:
        message = _fixed_sum(filled, whole, name)
        if len(table) > 2 or not whole:
            raise ValueError(message)
        warn(f"{message} Two raters who always disagree look the same.")
    elif (
        len(table) > 2 and (column := _summary_among(table, counts, spread)) is not None
    ):
        warn(
            f"Column {shown((ratings.raters or ())[column])} of {name} is the total or "
            "the mean of the others, but counts as a rater. Drop it."
        )


def _range_in_rows(table: Array) -> Array:
    return np.asarray(np.fmax.reduce(table) - np.fmin.reduce(table))


def _summary_among(table: Array, counts: Array, spread: float) -> int | None:
    """The column, if any, that is in every row the total or the mean of the others."""
    sums, n_others = np.nansum(table, axis=0), (table == table).sum(axis=0) - 1
    # Precise raters are all near their mean, but not beside their own differences.
    tolerance = _ROUNDED_SUM * min(spread / 10, _range_in_rows(table).max() / 2)
    for divisor in (1, np.maximum(n_others, 1)):
        off = np.abs((sums - table) / divisor - table).max(axis=1)
        for column in np.flatnonzero(off <= tolerance).tolist():
            differ = _range_in_rows(np.delete(table, column, axis=0)) > 0
            if counts @ differ >= ENOUGH_ITEMS:
                return int(column)
    return None


def refuse_rankings_in_rows(ratings: Ratings, name: str) -> None:
    """Each row holds every label once, in a table too short for `check_sums`."""
    codes, size = ratings.codes.grid().matrix, ratings.scale.size

    def are_rankings(lists: Array) -> bool:
        return lists.shape[1] == size and bool(
            (np.sort(lists) == np.arange(size)).all()
        )

    log_odds = ratings.n_rows * (size * math.log(size) - math.lgamma(size + 1))
    is_no_accident = ratings.n_rows > 1 and log_odds > math.log(ODDS_FOR_AN_ERROR)
    if is_no_accident and are_rankings(codes.T) and not are_rankings(codes):
        raise ValueError(_fixed_sum(ratings.scale.labels[codes], True, name))


def _fixed_sum(table: Array, whole: bool, name: str) -> str:
    total = table[:, 0].sum()
    if not whole:
        cause = (
            "It looks like probabilities: pass the predicted labels or, for shares "
            "of votes, their counts to RaterMatrix.from_counts."
        )
    elif table.max() == total == 1:
        cause = "It looks like a one-hot indicator matrix: pass .argmax(axis=1)."
    else:
        cause = (
            "For the votes that each label got, use RaterMatrix.from_counts; for a "
            "ranking in each row, transpose the table."
        )
    return (
        f"Every row of {name} adds up to {total:.3g}, which ratings do not. {cause} If "
        "they are ratings, list the scale in labels=[...]."
    )
