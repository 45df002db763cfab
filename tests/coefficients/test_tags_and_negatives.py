"""Averages over tags, and the metrics of the negative class."""

from functools import partial
from operator import itemgetter

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import sk_agreement as ska
from tests.support import Echo, close, simulate

TAG = itemgetter(2)
TAGS = ["LOC", "ORG", "PER"]


def score(metric, truth, model, **options):
    how = {"metrics": {"it": metric}, "method": None}
    return ska.agreement_report(truth, model, **how, **options)["it"].score


def spans(rng, n_documents=40):
    """True spans, and a model's, which misses, shifts and mistags some."""
    truth, model = [], []
    for _ in range(n_documents):
        tags = rng.choice(TAGS, rng.integers(4), p=[0.6, 0.1, 0.3]).tolist()
        own = [(4 * at, 4 * at + 2, tag) for at, tag in enumerate(tags)]
        truth.append(set(own))
        choices = [[(a, b, t)] * 4 + [(a, b + 1, t), (a, b, "ORG")] for a, b, t in own]
        model.append({x[rng.integers(6)] for x in choices if rng.random() < 0.9})
    return truth, model


def by_tag(name, truth, model):
    """Each tag's score and support, from the counts of exact matches."""
    for tag in TAGS:
        true, guessed = (
            {(at, x) for at, own in enumerate(side) for x in own if x[2] == tag}
            for side in (truth, model)
        )
        tries = {"precision": len(guessed), "recall": len(true)}
        tries["f1"] = (len(guessed) + len(true)) / 2
        yield len(true & guessed) / tries[name], len(true)


@pytest.mark.parametrize("name", ["precision", "recall", "f1"])
def test_averages_are_over_the_classes_of_key(name, rng):
    truth, model = spans(rng)
    each, support = np.transpose(list(by_tag(name, truth, model)))
    found = partial(score, name, truth, model, key=TAG)
    assert found(average="macro") == close(each.mean())
    assert found(average="weighted") == close(np.average(each, weights=support))
    assert found(average="macro", labels=["PER", "LOC"]) == close(each[::2].mean())
    assert found(pos_label="ORG") == close(each[1])
    assert found(average="micro") == close(score(name, truth, model, average="micro"))
    rows = ska.label_agreement(name, truth, model, key=TAG, method=None)
    assert rows.to_dict() == close(dict(zip(TAGS, each, strict=True)))
    scorer = ska.agreement_scorer(name, average="macro", key=TAG)
    assert scorer(Echo(), model, truth) == close(each.mean())


@pytest.mark.parametrize(
    ("average", "expected"), [("macro", 5 / 9), ("weighted", 2 / 3), ("micro", 2 / 3)]
)
def test_seqevals_values(average, expected):
    """From seqeval 1.2.2, on the same spans as IOB2 tags."""
    truth = [{(0, 2, "PER"), (3, 4, "LOC")}, {(0, 1, "PER"), (2, 4, "ORG")}]
    truth.append({(1, 2, "LOC")})
    model = [{(0, 2, "PER"), (3, 4, "LOC")}, {(0, 1, "PER"), (2, 3, "ORG")}, set()]
    for metric in ("f1", metrics.f1_score):
        assert score(metric, truth, model, average=average, key=TAG) == close(expected)


def test_a_class_of_none_is_left_out(rng):
    truth, model = spans(rng)
    each, _ = np.transpose(list(by_tag("f1", truth, model)))

    def unless_org(span):
        return None if span[2] == "ORG" else span[2]

    found = score("f1", truth, model, average="macro", key=unless_org)
    assert found == close(each[::2].mean())


@pytest.mark.parametrize("average", ["macro", "weighted"])
@pytest.mark.parametrize("span", [(0, 4, "PER"), ("PER", 0, 4), (np.int64(0), 4)])
def test_spans_are_no_classes_unless_key_says_so(average, span):
    data = [{span}, set()] * 3, [{span}, {span}] * 3
    with pytest.raises(ValueError, match="key=lambda span"):
        score("f1", *data, average=average)
    assert score("f1", *data, average=average, key=lambda x: x) == close(2 / 3)


def test_other_tuples_are_classes():
    good, bad = ("food", "positive"), ("food", "negative")
    assert score("f1", [{good}, {bad}], [{good}, set()], average="macro") == 0.5


@pytest.mark.parametrize("n_labels", [2, 5])
def test_specificity_and_npv_of_each_class(n_labels, rng):
    truth, model = simulate(rng, 200, 2, n_labels=n_labels).T
    weights = rng.random(200)
    counts = metrics.multilabel_confusion_matrix(truth, model, sample_weight=weights)
    tn, fp, fn, tp = counts.reshape(-1, 4).T
    expected = {
        "specificity": tn / (tn + fp),
        "npv": tn / (tn + fn),
        "sensitivity": tp / (tp + fn),
    }
    for name, values in expected.items():
        rows = ska.label_agreement(name, truth, model, sample_weight=weights)
        assert rows.column("score") == close(values.tolist())
        if n_labels == 2:
            found = score(name, truth, model, pos_label=2, sample_weight=weights)
            assert found == close(values[1])


@pytest.mark.parametrize("name", ["specificity", "npv"])
def test_negatives_need_two_labels_and_have_no_average(name):
    with pytest.raises(ValueError, match=r"takes two labels.*label_agreement"):
        score(name, [0, 1, 2], [0, 1, 1])
    with pytest.raises(ValueError, match="no option 'average'"):
        ska.bootstrap_ci(name, [0, 1], [0, 1], average="macro")


@pytest.mark.parametrize("n_negatives", [40, 200_000])
def test_the_interval_of_specificity_is_that_of_a_share(n_negatives):
    wrong = n_negatives // 10
    table = [[n_negatives - wrong, wrong], [7, 30]]
    matrix = ska.RaterMatrix.from_confusion_matrix(table)
    found = ska.bootstrap_ci("specificity", matrix, n_resamples=20_000, random_state=0)
    right = n_negatives - wrong
    expected = stats.beta.ppf(
        [0.025, 0.975], [right, right + 0.5], [wrong + 0.5, wrong]
    )
    assert (found.ci_lower, found.ci_upper) == pytest.approx(
        expected, abs=0.03 * np.ptp(expected)
    )


def test_only_negatives_do_not_prove_perfect_specificity():
    found = ska.bootstrap_ci("specificity", [0] * 20, [0] * 20, random_state=0)
    assert found.score == 1 > found.ci_lower


@pytest.mark.parametrize(
    "peer",
    [
        metrics.accuracy_score,
        metrics.balanced_accuracy_score,
        metrics.matthews_corrcoef,
    ],
)
def test_the_classes_of_f1_do_not_drop_items_of_other_metrics(peer, rng):
    truth, model = simulate(rng, 60, 2, n_labels=3).T
    options = {"average": "macro", "labels": [1, 2]}
    board = ska.compare_models(
        truth, {"m": model}, metric=[peer, "f1"], method=None, **options
    )
    assert board.column("score") == close(
        [peer(truth, model), metrics.f1_score(truth, model, **options)]
    )
