"""Each limit on size: a call just below it under a 4 GB cap, and one just above"""

import multiprocessing
import resource
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import polars as pl

import sk_agreement as ska
from benchmarks import samples
from benchmarks.timing import duration, print_header, print_row, verdict

CAP, SECONDS_TO_REFUSE = 4 * 10**9, 1
BELOW, ABOVE = 0.99, 1.01


def _grades(rng, n_items, n_raters, n_labels=5):
    """As bytes, so that the input itself takes little of the cap."""
    truth = rng.integers(n_labels, size=(n_items, 1), dtype=np.int8)
    guess = rng.integers(n_labels, size=(n_items, n_raters), dtype=np.int8)
    is_right = rng.integers(4, size=guess.shape, dtype=np.int8) > 0
    return np.where(is_right, truth, guess)


def _distinct_labels(rng, size):
    table = np.exp(samples.measurements(rng, size // 2, 2) / 20)
    return partial(ska.krippendorff_alpha_score, table, level="ratio")


def _of_pairs(function):
    def job(rng, size):
        return partial(function, _grades(rng, size // (100 * 99 // 2), 100))

    return job


def _baseline(rng, size):
    table = _grades(rng, size // (100 * 99 // 2), 101)
    return partial(ska.compare_to_annotators, table[:, 1:], table[:, 0], metric="cohen")


def _one_annotator(rng, size):
    table = samples.measurements(rng, size, 3)
    return partial(ska.bootstrap_ci, "pearson", table[:, 1:], table[:, 0])


def _worst(rng, size):
    # Each of the 100 refusals is tried with 12 labels.
    table = samples.measurements(rng, size // (30 * 29) - 100 * 11, 31)
    table[:100, 0] = table[0, 1] = np.nan
    how = {"metric": "pearson", "missing": "worst"}
    return partial(ska.compare_to_annotators, table[:, 1:], table[:, 0], **how)


def _share_alike(first, second):
    return np.mean(first == second)


def _function_in_seats(rng, size):
    table = _grades(rng, size // (10 * 9), 11)
    how = {"metric": _share_alike, "n_resamples": 20, "method": "percentile"}
    return partial(ska.compare_to_annotators, table[:, 1:], table[:, 0], **how)


def _full_table(rng, size):
    crowd = samples.crowd(rng, 5 * size // 1000, 1000)
    return ska.RaterMatrix.from_long(crowd).to_dataframe


def _cutpoints(rng, size):
    truth = rng.integers(50, size=size // 50)
    return partial(ska.optimal_cutpoints, truth, truth + rng.normal(0, 5, len(truth)))


def _stream(rng, size):
    def job(batch):
        stream = ska.OnlineAgreement()
        stream.update_many(batch)
        return ska.analytic_ci("cohen", stream)

    return partial(job, np.column_stack(np.divmod(rng.permutation(size), 1010)))


def _lazy_patterns(rng, size):
    first, second = np.divmod(rng.permutation(size), 1010)
    return partial(ska.cohen_kappa_score, pl.LazyFrame({"A": first, "B": second}))


def _long_lazy(rng, size):
    crowd = samples.crowd(rng, 100_000, size, size)
    return partial(ska.RaterMatrix.from_long, pl.from_pandas(crowd).lazy())


def _shuffled(rng, size):
    rows = _grades(rng, 1000, 5, 100)
    counted = ska.RaterMatrix(rows, frequency=np.full(1000, size // rows.size))
    return partial(ska.permutation_test, "conger", counted, n_resamples=2)


def _repeated_for_a_function(rng, size):
    truth, model = _grades(rng, 100, 2).T
    counted = ska.RaterMatrix({"truth": truth}, frequency=np.full(100, size // 100))
    how = {"n_resamples": 2, "method": "percentile"}
    return partial(ska.bootstrap_ci, _share_alike, counted, model, **how)


def _icc_with_gaps(rng, size):
    table = _grades(rng, size // 80, 100).astype(np.float32)
    rows = np.arange(len(table))[:, None]
    table[rows, (rows + np.arange(20)) % 100] = np.nan
    return partial(ska.bootstrap_ci, "icc", table)


def _of_ratings(function):
    def job(rng, size):
        return partial(function, _grades(rng, size // 100, 100))

    return job


def _plot(rng, size):
    import matplotlib

    matplotlib.use("agg")
    table = pd.DataFrame(_grades(rng, 40, size))
    ratings = ska.RaterMatrix(table, raters=table.columns)
    return partial(ska.PairwiseAgreementDisplay.from_ratings, "cohen", ratings)


# A row of the manual's table, its limit, and jobs by the size that they are to have.
LIMITS = [
    ("Distinct labels", 20_000, {"ratio alpha": _distinct_labels}),
    (
        "Pairs of ratings",
        50_000_000,
        {
            "Light's kappa": _of_pairs(ska.light_kappa_score),
            "its interval": _of_pairs(partial(ska.bootstrap_ci, "light")),
            "the human baseline": _baseline,
            "pairwise intervals": _of_pairs(
                partial(ska.pairwise_agreement, "cohen", method="analytic")
            ),
        },
    ),
    (
        "Comparisons at once",
        2_000_000,
        {
            "one annotator's": _one_annotator,
            "missing='worst'": _worst,
            "a function": _function_in_seats,
        },
    ),
    ("Items times raters", 50_000_000, {"to_dataframe": _full_table}),
    ("Labels times scores", 50_000_000, {"cut points": _cutpoints}),
    ("Patterns", 1_000_000, {"a stream": _stream, "a lazy frame": _lazy_patterns}),
    ("A long lazy frame", 500, {"raters and labels": _long_lazy}),
    (
        "Ratings one by one",
        20_000_000,
        {
            "a permutation test": _shuffled,
            "a function": _repeated_for_a_function,
            "the ICC's interval with gaps": _icc_with_gaps,
        },
    ),
    (
        "Ratings by known raters",
        50_000_000,
        {
            "Conger's kappa": _of_ratings(ska.conger_kappa_score),
            **{
                f"the interval of {name}": _of_ratings(partial(ska.bootstrap_ci, name))
                for name in ("conger", "kendall", "icc")
            },
        },
    ),
    ("A plot", 500, {"a heat map": _plot}),
]


def _measure(row, name, share, seed):
    """In a process of its own: how the job ends, its seconds and its peak megabytes."""
    _, limit, jobs = LIMITS[row]
    job = jobs[name](np.random.default_rng(seed), round(share * limit))
    # Libraries reserve address space that they never use, so the cap starts from here.
    with open("/proc/self/statm", encoding="ascii") as sizes:
        reserved, used = (
            int(x) * resource.getpagesize() for x in sizes.read().split()[:2]
        )
    resource.setrlimit(resource.RLIMIT_AS, (reserved - used + CAP,) * 2)
    began, outcome = time.perf_counter(), "ran"
    with warnings.catch_warnings(action="ignore"):
        try:
            job()
        except MemoryError:
            outcome = "out of memory"
        except ValueError:
            outcome = "refused"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return outcome, time.perf_counter() - began, peak


def run(seed, only):
    print_header("Limit", "Job", "Below", "Time", "Peak MB", "Above", "Time", "")
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for row, (what, limit, jobs) in enumerate(LIMITS):
            for name in (name for name in jobs if only in f"{what}, {name}"):
                (below, seconds, peak), (above, to_refuse, _) = (
                    pool.submit(_measure, row, name, share, seed).result()
                    for share in (BELOW, ABOVE)
                )
                met = (below, above) == ("ran", "refused")
                print_row(
                    *(f"{what}: {limit:,}", name),
                    *(below, duration(seconds), f"{peak:,.0f}"),
                    *(above, duration(to_refuse)),
                    verdict(met and to_refuse <= SECONDS_TO_REFUSE),
                )
