"""The label that a refusal is scored as, under missing="worst"."""

from collections.abc import Sequence

import numpy as np

from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import ScaleUse
from sk_agreement._types import Array

# On a longer ordered scale only the two ends are tried, one of which is the furthest.
_MOST_CANDIDATES = 256


def with_worst_labels(
    ratings: Ratings, refused: Sequence[Array], use: ScaleUse
) -> Ratings:
    filled = np.column_stack(refused)
    rows = np.flatnonzero(filled.any(axis=1))
    worst = np.full(ratings.n_rows, -1)
    if len(rows):
        worst[rows] = ratings.scale.as_predictions(_furthest(ratings, rows, use))
    predictions = (
        np.where(skipped, worst, own)
        for own, skipped in zip(ratings.predictions, refused, strict=True)
    )
    return ratings._replace(predictions=tuple(predictions), filled=filled)


def _furthest(ratings: Ratings, rows: Array, use: ScaleUse) -> Array:
    """The label furthest from each row's ratings, and among equals the commonest.

    A label of its own would lower chance agreement, and so reward refusing.
    """
    scale, entries = ratings.scale, ratings.codes.take(rows).entries()
    candidates = np.arange(scale.size)
    if scale.model_only is not None:
        candidates = candidates[~scale.model_only]
    if use.order and len(candidates) > _MOST_CANDIDATES:
        candidates = candidates[[0, -1]]
    totals = ratings.codes.label_totals(scale.size, ratings.frequency)
    candidates = candidates[np.argsort(-totals[candidates], kind="stable")]
    if use.distance is None:
        # Among one more label than an item has ratings, some label is not its own.
        candidates = candidates[: entries.lengths.max() + 1]
    between = np.not_equal if use.distance is None else use.distance(scale).between

    furthest, reach = np.empty(len(rows), np.intp), np.full(len(rows), -1.0)
    for label in candidates.tolist():
        apart = between(entries.code, np.full(len(entries.code), label))
        total = np.bincount(entries.row, apart * entries.amounts, len(rows))
        further = total > reach + 1e-9 * np.abs(reach)
        furthest[further], reach[further] = label, total[further]
    return furthest
