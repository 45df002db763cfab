"""Every way in which a table, or a prediction beside one, reaches the library."""

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from sklearn.base import BaseEstimator

import sk_agreement as ska
from tests.support import limits, simulate

QUICK = {"n_resamples": 20, "random_state": 0}


def streamed(frame):
    stream = ska.OnlineAgreement()
    stream.update_many(frame[:7])
    for row in frame[7:].to_numpy(object):
        stream.update(*row)
    return stream


def melted(frame):
    long = (
        frame.rename_axis("item")
        .reset_index()
        .melt("item", var_name="rater", value_name="rating")
    )
    return ska.RaterMatrix.from_long(long)


CONTAINERS = {
    "pandas": lambda frame: frame,
    "dict": lambda frame: {name: frame[name].tolist() for name in frame},
    "nested dict": lambda frame: frame.to_dict(),
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "matrix": ska.RaterMatrix,
    "stream": streamed,
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "duckdb": lambda frame: duckdb.from_arrow(pa.Table.from_pandas(frame)),
    "long": melted,
}


def _alpha_row(table):
    return table["krippendorff"].score


# Each takes a table and alpha's options, and gives numbers.
TASKS = {
    "score": ska.krippendorff_alpha_score,
    "bootstrap_ci": lambda t, **o: (
        ska.bootstrap_ci("krippendorff", t, **o, **QUICK).score
    ),
    "analytic_ci": lambda t, **o: limits(ska.analytic_ci("krippendorff", t, **o)),
    "permutation_test": lambda t, **o: (
        ska.permutation_test("krippendorff", t, **o, **QUICK).score
    ),
    "report": lambda t, **o: _alpha_row(ska.agreement_report(t, method=None, **o)),
    "pairs": lambda t, **o: ska.pairwise_agreement("krippendorff", t, **o).column(
        "score"
    ),
    "raters": lambda t, **o: ska.rater_agreement(
        "krippendorff", t, **o, **QUICK
    ).column("score"),
}


class Echo(BaseEstimator):
    """A fitted model whose predictions are its input."""

    def predict(self, X):
        return X


def _scored(panel, prediction, **options):
    with sklearn.config_context(enable_metadata_routing=True):
        scorer = ska.annotator_scorer("krippendorff", **options)
        return scorer(Echo(), prediction, annotations=panel)


# Each takes a panel, a prediction and alpha's options.
PREDICTION_TASKS = {
    "score": ska.krippendorff_alpha_score,
    "bootstrap_ci": lambda t, p, **o: (
        ska.bootstrap_ci("krippendorff", t, p, **o, **QUICK).score
    ),
    "analytic_ci": lambda t, p, **o: ska.analytic_ci("krippendorff", t, p, **o).score,
    "permutation_test": lambda t, p, **o: (
        ska.permutation_test("krippendorff", t, p, **o, **QUICK).score
    ),
    "report": lambda t, p, **o: _alpha_row(
        ska.agreement_report(t, p, method=None, **o)
    ),
    "annotators": lambda t, p, **o: ska.compare_to_annotators(t, p, **o, **QUICK)[
        "model"
    ]["score"],
    "scorer": _scored,
}


def each_way(*without):
    """A test's `run(frame, **options)`: every container, and every task."""
    ways = {
        name: lambda f, make=make, **o: TASKS["score"](make(f), **o)
        for name, make in CONTAINERS.items()
        if name not in without
    }
    ways |= {
        name: lambda f, task=task, **o: task(f, **o) for name, task in TASKS.items()
    }
    return pytest.mark.parametrize("run", ways.values(), ids=list(ways))


each_prediction_task = pytest.mark.parametrize(
    "run", PREDICTION_TASKS.values(), ids=list(PREDICTION_TASKS)
)


def sheet(rng, n_items=60, names=("Ann", "Bo", "Cy"), **options):
    return pd.DataFrame(
        simulate(rng, n_items, len(names), **{"n_labels": 3} | options),
        columns=list(names),
    )


def in_words(frame, words=("low", "mid", "high")):
    return frame.map(lambda x: None if x != x else words[int(x) - 1])
