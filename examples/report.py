"""Cross-validate a classifier and report its agreement, or report on a CSV file.

    python examples/report.py
    python examples/report.py ratings.csv ordinal

The file has one row per rating, in the columns item, rater and rating, separated
by commas, semicolons or tabs.
"""

import argparse
import csv
from contextlib import suppress

from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_predict, cross_validate
from sklearn.tree import DecisionTreeClassifier

from sk_agreement import RaterMatrix, agreement_report, agreement_scorers


def report_on_a_classifier():
    X, y = load_wine(return_X_y=True)
    tree = DecisionTreeClassifier(random_state=0)
    scorers = agreement_scorers(["cohen", "ac1", "krippendorff"])
    folds = cross_validate(tree, X, y, scoring=scorers)
    print("A decision tree on the wine data, in five folds")
    for name in scorers:
        print(f"{name:>12}", *(f"{score:.3f}" for score in folds[f"test_{name}"]))
    print()
    print(agreement_report(y, cross_val_predict(tree, X, y), random_state=0))


def report_on_a_file(path, level, labels):
    with open(path, newline="", encoding="utf-8-sig") as file:
        dialect = csv.Sniffer().sniff(file.readline(), delimiters=",;\t")
        file.seek(0)
        reader = csv.DictReader(
            file, delimiter=dialect.delimiter, skipinitialspace=True
        )
        reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or ()]
        rows = list(reader)
    if labels is None:
        for row in rows:
            with suppress(KeyError, TypeError, ValueError):
                row["rating"] = float(row["rating"])
    ratings = RaterMatrix.from_long(rows, labels=labels)
    print(ratings)
    print(agreement_report(ratings, level=level, random_state=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", nargs="?", help="a CSV file of item, rater and rating")
    parser.add_argument(
        "level",
        nargs="?",
        default="nominal",
        choices=["nominal", "ordinal", "interval", "ratio"],
    )
    parser.add_argument("--labels", nargs="+", help="text labels, lowest first")
    arguments = parser.parse_args()
    if arguments.path is None:
        report_on_a_classifier()
    else:
        try:
            report_on_a_file(arguments.path, arguments.level, arguments.labels)
        except (OSError, ValueError, csv.Error) as error:
            parser.exit(1, f"{arguments.path}: {error}\n")
