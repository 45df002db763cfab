"""Cost per rating of unusual input, relative to its ordinary neighbour"""

from functools import partial

import numpy as np

import sk_agreement as ska
from benchmarks import samples
from benchmarks.timing import print_header, print_row, timed, times

N_RATINGS = 600_000
JOBS = {
    "Fleiss": ska.fleiss_kappa_score,
    "Conger": ska.conger_kappa_score,
    "Interval alpha": partial(ska.krippendorff_alpha_score, level="interval"),
    "Alpha's interval": partial(ska.bootstrap_ci, "krippendorff"),
}


def steps(rng):
    """A change, and the input before and after it."""

    def table(n_raters=3, n_labels=5):
        return {"y1": samples.ratings(rng, N_RATINGS // n_raters, n_raters, n_labels)}

    plain = table()
    yield "3 to 7 raters", plain, table(7)
    yield "7 to 10 raters", table(7), table(10)
    yield "10 to 30 raters", table(10), table(30)
    yield "5 to 100 labels", plain, table(n_labels=100)
    yield "100 to 1,000 labels", table(n_labels=100), table(n_labels=1000)
    yield "Labels spread over a huge range", plain, {"y1": plain["y1"] * 10**14}
    distinct = np.arange(N_RATINGS // 3)[:, None] + rng.integers(
        2, size=(N_RATINGS // 3, 3)
    )
    yield (
        "1,000 labels to all patterns distinct",
        table(n_labels=1000),
        {"y1": rng.permutation(distinct)},
    )
    yield (
        "Uneven sample_weight",
        plain,
        plain | {"sample_weight": rng.lognormal(size=N_RATINGS // 3)},
    )


def run(seed, only):
    print_header("Change", *JOBS)
    for change, before, after in steps(np.random.default_rng(seed)):
        if only in change:
            costs = [
                [
                    timed(partial(job, **data))[1] / data["y1"].size
                    for data in (before, after)
                ]
                for job in JOBS.values()
            ]
            print_row(
                change,
                *(f"{times(new / old)} ({new * 1e9:.0f} ns)" for old, new in costs),
            )
