"""Corrections for many tests, and the ranks that they support."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from sk_agreement._results.rounding import Bound
from sk_agreement._types import Adjust, Array


def adjusted(pvalues: Sequence[float], adjust: Adjust) -> list[float]:
    """Holm's or Benjamini and Hochberg's p-values. Undefined tests do not count."""
    raw = np.array(pvalues, dtype=float)
    tested, result = np.flatnonzero(raw == raw), raw.copy()
    if adjust == "holm":
        order = tested[np.argsort(raw[tested])]
        steps = raw[order] * np.arange(len(order), 0, -1)
        result[order] = np.minimum(np.maximum.accumulate(steps), 1)
    elif adjust == "fdr" and len(tested):
        result[tested] = stats.false_discovery_control(raw[tested])
    return [
        Bound(new) if isinstance(old, Bound) else new
        for old, new in zip(pvalues, result.tolist(), strict=True)
    ]


def ranks(scores: Array, leads: Array, undefined: Array) -> dict[str, list[float]]:
    """From higher-is-better scores, and each pair's difference if it is significant.

    Equal scores share the better rank. An `undefined` score has no test, so even if
    another number replaced it, it has no best or worst rank.
    """
    a, b = np.triu_indices(len(scores), 1)
    beats = np.zeros((len(scores),) * 2, dtype=bool)
    beats[a, b], beats[b, a] = leads > 0, leads < 0
    equal = np.isclose(scores, scores[:, None], rtol=1e-12, atol=0)
    columns = {
        "rank": 1 + ((scores > scores[:, None]) & ~equal).sum(axis=1),
        "best_rank": 1 + beats.sum(axis=0),
        "worst_rank": len(scores) - beats.sum(axis=1),
    }
    unknown = dict.fromkeys(columns, undefined) | {"rank": np.isnan(scores)}
    return {
        name: np.where(unknown[name], np.nan, own.astype(object)).tolist()
        for name, own in columns.items()
    }
