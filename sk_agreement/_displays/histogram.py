"""A histogram of bootstrap replicates or of permutations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_agreement._common import shown
from sk_agreement._displays import canvas
from sk_agreement._results.estimate import Estimate
from sk_agreement._results.rounding import pvalue_statement
from sk_agreement._results.significance import PermutationResult
from sk_agreement._results.table import LOWER_IS_BETTER

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BINS = 40


class ResamplingDisplay:
    """A bootstrap or null distribution, with the score and its limits marked.

    Make one with `from_result`. The default limits allow for items that the sample
    may have missed, so they can lie beyond the plain replicates drawn here.

    Read more in "Diagnosing disagreement" (docs/diagnosing.md).

    Parameters
    ----------
    distribution : array-like
        The resampled scores.
    score : float
        The observed one.
    limits : pair of float, optional
        The confidence interval.
    title : str
        The label of the axis.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    See Also
    --------
    bootstrap_ci : A score with its confidence interval.
    permutation_test : A test against chance.

    Examples
    --------
    >>> display = ResamplingDisplay([0.4, 0.5, 0.6], 0.5, limits=(0.4, 0.6)).plot()
    >>> [text.get_text() for text in display.ax_.get_legend().get_texts()]
    ['Score 0.500', 'Interval [0.400, 0.600]']
    """

    def __init__(
        self,
        distribution: ArrayLike,
        score: float,
        *,
        limits: tuple[float, float] | None = None,
        title: str = "Resampled scores",
    ) -> None:
        self.distribution, self.score = distribution, score
        self.limits, self.title = limits, title

    @classmethod
    def from_result(
        cls, result: Estimate | PermutationResult, *, ax: Axes | None = None
    ) -> Self:
        """Draw the result of a bootstrap or of `permutation_test`.

        Parameters
        ----------
        result : Estimate or PermutationResult
            From `bootstrap_ci`, `bootstrap_difference`, a report's row or
            `permutation_test`.
        ax : matplotlib Axes, optional
            Where to draw. By default a new figure, sized to fit.

        Returns
        -------
        ResamplingDisplay

        Examples
        --------
        >>> from sk_agreement import bootstrap_ci
        >>> estimate = bootstrap_ci("cohen", [0, 1, 1, 0] * 9, [0, 1, 1, 1] * 9)
        >>> ResamplingDisplay.from_result(estimate).title
        'Bootstrap replicates (bayesian, 95% interval)'
        """
        note = f"; {LOWER_IS_BETTER}" if getattr(result, "_is_loss", False) else ""
        if isinstance(result, PermutationResult):
            title = (
                f"Scores of shuffled ratings ({pvalue_statement(result.pvalue)}){note}"
            )
            return cls(result.null_distribution, result.score, title=title).plot(ax)
        if not isinstance(result, Estimate) or result.distribution is None:
            raise ValueError(
                f"result must come from a bootstrap with a defined score or from a "
                f"permutation test, but got {shown(result)}. Use bootstrap_ci."
            )
        level = f"{100 * result.confidence_level:g}%"
        title = f"Bootstrap replicates ({result.method}, {level} interval){note}"
        limits = result.ci_lower, result.ci_upper
        return cls(result.distribution, result.score, limits=limits, title=title).plot(
            ax
        )

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the plot.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default a new figure, sized to fit.

        Returns
        -------
        ResamplingDisplay

        Examples
        --------
        >>> ResamplingDisplay([0.4, 0.5, 0.6], 0.5).plot().ax_.get_ylabel()
        'Resamples'
        """
        ax = canvas.axes(ax, "ResamplingDisplay", 6, 3.8)
        values = np.asarray(self.distribution, dtype=float)
        values = values[np.isfinite(values)]
        if len(values):
            # Without disagreement all replicates are equal, and only the limits span.
            span = np.array([values.min(), values.max(), *(self.limits or ())])
            if np.ptp(span) < 1e-9:
                span = values[0] + np.array([-0.05, 0.05])
            ax.hist(
                values,
                bins=_BINS,
                range=(span.min(), span.max()),
                color=canvas.COLOURS[5],
            )
        legend = [(ax.axvline(self.score, color="black"), f"Score {self.score:z.3f}")]
        if self.limits is not None:
            lines = [
                ax.axvline(x, color=canvas.COLOURS[1], linestyle="--")
                for x in self.limits
            ]
            legend.append(
                (lines[0], "Interval [{:z.3f}, {:z.3f}]".format(*self.limits))
            )
        canvas.legend_below(ax, legend)
        ax.set_xlabel(self.title, **canvas.PLAIN_TEXT)
        ax.set_ylabel("Resamples")
        self.ax_, self.figure_ = ax, canvas.figure_of(ax)
        return self
