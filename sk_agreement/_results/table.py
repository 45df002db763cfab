"""The one type of every table that the library returns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._results import paper
from sk_agreement._results.dataframes import make_frame
from sk_agreement._results.estimate import Estimate
from sk_agreement._results.formatting import (
    Columns,
    full_text,
    html_table,
    is_result,
    text_table,
)
from sk_agreement._results.paper import Keys
from sk_agreement._types import Backend, Cell, Id, NativeFrame


class AgreementTable(Mapping[Id, Cell]):
    """A read-only table of results, which prints aligned and shows in notebooks.

    It maps each row's key (a metric, model, rater, label or item; a tuple if several
    columns make the key) to that row: an `Estimate` in a report, else a dict.

    Attributes
    ----------
    key_columns : tuple of str
        The columns that identify a row.
    title : str
        What the table holds.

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
        estimates: Sequence[object] | None = None,
        full_names: Sequence[tuple[str, str]] = (),
    ) -> None:
        self.key_columns, self.title = tuple(key_columns), title
        self._columns, self._main, self._estimates = columns, main_column, estimates
        # For a report: each row's coefficient, without and with its options.
        self._full_names = full_names
        self._printed = {name: columns[name] for name in printed or columns}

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
            Key columns to pivot into the rows and the columns. Each cell is then a
            score.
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
        if formatted:
            return make_frame(
                self._for_a_paper(index, columns, digits).columns, backend
            )
        if index is None and columns is None:
            return make_frame(self._columns, backend)
        keys = {name: self._columns[name] for name in self.key_columns}
        down, across = paper.pivot_keys(index, columns, self.key_columns)
        cells = paper.pivoted(
            keys, keys, self._columns[self._main], down, across, np.nan
        )
        return make_frame(cells.columns, backend)

    def to_latex(
        self, *, index: Keys = None, columns: Keys = None, digits: int = 2
    ) -> str:
        """A ``tabular`` for the booktabs package, with names escaped.

        Parameters
        ----------
        index, columns : str or list of str, optional
            Key columns to pivot into the rows and the columns. Each cell is then a
            score.
        digits : int
            The decimal places.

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
        return paper.latex(self._for_a_paper(index, columns, digits))

    def to_markdown(
        self, *, index: Keys = None, columns: Keys = None, digits: int = 2
    ) -> str:
        """A Markdown table, with names escaped.

        Parameters
        ----------
        index, columns : str or list of str, optional
            Key columns to pivot into the rows and the columns. Each cell is then a
            score.
        digits : int
            The decimal places.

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
        return paper.markdown(self._for_a_paper(index, columns, digits))

    def _key_labels(self, shared: bool = False) -> dict[str, Sequence[Cell]]:
        """The key columns, with coefficients in full.

        If rows of one metric are to have a `shared` label, it omits options that
        differ.
        """
        labels = {name: self._columns[name] for name in self.key_columns}
        if self._full_names:
            variants = defaultdict(set)
            for metric, (_, full) in zip(
                labels["metric"], self._full_names, strict=True
            ):
                variants[metric].add(full)
            labels["metric"] = [
                title if shared and len(variants[metric]) > 1 else full
                for metric, (title, full) in zip(
                    labels["metric"], self._full_names, strict=True
                )
            ]
        return labels

    def _for_a_paper(self, index: Keys, columns: Keys, digits: int) -> paper.Cells:
        if index is None and columns is None:
            # A full name says the weights, and an interval the standard error.
            own = {
                k: v
                for k, v in self._printed.items()
                if k not in ("weights", "standard_error")
            }
            texts = paper.formatted(own | self._key_labels(), digits)
            return paper.Cells(texts, [is_result(name, own[name]) for name in texts])
        down, across = paper.pivot_keys(index, columns, self.key_columns)
        keys = {name: self._columns[name] for name in self.key_columns}
        labels = self._key_labels(shared=True)
        if labels != self._key_labels() and "target" in keys:
            # The level then tells which variant of the coefficient each target has.
            pairs = zip(keys["target"], self._columns["level"], strict=True)
            labels["target"] = [
                f"{full_text(target)} ({level})" for target, level in pairs
            ]
        names = {name: list(map(full_text, own)) for name, own in labels.items()}
        values = paper.formatted(self._printed, digits)[self._main]
        return paper.pivoted(keys, names, values, down, across, "")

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
        if self._estimates is not None:
            return self._estimates[at]
        return {name: column[at] for name, column in self._columns.items()}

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

    Attributes
    ----------
    pairs : AgreementTable
        The columns `model_a`, `model_b`, `difference` (a minus b), `ci_lower`,
        `ci_upper`, `pvalue` and `adjusted_pvalue`. The intervals are not adjusted.

    Examples
    --------
    >>> from sk_agreement import compare_models
    >>> table = compare_models([0, 1] * 9, {"a": [0, 1] * 9, "b": [1, 1, 0] * 6})
    >>> list(table.pairs)
    [('a', 'b')]
    """

    pairs: AgreementTable


class IccReport(AgreementTable):
    """The result of `icc_report`: a table of forms, with the parts of the variance.

    Attributes
    ----------
    variances : dict
        The "item", "rater" and "error" variances of the two-way model, in the ratings'
        units squared. An estimate near zero can be negative.

    Examples
    --------
    >>> from sk_agreement import icc_report
    >>> report = icc_report([[9, 8], [6, 4], [8, 8], [2, 1], [5, 5]])
    >>> round(report.variances["error"], 2)
    0.35
    """

    variances: dict[str, float]


def estimate_columns(
    estimates: Sequence[Estimate], *names: str
) -> dict[str, list[Cell]]:
    """Some fields of the estimates, as columns."""
    return {name: [getattr(each, name) for each in estimates] for name in names}


def columns_of(rows: Sequence[Mapping[str, Cell]]) -> dict[str, list[Cell]]:
    """Rows that have the same keys, as columns."""
    return {name: [row[name] for row in rows] for name in rows[0]}
