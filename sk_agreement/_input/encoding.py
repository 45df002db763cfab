"""Put the values of several columns on one scale."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.indexing import code_type, lookup, widened
from sk_agreement._data.labels import (
    as_label,
    common_kind,
    in_natural_order,
    label_array,
)
from sk_agreement._data.scale import Origin, Scale, is_exact_as_float
from sk_agreement._input.factorize import Factors, factorize
from sk_agreement._types import Array, Id, Label, Raw


def declare(labels: Raw) -> Scale | None:
    """The scale that the `labels` argument describes."""
    if labels is None:
        return None
    listable = hasattr(labels, "__iter__") and getattr(labels, "ndim", 1) == 1
    if not listable or isinstance(labels, str | bytes):
        raise ValueError(
            f"labels must list the scale, such as [1, 2, 3], but got {shown(labels)}."
        )
    factors = factorize(labels, "labels")
    given = lookup(factors.values.astype(object), factors.codes, None).tolist()
    blanks = [value for value in given if isinstance(value, str) and not value.strip()]
    cleaned = [as_label(value, "labels", blanks) for value in given]
    if not cleaned or None in cleaned or len(set(cleaned)) < len(cleaned):
        raise ValueError(
            "labels must list at least one label, each once and none missing, but "
            f"got [{listed(given, 10)}]."
        )
    kind = common_kind(cleaned, "labels")
    ordered = not isinstance(labels, set | frozenset)
    if not ordered:
        cleaned = in_natural_order(cleaned, kind)
    return Scale(label_array(cleaned, kind), kind, Origin.DECLARED, ordered, True)


def encode(
    sources: Sequence[Factors], name: str, blanks: Collection[str] = ()
) -> tuple[list[Array], Scale]:
    """Put several sources on one scale: their codes, and it."""
    codes, scale, _ = encode_compactly(sources, name, blanks)
    return list(map(widened, codes)), scale


def encode_compactly(
    sources: Sequence[Factors], name: str, blanks: Collection[str]
) -> tuple[list[Array], Scale, bool]:
    """`encode` for a `Grid`: codes may be bytes. Also says if no source has gaps."""
    complete, plain = True, True
    for source in sources:
        complete &= source.complete
        plain &= not source.origin and source.values.dtype.kind != "O"
    merged = _merge_numbers(sources) if plain else None
    if merged is not None:
        return *merged, complete

    cleaned = [_clean(source, name, blanks) for source in sources]
    scale = _merge_labels(sources, cleaned, name)
    code_of = dict(zip(scale.labels.tolist(), range(scale.size), strict=True))
    codes = []
    for source, labels in zip(sources, cleaned, strict=True):
        new_codes = [code_of.get(label, -1) for label in labels]
        complete &= -1 not in new_codes
        unchanged = new_codes == list(range(len(new_codes)))
        table = np.array([*new_codes, -1], dtype=code_type(scale.size))
        codes.append(source.codes if unchanged else table.take(source.codes))
    return codes, scale, complete


def _merge_numbers(sources: Sequence[Factors]) -> tuple[list[Array], Scale] | None:
    """Merge without leaving NumPy, unless that would round large integers."""
    tables = [source.values for source in sources]
    longest = max(tables, key=len)
    if all(_begins(longest, table) for table in tables):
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


def _clean(source: Factors, name: str, blanks: Collection[str]) -> list[Label]:
    """The label behind each of the source's codes, or None."""
    labels = [as_label(value, name, blanks) for value in source.values.tolist()]
    if source.origin or (source.complete and source.values.dtype == object):
        return labels
    # The values of an integer array or a reordered series include unused ones.
    used = np.zeros(len(labels) + 1, dtype=bool)
    used[source.codes] = True
    return [x if on else None for x, on in zip(labels, used.tolist(), strict=False)]


def _merge_labels(
    sources: Sequence[Factors], cleaned: list[list[Label]], name: str
) -> Scale:
    lists = [[x for x in dict.fromkeys(labels) if x is not None] for labels in cleaned]
    union: Mapping[Id, None] = dict.fromkeys(x for labels in lists for x in labels)
    kind = common_kind(union, name)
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
