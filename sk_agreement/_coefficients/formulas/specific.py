"""Specific agreement: the chance that a label is given by another rater too."""

import numpy as np

from sk_agreement._coefficients.base import Coefficient, Definition
from sk_agreement._coefficients.distances import Distance
from sk_agreement._coefficients.members import Members
from sk_agreement._common import shown
from sk_agreement._data.codes import Codes
from sk_agreement._data.indexing import distinct
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._types import Array, Label


class SpecificAgreement(Coefficient):
    name, title = "specific_agreement", "Specific agreement"
    floor, bands = 0.0, None

    def __init__(self, pos_label: Label = 1) -> None:
        self.pos_label = pos_label

    def use(self, labels: Scale | None) -> ScaleUse:
        return ScaleUse(labels, categories=True, sets=True)

    def distance(self, scale: Scale) -> Distance:
        if scale.kind != "set":
            return Members.of_label(self.pos_label, scale)
        if self.pos_label != 1:
            raise ValueError(
                f"pos_label is {shown(self.pos_label)}, but the ratings are sets, "
                "whose elements all count. Leave it out, or use label_agreement for "
                "each element."
            )
        return Members.on(scale)

    def distance_within_class(self, scale: Scale) -> Distance:
        return Members.on(scale)

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        assert isinstance(distance, Members)
        entries, n_elements = codes.entries(), distance.n_elements
        entry, element = distance.held_by(entries.code)
        keys = entries.row[entry] * n_elements + element
        cells, place = distinct(keys, codes.n_rows * n_elements)
        # For each item and element: the ratings that hold it, and all the item's.
        given = np.bincount(place, entries.amounts[entry], len(cells))
        row = cells // n_elements
        sizes = entries.sizes[row]
        features = [
            np.bincount(row, given * partners, codes.n_rows).astype(float)
            for partners in (sizes - given, sizes - 1)
        ]
        return Definition(features, lambda n, unmatched, pairs: (unmatched, pairs))
