"""Time and memory at full size, and their growth from a tenth of it"""

from functools import partial

import numpy as np

import sk_agreement as ska
from benchmarks import samples
from benchmarks.timing import (
    duration,
    peak_megabytes,
    print_header,
    print_row,
    timed,
    times,
    verdict,
)

alpha, cohen = ska.krippendorff_alpha_score, ska.cohen_kappa_score


def jobs(rng, divisor):
    values = samples.measurements(rng, 300_000 // divisor, 3)
    for level in ("interval", "ordinal"):
        yield (
            f"{level.title()} alpha, 300,000 x 3 measurements",
            partial(alpha, values, level=level),
        )
    yield "ICC, the same", partial(ska.intraclass_correlation_score, values)
    for weights in ("linear", "quadratic"):
        yield (
            f"{weights.title()} kappa, two of those columns",
            partial(cohen, values[:, :2], weights=weights),
        )
    labels = samples.ratings(rng, 200_000 // divisor, 2, 50_000 // divisor)
    yield "Cohen, 200,000 items with 50,000 labels", partial(cohen, labels)
    yield "Alpha, the same", partial(alpha, labels)
    frame = samples.crowd(rng, 1_000_000 // divisor, 50_000 // divisor)
    for name, job in (
        ("Alpha", alpha),
        ("Conger", ska.conger_kappa_score),
        ("Full report", ska.agreement_report),
    ):
        yield (
            f"{name}, long frame of a million ratings by 50,000 raters",
            lambda job=job: job(ska.RaterMatrix.from_long(frame)),
        )


def refuse(values):
    try:
        alpha(values, level="ratio")
    except ValueError:
        return
    raise AssertionError("the label limit did not apply")


def run(seed, only):
    rng = np.random.default_rng(seed)
    print_header("Work", "Time", "Peak MB", "Time growth", "Memory growth", "")
    for (work, full), (_, tenth) in zip(jobs(rng, 1), jobs(rng, 10), strict=True):
        if only in work:
            seconds, peak = timed(full)[1], peak_megabytes(full)
            growth = seconds / timed(tenth)[1], peak / peak_megabytes(tenth)
            print_row(
                work,
                duration(seconds),
                f"{peak:.0f}",
                *map(times, growth),
                verdict(peak < 600),
            )
    refusal = partial(refuse, np.abs(samples.measurements(rng, 300_000, 3)))
    seconds = timed(refusal)[1]
    print_row(
        "Refusing ratio alpha on 900,000 distinct values",
        duration(seconds),
        f"{peak_megabytes(refusal):.0f}",
        "",
        "",
        verdict(seconds < 1),
    )
