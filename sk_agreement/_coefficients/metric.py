"""A coefficient together with the options that every metric takes."""

from typing import NamedTuple

import numpy as np

from sk_agreement._coefficients.base import Coefficient
from sk_agreement._data.scale import Scale, ScaleUse


class Metric(NamedTuple):
    coefficient: Coefficient
    labels: Scale | None = None
    replace_undefined_by: float = np.nan
    # As the user wrote them, for a scorer's repr.
    given_options: tuple[tuple[str, object], ...] = ()

    @property
    def use(self) -> ScaleUse:
        return self.coefficient.use(self.labels)
