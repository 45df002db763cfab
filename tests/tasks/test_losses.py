"""MAE and RMSE by name: in the ratings' units, and lower is better everywhere."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score

import sk_agreement as ska
from tests.support import close, limits, simulate

PEERS = {
    "mae": metrics.mean_absolute_error,
    "rmse": metrics.root_mean_squared_error,
}
each_loss = pytest.mark.parametrize("loss", PEERS)


def of_errors(loss, errors, axis=None):
    power = 1 if loss == "mae" else 2
    return np.nanmean(np.abs(errors) ** power, axis=axis) ** (1 / power)


@each_loss
def test_a_scorer_is_negated_as_scikit_learn_s_is(loss, rng):
    X = rng.normal(size=(80, 3))
    y = X @ [1, 2, 3] + rng.normal(size=80)
    ours, theirs = ska.agreement_scorer(loss), f"neg_{PEERS[loss].__name__}"
    assert cross_val_score(Ridge(), X, y, scoring=ours) == close(
        cross_val_score(Ridge(), X, y, scoring=theirs)
    )
    search = GridSearchCV(Ridge(), {"alpha": [1e4, 0.1]}, scoring=ours).fit(X, y)
    assert search.best_params_ == {"alpha": 0.1}


@each_loss
def test_a_sparse_crowd_is_pooled_in_silence(loss, rng):
    table = simulate(rng, 300, 31)
    judge, humans = table[:, 0] + 0.25, table[:, 1:]
    humans[rng.random(humans.shape).argsort(axis=1) >= 3] = np.nan
    declared = ska.RaterMatrix(humans, labels=range(1, 6))
    (row,) = ska.compare_to_annotators(declared, judge, metric=PEERS[loss]).values()
    three = humans[humans == humans].reshape(300, 3)
    assert row.score == close(of_errors(loss, humans - judge[:, None]))
    assert row.human_score == close(of_errors(loss, three - np.roll(three, 1, axis=1)))
    assert row.difference == close(row.score - row.human_score)


@each_loss
@pytest.mark.parametrize("n_items", [60, 5000])
@pytest.mark.parametrize("size", [1e-4, 1, 300])
def test_the_width_follows_the_errors_and_not_the_range(loss, n_items, size, rng):
    truth, errors = rng.normal(0, 100, n_items), rng.normal(0, size, n_items)
    found = ska.bootstrap_ci(loss, truth, truth + errors, random_state=0)
    drawn = errors[rng.integers(n_items, size=(1000, n_items))]
    plain = np.quantile(of_errors(loss, drawn, axis=1), [0.025, 0.975])
    assert 0.9 < np.ptp(limits(found)) / np.ptp(plain) < (1.9 if n_items < 100 else 1.2)


def test_models_of_unlike_ranges_are_compared_in_one_unit(rng):
    truth = rng.normal(size=400)
    near, far = truth + rng.normal(0, [[0.5], [20]], (2, 400))
    found = ska.bootstrap_difference("mae", truth, near, far, method="analytic")
    plain = stats.ttest_rel(np.abs(near - truth), np.abs(far - truth))
    assert limits(found)[1:] == close(tuple(plain.confidence_interval()))


@each_loss
def test_the_lowest_ranks_first_and_a_refusal_gets_the_far_end(loss):
    truth = np.array([1, 2, 4, 5] * 10)
    models = {"far": truth[::-1], "coy": [None, *truth[1:]], "right": truth}
    board = ska.compare_models(truth, models, metric=loss, missing="worst")
    assert board.column("rank") == [3, 2, 1]
    assert board["coy"].score == close(of_errors(loss, 4 * np.eye(40)[0]))
    assert (
        board["right"].ci_lower == board["right"].score == 0 < board["right"].ci_upper
    )


@each_loss
@pytest.mark.parametrize("unit", [1e-15, 1])
def test_the_permutation_test_counts_the_low_tail(loss, unit, rng):
    x = unit * rng.normal(size=60)
    assert (
        ska.permutation_test(loss, x, x + unit * rng.normal(size=60) / 2).pvalue < 0.01
    )
    assert ska.permutation_test(loss, x, -x).pvalue > 0.99


@pytest.mark.parametrize(
    "make",
    [
        lambda t: ska.agreement_report(t[:, 0], t[:, 1], metrics=["mae"]),
        lambda t: ska.rater_agreement("mae", t),
        lambda t: ska.pairwise_agreement("mae", t),
        lambda t: ska.pairwise_agreement("mae", t, method="auto"),
        lambda t: ska.label_agreement("mae", t[:, 1:], t[:, 0]),
        lambda t: ska.label_agreement(["f1", "mae"], t[:, :2]),
        lambda t: ska.compare_models(t[:, 0], t[:, 1:], metric="mae").pairs,
        lambda t: ska.compare_to_annotators(t[:, 1:], t[:, 0], metric=["cohen", "mae"]),
    ],
)
def test_every_table_says_that_lower_is_better(make, rng):
    table = make(simulate(rng, 40, 3))
    assert table.title.count("lower is better") == 1
    assert "↓" in table.to_markdown()


def test_every_plot_says_so_and_puts_the_best_first(rng):
    truth = rng.normal(0, 100, 50)
    table = {"bad": 9, "good": 1, "fair": 4}
    table = {name: truth + rng.normal(0, size, 50) for name, size in table.items()}
    raters = ska.rater_agreement("mae", table, gold=truth)
    forest = ska.AgreementDisplay.from_table(raters, sort_by="score")
    assert forest.names == ["good", "fair", "bad"]
    heat = ska.PairwiseAgreementDisplay.from_ratings("mae", table)
    assert heat.im_.get_clim() == close((0, heat.scores.max()))
    best, worst = heat.im_.to_rgba(np.array([heat.scores.min(), heat.scores.max()]))
    assert best[:3].sum() > worst[:3].sum()
    histograms = (
        ska.ResamplingDisplay.from_result(task("mae", truth, table["bad"]))
        for task in (ska.bootstrap_ci, ska.permutation_test)
    )
    assert all("lower is better" in x.title for x in (forest, heat, *histograms))


@each_loss
@pytest.mark.parametrize("shares", [None, [0.1, 0.2, 0.4, 0.2, 0.1]])
def test_a_plan_without_a_pilot(loss, shares, rng):
    def study(n_items):
        x = rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], n_items)
        x = (
            50 * x
            if shares is None
            else stats.norm.ppf(np.cumsum(shares)[:-1]).searchsorted(x)
        )
        return ska.bootstrap_ci(loss, x)

    expected = study(100_000).score
    how = {"width": expected / 4, "prevalence": shares, "random_state": 0}
    n_items = ska.required_items(loss, expected=expected, **how)
    widths = [np.ptp(limits(study(n_items))) for _ in range(60)]
    assert np.median(widths) == pytest.approx(expected / 4, rel=0.08)
    with pytest.raises(ValueError, match="expected must"):
        ska.required_items(loss, expected=0, **how)


def test_a_stream(rng):
    stream, table = ska.OnlineAgreement(), simulate(rng, 200, 2)
    stream.update_many(table)
    assert ska.bootstrap_ci("mae", stream).score == close(PEERS["mae"](*table.T))


@each_loss
def test_a_difference_on_part_of_a_fine_scale(loss, rng):
    truth, by = np.arange(600), np.arange(600) < 200
    a, b = np.where(by, (truth + 60) % 200, truth), np.where(truth < 20, 599, truth)
    of_a, of_b = (of_errors(loss, (x - truth)[by]) for x in (a, b))
    board = ska.compare_models(truth, {"a": a, "b": b}, metric=loss, by=by)
    assert board.pairs[True, "a", "b"].difference == close(of_a - of_b)
    row = ska.compare_to_annotators(np.c_[truth, a], b, metric=loss, by=by)[
        True, "model"
    ]
    assert row.difference == close(row.score - of_a)
    grades, fine = simulate(rng, 400, 2), rng.normal(3, 3, 400)
    found = ska.compare_agreement(loss, grades, np.c_[grades[:, 0], fine], paired=True)
    assert found.score == close(
        PEERS[loss](*grades.T) - PEERS[loss](grades[:, 0], fine)
    )


@each_loss
def test_equal_errors_do_not_make_a_loss_certain(loss):
    truth = 7 * np.arange(25)
    found = ska.bootstrap_ci(loss, truth, truth + (-1) ** truth, random_state=0)
    assert 0.5 < found.ci_lower < 0.95 < 1.05 < found.ci_upper < 1.5


def test_a_loss_cannot_be_called_a_gain():
    with pytest.raises(ValueError, match="is a loss"):
        ska.compare_models([1, 2], {"a": [1, 3]}, metric="mae", greater_is_better=True)
