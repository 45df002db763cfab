"""The headline targets"""

import os
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
import pandas as pd
from nltk.metrics import masi_distance
from sklearn.metrics import cohen_kappa_score as their_kappa
from sklearn.metrics import d2_brier_score, f1_score, roc_auc_score

import sk_agreement as ska
from benchmarks import peers, samples
from benchmarks.timing import (
    duration,
    in_turns,
    print_header,
    print_row,
    same,
    times,
    verdict,
)

alpha = ska.krippendorff_alpha_score


def _both(ours, theirs, *data, **options):
    return partial(ours, *data, **options), partial(theirs, *data, **options)


def _loop_over_workers(frame):
    """Each worker's kappa against the other ratings of their items, once paired up."""
    pairs = frame.merge(frame, on="item", suffixes=("", "_other"))
    pairs = pairs[pairs["rater"] != pairs["rater_other"]]
    arrays = [
        own[["rating", "rating_other"]].to_numpy().T.copy()
        for _, own in pairs.groupby("rater")
    ]
    return lambda: [their_kappa(*pair) for pair in arrays]


def _our_kappa_per_worker(frame):
    table = ska.rater_agreement("cohen", ska.RaterMatrix.from_long(frame))
    return [score for _, score in sorted(table.to_dict().items())]


def races(rng):
    """Work, peer, target speed-up, our job and theirs."""

    def pair(n_items, container="integers"):
        return samples.columns_of(
            samples.CONTAINERS[container](samples.ratings(rng, n_items, 2))
        )

    kappas = partial(_both, ska.cohen_kappa_score, their_kappa)
    for n_items in (100, 1000, 10_000, 100_000, 1_000_000):
        yield (
            f"Cohen, {n_items:,} integers",
            "scikit-learn",
            15,
            *kappas(*pair(n_items)),
        )
    for container, target in (("lists", 15), ("pandas text", 10)):
        yield (
            f"Cohen, 100 labels, {container}",
            "scikit-learn",
            target,
            *kappas(*pair(100, container)),
        )
    for container, target in (
        ("fixed-width text", 6),
        ("object text", 12),
        ("pandas text", 50),
    ):
        yield (
            f"Cohen, 200,000 labels, {container}",
            "scikit-learn",
            target,
            *kappas(*pair(200_000, container)),
        )
    weighted = kappas(
        *pair(200_000), weights="quadratic", sample_weight=rng.random(200_000)
    )
    yield (
        "Quadratic Cohen with sample_weight, 200,000 items",
        "scikit-learn",
        8,
        *weighted,
    )

    full, holed = (samples.ratings(rng, 200_000, 5, gaps=gaps) for gaps in (0, 0.2))
    yield (
        "Fleiss, 200,000 x 5",
        "statsmodels",
        30,
        *_both(ska.fleiss_kappa_score, peers.FLEISS["statsmodels"], full),
    )
    yield (
        "Alpha, 200,000 x 5, 20% missing",
        "krippendorff",
        15,
        *_both(alpha, peers.NOMINAL_ALPHA["krippendorff"], holed),
    )
    yield (
        "AC1 with its analytic interval, 200,000 x 5 with gaps",
        "irrCAC",
        15,
        *_both(
            lambda t: ska.analytic_ci("ac1", t, chance_from="all").score,
            peers.irrcac("gwet"),
            holed,
        ),
    )
    values = samples.measurements(rng, 100_000, 3)
    icc = ska.intraclass_correlation_score
    yield (
        "ICC, 100,000 x 3 measurements",
        "pingouin",
        10,
        partial(icc, values),
        partial(peers.pingouin_icc, samples.long_frame(values)),
    )
    yield (
        "ICC, 100,000 x 3 measurements",
        "rater-agreement",
        2,
        *_both(icc, peers.ICC["rater-agreement"], values),
    )
    yield (
        "Default interval for Cohen, 2,000 items",
        "SciPy over scikit-learn",
        300,
        *_both(
            lambda *p: ska.bootstrap_ci("cohen", *p).score,
            peers.scipy_bootstrap,
            *pair(2000),
        ),
    )
    frame = samples.long_frame(samples.ratings(rng, 20_000, 3))
    yield (
        "Alpha with its interval, long frame of 20,000 x 3",
        "evalaudit",
        20,
        *_both(
            lambda f: (
                ska.bootstrap_ci("krippendorff", ska.RaterMatrix.from_long(f)).score
            ),
            peers.evalaudit_interval,
            frame,
        ),
    )
    yield (
        "rater_agreement with intervals, a million ratings by 5,000 workers",
        "scikit-learn, no intervals",
        1,
        partial(_our_kappa_per_worker, crowd := samples.crowd(rng, 1_000_000, 5000)),
        _loop_over_workers(crowd),
    )
    yield from races_of_tasks(rng)
    yield from races_with_compiled_peers(rng)
    if samples.SHARED_DATA.is_dir():
        sets = _read("convabuse_types")
        sets["rating"] = sets["rating"].str.split("|").map(frozenset)
        yield (
            "MASI alpha on ConvAbuse",
            "NLTK",
            10,
            *_both(
                lambda f: alpha(ska.RaterMatrix.from_long(f), level="masi"),
                lambda f: peers.nltk_task(f, distance=masi_distance).alpha(),
                sets,
            ),
        )


def races_of_tasks(rng):
    whole = samples.ratings(rng, 10_000, 4, 6)
    for container in samples.NUMERIC:
        yield (
            f"ICC, 10,000 x 4 whole numbers, {container}",
            "rater-agreement",
            1 if container == "lists" else 2,
            *_both(
                ska.intraclass_correlation_score,
                peers.ICC["rater-agreement"],
                samples.CONTAINERS[container](whole),
            ),
        )
    values = samples.measurements(rng, 10_000, 4)
    yield (
        "icc_report with analytic intervals, 10,000 x 4",
        "pingouin",
        6,
        lambda: [
            row[c]
            for row in ska.icc_report(values, method="analytic").values()
            for c in ("score", "f", "df1", "df2")
        ],
        partial(peers.pingouin_table, samples.long_frame(values)),
    )
    pair = samples.ratings(rng, 2000, 2, 2).T.copy()
    yield (
        "Default interval for F1, 2,000 items",
        "SciPy over scikit-learn",
        300,
        lambda: ska.bootstrap_ci("f1", *pair).score,
        partial(peers.scipy_bootstrap, *pair, f1_score),
    )
    for method in ("percentile", "bca"):
        yield (
            f"Black-box interval, {method}, 2,000 items",
            "SciPy",
            1,
            lambda method=method: (
                ska.bootstrap_ci(_mean_error, *pair, method=method).score
            ),
            partial(peers.scipy_bootstrap, *pair, _mean_error, method),
        )
    grades = samples.ratings(rng, 10_000, 1).ravel()
    scores = 1 + 0.5 * grades + rng.normal(0, 0.5, len(grades))
    found = [ska.optimal_cutpoints(grades, scores), peers.nelder_mead(grades, scores)]
    ours, theirs = (
        their_kappa(grades, np.digitize(scores, x), weights="quadratic") for x in found
    )
    assert ours >= theirs
    yield (
        f"Cut points, 10,000 items (kappa {ours:.4f} against {theirs:.4f})",
        "Nelder-Mead over scikit-learn",
        15,
        *_both(
            lambda *d: len(ska.optimal_cutpoints(*d)),
            lambda *d: len(peers.nelder_mead(*d)),
            grades,
            scores,
        ),
    )
    proba = rng.dirichlet([1] * 5, len(grades))
    yield (
        "Soft-label score, 10,000 items",
        "scikit-learn",
        2,
        *_both(ska.soft_label_score, d2_brier_score, grades, proba),
    )


def races_with_compiled_peers(rng):
    for *shape, gaps in (
        *((n_items, 4, 0.1) for n_items in (60, 200, 1000)),
        *((200, 3, 0), (3000, 4, 0), (100_000, 5, 0)),
    ):
        table = samples.ratings(rng, *shape, gaps=gaps)
        theirs, size = peers.for_evalica(table), f"{shape[0]:,} x {shape[1]}"
        size += " with gaps" if gaps else ""
        for level in ("nominal", "ordinal"):
            yield (
                f"Alpha, {level}, {size}",
                "evalica",
                2,
                partial(alpha, table, level=level),
                partial(peers.evalica_alpha, theirs, level),
            )
            if 200 <= shape[0] <= 3000:
                yield (
                    f"Alpha's interval, {level}, {size}",
                    "evalica",
                    2,
                    partial(_score_with_interval, "krippendorff", table, level=level),
                    partial(peers.evalica_interval, theirs, level),
                )
    for n_items in (300, 20_000):
        truth, guess = samples.ratings(rng, n_items, 2, 2).T.astype(bool, order="C")
        yield (
            f"F1's interval, {n_items:,} items",
            "rapidstats",
            10,
            partial(_score_with_interval, "f1", truth, guess),
            partial(peers.rapidstats_f1, truth, guess),
        )
    truth, scores = truth[:2000], guess[:2000] + rng.normal(size=2000)
    yield (
        "AUC's interval as a black box, 2,000 items",
        "rapidstats",
        0,
        partial(_score_with_interval, roc_auc_score, truth, scores),
        partial(peers.rapidstats_auc, truth, scores),
    )


def _score_with_interval(*arguments, **options):
    return ska.bootstrap_ci(*arguments, **options).score


def _mean_error(truth, guess):
    return np.abs(truth - guess).mean()


def _read(name):
    return pd.read_csv(samples.SHARED_DATA / f"{name}.csv")


def import_seconds():
    """What importing the package adds to importing `sklearn.metrics`."""
    script = (
        "import time, sklearn.metrics; start = time.perf_counter(); "
        "import sk_agreement; print(time.perf_counter() - start)"
    )
    # As in an installed package, the bytecode is compiled already.
    with tempfile.TemporaryDirectory() as cache:
        settings = os.environ | {
            "PYTHONPYCACHEPREFIX": cache,
            "PYTHONDONTWRITEBYTECODE": "",
        }
        command = [sys.executable, "-c", script]
        return min(
            float(subprocess.check_output(command, env=settings)) for _ in range(4)
        )


def run(seed, only):
    rng = np.random.default_rng(seed)
    print_header("Work", "Our time", "Peer", "Speed-up", "Target", "")
    for work, peer, target, ours, theirs in races(rng):
        if only in work:
            (answer, our_time), (expected, their_time) = in_turns(ours, theirs)
            assert same(answer, expected), work
            ratio = their_time / our_time
            print_row(
                work,
                duration(our_time),
                peer,
                times(ratio),
                f"{target}x" if target else "",
                verdict(ratio >= target),
            )
    if only in "Import":
        seconds = import_seconds()
        print_row(
            "Import, after sklearn.metrics",
            duration(seconds),
            "",
            "",
            "50 ms",
            verdict(seconds < 0.05),
        )
