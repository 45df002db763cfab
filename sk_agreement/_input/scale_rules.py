"""Decide the final scale, and apply the rules that judge ratings by their values."""

from collections.abc import Collection
from functools import lru_cache

import numpy as np

from sk_agreement._common import listed, plural, warn
from sk_agreement._data.labels import is_numeral
from sk_agreement._data.ratings import Layout, Ratings
from sk_agreement._data.scale import RANKINGS, Scale, ScaleUse
from sk_agreement._input.encoding import refuse_strays
from sk_agreement._input.far_values import check_far_values
from sk_agreement._input.gaps import doubts_about_gaps, warn_of_tick_sheet
from sk_agreement._input.layout import check_layout, warn_of_layout
from sk_agreement._input.shared_labels import check_raters_share_labels
from sk_agreement._input.spelling import (
    doubts_about_spelling,
    lookalikes,
    match,
    merge_spellings,
)
from sk_agreement._types import Array, Label

_FEW_TEXTS = 32


def on_final_scale(
    ratings: Ratings, use: ScaleUse, name: str, classes: Collection[Label] = ()
) -> Ratings:
    """On `use.labels` if given, else on the labels in use with their slips merged."""
    if use.labels is not None:
        return _on_listed_scale(ratings, use.labels, use, name)
    if ratings.scale.is_declared:
        return ratings
    if ratings.scale.is_open:
        ratings = _without_unused(ratings)
    scale = ratings.scale
    unchecked = scale.kind in ("text", "set") and not scale.checked
    if unchecked and scale.kind == "text" and scale.size <= _FEW_TEXTS:
        unchecked = not _is_plain_text(tuple(scale.labels.tolist()))
    if unchecked:
        ratings = merge_spellings(ratings, classes)
    if use.order and scale.kind == "text" and not scale.ordered:
        _refuse_ordered_lists(ratings, use.order)
        if scale.size > 2 and all(map(is_numeral, scale.labels)):
            scale.values(use.order)  # It raises, and says how to convert them.
    _check_columns(ratings, use, name)
    if scale.kind == "number":
        if use.categories and not scale.is_fixed:
            refuse_fractions(scale.labels)
        if use.order:
            check_far_values(ratings, use)
    if unchecked:
        _check_text(ratings.scale, classes)
    if ratings.scale.size == 1 and not scale.checked:
        warn_of_tick_sheet(ratings)
    return ratings


def on_declared_scale(ratings: Ratings, labels: Scale, name: str) -> Ratings:
    """Move ratings to a scale that must hold every one of them."""
    new_codes, totals = _codes_on(labels, ratings._replace(frequency=None))
    strays = ratings.scale.labels[(new_codes < 0) & (totals > 0)]
    refuse_strays(strays.tolist(), labels.labels, name)
    return ratings.recode(np.maximum(new_codes, 0), labels)


def _without_unused(ratings: Ratings) -> Ratings:
    totals = ratings.label_totals()
    return (
        ratings
        if np.count_nonzero(totals) == len(totals)
        else ratings.keep_labels(totals > 0)
    )


@lru_cache(maxsize=64)
def _is_plain_text(labels: tuple[str, ...]) -> bool:
    """Whether no rule for text applies. A loop meets the same few labels each time."""
    texts = list(labels)
    return not (
        lookalikes(texts) or doubts_about_gaps(texts) or doubts_about_spelling(texts)
    )


def _check_columns(
    ratings: Ratings, use: ScaleUse, name: str, listed_labels: Array | None = None
) -> None:
    if ratings.layout is Layout.TRUSTED:
        return
    table, scale = ratings.layout is Layout.TABLE, ratings.scale
    if table:
        check_layout(ratings, name)
    # Measurements need never coincide, and nor need what the user's function compares.
    measured = scale.kind == "number" and (
        not use.categories or scale.labels.dtype.kind == "f"
    )
    if not (measured or use.any_labels):
        check_raters_share_labels(ratings, name, listed_labels)
    if table:
        warn_of_layout(ratings, name)


def _codes_on(labels: Scale, ratings: Ratings) -> tuple[Array, Array]:
    """Each label's code on a listed scale, or -1, and how often it was given."""
    totals = ratings.label_totals(ratings.frequency)
    used = totals.nonzero()[0]
    seen = ratings.scale.labels[used]
    if ratings.scale.kind == "set" != labels.kind:
        raise ValueError(
            f"labels lists {listed(labels.labels, 3)}, but each rating is a set. Leave "
            "labels out, or list the whole sets."
        )
    if len(seen) and ratings.scale.kind != labels.kind:
        kinds = {"number": "numbers"}
        first, second = (kinds.get(s.kind, s.kind) for s in (ratings.scale, labels))
        raise ValueError(
            f"The ratings and labels mix {first} and {second}: {listed(seen, 3)} "
            f"beside {listed(labels.labels, 3)}. Give both one type; pd.to_numeric "
            "converts numerals that are stored as text."
        )
    new_codes = np.zeros(ratings.scale.size, dtype=np.intp)
    new_codes[used] = match(labels, seen)
    return new_codes, totals


def _on_listed_scale(
    ratings: Ratings, labels: Scale, use: ScaleUse, name: str
) -> Ratings:
    new_codes, totals = _codes_on(labels, ratings)
    stray = new_codes < 0
    if stray.any():
        _check_columns(ratings, use, name, ~stray & (totals > 0))
        strays = ratings.scale.labels[stray]
        if use.categories and labels.kind == "number" and not ratings.scale.is_fixed:
            refuse_fractions(strays)
        warn(
            f"Left out {plural(totals[stray].sum(), 'rating')} outside labels: "
            f"{listed(strays)}. Add them to labels to count them."
        )
    return ratings.recode(new_codes, labels)


def fractions_among(numbers: Array) -> Array:
    return numbers[:0] if numbers.dtype.kind in "ib" else numbers[numbers % 1 != 0]


def refuse_fractions(numbers: Array) -> None:
    if len(fractions := fractions_among(numbers)):
        raise ValueError(
            f"The ratings hold continuous values ({listed(fractions, 3)}), but an "
            "unweighted coefficient needs categories. If these are predicted "
            "probabilities, pass the predicted labels. For measurements use "
            "weights=..., level='interval' or the ICC; for true categories, list "
            "them in labels=[...]."
        )


def _check_text(scale: Scale, classes: Collection[Label]) -> None:
    labels = [label for label in scale.labels.tolist() if label not in classes]
    if scale.kind == "set":
        elements = frozenset().union(*labels)
        if shares := [x for x in elements if isinstance(x, float) and 0 < x < 1]:
            raise ValueError(
                f"The ratings are lists of fractions ({listed(shares, 3)}), which "
                "would be read as sets. If these are predicted probabilities, pass "
                "the predicted labels; if they are sets, write their elements as text."
            )
    elif doubts := doubts_about_gaps(labels) + doubts_about_spelling(labels):
        warn(" ".join(doubts))


def _refuse_ordered_lists(ratings: Ratings, purpose: str) -> None:
    """Each rater, or each row, names every label once. No `labels` would mend that."""
    codes, size = ratings.codes, ratings.scale.size
    if (
        size < 3
        or len(ratings.raters or ()) < 2
        or not codes.complete
        or size not in (codes.n_rows, codes.n_raters)
    ):
        return
    if any(map(is_numeral, ratings.scale.labels)):
        return
    matrix = codes.grid().matrix
    for lists in (matrix, matrix.T):
        if lists.shape[1] == size and (np.sort(lists) == np.arange(size)).all():
            raise ValueError(
                f"{purpose} needs ranks, but the ratings look like ordered lists of "
                f"{listed(ratings.scale.labels, 3)}. {RANKINGS}"
            )
