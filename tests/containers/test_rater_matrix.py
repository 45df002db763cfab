import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sk_agreement as ska
from benchmarks.timing import peak_megabytes
from sk_agreement import RaterMatrix
from tests import naive
from tests.support import as_lists, as_long, close, one_warning, simulate

LONG = {
    "item": ["q", "q", "p", "p", "z", "p"],
    "rater": ["B", "A", "A", "C", "A", "B"],
    "rating": ["no", "no", "yes", "no", None, "yes"],
}
WIDE = [["no", "no", None], ["yes", "yes", "no"], [None, None, None]]


@pytest.fixture
def matrix():
    return RaterMatrix.from_long(LONG)


@pytest.mark.parametrize(
    "make",
    [
        dict,
        pd.DataFrame,
        pl.DataFrame,
        pa.table,
        lambda d: pd.DataFrame(d).to_dict("records"),
    ],
)
def test_from_long_keeps_first_appearance_and_empty_rows(make):
    matrix = RaterMatrix.from_long(make(LONG))
    assert (matrix.items, matrix.raters) == (("q", "p", "z"), ("B", "A", "C"))
    assert (matrix.shape, len(matrix), matrix.labels) == ((3, 3), 3, ("no", "yes"))
    assert matrix.to_numpy().tolist() == WIDE
    assert (
        repr(matrix)
        == "RaterMatrix(3 items, 3 raters, 5 ratings, labels=['no', 'yes'])"
    )


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_raters_and_items_of_several_columns(frame):
    data = {
        "doc": [1, 1, 1, 2],
        "part": list("aaba"),
        "model": list("mmmn"),
        "run": [1, 2, 1, 1],
        "y": [5, 4, 3, 2],
    }
    matrix = RaterMatrix.from_long(
        frame(data), item=["doc", "part"], rater=["model", "run"], rating="y"
    )
    assert matrix.items == ((1, "a"), (1, "b"), (2, "a"))
    assert matrix.raters == (("m", 1), ("m", 2), ("n", 1))
    chosen = matrix.select(raters=[("m", 2), ("m", 1)], items=[(1, "a")])
    assert chosen.to_numpy().tolist() == [[4, 5]]


def test_select_reorders_and_keeps_the_scale(matrix):
    chosen = matrix.select(raters=["A", "B"], items=["z", "q"])
    assert chosen.to_numpy().tolist() == [[None, None], ["no", "no"]]
    assert chosen.labels == ("no", "yes")
    assert ska.gwet_ac1_score(chosen) == 1
    with pytest.raises(ValueError, match="raters holds 'D'"):
        matrix.select(raters=["D"])


@pytest.mark.parametrize(
    "key", [[1, 0], (np.array([1, 0]), Ellipsis), slice(1, None, -1)]
)
def test_row_indexing(matrix, key):
    assert matrix[key].items == ("p", "q")
    assert matrix[key].to_numpy().tolist() == WIDE[1::-1]


def test_consensus():
    matrix = RaterMatrix([[1, 2, 2, 9], [5, 1, None, None], [None] * 4])
    assert matrix.consensus(ties="first").tolist() == close([2, 1, np.nan])
    assert matrix.consensus("median", ties="first").tolist() == close([2, 1, np.nan])
    assert matrix.consensus("mean").tolist() == close([3.5, 3, np.nan])
    tied = RaterMatrix(
        [["lo", "hi", None], ["lo", "mid", "hi"]], labels=["lo", "mid", "hi"]
    )
    assert tied.consensus(ties="first").tolist() == ["lo", "lo"]
    assert tied.consensus("median", ties="first").tolist() == ["lo", "mid"]


def test_it_is_immutable():
    data = np.array([[0, 0], [1, 1]])
    matrix = RaterMatrix(data)
    data[0, 0] = 1
    matrix.to_numpy()[1, 1] = 0
    assert matrix.to_numpy().tolist() == [[0, 0], [1, 1]]
    with pytest.raises(AttributeError):
        matrix.labels = (1,)


def test_dataframes_and_pickles_round_trip(matrix):
    for copy in (
        RaterMatrix(matrix.to_dataframe()),
        pickle.loads(pickle.dumps(matrix)),
    ):
        assert (copy.items, copy.raters) == (matrix.items, matrix.raters)
        assert copy.to_numpy().tolist() == WIDE
    assert matrix.to_dataframe("polars").row(1) == ("p", "yes", "yes", "no")


def test_a_crowd_stays_sparse(rng):
    n_items = 20_000
    long = {
        "item": np.arange(n_items).repeat(3),
        "rater": (
            rng.integers(20_000, size=(n_items, 1)) + np.array([0, 7, 99])
        ).ravel(),
        "rating": simulate(rng, n_items, 3).ravel(),
    }

    def job():
        matrix = RaterMatrix.from_long(long)
        ska.agreement_report(matrix[np.arange(0, n_items, 2)], n_resamples=100)
        with one_warning(UserWarning, "share fewer than 10"):
            ska.light_kappa_score(matrix)

    assert peak_megabytes(job) < 60  # Dense, it would take 3,000 MB.


def test_anything_per_item_aligns_by_id(rng):
    table, ids = simulate(rng, 12, 4), [f"i{at}" for at in range(12)]
    matrix = RaterMatrix(table[:, :3], items=ids)
    given = {
        "y2": table[:, 3],
        "groups": np.arange(12) // 2,
        "sample_weight": rng.random(12),
        "by": np.arange(12) // 6,
    }

    def report(convert):
        arguments = {name: convert(values) for name, values in given.items()}
        return ska.agreement_report(matrix, method="analytic", **arguments)

    expected = report(list)
    assert report(lambda values: pd.Series(values, ids)[::-1]) == expected
    assert (
        report(lambda values: dict(sorted(zip(ids, values, strict=True)))) == expected
    )
    with pytest.raises(ValueError, match="default index"):
        report(pd.Series)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.rename(columns={"rater": "who"}), "no column 'rater'.*'who'"),
        (lambda d: d.assign(item=[None, *d["item"][1:]]), "no item.*row 0"),
        (lambda d: d.to_numpy(), "must be a dataframe"),
        (lambda d: d[:0], "no items"),
    ],
)
def test_bad_long_tables(change, message, rng):
    with pytest.raises(ValueError, match=message):
        RaterMatrix.from_long(change(as_long(simulate(rng, 5, 2))))


def test_lookalike_rater_ids_warn():
    with one_warning(UserWarning, "rater ids 'A', 'a '"):
        RaterMatrix.from_long({"item": [1, 2], "rater": ["A", "a "], "rating": [1, 1]})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: RaterMatrix([[1, 2]], frequency=[0.5]), "whole counts.*sample_weight"),
        (lambda: RaterMatrix([[1, 2]] * 2).select(items=[True, False]), "mask"),
        (
            lambda: RaterMatrix([[9, 9], [1, 2]], labels=[1, 2], frequency=[0, 1]),
            "holds 9",
        ),
        (
            lambda: RaterMatrix.from_confusion_matrix(
                pd.DataFrame(np.eye(2), ["true a", "true b"], ["a", "b"])
            ),
            "share no label",
        ),
        (lambda: RaterMatrix([[1, 2]], raters=["A"]), "raters has 1 ids for 2"),
        (lambda: RaterMatrix([[1, 2]] * 2, items=[7, 7]), "items repeats 7"),
        (lambda: RaterMatrix.from_counts([[1, -1]]), "not negative"),
        (lambda: RaterMatrix.from_counts([[1, 1]], labels=["abc"]), "2 columns"),
        (lambda: RaterMatrix.from_confusion_matrix([[1, 2, 3]]), "must be square"),
        (
            lambda: RaterMatrix.from_confusion_matrix(
                pd.crosstab(np.array([1, 2]), np.array([1, 2]), margins=True)
            ),
            "margins",
        ),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_long_table_is_copied():
    data = {
        "item": np.arange(6) // 2,
        "rater": np.arange(6),
        "rating": np.arange(6) // 2,
    }
    matrix = RaterMatrix.from_long(data)
    data["rating"][0] = data["item"][0] = 1
    assert ska.fleiss_kappa_score(matrix) == 1


def test_leftover_row_numbers_are_not_ids(rng):
    table = simulate(rng, 12, 3)
    matrix, labels = (
        RaterMatrix(table[:, :2], items=range(1, 13)),
        pd.Series(table[:, 2]),
    )
    for leftover in (labels[::-1], labels.set_axis(range(1, 25, 2))):
        with pytest.raises(ValueError, match="row numbers"):
            ska.cohen_kappa_score(matrix, leftover)
    keyed = labels.set_axis(range(1, 13)).rename_axis("item")[::-1]
    assert ska.cohen_kappa_score(matrix, keyed) == close(
        ska.cohen_kappa_score(table[:, :2], table[:, 2])
    )


@pytest.mark.parametrize("method", ["majority", "median"])
def test_ties_favour_no_label(method):
    matrix = RaterMatrix([[1, 2]] * 400 + [[1, 1]], labels=[1, 2])
    votes = matrix.consensus(method)
    assert 0.4 < np.mean(votes == 1) < 0.6
    assert np.array_equal(votes, matrix.consensus(method))
    assert not np.array_equal(votes, matrix.consensus(method, random_state=1))
    assert matrix.consensus(method, ties="missing").tolist() == close(
        [np.nan] * 400 + [1]
    )


def test_a_long_table_without_raters(rng):
    table = simulate(rng, 30, 4, 0.2)
    counts = RaterMatrix.from_long(as_long(table).drop(columns="rater"), rater=None)
    assert counts.raters is None
    assert ska.fleiss_kappa_score(counts) == close(
        naive.score("fleiss", as_lists(table))
    )


def test_a_consensus_takes_its_ids_to_another_process():
    gold = pd.Series([0, 0, 1, 1], list("abcd"))
    votes = RaterMatrix(np.c_[gold, gold], items=gold.index).consensus()
    assert ska.cohen_kappa_score(gold[::-1], pickle.loads(pickle.dumps(votes))) == 1
