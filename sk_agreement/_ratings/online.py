"""OnlineAgreement: pattern counts that are updated as ratings arrive."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from sk_agreement._common import listed, plural, shown
from sk_agreement._ratings.alignment import as_amounts, check_amounts
from sk_agreement._ratings.codes import Grid
from sk_agreement._ratings.containers import is_lazy, named_columns, native
from sk_agreement._ratings.factorize import factorize
from sk_agreement._ratings.frames import make_frame
from sk_agreement._ratings.indexing import lookup, object_array
from sk_agreement._ratings.labels import (
    as_label,
    common_kind,
    in_natural_order,
    label_array,
)
from sk_agreement._ratings.patterns import find_patterns, refuse_many_patterns, tally
from sk_agreement._ratings.ratings import HoldsRatings, Ratings
from sk_agreement._ratings.reading import no_items, read_ratings
from sk_agreement._ratings.scale import Scale, declare, encode, refuse_strays

Pattern = tuple[Any, ...]


class OnlineAgreement(HoldsRatings):
    """Counts of rating patterns, for a stream of items.

    Pass it as the table to any metric, interval or report. Memory depends on the
    number of distinct patterns, at most 1,000,000, and not on the items seen.
    Streams merge with ``+``. A rejected call leaves the stream unchanged.

    Parameters
    ----------
    labels : array-like, optional
        The whole scale, in order. A rating outside it raises. By default new labels
        may arrive at any time.

    Examples
    --------
    >>> from sk_agreement import cohen_kappa_score
    >>> stream = OnlineAgreement()
    >>> for human, model in [(2, 2), (1, 2), (1, 1)]:
    ...     stream.update(human, model)
    >>> round(cohen_kappa_score(stream), 3)
    0.4
    """

    def __init__(self, labels: Any = None) -> None:
        self._declared = declare(labels)
        self._allowed = self._declared and frozenset(self._declared.labels.tolist())
        self._blanks = self._declared.blanks if self._declared else ()
        self._counts: dict[Pattern, int] = {}
        self._example: Any = None
        # The coded patterns outlive updates that only change their counts.
        self._coded: tuple[Grid, Scale] | None = None

    def update(self, *ratings: Any) -> None:
        """Add one item.

        Parameters
        ----------
        *ratings
            One label per rater, with None for a missing one.

        Examples
        --------
        >>> stream = OnlineAgreement()
        >>> stream.update("spam", "spam", None)
        >>> len(stream)
        1
        """
        try:
            self._counts[ratings] += 1
        except (KeyError, TypeError):
            self._add({self._pattern(ratings): 1}, "update")

    def update_many(self, y1: Any, y2: Any = None) -> None:
        """Add a batch of items.

        Parameters
        ----------
        y1 : array-like
            A table of items x raters, or the first rater's labels.
        y2 : array-like, optional
            The second rater's labels.

        Examples
        --------
        >>> stream = OnlineAgreement()
        >>> stream.update_many([1, 2, 2], [1, 2, 1])
        >>> stream
        OnlineAgreement(3 items, 2 raters, 3 patterns)
        """
        y1, y2 = native(y1), native(y2)
        if all(_is_empty(batch) for batch in (y1, y2) if batch is not None):
            return
        batch = read_ratings(y1, y2, self._declared).weighted_rows()
        batch.rater_ids("A stream")
        if batch.predictions:
            raise ValueError(
                "update_many takes one table or two label arrays, but got a panel and "
                "predictions. Add the predictions to the table as another column."
            )
        patterns = tally(batch)
        counts = patterns.counts
        if patterns is batch:
            patterns, place = find_patterns(batch, by_rater=True)
            counts = np.bincount(place, counts)
        refuse_many_patterns(patterns.n_rows, "The stream")
        labels = [as_label(x, "y1", self._blanks) for x in batch.scale.labels.tolist()]
        table = object_array(labels)
        columns = lookup(table, patterns.codes.grid().matrix, None).tolist()
        rows = zip(zip(*columns, strict=True), map(int, counts), strict=True)
        self._add(_summed(rows), "update_many")

    def revert(self, *ratings: Any) -> None:
        """Remove one item that was added earlier.

        Parameters
        ----------
        *ratings
            The item's labels, as given to `update`.

        Examples
        --------
        >>> stream = OnlineAgreement()
        >>> stream.update(1, 2)
        >>> stream.revert(1, 2)
        >>> len(stream)
        0
        """
        pattern = self._pattern(ratings)
        if pattern not in self._counts:
            raise ValueError(
                f"Cannot revert ({listed(ratings)}): the stream holds no such item. "
                "Pass the same ratings, in the same order, as to update."
            )
        self._counts[pattern] -= 1
        if not self._counts[pattern]:
            del self._counts[pattern]
            self._coded = None

    def __add__(self, other: "OnlineAgreement") -> Self:
        if not isinstance(other, OnlineAgreement):
            return NotImplemented
        scales = [s.labels.tolist() for s in (self._declared, other._declared) if s]
        if scales and scales[0] != scales[-1]:
            raise ValueError(
                f"Cannot merge streams with different labels: [{listed(scales[0])}] "
                f"and [{listed(scales[-1])}]. Give both the same labels."
            )
        merged = type(self)(scales[0] if scales else None)
        merged._add(self._counts, "The first stream")
        merged._add(other._counts, "The second stream")
        return merged

    def __radd__(self, other: int) -> Self:
        """Let the built-in `sum` start from 0."""
        return self + OnlineAgreement() if other == 0 else NotImplemented

    def __copy__(self) -> Self:
        return self + OnlineAgreement()

    def __len__(self) -> int:
        return sum(self._counts.values())

    def __repr__(self) -> str:
        n_raters = len(next(iter(self._counts), ()))
        return (
            f"OnlineAgreement({plural(len(self), 'item')}, {plural(n_raters, 'rater')}"
            f", {plural(len(self._counts), 'pattern')})"
        )

    def to_dataframe(self, backend: str = "pandas") -> Any:
        """The counts, as a checkpoint that `from_dataframe` reads.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}
            The dataframe library.

        Returns
        -------
        dataframe
            A row per pattern, with columns ``rater_0``, ``rater_1``, ... and
            ``count``. Declared labels come first, in order, as rows of count 0.

        Examples
        --------
        >>> stream = OnlineAgreement()
        >>> stream.update_many([1, 1, 1], [2, 2, 2])
        >>> stream.to_dataframe()
           rater_0  rater_1  count
        0        1        2      3
        """
        n_raters = len(next(iter(self._counts), (None, None)))
        labels = self._declared.labels.tolist() if self._declared else []
        rows = [*((label,) * n_raters for label in labels), *self._counts]
        columns = {f"rater_{at}": [row[at] for row in rows] for at in range(n_raters)}
        counts = [0] * len(labels) + list(self._counts.values())
        return make_frame({**columns, "count": counts}, backend)

    @classmethod
    def from_dataframe(cls, data: Any, *, labels: Any = None) -> Self:
        """Restore a stream from its counts.

        Parameters
        ----------
        data : dataframe
            What `to_dataframe` gave, or several such frames stacked.
        labels : array-like, optional
            The scale, in place of the one stored in `data`.

        Returns
        -------
        OnlineAgreement

        Examples
        --------
        >>> counts = {"rater_0": ["a", "a"], "rater_1": ["a", "b"], "count": [9, 1]}
        >>> OnlineAgreement.from_dataframe(counts)
        OnlineAgreement(10 items, 2 raters, 2 patterns)
        """
        columns = dict(named_columns(native(data), "data") or ())
        expected = [*(f"rater_{at}" for at in range(len(columns) - 1)), "count"]
        if len(columns) < 3 or set(columns) != set(expected):
            raise ValueError(
                "data must have the columns rater_0, rater_1, ... and count, as from "
                f"to_dataframe, but got {listed(columns) or shown(data)}. Drop or "
                "rename the others; write a CSV file without its index."
            )
        counts = as_amounts(columns["count"], "count")
        if counts.any():
            check_amounts(counts, "count", whole=True)
        sources = [factorize(columns[name], "data") for name in expected[:-1]]
        blanks = {x for x in sources[0].values.tolist() if isinstance(x, str)}
        codes, scale = encode(sources, "data", blanks)
        decoded = lookup(scale.labels.astype(object), np.array(codes), None)
        if labels is None and not counts.all():
            labels = list(dict.fromkeys(decoded[0, counts == 0]))
        stream = cls(labels)
        patterns = map(stream._pattern, decoded.T[counts > 0].tolist())
        rows = zip(patterns, map(int, counts[counts > 0]), strict=True)
        stream._add(_summed(rows), "data")
        return stream

    def _pattern(self, ratings: Iterable[Any]) -> Pattern:
        pattern = tuple([as_label(x, "ratings", self._blanks) for x in ratings])
        if len(pattern) < 2:
            raise ValueError(
                f"Expected a rating from each of at least two raters, but got "
                f"({listed(list(ratings))}). Pass them as separate arguments, as in "
                "update(*row), with None for a missing one."
            )
        return pattern

    def _add(self, counts: Mapping[Pattern, int], name: str) -> None:
        """Check everything first, so that a refusal changes nothing."""
        known = self._counts
        if new := [pattern for pattern in counts if pattern not in known]:
            self._example = self._check(new, name)
            self._coded = None
        for pattern, count in counts.items():
            known[pattern] = known.get(pattern, 0) + count

    def _check(self, new: list[Pattern], name: str) -> Any:
        """Raise unless these patterns may join; return a label of the stream's kind."""
        n_raters = len(next(iter(self._counts), new[0]))
        if len(new[0]) != n_raters:
            raise ValueError(
                f"{name} has {plural(len(new[0]), 'rating')} per item, but the stream "
                f"has {n_raters} raters. Give one per rater, with None for a gap."
            )
        refuse_many_patterns(len(self._counts) + len(new), "The stream")
        labels = {label for pattern in new for label in pattern} - {None}
        if self._declared and self._allowed:
            refuse_strays(labels - self._allowed, self._declared.labels, name)
        if self._counts and self._example is not None:
            labels.add(self._example)
        common_kind(labels, "The stream")
        return next(iter(labels), None)

    def _encoded(self) -> Ratings:
        if not self._counts:
            raise no_items("The stream")
        if self._coded is None:
            self._coded = self._code_patterns()
        grid, scale = self._coded
        frequency = np.fromiter(self._counts.values(), float, len(self._counts))
        return Ratings(grid, scale, range(grid.n_raters), (), frequency, counted=True)

    def _code_patterns(self) -> tuple[Grid, Scale]:
        scale = self._declared
        if scale is None:
            seen = {label for pattern in self._counts for label in pattern} - {None}
            kind = common_kind(seen, "The stream")
            scale = Scale(label_array(in_natural_order(seen, kind), kind), kind)
        code_of = {label: at for at, label in enumerate(scale.labels.tolist())}
        columns = zip(*self._counts, strict=True)
        matrix = np.array([[code_of.get(x, -1) for x in column] for column in columns])
        return Grid(matrix, bool(matrix.min() >= 0)), scale


def _is_empty(batch: Any) -> bool:
    return hasattr(batch, "__len__") and not is_lazy(batch) and len(batch) == 0


def _summed(rows: Iterable[tuple[Pattern, int]]) -> dict[Pattern, int]:
    counts: dict[Pattern, int] = {}
    for pattern, count in rows:
        counts[pattern] = counts.get(pattern, 0) + count
    return counts
