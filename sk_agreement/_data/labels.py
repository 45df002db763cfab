"""What counts as a label: which values are missing, and which are equal."""

import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from decimal import Decimal
from numbers import Real

import narwhals.stable.v2 as nw
import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.indexing import object_array
from sk_agreement._types import Array, Label, Raw

# Floats hold every whole number up to this one.
EXACT_INTEGERS = 2**53


def is_missing(value: object) -> bool:
    """Whether a value is None, a NaN, a null or a blank string."""
    if isinstance(value, str):
        return not value.strip()
    pandas = nw.dependencies.get_pandas()
    return value is None or (pandas and value is pandas.NA) or bool(value != value)


def hashable(value: Raw) -> Raw:
    """A rating as a dictionary key: collections become frozen sets."""
    if value is np.ma.masked:
        return None
    if isinstance(value, np.ndarray):
        return frozenset(value.tolist()) if value.ndim else value.item()
    return frozenset(value) if isinstance(value, set | list) else value


def as_label(value: Raw, name: str, blanks: Collection[str] = ()) -> Raw:
    """The plain Python form of a rating, or None if it is missing.

    `blanks` are the blank strings that the scale lists as real labels.
    """
    if type(value) is str:
        return value if value.strip() or value in blanks else None
    if value is None or type(value) in (int, bool, frozenset):
        return value
    if isinstance(value, np.generic):
        plain = float(value) if isinstance(value, np.floating) else value.item()
        return as_label(plain, name, blanks)
    value = hashable(value)
    if is_missing(value):
        return None
    if isinstance(value, Real | Decimal):
        if math.isinf(value):
            raise ValueError(
                f"{name} holds {value}, which is not a rating. Use NaN or None for a "
                "missing one."
            )
        whole = math.floor(value)
        return whole if whole == value else float(value)
    return value


def kind_of(label: Label) -> str:
    if isinstance(label, str):
        return "text"
    if isinstance(label, int | float):
        return "number"
    return "set" if isinstance(label, frozenset) else type(label).__name__


def common_kind(labels: Iterable[Label], name: str) -> str:
    """The kind of label that all of these are; a mixture raises."""
    examples: dict[str, Label] = {}
    labels = list(labels)
    for label in dict(zip(map(type, labels), labels, strict=True)).values():
        examples.setdefault(kind_of(label), label)
    if len(examples) <= 1:
        return next(iter(examples), "number")
    if examples.keys() == {"number", "text"}:
        texts = [label for label in labels if isinstance(label, str)]
        numbers = {str(label): label for label in labels if not isinstance(label, str)}
        twin = next((text for text in texts if text in numbers), None)
        words = [text for text in texts if not text.replace(".", "").isdigit()]
        number = examples["number"] if twin is None else numbers[twin]
        clash = [twin] if twin is not None else texts[:1]
        raise ValueError(
            f"{name} mixes numbers and text, such as {shown(number)} and "
            f"{listed(list(dict.fromkeys(clash + words)), 3)}. Convert the ratings to "
            "one type, with None or NaN for a missing one."
        )
    found = " and ".join(f"{shown(v)} ({kind})" for kind, v in examples.items())
    raise ValueError(f"{name} mixes kinds of label: {found}. Convert them to one type.")


def in_natural_order(labels: Collection[Raw], kind: str) -> list[Label]:
    """A repeatable order that does not depend on the order of arrival."""
    if kind == "set":
        return sorted(labels, key=lambda label: (len(label), sorted(map(repr, label))))
    with suppress(TypeError):
        return sorted(labels)
    return sorted(labels, key=repr)


def label_array(labels: list[Raw], kind: str) -> Array:
    """Labels in a numeric array where that is exact, else as objects."""
    if kind == "number" and max(map(abs, labels), default=0) <= EXACT_INTEGERS:
        return np.array(labels) if labels else np.arange(0)
    return object_array(labels)
