"""Refusals among many classes, the permutation test's budget, and a huge table"""

from functools import partial

import numpy as np

import sk_agreement as ska
from benchmarks import samples
from benchmarks.timing import (
    duration,
    in_turns,
    peak_megabytes,
    print_header,
    print_row,
    timed,
    times,
    verdict,
)

WORST_OVER_DROP, SECONDS_OF_SHUFFLES, MOST_MEGABYTES = 20, 1.5, 4000


def _refusals(rng):
    print_header("Macro F1, 10% refused", "missing='worst'", "Over 'drop'", "")
    for n_classes, n_items in ((500, 3000), (2000, 10_000)):
        shares = 1 / np.arange(1, n_classes + 1)
        truth, guess = rng.choice(n_classes, (2, n_items), p=shares / shares.sum())
        model = np.where(rng.random(n_items) < 0.7, truth, guess).astype(float)
        model[rng.random(n_items) < 0.1] = np.nan
        board = partial(ska.compare_models, truth, model, metric="f1", average="macro")
        for method, what in (("auto", "interval"), (None, "score")):
            (_, worst), (_, drop) = in_turns(
                *(partial(board, missing=x, method=method) for x in ("worst", "drop"))
            )
            work, met = (
                f"{n_classes:,} classes, {what}",
                worst <= WORST_OVER_DROP * drop,
            )
            print_row(work, duration(worst), times(worst / drop), verdict(met))


def _shuffles(rng):
    print_header("Default permutation test, 400 items", "Time", "Shuffles", "")
    for metric, options, table in (
        ("light", {}, samples.ratings(rng, 400, 8)),
        ("spearman", {}, samples.measurements(rng, 400, 2)),
        ("kendall", {}, samples.measurements(rng, 400, 4)),
        ("krippendorff", {"level": "ordinal"}, samples.ratings(rng, 400, 6, 10, 0.1)),
    ):
        test, seconds = timed(partial(ska.permutation_test, metric, table, **options))
        met = verdict(seconds <= SECONDS_OF_SHUFFLES)
        print_row(metric, duration(seconds), test.n_resamples, met)


def _huge_table(rng):
    table = rng.integers(5, size=(10_000, 10_000))

    def outcome(function):
        try:
            return f"{function(table):.3f}"
        except ValueError:
            return "refused"

    print_header("10,000 x 10,000 integers", "Result", "Time", "MB, with the table", "")
    for function in (
        *(ska.fleiss_kappa_score, ska.krippendorff_alpha_score),
        *(ska.conger_kappa_score, ska.intraclass_correlation_score),
    ):
        result, seconds = timed(job := partial(outcome, function))
        size = peak_megabytes(job) + table.nbytes / 1e6
        met = verdict(size <= MOST_MEGABYTES)
        print_row(function.__name__, result, duration(seconds), f"{size:,.0f}", met)


def run(seed, only):
    for part in (_refusals, _shuffles, _huge_table):
        if only in part.__name__:
            part(np.random.default_rng(seed))
            print()
