"""Each fast path equals the plain one, or stays within a stated error of it."""

import numpy as np
import pytest

import sk_agreement as ska
from sk_agreement._coefficients.formulas import alpha
from sk_agreement._data import patterns
from sk_agreement._inference import condensing
from tests.laws.cases import each_case
from tests.support import close, limits, simulate

# Of an interval's width, Monte Carlo error included. docs/intervals.md states it.
CONDENSING_ERROR = 0.08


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


@each_case(lambda case: not case.is_black_box)
def test_condensing(case, rng, monkeypatch):
    truth, model, _ = case.sample(rng, 600)
    how = {"sample_weight": rng.uniform(0.5, 2, 600), "n_resamples": 3000}
    condensed = limits(case.call(ska.bootstrap_ci, truth, model, **how))
    monkeypatch.setattr(condensing, "_MOST_UNITS", np.inf)
    monkeypatch.setattr(condensing, "_MANY_UNITS", np.inf)
    monkeypatch.setattr(condensing, "_SIZE_FOR_TANGENT", np.inf)
    exact = limits(case.call(ska.bootstrap_ci, truth, model, **how))
    assert condensed != exact
    assert condensed == pytest.approx(exact, abs=CONDENSING_ERROR * np.ptp(exact))


@each_case(lambda case: case.function and case.coefficient.use(None).order)
def test_measurements_without_a_scale(case, rng):
    if case.takes_probabilities:
        values, beside = np.arange(150) % 3 + 0.5, [rng.dirichlet([1] * 3, 150)]
    else:
        values = rng.normal(50, 5, (150, 1)) + rng.normal(0, 2, (150, case.n_raters))
        beside = []
    encoded = ska.RaterMatrix(values.reshape(150, -1))
    assert case.function(values, *beside) == close(case.function(encoded, *beside))


@each_case(lambda case: case.takes_table)
def test_all_pairs_of_raters_at_once(case, rng):
    table = np.c_[case.table(rng, 60), case.table(rng, 60)]
    for (a, b), row in case.call(ska.pairwise_agreement, table).items():
        pair = table[:, [a, b]]
        complete = pair[~np.isnan(pair).any(axis=1)]
        alone = case.call(ska.agreement_report, complete, method=None)
        assert (row["score"], row["n_items"]) == close((alone.score, alone.n_items))


@each_case(lambda case: case.takes_table and case.takes_panel)
def test_all_raters_against_the_others_at_once(case, rng):
    panel, *_ = case.sample(rng, 80, n_raters=4)
    how = {"method": "percentile", "n_resamples": 2000}
    row = case.call(ska.rater_agreement, panel, **how)[0]
    alone = limits(case.call(ska.bootstrap_ci, panel[:, 1:], panel[:, 0], **how))
    assert row["score"] == close(alone[0])
    assert (row["ci_lower"], row["ci_upper"]) == pytest.approx(
        alone[1:], abs=0.1 * np.ptp(alone)
    )


def test_ordinal_alpha_from_coincidences(rng, monkeypatch):
    table = simulate(rng, 50, 4, gaps=0.2)
    how = {"level": "ordinal", "n_resamples": 50, "random_state": 0}
    quick = limits(ska.bootstrap_ci("krippendorff", table, **how))
    monkeypatch.setattr(alpha, "_SHORT_SCALE", 0)
    assert quick == close(limits(ska.bootstrap_ci("krippendorff", table, **how)))
