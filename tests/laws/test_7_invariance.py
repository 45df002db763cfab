"""What leaves a score unchanged leaves its interval unchanged, and in range."""

import numpy as np
import pandas as pd
import pytest

import sk_agreement as ska
from tests.laws.cases import Case, each_case, share_right
from tests.support import close, limits, undefined_allowed

# Of an interval's width. Other names or units can mean other random draws.
MONTE_CARLO_ERROR = 0.08
CHANGES = {
    "raters swapped": lambda x, y: (y, x),
    "units": lambda x, y: (x * 1000, y * 1000),
    "offset": lambda x, y: (x + 20, y + 20),
    "reflected": lambda x, y: (5 - x, 5 - y),
    "renamed": lambda x, y: (x % 4 + 1, y % 4 + 1),
    "one rater's offset": lambda x, y: (x, y + 10),
    "one rater's units": lambda x, y: (x, y * 3),
}


def interval(case, *data, **more):
    return limits(case.call(ska.bootstrap_ci, *data, **more))


@each_case()
def test_the_order_of_the_items(case, rng):
    data = [case.table(rng)] if case.takes_table else case.sample(rng)[:2]
    order = rng.permutation(40)
    # A black box and probabilities are resampled row by row, so their draws differ.
    how = {} if case.takes_table else {"n_resamples": 5000}
    expected = interval(case, *data, **how)
    error = MONTE_CARLO_ERROR * np.ptp(expected) if how else 1e-9
    found = interval(case, *(x[order] for x in data), **how)
    assert found == pytest.approx(expected, abs=error)


HAVE_A_TRUTH = {"precision", "recall", "sensitivity", "specificity", "npv"}
HAVE_A_TRUTH |= {"balanced_accuracy"}
OF_RANKS = {"spearman", "kendall", "kendall_tau"}
ON_A_LINE = {"ac2", "weighted_agreement", "icc", "concordance", "pearson", *OF_RANKS}
ON_A_LINE |= {"mae", "rmse"}


def invariances(case):
    """The changes that leave its score alone, as its definition has it."""
    average = case.options.get("average")
    has_a_truth = case.metric in HAVE_A_TRUTH or average == "weighted"
    if not has_a_truth or average == "micro":
        yield "raters swapped"
    if case.singles_out_a_label or "key" in case.options:
        return
    yield "units"
    if case.options.get("level") != "ratio":
        yield from ("offset", "reflected")
    if case.metric not in ON_A_LINE and not case.options.keys() & {"weights", "level"}:
        yield "renamed"
    if case.metric in {"pearson", *OF_RANKS}:
        yield from ("one rater's offset", "one rater's units")
    if case.options.get("form", "").startswith("C"):
        yield "one rater's offset"


@each_case(lambda case: not case.takes_probabilities and any(invariances(case)))
@pytest.mark.parametrize("perfect", [False, True])
def test_names_units_and_offsets(case, perfect, rng):
    truth, model, _ = case.sample(rng, 30)
    data = truth, truth if perfect else model
    changes = {name: CHANGES[name] for name in invariances(case)}
    how = {"n_resamples": 1500 if case.is_black_box else 6000}
    with undefined_allowed():
        expected = interval(case, *data, **how)
        error = (1 + perfect) * MONTE_CARLO_ERROR * np.nan_to_num(np.ptp(expected))
        for name, change in changes.items():
            found = interval(case, *change(*data), **how)
            if name == "units" and case.coefficient.is_loss:
                found = tuple(np.divide(found, 1000))
            assert found[0] == close(expected[0]), name
            assert found == pytest.approx(expected, abs=error, nan_ok=True), name


@each_case(lambda case: case.takes_table and case.n_raters > 2)
def test_named_raters_are_the_same_people_in_any_order(case, rng):
    before = pd.DataFrame(case.table(rng, 80), columns=["A", "B", "C"])
    after = before.mask(rng.random(before.shape) < 0.3, before["A"], axis=0)
    after = after.where(before.notna()).fillna(before)
    how = {"paired": True, "rater_effects": "random", "method": "analytic"}
    same, turned = (
        limits(case.call(ska.compare_agreement, table, before, **how))
        for table in (after, after[["C", "A", "B"]])
    )
    assert turned == close(same, 1e-6)


@pytest.mark.parametrize("unit", [1e-6, 0.7, 1000])
@pytest.mark.parametrize("method", ["auto", "bca", "percentile"])
def test_a_function_in_other_units(unit, method, rng):
    truth, model, _ = Case(share_right).sample(rng, 12)

    def found(factor):
        def function(y_true, y_pred):
            return factor * share_right(y_true, y_pred)

        return interval(Case(function), truth, model, method=method, n_resamples=300)

    assert np.divide(found(unit), unit) == close(found(1))


@each_case()
@pytest.mark.parametrize("n_items", [5, 12, 600])
def test_the_default_interval_holds_its_score(case, n_items, rng):
    with undefined_allowed():
        score, lower, upper = interval(case, *case.sample(rng, n_items)[:2])
    assert lower <= score <= upper or np.isnan(lower + upper)


@each_case()
@pytest.mark.parametrize("method", ["auto", "percentile"])
def test_limits_and_resamples_lie_in_the_range(case, method, rng):
    truth, model, _ = case.sample(rng, 600)
    if not case.takes_probabilities:
        model[20:] = truth[20:]
    if not (case.takes_probabilities or case.singles_out_a_label):
        truth[:2], model[:2] = 5, [5, 1]  # A rare class.
    how = {"sample_weight": rng.uniform(0.5, 1.5, 600), "n_resamples": 400}
    found = case.call(ska.bootstrap_ci, truth, model, method=method, **how)
    values = np.append(found.distribution, limits(found))
    low, high = (0, 4) if case.coefficient.is_loss else (case.coefficient.floor, 1)
    assert low <= np.nanmin(values) <= np.nanmax(values) <= high
