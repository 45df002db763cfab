"""The labels of a planned study, and how common each is."""

from collections.abc import Mapping

import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.ids import index_of
from sk_agreement._data.scale import Scale
from sk_agreement._input.encoding import declare
from sk_agreement._input.item_data import as_amounts
from sk_agreement._types import Array, Raw

# Shares that were typed to two decimals may be off by this much in all.
_ROUNDING = 0.02


def read_prevalence(prevalence: Raw, labels: Scale | None) -> tuple[Scale, Array]:
    """From the second label's share of two, a share per label, or a mapping."""
    if isinstance(prevalence, Mapping) or index_of(prevalence) is not None:
        given = dict(prevalence.items())
        if labels is None:
            numbers = not any(isinstance(label, str) for label in given)
            labels = declare(sorted(given) if numbers else list(given))
        assert labels is not None
        prevalence = [given.get(label, 0) for label in labels.labels.tolist()]
    shares = as_amounts(prevalence, "prevalence")
    if not shares.ndim:
        shares = np.array([1 - shares, shares])
    if (
        shares.ndim > 1
        or not (shares >= 0).all()
        or np.count_nonzero(shares) < 2
        or abs(shares.sum() - 1) > _ROUNDING
    ):
        raise ValueError(
            "prevalence must be one share between 0 and 1, or a share for each label "
            f"that sum to 1, but got {shown(prevalence)}."
        )
    if labels is not None and labels.size != len(shares):
        raise ValueError(
            f"prevalence has {len(shares)} shares for the labels "
            f"{listed(labels.labels)}. Give one for each."
        )
    return labels or Scale(np.arange(len(shares))), shares / shares.sum()
