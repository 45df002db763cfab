"""The results of tests."""

from __future__ import annotations

from dataclasses import dataclass, field

from sk_agreement._results.estimate import Record
from sk_agreement._results.rounding import pvalue_statement
from sk_agreement._results.table import AgreementTable
from sk_agreement._types import Array, Backend, Label, NativeFrame


@dataclass(frozen=True, repr=False)
class PermutationResult(Record):
    """The result of `permutation_test`.

    Read more in "Intervals and tests" (docs/intervals.md).

    Attributes
    ----------
    score : float
        The observed coefficient.
    pvalue : float
        The share of the permutations, the observed one included, that score at
        least as well. If none does, it is only a bound, and prints as one.
    null_distribution : ndarray of shape (n_resamples,)
        The scores of the permutations.
    n_resamples : int
        The number of permutations, each a real shuffle.

    See Also
    --------
    permutation_test : A test against chance.

    Examples
    --------
    >>> from sk_agreement import permutation_test
    >>> permutation_test("cohen", [[0, 0], [1, 1]] * 20, n_resamples=99)
    PermutationResult(score=1.000, p<=0.01, 99 shuffles)
    """

    score: float
    pvalue: float
    null_distribution: Array = field(compare=False)

    @property
    def n_resamples(self) -> int:
        """The number of permutations."""
        return len(self.null_distribution)

    def __repr__(self) -> str:
        pvalue = pvalue_statement(self.pvalue)
        shuffles = f"{self.n_resamples:,} shuffles"
        return f"PermutationResult(score={self.score:.3f}, {pvalue}, {shuffles})"


@dataclass(frozen=True, repr=False)
class AltTestResult(Record):
    """The result of `alt_test`.

    Read more in "Models against annotators" (docs/annotators.md).

    Attributes
    ----------
    winning_rate : float
        The share of tested annotators that the model can replace.
    advantage_probability : float
        The share of items on which the model is at least as good as the annotator,
        averaged over tested annotators. Use it to rank models.
    passed : bool
        Whether `winning_rate` is at least 0.5.
    baseline_winning_rate : float
        The winning rate of the best constant answer. If that passes too, the
        model's pass says little.
    baseline_label : object
        That constant answer. On a scale of more than 32 values, only the 16 commonest
        and 16 quantiles are tried.
    table : AgreementTable
        A row per annotator, tested or not.

    See Also
    --------
    alt_test : Whether a model can replace an annotator.

    Examples
    --------
    >>> from sk_agreement import alt_test
    >>> result = alt_test([[5, 5, 5]] * 38 + [[4, 5, 5]] * 2, [5] * 40, epsilon=0.2)
    >>> print(result.table.title)
    Alt-test passed: winning rate 1.00, advantage probability 1.00.
    Always answering 5 passes too (winning rate 1.00), so this pass says little.
    """

    winning_rate: float
    advantage_probability: float
    passed: bool
    baseline_winning_rate: float
    baseline_label: Label
    table: AgreementTable

    def to_dataframe(
        self, backend: Backend = "pandas", *, formatted: bool = False, digits: int = 2
    ) -> NativeFrame:
        """The `table` as a dataframe.

        Parameters
        ----------
        backend, formatted, digits
            As in `AgreementTable.to_dataframe`.

        Returns
        -------
        dataframe

        Examples
        --------
        >>> from sk_agreement import alt_test
        >>> result = alt_test([[0, 0], [1, 1]] * 20, [0, 1] * 20, epsilon=0.1)
        >>> result.to_dataframe().shape
        (2, 6)
        """
        return self.table.to_dataframe(backend, formatted=formatted, digits=digits)

    def __repr__(self) -> str:
        return repr(self.table)

    def _repr_html_(self) -> str:
        return self.table._repr_html_()
