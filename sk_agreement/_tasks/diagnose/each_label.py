"""Find the labels on which raters disagree, or on which a model fails."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from scipy import sparse

from sk_agreement._coefficients.base import Metric, Needs
from sk_agreement._coefficients.formulas.mean_of_pairs import against_the_panel
from sk_agreement._coefficients.formulas.specific import SpecificAgreement
from sk_agreement._coefficients.members import Members
from sk_agreement._coefficients.pairs import panel_pairs, pooled_pairs, shared_out
from sk_agreement._coefficients.refusals import with_worst_labels
from sk_agreement._coefficients.scoring import score, usable
from sk_agreement._common import check_key
from sk_agreement._data.ids import row_key
from sk_agreement._data.indexing import members, object_array, widened
from sk_agreement._data.patterns import collapse
from sk_agreement._data.ratings import Ratings, Table
from sk_agreement._data.scale import Beside, Scale, ScaleUse
from sk_agreement._inference.definitions import Score
from sk_agreement._inference.parts import check_rater_effects
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.prepare.pipeline import prepare, prepare_each
from sk_agreement._input.read.native import native
from sk_agreement._input.read.sets import gather_sets
from sk_agreement._results.estimate import Estimate
from sk_agreement._results.table import AgreementTable, columns_of, estimate_cells
from sk_agreement._tasks.guidance import guided
from sk_agreement._tasks.registry import (
    resolve,
)
from sk_agreement._tasks.table_metrics import TableMetrics
from sk_agreement._types import (
    Array,
    Cell,
    Id,
    KeyFunction,
    Method,
    Metrics,
    Missing,
    PerItem,
    RaterEffects,
    Seed,
)

_NONE_OR_ONE = Scale(object_array([frozenset(), frozenset({0})]), "set")
_YES_OR_NO = Scale(np.array(["another label", "this label"], object), "text")


@guided
def label_agreement(
    metric: Metrics,
    ratings: Table,
    y2: PerItem | None = None,
    *,
    key: KeyFunction | None = None,
    by: PerItem | None = None,
    missing: Missing = "auto",
    method: Method | None = "auto",
    groups: PerItem | None = None,
    rater_effects: RaterEffects = "auto",
    sample_weight: PerItem | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
    **options: object,
) -> AgreementTable:
    """Agreement on each label against all the rest.

    Where ratings are sets, the rows are their elements, each chosen or not.

    Read more in "Diagnosing disagreement" (docs/diagnosing.md).

    Parameters
    ----------
    metric : str, callable, list or dict
        A short name such as "cohen", a score function, or a `partial` of one. With
        ``["precision", "recall", "f1"]`` it is scikit-learn's classification report.
    ratings : array-like of shape (n_items, n_raters), dataframe or RaterMatrix
        The ratings, with None or NaN for a gap.
    y2 : array-like of shape (n_items,), optional
        A prediction to score against the panel, or beside one array a second rater.
    key : callable, optional
        The class of a label or of a set's element, such as a span's tag. There is then
        a row for each class but None, within which only exact matches agree.
    by : array-like of shape (n_items,), optional
        Report on the items of each value apart.
    missing : {"auto", "raise", "drop", "worst"}
        What to do where a model gave no answer. "auto" raises an error, since skipping
        hard items flatters a model. "drop" uses the items that all models answered, and
        "worst" fills in the labels that score lowest. Two arrays under a coefficient
        such as kappa are two raters, not a truth and a model. Where there are only
        raters, their gaps are allowed, unless this is "raise".
    method : {"auto", "bayesian", "studentized", "percentile", "bca", "analytic", None}
        "auto" is a Bayesian bootstrap. The others are the textbook intervals, which
        cover too rarely on small samples.
        None gives scores only.
    groups : array-like of shape (n_items,) or (n_items, 2), optional
        The cluster of each item, where items are not independent. Two columns are
        crossed or nested clusters.
    rater_effects : {"auto", "fixed", "random"}
        "random" describes new raters like these, and the others describe these raters.
        "auto" and "fixed" differ only for the ICC's A forms, where "auto" takes the
        raters' biases as a sample, as the textbook F interval does.
    sample_weight : array-like of shape (n_items,), optional
        How much each item matters. Doubling all the weights changes nothing.
    confidence_level : float
        The share of such intervals that should hold the true value.
    n_resamples : int
        The number of resamples.
    random_state : int, Generator or RandomState, optional
        The same seed gives the same result.
    progress : bool
        Whether work that takes over two seconds shows a bar on a terminal.
    **options
        Options of the metric, such as `weights`, `level` or `labels`.

    Returns
    -------
    AgreementTable
        With the columns `label`, `score`, `ci_lower`, `ci_upper`, `support` (its count
        among the ratings, which beside a prediction are the truth), `prevalence` (its
        share of them), `specific_agreement` (for two raters, its F1), `confused_with`
        (what was most often given in its place, or None) and `n_items`.

    See Also
    --------
    rater_agreement : Each rater against the others.
    item_agreement : Agreement on each item.

    Examples
    --------
    >>> ratings = [["cat", "cat"], ["dog", "dog"], ["dog", "fox"], ["fox", "fox"]] * 5
    >>> table = label_agreement("cohen", ratings)
    >>> round(table["dog"]["score"], 2), table["dog"]["confused_with"]
    (0.5, 'fox')
    """
    check_key(key)
    for_labels = partial(_resolve_for_labels, key=key)
    metrics = TableMetrics(metric, options, for_labels, by is not None)
    chosen = metrics.by_name
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress, rater_effects
    )
    given = {"y2": y2, "sample_weight": sample_weight, "groups": groups, "by": by}
    per_item = {name: native(value) for name, value in given.items()}
    read = partial(
        prepare, native(ratings), name="ratings", missing=missing, **per_item
    )
    uses = {name: _use_for_labels(own) for name, own in chosen.items()}
    prepared = prepare_each(uses, read, has_y2=y2 is not None)
    parts = {name: own.by_group() for name, own in prepared.items()}
    for table in prepared.values():
        check_rater_effects(table, settings)

    keys, rows, estimates, of_rows = [*metrics.keys, "label"], [], [], []
    with WarningLog(" and ".join(keys)) as log:
        for group, _, drawing in settings.for_groups(next(iter(parts.values()))):
            for name, own in chosen.items():
                part, where = parts[name][group], metrics.place(group, name)
                for row, found in _rows(own, part, key, where, drawing, log):
                    rows.append(row)
                    estimates.append(found._with(distribution=None))
                    of_rows.append(name)
    losses = [name for name, own in chosen.items() if own.coefficient.is_loss]
    caption = f"{settings.caption} for {settings.which} raters"
    return AgreementTable(
        columns_of(rows, *keys, "score"),
        keys,
        f"{metrics.subject()} of each label against the rest{caption}",
        estimates=estimates,
        names=metrics.names_for_a_paper(of_rows, losses),
    )


def _resolve_for_labels(
    metric: object, options: Mapping[str, object], key: KeyFunction | None
) -> Metric:
    chosen = resolve(metric, options)
    given = dict(chosen.given_options)
    if ignored := sorted(given.keys() & {"average", "pos_label"}):
        raise ValueError(
            f"label_agreement scores every label on its own, so it takes no "
            f"{ignored[0]}. Leave it out."
        )
    if "key" in given:
        raise ValueError(
            "The metric has a key of its own, but key decides the table's rows. Pass "
            "it to label_agreement."
        )
    if chosen.use.beside is Beside.PROBABILITIES:
        raise ValueError(
            "metric is the soft-label score, which takes all labels at once. For each "
            "label, score the predicted labels with Scott's pi ('scott')."
        )
    if key is not None:
        return chosen
    # Between one label and the rest all distances are alike, so the title names none.
    given = {name: x for name, x in given.items() if name not in ("weights", "level")}
    plain = resolve(chosen.coefficient.name, given)._replace(classes=chosen.classes)
    if plain.coefficient.takes_two_labels and plain.labels is not None:
        # As for recall, these are the rows that are wanted, and not the whole scale.
        return plain._replace(labels=None, classes=plain.labels)
    return plain


def _use_for_labels(metric: Metric) -> ScaleUse:
    use = metric.use
    return ScaleUse(
        use.labels,
        use.classes,
        use.beside,
        sets=True,
        own_scales=use.own_scales,
        categories=True,
    )


class _Classes:
    """The labels or the sets' elements, or else their classes, that rows are about."""

    def __init__(
        self, table: Ratings, listed: Scale | None, key: KeyFunction | None
    ) -> None:
        held = Members.on(table.scale, listed, key)
        self._size, self.names = table.scale.size, held.names.tolist()
        self._owner, self._element = held.owner, held.element
        self._class = held.class_of[held.element]
        self._entries = members(self._class, len(self.names))

    def matrix(self) -> sparse.csr_array:
        """Labels x classes, with a one where the label holds any of the class."""
        shape, marks = (self._size, len(self.names)), np.ones(len(self._class))
        return sparse.csr_array((marks, (self._owner, self._class)), shape).minimum(1)

    def holders(self, at: int) -> Array:
        """The labels that hold a class, once for each element of it."""
        return np.asarray(self._owner[self._entries[at]])

    def only(self, at: int) -> tuple[Array, Scale]:
        """Each label's code among the sets of one class's elements, and those sets."""
        holders, place = np.unique(self.holders(at), return_inverse=True)
        elements = self._element[self._entries[at]]
        sets = gather_sets(place, np.arange(len(elements)), elements, len(holders))
        new_codes = np.zeros(self._size, dtype=np.intp)
        new_codes[holders] = widened(sets.codes) + 1
        if len(sets.values) < 2:
            return new_codes, _NONE_OR_ONE
        return new_codes, Scale(object_array([frozenset(), *sets.values]), "set")


def _rows(
    metric: Metric,
    table: Ratings,
    key: KeyFunction | None,
    where: Mapping[str, Id],
    settings: Settings,
    log: WarningLog,
) -> Iterator[tuple[dict[str, Cell], Estimate]]:
    """One metric's rows in one group."""
    coefficient = metric.coefficient
    if table.scale.is_open:
        table = table.without_unused_labels()
    if coefficient.beside is Beside.PREDICTION and not table.predictions:
        table = _as_truth_and_prediction(usable(coefficient, table))
    classes, size = _Classes(table, metric.use.classes, key), table.scale.size
    member = classes.matrix()
    counts = table.codes.label_totals(size, table.frequency)
    totals = table.codes.label_totals(size, table.row_weights)
    prevalence = totals @ member / (totals.sum() or 1)
    rivals = _most_confused(table, member)
    if table.n_rows and table.sample_weight is None and table.cluster is None:
        # Each label takes a pass over the rows, so make them few.
        needs_raters = (
            coefficient.needs is not Needs.COUNTS or settings.rater_effects == "random"
        )
        table = collapse(table, by_rater=needs_raters and table.raters is not None)
        table = table.with_refusals_one_by_one()
    for at in settings.steps(range(len(classes.names)), "label"):
        label, (new_codes, sets) = classes.names[at], classes.only(at)
        distance = coefficient.distance_within_class(sets)
        own = table.recode(new_codes, _YES_OR_NO if sets.size == 2 else sets)
        scored = against_the_panel(metric, own)
        own = with_worst_labels(scored.coefficient, own, distance)
        found = Score(scored, own, distance=distance).estimate(
            settings, log, row_key(*where.values(), label)
        )
        specific = SpecificAgreement()
        row = {
            **where,
            "label": label,
            **estimate_cells(found),
            "support": int(counts[classes.holders(at)].sum()),
            "specific_agreement": score(
                specific, usable(specific, own), Members.on(sets)
            ),
            "prevalence": float(prevalence[at]),
            "confused_with": None if rivals[at] < 0 else classes.names[rivals[at]],
            "n_items": found.n_items,
        }
        yield row, found


def _as_truth_and_prediction(pair: Ratings) -> Ratings:
    """Under an ordinary metric the first column is the truth, which support counts."""
    if not pair.n_rows:
        return pair
    _, prediction = pair.codes.grid().columns
    return pair.take_raters(np.array([0]))._replace(predictions=(prediction,))


def _most_confused(table: Ratings, member: sparse.csr_array) -> list[int]:
    """For each label, the one most often given instead to the same item, or -1.

    Beside a panel, that is what the prediction gives instead of the panel's label.
    """
    table = table.keep(
        table.predictions[0] >= 0 if table.predictions else table.codes.sizes > 1
    )
    if not (table.n_rows and member.shape[1]):
        return [-1] * member.shape[1]
    patterns, size = collapse(table, by_rater=False), table.scale.size
    if patterns.predictions:
        pairs, shares = panel_pairs(patterns.codes, patterns.predictions[0], size)
        weights = shared_out(shares, patterns.row_weights)
    else:
        pairs, pooled = pooled_pairs(patterns.codes, size)
        weights = pooled @ (patterns.row_weights * patterns.codes.sizes)
    first, second = (member[codes] for codes in pairs.columns)
    both = first * second
    confusion = ((first - both) * weights[:, None]).T @ (second - both)
    confusion = sparse.csr_array(confusion)
    confusion.sum_duplicates()
    rival = np.where(confusion.sum(axis=1) > 0, np.ravel(confusion.argmax(axis=1)), -1)
    return list(rival.tolist())
