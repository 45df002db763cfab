"""Clocks, peak memory and rows of Markdown."""

import os
import platform
import time
import tracemalloc
from importlib.metadata import version

import numpy as np

_PATIENCE, _TURNS = 0.25, 10


def describe_machine():
    versions = (
        f"{name} {version(name)}" for name in ("numpy", "scikit-learn", "pandas")
    )
    machine = f"{platform.machine()}, {os.cpu_count()} cores"
    return ", ".join([machine, f"Python {platform.python_version()}", *versions])


def in_turns(*jobs):
    """Each job's result and best time. Taking turns shares out any slow spell."""
    results, best = [None] * len(jobs), [np.inf] * len(jobs)
    began = time.perf_counter()
    for turn in range(_TURNS):
        for at, job in enumerate(jobs):
            # A turn is several runs of a quick job, so that its caches are warm.
            stop = time.perf_counter() + _PATIENCE / _TURNS
            while (start := time.perf_counter()) < stop:
                results[at] = job()
                best[at] = min(best[at], time.perf_counter() - start)
        if time.perf_counter() - began > len(jobs) * _PATIENCE * (
            2 if turn >= 2 else 8
        ):
            break
    return list(zip(results, best, strict=True))


def timed(job):
    """The result and the best time of several runs, or of one that is slow."""
    return in_turns(job)[0]


def peak_megabytes(job):
    """What Python and NumPy allocate at the job's peak."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def duration(seconds):
    for limit, unit, factor in ((1e-3, "us", 1e6), (1, "ms", 1e3)):
        if seconds < 0.9995 * limit:
            return f"{seconds * factor:.3g} {unit}"
    return f"{seconds:.3g} s"


def times(ratio):
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2g}x"


def same(ours, theirs):
    return bool(np.allclose(ours, theirs, rtol=0, atol=1e-6, equal_nan=True))


def print_header(*names):
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def verdict(met):
    return "" if met else "MISSED"
