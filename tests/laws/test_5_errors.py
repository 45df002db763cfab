"""On a regular sample the bootstrap's standard error is the delta method's."""

import numpy as np
import pytest

import sk_agreement as ska
from tests.laws.cases import Case, each_case

# The items, the labels, the panel's size, and what else is given for each item.
SAMPLES = {
    "small": (150, 3, 1, None),
    "past 512 patterns": (4000, 30, 1, None),
    "weighted": (800, 4, 1, "sample_weight"),
    "700 clusters": (2100, 4, 1, "groups"),
    "beside a panel": (1500, 6, 4, None),
}
ENOUGH = {"n_resamples": 600, "rater_effects": "fixed"}


def draw(case, kind, rng):
    n_items, n_labels, n_raters, argument = SAMPLES[kind]
    per_item = {
        "sample_weight": rng.uniform(0.3, 3, n_items),
        "groups": np.arange(n_items) // 3,
    }
    more = {argument: per_item[argument]} if argument else {}
    return case.sample(
        rng, n_items, n_raters if case.takes_panel else 1, n_labels
    ), more


def with_a_definition(case):
    """The black box is accuracy, whose delta method serves."""
    return Case("accuracy") if case.is_black_box else case


@each_case()
@pytest.mark.parametrize("kind", SAMPLES)
def test_a_score(case, kind, rng):
    (truth, model, _), more = draw(case, kind, rng)
    found = case.call(ska.bootstrap_ci, truth, model, **more, **ENOUGH)
    delta = with_a_definition(case).call(
        ska.analytic_ci, truth, model, rater_effects="fixed", **more
    )
    assert found.standard_error == pytest.approx(delta.standard_error, rel=0.15)
    assert found.ci_upper - found.ci_lower > 0.85 * (delta.ci_upper - delta.ci_lower)


@each_case(lambda case: case.takes_table)
def test_a_table_with_gaps(case, rng):
    table = case.table(rng, 600)
    found = case.call(ska.bootstrap_ci, table, **ENOUGH)
    delta = case.call(ska.analytic_ci, table, rater_effects="fixed")
    assert found.standard_error == pytest.approx(delta.standard_error, rel=0.15)


@each_case()
@pytest.mark.parametrize("kind", ["small", "weighted", "700 clusters"])
def test_a_difference(case, kind, rng):
    data, more = draw(case, kind, rng)
    found = case.call(ska.bootstrap_difference, *data, **more, **ENOUGH)
    delta = with_a_definition(case).call(
        ska.bootstrap_difference, *data, method="analytic", **more
    )
    assert found.standard_error == pytest.approx(delta.standard_error, rel=0.15)


@each_case(lambda case: not case.is_black_box)
def test_the_delta_method_is_the_jackknife(case, rng):
    """Which ties both to something that shares none of their code."""
    truth, a, b = case.sample(rng, 400)
    groups = np.arange(400) // 20

    def score(model, kept):
        return case.call(ska.agreement_report, truth[kept], model[kept], method=None)

    left_out = np.array(
        [[score(model, groups != at).score for model in (a, b)] for at in range(20)]
    )
    how = {"groups": groups, "rater_effects": "fixed"}
    alone = case.call(ska.analytic_ci, truth, a, **how)
    assert alone.standard_error == pytest.approx(
        np.sqrt(19 * left_out[:, 0].var()), rel=0.06
    )
    gap = case.call(ska.bootstrap_difference, truth, a, b, method="analytic", **how)
    assert gap.standard_error == pytest.approx(
        np.sqrt(19 * (left_out @ [1, -1]).var()), rel=0.06
    )
