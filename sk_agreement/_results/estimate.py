"""The result of an interval."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from sk_agreement._common import check_choice, listed, plural
from sk_agreement._results.rounding import (
    Amount,
    digits_to_tell_apart,
    number_text,
    pvalue_statement,
)
from sk_agreement._types import Array, Bands, Cell

TEST_SETS = "test sets of this size"
# Each band with the value that it starts at, from the highest down.
_BANDS = {
    "landis_koch": [
        (math.nextafter(0.8, 1), "almost perfect"),
        (math.nextafter(0.6, 1), "substantial"),
        (math.nextafter(0.4, 1), "moderate"),
        (math.nextafter(0.2, 1), "fair"),
        (0.0, "slight"),
        (-math.inf, "poor"),
    ],
    "krippendorff": [
        (0.8, "reliable"),
        (0.667, "tentative"),
        (-math.inf, "unreliable"),
    ],
    "koo_li": [
        (math.nextafter(0.9, 1), "excellent"),
        (0.75, "good"),
        (0.5, "moderate"),
        (-math.inf, "poor"),
    ],
}


@dataclass(frozen=True, repr=False)
class Record:
    """A result with fields of its own, and in a table also its row's other cells."""

    # Private values are no fields, so that a dataframe of results leaves them out.
    _cells: ClassVar[Mapping[str, Cell]] = {}
    _is_loss: ClassVar[bool] = False
    __iter__ = None  # `__getitem__` would otherwise make it look like a sequence.

    def _with(self, **values: object) -> Self:
        """Like `dataclasses.replace`, but for the private values too."""
        changed = copy.copy(self)
        vars(changed).update(values)
        return changed

    def __getitem__(self, name: str) -> Cell:
        if name in self._cells:
            return self._cells[name]
        if name in vars(self):
            return vars(self)[name]
        raise KeyError(name)

    if not TYPE_CHECKING:  # A type checker should still catch a misspelled field.

        def __getattr__(self, name: str) -> Cell:
            if name in self._cells:
                return self._cells[name]
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")


@dataclass(frozen=True, repr=False)
class Estimate(Record):
    """A score with its uncertainty.

    Read more in "Intervals and tests" (docs/intervals.md).

    Attributes
    ----------
    score : float
        The coefficient, or the difference of two.
    standard_error : float
        The standard deviation of `distribution`, or the delta method's or jackknife's.
    ci_lower, ci_upper : float
        The limits of the confidence interval.
    confidence_level : float
        The share of such intervals that should hold the true value.
    method : str or None
        The method that was really used.
    n_items, n_raters : int
        The items and raters that counted. A prediction is one of the raters.
    distribution : ndarray or None
        The plain bootstrap replicates, NaN where one was undefined.
    pvalue : float or None
        For a difference, the two-sided p-value: it is below ``1 -
        confidence_level`` when the interval leaves out zero. One that is only an upper
        bound prints as such.
    rater_effects : {"fixed", "random", "random biases"}
        Whether the interval describes these raters or new ones. "random biases" is
        these raters with their biases taken as a sample, as the ICC's F interval has it.
    name : str
        The coefficient in full, with its weights or form.
    bands : str or None
        The scale that `interpret` uses by default; None if none suits.

    See Also
    --------
    bootstrap_ci : A score with its confidence interval.

    Examples
    --------
    >>> from sk_agreement import analytic_ci
    >>> table = [[0, 0]] * 40 + [[0, 1]] * 9 + [[1, 0]] * 6 + [[1, 1]] * 45
    >>> analytic_ci("cohen", table)
    Estimate(Cohen's kappa 0.700, 95% CI [0.557, 0.842], analytic, 100 items, 2 raters, for these raters)
    """  # noqa: E501

    score: float
    standard_error: float
    ci_lower: float
    ci_upper: float
    confidence_level: float
    method: str | None
    n_items: int
    n_raters: int
    distribution: Array | None = field(default=None, compare=False)
    pvalue: float | None = None
    rater_effects: Literal["fixed", "random", "random biases"] = "fixed"
    name: str = ""
    bands: Bands | None = "landis_koch"
    _in_units: ClassVar[bool] = False
    # Whether it describes `TEST_SETS`, and not the score on all possible items.
    _of_test_sets: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.distribution is not None:
            self.distribution.flags.writeable = False

    def interpret(self, scale: Bands | None = None) -> str:
        """Name the band that the lower limit reaches; the score alone overstates it.

        Parameters
        ----------
        scale : {"landis_koch", "krippendorff", "koo_li"}, optional
            By default the one that suits the coefficient.
            Landis and Koch (1977), for kappas: poor below 0, slight to 0.2, fair to
            0.4, moderate to 0.6, substantial to 0.8, then almost perfect.
            Krippendorff (2004), for alpha: tentative from 0.667, reliable from 0.8.
            Koo and Li (2016), for the ICC: moderate from 0.5, good from 0.75,
            excellent above 0.9.

        Returns
        -------
        str
            The band, or "undefined" if there is no lower limit.

        Examples
        --------
        >>> from sk_agreement import analytic_ci
        >>> table = [[0, 0]] * 40 + [[0, 1]] * 9 + [[1, 0]] * 6 + [[1, 1]] * 45
        >>> analytic_ci("cohen", table).interpret()
        'moderate'
        """
        check_choice("scale", scale, [*_BANDS, None])
        if self.pvalue is not None:
            raise ValueError(
                "The bands describe a coefficient, but this Estimate is a difference "
                "of two. Read its interval and pvalue instead."
            )
        if (scale := scale or self.bands) is None:
            raise ValueError(
                f"No conventional bands suit {self.name or 'this score'}: they were "
                "drawn up for kappas, alpha and the ICC. Report its interval instead."
            )
        reached = (band for start, band in _BANDS[scale] if self.ci_lower >= start)
        return next(reached, "undefined")

    @property
    def _scope(self) -> str:
        """What the interval describes."""
        which = "new" if self.rater_effects == "random" else "these"
        tests = f" and {TEST_SETS}" if self._of_test_sets else ""
        return f"for {which} raters{tests}"

    def __repr__(self) -> str:
        name = self.name
        if self.pvalue is not None:
            name = f"{name.removesuffix(' difference')} difference"
        numbers = [self.score, self.ci_lower, self.ci_upper]
        if self._in_units:
            numbers = list(map(Amount, numbers))
        digits = digits_to_tell_apart(numbers[1], numbers[2], 3)
        score, lower, upper = (number_text(x, digits) for x in numbers)
        parts = [f"{name} {score}".strip()]
        if self.method is not None:
            parts.append(f"{100 * self.confidence_level:g}% CI [{lower}, {upper}]")
            parts += [] if self.pvalue is None else [pvalue_statement(self.pvalue)]
            parts.append(self.method)
        parts += [plural(self.n_items, "item"), plural(self.n_raters, "rater")]
        parts += [] if self.method is None else [self._scope]
        return f"Estimate({', '.join(parts)})"


class Row(dict[str, Cell]):
    """The cells of one row."""

    def __init__(
        self, cells: Mapping[str, Cell], estimate: Estimate | None = None
    ) -> None:
        super().__init__(cells)
        self._estimate = estimate

    def __getattr__(self, name: str) -> Cell:
        if name not in self:
            raise AttributeError(f"The row has no {name!r}, but {listed(self, 20)}")
        return self[name]

    def interpret(self, scale: Bands | None = None) -> str:
        """As `Estimate.interpret`."""
        if self._estimate is None:
            raise ValueError(
                "No conventional bands suit this row, which has no coefficient."
            )
        return self._estimate.interpret(scale)
