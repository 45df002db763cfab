"""Raters who rate the same thing share labels."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from sk_agreement._common import listed, warn
from sk_agreement._data.codes import Entries, Grid
from sk_agreement._data.indexing import count_keys
from sk_agreement._data.ratings import PAIR, Ratings
from sk_agreement._data.scale import Scale
from sk_agreement._input.checks.headers import CROSS_TABULATION, FROM_LONG, says_id
from sk_agreement._types import Array, Label

# The rows that are looked at first. In nearly every real table raters agree there.
_FIRST_ROWS = 64
# Raters of fewer items than this share no label by chance: in 6% of tables of three.
_ENOUGH_ITEMS = 10
# A tiny square table is taken for a cross-tabulation if it holds a number this large.
_LARGE_COUNT = 10
_NOBODY = np.arange(0)
_IF_MEANT = "If these labels are meant, list them all in labels=[...]."


def check_raters_share_labels(
    ratings: Ratings, name: str, listed_labels: Array | None = None
) -> None:
    """Raise if some columns have a vocabulary of their own; warn if it may be chance.

    `listed_labels` marks the labels that the user listed, which all belong together.
    """
    camps, camp_of_rater, camp_of_label = _camps_that_meet(ratings, listed_labels)
    if not camps:
        return
    used = ratings.label_totals() > 0
    labels = {c: ratings.scale.labels[used & (camp_of_label == c)] for c in camps}
    raters = {c: np.flatnonzero(camp_of_rater == c).tolist() for c in camps}
    # The real raters are the most; among equals, those with few labels but not one.
    main, *others = sorted(
        camps, key=lambda c: (-len(raters[c]), len(labels[c]) == 1, len(labels[c]))
    )
    odd = max(others, key=lambda c: len(labels[c]))
    names = [(ratings.raters or ())[at] for at in raters[odd]]
    pair = ratings.raters is PAIR
    subject = str(names[0]) if pair else f"Column {listed(names)} of {name}"
    fault = _shares_none(subject, labels[odd], labels[main])
    if len(labels[odd]) > 1:
        hint = "" if pair else _what_it_may_be(len(labels[odd]), ratings)
        message = f"{fault} {hint}Give all raters the same labels. {_IF_MEANT}"
        is_an_id = ratings.codes.n_raters > 2 and all(map(says_id, names))
        if ratings.n_items >= _ENOUGH_ITEMS or is_an_id or _looks_counted(ratings):
            raise ValueError(message)
        warn(message)
    elif listed_labels is None:
        warn(f"{fault} {'' if pair else 'If it is not a rater, drop it. '}{_IF_MEANT}")


def raters_share_labels(ratings: Ratings) -> bool:
    return not _camps_that_meet(ratings, None)[0]


def _camps_that_meet(
    ratings: Ratings, listed_labels: Array | None
) -> tuple[list[int], Array, Array]:
    """The camps that rate an item together, and the camp of each rater and label."""
    grid = ratings.codes.grid()
    if grid.n_raters < 2 or _share_labels_with_the_first(grid):
        return [], _NOBODY, _NOBODY
    entries = grid.entries()
    camp_of_rater, camp_of_label = _camps(entries, ratings.scale, listed_labels)
    camp = camp_of_rater[entries.rater]
    # Teams that never meet on an item may well use different labels.
    meeting = camp != camp[entries.starts[entries.row]]
    camps = np.unique(camp[np.isin(entries.row, entries.row[meeting])]).tolist()
    return camps, camp_of_rater, camp_of_label


def _share_labels_with_the_first(grid: Grid) -> bool:
    first = grid.stored[0][:_FIRST_ROWS]
    if not grid.complete:
        first = np.where(first < 0, -2, first)
    if grid.n_raters == 2:
        return bool(np.count_nonzero(first == grid.stored[1][:_FIRST_ROWS]))
    head = grid.head(_FIRST_ROWS)
    if (head[1:] == first).any(axis=1).all():
        return True
    # In a short or sparse table, it is enough that each gave some label of the first's.
    return bool(np.isin(head, first).any(axis=1).all())


def _camps(
    entries: Entries, scale: Scale, listed_labels: Array | None
) -> tuple[Array, Array]:
    """Number the raters and the labels by what connects them.

    In the graph a rater touches their labels, and a set its elements.
    """
    n_raters, size = entries.n_raters, scale.size
    cells, _ = count_keys(entries.rater * size + entries.code, n_raters * size)
    edges = [(cells // size, n_raters + cells % size)]
    n_nodes = n_raters + size + 1
    if listed_labels is not None:
        meant = n_raters + np.flatnonzero(listed_labels)
        edges.append((meant, np.full(len(meant), n_nodes - 1)))
    if scale.kind == "set":
        owner, element, elements = scale.elements()
        edges.append((n_raters + owner, n_nodes + element))
        n_nodes += len(elements)
    start, end = np.concatenate(edges, axis=1)
    graph = sparse.coo_array((np.ones(len(start)), (start, end)), (n_nodes, n_nodes))
    camp = csgraph.connected_components(graph, directed=False)[1]
    return camp[:n_raters], camp[n_raters : n_raters + size]


def _shares_none(subject: str, own: Array, others: Array) -> str:
    return (
        f"{subject} gives {listed(own, 3)} and shares no label with the other ratings "
        f"({listed(others, 3)})."
    )


def _is_a_square_of_numbers(ratings: Ratings) -> bool:
    return ratings.n_items == ratings.codes.n_raters and ratings.scale.kind == "number"


def _looks_counted(ratings: Ratings) -> bool:
    if ratings.raters is PAIR or not _is_a_square_of_numbers(ratings):
        return False
    is_named = not isinstance(ratings.raters, range)
    return not is_named and bool(ratings.scale.labels.max() >= _LARGE_COUNT)


def _what_it_may_be(n_labels: int, ratings: Ratings) -> str:
    if _is_a_square_of_numbers(ratings):
        return f"{CROSS_TABULATION} "
    if 2 * n_labels > ratings.n_items:
        return f"It looks like an item id or a note: drop it. {FROM_LONG} "
    return f"If it is not a rater, drop it. {FROM_LONG} "


def check_predictions_share_labels(
    models: Mapping[str, Array],
    panel: Array,
    classes: Collection[Label] = (),
    allows_new_labels: bool = True,
) -> None:
    """The same for the labels that each model gave, and those of their panel.

    Beside models that do share its labels, one that does not is only off topic, and is
    scored if the scale allows that. A fold may lack some of a classifier's `classes`,
    and then says less.
    """
    words = _words(panel)
    apart = {
        name: own
        for name, own in models.items()
        if len(own) and len(panel) and words.isdisjoint(_words([*own, *classes]))
    }
    is_off_topic = allows_new_labels and len(apart) < len(models)
    for name, own in apart.items():
        fault = _shares_none(name, own, panel)
        if len(panel if classes else own) > 1 and not is_off_topic:
            raise ValueError(f"{fault} Give it the raters' labels. {_IF_MEANT}")
        if not classes:
            warn(f"{fault} {_IF_MEANT}")


def _words(labels: Iterable[Label]) -> set[Label]:
    words = set(labels)
    return words.union(*(label for label in words if isinstance(label, frozenset)))
