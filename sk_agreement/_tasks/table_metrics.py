"""The one metric, or the several, of a table with a row for each model or label."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Generic, TypeVar

from sk_agreement._inference.black_box import BlackBox
from sk_agreement._inference.parts import AnyMetric
from sk_agreement._results.table import MetricName
from sk_agreement._tasks.registry import are_several, name_for_a_paper, options_of_each
from sk_agreement._types import Id, Metrics

Resolved = TypeVar("Resolved", bound=AnyMetric)


class TableMetrics(Generic[Resolved]):
    """The metrics by name, and the key columns that come before a row's own name."""

    def __init__(
        self,
        metrics: Metrics,
        options: Mapping[str, object],
        resolve: Callable[[object, Mapping[str, object]], Resolved],
        has_groups: bool,
        for_all: Collection[str] = (),
    ) -> None:
        self.are_several = are_several(metrics)
        self.keys = ["group"] if has_groups else []
        if self.are_several:
            each = options_of_each(metrics, options, for_all=for_all)
            self.by_name = {name: resolve(*own) for name, own in each.items()}
            self.keys.append("metric")
        else:
            only = resolve(metrics, options)
            self.by_name = {only.full_name: only}

    @property
    def has_a_function(self) -> bool:
        """Whether any is the user's own, whose interval has another method."""
        return any(isinstance(metric, BlackBox) for metric in self.by_name.values())

    def place(self, group: Id, name: str) -> dict[str, Id]:
        """The cells of those key columns."""
        cells = {"group": group, "metric": name}
        return {key: cells[key] for key in self.keys}

    def subject(self, of_several: str = "Scores") -> str:
        """What a title calls the scores."""
        return of_several if self.are_several else next(iter(self.by_name))

    def names_for_a_paper(
        self, of_rows: Iterable[str], losses: Collection[str] = ()
    ) -> list[MetricName]:
        """Each row's metric, if the table has a column for it."""
        if not self.are_several:
            return []
        names = {
            name: name_for_a_paper(name, metric, is_loss=name in losses)
            for name, metric in self.by_name.items()
        }
        return [names[name] for name in of_rows]

    def note_on(self, names: Collection[str], note: str) -> str:
        """The end of a title that says something of these metrics, if there are any."""
        if not names:
            return ""
        return f"; {note} for {', '.join(names)}" if self.are_several else f"; {note}"
