"""One policy for predictions beside a panel."""

import numpy as np
import pytest
from scipy import stats

import sk_agreement as ska
from sk_agreement import krippendorff_alpha_score as alpha
from tests import naive
from tests.input.ways_in import (
    each_prediction_task,
    sheet,
)
from tests.support import as_lists, close


@each_prediction_task
@pytest.mark.parametrize(
    ("skip", "options"), [(np.nan, {}), (7, {"labels": [1, 2, 3]})]
)
def test_a_missing_prediction_raises(run, skip, options, rng):
    table = sheet(rng)
    with pytest.raises(ValueError, match=r"is missing.*1 item: 0"):
        run(table[["Ann", "Bo"]], [skip, *table.Cy[1:]], **options)


def test_the_remedies_for_a_missing_prediction(rng):
    table = sheet(rng).to_numpy()
    panel, skipping = table[:, :2], np.append(np.nan, table[1:, 2])
    expected = close(
        naive.panel_score("krippendorff", as_lists(panel[1:]), skipping[1:], [1, 2, 3])
    )
    with pytest.raises(ValueError, match=r"y1\[answered\], y2\[answered\]"):
        alpha(panel, skipping)
    assert (
        ska.bootstrap_ci("krippendorff", panel, skipping, missing="drop").score
        == expected
    )
    assert (
        ska.agreement_report(panel, skipping, missing="drop")["krippendorff"].score
        == expected
    )


@each_prediction_task
def test_fractions_would_be_ranks_of_their_own(run, rng):
    table = sheet(rng)
    with pytest.raises(ValueError, match="round"):
        run(table[["Ann", "Bo"]], table.Cy - 0.01, level="ordinal")
    assert run(table[["Ann", "Bo"]], table.Cy - 0.01, level="interval") > 0


@pytest.mark.parametrize("metric", ["ac1", "ac2", "brennan_prediger"])
def test_a_prediction_cannot_stretch_a_scale_that_matters(metric, rng):
    table = sheet(rng)
    panel, stray = table[["Ann", "Bo"]], [4, *table.Cy[1:]]
    for call in (
        lambda: ska.analytic_ci(metric, panel, stray),
        lambda: ska.bootstrap_difference(metric, table.Ann, table.Cy, stray),
        lambda: ska.agreement_report(panel, stray, metrics=[metric]),
    ):
        with pytest.raises(ValueError, match=r"off the scale \(4"):
            call()


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_no_model_changes_anothers_row(level, rng):
    table = sheet(rng)
    panel, good, odd = table[["Ann", "Bo"]], table.Cy, [6, *table.Cy[1:]]

    def row(**models):
        return ska.compare_to_annotators(panel, models, level=level, random_state=0)[
            "good"
        ]

    assert row(odd=odd, good=good) == row(good=good)


@pytest.mark.parametrize(
    "metric", ["accuracy", "matthews", "pearson", lambda y, p: np.mean(y == p)]
)
def test_a_prediction_may_not_skip_items_but_a_rater_may(metric):
    truth, skipping = [0, 1, 1, 0] * 6, [0, 1, None, 1] * 6
    with pytest.raises(ValueError, match="missing="):
        ska.bootstrap_ci(metric, truth, skipping)
    assert ska.bootstrap_ci("cohen", truth, skipping).n_items == 18
    with pytest.raises(ValueError, match="missing"):
        ska.bootstrap_ci("cohen", truth, skipping, missing="raise")


GRADES = np.array([[1, 2], [2, 2], [3, 4], [4, 3], [5, 5], [2, 1], [4, 5], [3, 3]] * 3)
WORDS = np.array(["bad", "poor", "fair", "good", "great"])


@pytest.mark.parametrize(
    ("metric", "plain"), [("spearman", stats.spearmanr), ("pearson", stats.pearsonr)]
)
@pytest.mark.parametrize("in_words", [False, True])
@pytest.mark.parametrize("as_option", [False, True])
def test_a_correlation_takes_any_prediction(metric, plain, in_words, as_option):
    share = np.round(GRADES.mean(1) / 6 + np.linspace(-0.1, 0.1, 24), 3)
    numbers = {
        "share": share,
        "percent": np.rint(100 * share),
        "grade": GRADES[::-1, 0],
    }
    humans, models, options = GRADES, dict(numbers), {"labels": [1, 2, 3, 4, 5]}
    if in_words:
        humans, options = WORDS[GRADES - 1], {"labels": WORDS}
        models["grade"] = WORDS[numbers["grade"] - 1]
    if not as_option:
        humans, options = ska.RaterMatrix(humans, **options), {}
    table = ska.compare_to_annotators(humans, models, metric=metric, **options)
    for name, own in numbers.items():
        right = np.mean([plain(column, own).statistic for column in GRADES.T])
        assert table[name].score == close(right)


@pytest.mark.parametrize("refusal", [-1, "refused", None])
def test_a_refusal_is_no_score_of_a_correlation(refusal):
    truth, judge = GRADES[:, 0], [*GRADES[:-2, 1].tolist(), refusal, refusal]
    board = ska.compare_models(
        ska.RaterMatrix(truth[:, None], labels=[1, 2, 3, 4, 5]),
        {"judge": judge, "regressor": truth / 7},
        metric="pearson",
        missing="drop",
    )
    assert board["judge"].score == close(stats.pearsonr(*GRADES[:-2].T).statistic)


@pytest.mark.parametrize("missing", ["drop", "worst"])
def test_a_longer_scale_is_no_refusal(missing):
    truth, judge = GRADES[:, 0], GRADES.sum(axis=1)
    found = ska.analytic_ci(
        "spearman", truth, judge, labels=range(1, 6), missing=missing
    )
    assert found.score == close(stats.spearmanr(truth, judge).statistic)


def test_a_loss_takes_no_numbers_for_words():
    with pytest.raises(ValueError, match="shares no label"):
        ska.analytic_ci("mae", WORDS[GRADES[:, 0] - 1], GRADES[:, 0] - 1, labels=WORDS)
