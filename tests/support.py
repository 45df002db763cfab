"""The table of all metrics, simulated ratings, and the optional shared data."""

import json
import warnings
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.exceptions import UndefinedMetricWarning

import sk_agreement as ska

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the reference values and data in ../shared are absent"
)
# Shrout and Fleiss (1979): six items by four raters.
SHROUT_FLEISS = [
    [9, 2, 5, 8],
    [6, 1, 3, 2],
    [8, 4, 6, 8],
    [7, 1, 2, 6],
    [10, 5, 6, 9],
    [6, 2, 4, 7],
]


class Case(NamedTuple):
    """A metric with options, and the tables that it takes."""

    name: str
    function: object
    options: dict
    two_raters: bool = False
    complete: bool = False
    needs_raters: bool = False

    def __call__(self, *data, **more):
        return self.function(*data, **self.options, **more)

    def __str__(self):
        return "-".join([self.name, *map(str, self.options.values())])

    @property
    def nominal(self):
        """Whether it uses neither order nor distance."""
        ordered = self.name in ("ac2", "kendall", "icc", "concordance")
        return not ordered and self.options.keys() <= {"chance_from"}

    @property
    def any_labels(self):
        """Whether it takes ratings without the label 1, which it would single out."""
        return self.name != "specific_agreement"

    @property
    def takes_panel(self):
        return not self.options.get("form", "").endswith("k")

    def table(self, rng, n_items=30, n_raters=4, gaps=0.2, n_labels=5):
        n_raters = 2 if self.two_raters else n_raters
        return simulate(rng, n_items, n_raters, 0 if self.complete else gaps, n_labels)


def _cases(name, function, option=None, values=(), **needs):
    variants = [{}] + [{option: value} for value in values]
    return [Case(name, function, options, **needs) for options in variants]


_WEIGHTS = "weights", ("linear", "quadratic", "radical")
_ICC = ska.intraclass_correlation_score
METRICS = [
    *_cases("percent_agreement", ska.percent_agreement_score, *_WEIGHTS),
    *_cases(
        "cohen", ska.cohen_kappa_score, *_WEIGHTS, two_raters=True, needs_raters=True
    ),
    *_cases("conger", ska.conger_kappa_score, *_WEIGHTS, needs_raters=True),
    *_cases("light", ska.light_kappa_score, *_WEIGHTS, needs_raters=True),
    *_cases("scott", ska.scott_pi_score, *_WEIGHTS),
    *_cases("fleiss", ska.fleiss_kappa_score, *_WEIGHTS),
    *_cases("ac1", ska.gwet_ac1_score),
    *_cases("ac2", ska.gwet_ac2_score, "weights", ("quadratic", "ordinal")),
    *(
        Case(name, function, {"chance_from": "all"}, needs_raters=name == "conger")
        for name, function in [
            ("conger", ska.conger_kappa_score),
            ("fleiss", ska.fleiss_kappa_score),
            ("ac1", ska.gwet_ac1_score),
            ("ac2", ska.gwet_ac2_score),
        ]
    ),
    *_cases("brennan_prediger", ska.brennan_prediger_score, *_WEIGHTS),
    *_cases(
        "krippendorff",
        ska.krippendorff_alpha_score,
        "level",
        ("ordinal", "interval", "ratio"),
    ),
    *_cases("specific_agreement", ska.specific_agreement_score),
    *_cases("kendall", ska.kendall_w_score, complete=True, needs_raters=True),
    *_cases(
        "icc", _ICC, "form", ("C,1", "A,k", "C,k"), complete=True, needs_raters=True
    ),
    *_cases("icc", _ICC, "form", ("1,1", "1,k"))[1:],
    *_cases(
        "concordance",
        ska.concordance_correlation_score,
        two_raters=True,
        needs_raters=True,
    ),
]


def each_metric(keep=lambda case: True):
    return pytest.mark.parametrize("case", list(filter(keep, METRICS)), ids=str)


def simulate(rng, n_items, n_raters, gaps=0.0, n_labels=5, accuracy=0.7):
    """Raters who give the true label from 1...n_labels, or else guess. NaN is a gap."""
    shape = n_items, n_raters
    truth = rng.integers(1, n_labels + 1, (n_items, 1))
    guess = rng.integers(1, n_labels + 1, shape)
    table = np.where(rng.random(shape) < accuracy, truth, guess).astype(float)
    table[rng.random(shape) < gaps] = np.nan
    return table


def as_lists(table, convert=int):
    return [[None if x != x else convert(x) for x in row] for row in table.tolist()]


def as_long(table):
    """One row per rating."""
    item, rater = np.nonzero(~np.isnan(table))
    return pd.DataFrame({"item": item, "rater": rater, "rating": table[item, rater]})


def close(expected, tolerance=1e-9):
    return pytest.approx(expected, rel=tolerance, abs=tolerance, nan_ok=True)


def limits(estimate):
    return estimate.score, estimate.ci_lower, estimate.ci_upper


@contextmanager
def one_warning(category, match):
    with pytest.warns(category, match=match) as caught:
        yield
    assert len(caught) == 1


@contextmanager
def undefined_allowed():
    """For tiny tables, whose scores may be undefined or rest on very uneven work."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UndefinedMetricWarning)
        warnings.filterwarnings(
            "ignore",
            "(Conger|Light)'s kappa weighs|Every rating is|.* confusion matrix|Every "
            "cluster|Many annotators rated under",
        )
        yield


def labels_if_in_doubt(table):
    """The labels seen, where some raters share none, or each row is a ranking."""
    columns = [set(column) - {None} for column in zip(*table, strict=True)]
    columns = [column for column in columns if column]
    reached = set(columns[0]) if columns else set()
    for _ in columns:
        reached = reached.union(*(column for column in columns if column & reached))
    seen = set().union(*columns)
    ranks = all(len(row) == len(seen) > 2 and set(row) == seen for row in table)
    return sorted(seen) if ranks or reached != seen else None


@cache
def shared_csv(name):
    return pd.read_csv(SHARED / "data" / f"{name}.csv")


@cache
def shared_ratings(name):
    return ska.RaterMatrix.from_long(shared_csv(name))


def shared_items(name):
    return shared_csv(f"{name}_items").set_index("item")


def shared_reference(name):
    text = (SHARED / "data" / "reference.json").read_text(encoding="utf-8")
    return json.loads(text)["datasets"][name]


class Echo(BaseEstimator):
    """A fitted model whose predictions are its input."""

    def predict(self, X):
        return X

    predict_proba = predict


def shared_measurements(name):
    return shared_csv(f"measurements/{name}")
