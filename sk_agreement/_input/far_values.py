"""Numbers so far from the rest that they are no ratings: codes for gaps, and slips."""

import numpy as np

from sk_agreement._common import listed, warn
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import ScaleUse
from sk_agreement._types import Array

_NINES = frozenset(sign * (10**n - 1) for sign in (1, -1) for n in range(2, 10))
# An all-nines value is a code once it lies twice the others' range beyond them.
_FAR_FOR_A_CODE = 2
# Any other value has to lie this many ranges out. The largest of 30 log-normal values
# does so in 1% of samples, and normal ones never.
_FAR = 4
# Far values are a minority, yet hold enough of the variance to move a score.
_MINORITY, _DECISIVE = 1 / 5, 1 / 10
# They have to stand out from at least three other labels, so from a range of two.
_FEWEST_OTHERS = 3


def check_far_values(ratings: Ratings, use: ScaleUse) -> None:
    """For numbers on a scale that nobody declared."""
    labels = ratings.scale.labels
    if len(labels) < _FEWEST_OTHERS:
        return
    if not ratings.scale.is_open:
        labels = np.sort(labels[ratings.label_totals() > 0])
    if len(labels) < _FEWEST_OTHERS:
        return
    _refuse_codes(labels, use)
    if use.distances:
        _warn_of_outliers(labels, ratings)


def _refuse_codes(labels: Array, use: ScaleUse) -> None:
    start, stop = 0, len(labels)
    while start < stop and labels[start] in _NINES:
        start += 1
    while stop > start and labels[stop - 1] in _NINES:
        stop -= 1
    if not 2 <= stop - start < len(labels):
        return
    low, high = labels[[start, stop - 1]].tolist()
    reach = _FAR_FOR_A_CODE * (high - low)
    codes = [
        x
        for x in labels[:start].tolist() + labels[stop:].tolist()
        if x < 0 <= low
        or (not low - reach <= x <= high + reach and abs(x) > 2 * max(-low, high))
    ]
    if codes:
        raise ValueError(
            f"The ratings hold {listed(codes)}, far from the others ({low:g} to "
            f"{high:g}), and {use.order} would take that code for a rating. Use "
            f"RaterMatrix(..., missing_values=[{listed(codes)}]), or None in its "
            "place. If it is a rating, list the scale in labels=[...]."
        )


def _warn_of_outliers(labels: Array, ratings: Ratings) -> None:
    span = labels[-1] - labels[0]
    if labels.dtype.kind != "f" and span <= (_FAR + 1) * (_FEWEST_OTHERS - 1):
        return
    steps = labels[1:] - labels[:-1]
    cut = int(steps.argmax()) + 1
    below, above = slice(cut), slice(cut, None)
    for near, far in ((below, above), (above, below)):
        others = labels[near]
        apart = steps[cut - 1] > _FAR * (others[-1] - others[0])
        if apart and len(others) >= _FEWEST_OTHERS and _decide(ratings, labels[far]):
            warn(
                f"The ratings hold {listed(labels[far], 3)}, so far from the others "
                f"({others[0]:g} to {others[-1]:g}) that it decides the score. Drop a "
                "row of totals; for a slip or a code, use RaterMatrix(..., "
                "missing_values=[...]). If it is a rating, list the scale in "
                "labels=[...]."
            )


def _decide(ratings: Ratings, far_labels: Array) -> bool:
    labels, totals = ratings.scale.labels, ratings.label_totals(ratings.frequency)
    far = (far_labels[0] <= labels) & (labels <= far_labels[-1])
    values = np.asarray(labels - labels[0], dtype=float)
    values /= np.abs(values).max()
    squares = totals * (values - np.average(values, weights=totals)) ** 2
    few = totals[far].sum() <= _MINORITY * totals.sum()
    return bool(few and squares[far].sum() >= _DECISIVE * squares.sum())


def may_hold_far_values(values: Array, glance: Array) -> bool:
    """Whether unsorted `values` need the rules above. False only if they surely pass.

    A gap of `_FAR` ranges beside the others would leave the middle of the span empty.
    """
    low, high = float(values.min()), float(values.max())
    if low in _NINES or high in _NINES:
        return True
    margin = (high - low) / (_FAR + 1)
    return not any(
        ((low + margin < part) & (part < high - margin)).any()
        for part in (glance, values)
    )
