"""Each fast path equals the plain one, or stays within a stated error of it."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import sk_agreement as ska
from sk_agreement._coefficients import distances
from sk_agreement._coefficients.formulas import anova_with_gaps
from sk_agreement._data import codes, patterns
from sk_agreement._input.read import continuous
from tests.laws.cases import each_case, is_plain
from tests.support import close, limits, simulate


@each_case()
def test_merging_identical_items(case, rng, monkeypatch):
    data = [case.table(rng, 900)] if case.takes_table else case.sample(rng, 900)[:2]
    weights = rng.random(900)

    def results():
        return (
            *limits(case.call(ska.bootstrap_ci, *data)),
            case.call(ska.agreement_report, *data, method=None).score,
            case.call(
                ska.agreement_report, *data, method=None, sample_weight=weights
            ).score,
        )

    merged = results()
    monkeypatch.setattr(patterns, "_FEW_ITEMS", np.inf)
    assert merged == close(results())


@each_case(lambda case: case.function and case.coefficient.use(None).order)
def test_measurements_without_a_scale(case, rng):
    if case.takes_probabilities:
        values, beside = np.arange(150) % 3 + 0.5, [rng.dirichlet([1] * 3, 150)]
    else:
        values = rng.normal(50, 5, (150, 1)) + rng.normal(0, 2, (150, case.n_raters))
        beside = []
    encoded = ska.RaterMatrix(values.reshape(150, -1))
    assert case.function(values, *beside) == close(case.function(encoded, *beside))


def outcome(function, *data):
    """The score or the error, and the warnings."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = round(function(*data), 9)
        except ValueError as error:
            result = str(error)
    return result, [str(each.message) for each in caught]


def in_centimetres(table):
    table[[70, 90]] *= [[88], [110]]
    return table


DIRTY = {
    "other units": in_centimetres,
    "a negative code": lambda x: np.vstack([x, np.full(x.shape[1], -99)]),
    "a high code": lambda x: np.vstack([x, np.full(x.shape[1], 999)]),
    "a row of totals": lambda x: np.vstack([x, x.sum(axis=0)]),
    "totals of skewed values": lambda x: np.vstack([x**50, (x**50).sum(axis=0)]),
    "shares": lambda x: x / x.sum(axis=1, keepdims=True),
    "two levels of headers": lambda x: pd.DataFrame(
        np.c_[x[:, :2], x[:, 1::-1]],
        columns=pd.MultiIndex.from_product([["height", "span"], [1, 2]]),
    ),
}


@each_case(
    lambda case: (
        case.function
        and case.coefficient.works_on_values
        and case.coefficient.weights == "quadratic"
    )
)
@pytest.mark.parametrize("dirt", DIRTY)
def test_measurements_without_a_scale_get_the_same_messages(
    case, dirt, rng, monkeypatch
):
    heights = rng.normal(1.7, 0.08, (120, 1)) + rng.normal(
        0, 0.03, (120, case.n_raters)
    )
    table = DIRTY[dirt](heights)
    quick = outcome(case.function, table)
    monkeypatch.setattr(continuous, "_FEWEST_ITEMS", np.inf)
    assert quick == outcome(case.function, table)
    assert quick[1] or isinstance(quick[0], str)


@each_case(lambda case: case.takes_table and is_plain(case))
@pytest.mark.parametrize("code", [-99, 99, 9])
def test_merged_items_get_the_same_messages(case, code, rng, monkeypatch):
    table = case.table(rng, 30_000)
    table[5, 0] = code

    def score(data):
        return case.call(ska.agreement_report, data, method=None).score

    merged = outcome(score, table)
    monkeypatch.setattr(patterns, "_FEW_ITEMS", np.inf)
    assert merged == outcome(score, table)


@each_case(lambda case: case.takes_table)
def test_all_pairs_of_raters_at_once(case, rng):
    table = np.c_[case.table(rng, 60), case.table(rng, 60)]
    for (a, b), row in case.call(ska.pairwise_agreement, table).items():
        pair = table[:, [a, b]]
        complete = pair[~np.isnan(pair).any(axis=1)]
        alone = case.call(ska.agreement_report, complete, method=None)
        assert (row["score"], row["n_items"]) == close((alone.score, alone.n_items))


@each_case(lambda case: case.takes_table and case.takes_panel)
@pytest.mark.parametrize("method", ["auto", "percentile"])
def test_all_raters_against_the_others_at_once(case, method, rng):
    panel, *_ = case.sample(rng, 80, n_raters=4)
    panel[:, 0] = np.minimum(panel[:, 0], 2)  # This rater may use few of the labels.
    how = {"method": method, "n_resamples": 4000}
    row = case.call(ska.rater_agreement, panel, **how)[0]
    alone = limits(case.call(ska.bootstrap_ci, panel[:, 1:], panel[:, 0], **how))
    assert row["score"] == close(alone[0])
    assert (row["ci_lower"], row["ci_upper"]) == pytest.approx(
        alone[1:], abs=0.1 * np.ptp(alone)
    )


@each_case(lambda case: case.takes_table)
@pytest.mark.parametrize("copies", [1, 3])
def test_count_tables(case, copies, rng, monkeypatch):
    copies = copies if case.n_raters > 2 else 1
    table = np.hstack([case.table(rng) for _ in range(copies)])
    counted = limits(case.call(ska.analytic_ci, table))
    for module in (codes, distances):
        monkeypatch.setattr(module, "suits_count_table", lambda *_: False)
    assert counted == close(limits(case.call(ska.analytic_ci, table)))


@pytest.mark.parametrize("n_items", [5000, 5001])
def test_counting_two_keys_at_a_time(n_items, rng):
    first, second = simulate(rng, n_items, 2, n_labels=3).astype(int).T
    expected = cohen_kappa_score(first, second)
    assert ska.cohen_kappa_score(first, second) == close(expected, 1e-12)


@pytest.mark.parametrize("form", ["A,1", "C,1"])
@pytest.mark.parametrize("is_connected", [True, False])
def test_biases_solved_directly(form, is_connected, rng, monkeypatch):
    table = rng.normal(size=(60, 1)) + rng.normal(size=6) + rng.normal(size=(60, 6))
    table[rng.random(table.shape) < 0.2] = np.nan
    if not is_connected:
        table[:30, :3] = table[30:, 3:] = np.nan
    direct = limits(ska.analytic_ci("icc", table, form=form))
    monkeypatch.setattr(anova_with_gaps, "_MOST_SOLVED_DIRECTLY", 0)
    assert direct == close(limits(ska.analytic_ci("icc", table, form=form)), 1e-8)


@pytest.mark.parametrize("effects", ["auto", "fixed"])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_the_icc_table_straight_from_its_analysis(effects, gaps, rng):
    table = simulate(rng, 40, 4, gaps) + np.arange(4)
    report = ska.icc_report(table, method="analytic", rater_effects=effects)
    for form, row in report.items():
        alone = ska.analytic_ci("icc", table, form=form, rater_effects=effects)
        assert limits(row) == close(limits(alone))
