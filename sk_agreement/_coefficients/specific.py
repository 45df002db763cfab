"""Specific agreement: the chance that a label is given by another rater too."""

import numpy as np
from scipy import sparse

from sk_agreement._coefficients.base import Coefficient, Definition
from sk_agreement._coefficients.classification import positive_code
from sk_agreement._coefficients.distances import Distance, Nominal
from sk_agreement._coefficients.pairs import scored_rows
from sk_agreement._common import shown
from sk_agreement._data.codes import Codes
from sk_agreement._data.indexing import distinct, offsets, ranges
from sk_agreement._data.ratings import Ratings
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._types import Array, Label


class Members(Nominal):
    """The elements that each label holds: label `owner[i]` has `element[i]`."""

    def __init__(self, size: int, owner: Array, element: Array) -> None:
        super().__init__(size)
        self._element, self._lengths = element, np.bincount(owner, minlength=size)
        self._starts = offsets(self._lengths)[:-1]

    @classmethod
    def only(cls, size: int, code: int) -> "Members":
        """One label holds the one element; with code -1, none does."""
        owner = np.flatnonzero(np.arange(size) == code)
        return cls(size, owner, np.zeros_like(owner))

    def pairs(self, codes: Codes) -> tuple[Array, Array, Array, Array]:
        """For each row and element in it: the pairs of ratings that start with it.

        Gives the row, the element, the pairs that end without it, and all of them.
        """
        entries, n_elements = codes.entries(), int(self._element.max(initial=0)) + 1
        entry, member = ranges(self._starts[entries.code], self._lengths[entries.code])
        keys = entries.row[entry] * n_elements + self._element[member]
        cells, place = distinct(keys, codes.n_rows * n_elements)
        given = np.bincount(place, entries.amounts[entry], len(cells))
        row, element = np.divmod(cells, n_elements)
        sizes = entries.sizes[row]
        return row, element, given * (sizes - given), given * (sizes - 1)


class SpecificAgreement(Coefficient):
    name, title = "specific_agreement", "Specific agreement"
    floor, bands = 0.0, None

    def __init__(self, pos_label: Label = 1) -> None:
        self.pos_label = pos_label

    def use(self, labels: Scale | None) -> ScaleUse:
        return ScaleUse(labels, categories=True, sets=True)

    def distance(self, scale: Scale) -> Distance:
        if scale.kind != "set":
            return Members.only(scale.size, positive_code(self.pos_label, scale))
        if self.pos_label != 1:
            raise ValueError(
                f"pos_label is {shown(self.pos_label)}, but the ratings are sets, "
                "whose elements all count. Leave it out, or use label_agreement for "
                "each element."
            )
        return Members(scale.size, *scale.elements()[:2])

    def binary_distance(self, label: int) -> Distance:
        return Members.only(2, label)

    def define(
        self, codes: Codes, distance: Distance, row_weights: Array
    ) -> Definition:
        assert isinstance(distance, Members)
        row, _, *pairs = distance.pairs(codes)
        features = [
            np.bincount(row, each, codes.n_rows).astype(float) for each in pairs
        ]
        return Definition(features, lambda n, unmatched, given: (unmatched, given))


def of_each_element(ratings: Ratings, member: sparse.csr_array) -> Array:
    """Specific agreement on each column of `member`; NaN if it was never compared."""
    (codes, weights), size = scored_rows(ratings), ratings.scale.size
    row, element, *pairs = Members(size, *member.nonzero()).pairs(codes)
    unmatched, given = (
        np.bincount(element, each * weights[row], member.shape[1]) for each in pairs
    )
    return np.asarray(1 - unmatched / np.where(given > 0, given, np.nan))
