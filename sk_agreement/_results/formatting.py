"""Tables as aligned text and as HTML, with the middle of a long one left out."""

import html
import unicodedata
from collections.abc import Mapping, Sequence
from numbers import Number

from sk_agreement._results.rounding import (
    digits_to_tell_apart,
    number_text,
    pvalue_text,
)
from sk_agreement._types import Cell

# What fits on a screen.
_MOST_ROWS, _ROWS_AT_EACH_END = 40, 10
_WIDEST_CELL = 40
_USERS_OWN = {"target", "group", "item", "label", "consensus", "confused_with"}
_USERS_OWN |= {"rater", "rater_a", "rater_b", "annotator"}
_USERS_OWN |= {"model", "model_a", "model_b", "baseline_label"}

# A column, and the two that hold its limits.
WITH_LIMITS = [
    ("score", "ci_lower", "ci_upper"),
    ("difference", "difference_ci_lower", "difference_ci_upper"),
    ("difference", "ci_lower", "ci_upper"),
    ("sem", "sem_lower", "sem_upper"),
]
Columns = Mapping[str, Sequence[Cell]]


def full_text(value: object) -> str:
    """An id or a label as one line of text."""
    if isinstance(value, frozenset):
        text = "{" + ", ".join(sorted(map(str, value))) + "}"
    elif isinstance(value, tuple):
        text = " / ".join(map(full_text, value))
    else:
        text = "" if value is None else str(value)
    return text if text.isprintable() else "".join(map(_printable, text))


def _printable(character: str) -> str:
    """Control characters are escaped. Any kind of space, and joiners, are text."""
    is_text = character in "\u200c\u200d" or unicodedata.category(character) == "Zs"
    return character if is_text or character.isprintable() else repr(character)[1:-1]


def as_text(value: object) -> str:
    """The same, short enough for a screen."""
    text = full_text(value)
    if len(text) > _WIDEST_CELL:
        # Long names often differ only at one end.
        return f"{text[: _WIDEST_CELL // 2]}...{text[3 - _WIDEST_CELL // 2 :]}"
    return text


def is_computed(column: str, value: object) -> bool:
    """Whether a cell is a result to round, and not one of the user's labels or ids."""
    return isinstance(value, float) and column not in _USERS_OWN


def digits_in_row(columns: Columns, row: int, digits: int) -> dict[str, int]:
    """For each column; more than `digits` where an interval's ends would look equal."""
    found, taken = dict.fromkeys(columns, digits), set[str]()
    for value, low, high in WITH_LIMITS:
        if {value, low, high} <= columns.keys() - taken:
            needed = digits_to_tell_apart(columns[low][row], columns[high][row], digits)
            found |= dict.fromkeys((value, low, high), needed)
            taken |= {low, high}
    return found


def _cell(column: str, value: Cell, digits: int) -> str:
    if not is_computed(column, value):
        return as_text(value)
    is_pvalue = column.endswith("pvalue")
    return pvalue_text(value) if is_pvalue else number_text(value, digits)


def _row(columns: Columns, at: int) -> list[str]:
    digits = digits_in_row(columns, at, 3)
    return [_cell(name, own[at], digits[name]) for name, own in columns.items()]


def _layout(columns: Columns) -> tuple[list[list[str]], list[bool], str]:
    """The rows with their header, which columns hold numbers, and a footer."""
    size = len(next(iter(columns.values())))
    shown: Sequence[int | None] = range(size)
    footer = ""
    if size > _MOST_ROWS:
        shown = [*shown[:_ROWS_AT_EACH_END], None, *shown[-_ROWS_AT_EACH_END:]]
        footer = f"{size:,} rows; to_dataframe() has them all"
    rows = [["..."] * len(columns) if at is None else _row(columns, at) for at in shown]
    numeric = [bool(size) and isinstance(c[0], Number) for c in columns.values()]
    return [list(columns), *rows], numeric, footer


def laid_out(rows: Sequence[Sequence[str]], numeric: Sequence[bool], style: str) -> str:
    """Rows of text, of which the first is the header, in one of tabulate's formats."""
    from tabulate import tabulate  # Too slow to import for a plain score.

    # As a header, the first row of plain text would be padded for no gain.
    header, body = ((), rows) if style == "plain" else (rows[0], rows[1:])
    sides = ["right" if right else "left" for right in numeric] if body else None
    return str(tabulate(body, header, style, disable_numparse=True, colalign=sides))


def text_table(columns: Columns, title: str) -> str:
    rows, numeric, footer = _layout(columns)
    return "\n".join(filter(None, [title, laid_out(rows, numeric, "plain"), footer]))


def html_table(columns: Columns, title: str) -> str:
    rows, numeric, footer = _layout(columns)
    heading, footer = (
        "".join(f"<p>{html.escape(line)}</p>" for line in text.splitlines())
        for text in (title, footer)
    )
    # These classes stop notebooks from reading text between dollar signs as maths.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{heading}'
        f"{laid_out(rows, numeric, 'html')}{footer}</div>"
    )


def is_result(column: str, values: Sequence[Cell]) -> bool:
    """Whether a column holds numbers that were computed."""
    return column not in _USERS_OWN and all(
        isinstance(x, Number | None) for x in values
    )
