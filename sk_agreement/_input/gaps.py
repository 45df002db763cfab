"""Values that may stand for a missing rating, and blanks that may not."""

from collections.abc import Sequence
from decimal import Decimal

from sk_agreement._common import listed, plural, warn
from sk_agreement._data.ids import plain_list
from sk_agreement._data.indexing import object_array
from sk_agreement._data.labels import as_label, is_numeral
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import ScaleUse
from sk_agreement._input.factorize import Factors
from sk_agreement._input.spelling import spelling
from sk_agreement._types import Label, Values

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
_MANY_BLANKS = 5


def read_missing_values(values: Values | None) -> tuple[Label, ...]:
    if values is None:
        return ()
    given = plain_list(values, "missing_values")
    return tuple({as_label(value, "missing_values") for value in given} - {None})


def without_missing_values(
    sources: Sequence[Factors], use: ScaleUse
) -> Sequence[Factors]:
    """The sources, with gaps in place of `missing_values`."""
    if not use.missing_values:
        return sources
    if use.labels and (
        both := set(use.missing_values) & set(use.labels.labels.tolist())
    ):
        raise ValueError(
            f"labels and missing_values both list {listed(both)}. Keep it in one."
        )
    markers = set(map(_as_marker, use.missing_values))
    given = [
        [as_label(x, "data", use.listed_gaps) for x in s.values.tolist()]
        for s in sources
    ]
    kept = [
        [None if _as_marker(x) in markers else x for x in labels] for labels in given
    ]
    before, after = (
        {x for labels in each for x in labels if isinstance(x, str)}
        for each in (given, kept)
    )
    wants_text = use.labels is not None and use.labels.kind == "text"
    if before != after and all(map(is_numeral, after)) and not wants_text:
        # Only the markers made a file's numbers arrive as text.
        kept = [
            [Decimal(x) if isinstance(x, str) else x for x in labels] for labels in kept
        ]
    return [
        source._replace(values=object_array(labels), complete=False)
        for source, labels in zip(sources, kept, strict=True)
    ]


def _as_marker(label: Label) -> Label:
    """So that -99 also marks "-99", and "n/a" marks "N/A"."""
    if isinstance(label, str) and is_numeral(label):
        return float(label)
    return spelling(label)


def doubts_about_gaps(texts: list[str]) -> list[str]:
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
