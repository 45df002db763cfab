"""No function ranks backwards: it ranks rightly, or the library asks which way."""

import numpy as np
import pytest
from scipy import stats

import sk_agreement as ska
from tests.support import close, limits

# Under each, a model that is nearer to the truth is the better one.
GAINS = {
    "share within a point": lambda y, p: np.mean(np.abs(y - p) < 1),
    "share equal when rounded": lambda y, p: np.mean(np.rint(y) == np.rint(p)),
    "negated mean error": lambda y, p: -np.abs(y - p).mean(),
    "correlation": lambda y, p: np.corrcoef(y, p)[0, 1],
    "tau": stats.kendalltau,
    "r squared": lambda y, p: 1 - np.var(y - p) / np.var(y),
    "cosine": lambda y, p: y @ p / np.linalg.norm(y) / np.linalg.norm(p),
    "overlap": lambda y, p: np.minimum(y, p).sum() / np.maximum(y, p).sum(),
    "signal to noise": lambda y, p: np.std(y) / (np.std(y - p) + 1e-9),
    "high items found": lambda y, p: np.mean(p[y > 10] > 10),
    "top ten found": lambda y, p: np.isin(p.argsort()[-10:], y.argsort()[-10:]).mean(),
    "percent accuracy": lambda y, p: 100 - 100 * np.mean(np.abs(p / y - 1)),
}
LOSSES = {
    "mean error": lambda y, p: np.abs(y - p).mean(),
    "root mean square": lambda y, p: np.sqrt(np.mean((y - p) ** 2)),
    "largest error": lambda y, p: np.abs(y - p).max(),
    "median error": lambda y, p: np.median(np.abs(y - p)),
    "percentage error": lambda y, p: np.mean(np.abs(p / y - 1)),
    "pinball": lambda y, p: np.mean(np.maximum(0.9 * (y - p), 0.1 * (p - y))),
    "share far off": lambda y, p: np.mean(np.abs(y - p) > 1),
    "one minus correlation": lambda y, p: 1 - np.corrcoef(y, p)[0, 1],
    "log of the error": lambda y, p: np.log(np.mean((y - p) ** 2) + 1e-9),
    "cost with a fee": lambda y, p: 5 + np.abs(y - p).sum(),
    "earth mover's": stats.wasserstein_distance,
    "shortfall": lambda y, p: np.maximum(y - p, 0).mean(),
}
# These compare scores with a baseline or with nothing. The higher scores do better.
GAINS_OF_SIZE = {
    "win rate": lambda y, p: np.mean(p > y),
    "mean score": lambda y, p: p.mean(),
    "mean lead": lambda y, p: np.mean(p - y),
}
LOSSES_OF_SIZE = {
    "rate of losing": lambda y, p: np.mean(p < y),
    "regret": lambda y, p: np.mean(y - p),
    "negated mean score": lambda y, p: -p.mean(),
}
FUNCTIONS = GAINS | LOSSES | GAINS_OF_SIZE | LOSSES_OF_SIZE


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("shift", [-3, 0, 3])
def test_no_function_ranks_backwards(name, shift, rng):
    truth, noise = rng.normal(10, 2, 200), rng.normal(size=(2, 200))
    good, bad = truth + 0.3 * noise[0], truth + 2 * noise[1]
    if name in GAINS_OF_SIZE | LOSSES_OF_SIZE:
        good, bad = truth + shift + 2 * noise + [[1], [-1]]
    calls = []

    def counted(y, p):
        calls.append(len(y))
        return FUNCTIONS[name](y, p)

    def ranks(**how):
        models = {"bad": bad, "good": good}
        board = ska.compare_models(truth, models, metric=counted, **how)
        return board.column("rank")

    is_gain = name in GAINS | GAINS_OF_SIZE
    if name in GAINS:
        assert ranks(method=None) == [2, 1]
    else:
        with pytest.raises(ValueError, match="greater_is_better=False for an error"):
            ranks()
        assert len(calls) <= 5  # It asked before any resampling.
    assert ranks(greater_is_better=is_gain, method=None) == [2, 1]


def test_one_model_and_equal_scores_need_no_direction():
    truth, error = np.arange(10.0), LOSSES["mean error"]
    for models in ({"a": truth + 1}, {"a": truth + 1, "b": truth - 1}):
        board = ska.compare_models(truth, models, metric=error, method=None)
        assert set(board.column("rank")) == {1}


def test_limits_follow_a_functions_units():
    truth = np.arange(1.0, 7)
    guess = truth + np.array([0.98, 0.95, 0.9, 0.97, 0.2, 0.93])
    one, ten = (
        ska.bootstrap_ci(LOSSES["mean error"], k * truth, k * guess, random_state=0)
        for k in (1, 10)
    )
    assert one.ci_upper > 1
    assert limits(ten) == close(tuple(10 * np.array(limits(one))))


def test_limits_stop_at_zero_and_at_the_truths_own_score():
    truth, guess = np.arange(12), np.append(1, np.arange(1, 12))
    right = ska.bootstrap_ci(lambda y, p: 100 * np.mean(y == p), truth, guess)
    wrong = ska.bootstrap_ci(lambda y, p: 100 * np.mean(y != p), truth, guess)
    assert (right.ci_upper, wrong.ci_lower) == (100, 0)


def test_an_interval_holds_its_score_under_negative_credit():
    table, weights = [[0, 1]] * 30 + [[1, 1]] * 10, [[1, -1], [-1, 1]]
    found = ska.bootstrap_ci("percent_agreement", table, weights=weights)
    assert -1 < found.ci_lower < found.score == -0.5 < found.ci_upper < 0
