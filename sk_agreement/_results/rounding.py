"""Numbers that print in a way of their own: bounds on p-values, and amounts."""

import math

# An amount keeps this many significant digits, and past that many places an exponent.
_SIGNIFICANT, _MOST_PLACES = 3, 7


class Bound(float):
    """A p-value of at most this much; the resamples cannot say how much less."""


def pvalue_text(pvalue: float) -> str:
    if pvalue == 0:  # It was too small for a float.
        return "<1e-300"
    return f"<={pvalue:.2g}" if isinstance(pvalue, Bound) else f"{pvalue:.2g}"


def pvalue_statement(pvalue: float) -> str:
    text = pvalue_text(pvalue)
    return f"p{text}" if text.startswith("<") else f"p={text}"


class Amount(float):
    """A number in the data's own units, which may be of any size."""


def number_text(value: float, digits: int) -> str:
    if isinstance(value, Amount) and value and math.isfinite(value):
        needed = _SIGNIFICANT - 1 - math.floor(math.log10(abs(value)))
        if needed > max(digits, _MOST_PLACES):
            return f"{value:.{_SIGNIFICANT - 1}e}"
        digits = max(digits, needed)
    return f"{value:z.{digits}f}"
