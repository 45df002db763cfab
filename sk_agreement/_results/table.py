"""The one type of every table that the library returns."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias, TypedDict, Unpack, get_args

import numpy as np

from sk_agreement._common import check_choice, check_flag, listed, shown
from sk_agreement._results import paper
from sk_agreement._results.dataframes import make_frame
from sk_agreement._results.estimate import TEST_SETS, Estimate, Record, Row
from sk_agreement._results.formatting import (
    Columns,
    full_text,
    html_table,
    is_result,
    text_table,
)
from sk_agreement._results.paper import Keys
from sk_agreement._results.rounding import Amount
from sk_agreement._types import Backend, Cell, Id, NativeFrame

# Shown only where there are intervals.
_OF_INTERVALS = (
    "standard_error",
    "method",
    "best_rank",
    "worst_rank",
    "sem_lower",
    "sem_upper",
    "ci_lower",
    "ci_upper",
    "difference_ci_lower",
    "difference_ci_upper",
)
# Amounts in the data's own units keep three significant digits, however small they are.
# These columns are always amounts.
_AMOUNTS = ("bias", "sem", "sem_lower", "sem_upper", "mdc")
# These are amounts in the rows whose estimate is one, such as a mean error.
ESTIMATED = (
    *("score", "standard_error", "ci_lower", "ci_upper", "human_score"),
    *("difference", "difference_ci_lower", "difference_ci_upper"),
)
LOWER_IS_BETTER = "lower is better"
Shown: TypeAlias = Literal["score", "difference"]
_DOWNWARDS = " \N{DOWNWARDS ARROW}"


class MetricName(NamedTuple):
    """What a paper calls a row's metric, without and with its options."""

    title: str
    full: str
    is_loss: bool = False

    def marked(self, text: str) -> str:
        return text + _DOWNWARDS if self.is_loss else text

    @property
    def options(self) -> str:
        return self.full.partition("(")[2].removesuffix(")")


class Layout(TypedDict, total=False):
    """The keywords of `AgreementTable`, for its subclasses to pass on."""

    estimates: Sequence[Estimate]
    records: Sequence[Record]
    names: Sequence[MetricName]
    headers: Mapping[str, str]
    is_loss: bool


class AgreementTable(Mapping[Id, Cell]):
    """A read-only table of results, which prints aligned and shows in notebooks.

    It maps each row's key (a metric, model, rater, label or item; a tuple if several
    columns make the key) to that row: an `Estimate` in a report, else a dict. Either
    answers both ``row.score`` and ``row["score"]``, and has ``interpret()``.

    Read more in "Comparing models and panels" (docs/comparing.md).

    Attributes
    ----------
    key_columns : tuple of str
        The columns that identify a row.
    title : str
        What the table holds.

    See Also
    --------
    Estimate : A score with its interval.
    AgreementDisplay : A plot of scores and intervals.

    Examples
    --------
    >>> from sk_agreement import pairwise_agreement
    >>> ratings = {"A": [1, 1, 2, 2], "B": [1, 1, 2, 2], "C": [1, 2, 2, 2]}
    >>> table = pairwise_agreement("cohen", ratings)
    >>> table["A", "C"]
    {'rater_a': 'A', 'rater_b': 'C', 'score': 0.5, 'n_items': 4}
    """

    def __init__(
        self,
        columns: Columns,
        key_columns: Sequence[str],
        title: str,
        *,
        main_column: str = "score",
        printed: Sequence[str] | None = None,
        estimates: Sequence[Estimate] = (),
        records: Sequence[Record] = (),
        names: Sequence[MetricName] = (),
        headers: Mapping[str, str] | None = None,
        is_loss: bool = False,
    ) -> None:
        rows = zip(columns["metric"], names, strict=True) if names else ()
        if losses := dict.fromkeys(key for key, name in rows if name.is_loss):
            title += f"; {LOWER_IS_BETTER} for {', '.join(map(str, losses))}"
        elif is_loss := is_loss or any(each._is_loss for each in estimates[:1]):
            title += f"; {LOWER_IS_BETTER}"
        if any(each._of_test_sets for each in estimates):
            title += f"; an average over many rare classes describes {TEST_SETS}"
        self.key_columns, self.title = tuple(key_columns), title
        self._columns, self._main = columns, main_column
        # For each row: its estimate, the result that stands for it, and its metric.
        self._estimates, self._records, self._names = estimates, records, names
        self._printed_names, self._headers = printed or columns, headers or {}
        # Of a table with one metric. Several say so in their names.
        self._is_loss = is_loss

    @cached_property
    def _printed(self) -> Columns:
        estimates = self._estimates
        has_intervals = not estimates or any(each.method for each in estimates)
        in_units = [each._in_units for each in estimates]
        printed = {}
        for name in self._printed_names:
            values = self._columns[name]
            if name in _AMOUNTS:
                values = list(map(Amount, values))
            elif name in ESTIMATED and any(in_units):
                values = [
                    Amount(x) if own else x
                    for x, own in zip(values, in_units, strict=True)
                ]
            if has_intervals or name not in _OF_INTERVALS:
                printed[name] = values
        return printed

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns."""
        return tuple(self._columns)

    def column(self, name: str) -> list[Cell]:
        """The values of one column.

        Parameters
        ----------
        name : str
            One of `columns`.

        Returns
        -------
        list

        Examples
        --------
        >>> from sk_agreement import item_agreement
        >>> item_agreement([[1, 1], [1, 2]]).column("agreement")
        [1.0, 0.0]
        """
        if name not in self._columns:
            raise ValueError(
                f"name must be one of the columns {listed(self.columns, 20)}, but got "
                f"{shown(name)}."
            )
        return list(self._columns[name])

    def to_dict(self) -> dict[Id, Cell]:
        """Each row's key and its score.

        Returns
        -------
        dict

        Examples
        --------
        >>> from sk_agreement import agreement_report
        >>> agreement_report([1, 1, 2, 2], [1, 2, 2, 2], metrics=["cohen"]).to_dict()
        {'cohen': 0.5}
        """
        return dict(zip(self, self._columns[self._main], strict=True))

    def to_dataframe(
        self,
        backend: Backend = "pandas",
        *,
        formatted: bool = False,
        index: Keys = None,
        columns: Keys = None,
        values: Shown = "score",
        digits: int = 2,
    ) -> NativeFrame:
        """All the rows and columns, unrounded, or else as text for a paper.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}
            The dataframe library.
        formatted : bool
            Whether cells read ``0.34 [0.20, 0.58]``, for Word or a spreadsheet.
        index, columns : str or list of str, optional
            Key columns to pivot into the rows and the columns.
        values : {"score", "difference"}
            What a pivot's cells hold: the score, or its difference from the human one.
        digits : int
            The decimal places.

        Returns
        -------
        dataframe

        Examples
        --------
        >>> from sk_agreement import item_agreement
        >>> item_agreement([[1, 1], [1, 2]]).to_dataframe()
           item  agreement  n_ratings  consensus
        0     0        1.0          2          1
        1     1        0.0          2          1
        """
        cell = self._column_for(values)
        if formatted:
            cells = self._for_a_paper(index, columns, values, digits)
            return make_frame(paper.spreadsheet(cells), backend)
        if index is None and columns is None:
            return make_frame(self._columns, backend)
        down, across = paper.pivot_keys(index, columns, self.key_columns)
        data = self._with_baseline(self._columns, "human_score", cell)
        keys = {name: data[name] for name in self.key_columns}
        cells = paper.pivoted(keys, keys, data[cell], down, across, np.nan)
        return make_frame(cells.columns, backend)

    def to_latex(
        self,
        *,
        index: Keys = None,
        columns: Keys = None,
        values: Shown = "score",
        digits: int = 2,
        bold_best: bool = False,
    ) -> str:
        """A ``tabular`` for the booktabs package, with names escaped.

        Parameters
        ----------
        index, columns : str or list of str, optional
            Key columns to pivot into the rows and the columns.
        values : {"score", "difference"}
            What a pivot's cells hold: the score, or its difference from the human one.
        digits : int
            The decimal places. Amounts in the data's units keep three digits.
        bold_best : bool
            In a leaderboard, mark each score that no other model beats significantly.

        Returns
        -------
        str

        Examples
        --------
        >>> from sk_agreement import pairwise_agreement
        >>> table = pairwise_agreement("cohen", {"A_1": [1, 1, 2], "B": [1, 2, 2]})
        >>> print(table.to_latex(index="rater_a").splitlines()[4])
         A\\_1 & 0.40 \\\\
        """
        return paper.latex(self._for_a_paper(index, columns, values, digits, bold_best))

    def to_markdown(
        self,
        *,
        index: Keys = None,
        columns: Keys = None,
        values: Shown = "score",
        digits: int = 2,
        bold_best: bool = False,
    ) -> str:
        """A Markdown table, with names escaped.

        Parameters
        ----------
        index, columns : str or list of str, optional
            Key columns to pivot into the rows and the columns.
        values : {"score", "difference"}
            What a pivot's cells hold: the score, or its difference from the human one.
        digits : int
            The decimal places. Amounts in the data's units keep three digits.
        bold_best : bool
            In a leaderboard, mark each score that no other model beats significantly.

        Returns
        -------
        str

        Examples
        --------
        >>> from sk_agreement import pairwise_agreement
        >>> table = pairwise_agreement("cohen", {"A": [1, 1, 2], "B": [1, 2, 2]})
        >>> print(table.to_markdown(index="rater_a").splitlines()[2])
        | A | 0.40 |
        """
        return paper.markdown(
            self._for_a_paper(index, columns, values, digits, bold_best)
        )

    def _key_labels(self, shared: bool = False) -> dict[str, Sequence[Cell]]:
        """The key columns, with metrics in full.

        If the rows of one metric are to have a `shared` label, options that differ
        between them move to their targets.
        """
        labels = {name: self._columns[name] for name in self.key_columns}
        if not self._names:
            return labels
        rows = list(zip(labels["metric"], self._names, strict=True))
        n_variants = Counter(metric for metric, _ in set(rows))
        differs = [shared and n_variants[metric] > 1 for metric, _ in rows]
        labels["metric"] = [
            name.marked(name.title if own else name.full)
            for name, own in zip(self._names, differs, strict=True)
        ]
        if any(differs):
            notes: dict[Id, dict[str, None]] = defaultdict(dict)
            for at in np.flatnonzero(differs).tolist():
                own = self._columns["level"][at], self._names[at].options
                notes[labels["target"][at]] |= dict.fromkeys(filter(None, own))
            labels["target"] = [
                f"{full_text(target)} ({', '.join(notes[target])})"
                for target in labels["target"]
            ]
        return labels

    def _column_for(self, values: Shown) -> str:
        check_choice("values", values, get_args(Shown))
        if values == "difference" and values not in self._columns:
            raise ValueError(
                "values is 'difference', but the table has only the columns "
                f"{listed(self.columns, 20)}. Use compare_to_annotators, or leave it "
                "out."
            )
        return self._main if values == "score" else values

    def _with_baseline(self, columns: Columns, name: str, cell: str) -> Columns:
        """For a pivot: the human score of each group and metric, as one more model."""
        if "human_score" not in columns or cell == "difference":
            return columns
        others = [key for key in self.key_columns if key != "model"]
        row_of = {
            tuple(self._columns[key][at] for key in others): at
            for at in range(len(self))
        }
        rows = list(row_of.values())
        baseline = {key: [columns[key][at] for at in rows] for key in others}
        baseline["model"] = [name] * len(rows)
        baseline["score"] = [columns["human_score"][at] for at in rows]
        return {key: [*columns[key], *added] for key, added in baseline.items()}

    def _for_a_paper(
        self,
        index: Keys,
        columns: Keys,
        values: Shown,
        digits: int,
        bold_best: bool = False,
    ) -> paper.Sheet:
        def header(name: str) -> str:
            shown_name = cell if is_pivot and name == "score" else name
            text = self._headers.get(name) or paper.header_of(shown_name)
            return text + mark if name in (self._main, "human_score") else text

        mark, cell = _DOWNWARDS if self._is_loss else "", self._column_for(values)

        # A full name says the weights, and an interval the standard error.
        omitted = "weights", "standard_error"
        own = {name: x for name, x in self._printed.items() if name not in omitted}
        is_pivot = index is not None or columns is not None
        texts = paper.formatted(own | self._key_labels(shared=is_pivot), digits)
        check_flag("bold_best", bold_best)
        if bold_best:
            texts["score"] = self._with_best_marked(texts)
        if not is_pivot:
            results = [is_result(name, own[name]) for name in texts]
            return paper.Sheet({header(name): x for name, x in texts.items()}, results)
        down, across = paper.pivot_keys(index, columns, self.key_columns)
        keys, labels = (
            self._with_baseline(x, "Human score", cell) for x in (self._columns, texts)
        )
        keys = {name: keys[name] for name in self.key_columns}
        return paper.pivoted(keys, labels, labels[cell], down, across, "", header, mark)

    def _with_best_marked(self, texts: Columns) -> list[str]:
        if "best_rank" not in self._printed:
            raise ValueError(
                "bold_best needs tests between the models, which this table lacks. "
                "Use compare_models with a method, or leave it out."
            )
        cells = zip(texts["score"], self._columns["best_rank"], strict=True)
        return [paper.Best(text) if rank == 1 else text for text, rank in cells]

    @cached_property
    def _row_of(self) -> dict[Id, int]:
        return {key: at for at, key in enumerate(self)}

    def __getitem__(self, key: Id) -> Cell:
        if key not in self._row_of:
            raise KeyError(
                f"The table has no row {shown(key)}; its keys are "
                f"{listed(self._row_of)}. For a column, use .column(name)."
            )
        at = self._row_of[key]
        cells = {name: column[at] for name, column in self._columns.items()}
        if self._records:
            return self._records[at]._with(_cells=cells)
        return Row(cells, self._estimates[at] if self._estimates else None)

    def __iter__(self) -> Iterator[Id]:
        parts = [self._columns[name] for name in self.key_columns]
        return iter(parts[0]) if len(parts) == 1 else zip(*parts, strict=True)

    def __len__(self) -> int:
        return len(self._columns[self._main])

    def __repr__(self) -> str:
        return text_table(self._printed, self.title)

    def _repr_html_(self) -> str:
        return html_table(self._printed, self.title)


class ModelComparison(AgreementTable):
    """The result of `compare_models`: a table of models, with their pairs.

    Read more in "Comparing models and panels" (docs/comparing.md).

    Attributes
    ----------
    pairs : AgreementTable
        The columns `model_a`, `model_b`, `difference` (a minus b), `ci_lower`,
        `ci_upper`, `pvalue`, `adjusted_pvalue` and `n_items`. The intervals are not
        adjusted.

    See Also
    --------
    AgreementTable : The methods of every table.

    Examples
    --------
    >>> from sk_agreement import compare_models
    >>> table = compare_models([0, 1] * 9, {"a": [0, 1] * 9, "b": [1, 1, 0] * 6})
    >>> list(table.pairs)
    [('a', 'b')]
    """

    def __init__(
        self,
        columns: Columns,
        keys: Sequence[str],
        title: str,
        pairs: AgreementTable,
        **layout: Unpack[Layout],
    ) -> None:
        super().__init__(columns, keys, title, **layout)
        self.pairs = pairs


class IccReport(AgreementTable):
    """The result of `icc_report`: a table of forms, with the parts of the variance.

    Read more in "A reliability study" (docs/reliability.md).

    Attributes
    ----------
    variances : dict
        The "item", "rater" and "error" variances of the two-way model, and with
        replicates the "interaction", in the ratings' units squared. Without replicates,
        an estimate near zero can be negative.

    See Also
    --------
    AgreementTable : The methods of every table.

    Examples
    --------
    >>> from sk_agreement import icc_report
    >>> report = icc_report([[9, 8], [6, 4], [8, 8], [2, 1], [5, 5]])
    >>> round(report.variances["error"], 2)
    0.35
    """

    def __init__(
        self,
        columns: Columns,
        title: str,
        variances: dict[str, float],
        **layout: Unpack[Layout],
    ) -> None:
        super().__init__(columns, ["form"], title, **layout)
        self.variances = variances

    def __getitem__(self, key: Id) -> Cell:
        """Shrout and Fleiss's "2,1" and "3,k" find "A,1" and "C,k"."""
        if isinstance(key, str):
            key = key.replace(" ", "").replace("2,", "A,").replace("3,", "C,")
        return super().__getitem__(key)


def estimate_cells(estimate: Estimate) -> dict[str, Cell]:
    return {
        "score": estimate.score,
        "ci_lower": estimate.ci_lower,
        "ci_upper": estimate.ci_upper,
    }


def columns_of(
    rows: Sequence[Mapping[str, Cell]], *first: str
) -> dict[str, list[Cell]]:
    """Rows as columns, of which these come `first`. A cell that a row lacks is NaN."""
    names = dict.fromkeys(chain(first, *rows))
    return {name: [row.get(name, np.nan) for row in rows] for name in names}
