"""Count distinct rows inside a lazy frame's engine; only the counts come back."""

from collections.abc import Sequence
from typing import TypeAlias

import narwhals.stable.v2 as nw

from sk_agreement._data.patterns import PATTERN_LIMIT, refuse_many_patterns
from sk_agreement._input.read.factorize import Factors, factorize
from sk_agreement._input.read.native import as_frame, is_duckdb, is_spark
from sk_agreement._types import Array, Id, Raw

Query: TypeAlias = nw.LazyFrame[Raw]

COUNT = "count"
# A tenth of the limit on patterns, so that continuous data shows within three probes.
_FIRST_PROBE = 100_000


def with_plain_names(data: Raw) -> tuple[Query, list[Id]]:
    """The frame with its columns named c0, c1, ..., and the names that they had.

    Engines read a dot in a name as a path, and Narwhals refuses repeats and numbers.
    """
    if is_duckdb(data) or is_spark(data) or nw.dependencies.is_dask_dataframe(data):
        names = list(data.columns)
    else:
        names = as_frame(data).collect_schema().names()
    plain = [f"c{at}" for at in range(len(names))]
    if is_duckdb(data):
        data = data.project(
            ", ".join(f"#{at + 1} AS {new}" for at, new in enumerate(plain))
        )
    elif is_spark(data):
        data = data.toDF(*plain)
    elif nw.dependencies.is_dask_dataframe(data):
        data = _renamed_dask(data, names, plain)
    else:
        data = as_frame(data).rename(dict(zip(names, plain, strict=True)))
    return as_frame(data), names


def _renamed_dask(data: Raw, names: list[Id], plain: list[str]) -> Raw:
    if len(set(names)) == len(names):  # This way Dask still reads only what it needs.
        return data.rename(columns=dict(zip(names, plain, strict=True)))
    return data.map_partitions(lambda part: part.set_axis(plain, axis=1))


def counts_by(frame: Query, keys: Sequence[str]) -> Query:
    return frame.group_by(*keys).agg(nw.len().alias(COUNT))


def count_rows(
    frame: Query, keys: Sequence[str], name: str, probe: bool = True
) -> tuple[list[Factors], Array]:
    """The distinct rows of these columns, factorized, and their counts."""
    if probe:
        _probe(frame.select(*keys), keys, name)
    counts = counts_by(frame, keys).head(PATTERN_LIMIT + 1).collect()
    refuse_many_patterns(len(counts), name)
    columns = [factorize(counts[key].to_native(), name) for key in keys]
    return columns, counts[COUNT].to_numpy().astype(float)


def _probe(frame: Query, keys: Sequence[str], name: str) -> None:
    """Refuse continuous data from its first rows, before the engine groups it all.

    The sample grows for as long as it keeps meeting new patterns.
    """
    step, rows_before = 1, -1
    while True:
        if nw.dependencies.is_dask_dataframe(frame.to_native()):
            # Dask's head would gather the start of every partition on one worker.
            sample = nw.from_native(frame.to_native().partitions[:step])
        else:
            sample = frame.head(step * _FIRST_PROBE)
        count = nw.col(COUNT)
        summary = counts_by(sample, keys).select(
            rows=count.sum(),
            patterns=count.count(),
            new=(count == 1).cast(nw.Int64).sum(),
        )
        rows, patterns, new = (value or 0 for value in summary.collect().row(0))
        refuse_many_patterns(patterns, name)
        if new <= rows / 100 or rows == rows_before:
            return
        step, rows_before = 4 * step, rows
