"""The scale: the labels that ratings are coded against, their order and spacing."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sk_agreement._common import Array, listed, shown
from sk_agreement._ratings.factorize import (
    EXACT_INTEGERS,
    Factors,
    Origin,
    code_type,
    factorize,
)
from sk_agreement._ratings.indexing import lookup, widened
from sk_agreement._ratings.labels import (
    as_label,
    common_kind,
    in_natural_order,
    label_array,
)


class Scale(NamedTuple):
    """Code `k` stands for `labels[k]`.

    `ordered` says that the user chose the order, and `checked` that doubtful text
    has already been reported.
    """

    labels: Array
    kind: str = "number"
    origin: Origin = Origin.SEEN
    ordered: bool = False
    checked: bool = False

    @property
    def size(self) -> int:
        return len(self.labels)

    @property
    def blanks(self) -> Collection[str]:
        """The blank strings that are real labels here."""
        if self.kind != "text":
            return ()
        return {label for label in self.labels if not label.strip()}

    def factors(self, codes: Array) -> Factors:
        """Codes on this scale, ready to be merged with other ratings."""
        return Factors(codes, self.labels, False, self.origin, self.ordered)

    def codes_of(self, labels: Array) -> Array:
        """The code of each label, or -1 for one that is off the scale."""
        code_of = dict(zip(self.labels.tolist(), range(self.size), strict=True))
        return np.array([code_of.get(x, -1) for x in labels.tolist()], dtype=np.intp)

    def decode(self, codes: Array) -> Array:
        """Labels for codes: a gap is NaN among ordinary numbers, else None."""
        if codes.min(initial=0) >= 0:
            return self.labels[codes]
        if _is_exact_as_float(self.labels) and self.labels.dtype != bool:
            return lookup(self.labels.astype(float), codes, np.nan)
        return lookup(self.labels.astype(object), codes, None)

    def values(self, purpose: str) -> Array:
        """Each label's place on the number line: its value, or 1...q for text."""
        if self.kind != "number":
            if self.ordered or self.size < 2:
                return np.arange(1, self.size + 1)
            raise ValueError(
                f"{purpose} needs an order, but the labels {listed(self.labels)} have "
                "none. Pass labels=[...] from lowest to highest, or convert the "
                "ratings to numbers."
            )
        values = self.labels.astype(int) if self.labels.dtype == bool else self.labels
        if self.ordered:
            rising = values[1:] > values[:-1]
            if rising.any() and not rising.all():
                raise ValueError(
                    f"{purpose} spaces numbers by value, but labels neither rise nor "
                    f"fall: {listed(self.labels, 10)}. Sort labels, or use text "
                    "labels for an order of your own."
                )
        return values


def declare(labels: Any) -> Scale | None:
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


def _is_exact_as_float(values: Array) -> bool:
    if values.dtype.kind != "i" or not len(values):
        return values.dtype.kind != "O"
    return max(-int(values.min()), int(values.max())) <= EXACT_INTEGERS


def _merge_numbers(sources: Sequence[Factors]) -> tuple[list[Array], Scale] | None:
    """Merge without leaving NumPy, unless that would round large integers."""
    tables = [source.values for source in sources]
    longest = max(tables, key=len)
    prefix = longest.tobytes() if len(tables) > 1 else b""
    for table in tables:
        if table is not longest and not (
            table.dtype == longest.dtype and prefix.startswith(table.tobytes())
        ):
            break
    else:
        return [source.codes for source in sources], Scale(longest)
    joined = np.concatenate(tables)
    if joined.dtype.kind == "f" and not all(map(_is_exact_as_float, tables)):
        return None
    merged = factorize(joined, "ratings")
    places = np.split(merged.codes, np.cumsum([len(table) for table in tables])[:-1])
    codes = [lookup(p, source.codes) for p, source in zip(places, sources, strict=True)]
    return codes, Scale(merged.values)


def _clean(source: Factors, name: str, blanks: Collection[str]) -> list[Any]:
    """The label behind each of the source's codes, or None."""
    labels = [as_label(value, name, blanks) for value in source.values.tolist()]
    if source.origin or (source.complete and source.values.dtype == object):
        return labels
    # The values of an integer array or a reordered series include unused ones.
    used = np.zeros(len(labels) + 1, dtype=bool)
    used[source.codes] = True
    return [x if on else None for x, on in zip(labels, used.tolist(), strict=False)]


def _merge_labels(
    sources: Sequence[Factors], cleaned: list[list[Any]], name: str
) -> Scale:
    lists = [[x for x in dict.fromkeys(labels) if x is not None] for labels in cleaned]
    union: Mapping[Any, None] = dict.fromkeys(x for labels in lists for x in labels)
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


def refuse_strays(strays: Collection[Any], labels: Collection[Any], name: str) -> None:
    """Raise if there are ratings outside a declared scale."""
    if len(strays):
        raise ValueError(
            f"{name} holds {listed(sorted(strays, key=repr))}, outside the declared "
            f"labels [{listed(labels, 10)}]. Correct the ratings or add to labels."
        )
