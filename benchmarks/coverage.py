"""How often each 95% interval holds the truth: python -m benchmarks.coverage"""

import argparse
import warnings
import zlib

import numpy as np
from joblib import Parallel, delayed
from sklearn.exceptions import UndefinedMetricWarning

from benchmarks.populations import settings

METHODS = ("auto", "percentile", "bca", "analytic")
FLOOR = 0.92


def study(setting, methods=METHODS, runs=1000, seed=0):
    """Each method's coverage and median width, over the runs with a defined score."""
    rng = np.random.default_rng([seed, zlib.crc32(str(setting).encode())])
    if setting.against_humans or len(setting.models) == 2:
        methods = [method for method in methods if method != "analytic"]
    truth = setting.truth()
    found = {method: [] for method in methods}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UndefinedMetricWarning)
        for run in range(runs):
            sample = setting.draw(rng)
            for method in methods:
                found[method].append(
                    setting.estimate(sample, method=method, random_state=run)
                )
    results = {}
    for method, rows in found.items():
        score, lower, upper = np.transpose(rows)
        covered = (lower <= truth) & (truth <= upper)
        defined = ~np.isnan(score)
        results[method] = (
            covered[defined].mean(),
            np.nanmedian((upper - lower)[defined]),
        )
    return results


def width_ratio(result):
    """The default's median width over the percentile's, which can be zero."""
    width = result["percentile"][1]
    return result["auto"][1] / width if width > 1e-12 else np.inf


def summary_row(name, results, methods):
    cells = [name, len(results)]
    for method in methods:
        shares = [result[method][0] for result in results if method in result]
        cells.append(f"{np.mean(shares):.3f} / {min(shares):.3f}" if shares else "")
    cells.append(f"{np.median([width_ratio(result) for result in results]):.2f}")
    return "| " + " | ".join(map(str, cells)) + " |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--family", nargs="+", help="only these families of settings")
    parser.add_argument("--others", nargs="*", default=METHODS[2:], choices=METHODS[2:])
    arguments = parser.parse_args()
    methods = [*METHODS[:2], *arguments.others]
    chosen = [s for s in settings() if s.family in (arguments.family or [s.family])]
    jobs = (delayed(study)(s, methods, arguments.runs, arguments.seed) for s in chosen)

    print("Coverage of", ", ".join(methods), "and the default's relative width")
    families = {}
    finished = Parallel(arguments.jobs, return_as="generator")(jobs)
    for setting, result in zip(chosen, finished, strict=True):
        families.setdefault(setting.family, []).append(result)
        shares = " ".join(f"{result.get(m, [np.nan])[0]:5.3f}" for m in methods)
        short = "  <-- short" * bool(result["auto"][0] < FLOOR)
        print(f"{shares} {width_ratio(result):5.2f}  {setting}{short}", flush=True)

    print("\nMean / worst coverage\n")
    print(f"| Family | Settings | {' | '.join(methods)} | Median width |")
    print("|---" * (len(methods) + 3) + "|")
    for name, results in families.items():
        print(summary_row(name, results, methods))
    print(summary_row("all", [r for rs in families.values() for r in rs], methods))


if __name__ == "__main__":
    main()
