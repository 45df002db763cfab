"""Tables for papers: rounded cells with intervals, pivoted, in LaTeX or Markdown."""

import html
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from sk_agreement._common import check_count, listed
from sk_agreement._data.ids import refuse_repeats
from sk_agreement._data.indexing import first_positions
from sk_agreement._data.labels import is_numeral
from sk_agreement._results.formatting import (
    WITH_LIMITS,
    Columns,
    digits_in_row,
    full_text,
    is_computed,
    laid_out,
)
from sk_agreement._results.rounding import Bound, number_text
from sk_agreement._types import Cell, Id

Keys: TypeAlias = str | Sequence[str] | None

# A column, and the two whose values stand in brackets after its own.
_BRACKETS = [*WITH_LIMITS, ("rank", "best_rank", "worst_rank")]
# Headers that are not just their column's name in words.
_HEADERS = {
    "n_items": "Items",
    "n_subjects": "Subjects",
    "k": "k",
    "n_raters": "Raters",
    "n_ratings": "Ratings",
    "pvalue": "p",
    "adjusted_pvalue": "Adjusted p",
    "model_a": "Model A",
    "model_b": "Model B",
    "rater_a": "Rater A",
    "rater_b": "Rater B",
    "df1": "df1",
    "df2": "df2",
    "sem": "SEM",
}
# GitHub links a bare address, and then shows its backslashes, unless the colon or the
# dot that starts it is escaped too.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_|\[\]~$]|:(?=//)|(?<=www)\.")
_SPREADSHEET_FORMULA = re.compile(r"[=+@-].")
_LATEX_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=[`!?])(?=`)|(?<=')(?=')|(?<=,)(?=,)")
# pdfLaTeX stops at these unless they are set as maths.
_SIGNS = r"< > \geq \leq \neq \approx \pm \rightarrow \downarrow \infty \times - \mu"
_SMALL_GREEK = (
    r"\alpha \beta \gamma \delta \varepsilon \zeta \eta \theta \iota \kappa \lambda "
    r"\mu \nu \xi o \pi \rho \varsigma \sigma \tau \upsilon \varphi \chi \psi \omega"
)
_CAPITAL_GREEK = (
    r"A B \Gamma \Delta E Z H \Theta I K \Lambda M N \Xi O \Pi P \Sigma T \Upsilon "
    r"\Phi X \Psi \Omega"
)
_LATEX_MATHS = {
    **dict(zip("<>≥≤≠≈±→↓∞×−µ", _SIGNS.split(), strict=True)),  # noqa: RUF001
    **dict(zip("αβγδεζηθικλμνξοπρςστυφχψω", _SMALL_GREEK.split(), strict=True)),
    **dict(zip("ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ", _CAPITAL_GREEK.split(), strict=True)),
    **dict(zip("ϵϑϕ", [r"\epsilon", r"\vartheta", r"\phi"], strict=True)),
}
_LATEX = str.maketrans(
    {sign: rf"\ensuremath{{{maths}}}" for sign, maths in _LATEX_MATHS.items()}
    | {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "\N{NO-BREAK SPACE}": "~",
        "|": r"\textbar{}",
        "~": r"\textasciitilde{}",
        "^": r"\^{}",
    }
)


class Best(str):
    """A cell to set in bold."""


def header_of(column: str) -> str:
    return _HEADERS.get(column) or column.replace("_", " ").capitalize()


class Sheet(NamedTuple):
    """Columns under their headers, and which of them hold results, not names."""

    columns: dict[str, list[Cell]]
    results: list[bool]


def formatted(columns: Columns, digits: int) -> dict[str, list[str]]:
    """Every cell as text, such as 0.34 [0.20, 0.58]."""
    check_count("digits", digits, 0)
    n_rows = len(next(iter(columns.values())))
    places = [digits_in_row(columns, row, digits) for row in range(n_rows)]
    texts = {
        name: [_text(name, x, row[name]) for x, row in zip(own, places, strict=True)]
        for name, own in columns.items()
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
        return number_text(value, digits)
    places = max(digits, 3)
    if value < 10**-places:
        return f"<{10**-places:.{places}f}"
    at_most = "<=" if isinstance(value, Bound) else ""
    return f"{at_most}{value:.{places}f}"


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
    header: Callable[[str], str] = str,
    mark: str = "",
) -> Sheet:
    """`keys` place each of the `values`, and `labels` is what to show for them.

    The headers above the values end in `mark`.
    """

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
    texts = [full_text(tuple(labels[n][at] for n in across)) for at in first_columns]
    headers = [text + mark if text else header("score") for text in texts]
    refuse_repeats([*map(header, down), *headers], "The pivoted table's header")
    stub = {header(name): [labels[name][at] for at in first_rows] for name in down}
    return Sheet(
        stub | dict(zip(headers, grid, strict=True)),
        [False] * len(stub) + [True] * len(grid),
    )


def _escaped(
    cells: Sheet, name: Callable[[str], str], result: Callable[[str], str]
) -> list[Sequence[str]]:
    """The header and the rows, with users' names and our results each made safe."""
    columns = [
        [name(header), *map(result if is_result else name, column)]
        for (header, column), is_result in zip(
            cells.columns.items(), cells.results, strict=True
        )
    ]
    return list(zip(*columns, strict=True))


def latex(cells: Sheet) -> str:
    def escaped(cell: str) -> str:
        text = _LATEX_LIGATURE.sub("{}", cell.translate(_LATEX))
        # After the end of a row, a bracket or a star would be read as an option.
        text = re.sub(r"^[\[*]", r"{\g<0>}", text)
        return rf"\textbf{{{text}}}" if isinstance(cell, Best) else text

    header, *body = _escaped(cells, escaped, escaped)
    # Without a row, tabulate would declare no columns.
    text = laid_out(
        [header, *(body or [[""] * len(header)])], cells.results, "latex_raw"
    )
    rules = iter([r"\toprule", r"\midrule", r"\bottomrule"])
    return re.sub(r"(?m)^\\hline$", lambda _: next(rules), text)


def markdown(cells: Sheet) -> str:
    def name(text: str) -> str:
        return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", html.escape(text, quote=False))

    def result(text: str) -> str:
        return f"**{text}**" if isinstance(text, Best) else text

    return laid_out(_escaped(cells, name, result), cells.results, "pipe")


def spreadsheet(cells: Sheet) -> dict[str, Sequence[str]]:
    """An apostrophe tells a spreadsheet that a name such as =1+1 is no formula."""

    def name(text: str) -> str:
        is_formula = _SPREADSHEET_FORMULA.match(text) and not is_numeral(text)
        return f"'{text}" if is_formula else text

    header, *body = _escaped(cells, name, str)
    return {title: [row[at] for row in body] for at, title in enumerate(header)}
