"""One label in several spellings, and numbers that differ only by rounding."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping

import numpy as np

from sk_agreement._common import listed, warn
from sk_agreement._data.ids import positions
from sk_agreement._data.indexing import object_array
from sk_agreement._data.labels import in_natural_order
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Scale
from sk_agreement._types import Array, Label, Raw

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b"))
_TAG_SEPARATOR = re.compile(r"\s*[;|,]\s*")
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


def merge_spellings(ratings: Ratings, classes: Collection[Label] = ()) -> Ratings:
    """Make one label, or one element of sets, of those that differ only in spelling.

    A classifier's `classes` are listed labels: they stay apart, and attract slips in
    silence.
    """
    scale = ratings.scale
    labels = scale.labels.tolist()
    sets = scale.kind == "set"
    words = frozenset().union(*labels) if sets else labels
    if not (groups := lookalikes(words)):
        return ratings
    counts = dict.fromkeys(words, 0.0)
    totals = ratings.label_totals(ratings.frequency).tolist()
    for label, total in zip(labels, totals, strict=True):
        for word in label if sets else (label,):
            counts[word] += total
    changes = respellings(counts, {*classes, *scale.distinct})
    if len(words) - len(changes) == 1 and not any(word in classes for word in words):
        raise ValueError(
            f"The labels {listed(sorted(words))} differ only in case, spaces or "
            "Unicode form, so they would all be one label. If they are different "
            "labels, list them in labels=[...]."
        )
    doubtful = [g for g in groups if not any(word in classes for word in g)]
    warn_of_spellings(doubtful, changes)
    if sets:
        labels = [frozenset(changes.get(x, x) for x in label) for label in labels]
    else:
        labels = [changes.get(label, label) for label in labels]
    kept = list(dict.fromkeys(labels))
    if not scale.ordered:
        kept = in_natural_order(kept, scale.kind)
    return ratings.recode(
        positions(kept, labels), scale._replace(labels=object_array(kept))
    )


def warn_of_spellings(
    groups: list[list[Label]], changes: Mapping[Label, Label]
) -> None:
    if not groups:
        return
    labels = [label for group in groups for label in sorted(group, key=repr)]
    outcome = "count as one label. If they are different, list them in labels=[...]"
    if not any(label in changes for label in labels):
        outcome = (
            "stay apart, as the checkpoint has them. If they are one label, correct "
            "the checkpoint; if not, list them in labels=[...]"
        )
    warn(
        f"The labels {listed(labels)} differ only in case, spaces or Unicode form, and "
        f"{outcome}."
    )


def doubts_about_spelling(texts: list[str]) -> list[str]:
    """Labels that stay apart, though they may be the same."""
    doubts, joined = [], "".join(texts)
    if _TAG_SEPARATOR.search(joined) and (tags := _unlike_spellings(texts, _as_tags)):
        doubts.append(
            f"The labels {listed(tags)} hold the same tags in another order, but count "
            "as different labels. To compare them as sets, split them: "
            "set(text.split(';'))."
        )
    if "." in joined and (numbers := _unlike_spellings(texts, _as_number)):
        doubts.append(
            f"The labels {listed(numbers)} are one number, but count as different "
            "labels because they are text. Convert them, as pd.to_numeric does."
        )
    elif "." in joined and (words := _unlike_spellings(texts, _without_full_stop)):
        doubts.append(
            f"The labels {listed(words)} differ only in a full stop, but count as "
            "different labels. Remove it with text.rstrip('.'), or list both in "
            "labels=[...]."
        )
    return doubts


def _unlike_spellings(texts: list[str], key: Callable[[str], Hashable]) -> list[Label]:
    groups = lookalikes(texts, key)
    return [x for g in groups if len(set(map(spelling, g))) > 1 for x in g]


def _as_tags(text: str) -> Hashable:
    return frozenset(map(spelling, _TAG_SEPARATOR.split(text)))


def _without_full_stop(text: str) -> Hashable:
    return spelling(text.strip().removesuffix("."))


def _as_number(text: str) -> Hashable:
    # Only "1" and "1.0": as codes, "1.1" and "1.10" are different.
    return (
        text.strip().rstrip("0").removesuffix(".")
        if re.fullmatch(r"\s*[+-]?\d+\.0*\s*", text)
        else text
    )
