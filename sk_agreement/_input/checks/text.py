"""Text that may be a gap, a slip or a structure, and blanks that may be a label."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from sk_agreement._common import listed, plural, warn
from sk_agreement._data.ids import positions
from sk_agreement._data.indexing import object_array
from sk_agreement._data.labels import SPANS, is_numeral
from sk_agreement._data.ratings import Ratings, counts_by_rater
from sk_agreement._data.scale import RANKINGS, Scale
from sk_agreement._data.spelling import lookalikes, spelling, without_empty_decimals
from sk_agreement._types import Label

# What people type for a gap. Any of it may be a real label, as "none" often is.
_TYPED_GAPS = frozenset(
    {
        "na",
        "n/a",
        "n.a.",
        "#n/a",
        "<na>",
        "nan",
        "null",
        "-",
        "--",
        "\u2013",
        "\u2014",
        "?",
        ".",
    }
)
_TYPED_NONE = ("None", "NONE")
# Fewer blanks than this are more likely gaps than a sheet of ticks.
_MANY_BLANKS = 5
_TAG_SEPARATOR = re.compile(r"\s*[;|,]\s*")
_LIST_OF_SPANS = re.compile(r"\s*\[\s*[{(\[].*\]\s*")
# A rater uses a spelling throughout, and not by a slip, from this share of the label.
_THROUGHOUT = 0.05


def check_text(scale: Scale, classes: Collection[Label]) -> None:
    """Of labels whose slips have been merged. `classes` are known to be meant."""
    labels = [label for label in scale.labels.tolist() if label not in classes]
    if scale.kind == "set":
        elements = frozenset().union(*labels)
        if shares := [x for x in elements if isinstance(x, float) and 0 < x < 1]:
            raise ValueError(
                f"The ratings are lists of fractions ({listed(shares, 3)}), which "
                "would be read as sets. If these are predicted probabilities, pass "
                "the predicted labels; if they are sets, write their elements as text."
            )
    elif doubts := doubts_about_text(tuple(labels)):
        warn(doubts)


@lru_cache(maxsize=16)  # A loop meets the same few labels each time.
def doubts_about_text(texts: tuple[str, ...]) -> str:
    doubts = _doubts_about_gaps(texts) + _doubts_about_spelling(texts)
    if spans := [x for x in texts if x.endswith("]") and _LIST_OF_SPANS.fullmatch(x)]:
        doubts.append(
            f"The labels {listed(spans, 2)} look like lists of spans, but are text, so "
            f"each counts as one label. Parse them, as json.loads does. {SPANS}"
        )
    return " ".join(doubts)


def refuse_distinct_spellings(ratings: Ratings, groups: list[list[Label]]) -> None:
    """Raise if two raters keep using three spellings of a label, as of genotypes."""
    for group in groups:
        if len({str(label).strip() for label in group}) < 3:
            continue
        place = positions(group, ratings.scale.labels.tolist())
        given = ratings.recode(place, Scale(object_array(group), "text"))
        counts = counts_by_rater(given).toarray()
        habitual = counts >= np.maximum(_THROUGHOUT * counts.sum(axis=1)[:, None], 2)
        if np.count_nonzero(habitual.sum(axis=0) > 1) >= 3:
            raise would_be_one_label(group)


def would_be_one_label(labels: Collection[Label]) -> ValueError:
    return ValueError(
        f"The labels {listed(sorted(labels, key=repr))} differ only in case, spaces or "
        "Unicode form, so they would all be one label. If they are different labels, "
        "list them in labels=[...]; if not, give them one spelling."
    )


def _doubts_about_gaps(texts: Sequence[str]) -> list[str]:
    markers = [
        x for x in texts if x.strip().lower() in _TYPED_GAPS or x.strip() in _TYPED_NONE
    ]
    if "+" in texts:  # Beside it, a minus sign is a real label.
        markers = [text for text in markers if text.strip() not in "--"]
    if not markers:
        return []
    return [
        f"{listed(markers)} counts as a label, though it often marks a gap. If it "
        f"does, use RaterMatrix(..., missing_values=[{listed(markers)}]); if not, list "
        "it in labels=[...]."
    ]


def warn_of_tick_sheet(ratings: Ratings) -> None:
    """With one label in use, the blanks may be the other."""
    codes = ratings.codes
    if ratings.raters is None or codes.complete:
        return
    blanks = (codes.n_raters - codes.sizes) @ ratings.counts
    if blanks >= _MANY_BLANKS:
        warn(
            f"Every rating is {listed(ratings.scale.labels)}, and "
            f"{plural(blanks, 'blank')} count as missing. If a blank means no, fill it "
            "in, as fillna or from_long's fill_value does; if not, list the scale in "
            "labels=[...]."
        )


def warn_of_spellings(
    groups: list[list[Label]], changes: Mapping[Label, Label]
) -> None:
    if not groups:
        return
    labels = [label for group in groups for label in sorted(group, key=repr)]
    outcome = "count as one label. If they are different, list them in labels=[...]"
    if not any(label in changes for label in labels):
        outcome = (
            "stay apart, as the checkpoint has them. If they are one label, correct "
            "the checkpoint; if not, list them in labels=[...]"
        )
    warn(
        f"The labels {listed(labels)} differ only in case, spaces or Unicode form, and "
        f"{outcome}."
    )


def _doubts_about_spelling(texts: Sequence[str]) -> list[str]:
    """Labels that stay apart, though they may be the same."""
    doubts, joined = [], "".join(texts)
    if _TAG_SEPARATOR.search(joined) and (tags := _unlike_spellings(texts, _as_tags)):
        doubts.append(
            f"The labels {listed(tags)} hold the same tags in another order, but count "
            "as different labels. To compare them as sets, split them: "
            "set(text.split(';'))."
        )
    if "." in joined and (numbers := _unlike_spellings(texts, without_empty_decimals)):
        doubts.append(
            f"The labels {listed(numbers)} are one number, but count as different "
            "labels because they are text. Convert them, as pd.to_numeric does."
        )
    elif "." in joined and (words := _unlike_spellings(texts, _without_full_stop)):
        doubts.append(
            f"The labels {listed(words)} differ only in a full stop, but count as "
            "different labels. Remove it with text.rstrip('.'), or list both in "
            "labels=[...]."
        )
    return doubts


def _unlike_spellings(
    texts: Sequence[str], key: Callable[[str], Hashable]
) -> list[Label]:
    groups = lookalikes(texts, key)
    return [x for g in groups if len(set(map(spelling, g))) > 1 for x in g]


def _as_tags(text: str) -> Hashable:
    return frozenset(map(spelling, _TAG_SEPARATOR.split(text)))


def _without_full_stop(text: str) -> Hashable:
    return spelling(text.strip().removesuffix("."))


def refuse_ordered_lists(ratings: Ratings, purpose: str) -> None:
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
