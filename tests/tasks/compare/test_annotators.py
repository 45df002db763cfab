"""Models against annotators."""

from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import sk_agreement as ska
from tests import naive
from tests.coefficients.test_against_naive import has_weighted_formula
from tests.support import as_lists, as_long, close, each_metric, simulate

NEEDS_IDENTITY = ("cohen", "conger", "light", "concordance")


@each_metric(
    lambda case: has_weighted_formula(case) and case.name not in NEEDS_IDENTITY
)
def test_scores_are_on_pairs_of_the_same_items(case, rng):
    table, mass = as_lists(simulate(rng, 25, 4, 0.4)), rng.random(25)
    model, scale = rng.integers(1, 6, 25).tolist(), [1, 2, 3, 4, 5]
    pairs = [list(permutations([x for x in row if x is not None], 2)) for row in table]
    shared = [guess if own else None for guess, own in zip(model, pairs, strict=True)]
    score = naive.panel_score(case.name, table, shared, scale, mass, **case.options)
    human = naive.pairs_score(case.name, pairs, scale, mass, **case.options)

    row = ska.compare_to_annotators(
        table,
        model,
        metric=case.name,
        sample_weight=mass,
        n_resamples=100,
        **case.options,
    )["model"]
    assert [row["score"], row["human_score"], row["difference"]] == close(
        [score, human, score - human]
    )
    assert row["n_items"] == sum(map(bool, pairs)) < 25
    assert row["difference_ci_lower"] < row["difference"] < row["difference_ci_upper"]


def test_forms_of_predictions(rng):
    table, ids = simulate(rng, 20, 5), [f"d{at}" for at in range(20)]
    humans = ska.RaterMatrix(table[:, :3], items=ids)
    frame = pd.DataFrame(table[:, 3:], ids, ["a", "b"])
    expected = ska.compare_to_annotators(
        table[:, :3], {"a": table[:, 3], "b": table[:, 4]}, random_state=0
    )
    assert " ".join(expected.columns) == (
        "model score ci_lower ci_upper human_score difference difference_ci_lower "
        "difference_ci_upper pvalue n_items"
    )
    for form in (
        frame[::-1],
        frame.to_dict(),
        ska.RaterMatrix(frame[::-1]),
        pl.from_pandas(frame),
    ):
        assert ska.compare_to_annotators(humans, form, random_state=0) == expected
    with pytest.raises(ValueError, match="different order"):
        ska.compare_to_annotators(humans.to_dataframe(), frame[::-1])
    with pytest.raises(ValueError, match="probabilities"):
        ska.compare_to_annotators(humans, np.full((20, 2), [0.3, 0.7]))


@pytest.mark.parametrize("skip", [None, 9])
@pytest.mark.parametrize("declared_in", ["call", "matrix"])
def test_skipping_items(skip, declared_in, rng):
    table = simulate(rng, 20, 5)
    scale = {"labels": range(1, 6)}
    humans, options = (
        (table[:, :3], scale)
        if declared_in == "call"
        else (ska.RaterMatrix(table[:, :3], **scale), {})
    )
    models = {"shy": [skip, *table[1:, 3]], "bold": table[:, 4]}
    with pytest.raises(ValueError, match=r"predictions\['shy'\] is missing.*1 item"):
        ska.compare_to_annotators(humans, models, **options)
    dropped = ska.compare_to_annotators(
        humans, models, missing="drop", random_state=0, **options
    )
    rest = {name: labels[1:] for name, labels in models.items()}
    assert dropped == ska.compare_to_annotators(
        table[1:, :3], rest, random_state=0, **scale
    )


def test_one_more_annotator_is_no_different(rng):
    rows = []
    for _ in range(300):
        table = simulate(rng, 60, 8, n_labels=3)
        humans = np.where(rng.random((60, 7)) < 0.6, np.nan, table[:, 1:])
        rows.append(
            ska.compare_to_annotators(
                humans, table[:, 0], n_resamples=500, random_state=rng
            )["model"]
        )
    rows = pd.DataFrame(rows)
    assert abs(rows["difference"].mean()) < 3 * rows["difference"].sem()
    assert (
        (rows["difference_ci_lower"] <= 0) & (rows["difference_ci_upper"] >= 0)
    ).mean() >= 0.93


def accuracy(label, others):
    return sum(label == other for other in others) / len(others)


def neg_rmse(label, others):
    return -np.sqrt(np.mean([(label - other) ** 2 for other in others]))


def naive_leads(table, model, rater, scoring):
    leads = {}
    for at, row in enumerate(table):
        others = [x for who, x in enumerate(row) if who != rater and x is not None]
        if others and row[rater] is not None:
            leads[at] = np.sign(
                scoring(row[rater], others) - scoring(model[at], others)
            )
    return pd.Series(leads)


@pytest.mark.parametrize("scoring", [accuracy, neg_rmse])
@pytest.mark.parametrize("named", [True, False])
def test_alt_test_follows_the_paper(scoring, named, rng):
    table = simulate(rng, 90, 6)
    model, table = table[:, 5].tolist(), table[:, :5]
    table[rng.random(table.shape) < [0.1, 0.2, 0.3, 0.4, 0.9]] = np.nan
    leads = [naive_leads(as_lists(table), model, rater, scoring) for rater in range(4)]
    pvalues = [stats.ttest_1samp(d, 0.15, alternative="less").pvalue for d in leads]
    bars = np.arange(1, 5) * 0.05 / (4 * (1 + 1 / 2 + 1 / 3 + 1 / 4))
    wins = max(np.flatnonzero(np.sort(pvalues) <= bars) + 1, default=0)

    crowd = ska.RaterMatrix.from_long(as_long(table)).select(raters=range(5))
    found = ska.alt_test(
        crowd,
        dict(enumerate(model)),
        epsilon=0.15,
        scoring=scoring.__name__ if named else scoring,
    )
    assert found.table.column("pvalue") == close([*pvalues, np.nan])
    assert (found.winning_rate, found.passed) == (wins / 4, wins >= 2)
    assert found.advantage_probability == close(
        np.mean([(d <= 0).mean() for d in leads])
    )
    assert found.table.column("tested") == [True] * 4 + [False]
    assert "Not tested, with too few items or groups: 4." in repr(found)


def test_alt_test_with_clusters(rng):
    table, groups = simulate(rng, 80, 4), rng.integers(9, size=80)
    lead = naive_leads(as_lists(table[:, :3]), table[:, 3], 0, accuracy)
    without = np.array([lead[groups != each].mean() for each in range(9)])
    error = np.sqrt(8 / 9 * ((without - lead.mean()) ** 2).sum())
    squares = np.bincount(groups) ** 2
    freedom = squares.sum() ** 2 / (squares @ squares) - 1
    found = ska.alt_test(table[:, :3], table[:, 3], epsilon=0.1, groups=groups)
    assert found.table[0]["pvalue"] == close(
        stats.t.cdf((lead.mean() - 0.1) / error, freedom)
    )


def test_alt_test_counts_frequencies(rng):
    table, counts = simulate(rng, 30, 4), rng.integers(1, 4, 30)
    counted = ska.alt_test(
        ska.RaterMatrix(table[:, :3], frequency=counts), table[:, 3], epsilon=0.1
    )
    repeated = ska.alt_test(
        table[:, :3].repeat(counts, 0), table[:, 3].repeat(counts), epsilon=0.1
    )
    assert counted.table.to_dict() == close(repeated.table.to_dict())


@pytest.mark.parametrize(
    ("shift", "epsilon", "pvalue"), [(0, 0.1, 0), (1, 0.1, 1), (0, 0, np.nan)]
)
def test_alt_test_without_variance(shift, epsilon, pvalue):
    truth = np.arange(40) % 4
    found = ska.alt_test(np.c_[truth, truth, truth], truth + shift, epsilon=epsilon)
    assert found.table.column("pvalue") == close([pvalue] * 3)
    assert found.passed == (pvalue == 0)
    assert "No constant answer passes" in repr(found)


def test_alt_test_with_nobody_to_test(rng):
    table = simulate(rng, 29, 4)
    with pytest.raises(ValueError, match=r"No annotator can be tested.*30 items.*29"):
        ska.alt_test(table[:, :3], table[:, 3], epsilon=0.1)


@pytest.mark.parametrize("metric", ["ac1", "ac2", "brennan_prediger"])
def test_one_models_stray_label_cannot_flatter_the_others(metric, rng):
    table = simulate(rng, 30, 5)
    humans, model, stray = table[:, :3], table[:, 3], np.append(6, table[1:, 4])
    with pytest.raises(ValueError, match=r"predictions\['b'\].*off the scale \(6"):
        ska.compare_to_annotators(humans, {"a": model, "b": stray}, metric=metric)
    wide = ska.RaterMatrix({"a": model}, labels=range(10))
    expected = naive.panel_score(metric, as_lists(humans), model, range(1, 6))
    assert ska.compare_to_annotators(humans, wide, metric=metric)["a"][
        "score"
    ] == close(expected)


def test_an_id_column_is_not_a_model():
    with pytest.raises(ValueError, match="'item' of predictions looks like an item id"):
        ska.compare_to_annotators([[0, 1]] * 2, pd.DataFrame({"item": [0, 1], "m": 0}))


def test_the_best_constant_may_be_a_label_that_nobody_used(rng):
    humans = rng.choice([1, 5], (200, 6))
    found = ska.alt_test(
        humans, [1] * 200, epsilon=0, scoring="neg_rmse", labels=range(1, 6)
    )
    middle = ska.alt_test(humans, [3] * 200, epsilon=0, scoring="neg_rmse")
    assert found.baseline_label in (2, 3, 4)
    assert found.baseline_winning_rate >= middle.winning_rate == 1


def test_alt_test_holds_its_size_on_unequal_clusters():
    from benchmarks import cases

    assert cases.mean_of(cases.alt_false_pass, runs=300, seed=1) <= 0.08


def test_alt_test_with_crossed_clusters(rng):
    truth, groups = rng.integers(2, size=600), np.argwhere(np.ones((100, 6)))
    model = np.where(groups[:, 1] == 0, rng.integers(2, size=600), truth)
    by_document, crossed = (
        ska.alt_test(np.c_[truth, truth, truth], model, epsilon=0.15, groups=g)
        for g in (groups[:, 0], groups)
    )
    assert by_document.passed
    assert not crossed.passed


def test_the_alt_test_prints_a_label_with_braces():
    humans = [["{}"] * 3] * 40 + [["{}", "a", "{}"]] * 5 + [["a"] * 3] * 2
    found = ska.alt_test(humans, ["{}"] * 47, epsilon=0.2)
    assert "Always answering '{}' passes too" in str(found)


def test_one_correction_covers_all_of_a_model_s_groups(rng):
    table, by = simulate(rng, 500, 5, n_labels=3), np.arange(500) // 50
    models = {"a": table[:, 3], "b": table[:, 4]}
    found = ska.alt_test(table[:, :3], models, epsilon=0.2, by=by)
    for model in models:
        parts = [found[group, model] for group in range(10)]
        pvalues, wins = (
            np.array([part.table.column(name) for part in parts])
            for name in ("pvalue", "model_wins")
        )
        apart, jointly = (
            stats.false_discovery_control(pvalues, axis=axis, method="by") <= 0.05
            for axis in (1, None)
        )
        assert wins.ravel().tolist() == jointly.tolist() != apart.ravel().tolist()
        assert [part.winning_rate for part in parts] == close(wins.mean(axis=1))
