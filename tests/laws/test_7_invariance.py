"""What leaves a score unchanged leaves its interval unchanged, and in range."""

import numpy as np
import pytest

import sk_agreement as ska
from tests.laws.cases import each_case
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


def keeps_the_score(case, change, rng):
    """Whether it does so on a sample with no symmetry of its own."""
    truth, model, _ = case.sample(rng, 200)
    weights = rng.random(200)

    def score(*data):
        how = {"method": None, "sample_weight": weights}
        return case.call(ska.agreement_report, *data, **how).score

    try:
        return score(*change(truth, model)) == close(score(truth, model))
    except (ValueError, UserWarning):  # The change leaves no valid input for it.
        return False


@each_case(lambda case: not case.takes_probabilities)
@pytest.mark.parametrize("perfect", [False, True])
def test_names_units_and_offsets(case, perfect, rng):
    truth, model, _ = case.sample(rng, 30)
    data = truth, truth if perfect else model
    changes = {n: f for n, f in CHANGES.items() if keeps_the_score(case, f, rng)}
    assert changes or case.singles_out_a_label
    how = {"n_resamples": 1500 if case.is_black_box else 6000}
    with undefined_allowed():
        expected = interval(case, *data, **how)
        error = (1 + perfect) * MONTE_CARLO_ERROR * np.nan_to_num(np.ptp(expected))
        for name, change in changes.items():
            found = interval(case, *change(*data), **how)
            assert found == pytest.approx(expected, abs=error, nan_ok=True), name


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
    assert case.coefficient.floor <= np.nanmin(values) <= np.nanmax(values) <= 1
