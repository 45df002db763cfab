"""Decide the scale that ratings are scored on, and what to do with the rest."""

import numpy as np

from sk_agreement._common import listed, plural, warn
from sk_agreement._data.labels import common_kind
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Scale
from sk_agreement._input.encoding import refuse_strays
from sk_agreement._input.spelling import doubts_about
from sk_agreement._types import Array


def on_final_scale(
    ratings: Ratings, labels: Scale | None = None, categories: bool = False
) -> Ratings:
    """Fix the scale for scoring: `labels` if given, else without unused labels.

    Where the task needs `categories`, fractions that nobody declared raise.
    """
    scale = ratings.scale
    if labels is not None:
        return _select(ratings, labels, categories)
    if scale.is_open:
        ratings = _without_unused(ratings)
        scale = ratings.scale
    if categories and not scale.is_fixed:
        _refuse_fractions(scale.labels, scale.kind)
    if scale.kind == "text" and not scale.checked:
        if doubts := doubts_about(scale.labels.tolist()):
            warn(doubts)
        ratings = ratings._replace(scale=scale._replace(checked=True))
    return ratings


def on_declared_scale(ratings: Ratings, labels: Scale, name: str) -> Ratings:
    """Move ratings to a scale that must hold every one of them."""
    new_codes, strays, _ = _strays(ratings._replace(frequency=None), labels)
    refuse_strays(strays.tolist(), labels.labels, name)
    return ratings.recode(new_codes, labels)


def _without_unused(ratings: Ratings) -> Ratings:
    totals = ratings.label_totals()
    if np.count_nonzero(totals) == len(totals):
        return ratings
    used = totals > 0
    scale = ratings.scale._replace(labels=ratings.scale.labels[used])
    return ratings.recode(np.maximum(used.cumsum() - 1, 0), scale)


def _strays(ratings: Ratings, labels: Scale) -> tuple[Array, Array, Array]:
    """New codes, the labels in use that have none, and how often each was given."""
    totals = ratings.label_totals(ratings.frequency)
    used = totals.nonzero()[0]
    seen = ratings.scale.labels[used]
    if ratings.scale.kind == "set" != labels.kind:
        raise ValueError(
            f"labels lists {listed(labels.labels, 3)}, but each rating is a set. Leave "
            "labels out, or list the whole sets."
        )
    common_kind(
        seen[:1].tolist() + labels.labels[:1].tolist(), "labels, with the ratings,"
    )
    new_codes = np.zeros(ratings.scale.size, dtype=np.intp)
    new_codes[used] = labels.codes_of(seen)
    stray = new_codes < 0
    return new_codes, ratings.scale.labels[stray], totals[stray]


def _select(ratings: Ratings, labels: Scale, categories: bool) -> Ratings:
    new_codes, strays, totals = _strays(ratings, labels)
    if len(strays):
        if categories and not ratings.scale.is_fixed:
            _refuse_fractions(strays, labels.kind)
        warn(
            f"Left out {plural(totals.sum(), 'rating')} outside labels: "
            f"{listed(strays)}. Add them to labels to count them."
        )
    return ratings.recode(new_codes, labels)


def _refuse_fractions(labels: Array, kind: str) -> None:
    if kind != "number" or labels.dtype.kind in "ib":
        return
    fractions = labels[labels % 1 != 0]
    if len(fractions):
        raise ValueError(
            f"The ratings hold continuous values ({listed(fractions, 3)}), but an "
            "unweighted coefficient needs categories. If these are predicted "
            "probabilities, pass the predicted labels. For measurements use "
            "weights=..., level='interval' or the ICC; for true categories, list "
            "them in labels=[...]."
        )
