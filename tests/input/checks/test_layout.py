"""Tables that are not ratings, and valid ones that must pass in silence."""

import io
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import sk_agreement as ska
from sk_agreement import RaterMatrix
from sk_agreement import cohen_kappa_score as cohen
from sk_agreement import intraclass_correlation_score as icc
from sk_agreement import krippendorff_alpha_score as alpha
from tests import naive
from tests.input.ways_in import (
    each_prediction_task,
    each_way,
    in_words,
    sheet,
)
from tests.support import close, one_warning

EXTRA_COLUMNS = {
    "two texts": {
        "title": [f"t{at}" for at in range(60)],
        "source": [f"t{59 - at}" for at in range(60)],
    },
    "a split": {"split": ["train", "test"] * 30},
    "notes": {"notes": ["ask", "odd"] + [None] * 58},
}


@each_way()
@pytest.mark.parametrize("extra", EXTRA_COLUMNS.values(), ids=list(EXTRA_COLUMNS))
def test_a_column_that_shares_no_label(run, extra, rng):
    with pytest.raises(ValueError, match=f"{next(iter(extra))}.*shares no label"):
        run(in_words(sheet(rng)).assign(**extra))


@each_way()
def test_a_constant_column_only_warns(run, rng):
    table = sheet(rng)
    with one_warning(UserWarning, "'batch'.*shares no label"):
        found = run(in_words(table).assign(batch="b1"))
    with one_warning(UserWarning, "'batch'"):
        assert found == close(run(table.assign(batch=7)))


@each_prediction_task
def test_a_prediction_that_shares_no_label(run, rng):
    panel = in_words(sheet(rng))
    for labels in (None, ["low", "mid", "high"]):
        with pytest.raises(ValueError, match=r"'FAIL'.*shares no label"):
            run(panel, ["PASS", "FAIL"] * 30, labels=labels)


def test_a_constant_prediction_that_shares_no_label(rng):
    with one_warning(UserWarning, "shares no label"):
        assert alpha(in_words(sheet(rng)), ["PASS"] * 60) < 0


def test_only_the_whole_input_is_judged():
    rows = [["a", "b"], ["c", "d"], ["b", "b"], ["a", "a"]]
    report = ska.agreement_report(rows, by=[0, 0, 1, 1], metrics=["cohen"], method=None)
    assert report.to_dict() == {(0, "cohen"): 0, (1, "cohen"): 1}
    stream = ska.OnlineAgreement()
    stream.update_many(rows[:2])
    stream.update_many(rows[2:])
    assert cohen(stream) == close(naive.score("cohen", rows))
    assert cohen(RaterMatrix(rows)[:2]) == 0


def test_raters_who_need_not_share_labels():
    teams = [
        ["a", "a", None, None],
        ["b", "a", None, None],
        [None, None, "x", "x"],
        [None, None, "y", "y"],
    ]
    assert alpha(teams) == close(naive.score("krippendorff", teams))
    sets = [[{"a", "b"}, {"a"}], [{"c", "d"}, {"c"}]]
    assert ska.percent_agreement_score(sets, weights="jaccard") == 0.5
    transcripts = RaterMatrix([["cat", "cats"], ["a long one", "a long tone"]])
    assert alpha(transcripts, level=lambda a, b: abs(len(a) - len(b))) == close(
        1 - 3 * 4 / (2 * 30)
    )


FIXED_SUMS = {
    "one-hot": lambda t: np.eye(3)[t.Ann.astype(int) - 1],
    "probabilities": lambda t: t.div(t.sum(axis=1), axis=0).round(2).to_numpy(),
    "from_counts": lambda t: (t.to_numpy()[:, :, None] == [1, 2, 3]).sum(axis=1),
}


@each_way("long")
@pytest.mark.parametrize("cause", FIXED_SUMS)
def test_rows_with_a_fixed_sum(run, cause, rng):
    table = pd.DataFrame(FIXED_SUMS[cause](sheet(rng)), columns=list("abc"))
    with pytest.raises(ValueError, match=cause):
        run(table, level="interval")


def test_many_probabilities_do_not_pass_as_measurements(rng):
    with pytest.raises(ValueError, match="probabilities"):
        icc(rng.dirichlet([1, 1, 1], 500))


def test_two_raters_who_always_disagree():
    table = [[0, 1], [1, 0]] * 6
    with one_warning(UserWarning, "always disagree"):
        assert cohen(table) == -1
    assert cohen(table, labels=[0, 1]) == cohen(*np.transpose(table)) == -1


@pytest.mark.parametrize("words", [False, True])
@pytest.mark.parametrize("margins", [False, True])
def test_a_cross_tabulation_is_not_ratings(words, margins, rng):
    table = in_words(sheet(rng)) if words else sheet(rng).astype(int)
    with pytest.raises(ValueError, match="from_confusion_matrix"):
        alpha(pd.crosstab(table.Ann, table.Bo, margins=margins))


def test_a_bare_confusion_matrix():
    with pytest.raises(ValueError, match="from_confusion_matrix"):
        cohen([[40, 9], [6, 45]])


def test_totals_among_counts(rng):
    votes = FIXED_SUMS["from_counts"](sheet(rng, gaps=0.2))
    for wrong in (
        np.c_[votes.sum(axis=1), votes],
        np.vstack([votes, votes.sum(axis=0)]),
    ):
        with pytest.raises(ValueError, match="total of the others"):
            RaterMatrix.from_counts(wrong)
    assert len(RaterMatrix.from_counts([[2, 1, 1], [4, 1, 3]])) == 2


@pytest.mark.parametrize("summary", ["sum", "mean"])
@pytest.mark.parametrize("n_items", [30, 300])
def test_a_column_that_sums_up_the_others(summary, n_items, rng):
    table = pd.DataFrame(
        rng.normal(50, 9, (n_items, 1)) + rng.normal(0, 3, (n_items, 3))
    )
    with one_warning(UserWarning, "'overall'.*total or the mean"):
        icc(table.assign(overall=table.agg(summary, axis=1)))


@pytest.mark.parametrize(
    "ids",
    [np.arange(1, 81), np.arange(80) * 7 + 1000],
    ids=["row numbers", "record numbers"],
)
def test_unnamed_ids_beside_measurements_warn(ids, rng):
    table = pd.DataFrame(
        (rng.normal(50, 9, (80, 1)) + rng.normal(0, 3, (80, 2))).round()
    )
    with one_warning(UserWarning, "'patient'.*item id"):
        icc(table.assign(patient=ids))


@pytest.mark.parametrize(
    "cells",
    [np.eye(3, dtype=int), np.eye(2, dtype=int), np.array([[0.2, 0.8], [0.6, 0.4]])],
)
def test_vectors_in_cells_are_not_sets(cells):
    column = pd.Series(list(cells) * 3)
    with pytest.raises(ValueError, match=r"one-hot|probabilities"):
        ska.percent_agreement_score(column, column)


NAMES = [
    "patient",
    "clinician",
    "subject",
    "model",
    "label",
    "human",
    "gold",
    "case",
    "score",
    "rater 1",
    "total",
]


def valid_table(rng):
    """A table, and a metric with options that suit it."""
    n_items, n_raters = int(rng.choice([10, 12, 20, 50, 200])), rng.integers(2, 6)
    latent = rng.normal(size=(n_items, 1)) + rng.normal(
        0, rng.uniform(0.2, 1.2), (n_items, n_raters)
    )
    latent += rng.normal(0, 0.3, n_raters)
    kind, options = rng.choice(["likert", "text", "ranks", "measured"]), {}
    if kind == "ranks":
        table, metric = stats.rankdata(latent, axis=0), "kendall"
        table = table[np.argsort(table[:, 0])]
    elif kind == "measured":
        table, metric = (
            (rng.choice([20, 70, 500]) + latent * rng.choice([4, 15])).round(),
            "icc",
        )
    else:
        table = np.digitize(latent, np.linspace(-1.3, 1.3, rng.integers(2, 7))) + 1.0
        table[rng.random(table.shape) < rng.choice([0, 0.1])] = np.nan
        metric = rng.choice(["krippendorff", "conger", "light"])
        options = (
            {"weights": "linear"}
            if kind == "likert" and metric != "krippendorff"
            else {}
        )
    frame = pd.DataFrame(table, columns=rng.choice(NAMES, n_raters, replace=False))
    words = ("none", "mild", "some", "bad", "worse", "dire", "fatal")
    return in_words(frame, words) if kind == "text" else frame, str(metric), options


def test_valid_tables_are_never_refused_and_rarely_warn(rng):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2500):
            table, metric, options = valid_table(rng)
            ska.agreement_report(table, metrics=[metric], method=None, **options)
    assert len(caught) < 2500 / 300, [str(each.message) for each in caught]


def test_a_header_that_was_read_as_a_row(rng):
    text = "A title,,\n" + in_words(sheet(rng)).to_csv(index=False)
    with one_warning(UserWarning, "'Ann', 'Bo', 'Cy'.*header"):
        alpha(pd.read_csv(io.StringIO(text)))


def test_a_spreadsheets_note_above_the_header():
    saved = "sep=,\nA,B,C\n" + "x,x,y\ny,y,y\nx,x,x\n" * 4
    with pytest.raises(ValueError, match="skiprows=1"):
        alpha(pd.read_csv(io.StringIO(saved)))


@pytest.mark.parametrize(
    "make", [pd.DataFrame, pl.LazyFrame, lambda d: pd.DataFrame(d).to_dict("records")]
)
def test_a_long_tables_header_in_any_spelling(make):
    long = {
        "ITEM": [0, 0, 1, 1, 2, 2],
        " rater": list("ABABAB"),
        "Rating ": [2, 2, 1, 2, 1, 1],
    }
    assert cohen(RaterMatrix.from_long(make(long))) == close(0.4)
