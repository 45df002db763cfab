"""The one type of every table that the library returns."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from sk_agreement._common import listed, shown
from sk_agreement._results.dataframes import make_frame
from sk_agreement._results.estimate import Estimate
from sk_agreement._results.formatting import Columns, html_table, text_table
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
        estimates: Sequence[Estimate] | None = None,
    ) -> None:
        self.key_columns, self.title = tuple(key_columns), title
        self._columns, self._main, self._estimates = columns, main_column, estimates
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

    def to_dataframe(self, backend: Backend = "pandas") -> NativeFrame:
        """All the rows and columns, unrounded.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}
            The dataframe library.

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
        return make_frame(self._columns, backend)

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


def estimate_columns(
    estimates: Sequence[Estimate], *names: str
) -> dict[str, list[Cell]]:
    """Some fields of the estimates, as columns."""
    return {name: [getattr(each, name) for each in estimates] for name in names}
