"""A constant that chooses between two paths changes no result, forced either way."""

import warnings
import zlib

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sk_agreement as ska
from tests.laws.calls import each_call, numbers_in
from tests.laws.cases import each_case, is_plain
from tests.laws.thresholds import (
    CONDENSING,
    CONSTANTS,
    DRAWS,
    EXACT,
    OTHERS,
    each_way,
    forced,
)
from tests.support import close, limits, simulate

# Of an interval's width, Monte Carlo error included. docs/formulas.md states it.
CONDENSING_ERROR = 0.08
NO_TANGENT = {name: values[1] for name, values in CONDENSING.items()}


def test_every_constant_is_listed():
    others = [
        f"{module}.{name}"
        for modules in OTHERS.values()
        for module, names in modules.items()
        for name in names.split()
    ]
    assert sorted([*EXACT, *DRAWS, *CONDENSING, *others]) == sorted(CONSTANTS)


def seeded_by(*names):
    return np.random.default_rng(zlib.crc32(" ".join(map(str, names)).encode()))


def outcome(job):
    """Its numbers, and the text of its warnings."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        numbers = list(numbers_in(job()))
    return numbers, [str(each.message) for each in caught]


def assert_one_result(job, rng):
    # Some paths keep more features than others, which could tip it into condensing, or
    # into drawing its resamples in other blocks.
    with forced(NO_TANGENT | {"settings.BLOCK_SIZE": 10**8}):
        numbers, said = outcome(job)
        assert np.isfinite(numbers).any()
        for values in each_way(EXACT, rng):
            with forced(values):
                assert outcome(job) == (close(numbers, 1e-6), said), values


class Sample:
    """A table, and a panel with gaps beside two models, that suit the case."""

    def __init__(self, case, rng, n_items=40, n_labels=None):
        self.case, self.table = case, case.table(rng, n_items)
        n_raters = 3 if case.takes_panel else 1
        self.panel, self.model, self.other = case.sample(
            rng, n_items, n_raters, n_labels
        )
        if case.takes_panel:
            self.panel = np.where(
                rng.random(self.panel.shape) < 0.15, np.nan, self.panel
            )
        self.refusing = self.model * 1.0
        self.refusing[-3:] = np.nan
        self.weights = rng.uniform(0.5, 2, n_items)
        self.groups = np.arange(n_items) // 2

    def __call__(self, function, *data, **options):
        return self.case.call(function, *data, **options)


def takes_table(case):
    return case.takes_table


def takes_prediction(case):
    return case.takes_prediction


def takes_panel(case):
    return case.takes_panel


def scores_each_rater(case):
    return case.takes_table and case.takes_panel


# Each task: the cases that it takes, and its call.
TASKS = {
    "score": (
        lambda c: c.function and c.takes_table,
        lambda s: s.case.function(s.table),
    ),
    "interval": (takes_table, lambda s: s(ska.bootstrap_ci, s.table)),
    "weights": (
        takes_table,
        lambda s: s(ska.analytic_ci, s.table, sample_weight=s.weights),
    ),
    "by": (
        takes_table,
        lambda s: ska.agreement_report(
            s.table,
            metrics=[s.case.metric],
            by=s.groups % 2,
            n_resamples=40,
            random_state=0,
            **s.case.options,
        ),
    ),
    "two tables": (
        takes_table,
        lambda s: s(ska.compare_agreement, s.table, s.table[::-1], paired=True),
    ),
    "each pair": (takes_table, lambda s: s(ska.pairwise_agreement, s.table)),
    "each label": (
        lambda c: c.takes_table and not c.options,
        lambda s: s(ska.label_agreement, s.table),
    ),
    "each rater": (scores_each_rater, lambda s: s(ska.rater_agreement, s.panel)),
    "shuffles": (
        lambda c: c.takes_panel,
        lambda s: s(ska.permutation_test, s.panel, s.model, groups=s.groups),
    ),
    "difference": (
        takes_prediction,
        lambda s: s(
            ska.bootstrap_difference, s.panel, s.model, s.other, groups=s.groups
        ),
    ),
    "refusals": (
        takes_panel,
        lambda s: s(ska.bootstrap_ci, s.panel, s.refusing, missing="worst").score,
    ),
    "annotators": (
        takes_panel,
        lambda s: s(ska.compare_to_annotators, s.panel, {"model": s.model}),
    ),
}
EACH_CASE_AND_TASK = [
    pytest.param(case, task, id=f"{case}-{task}")
    for task, (takes, _) in TASKS.items()
    for case in each_case(takes).args[1]
]


@pytest.mark.parametrize(("case", "task"), EACH_CASE_AND_TASK)
def test_every_metric_in_every_task(case, task):
    rng = seeded_by(case, task)
    n_labels = 4 if case.takes_probabilities else rng.choice([4, 4, 30])
    sample = Sample(case, rng, n_labels=n_labels)
    assert_one_result(lambda: TASKS[task][1](sample), rng)


@each_call()
def test_every_function(call):
    rounding = {"round_predictions": True, "labels": range(1, 5)}
    own = rounding if "scorer" in call.name else {}
    assert_one_result(lambda: call(**own), seeded_by(call))


@each_case(lambda case: case.takes_table and case.coefficient.use(None).order)
def test_measurements(case):
    rng = seeded_by(case)
    table = rng.normal(50, 5, (70, 1)) + rng.normal(0, 2, (70, case.n_raters))
    function = case.function or (lambda x: case.call(ska.analytic_ci, x))
    assert_one_result(
        lambda: [function(table), case.call(ska.bootstrap_ci, table)], rng
    )


WORDS = np.array(["poor", "fair", "good", "best"])
CONTAINERS = {
    "integers": lambda x: x,
    "lists": lambda x: x.tolist(),
    "text": lambda x: WORDS[x],
    "pandas text": lambda x: pd.DataFrame(WORDS[x]),
    "Polars text": lambda x: pl.DataFrame(WORDS[x]),
    "lazy": lambda x: pl.DataFrame(x).lazy(),
    "sets": lambda x: [[set(range(label)) for label in row] for row in x.tolist()],
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("n_raters", [2, 6])
def test_every_container(container, n_raters):
    rng = seeded_by(container, n_raters)
    table = CONTAINERS[container](
        simulate(rng, 60, n_raters, n_labels=4).astype(int) - 1
    )
    level = "masi" if container == "sets" else "nominal"
    how = {"level": level, "n_resamples": 40, "random_state": 0}
    assert_one_result(lambda: ska.agreement_report(table, **how), rng)


def assert_within(share, found, expected):
    assert found[0] == close(expected[0])
    assert found[1:] == pytest.approx(expected[1:], abs=share * np.ptp(expected))


@each_case(lambda case: scores_each_rater(case) and is_plain(case))
@pytest.mark.parametrize("method", ["auto", "percentile"])
def test_other_draws_give_the_same_interval(case, method):
    sample = Sample(case, seeded_by(case), 60)
    ways = []
    for side in (0, 1):
        with forced({name: values[side] for name, values in DRAWS.items()}):
            how = {"method": method, "n_resamples": 5000}
            ways.append(limits(sample(ska.rater_agreement, sample.panel, **how)[0]))
    # The Monte Carlo error of two such limits' difference is 1.4% of the width.
    assert_within(0.07, *ways)


@each_case(lambda case: case.takes_table and is_plain(case))
def test_other_draws_give_the_same_null_distribution(case):
    table, nulls = case.table(seeded_by(case), 300, gaps=0), []
    for side in (0, 1):
        with forced({name: values[side] for name, values in DRAWS.items()}):
            test = case.call(ska.permutation_test, table, n_resamples=400)
            nulls.append(test.null_distribution)
    first, second = nulls
    assert first.mean() == pytest.approx(second.mean(), abs=0.3 * first.std())
    assert first.std() == pytest.approx(second.std(), rel=0.25)


@each_case(lambda case: not case.is_black_box)
def test_a_tangent_moves_a_limit_by_little(case):
    sample = Sample(case, seeded_by(case), 600)
    how = {"sample_weight": sample.weights.round(), "n_resamples": 5000}

    def intervals():
        if case.takes_table:
            yield limits(sample(ska.bootstrap_ci, sample.table, **how))
        if case.takes_panel:
            (row,) = sample(
                ska.compare_to_annotators, sample.panel, {"m": sample.model}, **how
            ).values()
            yield limits(row)
            yield row.difference, row.difference_ci_lower, row.difference_ci_upper

    with forced(NO_TANGENT):
        expected = list(intervals())
    for names in TANGENTS:
        with forced(NO_TANGENT | {name: CONDENSING[name][0] for name in names}):
            for found, exact in zip(intervals(), expected, strict=True):
                assert_within(CONDENSING_ERROR, found, exact)


# Each way to a tangent, by the constants that have to be low for it.
TANGENTS = [
    ["condensing._MOST_UNITS"],
    ["condensing._MOST_FEATURES"],
    [
        "condensing._MANY_UNITS",
        "condensing._SIZE_FOR_BINS",
        "condensing._SIZE_FOR_TANGENT",
    ],
    ["rater_kappas._PAIRS_AT_ONCE", "seats._SEATS_AT_ONCE"],
    ["pair_batches._MOST_TOTALS_LEFT_OUT", "pair_batches._MOST_WORK_LEFT_OUT"],
]


def test_every_way_to_a_tangent_is_tried():
    assert sorted(name for names in TANGENTS for name in names) == sorted(CONDENSING)
