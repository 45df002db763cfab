"""Published annotations, where they are present beside the checkout."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

import sk_agreement as ska
from tests import naive
from tests.support import (
    close,
    needs_shared,
    shared_csv,
    shared_items,
    shared_ratings,
    shared_reference,
    undefined_allowed,
)

pytestmark = needs_shared


def model(dataset, name):
    return shared_ratings(f"{dataset}_models").to_dataframe()[name]


@pytest.mark.parametrize("dataset", ["cebab_aspects", "summeval", "convabuse", "dogs"])
def test_alpha(dataset):
    for level, alpha in shared_reference(dataset)["krippendorff_alpha"].items():
        assert ska.krippendorff_alpha_score(
            shared_ratings(dataset), level=level
        ) == close(alpha)


@pytest.mark.parametrize(
    ("dataset", "by"), [("summeval", "aspect"), ("convabuse", "bot")]
)
def test_alpha_by_group(dataset, by):
    report = ska.agreement_report(
        shared_ratings(dataset), level="ordinal", by=shared_items(dataset)[by]
    )
    for group, alpha in shared_reference(dataset)[f"ordinal_alpha_by_{by}"].items():
        assert report[group, "krippendorff"].score == close(alpha)


def test_sets_of_abuse_types():
    long = shared_csv("convabuse_types")
    ratings = ska.RaterMatrix.from_long(
        long.assign(rating=long["rating"].str.split("|"))
    )
    expected = shared_reference("convabuse")["types_alpha_nltk"]
    for level in ("jaccard", "masi"):
        assert ska.krippendorff_alpha_score(ratings, level=level) == close(
            expected[level]
        )


def test_clusters_widen_the_interval():
    items = shared_items("summeval").query("aspect == 'coherence'")
    ratings = shared_ratings("summeval").select(items=items.index)

    def width(groups):
        found = ska.bootstrap_ci(
            "krippendorff",
            ratings,
            level="ordinal",
            method="percentile",
            groups=groups,
            n_resamples=5000,
            random_state=0,
        )
        return found.ci_upper - found.ci_lower

    assert width(items["document"]) / width(None) == pytest.approx(1.4, abs=0.1)


def test_alt_test_reference():
    n_pvalues = 0
    for dataset in ("cebab_aspects", "summeval"):
        reference = shared_reference(dataset)["alt_test"]
        for name, expected in reference["models"].items():
            found = ska.alt_test(
                shared_ratings(dataset),
                model(dataset, name),
                epsilon=reference["epsilon"],
                scoring=reference["scoring"],
            )
            for field in ("winning_rate", "advantage_probability", "passed"):
                assert getattr(found, field) == close(expected[field])
            assert found.table.to_dict() == pytest.approx(
                expected["p_values"], rel=1e-9, abs=0
            )
            n_pvalues += len(found.table)
    assert n_pvalues == 78


@pytest.mark.parametrize("aspect", ["fluency", "consistency"])
def test_always_answering_five_passes(aspect):
    items = shared_items("summeval").query("aspect == @aspect").index
    ratings = shared_ratings("summeval").select(items=items)
    found = ska.alt_test(
        ratings, model("summeval", "gpt-4o"), epsilon=0.2, scoring="neg_rmse"
    )
    assert found.baseline_winning_rate >= 0.5
    assert "Always answering 5 passes" in repr(found)


def test_clusters_turn_a_pass_into_a_fail():
    data = shared_ratings("cebab_aspects"), model("cebab_aspects", "gpt-4o-mini")
    assert ska.alt_test(*data, epsilon=0.1).passed
    assert not ska.alt_test(
        *data, epsilon=0.1, groups=shared_items("cebab_aspects")["original"]
    ).passed


def test_gpt_4o_is_like_a_human_and_beats_its_sibling():
    humans = shared_ratings("cebab_aspects")
    options = {"groups": shared_items("cebab_aspects")["original"], "random_state": 0}
    row = ska.compare_to_annotators(
        humans, shared_ratings("cebab_aspects_models"), **options
    )["gpt-4o"]
    assert row["human_score"] == pytest.approx(0.74, abs=0.005)
    assert row["difference_ci_lower"] < 0 < row["difference_ci_upper"]
    pair = (model("cebab_aspects", name) for name in ("gpt-4o", "gpt-4o-mini"))
    gain = ska.bootstrap_difference("krippendorff", humans, *pair, **options)
    assert gain.ci_lower > 0
    assert gain.pvalue < 0.05


def test_annotators_against_their_own_repeats():
    log = pd.concat([shared_csv("convabuse"), shared_csv("convabuse_repeats")])
    log["repeat"] = log.groupby(["item", "rater"]).cumcount()
    repeats = ska.RaterMatrix.from_long(log, item=["item", "rater"], rater="repeat")
    rows = log.groupby(["item", "rater"])["rating"].agg(list).tolist()
    found = ska.bootstrap_ci("krippendorff", repeats, level="ordinal")
    assert found.score == close(naive.score("krippendorff", rows, level="ordinal"))
    assert found.n_items == 345


def test_rater_agreement_ranks_workers_like_their_accuracy():
    long = shared_csv("dogs").join(shared_items("dogs"), on="item")
    accuracy = (long["rating"] == long["truth"]).groupby(long["rater"]).mean()
    with undefined_allowed():
        table = ska.rater_agreement("krippendorff", shared_ratings("dogs"))
    busy = table.to_dataframe().query("n_items >= 20")
    assert len(busy) == 69
    assert stats.spearmanr(
        busy["score"], accuracy[busy["rater"]]
    ).statistic == pytest.approx(0.8, abs=0.05)


NOMINAL = ["percent_agreement", "cohen", "conger", "light", "scott", "fleiss", "ac1"]
NOMINAL += ["brennan_prediger", "krippendorff", "accuracy", "balanced_accuracy"]
NOMINAL += ["matthews", "precision", "recall", "f1"]
ORDERED = ["weighted_agreement", "ac2", "kendall", "icc", "concordance", "pearson"]
ORDERED += ["spearman", "kendall_tau", "mae", "rmse"]


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize("dataset", ["cebab_aspects", "summeval", "convabuse", "dogs"])
def test_the_report_and_a_scorer(dataset):
    ratings, level = shared_ratings(dataset), shared_reference(dataset)["level"]
    for row in ska.agreement_report(ratings, level=level).values():
        assert row.ci_lower < row.score < row.ci_upper
    # A tree that is shown the vote repeats it, so it agrees better than annotators do.
    vote = np.array(ratings.consensus())
    scores = cross_val_score(
        DecisionTreeClassifier(),
        pd.get_dummies(vote).set_axis(list(ratings.items)).rename(columns=str),
        vote,
        scoring=ska.annotator_scorer("krippendorff", level=level),
        params={"annotations": ratings},
        error_score="raise",
    )
    assert ska.krippendorff_alpha_score(ratings, level=level) < scores.mean() < 1


@pytest.mark.filterwarnings("ignore:.*annotators:UserWarning")
@pytest.mark.parametrize(
    ("dataset", "metrics"),
    [("cebab_aspects", NOMINAL), ("summeval", NOMINAL + ORDERED)],
)
def test_the_comparison_under_every_metric(dataset, metrics):
    table = ska.compare_to_annotators(
        shared_ratings(dataset),
        shared_ratings(f"{dataset}_models"),
        metric=metrics,
        average="macro",
        n_resamples=200,
    )
    assert len(table) == 6 * len(metrics)
    for row in table.values():
        assert row.ci_lower < row.score < row.ci_upper
        assert row.difference_ci_lower < row.difference < row.difference_ci_upper
        assert row.difference == close(row.score - row.human_score)
