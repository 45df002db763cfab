"""OnlineAgreement: pattern counts that are updated as ratings arrive."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from operator import itemgetter
from typing import Self

import numpy as np

from sk_agreement._common import listed, plural
from sk_agreement._containers.checkpoints import (
    Checkpoint,
    Pattern,
    Settled,
    range_of,
    read_checkpoint,
    summed,
    write_checkpoint,
)
from sk_agreement._data.codes import Grid
from sk_agreement._data.indexing import lookup, object_array, refuse_many_cells
from sk_agreement._data.labels import as_label, common_kind
from sk_agreement._data.patterns import collapse, refuse_many_patterns
from sk_agreement._data.ratings import OF_A_TABLE, HoldsRatings, Ratings, Table
from sk_agreement._data.scale import Scale, ScaleUse
from sk_agreement._data.spelling import match
from sk_agreement._input.checks.numbers import far_values
from sk_agreement._input.prepare.final_scale import on_declared_scale
from sk_agreement._input.prepare.pipeline import read_batch
from sk_agreement._input.read.encode import (
    declare,
    encode,
    merge_spellings,
    refuse_strays,
)
from sk_agreement._input.read.factorize import Factors
from sk_agreement._input.read.native import is_lazy, is_row, native, no_items
from sk_agreement._types import (
    Backend,
    Id,
    Label,
    NativeFrame,
    PerItem,
    Rating,
    Raw,
    Values,
)


class OnlineAgreement(HoldsRatings):
    """Counts of rating patterns, for a stream of items.

    Pass it as the table to any metric, interval or report. Memory depends on the
    number of distinct patterns, at most 1,000,000, and not on the items seen.
    Streams merge with ``+``. A rejected or interrupted call changes nothing. Batches
    with column names are aligned by them, and their categories join the scale.

    Read more in "Streams and scale" (docs/streams.md).

    Parameters
    ----------
    labels : array-like, optional
        The whole scale, in order. A rating outside it raises. By default new labels
        may arrive at any time.

    See Also
    --------
    RaterMatrix : A table of ratings with its ids and scale.

    Examples
    --------
    >>> from sk_agreement import cohen_kappa_score
    >>> stream = OnlineAgreement()
    >>> for human, model in [(2, 2), (1, 2), (1, 1)]:
    ...     stream.update(human, model)
    >>> round(cohen_kappa_score(stream), 3)
    0.4
    """

    def __init__(self, labels: Values | None = None) -> None:
        self._scale = declare(labels)
        self._names: tuple[Id, ...] | None = None
        # A checkpoint's labels, whose spellings are never merged.
        self._distinct: frozenset[Label] = frozenset()
        self._settled = Settled()
        self._counts: dict[Pattern, int] = {}
        self._example: Label = None
        # The coded patterns outlive updates that only change their counts.
        self._coded: tuple[Grid, Scale] | None = None

    def update(self, *ratings: Rating) -> None:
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
            self._counts[ratings] += 1  # type: ignore[index]
        except (KeyError, TypeError):
            self._merge({self._pattern(ratings): 1}, None, None, "update", Settled())

    def update_many(self, y1: Table, y2: PerItem | None = None) -> None:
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
        batch = read_batch(y1, y2, self._declared)
        raters = batch.rater_ids("A stream")
        if self._declared:
            batch = on_declared_scale(batch, self._declared, "y1")
        patterns = collapse(batch, by_rater=True)
        refuse_many_patterns(patterns.n_rows, "The stream")
        gaps = batch.scale.unusual
        labels = [as_label(x, "y1", gaps) for x in batch.scale.labels.tolist()]
        columns = lookup(object_array(labels), patterns.dense("A stream"), None)
        rows = zip(*columns.tolist(), strict=True)
        counts = dict(zip(rows, map(int, patterns.counts), strict=True))
        scale = batch.scale if batch.scale.is_fixed else None
        names = _usable_names(raters) if y2 is None else None
        settled = Settled()
        if "far values" not in batch.pending:  # As after missing_values=[].
            settled = Settled(no_codes=range_of(_labels_in(counts)))
        if "raters" not in batch.pending and any(isinstance(x, tuple) for x in raters):
            # Their ids have several parts, but are no variables.
            settled = settled._replace(rules=frozenset({"raters"}))
        self._merge(counts, names, scale, "y1", settled)

    def revert(self, *ratings: Rating) -> None:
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

    def __add__(self, other: OnlineAgreement) -> Self:
        if not isinstance(other, OnlineAgreement):
            return NotImplemented
        scales = [s.labels.tolist() for s in (self._declared, other._declared) if s]
        if scales and scales[0] != scales[-1]:
            raise ValueError(
                f"Cannot merge streams with different labels: [{listed(scales[0])}] "
                f"and [{listed(scales[-1])}]. Give both the same labels."
            )
        merged = type(self)()
        merged._scale = self._declared or other._declared
        merged._distinct = self._distinct | other._distinct
        for part, name in ((self, "The first stream"), (other, "The second stream")):
            merged._merge(part._counts, part._names, part._scale, name, part._settled)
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

    def to_dataframe(self, backend: Backend = "pandas") -> NativeFrame:
        """The counts, as a checkpoint that `from_dataframe` reads.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}
            The dataframe library.

        Returns
        -------
        dataframe
            A row per pattern, with a column per rater (``rater_0``, ``rater_1``, ...
            unless they have names) and ``count``. If there is a scale or there are
            names to keep, rows of count 0 and one more column hold them. Labels other
            than numbers and text, such as sets and spans, are written as JSON. One that
            would not come back equal raises.
        Examples
        --------
        >>> stream = OnlineAgreement()
        >>> stream.update_many([1, 1, 1], [2, 2, 2])
        >>> stream.to_dataframe()
           rater_0  rater_1  count
        0        1        2      3
        """
        n_raters = len(self._names or next(iter(self._counts), (None, None)))
        checkpoint = Checkpoint(
            self._respelled(), self._names, self._scale, self._settled
        )
        return write_checkpoint(checkpoint, n_raters, backend)

    @classmethod
    def from_dataframe(cls, data: Table, *, labels: Values | None = None) -> Self:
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
        stream, (counts, names, scale, settled) = cls(labels), read_checkpoint(data)
        if labels is None and scale is not None and scale.is_declared:
            stream._scale = scale
        stream._distinct = frozenset(_labels_in(counts))
        stream._merge(counts, names, scale, "data", settled)
        return stream

    @property
    def _declared(self) -> Scale | None:
        """`_scale` holds the declared labels, or else the batches' categories."""
        return self._scale if self._scale and self._scale.is_declared else None

    def _merge(
        self,
        counts: Mapping[Pattern, int],
        names: tuple[Id, ...] | None,
        scale: Scale | None,
        name: str,
        settled: Settled,
    ) -> None:
        """Add a batch, with the raters' names and the categories that it brings."""
        known = self._names
        if names and known and names != known and not set(names).isdisjoint(known):
            if set(names) != set(known):
                raise ValueError(
                    f"{name} has the raters {listed(names)}, but the stream has "
                    f"{listed(known)}. Give it the same columns, with None for a gap."
                )
            reorder = itemgetter(*map(names.index, known))
            counts = {reorder(pattern): count for pattern, count in counts.items()}
        merged = self._scale
        if scale is not None and not self._declared:
            merged = _union([self._scale, scale.as_categories(scale.ordered)], ())
            if self._counts and self._example is not None:
                common_kind([self._example, *merged.labels[:1]], name)
        new = [pattern for pattern in counts if pattern not in self._counts]
        changes: dict[str, object] = {"_names": known or names, "_scale": merged}
        changes["_settled"] = self._settled.joined(settled)
        if new or not _same_scale(merged, self._scale):
            changes["_coded"] = None
        if new:
            changes["_example"] = self._check(new, name)
        self._commit(counts, changes)

    def _commit(
        self, counts: Mapping[Pattern, int], changes: Mapping[str, object]
    ) -> None:
        """Add the counts and set the attributes: all of it, or if interrupted none."""
        known, attributes = self._counts, dict(vars(self))
        before = {pattern: known.get(pattern, 0) for pattern in counts}
        try:
            known.update({p: before[p] + count for p, count in counts.items()})
            vars(self).update(changes)
        except BaseException:
            vars(self).update(attributes)
            known.update(before)
            for pattern in [p for p, count in before.items() if not count]:
                del known[pattern]
            raise

    def _pattern(self, ratings: Sequence[Rating]) -> Pattern:
        if len(ratings) < 2 or any(getattr(x, "ndim", 0) > 1 for x in ratings):
            raise ValueError(
                f"Expected a rating from each of at least two raters, but got "
                f"({listed(ratings)}). Pass them as separate arguments, as in "
                "update(*row), with None for a missing one; for a batch, use "
                "update_many."
            )
        declared = self._declared
        gaps = self._scale.unusual if self._scale else ()
        try:
            pattern = [as_label(x, "ratings", gaps) for x in ratings]
        except ValueError as error:
            if not any(map(is_row, ratings)):
                raise
            raise ValueError(f"{error} For a batch, use update_many.") from None
        if declared:
            codes = match(declared, object_array(pattern)).tolist()
            labels = [as_label(declared.labels[at], "labels", gaps) for at in codes]
            pattern = [
                x if at < 0 else y
                for x, y, at in zip(pattern, labels, codes, strict=True)
            ]
        return tuple(pattern)

    def _check(self, new: list[Pattern], name: str) -> Label:
        """Raise unless these patterns may join; return a label of the stream's kind."""
        n_raters = len(next(iter(self._counts), new[0]))
        if len(new[0]) != n_raters:
            raise ValueError(
                f"{name} has {plural(len(new[0]), 'rating')} per item, but the stream "
                f"has {n_raters} raters. Give one per rater, with None for a gap."
            )
        refuse_many_patterns(len(self._counts) + len(new), "The stream")
        refuse_many_cells(
            len(self._counts) + len(new), n_raters, "A stream", "Select fewer raters."
        )
        labels = _labels_in(new)
        if declared := self._declared:
            refuse_strays(labels - set(declared.labels.tolist()), declared.labels, name)
        if self._counts and self._example is not None:
            labels.add(self._example)
        common_kind(labels, "The stream", declared.unusual if declared else ())
        return next(iter(labels), None)

    def _respelled(self) -> Mapping[Pattern, int]:
        """The counts as they are scored, since a checkpoint's labels stay apart."""
        if (
            self._declared
            or not self._counts
            or not isinstance(self._example, str | frozenset)
        ):
            return self._counts
        ratings = self._encoded()
        # If merging would leave one label, the spellings are stored as they are.
        with suppress(ValueError):
            ratings = merge_spellings(ratings)
        rows = map(tuple, ratings.scale.decode(ratings.dense("A stream").T).tolist())
        return summed(zip(rows, self._counts.values(), strict=True))

    def _encoded(self) -> Ratings:
        if not self._counts:
            raise no_items("The stream")
        if self._coded is None:
            self._coded = self._code_patterns()
        grid, scale = self._coded
        frequency = np.fromiter(self._counts.values(), float, len(self._counts))
        raters = self._names or range(grid.n_raters)
        pending = OF_A_TABLE - self._settled.rules
        if _far_values_are_meant(scale, self._settled.no_codes):
            pending -= {"far values"}
        return Ratings(
            grid, scale, raters, (), frequency, counted=True, pending=pending
        )

    def _code_patterns(self) -> tuple[Grid, Scale]:
        seen = object_array(_labels_in(self._counts))
        scale = self._declared or _union([self._scale], seen)._replace(
            distinct=self._distinct
        )
        code_of = dict(zip(seen, match(scale, seen).tolist(), strict=True))
        columns = zip(*self._counts, strict=True)
        matrix = np.array([[code_of.get(x, -1) for x in column] for column in columns])
        return Grid(matrix, bool(matrix.min() >= 0)), scale


def _far_values_are_meant(scale: Scale, no_codes: tuple[float, ...]) -> bool:
    """What the user said of one batch does not settle the codes in another."""
    if not no_codes or scale.kind != "number":
        return False
    low, high = no_codes
    found = far_values(np.sort(scale.labels), ScaleUse(distances=True))
    return all(low <= far[0] and far[-1] <= high for far, _ in found)


def _is_empty(batch: Raw) -> bool:
    return hasattr(batch, "__len__") and not is_lazy(batch) and len(batch) == 0


def _labels_in(patterns: Iterable[Pattern]) -> set[Label]:
    return set(chain.from_iterable(patterns)) - {None}


def _usable_names(raters: Sequence[Id]) -> tuple[Id, ...] | None:
    """The raters' names, if they are more than positions and tell them apart."""
    named = not isinstance(raters, range) and len(set(raters)) == len(raters)
    return tuple(raters) if named else None


def _same_scale(first: Scale | None, second: Scale | None) -> bool:
    if first is second or first is None or second is None:
        return first is second
    return (
        first.ordered == second.ordered
        and first.labels.tolist() == second.labels.tolist()
    )


def _union(scales: Iterable[Scale | None], seen: Collection[Label]) -> Scale:
    """The scale of a table whose columns have these categories, and these labels."""
    sources = [Factors.of_scale(scale) for scale in scales if scale]
    sources.append(Factors(np.arange(len(seen)), object_array(seen), complete=True))
    unusual = {x for source in sources for x in source.values if isinstance(x, str)}
    return encode(sources, "The stream", unusual)[1]
