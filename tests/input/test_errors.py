"""Bad input gets a message that names the argument and the remedy."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import sk_agreement as ska
from benchmarks.timing import peak_megabytes
from sk_agreement import cohen_kappa_score as cohen
from sk_agreement import fleiss_kappa_score as fleiss
from sk_agreement import krippendorff_alpha_score as alpha
from sk_agreement._data import codes, indexing
from tests import naive
from tests.support import as_long, close, one_warning, simulate

PAIRS = [[1, 1], [2, 2], [1, 2], [3, 3]]
ONE_HOT = np.eye(3, dtype=int)[[0, 1, 2, 1]]

ERRORS = [
    (lambda: cohen([1, 2], [1]), "y1 has 2 items but y2 has 1"),
    (lambda: cohen([], []), "y1 has no items"),
    (lambda: fleiss(np.empty((0, 3))), "y1 has no items"),
    (lambda: fleiss([1, 2, 3]), "y1 must be a table.*one column per rater"),
    (lambda: fleiss([[1], [2]]), "y1 has 1 rater"),
    (lambda: fleiss("ratings.csv"), "y1 must be a table"),
    (lambda: fleiss(np.zeros((2, 2, 2))), "y1 must be a table"),
    (lambda: fleiss([[1, 2], [1]]), "rows of unequal length.*None"),
    (lambda: fleiss({"a": [1, 2], "b": [1]}), "'a' has 2 items but 'b' has 1"),
    (lambda: fleiss([{"item": 1, "rating": 2}]), "from_long"),
    (lambda: fleiss(sparse.eye_array(3, format="csr")), "sparse matrix"),
    (lambda: fleiss([[1, np.inf], [1, 2]]), "inf.*not a rating"),
    (lambda: fleiss(np.array([[1, np.inf], [1, 2]])), "inf.*not a rating"),
    (lambda: fleiss([[{"a": 1}, 1]] * 2), "cannot be a label"),
    (lambda: fleiss(PAIRS, [1, 2]), "y2 has 2 values for 4 items"),
    (lambda: fleiss(np.transpose(PAIRS), [1, 2, 1, 3]), "transposed"),
    (lambda: cohen([[1, 2, 3], [2, 3, 2]]), "Conger's or Light's"),
    (lambda: cohen(PAIRS, weights="cubic"), "weights must be one of.*'cubic'"),
    (lambda: cohen(PAIRS, weights=[1, 2, 3, 4]), "sample_weight"),
    (lambda: cohen(PAIRS, weights=1 - np.eye(3)), "ones on the diagonal"),
    (lambda: cohen(PAIRS, weights=np.eye(2)), "2 x 2 matrix.*3 labels"),
    (lambda: cohen(["a", "b"], ["a", "b"], weights=np.eye(2)), "Pass labels"),
    (lambda: cohen(PAIRS, weights=lambda a, b: a - b), "distance function gave"),
    (lambda: cohen(PAIRS, weights="masi"), "compares sets"),
    (lambda: cohen(PAIRS, labels=[1, 3, 2], weights="linear"), "neither rise nor fall"),
    (lambda: cohen(PAIRS, labels=[1, 1, 2]), "labels must list.*each once"),
    (lambda: cohen(PAIRS, labels=3), "labels must list"),
    (lambda: cohen(PAIRS, labels=["1", "2"]), "numbers and text"),
    (lambda: cohen(PAIRS, replace_undefined_by="zero"), "replace_undefined_by"),
    (lambda: alpha(PAIRS, level="ordered"), "level must be one of"),
    (
        lambda: ska.intraclass_correlation_score(PAIRS, form="4,1"),
        "form must be one of",
    ),
    (
        lambda: ska.intraclass_correlation_score(PAIRS, [1] * 4, form="A,k"),
        "form='A,1'",
    ),
    (lambda: cohen(ONE_HOT, ONE_HOT), "indicator matrix.*argmax"),
    (lambda: cohen([0, 1, 2, 1], ONE_HOT * 0.7 + 0.1), "predicted probabilities"),
    (lambda: ska.bootstrap_ci("xyz", PAIRS), "metric must be.*'cohen'"),
    (lambda: ska.bootstrap_ci(len, PAIRS), "metric must be"),
    (lambda: ska.bootstrap_ci(PAIRS, PAIRS), "metric comes first"),
    (lambda: ska.bootstrap_ci("ac1", PAIRS, weights="linear"), "no option 'weights'"),
    (lambda: ska.bootstrap_ci("ac1", PAIRS, method="wald"), "method must be one of"),
    (lambda: ska.bootstrap_ci("ac1", PAIRS, confidence_level=95), "confidence_level"),
    (lambda: ska.bootstrap_ci("ac1", PAIRS, n_resamples=0), "n_resamples"),
    (lambda: ska.bootstrap_ci("ac1", PAIRS, random_state="a"), "random_state"),
    (lambda: ska.bootstrap_ci("ac1", PAIRS, groups=[1, 2]), "groups has 2 values"),
    (
        lambda: ska.bootstrap_ci("ac1", PAIRS, groups="doc"),
        "groups must hold one value",
    ),
    (
        lambda: ska.bootstrap_ci("ac1", PAIRS, groups=[1, 1, 2, None]),
        "groups has no value",
    ),
    (
        lambda: ska.bootstrap_ci("ac1", PAIRS, groups=[1] * 4),
        "at least two.*one cluster",
    ),
    (
        lambda: ska.bootstrap_ci("ac1", [[1, 2]], labels=[1, 2]),
        "at least two.*one item",
    ),
    (lambda: ska.analytic_ci("ac1", [[1, 2]], labels=[1, 2]), "at least two.*one item"),
    (lambda: ska.agreement_report(PAIRS, level="likert"), "level must be one of"),
    (lambda: ska.agreement_report(PAIRS, level=["nominal"]), "level must be one of"),
    (lambda: ska.agreement_report(PAIRS, metrics=[]), "at least one metric"),
    (lambda: ska.agreement_report(PAIRS, wieghts="linear"), "argument 'wieghts'"),
    (lambda: ska.agreement_scorers(["ac2", partial(ska.gwet_ac2_score)]), "twice"),
    (lambda: ska.agreement_scorer("cohen", weights="cubic"), "weights must be one of"),
    (lambda: ska.required_items("cohen", PAIRS, width=0), "width must be"),
]


@pytest.mark.parametrize(("call", "message"), ERRORS, ids=[m for _, m in ERRORS])
def test_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
@pytest.mark.parametrize("name", ["item", "doc_id", "Unnamed: 0", "anything"])
@pytest.mark.parametrize("ids", [list(range(100, 130)), [f"d{at}" for at in range(30)]])
def test_id_column_left_in_a_wide_table(frame, name, ids, rng):
    first, second = simulate(rng, 30, 2).T
    table = frame({name: ids, "a": first, "b": second})
    with pytest.raises(ValueError, match="looks like an item id"):
        alpha(table)
    # Measurements need not overlap, so there the values alone prove nothing.
    guessed = name == "anything" and ids[0] == 100
    told = (
        partial(pytest.warns, UserWarning)
        if guessed
        else partial(pytest.raises, ValueError)
    )
    with told(match="looks like an item id"):
        alpha(table, level="interval")


def test_distinct_ratings_are_not_mistaken_for_ids(rng):
    ranks = np.arange(1, 31)
    assert ska.kendall_w_score({"a": ranks, "b": ranks, "c": ranks[::-1]}) == close(
        1 / 9
    )


@pytest.mark.parametrize(
    "header", [["item", "rater", "rating"], ["q", "who", "said"], None]
)
def test_long_table_passed_as_wide(header, rng):
    long = as_long(simulate(rng, 30, 3))
    with pytest.raises(ValueError, match=r"long table.*from_long"):
        fleiss(long.set_axis(header, axis=1) if header else long.to_numpy())


@pytest.mark.parametrize("slip", ["NA", "-"])
def test_doubtful_text_is_kept_with_one_warning(slip):
    table = [["yes", "yes"], ["no", "no"], ["yes", slip]]
    with one_warning(UserWarning, repr(slip)):
        assert ska.percent_agreement_score(table) == close(2 / 3)
    with one_warning(UserWarning, repr(slip)):
        ska.agreement_report(table * 2, by=[0, 0, 0, 1, 1, 1], n_resamples=10)
    assert ska.percent_agreement_score(table, labels=["yes", "no", slip]) == close(
        2 / 3
    )


def test_warnings_point_at_the_caller():
    with pytest.warns(UserWarning, match="outside labels") as caught:
        ska.bootstrap_ci("cohen", PAIRS, labels=[1, 2])
    assert caught[0].filename == __file__


@pytest.mark.parametrize("option", ["radical", "circular", lambda a, b: abs(a - b)])
def test_too_many_labels_are_refused_before_any_large_allocation(option, rng):
    table = rng.random((15_000, 2))

    def job():
        with pytest.raises(
            ValueError, match=r"30,000 distinct labels.*limit of 20,000"
        ):
            cohen(table, weights=option)

    assert peak_megabytes(job) < 10


@pytest.mark.parametrize(
    "ids",
    [[*range(100, 129), None], [100, *range(100, 129)], np.arange(30) // 3 + 100],
    ids=["blank row", "one repeat", "clusters"],
)
def test_imperfect_id_columns(ids, rng):
    first, second = simulate(rng, 30, 2).T
    with pytest.raises(ValueError, match="looks like an item id"):
        alpha(pd.DataFrame({"a": first, "review_id": ids, "b": second}))


@pytest.mark.parametrize(
    "table",
    [
        {"patient": [55, 70, 32, 81, 64], "doctor": [50, 72, 35, 80, 60]},
        {"true_class_id": [1, 2, 3, 1, 2], "pred_class_id": [1, 2, 3, 3, 2]},
        {
            "human": [72, 17, 66, 43, 40, 55, 29, 77, 64, 46],
            "judge": [85, 70, 85, 75, 75, 80, 65, 85, 80, 75],
        },
        {"gold": list("abcdef"), "model": list("aabbcc")},
        {"model": [1, 2] * 9, "label": [1, 2, 2] * 6, "human": [1, 1, 2] * 6},
    ],
    ids=lambda table: next(iter(table)),
)
def test_raters_are_not_mistaken_for_ids(table):
    rows = list(map(list, zip(*table.values(), strict=True)))
    weights = None if "gold" in table else "quadratic"
    assert fleiss(table, weights=weights) == close(
        naive.score("fleiss", rows, weights=weights)
    )


def test_a_long_table_with_other_names_and_numbers_for_ids(rng):
    long = as_long(simulate(rng, 8, 4)).set_axis(["Wine", "Judge", "Scores"], axis=1)
    with pytest.raises(ValueError, match="long table"):
        fleiss(long)


def test_series_that_each_skip_an_item():
    first, second = (
        pd.Series([0, 1, 0, 1], [1, 2, 3, 4]),
        pd.Series([1, 0, 1, 0], [2, 3, 4, 5]),
    )
    with pytest.raises(ValueError, match="index"):
        cohen(first, second)
    assert cohen(first, second.reset_index(drop=True)) == -1


def test_sizes_are_checked_where_memory_is_taken():
    repeats = ska.RaterMatrix([[0], [1]], frequency=[10**10, 10**9])
    with pytest.raises(ValueError, match="limit"):
        ska.bootstrap_ci(lambda y, p: np.mean(y == p), repeats, [0, 1])
    proba = np.eye(50, 20_000)
    assert ska.soft_label_score(
        np.arange(50), proba, labels=range(20_000)
    ) == pytest.approx(1)


@pytest.mark.parametrize(
    ("cell", "hint"), [("2,5", "decimal=','"), ("#DIV/0!", "no numbers: '#DIV/0!'")]
)
def test_measurements_that_were_read_as_text_name_the_cause(cell, hint):
    with pytest.raises(ValueError, match=hint):
        ska.intraclass_correlation_score(["1", "3", "4", cell], ["1", "3", "4", "4"])


def test_a_huge_table_is_counted_or_refused(rng, monkeypatch):
    table = rng.integers(3, size=(40, 50))
    expected = ska.fleiss_kappa_score(table.tolist())
    monkeypatch.setattr(indexing, "RATING_LIMIT", 1999)
    monkeypatch.setattr(codes, "CACHE_BLOCK", 100)
    assert ska.fleiss_kappa_score(table) == pytest.approx(expected)
    for function in (ska.conger_kappa_score, ska.intraclass_correlation_score):
        with pytest.raises(ValueError, match=r"2,000 cells.*limit of 1,999.*Fleiss"):
            function(table)
