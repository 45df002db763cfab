"""Numbers that print in a way of their own: bounds on p-values, and amounts."""

import math

# An amount keeps this many significant digits, and past that many places an exponent.
_SIGNIFICANT, _MOST_PLACES = 3, 7
# An interval narrower than this share of its ends has a width only by rounding.
_NO_WIDTH = 1e-12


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


def digits_to_tell_apart(low: float, high: float, digits: int) -> int:
    """`digits`, or as many more as it takes for an interval's ends to differ."""
    if not high - low > _NO_WIDTH * max(abs(low), abs(high)):
        return digits
    while float(number_text(low, digits)) == float(number_text(high, digits)):
        digits += 1
    return digits
