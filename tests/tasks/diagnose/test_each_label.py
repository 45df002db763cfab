"""`label_agreement` as a classification report."""

from collections import Counter
from operator import itemgetter

import numpy as np
import pytest
from sklearn import metrics

import sk_agreement as ska
from tests.support import close, simulate

PER_CLASS = {"precision": "precision", "recall": "recall", "f1": "f1-score"}


@pytest.mark.parametrize("as_indicators", [False, True])
def test_it_equals_the_classification_report(as_indicators, rng):
    truth, model = simulate(rng, 200, 2).T.astype(int)
    if as_indicators:
        truth, model = rng.integers(2, size=(2, 200, 4))
    by = rng.choice(["news", "web"], 200)
    table = ska.label_agreement(list(PER_CLASS), truth, model, by=by, method=None)
    assert len(table) == 2 * 3 * (4 if as_indicators else 5)
    for (group, metric, label), row in table.items():
        own = by == group
        report = metrics.classification_report(
            truth[own], model[own], output_dict=True, zero_division=0
        )
        assert row.score == close(report[str(label)][PER_CLASS[metric]])
        assert row.support == report[str(label)]["support"]


def test_rows_for_tags_count_exact_matches(rng):
    def spans():
        found = rng.integers(3, size=(rng.integers(5), 3)).tolist()
        return {(start, start + 1 + length, "PLO"[tag]) for start, length, tag in found}

    truth = [spans() for _ in range(80)]
    model = [{span for span in own if rng.random() < 0.8} | spans() for own in truth]
    gold, found, matched = (
        Counter(tag for own in sets for *_, tag in own)
        for sets in (truth, model, map(set.intersection, truth, model))
    )
    expected = {}
    for tag in "LOP":
        expected["precision", tag] = matched[tag] / found[tag]
        expected["recall", tag] = matched[tag] / gold[tag]
        expected["f1", tag] = 2 * matched[tag] / (gold[tag] + found[tag])
    table = ska.label_agreement(list(PER_CLASS), truth, model, key=itemgetter(2))
    assert table.to_dict() == close(expected)
    assert table["f1", "P"].support == gold["P"]
    some = ska.label_agreement("f1", truth, model, key=itemgetter(2), labels=["P", "L"])
    assert some.to_dict() == close({tag: expected["f1", tag] for tag in "PL"})
    one = ska.label_agreement("f1", truth, model, key=lambda s: {"O": "O"}.get(s[2]))
    assert one.to_dict() == close({"O": expected["f1", "O"]})
    micro = ska.bootstrap_ci("recall", truth, model, average="micro")
    assert micro.score == close(matched.total() / gold.total())


def test_spans_that_never_match_score_zero():
    first, second = ([{(at, at + shift, "X")} for at in range(8)] for shift in (1, 2))
    assert ska.specific_agreement_score(first, second) == 0
    assert ska.bootstrap_ci("precision", first, second, average="micro").score == 0


def test_a_labels_interval_is_that_of_the_binary_task(rng):
    truth, model = simulate(rng, 5000, 2).T
    row = ska.label_agreement("recall", truth, model, random_state=0)[2]
    hits = model[truth == 2] == 2
    margin = 1.96 * np.sqrt(hits.var() / len(hits))
    assert (row.ci_lower, row.ci_upper) == close(
        hits.mean() + np.array([-margin, margin]), 0.004
    )


def test_support_counts_the_truth_in_a_confusion_matrix():
    matrix = ska.RaterMatrix.from_confusion_matrix([[25, 15], [0, 10]])
    table = ska.label_agreement("recall", matrix)
    assert table.column("support") == [40, 10]
    assert table.column("prevalence") == [0.8, 0.2]
    assert table.column("confused_with") == [1, None]


def test_the_title_names_no_weights_that_play_no_part():
    table = [[1, 2], [2, 2], [3, 3], [1, 1]]
    assert ska.label_agreement("fleiss", table, weights="linear").title.startswith(
        "Fleiss' kappa of each label"
    )


def test_labels_pick_the_rows_of_specificity_as_of_recall(rng):
    truth, predicted = simulate(rng, 80, 2).T
    some = np.unique(truth)[:2]
    table = ska.label_agreement("specificity", truth, predicted, labels=some)
    expected = {x: np.mean(predicted[truth != x] != x) for x in some}
    assert table.to_dict() == close(expected)
