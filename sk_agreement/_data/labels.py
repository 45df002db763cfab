"""What counts as a label: which values are missing, and which are equal."""

import math
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import cast

import narwhals.stable.v2 as nw
import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.indexing import object_array
from sk_agreement._types import Array, Label, Raw

# Floats hold every whole number up to this one.
EXACT_INTEGERS = 2**53
# What Python, NumPy, pandas and spreadsheets print for a missing value.
_PRINTED_GAPS = frozenset({"", "nan", "NaN", "NAN", "<NA>", "NaT", "#N/A"})
_NUMERAL = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*")
SPANS = "Give an item's spans as a set of tuples, such as {(0, 4, 'PER')}."
_PLAIN_TYPES = frozenset({int, bool, float, str, frozenset, tuple, type(None)})


class MixedLabels(ValueError):
    """Labels of several kinds, such as numbers and text."""


def is_missing(value: object) -> bool:
    """Whether a label or an id is None, a NaN, a null or a blank string."""
    if isinstance(value, str):
        return not value.strip()
    pandas = nw.dependencies.get_pandas()
    return value is None or (pandas and value is pandas.NA) or bool(value != value)


def reads_as_gap(text: str) -> bool:
    return text.strip() in _PRINTED_GAPS


def is_gap(value: object) -> bool:
    """Whether a rating is missing, or is the text that a missing value prints as."""
    if isinstance(value, str):
        return reads_as_gap(value)
    return value is np.ma.masked or is_missing(value)


def is_numeral(text: str) -> bool:
    return bool(_NUMERAL.fullmatch(text))


def are_plain(values: Iterable[object]) -> bool:
    """Whether all are built-in values, which compare and hash by value."""
    return _PLAIN_TYPES.issuperset(map(type, values))


def by_value(value: Raw) -> Raw:
    """A value that hashes by what it holds: a plain scalar, or a frozen set."""
    if type(value) in _PLAIN_TYPES:
        return value
    if value is np.ma.masked:
        return None
    if hasattr(value, "as_py"):  # Arrow
        return by_value(value.as_py())
    if isinstance(value, set | list) or getattr(value, "ndim", None):
        return _as_set(value.tolist() if hasattr(value, "tolist") else value)
    if hasattr(value, "item") or hasattr(value, "__array_namespace__"):
        return _array_scalar(value)
    if is_missing(value):
        return None
    by_identity = cast(object, type(value).__hash__) is object.__hash__
    if by_identity and not isinstance(value, type):
        raise TypeError(f"{type(value).__name__} objects are not compared by value")
    hash(value)
    return value


def _as_set(elements: Collection[Raw]) -> frozenset[Label]:
    members = frozenset(elements if are_plain(elements) else map(_as_element, elements))
    if len(members) < len(elements):
        raise TypeError(
            f"{shown(elements)} repeats an element, so it is no set of labels; for a "
            "one-hot vector pass its argmax, for an indicator vector the set of its "
            "labels, and for tags that only repeat a set(); if it lists an item's "
            "ratings, give each a row of a long table, as a dataframe's explode does"
        )
    return members


def _as_element(value: Raw) -> Raw:
    """JSON writes a span's tuple as a list."""
    if isinstance(value, list) or getattr(value, "ndim", None):
        return tuple(map(by_value, value))
    return by_value(value)


def _array_scalar(value: Raw) -> Raw:
    plain = value.item() if hasattr(value, "item") else np.from_dlpack(value).item()
    for narrow in (np.float32, np.float16):
        if str(getattr(value, "dtype", "")).endswith(narrow.__name__):
            return float(str(narrow(plain)))  # Its shortest decimal.
    return float(plain) if isinstance(plain, np.floating) else plain


def not_a_label(name: str, cause: TypeError) -> ValueError:
    return ValueError(
        f"{name} holds a value that cannot be a label ({cause}). Use numbers, text or "
        f"sets of them. {SPANS}"
    )


def as_label(value: Raw, name: str, unusual: Collection[Label] = ()) -> Raw:
    """The plain Python form of a rating, or None if it is missing.

    `unusual` labels are a listed scale's; see `Scale.unusual`.
    """
    if type(value) is str:
        if unusual and is_numeral(value) and float(value) in unusual:
            return as_label(float(value), name)  # A file holds a mixed column as text.
        return None if reads_as_gap(value) and value not in unusual else value
    if value is None or type(value) in (int, bool, frozenset):
        return value
    try:
        value = by_value(value)
    except TypeError as error:
        raise not_a_label(name, error) from None
    if type(value) in (str, int, bool):
        return as_label(value, name, unusual)
    if is_gap(value):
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


def common_kind(
    labels: Iterable[Label], name: str, unusual: Collection[Label] = ()
) -> str:
    """The kind of label that all of these are; a mixture raises unless it is listed."""
    examples: dict[str, Label] = {}
    labels = list(labels)
    for label in dict(zip(map(type, labels), labels, strict=True)).values():
        examples.setdefault(kind_of(label), label)
    if len(examples) <= 1:
        return next(iter(examples), "number")
    if examples.keys() == {"number", "text"}:
        if any(kind_of(label) == "number" for label in unusual):
            return "mixed"
        raise _numbers_and_text(labels, name)
    found = " and ".join(f"{shown(v)} ({kind})" for kind, v in examples.items())
    raise MixedLabels(
        f"{name} mixes kinds of label: {found}. Convert them to one type."
    )


def _numbers_and_text(labels: list[Label], name: str) -> MixedLabels:
    texts = [label for label in labels if isinstance(label, str)]
    numbers = {str(label): label for label in labels if not isinstance(label, str)}
    words = [text for text in texts if not is_numeral(text)]
    twins = [text for text in texts if text in numbers][:1]
    number = numbers[twins[0]] if twins else next(iter(numbers.values()))
    remedy = "Convert the numerals to numbers, as pd.to_numeric does."
    if words:
        remedy = (
            "If the text marks a gap, list it in RaterMatrix(..., missing_values=[...])"
            "; if it is a grade, list the whole scale in labels=[...]."
        )
    return MixedLabels(
        f"{name} mixes numbers and text, such as {shown(number)} and "
        f"{listed(twins + words or texts, 3)}. {remedy}"
    )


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
