"""A forest plot of scores with their intervals."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from sk_agreement._common import listed, shown
from sk_agreement._data.ratings import Table
from sk_agreement._displays import canvas
from sk_agreement._results.formatting import as_text
from sk_agreement._results.table import ESTIMATED, AgreementTable, Shown
from sk_agreement._tasks.report import agreement_report
from sk_agreement._types import Array, Id, PerItem, Raw

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_MARKERS = "osD^vP"

# This many characters fit under the axes of a new figure.
_LABEL_WIDTH = 72


class AgreementDisplay:
    """A forest plot: one point and interval per row of a table.

    Make one with `from_table` or `from_predictions`.

    Read more in "Diagnosing disagreement" (docs/diagnosing.md).

    Parameters
    ----------
    names : sequence
        What each score is of. Scores of the same name share a line.
    score, ci_lower, ci_upper : array-like
        The points and their limits. A NaN score is shown as "undefined".
    series : sequence, optional
        What tells apart the scores that share a name, such as their metric.
    human_score : float or array-like, optional
        A baseline to draw across the plot, or one for each score's line.
    title : str
        The label of the axis.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    See Also
    --------
    agreement_report : Several coefficients at once, with intervals.
    compare_models : A leaderboard of several models.

    Examples
    --------
    >>> display = AgreementDisplay(["A", "B"], [0.8, 0.5], [0.7, 0.2], [0.9, 0.7])
    >>> [label.get_text() for label in display.plot().ax_.get_yticklabels()]
    ['A', 'B']
    """

    def __init__(
        self,
        names: Sequence[Id],
        score: ArrayLike,
        ci_lower: ArrayLike,
        ci_upper: ArrayLike,
        *,
        series: Sequence[Id] | None = None,
        human_score: ArrayLike | None = None,
        title: str = "Agreement",
    ) -> None:
        self.names, self.series = names, series
        self.score, self.ci_lower, self.ci_upper = score, ci_lower, ci_upper
        self.human_score, self.title = human_score, title

    @classmethod
    def from_table(
        cls,
        table: AgreementTable,
        *,
        values: Shown = "score",
        sort_by: str | None = None,
        ax: Axes | None = None,
    ) -> Self:
        """Draw any table with intervals: a report, a leaderboard, raters or labels.

        Each metric, or else each model in a group, has its own mark on a shared line.

        Parameters
        ----------
        table : AgreementTable
            With the columns `score`, `ci_lower` and `ci_upper`.
        values : {"score", "difference"}
            "difference" draws the verdict of `compare_to_annotators`: each model's
            score minus the human one, with the interval of that difference.
        sort_by : str, optional
            A column to order the rows by: highest first, but a loss lowest first. With
            "ci_upper" (for a loss, "ci_lower"), the rows at the bottom are the clearly
            weak ones, not just the uncertain ones.
        ax : matplotlib Axes, optional
            Where to draw. By default a new figure, sized to fit.

        Returns
        -------
        AgreementDisplay

        Examples
        --------
        >>> from sk_agreement import rater_agreement
        >>> ratings = {"A": [0, 1] * 10, "B": [0, 1, 1, 0] * 5, "C": [0, 1] * 10}
        >>> table = rater_agreement("cohen", ratings)
        >>> AgreementDisplay.from_table(table, sort_by="score").names
        ['A', 'C', 'B']
        """
        if not isinstance(table, AgreementTable) or "ci_lower" not in table.columns:
            got = (
                f"the columns {listed(table.columns)}"
                if isinstance(table, AgreementTable)
                else shown(table)
            )
            raise ValueError(
                f"table must be an AgreementTable with intervals, but got {got}. Pass "
                "the result of agreement_report, compare_to_annotators, "
                "rater_agreement or label_agreement."
            )
        order = np.arange(len(table))
        if sort_by is not None:
            are_losses = [name.is_loss for name in table._names] or table._is_loss
            sign = np.where(are_losses, 1, -1) if sort_by in ESTIMATED else -1
            order = np.argsort(
                sign * np.array(table.column(sort_by), float), kind="stable"
            )
        elif table.key_columns == ("model",) and "rank" in table.columns:
            order = np.argsort(table.column("rank"), kind="stable")
        keys = table._key_labels(shared=len(table.key_columns) > 1)
        # One key tells apart the marks on a line, unless all of them name a pair.
        marks = [key for key in ("metric", "model", "label") if key in keys]
        if "human_score" in table.columns:  # Each line then has one baseline.
            marks = ["model"]
        series = None
        if len(keys) > 1 and marks:
            of_marks = keys.pop(marks[0])
            series = [of_marks[at] for at in order.tolist()]
        names = [tuple(own[at] for own in keys.values()) for at in order.tolist()]
        lines = [
            name[0] if series is None and len(name) == 1 else name for name in names
        ]
        middle, title, humans = table._column_for(values), table.title, None
        has_humans = "human_score" in table.columns
        if has_humans and middle == "difference":
            limits = "difference_ci_lower", "difference_ci_upper"
            title, humans = f"Model minus annotators. {title}", np.array(0.0)
        else:
            limits = "ci_lower", "ci_upper"
            if has_humans:
                baseline = np.array(table.column("human_score"))
                humans = baseline[0] if series is None else baseline[order]
        numbers = (np.array(table.column(name))[order] for name in (middle, *limits))
        display = cls(lines, *numbers, series=series, human_score=humans, title=title)
        return display.plot(ax)

    @classmethod
    def from_predictions(
        cls,
        y1: Table,
        y2: PerItem | None = None,
        *,
        ax: Axes | None = None,
        **options: Raw,
    ) -> Self:
        """Compute an `agreement_report` and draw it.

        Parameters
        ----------
        y1 : array-like of shape (n_items,) or (n_items, n_raters)
            One rater's labels, or a table in any container. None and NaN are gaps.
        y2 : array-like of shape (n_items,), optional
            The second rater's labels or, beside a table, a prediction.
        ax : matplotlib Axes, optional
            Where to draw. By default a new figure, sized to fit.
        **options
            Arguments of `agreement_report`.

        Returns
        -------
        AgreementDisplay

        Examples
        --------
        >>> AgreementDisplay.from_predictions([0, 1, 1, 0], [0, 1, 1, 1]).names[:2]
        ['Percent agreement', "Cohen's kappa"]
        """
        return cls.from_table(agreement_report(y1, y2, **options), ax=ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the plot.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default a new figure, sized to fit.

        Returns
        -------
        AgreementDisplay

        Examples
        --------
        >>> AgreementDisplay(["A"], [0.8], [0.7], [0.9]).plot().ax_.get_xlabel()
        'Agreement'
        """
        canvas.refuse_crowding(len(self.names), "rows")
        line_of = {name: at for at, name in enumerate(dict.fromkeys(self.names))}
        series = [None] * len(self.names) if self.series is None else list(self.series)
        kinds = list(dict.fromkeys(series))
        texts, points, margin = canvas.tick_labels(list(line_of))
        pitch = max(points / 36, 0.13 * len(kinds)) if points > 7 else 0.13 * len(kinds)
        height = 1.5 + pitch * len(texts) + 0.15 * len(kinds)  # with the legend
        ax = canvas.axes(ax, "AgreementDisplay", 5.5 + margin, height)

        kind = np.array([kinds.index(each) for each in series])
        y = np.array([line_of[name] for name in self.names]) + 0.8 * (
            (kind + 0.5) / len(kinds) - 0.5
        )
        numbers = np.array([self.score, self.ci_lower, self.ci_upper], dtype=float)
        legend = []
        for at, name in enumerate(kinds):
            marks = _draw_series(ax, y[kind == at], numbers[:, kind == at], at, points)
            legend += [] if name is None else [(marks, as_text(name))]
        if self.human_score is not None:
            baseline = np.asarray(self.human_score, dtype=float)
            legend.append(_draw_baseline(ax, baseline, np.rint(y)))
        for row in range(1, len(texts), 2) if len(kinds) > 1 else ():
            ax.axhspan(row - 0.5, row + 0.5, color="#F2F2F2", zorder=0)
        if ax.get_xlim()[0] < 0:
            ax.axvline(0, color=canvas.GREY, linewidth=0.8, zorder=1)
        ax.set_xlabel(textwrap.fill(self.title, _LABEL_WIDTH), **canvas.PLAIN_TEXT)
        if legend:
            canvas.legend_below(ax, legend)
        canvas.set_ticks(ax.yaxis, texts, points)
        ax.set_ylim(len(texts) - 0.5, -0.5)
        ax.grid(axis="x" if len(texts) <= 30 else "both", color="#E5E5E5")
        ax.set_axisbelow(True)
        self.ax_, self.figure_ = ax, canvas.figure_of(ax)
        return self


def _draw_series(
    ax: Axes, y: Array, numbers: Array, number: int, points: float
) -> Artist:
    score, lower, upper = numbers
    colour = canvas.COLOURS[number % len(canvas.COLOURS)]
    ax.hlines(y, lower, upper, color=colour)
    for row in y[np.isnan(score)]:
        across = ax.get_yaxis_transform()
        ax.text(
            0.01,
            row,
            "undefined",
            transform=across,
            va="center",
            color=colour,
            fontsize=points - 2,
        )
    marker = _MARKERS[number % len(_MARKERS)]
    return ax.plot(score, y, marker, color=colour, markersize=points / 2)[0]


def _draw_baseline(ax: Axes, baseline: Array, line: Array) -> tuple[Artist, str]:
    if not baseline.ndim:
        mark = ax.axvline(float(baseline), color=canvas.GREY, linestyle="--")
        return (
            mark,
            f"Among the annotators: {baseline:.2f}" if baseline else "The annotators",
        )
    line, first = np.unique(line, return_index=True)
    marks = ax.vlines(
        baseline[first], line - 0.5, line + 0.5, color=canvas.GREY, linestyle="--"
    )
    return marks, "Among the annotators"
