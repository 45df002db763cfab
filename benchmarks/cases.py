"""Single questions about intervals and tests: python -m benchmarks.cases"""

import argparse
import warnings
from functools import partial

import numpy as np
from joblib import Parallel, delayed

import sk_agreement as ska
from benchmarks.timing import print_header, print_row, verdict


def _holds(estimate, truth):
    return estimate.ci_lower <= truth <= estimate.ci_upper


def _icc(rng, items, errors, **options):
    return ska.bootstrap_ci("icc", items[:, None] + errors, random_state=rng, **options)


def _excellent(rng):
    table = rng.normal(size=(30, 1)) + rng.normal(0, 99**-0.5, (30, 2))
    return ska.bootstrap_ci("icc", table, random_state=rng), ska.analytic_ci(
        "icc", table
    )


def excellent(rng):
    return _excellent(rng)[0].ci_lower > 0.9


def excellent_width(rng):
    return [each.ci_upper - each.ci_lower for each in _excellent(rng)]


def _differ(rng, metric, truth, first, second, **options):
    found = ska.bootstrap_difference(
        metric, truth, first, second, random_state=rng, **options
    )
    return found.pvalue <= 0.05


def near_misses(top, rng):
    truth = rng.integers(1, top + 1, 100)
    slips = [(rng.random(100) < rate) * rng.choice([-1, 1], 100) for rate in (0.2, 0.6)]
    return _differ(
        rng, "cohen", truth, *np.clip(truth + slips, 1, top), weights="quadratic"
    )


def unequal_noise(rng):
    truth = rng.normal(size=60)
    return _differ(
        rng, "concordance", truth, *truth + rng.normal(0, [[0.2], [0.35]], (2, 60))
    )


def unseen_gross_errors(rng):
    """Two models of equal concordance: one is precise, but guesses on 5% of items."""
    truth = rng.normal(size=50)
    precise = np.where(
        rng.random(50) < 0.05,
        rng.normal(0, 1.01**0.5, 50),
        truth + rng.normal(0, 0.1, 50),
    )
    steady = truth + rng.normal(0, (2.01 / 0.95 - 2) ** 0.5, 50)
    return _differ(rng, "concordance", truth, precise, steady)


def skewed(n_items, rng):
    variance = np.e * (np.e - 1)
    found = _icc(rng, rng.lognormal(size=n_items), rng.normal(size=(n_items, 3)))
    return _holds(found, variance / (variance + 1))


def ten_items(rng):
    return _holds(_icc(rng, rng.normal(size=10), rng.normal(0, 0.5, (10, 3))), 0.8)


def bad_clusters(rng):
    """In one cluster of twenty the second rater only guesses."""
    groups, first = np.arange(20).repeat(50), rng.integers(2, size=1000)
    guesses = rng.random(1000) < np.where(rng.random(20) < 0.05, 1, 0.05)[groups]
    second = np.where(guesses, rng.integers(2, size=1000), first)
    return _holds(
        ska.bootstrap_ci("cohen", first, second, groups=groups, random_state=rng),
        0.9025,
    )


def alt_false_pass(rng):
    """The model's error rate equals epsilon, in clusters of very unequal sizes."""
    groups = np.arange(30).repeat(
        np.ceil(rng.lognormal(np.log(10), 1.5, 30)).astype(int)
    )
    truth = rng.integers(2, size=len(groups))
    model = truth ^ (rng.random(len(groups)) < rng.beta(0.5, 4.5, 30)[groups])
    return ska.alt_test(
        np.c_[truth, truth, truth], model, epsilon=0.1, groups=groups
    ).passed


def six_equal_classifiers(n_items, shares, rng, **options):
    truth, *guesses = rng.choice(len(shares), (7, n_items), p=shares / shares.sum())
    models = np.where(rng.random((6, n_items)) < 0.8, truth, guesses)
    return _finds_a_winner(rng, truth, models, **options)


def six_equal_regressors(rng):
    def rmse(truth, prediction):
        return np.sqrt(np.mean((truth - prediction) ** 2))

    truth = rng.normal(size=50)
    models = truth + rng.standard_t(5, (6, 50))
    return _finds_a_winner(
        rng, truth, models, metric=rmse, greater_is_better=False, n_resamples=500
    )


def _finds_a_winner(rng, truth, models, **options):
    table = ska.compare_models(
        truth, dict(enumerate(models)), random_state=rng, **options
    )
    return max(table.column("best_rank")) > 1


# The question, the function of one run, and the least and most that its mean may be.
CASES = [
    ("ICC 0.99 on 30 items: lower limit above 0.9", excellent, 0.97, None),
    ("The same: median width over the F interval's", excellent_width, None, 1.8),
    *(
        (f"Power, near misses on 1 to {top}", partial(near_misses, top), 0.97, None)
        for top in (10, 11)
    ),
    ("Power, error deviations 0.2 and 0.35", unequal_noise, 0.95, None),
    *(
        (f"Coverage, {n} skewed items", partial(skewed, n), least, None)
        for n, least in ((14, 0.82), (50, 0.86), (200, 0.91))
    ),
    ("Coverage, ten items", ten_items, 0.96, None),
    ("Coverage, rare bad clusters", bad_clusters, None, None),
    ("False differences, unseen gross errors", unseen_gross_errors, None, None),
    ("False passes of the alt-test", alt_false_pass, None, 0.08),
    (
        "Six equal models told apart, accuracy",
        partial(six_equal_classifiers, 2000, np.ones(10), metric="accuracy"),
        None,
        0.07,
    ),
    (
        "Six equal models told apart, macro F1 with rare classes",
        partial(
            six_equal_classifiers,
            300,
            np.arange(1, 21) ** -1.5,
            metric="f1",
            average="macro",
        ),
        None,
        0.09,
    ),
    ("Six equal models told apart, RMSE", six_equal_regressors, None, 0.1),
]


def mean_of(case, runs, seed):
    rng = np.random.default_rng(seed)
    with warnings.catch_warnings(action="ignore"):
        results = np.array([case(rng) for _ in range(runs)])
    # Widths come in pairs, and are compared by their medians, as in the coverage study.
    return (
        results.mean() if results.ndim == 1 else np.divide(*np.median(results, axis=0))
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="only rows with this in their name")
    arguments = parser.parse_args()
    chosen = [row for row in CASES if arguments.only in row[0]]
    jobs = (delayed(mean_of)(row[1], arguments.runs, arguments.seed) for row in chosen)
    print_header("Question", "Result", "At least", "At most", "")
    for (name, _, least, most), mean in zip(
        chosen, Parallel(-1, return_as="generator")(jobs), strict=True
    ):
        met = (least or 0) <= mean <= (most or np.inf)
        print_row(name, f"{mean:.3f}", least or "", most or "", verdict(met))


if __name__ == "__main__":
    main()
