"""Awkward shapes and the larger tasks, each against a yardstick or a cap on memory"""

from functools import partial

import numpy as np
import pandas as pd

import sk_agreement as ska
from benchmarks import samples
from benchmarks.timing import (
    duration,
    peak_megabytes,
    print_costs,
    print_header,
    print_row,
    timed,
    times,
    verdict,
)

MOST_MEGABYTES = 600


def costs(rng):
    """Work, what it is measured in, the most it may cost, its job and the unit's."""
    for shape in ((300, 4), (3000, 8), (20_000, 5), (200_000, 12)):
        table = samples.ratings(rng, *shape)
        for metric in ("krippendorff", "conger"):
            yield (
                f"Permutation test of {metric}, {shape[0]:,} x {shape[1]}",
                "its interval",
                300,
                partial(ska.permutation_test, metric, table),
                partial(ska.bootstrap_ci, metric, table),
            )
    values, by = np.abs(samples.measurements(rng, 2000, 3)), np.arange(2000) % 20
    report = partial(ska.agreement_report, level="ratio")
    yield (
        "Ratio-level report, 2,000 x 3 in 20 groups",
        "the groups apart",
        1,
        partial(report, values, by=by),
        lambda: [report(values[by == at]) for at in range(20)],
    )
    crowd = ska.RaterMatrix.from_long(samples.crowd(rng, 100_000, 2000))
    yield (
        "A sparse crowd's report in 100 groups",
        "10 groups",
        10,
        *(
            partial(ska.agreement_report, crowd, by=np.arange(20_000) % n)
            for n in (100, 10)
        ),
    )
    truth, *models = samples.ratings(rng, 10_000, 21).T.copy()
    yield (
        "20 models and their 190 pairs, 10,000 items",
        "one interval",
        200,
        partial(ska.compare_models, truth, dict(enumerate(models))),
        partial(ska.bootstrap_ci, "krippendorff", truth, models[0]),
    )


def spans(rng, n_spans):
    """Two raters' rows of spans, five to a document."""
    n_pairs = n_spans // 2
    start = rng.integers(5000, size=n_pairs)
    first = pd.DataFrame(
        {
            "item": np.arange(n_pairs) // 5,
            "rater": "A",
            "start": start,
            "end": start + rng.integers(1, 9, n_pairs),
            "tag": samples.WORDS[rng.integers(6, size=n_pairs)],
        }
    )
    second = first.assign(rater="B", end=first["end"] + (rng.random(n_pairs) < 0.1))
    return pd.concat([first, second], ignore_index=True)


def or_refusal(job):
    def attempt():
        try:
            job()
        except ValueError as error:
            if "limit" not in str(error):
                raise

    return attempt


def large_jobs(rng, divisor):
    for n_items, n_raters in ((3000, 80), (500, 200)):
        table = samples.ratings(rng, n_items // divisor, n_raters)
        yield (
            f"Light's interval, {n_items:,} x {n_raters}",
            partial(ska.bootstrap_ci, "light", table),
        )
    frame = samples.crowd(rng, 1_000_000 // divisor, 5000)
    for form in ("A,1", "C,1"):
        yield (
            f"ICC({form}) with its interval, a million ratings by 5,000 raters",
            lambda form=form: ska.bootstrap_ci(
                "icc", ska.RaterMatrix.from_long(frame), form=form
            ),
        )
    rows, options = (
        spans(rng, 1_000_000 // divisor),
        {"rating": ["start", "end", "tag"], "duplicates": "set"},
    )
    yield (
        "Specific agreement, a million spans in 100,000 documents",
        lambda: ska.specific_agreement_score(
            ska.RaterMatrix.from_long(rows, **options)
        ),
    )
    crowd = ska.RaterMatrix.from_long(samples.crowd(rng, 500_000, 5000))
    yield (
        "Refusing update_many of 100,000 x 5,000",
        or_refusal(partial(ska.OnlineAgreement().update_many, crowd)),
    )
    yield "Refusing to_dataframe of 100,000 x 5,000", or_refusal(crowd.to_dataframe)


def run(seed, only):
    rng = np.random.default_rng(seed)
    print_costs(costs(rng), only)
    print()
    print_header("Work", "Time", "Peak MB", "Time over a tenth's", "")
    for (work, full), (_, tenth) in zip(
        large_jobs(rng, 1), large_jobs(rng, 10), strict=True
    ):
        if only in work:
            seconds, peak = timed(full)[1], peak_megabytes(full)
            print_row(
                work,
                duration(seconds),
                f"{peak:.0f}",
                times(seconds / timed(tenth)[1]),
                verdict(peak < MOST_MEGABYTES),
            )
