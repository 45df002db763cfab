"""A judge against annotators"""

from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import (
    cohen_kappa_score,
    mean_absolute_error,
    root_mean_squared_error,
)

import sk_agreement as ska
from benchmarks import samples
from benchmarks.timing import (
    duration,
    in_turns,
    peak_megabytes,
    print_header,
    print_row,
    same,
    timed,
    times,
    verdict,
)

# Each metric's plain function, and the speed-up that it is held to on SummEval.
PEERS = {
    "cohen": (cohen_kappa_score, 30),
    "spearman": (lambda x, y: stats.spearmanr(x, y).statistic, 30),
    "kendall_tau": (lambda x, y: stats.kendalltau(x, y).statistic, 100),
    "mae": (mean_absolute_error, 100),
    "rmse": (root_mean_squared_error, 100),
}
TARGET_ON_MEASUREMENTS = 30


def _summeval():
    """Three experts' grades of relevance, and gpt-4o's."""
    ratings, items, models = (
        pd.read_csv(samples.SHARED_DATA / f"summeval{part}.csv")
        for part in ("", "_items", "_models")
    )
    wanted = items.loc[items["aspect"] == "relevance", "item"]
    humans, judges = (
        frame.pivot(index="item", columns="rater", values="rating").loc[wanted]
        for frame in (ratings, models)
    )
    return humans.to_numpy(), judges["gpt-4o"].to_numpy()


def _ours(metric, table, model):
    return ska.compare_to_annotators(table, model, metric=metric)["model"].difference


def _scipy_over_a_loop(peer, table, model):
    def difference(rows):
        pairs = permutations(table[rows].T, 2)
        scores = np.array([(peer(a, model[rows]), peer(a, b)) for a, b in pairs])
        if peer is root_mean_squared_error:  # The pairs are pooled under its root.
            return np.subtract(*np.sqrt((scores**2).mean(axis=0)))
        return np.subtract(*scores.mean(axis=0))

    rows = np.arange(len(table))
    stats.bootstrap(
        [rows], difference, n_resamples=2000, method="percentile", vectorized=False
    )
    return difference(rows)


def _race(metric, ours, theirs, target):
    (ours, our_time), (theirs, their_time) = in_turns(ours, theirs)
    assert same(ours, theirs), metric
    ratio = their_time / our_time
    met = verdict(ratio >= target)
    print_row(metric, duration(our_time), times(ratio), f"{target}x", met)


def _on_summeval(only):
    table, model = _summeval()
    print_header("SummEval, with the interval", "Our time", "Speed-up", "Target", "")
    for metric, (peer, target) in PEERS.items():
        if only in metric:
            theirs = partial(_scipy_over_a_loop, peer, table, model)
            _race(metric, partial(_ours, metric, table, model), theirs, target)
    print()


def _on_measurements(rng, only):
    truth, model = samples.measurements(rng, 100_000, 2).T.copy()

    def ours(metric):
        return ska.bootstrap_ci(metric, truth, model).score

    def theirs(peer):
        how = {"n_resamples": 2000, "method": "percentile", "batch": 20}
        stats.bootstrap([truth, model], peer, paired=True, vectorized=False, **how)
        return peer(truth, model)

    print_header("100,000 measurements", "Our time", "Speed-up", "Target", "")
    for metric in ("kendall_tau", "mae", "rmse"):
        if only in metric:
            jobs = partial(ours, metric), partial(theirs, PEERS[metric][0])
            _race(metric, *jobs, TARGET_ON_MEASUREMENTS)
    print()


def _growth(rng, only):
    """Four times the items, or twice the annotators, is about four times the pairs."""
    shapes = (2500, 6), (10_000, 6), (40_000, 6), (10_000, 12)
    print_header("Per pair of ratings", *(f"{n:,} x {k}" for n, k in shapes))
    for metric, kind in (
        ("cohen", "grades"),
        ("spearman", "grades"),
        ("pearson", "measurements"),
        ("spearman", "measurements"),
        ("kendall_tau", "measurements"),
    ):
        if only not in metric:
            continue
        cells = []
        for n_items, n_raters in shapes:
            draw = samples.ratings if kind == "grades" else samples.measurements
            table = draw(rng, n_items, n_raters + 1)
            job = partial(_ours, metric, table[:, 1:], table[:, 0])
            n_pairs = n_items * n_raters * (n_raters - 1)
            seconds, size = timed(job)[1], 1e6 * peak_megabytes(job)
            cells.append(f"{duration(seconds / n_pairs)}, {size / n_pairs:.0f} bytes")
        print_row(f"{metric}, {kind}", *cells)


def run(seed, only):
    if samples.SHARED_DATA.is_dir():
        _on_summeval(only)
    _on_measurements(np.random.default_rng(seed), only)
    _growth(np.random.default_rng(seed), only)
