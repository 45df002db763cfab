"""Did agreement change?"""

from __future__ import annotations

from sk_agreement._common import check_flag
from sk_agreement._data.ratings import Table
from sk_agreement._inference.definitions import Difference, Score, UnpairedDifference
from sk_agreement._inference.parts import check_rater_effects
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.warning_log import WarningLog
from sk_agreement._input.prepare.both_tables import prepare_two
from sk_agreement._results.estimate import Estimate
from sk_agreement._tasks.guidance import guided
from sk_agreement._tasks.registry import resolve
from sk_agreement._types import Method, MetricLike, PerItem, RaterEffects, Seed


@guided
def compare_agreement(
    metric: MetricLike,
    ratings_a: Table,
    ratings_b: Table,
    *,
    paired: bool,
    method: Method = "auto",
    groups: PerItem | None = None,
    rater_effects: RaterEffects = "auto",
    sample_weight: PerItem | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 2000,
    random_state: Seed = None,
    progress: bool = True,
    **options: object,
) -> Estimate:
    """The agreement in one table minus that in another, as after a new guideline.

    Both are put on one scale. For unpaired tables, `groups` and `sample_weight` are
    each a pair of arrays, one for each table.

    Read more in "Comparing models and panels" (docs/comparing.md).

    Parameters
    ----------
    metric : str or callable
        A short name such as "cohen", a score function, or a `partial` of one.
    ratings_a, ratings_b : array-like of shape (n_items, n_raters)
        The two tables, in any container. Their raters may differ.
    paired : bool
        Whether both hold the same items, which are then resampled together.
    method : {"auto", "bayesian", "studentized", "percentile", "bca", "analytic"}
        "auto" is a Bayesian bootstrap. The others are the textbook intervals, which
        cover too rarely on small samples.
    groups : array-like of shape (n_items,) or (n_items, 2), optional
        The cluster of each item, where items are not independent. Two columns are
        crossed or nested clusters.
    rater_effects : {"auto", "fixed", "random"}
        Whether the interval describes these raters, as "auto" does, or new ones.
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
    Estimate
        a minus b, with a two-sided `pvalue`.

    See Also
    --------
    bootstrap_difference : One model against another.

    Examples
    --------
    >>> before = [[0, 0], [1, 1], [0, 1], [1, 1]] * 20
    >>> after = [[0, 0], [1, 1], [0, 0], [1, 1]] * 20
    >>> gain = compare_agreement("cohen", after, before, paired=True, random_state=0)
    >>> gain.score, gain.pvalue < 0.05
    (0.5, True)
    """
    chosen = resolve(metric, options)
    check_flag("paired", paired)
    settings = Settings.checked(
        method, confidence_level, n_resamples, random_state, progress, rater_effects
    ).with_interval()
    given = {"ratings_a": ratings_a, "ratings_b": ratings_b}
    tables = prepare_two(given, chosen.use, paired, sample_weight, groups)
    for table in tables:
        check_rater_effects(table, settings)
    distance = (
        chosen.coefficient.distance(tables[0].scale) if tables[0].scale.size else None
    )
    first, second = (Score(chosen, table, distance=distance) for table in tables)
    gap = Difference(first, second) if paired else UnpairedDifference(first, second)
    with WarningLog() as log:
        return gap.estimate(settings, log)
