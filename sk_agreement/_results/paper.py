"""Tables for papers: rounded cells with intervals, pivoted, in LaTeX or Markdown."""

import html
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from sk_agreement._common import check_count, listed
from sk_agreement._data.ids import refuse_repeats
from sk_agreement._data.indexing import first_positions
from sk_agreement._results.formatting import Columns, full_text, is_computed, laid_out
from sk_agreement._results.pvalues import Bound
from sk_agreement._types import Cell, Id

Keys: TypeAlias = str | Sequence[str] | None

# A column, and the two whose values stand in brackets after its own.
_BRACKETS = [
    ("score", "ci_lower", "ci_upper"),
    ("difference", "difference_ci_lower", "difference_ci_upper"),
    ("difference", "ci_lower", "ci_upper"),
    ("rank", "best_rank", "worst_rank"),
]
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_|\[\]~$]")


class Cells(NamedTuple):
    """Columns under their headers, and which of them hold results, not names."""

    columns: dict[str, list[Cell]]
    results: list[bool]


def formatted(columns: Columns, digits: int) -> dict[str, list[str]]:
    """Every cell as text, such as 0.34 [0.20, 0.58]."""
    check_count("digits", digits, 0)
    texts = {
        name: [_text(name, x, digits) for x in own] for name, own in columns.items()
    }
    for value, *limits in _BRACKETS:
        if {value, *limits} <= texts.keys():
            cells = zip(texts[value], *map(texts.pop, limits), strict=True)
            texts[value] = [
                f"{x} [{low}, {high}]" if low and high else x for x, low, high in cells
            ]
    return texts


def _text(column: str, value: Cell, digits: int) -> str:
    if not is_computed(column, value):
        return full_text(value)
    if value != value:
        return ""
    if not column.endswith("pvalue"):
        return f"{value:z.{digits}f}"
    places = max(digits, 3)
    if value < 10**-places:
        return f"<{10**-places:.{places}f}"
    return f"{'<=' * isinstance(value, Bound)}{value:.{places}f}"


def pivot_keys(
    index: Keys, columns: Keys, keys: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The key columns for the rows and for the columns. Either defaults to the rest."""
    down, across = (
        [x] if isinstance(x, str) else list(x or ()) for x in (index, columns)
    )
    given = down + across
    if len(set(given)) < len(given) or not set(given) <= set(keys):
        raise ValueError(
            f"index and columns must name different key columns, of {listed(keys)}, "
            f"but got {listed(given)}."
        )
    rest = [key for key in keys if key not in given]
    if index is None:
        return rest, across
    return down, rest if columns is None else across


def pivoted(
    keys: Columns,
    labels: Mapping[str, Sequence[Cell]],
    values: Sequence[Cell],
    down: list[str],
    across: list[str],
    empty: Cell,
) -> Cells:
    """`keys` place each of the `values`, and `labels` is what to show for them."""

    def lines(names: list[str]) -> tuple[list[int], list[int]]:
        """Each value's line, and the first value of each line."""
        line_of: dict[tuple[Id, ...], int] = {}
        own = [
            line_of.setdefault(tuple(keys[n][at] for n in names), len(line_of))
            for at in range(len(values))
        ]
        return own, first_positions(np.array(own, dtype=np.intp), len(line_of)).tolist()

    (row, first_rows), (column, first_columns) = lines(down), lines(across)
    if len(set(zip(row, column, strict=True))) < len(values):
        raise ValueError(
            "Several rows would share one cell. Name every key column "
            f"({listed(keys)}) in index or columns."
        )
    grid = [[empty] * len(first_rows) for _ in first_columns]
    for at, value in enumerate(values):
        grid[column[at]][row[at]] = value
    headers = [
        full_text(tuple(labels[n][at] for n in across)) or "score"
        for at in first_columns
    ]
    refuse_repeats([*down, *headers], "The pivoted table's header")
    stub = {name: [labels[name][at] for at in first_rows] for name in down}
    return Cells(
        stub | dict(zip(headers, grid, strict=True)),
        [False] * len(stub) + [True] * len(grid),
    )


def _rows(cells: Cells) -> list[Sequence[str]]:
    return [list(cells.columns), *zip(*cells.columns.values(), strict=True)]


def latex(cells: Cells) -> str:
    header, *body = _rows(cells)
    # Without a row, tabulate would declare no columns.
    text = laid_out(
        [header, *(body or [[""] * len(header)])], cells.results, "latex_booktabs"
    )
    # tabulate leaves these: a bar prints as a dash, and after the end of a row a
    # bracket or a star is read as an option.
    text = text.replace("|", r"\textbar{}")
    return re.sub(r"(?m)^( +)([\[*])", r"\1{\2}", text)


def markdown(cells: Cells) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", html.escape(text, quote=False))

    header, *body = _rows(cells)
    body = [
        [
            x if result else escaped(x)
            for x, result in zip(row, cells.results, strict=True)
        ]
        for row in body
    ]
    return laid_out([list(map(escaped, header)), *body], cells.results, "pipe")
