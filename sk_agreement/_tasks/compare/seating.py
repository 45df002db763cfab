"""Whether the annotators are scored pair by pair, pooled, or cannot be scored."""

from collections.abc import Sequence
from typing import NamedTuple

from sk_agreement._coefficients.base import Metric
from sk_agreement._coefficients.thin import (
    FEW_SHARED,
    FEW_UNCOMMON,
    MOST_THIN,
    Kept,
    kept_pairs,
    lopsided_share,
)
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.parts import AnyMetric

# The pairs that are left must hold this share of the weight. Asking for half would
# refuse two in three crowds with heavy-tailed workloads.
_LEAST_KEPT = 1 / 4
# Not accuracy: under a rare label, a constant is as accurate as an annotator.
REMEDY = (
    "Use a coefficient that treats all annotators alike: 'fleiss' or 'krippendorff' "
    "(in place of a correlation, with level='ordinal' or 'interval')"
)
_POOLED = (
    "The annotators share too little to be scored pair by pair, so they are pooled. "
    f"Their differing habits can then favour the model. {REMEDY}."
)
_LOPSIDED = (
    f"Many pairs of annotators share under {FEW_UNCOMMON} items outside the commonest "
    "label. That biases both scores, which then describe designs of this size. "
    "Krippendorff's alpha has no such bias."
)


class Seating(NamedTuple):
    """The pairs to score; without any, the annotators are pooled or else refused."""

    kept: Kept | None = None
    caveats: Sequence[str] = ()
    why_refused: str | None = None

    @property
    def falls_back_on_pooling(self) -> bool:
        return _POOLED in self.caveats


def seating(metric: AnyMetric, part: Ratings, where: str) -> Seating:
    """`where` names the part in a caveat, as in " in 'fluency'", if need be."""
    is_a_function = not isinstance(metric, Metric)
    if isinstance(metric, Metric) and not metric.coefficient.tells_raters_apart:
        return Seating()
    may_pool = isinstance(metric, Metric) and metric.coefficient.may_pool
    if part.raters is None:
        if may_pool:
            return Seating(caveats=[_POOLED])
        return Seating(why_refused="label counts do not say who rated")
    kept = kept_pairs(part)
    lopsided = lopsided_share(kept, part)
    # Beside an annotator who gave one label, a constant has a macro F1 of 1.
    if may_pool and 1 - kept.share * (1 - lopsided) > MOST_THIN:
        return Seating(caveats=[_POOLED])
    if kept.share < _LEAST_KEPT:
        return _refused(1 - kept.share, f"{FEW_SHARED} items")
    if is_a_function and lopsided > MOST_THIN:  # It may be such an average.
        return _refused(lopsided, f"{FEW_UNCOMMON} items outside the commonest label")
    caveats = []
    if 1 - kept.share > MOST_THIN:
        caveats.append(
            f"Pairs of annotators who share under {FEW_SHARED} items are left out, for "
            f"the model too. The result{where} rests on {kept.share:.0%} of the "
            "comparisons, and describes the busier annotators."
        )
    if lopsided > MOST_THIN:
        caveats.append(_LOPSIDED)
    return Seating(kept, caveats)


def _refused(share: float, too_few: str) -> Seating:
    return Seating(
        why_refused=f"{share:.0%} of the comparisons are between annotators who share "
        f"under {too_few}"
    )
