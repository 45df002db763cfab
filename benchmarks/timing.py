"""Clocks, peak memory and rows of Markdown."""

import os
import platform
import time
import tracemalloc
from importlib.metadata import version

import numpy as np

_PATIENCE = 0.25


def describe_machine():
    versions = (
        f"{name} {version(name)}" for name in ("numpy", "scikit-learn", "pandas")
    )
    machine = f"{platform.machine()}, {os.cpu_count()} cores"
    return ", ".join([machine, f"Python {platform.python_version()}", *versions])


def timed(job):
    """The result and the best time of several runs, or of one that is slow."""
    times, began = [], time.perf_counter()
    while len(times) < 200:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        spent = time.perf_counter() - began
        if spent > (_PATIENCE if len(times) >= 3 else 8 * _PATIENCE):
            break
    return result, min(times)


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
