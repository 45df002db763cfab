"""How often each 95% interval holds the truth: python -m benchmarks.coverage

Each family of settings is split in two by a hash of their names. Tune on one half,
and publish the other.
"""

import argparse
import sys
import warnings
import zlib
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from benchmarks import (
    design_populations,
    measurement_populations,
    model_populations,
    panel_populations,
    populations,
    rater_populations,
    real_populations,
    regression_populations,
    swapping,
)
from benchmarks.timing import print_header, print_row, verdict

METHODS = ("auto", "percentile")
FLOOR = 0.92
# No test could be expected to find a smaller difference.
NO_DIFFERENCE = 0.02
# By family: the least mean and worst coverage, and the most median relative width.
TARGETS = {
    "real ratings": (0.95, 0.88, None),
    "five-point": (0.95, 0.91, None),
    "continuous": (0.95, 0.91, None),
    "scale not declared": (0.95, 0.91, None),
    "3 to 6 clusters, nominal": (0.93, 0.93, None),
    "3 to 6 clusters, with distances": (0.95, None, 2.1),
    "new raters, panel of 3": (0.94, 0.89, 2.1),
    "new raters, panel of 5": (0.94, 0.89, 1.45),
    "new raters, panel of 10": (0.94, 0.89, 1.25),
    "new raters, crowd": (0.95, 0.90, 1.55),
    "ICC, 3 to 6 random raters": (0.95, 0.86, 1.55),
    "ICC, 3 to 6 random raters, asked for": (0.95, 0.90, None),
    "ICC, 2 random raters": (0.88, 0.78, 1.5),
    "crossed clusters": (0.95, 0.88, 1.4),
    "ICC(A) with gaps, fixed raters": (0.94, 0.91, 1.15),
    "ICC(C) with gaps, fixed raters": (0.91, 0.91, None),
    "ICC(A) with gaps, random raters": (0.93, 0.85, 1.45),
    "slips": (0.95, 0.88, 1.2),
    "correlations in any units": (0.92, 0.92, None),
    "macro, rare classes": (0.95, 0.89, 1.9),
    "macro, well filled": (0.93, 0.93, None),
    "precision and recall, 20 items": (0.93, 0.93, 1.15),
    "in an annotator's seat": (0.92, 0.92, None),
    "in an annotator's seat, gaps": (0.92, 0.92, None),
    "in an annotator's seat, clusters": (0.92, 0.92, None),
    "in an annotator's seat, rare label": (0.92, 0.92, None),
    "correlations with a panel": (0.92, 0.92, None),
    "functions": (0.93, 0.85, 1.4),
    "limits of agreement, normal": (0.93, 0.93, None),
    "limits of agreement, Laplace": (0.90, 0.90, None),
    "replicates": (0.92, 0.92, None),
    "replicates, random raters": (0.90, 0.90, None),
    "weighted averages": (0.92, 0.92, None),
    "weighted averages, long tails": (0.92, 0.92, None),
    "long tails, test sets": (0.95, 0.92, None),
    "long tails, common classes": (0.90, 0.90, None),
    "gross errors, differences": (0.92, 0.92, None),
    "ICC, five or six subjects": (0.93, 0.93, None),
    "unbalanced repeats, bias": (0.93, 0.93, None),
    "unbalanced repeats, upper": (0.90, 0.90, None),
    "SD and repeatability, normal": (0.93, 0.93, None),
    "SD and repeatability, t5": (0.90, 0.90, None),
    "these raters, asked for": (0.91, 0.91, None),
    "SEM": (0.92, 0.92, None),
    "SEM, new raters": (0.92, 0.92, None),
    "part of a declared scale": (0.95, 0.92, 1.3),
    "by groups with different ranges": (0.95, 0.92, 1.3),
    "clustered differences, equal models": (0.94, 0.94, None),
    **{f"ICC, a main rater among {k}": (0.92, 0.92, None) for k in (3, 10, 60)},
    **{
        setting.family: (0.92, 0.92, None)
        for setting in regression_populations.settings()
        if setting.family != "rmse, long-tailed errors"
    },
    "large crowds": (0.92, 0.92, None),
    "heavy-tailed crowds": (0.92, 0.92, None),
}
# By family: the most power that a setting may lose to a permutation test, and its bias.
MOST_POWER_LOST = {"clustered differences": 0.10}
MOST_BIAS = {f"ICC, a main rater among {k}": 0.02 for k in (3, 10, 60)}


class Finding(NamedTuple):
    """Width and Winkler's interval score are relative to the oracle's.

    That is the interval which the estimates' true distribution would give.
    """

    coverage: float
    width: float
    interval_score: float
    # How often the interval leaves out zero, for a difference that is not zero.
    power: float
    # The same for a permutation test, where there are two models.
    power_of_swaps: float
    bias: float
    # The share of samples that were refused, or had no score.
    skipped: float


def all_settings():
    return [
        *populations.settings(),
        *real_populations.settings(),
        *rater_populations.settings(),
        *model_populations.settings(),
        *panel_populations.settings(),
        *measurement_populations.settings(),
        *design_populations.settings(),
        *regression_populations.settings(),
    ]


def halves(settings):
    """Each family's settings for tuning, and those that are held out."""
    families = defaultdict(list)
    for setting in settings:
        families[setting.family].append(setting)
    tuning, held_out = [], []
    for family in families.values():
        family.sort(key=lambda setting: zlib.crc32(str(setting).encode()))
        tuning += family[1::2]
        held_out += family[::2]
    return {"tuning": tuning, "held-out": held_out}


def study(setting, methods=METHODS, runs=600, seed=0):
    """Each method's finding, over the samples that have a score."""
    rng = np.random.default_rng([seed, zlib.crc32(str(setting).encode())])
    is_difference = setting.against_humans or len(setting.models) == 2
    found = {m: [] for m in methods if not (is_difference and m == "analytic")}
    with warnings.catch_warnings(action="ignore"):
        truth, told_apart = setting.truth(), []
        is_real = is_difference and abs(truth) > NO_DIFFERENCE
        for run in range(runs):
            sample = setting.draw(rng)
            if is_real and swapping.can_swap(setting):
                own = np.random.default_rng(run)
                told_apart.append(swapping.tells_apart(setting, sample, own))
            for method, rows in found.items():
                # A tiny sample may leave an interval without two units to resample.
                # Such samples are counted, so that no refusal passes for coverage.
                with suppress(ValueError):
                    rows.append(
                        setting.estimate(sample, method=method, random_state=run)
                    )
        return {
            m: _finding(np.reshape(rows, (-1, 3)), truth, is_real, told_apart, runs)
            for m, rows in found.items()
        }


def _finding(rows, truth, real_difference, told_apart, runs):
    score, lower, upper = rows[~np.isnan(rows[:, 0])].T
    if not len(score):
        return Finding(0, *[np.nan] * 5, 1)
    low, high = np.quantile(score - truth, [0.025, 0.975])

    def winkler(lower, upper):
        missed_by = np.maximum(lower - truth, 0) + np.maximum(truth - upper, 0)
        return np.nanmean(upper - lower + 2 / 0.05 * missed_by)

    return Finding(
        np.mean((lower <= truth) & (truth <= upper)),
        np.nanmedian(upper - lower) / (high - low),
        winkler(lower, upper) / winkler(score - high, score - low),
        np.mean(lower > 0 if truth > 0 else upper < 0) if real_difference else np.nan,
        np.mean(told_apart) if told_apart else np.nan,
        score.mean() - truth,
        1 - len(score) / runs,
    )


def _print_family(name, results, methods):
    """One row, and whether it meets its targets."""

    def shares(method):
        own = [result[method].coverage for result in results if method in result]
        return f"{np.mean(own):.3f} / {min(own):.3f}" if own else ""

    coverage, width, interval_score, power, of_swaps, bias, skipped = np.transpose(
        [r["auto"] for r in results]
    )
    is_paired = of_swaps == of_swaps
    powers = [x[is_paired] for x in (power, of_swaps)] if is_paired.any() else [power]
    powers = [x[x == x] for x in powers]
    mean, worst, widest = TARGETS.get(name, (None,) * 3)
    met = (
        coverage.mean() >= (mean or 0)
        and coverage.min() >= (worst or 0)
        and np.median(width) <= (widest or np.inf)
        and not (of_swaps - power > MOST_POWER_LOST.get(name, 1)).any()
        and not (np.abs(bias) > MOST_BIAS.get(name, np.inf)).any()
    )
    print_row(
        name,
        len(results),
        shares("auto"),
        f"{np.median(width):.2f} / {width.max():.2f}",
        f"{np.median(interval_score):.2f}",
        " / ".join(f"{own.mean():.2f}" for own in powers if len(own)),
        f"{skipped.max():.3f}" if skipped.any() else "",
        *map(shares, methods[1:]),
        verdict(met),
    )
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", default="held-out", choices=["tuning", "held-out"])
    parser.add_argument("--runs", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument(
        "--family",
        nargs="+",
        default=[""],
        help="only families with one of these in their name",
    )
    parser.add_argument(
        "--others",
        nargs="*",
        default=METHODS[1:],
        choices=["percentile", "bca", "studentized", "analytic"],
    )
    arguments = parser.parse_args()
    methods = ["auto", *arguments.others]
    chosen = [
        s
        for s in halves(all_settings())[arguments.half]
        if any(part in s.family for part in arguments.family)
    ]
    jobs = (delayed(study)(s, methods, arguments.runs, arguments.seed) for s in chosen)

    print("The default's", ", ".join(Finding._fields))
    families = defaultdict(list)
    finished = Parallel(arguments.jobs, return_as="generator")(jobs)
    for setting, result in zip(chosen, finished, strict=True):
        families[setting.family].append(result)
        print(*(f"{x:6.3f}" for x in result["auto"]), setting, flush=True)

    print(
        "\nMean / worst coverage; median / worst width, and median interval score, "
        "over the oracle's; power / a permutation test's\n"
    )
    print_header(
        "Family",
        "Settings",
        "Default",
        "Width",
        "Interval score",
        "Power",
        "Most skipped",
        *methods[1:],
        "",
    )
    met = {name: _print_family(name, own, methods) for name, own in families.items()}
    _print_family("all", [r for results in families.values() for r in results], methods)
    if missed := [name for name in met if not met[name]]:
        sys.exit(f"Missed the targets of: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
