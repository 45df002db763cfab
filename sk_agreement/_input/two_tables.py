"""Two tables of ratings that are to be compared."""

from collections.abc import Sequence

import numpy as np

from sk_agreement._common import listed, shown
from sk_agreement._data.indexing import lookup
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._data.scale import ScaleUse
from sk_agreement._input.alignment import rows_by_id
from sk_agreement._input.encoding import encode
from sk_agreement._input.factorize import Factors
from sk_agreement._input.indexes import check_holds_ids, check_same_order
from sk_agreement._input.item_data import with_item_data
from sk_agreement._input.prepare import prepare
from sk_agreement._input.reading import read_raters
from sk_agreement._input.scale_rules import on_final_scale
from sk_agreement._input.shapes import dimensions, native
from sk_agreement._input.spelling import match
from sk_agreement._types import Raw

_NAMES = ("ratings_a", "ratings_b")


def prepare_two(
    tables: tuple[Table, Table],
    use: ScaleUse,
    paired: bool,
    sample_weight: Raw,
    groups: Raw,
) -> tuple[Ratings, Ratings]:
    """`prepare` for both, on one scale. Paired tables get the same rows."""
    if not paired:
        first, second = (
            prepare(
                table,
                use,
                name,
                sample_weight=weight,
                groups=own,
                merge="for an interval",
            )
            for table, name, weight, own in zip(
                tables,
                _NAMES,
                _one_each(sample_weight, "sample_weight"),
                _one_each(groups, "groups"),
                strict=True,
            )
        )
        return _on_one_scale(first, second)
    first, second = (
        read_raters(table, use, name)
        for table, name in zip(tables, _NAMES, strict=True)
    )
    second = _in_the_order_of(first, second)
    first = with_item_data(first, sample_weight, groups, None)
    second = second._replace(
        sample_weight=first.sample_weight, cluster=first.cluster, crossed=first.crossed
    )
    if (counting := first.rows_that_count()) is not None:
        first, second = first.take(counting), second.take(counting)
    return _on_one_scale(
        on_final_scale(first, use, _NAMES[0]), on_final_scale(second, use, _NAMES[1])
    )


def _one_each(argument: Raw, name: str) -> Sequence[Raw]:
    if argument is None:
        return None, None
    two = isinstance(argument, list | tuple) and len(argument) == 2
    if not two or not all(x is None or dimensions(native(x)) for x in argument):
        raise ValueError(
            f"Unpaired tables have items of their own, so {name} must be a pair of "
            f"arrays, one for each, but got {shown(argument)}. If both tables hold the "
            "same items, pass paired=True."
        )
    return list(argument)


def _in_the_order_of(first: Ratings, second: Ratings) -> Ratings:
    for each in (first, second):
        each.require_item_order("paired=True")
    own, known = second.items, first.items
    cause = f"they have {first.n_rows:,} and {second.n_rows:,}"
    same = first.n_rows == second.n_rows
    if own and known and (own.keyed or known.keyed) and own.values != known.values:
        for ids, other in ((own, known), (known, own)):
            if not ids.keyed:
                check_holds_ids(ids.index, other, "One of the tables")
        if apart := set(own.values) ^ set(known.values):
            same, cause = False, f"only one has {listed(sorted(apart, key=repr))}"
        elif same:
            second = second.take(rows_by_id(own.values, known, _NAMES[1]))
    elif own and known and not (own.keyed or known.keyed):
        check_same_order(known.index, own.index, _NAMES[1])
    if same and not np.array_equal(first.counts, second.counts):
        same, cause = False, "their frequencies differ"
    if not same:
        raise ValueError(
            f"paired=True needs the same items in both tables, but {cause}. Select the "
            "items that both have, or pass paired=False if they are different items."
        )
    return second


def _on_one_scale(first: Ratings, second: Ratings) -> tuple[Ratings, Ratings]:
    scales = [first.scale, second.scale]
    # The second table's spellings give way to the first's.
    codes = match(first.scale, second.scale.labels)
    if first.scale.kind == "text" and len(set(codes[codes >= 0])) == np.count_nonzero(
        codes >= 0
    ):
        labels = np.where(
            codes < 0, second.scale.labels, lookup(first.scale.labels, codes, None)
        )
        scales[1] = second.scale._replace(labels=labels)
    gaps = {*first.scale.listed_gaps, *second.scale.listed_gaps}
    (one, other), scale = encode(
        list(map(Factors.of_scale, scales)), " with ".join(_NAMES), gaps
    )
    return first.recode(one, scale), second.recode(other, scale)
