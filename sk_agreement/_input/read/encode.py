"""Put the values of several columns on one scale."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.ids import plain_list, positions
from sk_agreement._data.indexing import code_type, lookup, object_array, widened
from sk_agreement._data.labels import (
    as_label,
    common_kind,
    in_natural_order,
    is_numeral,
    kind_of,
    label_array,
    reads_as_gap,
)
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Origin, Scale, is_exact_as_float
from sk_agreement._data.spelling import (
    lookalikes,
    match,
    respellings,
    spelling,
    without_empty_decimals,
)
from sk_agreement._input.checks.text import (
    refuse_distinct_spellings,
    warn_of_spellings,
    would_be_one_label,
)
from sk_agreement._input.read.factorize import Factors, factorize
from sk_agreement._input.read.native import native
from sk_agreement._types import Array, Id, Label, Raw, Values

# The scale of up to this many texts is cached, since a loop meets the same ones.
_FEW_TEXTS = 32


class Declared(NamedTuple):
    """The user's `labels` and `missing_values`, which decide how values are read."""

    labels: Scale | None = None
    missing_values: tuple[Label, ...] | None = None
    # Whether the user named the raters, and so said that the columns are raters.
    has_raters: bool = False

    @property
    def unusual(self) -> Collection[Label]:
        return self.labels.unusual if self.labels else ()


def declare(labels: Raw) -> Scale | None:
    """The scale that the `labels` argument describes."""
    if labels is None:
        return None
    labels = native(labels)
    listable = hasattr(labels, "__iter__") and getattr(labels, "ndim", 1) == 1
    if not listable or isinstance(labels, str | bytes):
        raise ValueError(
            f"labels must list the scale, such as [1, 2, 3], but got {shown(labels)}."
        )
    factors = factorize(labels, "labels")
    given = lookup(factors.values.astype(object), factors.codes, None).tolist()
    unusual = [
        value for value in given if isinstance(value, str) and reads_as_gap(value)
    ]
    cleaned = [as_label(value, "labels", unusual) for value in given]
    if not cleaned or None in cleaned or len(set(cleaned)) < len(cleaned):
        raise ValueError(
            "labels must list at least one label, each once and none missing, but "
            f"got [{listed(given, 10)}]."
        )
    # Numbers may stand beside grades such as "1+", but not beside numerals.
    numerals = any(isinstance(label, str) and is_numeral(label) for label in cleaned)
    kind = common_kind(cleaned, "labels", () if numerals else cleaned)
    ordered = not isinstance(labels, set | frozenset)
    if not ordered:
        cleaned = in_natural_order(cleaned, kind)
    return Scale(label_array(cleaned, kind), kind, Origin.DECLARED, ordered)


def encode(
    sources: Sequence[Factors], name: str, unusual: Collection[Label] = ()
) -> tuple[list[Array], Scale]:
    """Put several sources on one scale: their codes, and it."""
    codes, scale, _ = encode_compactly(sources, name, unusual)
    return list(map(widened, codes)), scale


def encode_compactly(
    sources: Sequence[Factors], name: str, unusual: Collection[Label]
) -> tuple[list[Array], Scale, bool]:
    """`encode` for a `Grid`: codes may be bytes. Also says if no source has gaps."""
    complete, plain = True, True
    for source in sources:
        complete &= source.complete
        plain &= not source.origin and source.values.dtype.kind != "O"
    merged = _merge_numbers(sources) if plain else None
    if merged is not None:
        return *merged, complete

    if not unusual and (short := _merge_short_texts(sources)):
        return *short, complete
    unusual = _with_chosen_labels(unusual, sources)
    cleaned = [_clean(source, name, unusual) for source in sources]
    if any(source.ordered for source in sources):
        cleaned = _respelled(sources, cleaned)
    scale = _merge_labels(sources, cleaned, name, unusual)
    code_of = dict(zip(scale.labels.tolist(), range(scale.size), strict=True))
    codes = []
    for source, labels in zip(sources, cleaned, strict=True):
        new_codes = [code_of.get(label, -1) for label in labels]
        complete &= -1 not in new_codes
        unchanged = new_codes == list(range(len(new_codes)))
        table = np.array([*new_codes, -1], dtype=code_type(scale.size))
        codes.append(source.codes if unchanged else table.take(source.codes))
    return codes, scale, complete


def encode_ratings(
    sources: Sequence[Factors], name: str, declared: Declared
) -> tuple[list[Array], Scale, bool]:
    """`encode_compactly` with the user's options."""
    return encode_compactly(
        without_missing_values(sources, declared), name, declared.unusual
    )


def _merge_numbers(sources: Sequence[Factors]) -> tuple[list[Array], Scale] | None:
    """Merge without leaving NumPy, unless that would round large integers."""
    tables = [source.values for source in sources]
    longest = max(tables, key=len)
    if all(map(_begins, [longest] * len(tables), tables)):
        # Every source's codes already point at the right places in the longest.
        return [source.codes for source in sources], Scale(longest)
    joined = np.concatenate(tables)
    if joined.dtype.kind == "f" and not all(map(is_exact_as_float, tables)):
        return None
    merged = factorize(joined, "ratings")
    places = np.split(merged.codes, np.cumsum([len(table) for table in tables])[:-1])
    codes = [lookup(p, source.codes) for p, source in zip(places, sources, strict=True)]
    return codes, Scale(merged.values)


def _begins(whole: Array, start: Array) -> bool:
    if start is whole:
        return True
    return start.dtype == whole.dtype and whole.tobytes().startswith(start.tobytes())


def _merge_short_texts(sources: Sequence[Factors]) -> tuple[list[Array], Scale] | None:
    """The usual text: a few labels, no gaps and no categories."""
    if not all(
        s.complete and not s.origin and len(s.values) <= _FEW_TEXTS for s in sources
    ):
        return None
    texts = tuple(tuple(source.values.tolist()) for source in sources)
    if not all(type(x) is str for own in texts for x in own) or not (
        found := _scale_of_texts(texts)
    ):
        return None
    tables, scale = found
    return [
        table.take(s.codes) for table, s in zip(tables, sources, strict=True)
    ], scale


@lru_cache(maxsize=64)
def _scale_of_texts(
    texts: tuple[tuple[str, ...], ...],
) -> tuple[list[Array], Scale] | None:
    labels = sorted(set(chain.from_iterable(texts)))
    if any(map(reads_as_gap, labels)):
        return None
    tables = [positions(labels, own).astype(code_type(len(labels))) for own in texts]
    return tables, Scale(object_array(labels), "text")


def _with_chosen_labels(
    unusual: Collection[Label], sources: Sequence[Factors]
) -> Collection[Label]:
    """Ordered categories list their labels, be it the language "nan" or numbers."""
    for source in sources:
        labels = source.values.tolist() if source.ordered else []
        if {"text"} <= set(map(kind_of, labels)) <= {"text", "number"}:
            scale = Scale(source.values, "mixed", ordered=True)
            if scale.has_chosen_order:
                unusual = {*unusual, *scale.unusual}
    return unusual


def _clean(source: Factors, name: str, unusual: Collection[Label]) -> list[Label]:
    """The label behind each of the source's codes, or None."""
    labels = [as_label(value, name, unusual) for value in source.values.tolist()]
    if source.origin or (source.complete and source.values.dtype == object):
        return labels
    # The values of an integer array or a reordered series include unused ones.
    used = np.zeros(len(labels) + 1, dtype=bool)
    used[source.codes] = True
    return [x if on else None for x, on in zip(labels, used.tolist(), strict=False)]


def _respelled(
    sources: Sequence[Factors], cleaned: list[list[Label]]
) -> list[list[Label]]:
    """Ordered categories list their labels, so other sources' slips match them."""
    ordered = [own for s, own in zip(sources, cleaned, strict=True) if s.ordered]
    known = [x for x in max(ordered, key=len, default=[]) if isinstance(x, str)]
    if not known:
        return cleaned
    scale = Scale(object_array(known), "text")
    respelled = []
    for labels in cleaned:
        codes = match(scale, object_array(labels)).tolist()
        respelled.append(
            [x if at < 0 else known[at] for x, at in zip(labels, codes, strict=True)]
        )
    return respelled


def _merge_labels(
    sources: Sequence[Factors],
    cleaned: list[list[Label]],
    name: str,
    unusual: Collection[Label],
) -> Scale:
    lists = [[x for x in dict.fromkeys(labels) if x is not None] for labels in cleaned]
    union: Mapping[Id, None] = dict.fromkeys(x for labels in lists for x in labels)
    kind = common_kind(union, name, unusual)
    given = [(s, labels) for s, labels in zip(sources, lists, strict=True) if s.origin]
    if not given:
        return Scale(label_array(in_natural_order(union, kind), kind), kind)

    lead, order = max(given, key=lambda g: (g[0].origin, g[0].ordered, len(g[1])))
    if lead.origin is Origin.DECLARED:
        refuse_strays(union.keys() - set(order), order, name)
    place = {label: at for at, label in enumerate(order)}
    covers = len(order) == len(union)
    ordered = covers and lead.ordered
    if ordered and lead.origin is not Origin.DECLARED:
        ordered = all(
            labels == sorted(labels, key=place.__getitem__)
            for source, labels in given
            if source.ordered
        )
    if not covers or (kind == "number" and not ordered):
        order = in_natural_order(union, kind)
    return Scale(label_array(order, kind), kind, lead.origin, ordered)


def refuse_strays(
    strays: Collection[Label], labels: Collection[Label], name: str
) -> None:
    """Raise if there are ratings outside a declared scale."""
    if len(strays):
        raise ValueError(
            f"{name} holds {listed(sorted(strays, key=repr))}, outside the declared "
            f"labels [{listed(labels, 10)}]. Correct the ratings or add to labels."
        )


def read_missing_values(values: Values | None) -> tuple[Label, ...] | None:
    if values is None:
        return None
    given = plain_list(values, "missing_values")
    texts = [value for value in given if isinstance(value, str)]
    return tuple({as_label(value, "missing_values", texts) for value in given})


def without_missing_values(
    sources: Sequence[Factors], declared: Declared
) -> Sequence[Factors]:
    """The sources, with gaps in place of `missing_values`."""
    if not declared.missing_values:
        return sources
    if declared.labels and (
        both := set(declared.missing_values) & set(declared.labels.labels.tolist())
    ):
        raise ValueError(
            f"labels and missing_values both list {listed(both)}. Keep it in one."
        )
    markers = set(map(_as_marker, declared.missing_values))
    unusual = _with_chosen_labels(declared.unusual, sources)
    given = [[as_label(x, "data", unusual) for x in s.values.tolist()] for s in sources]
    kept = [
        [None if _as_marker(x) in markers else x for x in labels] for labels in given
    ]
    before, after = (
        {x for labels in each for x in labels if isinstance(x, str)}
        for each in (given, kept)
    )
    wants_text = declared.labels is not None and declared.labels.kind == "text"
    if before != after and _are_numbers(after) and not wants_text:
        # Only the markers made a file's numbers arrive as text.
        kept = [
            [Decimal(x) if isinstance(x, str) else x for x in labels] for labels in kept
        ]
    return [
        source._replace(values=object_array(labels), complete=False)
        for source, labels in zip(sources, kept, strict=True)
    ]


def _are_numbers(texts: Collection[str]) -> bool:
    """Numerals are codes if, as numbers, two such as 1.1 and 1.10 would merge."""
    if not all(map(is_numeral, texts)):
        return False
    spellings = {without_empty_decimals(text.strip()) for text in texts}
    return len(spellings) == len(set(map(Decimal, texts)))


def _as_marker(label: Label) -> Label:
    """So that -99 also marks "-99", and "n/a" marks "N/A"."""
    if isinstance(label, str) and is_numeral(label):
        return float(label)
    return spelling(label)


def merge_spellings(ratings: Ratings, classes: Collection[Label] = ()) -> Ratings:
    """Make one label, or one element of sets, of those that differ only in spelling.

    A classifier's `classes` are listed labels: they stay apart, and attract slips in
    silence.
    """
    scale = ratings.scale
    labels = scale.labels.tolist()
    sets = scale.kind == "set"
    words = frozenset().union(*labels) if sets else labels
    if scale.has_chosen_order or not (groups := lookalikes(words)):
        return ratings
    counts = dict.fromkeys(words, 0.0)
    totals = ratings.label_totals(ratings.frequency).tolist()
    for label, total in zip(labels, totals, strict=True):
        for word in label if sets else (label,):
            counts[word] += total
    changes = respellings(counts, {*classes, *scale.distinct})
    if len(words) - len(changes) == 1 and not any(word in classes for word in words):
        raise would_be_one_label(words)
    doubtful = [g for g in groups if not any(word in classes for word in g)]
    if not sets:
        merging = [g for g in doubtful if any(word in changes for word in g)]
        refuse_distinct_spellings(ratings, merging)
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
