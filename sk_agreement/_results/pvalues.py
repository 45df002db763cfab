"""P-values that are only a bound, and how they print."""


class Bound(float):
    """A p-value of at most this much; the resamples cannot say how much less."""


def pvalue_text(pvalue: float) -> str:
    if pvalue == 0:  # It was too small for a float.
        return "<1e-300"
    return f"<={pvalue:.2g}" if isinstance(pvalue, Bound) else f"{pvalue:.2g}"


def pvalue_statement(pvalue: float) -> str:
    text = pvalue_text(pvalue)
    return f"p{text}" if text.startswith("<") else f"p={text}"
