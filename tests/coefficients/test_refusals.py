"""Under missing="worst", a refusal gets the label that scores lowest."""

from functools import partial
from itertools import product

import numpy as np
import pytest
from sklearn import metrics

import sk_agreement as ska
from tests.support import close, simulate

LABELS = [1, 2, 3]
METRICS = [
    ("accuracy", {}),
    ("matthews", {}),
    ("spearman", {}),
    ("pearson", {}),
    ("scott", {}),
    ("ac1", {}),
    ("icc", {}),
    ("f1", {"average": "macro"}),
    ("precision", {"average": "macro"}),
    ("specific_agreement", {"pos_label": 2}),
    ("cohen", {"weights": "quadratic"}),
    ("krippendorff", {"level": "ordinal"}),
]
SEARCH_ERROR = 0.005


@pytest.mark.parametrize("n_raters", [1, 3])
@pytest.mark.parametrize(("metric", "options"), METRICS)
def test_the_search_finds_the_lowest_of_all_fillings(metric, options, n_raters, rng):
    table = simulate(rng, 30, n_raters + 1, n_labels=3)
    truth, model, refused = table[:, 1:].squeeze(), table[:, 0], [3, 11, 17]

    def scores(answers):
        models = {at: model.copy() for at in range(len(answers))}
        for own, answer in zip(models.values(), answers, strict=True):
            own[refused] = answer
        how = {"metric": metric, "missing": "worst", "method": None}
        return ska.compare_models(truth, models, **how, **options).column("score")

    lowest = min(scores(list(product(LABELS, repeat=3))))
    assert scores([np.nan]) == close([lowest], SEARCH_ERROR)


def test_each_group_and_metric_gets_its_own_filling(rng):
    truth, model = simulate(rng, 80, 2, n_labels=3).T
    model[::7], by = np.nan, np.arange(80) // 40
    how = {"missing": "worst", "method": None, "average": "macro"}
    table = ska.compare_models(
        truth, {"m": model}, metric=["f1", "precision"], by=by, **how
    )
    for group, metric, _ in table:
        own = by == group
        alone = ska.compare_models(truth[own], {"m": model[own]}, metric=metric, **how)
        assert table[group, metric, "m"].score == close(alone["m"].score)


def test_with_one_label_nothing_is_worst():
    with pytest.raises(ValueError, match="labels"):
        ska.bootstrap_ci("accuracy", [1, 1, 1], [1, None, 1], missing="worst")


@pytest.mark.parametrize(
    ("metric", "options", "peer"),
    [
        ("f1", {"average": "macro"}, partial(metrics.f1_score, average="macro")),
        ("accuracy", {}, metrics.accuracy_score),
        ("cohen", {}, metrics.cohen_kappa_score),
        ("matthews", {}, metrics.matthews_corrcoef),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_with_many_classes_no_way_to_answer_scores_lower(metric, options, peer, rng):
    shares = 1 / np.arange(1, 401)
    truth, guess = rng.choice(400, (2, 2000), p=shares / shares.sum())
    model, refused = (
        np.where(rng.random(2000) < 0.7, truth, guess),
        rng.random(2000) < 0.1,
    )
    board = ska.compare_models(
        truth,
        np.where(refused, np.nan, model),
        metric=metric,
        missing="worst",
        method=None,
        **options,
    )
    seen, counts = np.unique(truth, return_counts=True)
    rarest_first = seen[np.argsort(counts)]
    answers = [model, guess, truth, np.roll(truth, 1), 0 * truth, 0 * truth + seen[-1]]
    answers.append(rarest_first[np.cumsum(refused) % len(seen)])
    lowest = min(peer(truth, np.where(refused, own, model)) for own in answers)
    assert board["model"].score <= lowest + 1e-12
