"""Sizes at which few features on many rows become a sparse matrix."""

import numpy as np
import pytest
from scipy import stats

import sk_agreement as ska
from tests.support import close, simulate


@pytest.mark.parametrize("task", ["bootstrap_ci", "analytic_ci", "agreement_report"])
def test_fifty_labels_on_many_items(task, rng):
    table = simulate(rng, 20_000, 3, n_labels=50, accuracy=0.6)
    observed = np.mean(table == np.roll(table, 1, axis=1))
    chance = np.sum((np.unique(table, return_counts=True)[1] / table.size) ** 2)
    if task == "agreement_report":
        found = ska.agreement_report(table)["fleiss"]
    else:
        found = getattr(ska, task)("fleiss", table)
    assert found.score == close((observed - chance) / (1 - chance))
    assert found.ci_lower < found.score < found.ci_upper


def test_a_correlation_with_nine_annotators(rng):
    model, *panel = rng.normal(size=100) + rng.normal(size=(10, 100))
    expected = np.mean([stats.pearsonr(own, model)[0] for own in panel])
    found = ska.bootstrap_ci("pearson", np.transpose(panel), model)
    assert found.score == close(expected)


@pytest.mark.parametrize(
    ("n_items", "n_raters", "n_labels", "options"),
    [
        (200, 2, 13, {"metric": "cohen"}),
        (200, 2, 14, {"metric": "matthews"}),
        (30, 5, 5, {"metric": "recall", "average": "micro"}),
        (100, 3, 10, {"metric": "f1", "average": "macro", "labels": [1, 2]}),
    ],
)
def test_a_model_in_the_seats(n_items, n_raters, n_labels, options, rng):
    table = simulate(rng, n_items, n_raters + 1, n_labels=n_labels)
    row = ska.compare_to_annotators(table[:, 1:], table[:, 0], **options)["model"]
    assert row.ci_lower < row.score < row.ci_upper


def test_spans_by_tag_in_the_seats(rng):
    truth = [
        [
            (at, at + 2, "ABC"[rng.integers(3)])
            for at in rng.integers(30, size=2).tolist()
        ]
        for _ in range(20)
    ]
    *humans, model = (
        [{span for span in spans if rng.random() < 0.8} for spans in truth]
        for _ in range(4)
    )
    row = ska.compare_to_annotators(
        dict(zip("ABC", humans, strict=True)),
        model,
        metric="f1",
        average="macro",
        key=lambda span: span[2],
    )["model"]
    assert row.ci_lower < row.score < row.ci_upper
