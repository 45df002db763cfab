"""Leaderboards."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.exceptions import UndefinedMetricWarning

import sk_agreement as ska
from tests.support import (
    close,
    limits,
    needs_shared,
    shared_items,
    shared_ratings,
    simulate,
)


def noisy(rng, truth, accuracy, n_labels=3):
    guess = rng.integers(n_labels, size=len(truth))
    return np.where(rng.random(len(truth)) < accuracy, truth, guess)


@pytest.fixture
def contest(rng):
    truth = rng.integers(3, size=400)
    models = {"poor": noisy(rng, truth, 0.2), "good": noisy(rng, truth, 0.85)}
    twin = models["good"].copy()
    twin[np.flatnonzero(twin == truth)[0]] += 1
    return truth, models | {"twin": twin % 3}


def test_scores_ranks_and_pairs(contest):
    truth, models = contest
    table = ska.compare_models(truth, models, metric="cohen", random_state=0)
    assert table.columns == (
        "model",
        "score",
        "ci_lower",
        "ci_upper",
        "rank",
        "best_rank",
        "worst_rank",
        "answered",
        "n_items",
    )
    kappa = {
        name: metrics.cohen_kappa_score(truth, own) for name, own in models.items()
    }
    assert table.to_dict() == close(kappa)
    ordered = ska.compare_models(
        truth, models, metric="cohen", weights="linear", method=None
    )
    assert ordered.column("bias") == close(
        [(own - truth).mean() for own in models.values()]
    )
    assert [table.column(c) for c in ("rank", "best_rank", "worst_rank")] == [
        [3, 1, 2],
        [3, 1, 1],
        [3, 2, 2],
    ]
    assert table.pairs.columns == (
        "model_a",
        "model_b",
        "difference",
        "ci_lower",
        "ci_upper",
        "pvalue",
        "adjusted_pvalue",
        "n_items",
    )
    assert table.pairs.to_dict() == close(
        {(a, b): kappa[a] - kappa[b] for a, b in table.pairs}
    )
    alone = ska.bootstrap_difference(
        "cohen", truth, models["poor"], models["good"], random_state=1
    )
    assert table.pairs["poor", "good"]["ci_lower"] == close(alone.ci_lower, 0.015)


def test_a_loss_ranks_the_other_way(contest):
    table = ska.compare_models(
        *contest,
        metric=lambda y, p: np.mean(y != p),
        greater_is_better=False,
        random_state=0,
    )
    assert (table.column("rank"), table.column("best_rank")) == ([3, 1, 2], [3, 1, 1])
    assert table.column("method") == ["bca+jackknife"] * 3


def test_adjustment_runs_over_all_pairs_of_all_groups(rng):
    truth = rng.integers(3, size=300)
    models = {at: noisy(rng, truth, 0.5 + 0.1 * at) for at in range(4)}
    pairs = {
        adjust: ska.compare_models(
            truth, models, by=np.arange(300) % 2, adjust=adjust, random_state=0
        ).pairs
        for adjust in ("holm", "fdr", None)
    }
    raw = pairs[None].column("pvalue")
    holm = [
        min(1, max((12 - at) * q for at, q in enumerate(sorted(raw)) if q <= p))
        for p in raw
    ]
    assert pairs["holm"].column("adjusted_pvalue") == close(holm)
    assert pairs["fdr"].column("adjusted_pvalue") == close(
        stats.false_discovery_control(raw)
    )
    assert pairs[None].column("adjusted_pvalue") == raw
    with pytest.raises(ValueError, match=r"adjust must be .*'holm'.*'bonferroni'"):
        ska.compare_models(truth, models, adjust="bonferroni")


def test_equal_models_are_rarely_told_apart(rng):
    alarms = []
    for _ in range(400):
        truth = rng.integers(3, size=80)
        models = {at: noisy(rng, truth, 0.6) for at in range(4)}
        table = ska.compare_models(truth, models, random_state=rng)
        alarms.append(max(table.column("best_rank")) > 1)
    assert np.mean(alarms) <= 0.07


def test_each_group_is_scored_on_its_own_items(rng):
    table, by = simulate(rng, 90, 5), np.repeat(["b", "a", "c"], 30)
    panel, models = table[:, :3], {"x": table[:, 3], "y": table[:, 4]}
    for compare in (ska.compare_models, ska.compare_to_annotators):
        found = compare(panel, models, by=by, level="interval").to_dict()
        assert found == close(
            {
                (group, name): ska.krippendorff_alpha_score(
                    panel[by == group], own[by == group], level="interval"
                )
                for group in "abc"
                for name, own in models.items()
            }
        )


def test_a_gold_column_is_pointed_to_the_leaderboard(contest):
    with pytest.raises(ValueError, match="use compare_models"):
        ska.compare_to_annotators(*contest)


def test_a_refusal_is_the_furthest_label_and_costs_others_nothing():
    truth = [1, 2, 3, 4, 5, 5, 1, 3] * 5
    shy = [None, 2, None, None, 5, 4, 1, 3] * 5
    # 1 and 5 are equally far from 3 and equally common, so one more 5 decides.
    truth, shy = [*truth, 5], [*shy, 5]
    worst = [5, 2, 5, 1, 5, 4, 1, 3] * 5 + [5]
    options = {"metric": "cohen", "weights": "quadratic"}
    table = ska.compare_models(
        truth, {"shy": shy, "bold": truth}, missing="worst", **options
    )
    assert table["shy"]["score"] == close(
        metrics.cohen_kappa_score(truth, worst, weights="quadratic")
    )
    assert table.column("n_items") == [41, 41]
    assert table.column("answered") == close([26 / 41, 1])
    with pytest.raises(ValueError, match="missing='worst'"):
        ska.compare_models(truth, {"shy": shy}, **options)


def test_a_refusal_adds_no_label():
    truth, shy = list("aaabbc") * 5, ["a", "a", None, "b", None, "c"] * 5
    table = ska.compare_models(truth, {"shy": shy}, metric="cohen", missing="worst")
    assert table["shy"]["score"] == close(
        metrics.cohen_kappa_score(truth, list("aabbac") * 5)
    )


def test_the_alt_test_takes_several_models(rng):
    table = simulate(rng, 120, 5)
    models = {"x": table[:, 3], "y": table[:, 4]}
    both = ska.alt_test(table[:, :3], models, epsilon=0.1)
    for name, own in models.items():
        alone = ska.alt_test(table[:, :3], own, epsilon=0.1)
        assert both[name].winning_rate == alone.winning_rate
        assert both[name].advantage_probability == alone.advantage_probability


@needs_shared
def test_summevals_judges_survive_holms_method():
    items = shared_items("summeval")
    table = ska.compare_models(
        shared_ratings("summeval"),
        shared_ratings("summeval_models"),
        level="ordinal",
        by=items["aspect"],
        groups=items["document"],
        random_state=0,
    )
    assert len(table.pairs) == 60
    assert sum(p <= 0.05 for p in table.pairs.column("adjusted_pvalue")) > 25


@pytest.mark.parametrize("metric", ["krippendorff", "spearman", "accuracy"])
@pytest.mark.parametrize("method", ["auto", "percentile"])
def test_a_pair_has_the_interval_of_its_difference(metric, method, rng):
    table = simulate(rng, 30, 5)
    options = {
        "method": method,
        "n_resamples": 40_000,
        "groups": np.arange(30) // 2,
        "random_state": 0,
    }
    pair = ska.compare_models(
        table[:, :3], table[:, 3:], metric=metric, **options
    ).pairs[0, 1]
    alone = ska.bootstrap_difference(metric, table[:, :3], *table.T[3:], **options)
    assert (pair["difference"], pair["ci_lower"], pair["ci_upper"]) == close(
        limits(alone), 0.012
    )


def test_an_undefined_score_has_no_rank(contest):
    with pytest.warns(UndefinedMetricWarning):
        table = ska.compare_models(*contest, by=np.arange(400) > 0)
    assert np.isnan(table[False, "good"]["rank"])
    assert table[True, "poor"]["rank"] == 3


def test_one_model_has_an_empty_table_of_pairs(contest):
    truth, models = contest
    assert (
        r"\begin{tabular}{llrrrr}"
        in ska.compare_models(truth, models["good"]).pairs.to_latex()
    )
