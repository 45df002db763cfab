"""The classes, or the elements of sets, that each label holds."""

import numpy as np

from sk_agreement._coefficients.distances import Nominal
from sk_agreement._common import listed, shown
from sk_agreement._data.indexing import object_array, offsets, ranges
from sk_agreement._data.labels import as_label, kind_of
from sk_agreement._data.scale import Scale
from sk_agreement._data.spelling import match
from sk_agreement._types import Array, Label


class Members(Nominal):
    """Label `owner[i]` holds `element[i]`. Owners rise, and a label may hold none.

    `n_listed` is the number of classes to average over, where the user has fixed it.
    """

    def __init__(
        self, size: int, owner: Array, element: Array, n_listed: int | None = None
    ) -> None:
        super().__init__(size)
        self.owner, self.element, self.n_listed = owner, element, n_listed
        self.n_elements = int(element.max(initial=0)) + 1
        self._lengths = np.bincount(owner, minlength=size)
        self._starts = offsets(self._lengths)[:-1]

    @classmethod
    def on(cls, scale: Scale, classes: Scale | None = None) -> "Members":
        """Each label holds itself and each set its elements, of these `classes`."""
        if scale.kind == "set":
            owner, element, elements = scale.elements()
            labels = object_array(elements)
        else:
            owner = element = np.arange(scale.size)
            labels = scale.labels
        if classes is None:
            return cls(
                scale.size, owner, element, None if scale.tags is None else len(labels)
            )
        kinds = {kind_of(label) for label in labels[:1].tolist()} | {classes.kind}
        if len(kinds) > 1 and classes.kind != "mixed":
            raise ValueError(
                f"labels lists {listed(classes.labels, 3)}, but the classes are "
                f"{listed(labels, 3)}. Give both one type."
            )
        element = match(classes, labels)[element]
        return cls(scale.size, owner[element >= 0], element[element >= 0], classes.size)

    @classmethod
    def of_label(
        cls, pos_label: Label, scale: Scale, classes: Scale | None = None
    ) -> "Members":
        """Only `pos_label` holds anything. The scale may lack it beside one other."""
        label = as_label(pos_label, "pos_label", scale.unusual)
        wanted = object_array([label])
        (code,) = match(scale, wanted)
        is_listed = classes is not None and match(classes, wanted)[0] >= 0
        is_opposite = scale.size == 0 or (
            scale.size == 1 and kind_of(label) == scale.kind
        )
        if code < 0 and not (is_listed or is_opposite):
            raise ValueError(
                f"pos_label is {shown(pos_label)}, but the labels are "
                f"{listed(scale.labels)}. Pass the one that counts as positive, or "
                "list it in labels=[...] if nobody gave it."
            )
        owner = np.flatnonzero(np.arange(scale.size) == code)
        return cls(scale.size, owner, np.zeros_like(owner))

    def with_second_label(self) -> "Members":
        return Members(2, self.owner, self.element, self.n_listed)

    def held_by(self, codes: Array) -> tuple[Array, Array]:
        """Each element of each of these labels: the label's position, and it."""
        position, member = ranges(self._starts[codes], self._lengths[codes])
        return position, self.element[member]

    def holds(self, codes: Array, elements: Array) -> Array:
        """Whether each label holds the element beside it."""
        known = self.owner * self.n_elements + self.element
        return np.isin(codes * self.n_elements + elements, known)
