"""The classes, or the elements of sets, that each label holds."""

import numpy as np

from sk_agreement._coefficients.distances import Nominal
from sk_agreement._common import listed, shown
from sk_agreement._data.ids import positions
from sk_agreement._data.indexing import lookup, object_array, offsets, ranges
from sk_agreement._data.labels import as_label, in_natural_order, kind_of
from sk_agreement._data.scale import Scale
from sk_agreement._data.spelling import match
from sk_agreement._types import Array, KeyFunction, Label


class Members(Nominal):
    """Label `owner[i]` holds `element[i]`. Owners rise, and a label may hold none.

    Only equal elements match. Each belongs to a class, `class_of[element]`, which is
    one of the `names`. If the user has `listed` those, an average is over them all.
    """

    def __init__(
        self,
        size: int,
        owner: Array,
        element: Array,
        class_of: Array,
        names: Array,
        listed: bool = False,
    ) -> None:
        super().__init__(size)
        kept = class_of[element] >= 0
        self.owner, self.element = owner[kept], element[kept]
        self.class_of, self.names, self.listed = class_of, names, listed
        self.n_elements = max(len(class_of), 1)
        self._lengths = np.bincount(self.owner, minlength=size)
        self._starts = offsets(self._lengths)[:-1]

    @classmethod
    def on(
        cls, scale: Scale, classes: Scale | None = None, key: KeyFunction | None = None
    ) -> "Members":
        """Each label holds itself and each set its elements, of these `classes`.

        An element is its own class, unless `key` gives it one, or None for none.
        """
        if scale.kind == "set":
            owner, element, elements = scale.elements()
            names = object_array(elements)
        else:
            owner = element = np.arange(scale.size)
            names = scale.labels
        class_of = np.arange(len(names))
        if key is not None:
            of_each = list(map(key, names.tolist()))
            found = in_natural_order(set(of_each) - {None}, "class")
            class_of, names = positions(found, of_each), object_array(found)
        if classes is None:
            return cls(
                scale.size, owner, element, class_of, names, scale.tags is not None
            )
        kinds = {kind_of(name) for name in names[:1].tolist()} | {classes.kind}
        if len(kinds) > 1 and classes.kind != "mixed":
            raise ValueError(
                f"labels lists {listed(classes.labels, 3)}, but the classes are "
                f"{listed(names, 3)}. Give both one type."
            )
        class_of = lookup(match(classes, names), class_of)
        return cls(scale.size, owner, element, class_of, classes.labels, listed=True)

    @classmethod
    def of_label(
        cls, pos_label: Label, scale: Scale, classes: Scale | None = None
    ) -> "Members":
        """Only `pos_label` holds anything. The scale may lack it beside one other."""
        code = _code_of_positive(pos_label, scale, classes)
        owner = np.flatnonzero(np.arange(scale.size) == code)
        name = object_array([pos_label])
        return cls(scale.size, owner, 0 * owner, np.zeros(1, np.intp), name)

    def of_class(self, pos_label: Label, classes: Scale | None) -> "Members":
        """With only the elements of one class."""
        kind = kind_of(self.names[0]) if len(self.names) else "text"
        code = _code_of_positive(pos_label, Scale(self.names, kind), classes)
        class_of = np.where((self.class_of == code) & (code >= 0), 0, -1)
        name = object_array([pos_label])
        return Members(self.size, self.owner, self.element, class_of, name)

    def with_second_label(self) -> "Members":
        """Where the one label is not the positive one, the second is."""
        owner, element = self.owner, self.element
        if not len(owner) and len(self.class_of):
            owner, element = np.ones(1, np.intp), np.zeros(1, np.intp)
        return Members(2, owner, element, self.class_of, self.names, self.listed)

    def class_totals(self, of_labels: Array) -> Array:
        """From an amount for each label, that of each class."""
        classes = self.class_of[self.element]
        return np.bincount(classes, of_labels[self.owner], len(self.names))

    def holds_nothing(self, codes: Array) -> Array:
        return np.asarray(self._lengths[codes] == 0)

    def held_by(self, codes: Array) -> tuple[Array, Array]:
        """Each element of each of these labels: the label's position, and it."""
        position, member = ranges(self._starts[codes], self._lengths[codes])
        return position, self.element[member]

    def holds(self, codes: Array, elements: Array) -> Array:
        """Whether each label holds the element beside it."""
        known = self.owner * self.n_elements + self.element
        return np.isin(codes * self.n_elements + elements, known)


def _code_of_positive(pos_label: Label, scale: Scale, classes: Scale | None) -> int:
    """-1 where it is rightly absent: it is listed, or there is only its opposite."""
    label = as_label(pos_label, "pos_label", scale.unusual)
    wanted = object_array([label])
    (code,) = match(scale, wanted)
    is_listed = classes is not None and match(classes, wanted)[0] >= 0
    is_opposite = scale.size == 0 or (scale.size == 1 and kind_of(label) == scale.kind)
    if code < 0 and not (is_listed or is_opposite):
        raise ValueError(
            f"pos_label is {shown(pos_label)}, but the labels are "
            f"{listed(scale.labels)}. Pass the one that counts as positive, or "
            "list it in labels=[...] if nobody gave it."
        )
    return int(code)
