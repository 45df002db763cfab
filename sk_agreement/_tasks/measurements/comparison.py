"""Two methods' measurements, as each item's mean and difference."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias, cast

import numpy as np

from sk_agreement._coefficients.formulas.rater_kappas import Cohen
from sk_agreement._coefficients.scoring import usable
from sk_agreement._common import listed
from sk_agreement._data.consensus import mean_rating
from sk_agreement._data.ratings import PAIR, Ratings, count_raters
from sk_agreement._data.scale import ScaleUse, is_exact_as_float
from sk_agreement._input.prepare.both_tables import prepare_two
from sk_agreement._input.prepare.models import is_one_label_each
from sk_agreement._input.prepare.pipeline import prepare
from sk_agreement._input.read.encode import declare
from sk_agreement._input.read.native import native
from sk_agreement._input.read.tables import read_panel
from sk_agreement._tasks.measurements.differences import Replicates
from sk_agreement._types import Array, Id, PerItem, Raw, Values

Scaling: TypeAlias = Literal["difference", "ratio", "percent"]
_SAME_SUBJECTS = (
    "Give both a row for each subject, with NaN where one was not measured, as "
    "y2.reindex(y1.index) does; of a RaterMatrix, take the shared ones with "
    "select(items=...)."
)


class Comparison(NamedTuple):
    """Each item's mean and difference; under "ratio", those of the logarithms."""

    items: Ratings
    means: Array
    differences: Array
    methods: tuple[Id, Id]
    scale: Scaling
    # For two tables of replicates, each method's.
    replicates: Sequence[Replicates] = ()

    @property
    def n_subjects(self) -> int:
        cluster = self.items.cluster
        return self.items.n_items if cluster is None else len(np.unique(cluster))


def read_comparison(
    y1: Raw,
    y2: Raw,
    scale: Scaling,
    labels: Values | None,
    groups: PerItem | None,
    sample_weight: PerItem | None,
) -> Comparison:
    use = ScaleUse(
        declare(labels),
        order="limits_of_agreement",
        distances=True,
        ratios=scale != "difference",
    )
    y1, y2 = native(y1), native(y2)
    if y2 is None or (is_one_label_each(y1) and is_one_label_each(y2)):
        table = prepare(y1, use, y2=y2, sample_weight=sample_weight, groups=groups)
        return _of_pairs(table, scale)
    if groups is not None or sample_weight is not None or scale == "percent":
        raise ValueError(
            "Tables of replicates have a row for each subject and no pairs, so they "
            "take no groups, sample_weight or scale='percent'. Leave those out, use "
            "scale='ratio', or pair the replicates and pass their subjects as groups."
        )
    tables = prepare_two(
        {"y1": y1, "y2": y2}, use, True, None, None, read_panel, _SAME_SUBJECTS
    )
    return _of_replicates(tables, scale)


def compared(first: str, second: str, scale: Scaling) -> str:
    if scale == "ratio":
        return f"{first} / {second}"
    unit = " (% of their mean)" if scale == "percent" else ""
    return f"{first} - {second}{unit}"


def _measurements(tables: Sequence[Ratings], scale: Scaling) -> Array:
    """The value of each label, on the scale that differences are taken on."""
    labels = tables[0].scale.labels
    if tables[0].scale.kind != "number":
        tables[0].scale.refuse_times("limits_of_agreement")
        raise ValueError(
            f"limits_of_agreement needs measurements, but got {listed(labels, 3)}. "
            "Convert numerals that are stored as text with pd.to_numeric; for "
            "categories use a kappa."
        )
    if scale == "difference":
        if is_exact_as_float(labels):
            return labels.astype(float)
        # Large integers lose their last digits as floats, unless they are small first.
        return np.asarray(labels.astype(object) - int(labels[0]), dtype=float)
    is_used = np.any([table.label_totals() > 0 for table in tables], axis=0)
    sign = np.sign(np.median(labels[is_used].astype(float)))
    sizes: Array = np.where(is_used, sign * labels.astype(float), 1)
    if (sizes <= 0).any():
        raise ValueError(
            f"scale={scale!r} needs measurements that are all positive or all "
            f"negative, but got {listed(labels[sizes <= 0], 3)}. Use "
            "scale='difference', or leave out the items that are below the methods' "
            "range."
        )
    return np.asarray(np.log(sizes)) if scale == "ratio" else sizes


def _require_items(items: Ratings) -> None:
    if not items.n_rows:
        raise ValueError(
            "y1 and y2 have no item in common. Measure some items by both methods."
        )


def _require_two_methods(table: Ratings) -> None:
    names = table.rater_ids("limits_of_agreement")
    if (n_methods := count_raters(table)) <= 2:
        return
    remedy = "Select two, or use icc_report."
    if all(isinstance(name, tuple) for name in names):
        remedy = (
            f"The columns {listed(names, 3)} look like methods with runs. Pass each "
            "method's runs as a table of its own, as in limits_of_agreement("
            "matrix.select(raters=runs_of_one), matrix.select(raters=runs_of_other)). "
            "If the runs are paired, give each pair a row and pass the subjects as "
            "groups."
        )
    raise ValueError(
        "limits_of_agreement compares two raters or methods, but got "
        f"{n_methods}. {remedy}"
    )


def _of_pairs(table: Ratings, scale: Scaling) -> Comparison:
    _require_two_methods(table)
    pairs = usable(Cohen(), table)
    _require_items(pairs)
    codes = pairs.codes.grid().matrix
    first, second = _measurements([pairs], scale)[codes]
    means, differences = (first + second) / 2, first - second
    if scale == "percent":
        differences = 100 * differences / means
    if scale != "ratio":
        means = pairs.scale.labels.astype(float)[codes].mean(axis=0)
    if pairs.cluster is not None:  # A subject counts once, however many pairs it has.
        n_pairs = np.bincount(pairs.cluster, pairs.counts)[pairs.cluster]
        pairs = pairs._replace(sample_weight=pairs.row_weights / pairs.counts / n_pairs)
    methods = cast(tuple[Id, Id], tuple(pairs.raters or ()))
    return Comparison(pairs, means, differences, methods, scale)


def _of_replicates(tables: Sequence[Ratings], scale: Scaling) -> Comparison:
    by_both = np.all([table.codes.sizes > 0 for table in tables], axis=0)
    tables = [table.keep(by_both) for table in tables]
    _require_items(tables[0])
    values = _measurements(tables, scale)
    first, second = (_replicates_in(table, values) for table in tables)
    if scale == "ratio":
        means = (first.mean + second.mean) / 2
    else:
        means = np.mean([mean_rating(table) for table in tables], axis=0)
    differences = first.mean - second.mean
    return Comparison(tables[0], means, differences, PAIR, scale, [first, second])


def _replicates_in(table: Ratings, values: Array) -> Replicates:
    entries = table.codes.entries()
    own, row = values[entries.code], entries.row
    mean = np.bincount(row, entries.amounts * own) / entries.sizes
    squares = np.bincount(row, entries.amounts * (own - mean[row]) ** 2)
    return Replicates(mean, squares, entries.sizes)
