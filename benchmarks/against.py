"""The checkout against a commit, on random shapes"""

import io
import multiprocessing
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks import shapes
from benchmarks.timing import duration, print_header, print_row, times, verdict

ROOT = Path(__file__).resolve().parents[1]
# A job is listed if it is this much slower than at the commit, or on twice the items.
SLOWER, SLOWER_THAN_A_LARGER = 1.5, 4
# Limits count as changed if they move by this share of the width: more than chance.
MOVED = 0.15
_PATIENCE, _TURNS = 0.03, 3


def _import_from(folder):
    sys.path.insert(0, str(folder))


def _worker(folder):
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(1, context, _import_from, (folder,))


def _in_turns(*runs):
    """Each (worker, job)'s best time and numbers."""
    best = [(np.inf, None)] * len(runs)
    for _ in range(_TURNS):
        for at, (worker, job) in enumerate(runs):
            if not best[at][0] > 1 or best[at][0] == np.inf:  # A slow job runs once.
                seconds, numbers = worker.submit(
                    shapes.measure, job, _PATIENCE
                ).result()
                best[at] = np.fmin(seconds, best[at][0]), numbers
    return best


def _change(ours, theirs):
    """How the results differ, in a word."""
    if ours is None or theirs is None:
        return {(True, False): "now refused", (False, True): "new"}.get(
            (ours is None, theirs is None)
        )
    shared = [key for key in ours if key in theirs]
    now, then = (
        np.array([own[key] for key in shared], float) for own in (ours, theirs)
    )
    if not np.allclose(now[:, 0], then[:, 0], rtol=0, atol=1e-8, equal_nan=True):
        return "score"
    moved = np.abs(now - then)[:, 1:] > MOVED * (then[:, 2] - then[:, 1])[:, None]
    return "limits" if moved.any() else None


@contextmanager
def _workers(commit):
    """A process that has imported the checkout, and one that has the commit."""
    command = ["git", "archive", commit, "sk_agreement"]
    archive = subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        with _worker(ROOT) as checkout, _worker(folder) as past:
            yield checkout, past


def run(seed, only, commit="HEAD", n_jobs=200):
    rng = np.random.default_rng(seed)
    jobs = [shapes.random_job(rng) for _ in range(n_jobs)]
    with _workers(commit) as workers:
        _watch([x for x in shapes.WATCHED if only in str(x[0])], commit, *workers)
        _search([job for job in jobs if only in str(job)], commit, *workers)


def _watch(jobs, commit, checkout, past):
    print_header("Watched job", "Time", f"Over {commit}'s", "Memory", "Target", "")
    for job, target in jobs:
        (now, _), (then, _) = _in_turns((checkout, job), (past, job))
        ours, theirs = (
            x.submit(shapes.megabytes, job).result() for x in (checkout, past)
        )
        ratios = times(now / then), times(ours / theirs), times(target)
        print_row(job, duration(now), *ratios, verdict(now / then <= target))
    print()


def _search(jobs, commit, checkout, past):
    ratios, changes = [], Counter()
    print_header("Job", "Time", f"Over {commit}'s", "Over twice the items'", "Changed")
    for job in jobs:
        larger = job._replace(n_items=2 * job.n_items)
        (now, ours), (then, theirs), (of_larger, _) = _in_turns(
            (checkout, job), (past, job), (checkout, larger)
        )
        ratio, growth, change = now / then, now / of_larger, _change(ours, theirs)
        changes[change] += 1
        if np.isfinite(ratio):
            ratios.append(ratio)
        is_slow = ratio > SLOWER or growth > SLOWER_THAN_A_LARGER
        if change == "now refused":
            print_row(job, "", "", "", change)
        elif is_slow or change not in (None, "new"):
            print_row(job, duration(now), times(ratio), times(growth), change or "")
    if not ratios:
        return
    print(
        f"\n{len(ratios)} jobs ran in both. Their median time is "
        f"{times(np.median(ratios))} that of {commit}, and "
        f"{np.count_nonzero(np.array(ratios) > SLOWER)} take over {SLOWER}x. Changed: "
        f"{changes['score']} scores and {changes['limits']} intervals; "
        f"{changes['new']} jobs are new, and {changes['now refused']} are now refused."
    )
