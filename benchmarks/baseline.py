"""A judge against annotators"""

from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import cohen_kappa_score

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

TARGET = 30
PEERS = {
    "cohen": cohen_kappa_score,
    "spearman": lambda x, y: stats.spearmanr(x, y).statistic,
}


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
        return np.mean([peer(a, model[rows]) - peer(a, b) for a, b in pairs])

    rows = np.arange(len(table))
    stats.bootstrap(
        [rows], difference, n_resamples=2000, method="percentile", vectorized=False
    )
    return difference(rows)


def _race():
    table, model = _summeval()
    print_header("SummEval, with the interval", "Our time", "Speed-up", "Target", "")
    for metric, peer in PEERS.items():
        (ours, our_time), (theirs, their_time) = in_turns(
            partial(_ours, metric, table, model),
            partial(_scipy_over_a_loop, peer, table, model),
        )
        assert same(ours, theirs), metric
        ratio = their_time / our_time
        met = verdict(ratio >= TARGET)
        print_row(metric, duration(our_time), times(ratio), f"{TARGET}x", met)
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
        _race()
    _growth(np.random.default_rng(seed), only)
