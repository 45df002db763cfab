"""One label in several spellings, and numbers that differ only by rounding."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping

import numpy as np

from sk_agreement._data.scale import Scale
from sk_agreement._types import Array, Label, Raw

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b"))
# How far, in float64 steps of its largest label, a scale made by `np.arange` can drift.
_ROUNDING_STEPS = 32


def spelling(label: Label) -> Label:
    """What is left of a label without its case, outer spaces and Unicode form."""
    if isinstance(label, frozenset):
        return frozenset(map(spelling, label))
    if not isinstance(label, str):
        return label
    if not label.isascii():
        folded = unicodedata.normalize("NFKC", label.translate(_INVISIBLE)).casefold()
        label = unicodedata.normalize("NFKC", folded)
    return label.strip().lower()


def without_empty_decimals(text: str) -> str:
    """From "1.0", "1". Other zeros stay: as codes, "1.1" and "1.10" are different."""
    whole = re.fullmatch(r"\s*([+-]?\d+)\.0*\s*", text)
    return whole[1] if whole else text


def lookalikes(
    labels: Collection[Label], key: Callable[[Raw], Hashable] = spelling
) -> list[list[Label]]:
    """The groups of two or more labels that have the same `key`."""
    keys = list(map(key, labels))
    if len(set(keys)) == len(keys):
        return []
    groups = defaultdict(list)
    for each, label in zip(keys, labels, strict=True):
        groups[each].append(label)
    return [group for group in groups.values() if len(group) > 1]


def match(scale: Scale, labels: Array) -> Array:
    """The code of each label on a listed scale, allowing for slips; -1 if none."""
    codes = scale.codes_of(labels)
    unmatched = np.flatnonzero(codes < 0)
    if not len(unmatched) or not scale.size:
        return codes
    others = labels[unmatched].tolist()
    if scale.kind == "number":
        numbers = [x if isinstance(x, int | float) else np.nan for x in others]
        codes[unmatched] = _nearly_equal(scale.labels, numbers)
        return codes
    code_of: dict[Label, int] = {}
    for code, key in enumerate(map(spelling, scale.labels.tolist())):
        # A spelling of two listed labels could be either.
        code_of[key] = -1 if key in code_of else code
    codes[unmatched] = [code_of.get(spelling(label), -1) for label in others]
    return codes


def _nearly_equal(listed_numbers: Array, numbers: list[float]) -> Array:
    known, wanted = listed_numbers.astype(float), np.array(numbers, dtype=float)
    order = np.argsort(known)
    midpoints = (known[order][1:] + known[order][:-1]) / 2
    nearest = order[midpoints.searchsorted(wanted)]
    # Whole numbers are exact, however large.
    tolerance = min(_ROUNDING_STEPS * np.spacing(np.abs(known).max()), 1e-6)
    gap = np.abs(known[nearest] - wanted)
    return np.asarray(np.where((gap > 0) & (gap <= tolerance), nearest, -1))


def respellings(
    counts: Mapping[Label, float], distinct: Collection[Label]
) -> dict[Label, Label]:
    """What each slip becomes: its `distinct` label, or else the commonest spelling."""
    changes: dict[Label, Label] = {}
    for group in lookalikes(counts):
        kept = [label for label in group if label in distinct]
        if len(kept) < 2:
            chosen = max(kept or sorted(group, key=repr), key=counts.__getitem__)
            changes |= {label: chosen for label in group if label != chosen}
    return changes
