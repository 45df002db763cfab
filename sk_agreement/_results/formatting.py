"""Tables as aligned text and as HTML, with the middle of a long one left out."""

import html
from collections.abc import Mapping, Sequence
from numbers import Number

from sk_agreement._results.pvalues import pvalue_text
from sk_agreement._types import Cell

_MOST_ROWS, _ROWS_AT_EACH_END = 40, 10
_WIDEST_CELL = 40

Columns = Mapping[str, Sequence[Cell]]
_SCORES = (
    "score",
    "error",
    "lower",
    "upper",
    "difference",
    "agreement",
    "prevalence",
    "probability",
)


def as_text(value: object) -> str:
    """An id or a label as one line of text."""
    if isinstance(value, frozenset):
        text = "{" + ", ".join(sorted(map(str, value))) + "}"
    elif isinstance(value, tuple):
        text = " / ".join(map(as_text, value))
    else:
        text = "" if value is None else str(value)
    text = text if text.isprintable() else repr(text)[1:-1]
    if len(text) > _WIDEST_CELL:
        # Long names often differ only at one end.
        return f"{text[: _WIDEST_CELL // 2]}...{text[3 - _WIDEST_CELL // 2 :]}"
    return text


def _cell(column: str, value: object) -> str:
    if isinstance(value, float) and column.endswith(_SCORES):
        return f"{value:z.3f}"
    return (
        pvalue_text(value)
        if isinstance(value, float) and column.endswith("pvalue")
        else as_text(value)
    )


def _layout(columns: Columns) -> tuple[list[list[str]], list[bool], str]:
    """The rows with their header, which columns hold numbers, and a footer."""
    size = len(next(iter(columns.values())))
    shown: Sequence[int | None] = range(size)
    footer = ""
    if size > _MOST_ROWS:
        shown = [*shown[:_ROWS_AT_EACH_END], None, *shown[-_ROWS_AT_EACH_END:]]
        footer = f"{size:,} rows; to_dataframe() has them all"
    rows = [
        ["..." if at is None else _cell(name, columns[name][at]) for name in columns]
        for at in shown
    ]
    numeric = [bool(size) and isinstance(c[0], Number) for c in columns.values()]
    return [list(columns), *rows], numeric, footer


def text_table(columns: Columns, title: str) -> str:
    rows, numeric, footer = _layout(columns)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        ).rstrip()
        for row in rows
    ]
    return "\n".join(filter(None, [title, *lines, footer]))


def html_table(columns: Columns, title: str) -> str:
    (header, *body), numeric, footer = _layout(columns)

    def row(cells: list[str], tag: str) -> str:
        sides = ("right" if right else "left" for right in numeric)
        return "<tr>{}</tr>".format(
            "".join(
                f'<{tag} style="text-align:{side}">{html.escape(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )
        )

    heading = "".join(f"<p>{html.escape(line)}</p>" for line in title.splitlines())
    # These classes stop notebooks from reading text between dollar signs as maths.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{heading}<table>'
        f"<thead>{row(header, 'th')}</thead>"
        f"<tbody>{''.join(row(cells, 'td') for cells in body)}</tbody></table>"
        f"{f'<p>{footer}</p>' if footer else ''}</div>"
    )
