"""Ratings or predictions that have left the scale that the others are on."""

from collections.abc import Sequence

import numpy as np

from sk_agreement._common import listed, plural, warn
from sk_agreement._data.labels import as_label
from sk_agreement._data.ratings import Ratings
from sk_agreement._input.checks.tied_columns import ENOUGH_ITEMS

# A run of this many consecutive numbers may be a scale of grades.
_FEWEST_GRADES, _MOST_GRADES = 4, 11
# Slips are one rating, or in a large table at most this share of them.
_SHARE_OF_SLIPS = 1 / 1000
# A scale ends in a grade that is given this many times as often as the slips beyond
# it. The tail of a count thins out instead.
_IN_USE = 5
# A prediction is in other units if most of it is this many times the highest rating.
_OTHER_UNITS = 3


def warn_of_stray_grades(ratings: Ratings) -> None:
    """A slip more than doubles a run of grades, on a scale that nobody declared."""
    labels = ratings.scale.labels
    lowest = labels[: _MOST_GRADES + 1].tolist()
    n_grades = sum(x == lowest[0] + at for at, x in enumerate(lowest))
    if not _FEWEST_GRADES <= n_grades <= min(_MOST_GRADES, len(labels) - 1):
        return
    low, top = lowest[0], lowest[n_grades - 1]
    if labels[-1] - top <= top - low:
        return
    totals = ratings.label_totals(ratings.frequency)
    n_slips = totals[n_grades:].sum()
    are_few = n_slips <= max(1, _SHARE_OF_SLIPS * totals.sum())
    if are_few and totals[n_grades - 1] >= _IN_USE * n_slips:
        strays = listed([as_label(x, "") for x in labels[n_grades:].tolist()])
        warn(
            f"The ratings run from {low:g} to {top:g}, but for "
            f"{plural(n_slips, 'rating')} of {strays}. That stretches the scale, on "
            "which this score depends. Correct any slip, or list the whole scale in "
            "labels=[...]."
        )


def warn_of_other_scales(ratings: Ratings, names: Sequence[str]) -> None:
    """A prediction that is mostly far above the ratings, or a share beside grades."""
    scale, counts = ratings.scale, ratings.counts
    if scale.kind != "number" or scale.model_only is None:
        return
    rated = scale.labels[~scale.model_only]
    if len(rated) < 3 or ratings.n_items < ENOUGH_ITEMS:
        return
    low, high = rated.min(), rated.max()
    if low < 0:  # Without a zero to count from, a ratio says nothing of the units.
        return
    if not (_OTHER_UNITS * high < scale.labels[-1] or scale.labels[0] < 1 <= low):
        return
    for name, codes in zip(names, ratings.predictions, strict=True):
        answered = codes >= 0
        own = scale.labels[codes[answered]]
        if not len(own) or own.min() == own.max():
            continue
        far_above = np.average(own > _OTHER_UNITS * high, weights=counts[answered])
        if far_above > 1 / 2 or own.max() <= 1 <= low:
            warn(
                f"{name} runs from {own.min():g} to {own.max():g}, mostly outside the "
                f"ratings' range ({low:g} to {high:g}), but the metric compares "
                "values. Put it on their scale, or use 'spearman' or 'pearson'."
            )
