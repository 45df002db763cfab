"""A difference is the one score minus the other. A score survives its interval."""

import numpy as np
import pytest
from sklearn.exceptions import UndefinedMetricWarning

import sk_agreement as ska
from tests.laws.calls import DATA, each_call
from tests.laws.cases import Case, each_case
from tests.support import close, undefined_allowed


def score(case, *data, **more):
    return case.call(ska.agreement_report, *data, method=None, **more).score


def takes_seats(case):
    return case.is_black_box or case.coefficient.tells_raters_apart


@each_case()
@pytest.mark.parametrize("n_items", [40, 900])
def test_two_models(case, n_items, rng):
    truth, a, b = case.sample(rng, n_items)
    closed = case.coefficient.depends_on_scale or case.singles_out_a_label
    if not (closed or case.takes_probabilities):
        b[5] = 6  # A label that only one of them gives.
    expected = close(score(case, truth, a) - score(case, truth, b))
    assert case.call(ska.bootstrap_difference, truth, a, b).score == expected
    pairs = case.call(ska.compare_models, truth, {"a": a, "b": b}).pairs
    assert pairs["a", "b"]["difference"] == expected


@each_case(lambda case: case.takes_prediction)
def test_a_model_and_the_annotators(case, rng):
    panel, model, _ = case.sample(rng, n_raters=3)
    row = case.call(ska.compare_to_annotators, panel, {"m": model})["m"]
    assert row["difference"] == close(row["score"] - row["human_score"])


@each_case(lambda case: case.takes_prediction and takes_seats(case))
@pytest.mark.parametrize("n_annotators", [3, 5])
def test_annotators_who_take_turns_as_the_model_average_no_difference(
    case, n_annotators, rng
):
    latent = rng.normal(size=(120, 1)) * rng.uniform(0.6, 1.5, n_annotators)
    latent += rng.normal(0, 0.5, n_annotators)  # Some are more lenient than others.
    latent += rng.normal(0, rng.uniform(0.3, 1, n_annotators), latent.shape)
    table = 1 + np.digitize(latent, [0] if case.n_labels == 2 else [-0.8, 0, 0.8])
    differences = [
        case.call(
            ska.compare_to_annotators, np.delete(table, at, axis=1), own, method=None
        )["model"]["difference"]
        for at, own in enumerate(table.T)
    ]
    assert np.ptp(differences) > 0.005
    assert np.mean(differences) == close(0)


@each_case(lambda case: case.takes_table)
@pytest.mark.parametrize("paired", [True, False])
def test_two_tables(case, paired, rng):
    # No table has a 3, which must not join their scale.
    a, b = (np.where(x == 3, 5, x) for x in (case.table(rng), case.table(rng)))
    found = case.call(ska.compare_agreement, a, b, paired=paired)
    assert found.score == close(score(case, a) - score(case, b))


@pytest.mark.parametrize("metric", ["precision", "matthews", "pearson", "spearman"])
def test_a_replaced_score_in_a_difference(metric):
    case, truth, constant = Case(metric), [0, 1] * 20, [0] * 40
    replaced = {"replace_undefined_by": 0.25}
    with undefined_allowed():
        gap = case.call(ska.bootstrap_difference, truth, truth, constant, **replaced)
        board = case.call(
            ska.compare_models, truth, {"a": constant, "b": truth}, **replaced
        )
        tables = np.c_[truth, truth], np.c_[truth, constant]
        of_tables = case.call(ska.compare_agreement, *tables, paired=True, **replaced)
    assert gap.score == of_tables.score == close(0.75)
    assert board.pairs["a", "b"]["difference"] == close(-0.75)
    # It is ranked by the number that replaced it, which no test can support.
    assert board.column("rank") == [2, 1]
    assert board.column("best_rank") == close([np.nan, 1])


@each_case()
def test_a_group_of_one_cluster_keeps_its_score(case, rng):
    truth, model, _ = case.sample(rng, 80)
    per_item = {"by": np.arange(80) // 40, "groups": np.maximum(np.arange(80), 39)}
    with pytest.warns(UndefinedMetricWarning, match="two items or clusters"):
        row = case.call(ska.compare_models, truth, {"m": model}, **per_item)[0, "m"]
    assert row["score"] == close(score(case, truth[:40], model[:40]))
    assert np.isnan(row["ci_lower"])


@each_call("by", "groups", "method")
def test_scores_survive_in_each_function(call):
    def scores(**more):
        return call.function(**call.arguments, by=DATA["by"], **more).to_dict()

    with pytest.warns(UndefinedMetricWarning, match="two items or clusters"):
        found = scores(groups=DATA["by"])
    assert found == close(scores())
