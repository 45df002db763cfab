"""Time the library beside its peers: python -m benchmarks [part ...]"""

import argparse
import importlib
import warnings

from benchmarks.timing import describe_machine

PARTS = (
    "targets",
    "matrix",
    "jobs",
    "baseline",
    "limits",
    "sizes",
    "false_alarms",
    "streams",
    "cluster",
    "against",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--only", default="", help="only rows with this in their name")
    parser.add_argument("--commit", default="HEAD", help="what 'against' compares with")
    parser.add_argument("--n-jobs", type=int, default=200, help="how many it draws")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}; choose from {', '.join(PARTS)}")
    warnings.simplefilter("ignore")  # The peers warn freely.
    print(describe_machine())
    for part in arguments.parts or PARTS:
        module = importlib.import_module(f"benchmarks.{part}")
        print(f"\n## {module.__doc__}\n")
        more = (arguments.commit, arguments.n_jobs) if part == "against" else ()
        module.run(arguments.seed, arguments.only, *more)


if __name__ == "__main__":
    main()
