"""The textbook intervals that some coefficients have, and when each applies.

Lin's interval for concordance only stands in for the delta method. The F interval for
the ICC does that too, and is also a floor: with five or six subjects a bootstrap alone
covers 0.86, and with F 0.97.
"""

from functools import partial

from sk_agreement._coefficients.base import Coefficient, Variances
from sk_agreement._coefficients.formulas.intraclass import Intraclass, f_interval
from sk_agreement._data.ratings import Ratings
from sk_agreement._inference.interval import Interval, OfTail
from sk_agreement._inference.new_raters import with_random_biases
from sk_agreement._inference.settings import Settings
from sk_agreement._inference.statistic import Statistic

# People ask for these to reproduce other software, so they get no floor.
_TEXTBOOK_BOOTSTRAPS = "studentized", "percentile", "bca"


def is_textbook(settings: Settings, items: Ratings) -> bool:
    """These intervals assume independent items of equal weight, and the same raters."""
    is_asked_for = settings.method == "analytic" and settings.rater_effects != "random"
    return is_asked_for and items.are_independent_and_equal


class Textbook:
    """For a score among raters. Its steps leave most coefficients' intervals alone."""

    def __init__(
        self,
        coefficient: Coefficient,
        statistic: Statistic,
        items: Ratings,
        settings: Settings,
    ) -> None:
        self._coefficient, self._settings = coefficient, settings
        self._replaces = is_textbook(settings, items)
        (term,) = statistic.terms
        definition, n_items = term.definition, statistic.n_items
        self._variances: Variances | None = None
        self._limits: OfTail | None = None
        if isinstance(coefficient, Intraclass) and definition.variances is not None:
            found = definition.variances(n_items, *term.split(statistic.totals))
            self._variances = found.for_raters(settings.rater_effects)
            self._limits = partial(f_interval, self._variances, coefficient.model)
        elif definition.classical is not None:
            totals = term.split(statistic.totals)
            self._limits = partial(definition.classical, n_items, totals)

    def in_place_of_the_delta_method(self, interval: Interval) -> Interval:
        if self._limits is None or not self._replaces:
            return interval
        return interval.with_limits(self._limits)

    def with_new_biases(self, new_raters: Interval, these_raters: Interval) -> Interval:
        if self._variances is None or not self._coefficient.allows_for_biases:
            return new_raters
        return with_random_biases(new_raters, these_raters, self._variances)

    def no_narrower_than_f(self, interval: Interval) -> Interval:
        if self._variances is None or self._limits is None:
            return interval
        if self._settings.method in _TEXTBOOK_BOOTSTRAPS:
            return interval
        if not self._replaces:
            wider = interval.widest(interval.with_limits(self._limits).margins)
            interval = wider._replace(method=f"{interval.method}+F")
        # Unless they are "fixed", F takes the raters' biases as a sample.
        takes_biases = self._coefficient.allows_for_biases
        if takes_biases and self._settings.rater_effects == "auto":
            return interval._replace(rater_effects="random biases")
        return interval
