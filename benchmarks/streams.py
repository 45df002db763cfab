"""OnlineAgreement beside river"""

from functools import partial

import numpy as np
from river.metrics import CohenKappa

import sk_agreement as ska
from benchmarks import samples
from benchmarks.timing import (
    duration,
    print_header,
    print_row,
    same,
    timed,
    times,
    verdict,
)


def one_by_one(make, pairs):
    stream = make()
    for first, second in pairs:
        stream.update(first, second)
    return stream


def in_one_batch(table):
    stream = ska.OnlineAgreement()
    stream.update_many(table)
    return stream


def read_after_each_update(stream, pairs):
    for pair in pairs:
        stream.update(*pair)
        ska.cohen_kappa_score(stream)
        stream.revert(*pair)


def run(seed, only):
    rng = np.random.default_rng(seed)
    table = samples.ratings(rng, 200_000, 2)
    print_header("Work", "Time per item", "Speed-up over river", "Target", "")
    for kind, data in (("integers", table), ("text", samples.WORDS[table])):
        pairs = data.tolist()
        theirs, their_time = timed(partial(one_by_one, CohenKappa, pairs))
        for work, job, target in (
            ("update", partial(one_by_one, ska.OnlineAgreement, pairs), 1),
            ("update_many", partial(in_one_batch, data), 30),
        ):
            stream, seconds = timed(job)
            assert same(ska.cohen_kappa_score(stream), theirs.get())
            ratio = their_time / seconds
            print_row(
                f"{work}, {kind}",
                f"{seconds / len(pairs) * 1e9:.3g} ns",
                times(ratio),
                f"{target}x",
                verdict(ratio >= target),
            )

    print()
    print_header("Items in the stream", "Time to update and read kappa")
    for n_items in (100, 1_000_000):
        seen = samples.ratings(rng, n_items, 2)
        job = partial(read_after_each_update, in_one_batch(seen), seen[:100].tolist())
        print_row(f"{n_items:,}", duration(timed(job)[1] / 100))
