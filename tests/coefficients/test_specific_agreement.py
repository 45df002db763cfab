"""Specific agreement, multi-label ratings and spans."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier

import sk_agreement as ska
from tests.laws.test_2_containers import NUMBER_TABLES, TEXT_TABLES
from tests.support import close, simulate


def as_sets(matrix):
    return [set(np.flatnonzero(row).tolist()) for row in matrix]


@pytest.fixture
def tags(rng):
    truth = (rng.random((80, 4)) < 0.3).astype(int)
    return truth, truth ^ (rng.random((80, 4)) < 0.15)


def test_two_raters_give_f1(rng):
    x, y = simulate(rng, 80, 2).T
    weights = rng.random(80)
    expected = f1_score(x, y, average=None, sample_weight=weights)
    assert [
        ska.specific_agreement_score(x, y, pos_label=k, sample_weight=weights)
        for k in range(1, 6)
    ] == close(expected)


def test_a_panel_with_gaps(rng):
    table = simulate(rng, 60, 5, gaps=0.4, n_labels=4)
    given, sizes = (table == 2).sum(axis=1), (table == table).sum(axis=1)
    expected = given @ (given - 1) / (given @ (sizes - 1))
    for make in NUMBER_TABLES.values():
        assert ska.specific_agreement_score(make(table), pos_label=2) == close(expected)
    for make in TEXT_TABLES.values():
        assert ska.specific_agreement_score(make(table), pos_label="fair") == close(
            expected
        )


@pytest.mark.parametrize(
    "container",
    [
        np.array,
        np.ndarray.tolist,
        sparse.csr_matrix,
        pd.DataFrame,
        lambda x: x.astype(bool),
        as_sets,
    ],
)
def test_indicator_matrices_are_sets(container, tags):
    given = [container(each) for each in tags]
    assert ska.specific_agreement_score(*given) == close(
        f1_score(*tags, average="micro")
    )
    for level in ("jaccard", "masi"):
        expected = ska.krippendorff_alpha_score(*map(as_sets, tags), level=level)
        assert ska.krippendorff_alpha_score(*given, level=level) == close(expected)


def test_named_tags_are_matched_by_name(tags):
    truth, guess = (pd.DataFrame(each, columns=list("abcd")) for each in tags)
    expected = close(f1_score(*tags, average="micro"))
    assert ska.specific_agreement_score(truth, guess[list("dcba")]) == expected
    assert ska.specific_agreement_score(truth, tags[1]) == expected


def test_indicator_matrices_have_one_shape(tags):
    with pytest.raises(ValueError, match="4 columns"):
        ska.specific_agreement_score(tags[0], tags[1][:, :3])
    with pytest.raises(ValueError, match="'jaccard' or 'masi'"):
        ska.cohen_kappa_score(*tags)


def test_scorers_and_comparisons_take_indicator_matrices(tags):
    truth, X = tags
    model = KNeighborsClassifier().fit(X, truth)
    guess = model.predict(X)
    expected = close(f1_score(truth, guess, average="micro"))
    for y in (truth, pd.DataFrame(truth, columns=list("abcd"))):
        assert ska.agreement_scorer("specific_agreement")(model, X, y) == expected
    masi = ska.krippendorff_alpha_score(as_sets(truth), as_sets(guess), level="masi")
    assert ska.agreement_scorer("krippendorff", level="masi")(model, X, truth) == close(
        masi
    )
    assert (
        ska.compare_models(truth, {"knn": guess, "x": X}, metric="specific_agreement")[
            "knn"
        ]["score"]
        == expected
    )


SPANS = [
    ("d1", "A", 0, 4, "PER"), ("d1", "A", 9, 12, "LOC"),
    ("d1", "B", 0, 4, "PER"), ("d1", "B", 9, 13, "LOC"),
    ("d2", "A", 0, 4, "PER"),
    ("d3", "A", 2, 6, "ORG"), ("d3", "B", 2, 6, "ORG"), ("d3", "B", 2, 6, "ORG"),
]  # fmt: skip


@pytest.mark.parametrize("make", [lambda f: f, pl.from_pandas])
def test_rows_of_spans_become_sets(make):
    frame = make(pd.DataFrame(SPANS, columns=["item", "rater", "start", "end", "tag"]))
    options = {"rating": ["start", "end", "tag"], "duplicates": "set"}
    # B saw d2 and marked nothing, or else never saw it.
    saw = ska.RaterMatrix.from_long(frame, fill_value=set(), **options)
    assert ska.specific_agreement_score(saw) == close(4 / 7)
    assert ska.specific_agreement_score(
        ska.RaterMatrix.from_long(frame, **options)
    ) == close(4 / 6)
    model = {"d1": {(0, 4, "PER")}, "d2": set(), "d3": {(2, 6, "ORG")}}
    row = ska.compare_to_annotators(saw, {"ner": model}, metric="specific_agreement")[
        "ner"
    ]
    assert (row["score"], row["human_score"]) == close((8 / 11, 4 / 7))
    with pytest.raises(ValueError, match="duplicates='set'"):
        ska.RaterMatrix.from_long(frame, rating=["start", "end", "tag"])
    with pytest.raises(ValueError, match="label_agreement"):
        ska.specific_agreement_score(saw, pos_label="PER")


def test_an_absent_row_may_mean_no():
    frame = pd.DataFrame({"item": [1, 1, 2, 3], "rater": list("ABAB"), "rating": 1})
    ratings = ska.RaterMatrix.from_long(frame, fill_value=0)
    assert ska.specific_agreement_score(ratings) == f1_score([1, 1, 0], [1, 0, 1])


def test_numbered_columns_cannot_be_matched_to_words(tags):
    words = [{"abcd"[at] for at in own} for own in as_sets(tags[0])]
    named = pd.DataFrame(tags[1], columns=list("abcd"))
    assert ska.specific_agreement_score(words, named) == close(
        f1_score(*tags, average="micro")
    )
    with pytest.raises(ValueError, match="columns have no names"):
        ska.specific_agreement_score(words, tags[1])


@pytest.mark.parametrize("more", [[], [[]]])
def test_spans_as_json_gives_them(more):
    first, second = (
        [*more, [[0, 2, "P"]], [[1, 2, "O"]]],
        [*more, [[0, 2, "P"]], [[1, 3, "O"]]],
    )
    assert ska.specific_agreement_score(first, second) == 0.5
    assert (
        ska.compare_models(first, {"ner": second}, metric="specific_agreement")["ner"][
            "score"
        ]
        == 0.5
    )


def test_one_column_is_a_prediction_and_no_indicator_matrix(tags):
    panel, guess = tags[0], tags[1][:, :1]
    expected = f1_score(panel.ravel(), guess.repeat(4), pos_label=0)
    assert ska.specific_agreement_score(panel, guess, pos_label=0) == close(expected)
