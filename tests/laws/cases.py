"""Every metric in the registry, with each kind of option, and samples that suit it."""

import doctest
import inspect
import re
from functools import cached_property, partial
from numbers import Real
from unittest import mock

import numpy as np
import pytest

from sk_agreement._coefficients.base import Needs
from sk_agreement._tasks import registry
from tests.support import ROOT, simulate

QUICK = {"n_resamples": 40, "random_state": 0}
# The values to try of each option that a metric has, besides its default.
VARIANTS = {
    "weights": ("linear", "quadratic", "radical"),
    "level": ("ordinal", "interval", "ratio"),
    "form": ("C,1", "1,1", "A,k", "C,k", "1,k"),
    "average": ("micro", "macro", "weighted"),
    "chance_from": ("all",),
}


def _with_the_manuals_example():
    """The registry after the architecture page has added its metric."""
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    snippets = "\n".join(re.findall(r"^```pycon\n(.*?)^```", page, re.S | re.M))
    steps = doctest.DocTestParser().get_examples(snippets)
    with mock.patch.dict(registry._COEFFICIENTS):
        exec("".join(step.source for step in steps if not step.want), {})
        return dict(registry._COEFFICIENTS)


REGISTRY = _with_the_manuals_example()


def share_right(y_true, y_pred, sample_weight=None):
    """The black box."""
    return np.average(y_true == y_pred, weights=sample_weight)


def is_high(label):
    """A `key`: two classes, within which only exact matches count."""
    return label > 2 if isinstance(label, Real) else label in ("good", "best")


class Case:
    """A `metric` with its `options`. What it takes is read from its coefficient."""

    def __init__(self, metric, **options):
        self.metric, self.options = metric, options
        self.is_black_box = callable(metric)

    def __str__(self):
        parts = self.metric, *self.options.values()
        return "-".join(getattr(part, "__name__", part) for part in parts)

    @cached_property
    def coefficient(self):
        return REGISTRY["accuracy" if self.is_black_box else self.metric](
            **self.options
        )

    @property
    def function(self):
        """Its score function with the options, if it has one."""
        own = [f for f in REGISTRY if callable(f) and REGISTRY[f].name == self.metric]
        return partial(own[0], **self.options) if own else None

    @property
    def sign(self):
        """-1 for a loss, which scorers negate."""
        return -1 if self.coefficient.is_loss else 1

    @property
    def takes_probabilities(self):
        return self.metric == "soft_label"

    @property
    def takes_table(self):
        return not (self.is_black_box or self.takes_probabilities)

    @property
    def takes_panel(self):
        return not (self.is_black_box or self.coefficient.refuses_panel)

    @property
    def takes_prediction(self):
        return not self.coefficient.refuses_panel

    @property
    def singles_out_a_label(self):
        average = getattr(self.coefficient, "average", "binary")
        return hasattr(self.coefficient, "pos_label") and average == "binary"

    @property
    def n_labels(self):
        return 2 if self.singles_out_a_label else 4

    @property
    def n_raters(self):
        return 2 if self.coefficient.needs is Needs.PAIR else 3

    def table(self, rng, n_items=40, gaps=0.15):
        complete = self.coefficient.needs is Needs.COMPLETE
        table = simulate(
            rng, n_items, self.n_raters, gaps * (not complete), self.n_labels
        )
        if self.coefficient.use(None).has_a_truth:  # Its prediction may have no gaps.
            table[np.isnan(table[:, 1])] = np.nan
        return table

    def sample(self, rng, n_items=40, n_raters=1, n_labels=None):
        """A truth or a panel, and two models' answers."""
        n_labels = 2 if self.singles_out_a_label else n_labels or self.n_labels
        table = simulate(rng, n_items, n_raters + 2, n_labels=n_labels).astype(int)
        table[:n_labels] = np.arange(1, n_labels + 1)[:, None]  # Every label is used.
        models = list(table.T[n_raters:])
        if self.takes_probabilities:
            models = [0.7 * np.eye(n_labels)[x - 1] + 0.3 / n_labels for x in models]
        return table[:, 0] if n_raters == 1 else table[:, :n_raters], *models

    def call(self, function, *data, **more):
        """Any public function that takes a metric, with few resamples."""
        parameters = inspect.signature(function).parameters
        quick = {name: x for name, x in QUICK.items() if name in parameters}
        if self.is_black_box and "greater_is_better" in parameters:
            quick["greater_is_better"] = True
        options = quick | self.options | more
        if "metrics" in parameters:
            return function(*data, metrics={"it": self.metric}, **options)["it"]
        if next(iter(parameters)) == "metric":
            return function(self.metric, *data, **options)
        return function(*data, metric=self.metric, **options)


def _variants(name):
    parameters = inspect.signature(REGISTRY[name]).parameters
    yield Case(name)
    for option in sorted(parameters.keys() & VARIANTS.keys()):
        others = (x for x in VARIANTS[option] if x != parameters[option].default)
        yield from (Case(name, **{option: value}) for value in others)
    if name == "f1":
        yield Case(name, average="macro", key=is_high)


CASES = [
    *(case for name in REGISTRY if isinstance(name, str) for case in _variants(name)),
    Case(share_right),
]


def each_case(keep=lambda case: True):
    return pytest.mark.parametrize("case", list(filter(keep, CASES)), ids=str)


def is_plain(case):
    """One case for each metric, for laws that its other options cannot affect."""
    return not case.options or case.options.get("average") == "macro"
