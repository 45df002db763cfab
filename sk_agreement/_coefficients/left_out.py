"""The jackknife of a mean over labels. A unit changes only the labels that it has."""

from collections.abc import Sequence

import numpy as np

from sk_agreement._coefficients.base import Formula
from sk_agreement._coefficients.sums import excess
from sk_agreement._types import Array, Matrix


def changes_by_label(
    formula: Formula, n: float, totals: Sequence[Array], features: Sequence[Matrix]
) -> tuple[Array, Array, Array]:
    """Each label and unit that meet, and the change in that label's two disagreements.

    `formula` sums over labels, and every feature is labels x units.
    """
    label, unit = sum(features[1:], features[0]).nonzero()
    before = [total[None, label] for total in totals]
    after = [
        excess(total, feature[label, unit])
        for total, feature in zip(before, features, strict=True)
    ]
    return label, unit, np.subtract(formula(n, *after), formula(n, *before))


def changes_of_the_mean(
    formula: Formula, n: float, totals: Sequence[Array], features: Sequence[Matrix]
) -> Array:
    """The change in observed and in expected disagreement without each unit."""
    _, unit, changes = changes_by_label(formula, n, totals, features)
    return np.array([np.bincount(unit, own, features[0].shape[1]) for own in changes])
