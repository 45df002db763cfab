"""Two tables of ratings, as before and after a guideline."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import sk_agreement as ska
from tests.support import (
    close,
    each_metric,
    limits,
    needs_shared,
    shared_csv,
    shared_items,
    simulate,
)


@each_metric()
@pytest.mark.parametrize("paired", [True, False])
def test_the_difference_of_two_scores(case, paired, rng):
    a, b = case.table(rng, 40), case.table(rng, 40 if paired else 55)
    found = ska.compare_agreement(
        case.name, a, b, paired=paired, n_resamples=200, random_state=0, **case.options
    )
    assert found.score == close(case(a) - case(b))
    assert found.ci_lower < found.score < found.ci_upper


def test_both_are_put_on_one_scale(rng):
    a, b = simulate(rng, 50, 2, n_labels=3), simulate(rng, 50, 2)
    each = [ska.brennan_prediger_score(t, labels=range(1, 6)) for t in (a, b)]
    assert ska.compare_agreement("brennan_prediger", a, b, paired=False).score == close(
        each[0] - each[1]
    )


def test_unpaired_variances_add_and_paired_ones_cancel(rng):
    a = simulate(rng, 400, 3)
    b = a.copy()
    b[:8] = simulate(rng, 8, 3)
    alone = [ska.analytic_ci("fleiss", t).standard_error for t in (a, b)]
    apart, together = (
        ska.compare_agreement(
            "fleiss", a, b, paired=paired, random_state=0
        ).standard_error
        for paired in (False, True)
    )
    assert apart == pytest.approx(np.hypot(*alone), rel=0.08)
    assert together < apart / 3
    groups = np.arange(400).repeat(4)
    copies = ska.compare_agreement(
        "fleiss",
        a.repeat(4, 0),
        b.repeat(4, 0),
        paired=False,
        groups=(groups, groups),
        random_state=0,
    )
    assert copies.standard_error == pytest.approx(apart, rel=0.1)


@pytest.mark.parametrize("paired", [True, False])
def test_it_holds_its_size(paired, rng):
    rejected = []
    for _ in range(300):
        both = simulate(rng, 60, 6, n_labels=3)
        other = both[:, 3:] if paired else simulate(rng, 35, 2, n_labels=3)
        found = ska.compare_agreement(
            "krippendorff",
            both[:, :3],
            other,
            paired=paired,
            n_resamples=400,
            random_state=rng,
        )
        rejected.append(found.pvalue <= 0.05)
    assert 0.01 <= np.mean(rejected) <= 0.07


def test_paired_tables_hold_the_same_items(rng):
    a, b = simulate(rng, 40, 2), simulate(rng, 40, 2)
    with pytest.raises(ValueError, match="paired=False"):
        ska.compare_agreement("cohen", a, b[:30], paired=True)
    ids = np.array([f"i{at}" for at in range(40)])
    first, second = (
        ska.RaterMatrix(a, items=ids),
        ska.RaterMatrix(b[::-1], items=ids[::-1]),
    )
    assert limits(
        ska.compare_agreement("cohen", first, second, paired=True, random_state=0)
    ) == close(
        limits(ska.compare_agreement("cohen", a, b, paired=True, random_state=0))
    )
    with pytest.raises(ValueError, match="paired=False"):
        ska.compare_agreement(
            "cohen", first, ska.RaterMatrix(b, items=np.char.add(ids, "x")), paired=True
        )
    with pytest.raises(ValueError, match="index"):
        ska.compare_agreement(
            "cohen", pd.DataFrame(a, ids), pd.DataFrame(b, ids[::-1]), paired=True
        )


@needs_shared
def test_summeval_against_multiagree():
    wide = (
        shared_csv("summeval")
        .pivot(index="item", columns="rater", values="rating")
        .iloc[:, :2]
    )
    items = shared_items("summeval").sort_values(["document", "system"])
    a, b = (
        wide.loc[items.index[items["aspect"] == x]].to_numpy()
        for x in ("coherence", "relevance")
    )
    groups = items["document"][items["aspect"] == "coherence"].to_numpy()
    found = ska.compare_agreement(
        "cohen", a, b, paired=True, groups=groups, random_state=0
    )
    assert cohen_kappa_score(*a.T) == close(0.220551, 1e-6)
    assert found.score == close(0.220551 - 0.182488, 2e-6)
    assert limits(found)[1:] == close((-0.0075, 0.0837), 0.006)


def test_unpaired_limits_take_the_second_tables_opposite_margin(rng):
    # Perfect agreement can only be worse than seen, which only raises a minus b.
    a, b = simulate(rng, 2000, 2), [[1, 1]] * 20 + [[2, 2]] * 4
    how = {"n_resamples": 20_000, "random_state": 0, "labels": range(1, 6)}
    first, second = (ska.bootstrap_ci("cohen", table, **how) for table in (a, b))
    found = ska.compare_agreement("cohen", a, b, paired=False, **how)
    above = np.hypot(first.ci_upper - first.score, second.score - second.ci_lower)
    assert found.ci_upper - found.score == pytest.approx(above, rel=0.1)
    assert found.score - found.ci_lower == pytest.approx(
        first.score - first.ci_lower, rel=0.1
    )
