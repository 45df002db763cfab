"""Predicted probabilities against annotators."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy.special import softmax
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_validate
from sklearn.svm import LinearSVC

import sk_agreement as ska
from tests.support import close, simulate


def naive(table, proba, distances, weights):
    shares = np.array(
        [[np.mean(row[row == row] == k) for k in range(1, 6)] for row in table]
    )
    loss = [
        2 * p @ distances @ s - p @ distances @ p
        for p, s in zip(proba, shares, strict=True)
    ]
    mean = np.average(shares, axis=0, weights=weights)
    return 1 - np.average(loss, weights=weights) / (mean @ distances @ mean)


def population(rng, n_items, n_raters):
    """Each item's true distribution, and ratings drawn from it."""
    truth = rng.dirichlet([0.4] * 3, n_items)
    draws = rng.random((n_items, n_raters, 1))
    return truth, (draws > truth.cumsum(axis=1)[:, None, :2]).sum(axis=2)


def sharpened(proba):
    return softmax(3 * np.log(proba + 1e-12), axis=1)


@pytest.mark.parametrize(
    ("weights", "power"), [(None, 0), ("linear", 1), ("quadratic", 2), ("radical", 0.5)]
)
@pytest.mark.parametrize("n_items", [30, 700])
def test_equal_to_the_formula(weights, power, n_items, rng):
    table, proba = simulate(rng, n_items, 4, gaps=0.3), rng.dirichlet([1] * 5, n_items)
    table[:, 0] = rng.integers(1, 6, n_items)
    distances = np.abs(np.arange(5.0)[:, None] - np.arange(5)) ** power * (
        1 - np.eye(5)
    )
    importance = rng.integers(0, 4, n_items)
    expected = close(naive(table, proba, distances, importance))
    options = {"weights": weights, "sample_weight": importance}
    assert ska.soft_label_score(table, proba, **options) == expected
    named = pd.DataFrame(proba, columns=[1, 2, 3, 4, 5])
    assert (
        ska.soft_label_score(table, named, labels=[5, 4, 3, 2, 1], **options)
        == expected
    )
    estimate = ska.bootstrap_ci("soft_label", table, proba, **options)
    assert estimate.score == expected
    assert estimate.ci_lower < estimate.score < estimate.ci_upper
    assert (
        ska.agreement_report(table, proba, metrics=["soft_label"], **options)[
            "soft_label"
        ].score
        == expected
    )


def test_equal_to_scikit_learn(rng):
    table, proba = simulate(rng, 60, 3).astype(int), rng.dirichlet([1] * 5, 60)
    ratings, repeated = table.ravel(), proba.repeat(3, axis=0)
    means = repeated @ np.arange(1, 6)
    assert ska.soft_label_score(table, proba, weights="quadratic") == close(
        metrics.r2_score(ratings, means)
    )
    if not hasattr(metrics, "d2_brier_score"):
        pytest.skip("d2_brier_score needs a newer scikit-learn")
    assert ska.soft_label_score(table, proba) == close(
        metrics.d2_brier_score(ratings, repeated)
    )
    yes, risk = table[:, 0] > 2, proba[:, 0]
    assert ska.soft_label_score(yes, risk) == close(metrics.d2_brier_score(yes, risk))


@pytest.mark.parametrize("n_raters", [2, 10])
def test_the_true_distribution_wins_and_reaches_the_ceiling(n_raters, rng):
    truth, ratings = population(rng, 6000, n_raters)
    models = {"honest": truth, "overconfident": sharpened(truth)}
    table = ska.compare_to_annotators(
        ratings, models, metric="soft_label", random_state=0
    )
    honest, bold = table["honest"], table["overconfident"]
    assert honest["human_score"] == close(ska.scott_pi_score(ratings))
    assert honest["difference_ci_lower"] < 0 < honest["difference_ci_upper"]
    assert bold["difference_ci_upper"] < -0.05
    board = ska.compare_models(ratings, models, metric="soft_label", random_state=0)
    assert board.column("best_rank") == [1, 2]
    assert "bias" not in board.columns
    ordered = ska.compare_models(
        ratings, models, metric="soft_label", weights="linear", method=None
    )
    assert ordered["honest"].bias == close((truth @ [0, 1, 2]).mean() - ratings.mean())
    gap = ska.bootstrap_difference("soft_label", ratings, *models.values())
    assert gap.score == close(honest["score"] - bold["score"])
    assert (
        ska.permutation_test(
            "soft_label", ratings[:50], truth[:50], n_resamples=99
        ).pvalue
        == 0.01
    )


def test_the_interval_covers(rng):
    # Under a symmetric Dirichlet, Scott's pi is 1 / (1 + the sum of its parameters).
    found = []
    for _ in range(200):
        truth, ratings = population(rng, 30, 2)
        found.append(
            ska.bootstrap_ci(
                "soft_label", ratings, truth, n_resamples=400, random_state=rng
            )
        )
    assert np.mean([x.ci_lower <= 1 / 2.2 <= x.ci_upper for x in found]) >= 0.93


def test_columns_are_matched_to_the_labels(rng):
    truth, codes = population(rng, 50, 3)
    expected, words = close(ska.soft_label_score(codes, truth)), ["low", "mid", "high"]
    text = np.array(words)[codes]
    with pytest.raises(ValueError, match=r"have no names.*columns=model.classes_"):
        ska.soft_label_score(text, truth, labels=words)
    assert ska.soft_label_score(text, truth[:, [2, 0, 1]]) == expected
    assert ska.soft_label_score(text, pd.DataFrame(truth, columns=words)) == expected
    saved = (
        pd.DataFrame(truth[:, ::-1], columns=[2, 1, 0])
        .assign(**{"3": 0.0})
        .to_csv(index=False)
    )
    assert ska.soft_label_score(codes, pd.read_csv(io.StringIO(saved))) == expected
    ordered = pd.DataFrame(text, dtype=pd.CategoricalDtype(words, ordered=True))
    with pytest.raises(ValueError, match="have no names"):
        ska.soft_label_score(ordered, truth[:, [2, 0, 1]])


@pytest.mark.parametrize(
    ("proba", "message"),
    [
        ([[2.0, -1.0, 0]] * 3, "not negative"),
        ([[0.5, 0.4, 0]] * 3, "summing to 1"),
        ([[0.5, 0.5, np.nan]] * 3, "summing to 1"),
        ([0, 1, 2], "for labels use Scott's pi"),
        ([[0.5, 0.5]] * 3, r"2 columns.*labels=\[...\]"),
        ([[1, 0, 0], None, [0, 0, 1]], "missing for 1 item"),
        ([[1, 0, 0]] * 2, "has 2"),
        (None, "probabilities"),
    ],
)
def test_what_is_not_a_forecast_raises(proba, message):
    with pytest.raises(ValueError, match=message):
        ska.soft_label_score([[0, 0], [1, 2], [2, 2]], proba)


def test_a_refusal_is_certain_of_the_furthest_label():
    ratings, proba = [[0, 0], [1, 2], [2, 2]], [[np.nan] * 3, [0, 0.5, 0.5], [0, 0, 1]]
    worst = ska.soft_label_score(ratings, [[0, 0, 1], *proba[1:]], weights="linear")
    assert ska.bootstrap_ci(
        "soft_label", ratings, proba, weights="linear", missing="worst"
    ).score == close(worst)


def test_scorers_match_columns_by_the_classes(rng):
    truth, codes = population(rng, 120, 3)
    words = ["low", "mid", "high", "never"]
    text = np.array(words)[codes]
    options = {"labels": words, "weights": "linear"}
    model = LogisticRegression().fit(truth, text[:, 0])
    proba = pd.DataFrame(model.predict_proba(truth), columns=model.classes_)
    assert ska.agreement_scorer("soft_label", **options)(
        model, truth, text[:, 0]
    ) == close(ska.soft_label_score(text[:, 0], proba, **options))
    with sklearn.config_context(enable_metadata_routing=True):
        scoring = {
            "soft": ska.annotator_scorer("soft_label", **options),
            "hard": "accuracy",
        }
        everything = [(np.arange(120),) * 2]
        found = cross_validate(
            model,
            truth,
            text[:, 0],
            cv=everything,
            scoring=scoring,
            params={"annotations": text},
            error_score="raise",
        )
    assert found["test_soft"][0] == close(ska.soft_label_score(text, proba, **options))
    with pytest.raises(ValueError, match="has no predict_proba"):
        ska.agreement_scorer("soft_label")(LinearSVC(), truth, text[:, 0])


def test_headers_that_hold_the_labels(rng):
    truth, codes = population(rng, 50, 3)
    words = ["vlow", "low", "high"]
    for header in ("p_{}", "{} score", "P({})"):
        frame = pd.DataFrame(truth, columns=[header.format(word) for word in words])
        assert ska.soft_label_score(np.take(words, codes), frame) == close(
            ska.soft_label_score(codes, truth)
        )


def test_a_row_of_probabilities_in_each_cell(rng):
    truth, codes = population(rng, 20, 3)
    ids = [f"i{at}" for at in range(20)]
    by_id = dict(zip(ids[::-1], truth[::-1].tolist(), strict=True))
    for proba in (pd.Series(list(truth), index=ids), pl.Series(truth.tolist()), by_id):
        assert ska.soft_label_score(ska.RaterMatrix(codes, items=ids), proba) == close(
            ska.soft_label_score(codes, truth)
        )


def test_labels_and_probabilities_do_not_mix(rng):
    truth, codes = population(rng, 20, 2)
    with pytest.raises(ValueError, match="a report for each kind"):
        ska.agreement_report(codes, truth, metrics=["soft_label", "fleiss"])
    for paired in (True, False):
        with pytest.raises(ValueError, match="needs predicted probabilities"):
            ska.compare_agreement("soft_label", codes, codes, paired=paired)


def test_one_column_is_matched_by_its_name():
    truth, yes = np.tile([0, 1], 20), np.tile([0.1, 0.9], 20)
    words, expected = np.array(["no", "yes"])[truth], close(1 - 0.1**2 / 0.5**2)
    for proba in (
        pd.Series(yes),
        pd.Series(yes, name="p"),
        pd.Series(1 - yes, name="no"),
    ):
        assert ska.soft_label_score(words, proba) == expected
    assert ska.soft_label_score(truth + 1, pd.DataFrame({"1": 1 - yes})) == expected
    with pytest.raises(ValueError, match="named 0"):
        ska.soft_label_score(truth, pd.DataFrame({0: 1 - yes}))
    with pytest.raises(ValueError, match="round_predictions"):
        ska.agreement_scorer("soft_label", round_predictions=True)
