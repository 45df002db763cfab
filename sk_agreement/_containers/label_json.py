"""Labels and raters' names as JSON, so that each comes back equal from any file.

Numbers, text and None are JSON's own. Anything else is an object whose one key names
its type: {"tuple": [0, 4, "PER"]}, {"set": ["a", "b"]} or {"date": "2026-01-31"}.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import narwhals.stable.v2 as nw
import numpy as np

from sk_agreement._common import require, shown
from sk_agreement._types import Label, Raw


def _interval(parts: Raw) -> Label:
    """One of the bins that `pd.cut` makes."""
    interval: Label = require("pandas", "This checkpoint").Interval(*parts)
    return interval


# By the type's name: the type, what to write for a value, and how to read that.
_TYPES: dict[str, tuple[type, Callable[[Raw], object], Callable[[Raw], Label]]] = {
    "tuple": (tuple, lambda x: list(map(_plain, x)), tuple),
    "set": (frozenset, lambda x: sorted(map(_plain, x), key=repr), frozenset),
    "datetime": (datetime, lambda x: x.isoformat(), datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": (
        timedelta,
        lambda x: [x.days, x.seconds, x.microseconds],
        lambda parts: timedelta(*parts),
    ),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
}


def to_json(label: Label) -> str:
    """Raise unless it would come back equal."""
    with suppress(TypeError, ValueError):
        text = json.dumps(_plain(label))
        if from_json(text) in {label}:
            return text
    raise ValueError(
        f"A checkpoint cannot store {shown(label)}, a {type(label).__name__}, so that "
        "it comes back equal. For labels and raters' names, use numbers, text, dates, "
        "or tuples and sets of those."
    )


def _plain(label: Raw) -> object:
    if isinstance(label, np.generic):
        label = label.item()
    for name, (kind, write, _) in _TYPES.items():
        if isinstance(label, kind):
            return {name: write(label)}
    pandas = nw.dependencies.get_pandas()
    if pandas and isinstance(label, pandas.Interval):
        return {"interval": [_plain(label.left), _plain(label.right), label.closed]}
    return label


def from_json(text: str) -> Label:
    label: Label = json.loads(text, object_hook=_typed)
    return label


def _typed(written: dict[str, Raw]) -> Label:
    ((name, value),) = written.items()
    return _interval(value) if name == "interval" else _TYPES[name][2](value)
