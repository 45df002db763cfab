"""Predictions in the forms that models and crowds hand them over."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.exceptions import UndefinedMetricWarning

import sk_agreement as ska
from tests.support import close


@pytest.fixture
def indicators(rng):
    truth = (rng.random((60, 4)) < 0.4).astype(int)
    return truth, np.where(rng.random((60, 4)) < 0.2, 1 - truth, truth)


@pytest.mark.parametrize(
    "convert",
    [
        lambda y, p: (y.tolist(), p.tolist()),
        lambda y, p: (pd.DataFrame(y, columns=list("abcd")), p),
        lambda y, p: (sparse.dok_array(y), sparse.dok_array(p)),
    ],
)
@pytest.mark.parametrize("peer", [metrics.f1_score, metrics.jaccard_score])
def test_a_lone_indicator_matrix_is_one_model(convert, peer, indicators):
    board = ska.compare_models(
        *convert(*indicators), metric=peer, average="macro", method=None
    )
    assert board.to_dict() == close({"model": peer(*indicators, average="macro")})


def test_annotators_are_no_indicator_matrix(indicators):
    table = ska.compare_to_annotators(*indicators, metric="accuracy", method=None)
    assert list(table) == [0, 1, 2, 3]


@pytest.mark.parametrize("row", [0, 5])
def test_a_refusal_in_words_among_floats(row):
    truth = np.tile([1, 2, 3, 4, 5], 4)
    judges = pd.DataFrame({"a": truth, "b": truth}, dtype=float).astype(object)
    judges.iloc[row, 0] = "REFUSED"
    options = {"labels": range(1, 6), "missing": "worst", "method": None}
    board = ska.compare_models(truth, judges, metric="accuracy", **options)
    assert board.to_dict() == close({"a": 19 / 20, "b": 1})


def test_models_may_be_iterators():
    truth = [0, 1, 1, 0] * 5
    models = {"a": truth, "b": map(int, truth), "c": (1 - x for x in truth)}
    board = ska.compare_models(truth, models, metric=["accuracy", "cohen"], method=None)
    assert board.column("score") == [1, 1, 0, 1, 1, -1]


def test_a_replaced_score_is_neither_best_nor_bold():
    truth = np.arange(200) % 2
    models = {"good": np.append(1, truth[1:]), "constant": 0 * truth}
    with pytest.warns(UndefinedMetricWarning):
        board = ska.compare_models(truth, models, metric=metrics.matthews_corrcoef)
    assert board.column("rank") == [1, 2]
    assert board.column("best_rank") == close([1, np.nan])
    assert board.to_markdown(bold_best=True).count("**") == 2


@pytest.fixture
def gold_and_votes(rng):
    gold = pd.Series(rng.integers(4, size=50), [f"item {at}" for at in range(50)])
    log = pd.DataFrame(
        [(item, rater, label) for item, label in gold.items() for rater in "ABC"],
        columns=["item", "rater", "rating"],
    )
    return gold, ska.RaterMatrix.from_long(log.sample(frac=1, random_state=0))


@pytest.mark.parametrize("method", ["majority", "median", "mean"])
def test_a_consensus_is_paired_by_id(method, gold_and_votes):
    gold, votes = gold_and_votes
    consensus = votes.consensus(method)
    for pair in ((gold, consensus), (consensus, gold), (gold.to_dict(), consensus)):
        assert ska.cohen_kappa_score(*pair) == 1
        assert ska.bootstrap_ci("accuracy", *pair).score == 1
        assert ska.agreement_report(
            *pair, metrics=[metrics.max_error], method=None
        ).to_dict() == {"max_error": 0}
    assert ska.compare_models(gold, {"crowd": consensus})["crowd"].score == 1
    with pytest.raises(ValueError, match=r"by position.*select\(items=ids\)"):
        ska.fleiss_kappa_score({"gold": gold, "crowd": consensus})
    with pytest.raises(ValueError, match="may be row numbers"):
        ska.cohen_kappa_score(consensus, gold.reset_index(drop=True))


def test_what_is_made_from_a_consensus_is_paired_by_position(gold_and_votes):
    gold, votes = gold_and_votes
    consensus = votes.consensus()
    assert isinstance(consensus, np.ndarray)
    assert consensus[3] == gold[votes.items[3]]
    assert type(consensus.sum()) is np.int64
    assert repr(consensus).startswith("array(")
    expected = metrics.cohen_kappa_score(gold, consensus.tolist())
    for made in (consensus[:], consensus.copy(), consensus + 0, np.asarray(consensus)):
        assert ska.cohen_kappa_score(gold, made) == close(expected)
