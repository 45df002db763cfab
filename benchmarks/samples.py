"""Simulated ratings, in each container that users keep them in."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
WORDS = np.array(["absent", "doubtful", "faint", "marked", "moderate", "severe"])


def ratings(rng, n_items, n_raters, n_labels=5, gaps=0.0):
    """Integers from 0; with gaps, floats and NaN."""
    shape = n_items, n_raters
    truth = rng.integers(n_labels, size=(n_items, 1))
    table = np.where(
        rng.random(shape) < 0.75, truth, rng.integers(n_labels, size=shape)
    )
    if not gaps:
        return table
    missing = rng.random(shape) < gaps
    missing[missing.all(axis=1), 0] = False  # Peers differ on items without ratings.
    return np.where(missing, np.nan, table)


def measurements(rng, n_items, n_raters):
    return rng.normal(50, 10, (n_items, 1)) + rng.normal(0, 4, (n_items, n_raters))


def crowd(rng, n_ratings, n_raters, n_labels=4, per_item=5):
    """A long frame in which each item has a few of many raters."""
    n_items = n_ratings // per_item
    steps = rng.integers(1, n_raters // per_item, (n_items, per_item))
    rater = (
        rng.integers(n_raters, size=(n_items, 1)) + steps.cumsum(axis=1)
    ) % n_raters
    return pd.DataFrame(
        {
            "item": np.arange(n_items).repeat(per_item),
            "rater": rater.ravel(),
            "rating": ratings(rng, n_items, per_item, n_labels).ravel(),
        }
    )


def long_frame(table):
    item, rater = np.nonzero(table == table)
    return pd.DataFrame({"item": item, "rater": rater, "rating": table[item, rater]})


def _words(table):
    words = WORDS.astype(object)[np.nan_to_num(table).astype(int)]
    return np.where(table == table, words, None)


def _nullable(table):
    return pd.DataFrame(table).astype("Int64")


def _long_text(table):
    frame = long_frame(table)
    return pd.DataFrame(
        {
            "item": "item " + frame["item"].astype(str),
            "rater": "rater " + frame["rater"].astype(str),
            "rating": pd.array(_words(frame["rating"].to_numpy()), dtype="str"),
        }
    )


# Each makes a container from a table; those in NO_GAPS cannot hold a gap.
CONTAINERS = {
    "integers": lambda t: t.astype(np.int64),
    "floats": lambda t: t.astype(float),
    "lists": lambda t: [
        [None if x != x else int(x) for x in row] for row in t.tolist()
    ],
    "fixed-width text": lambda t: WORDS[t.astype(int)],
    "object text": _words,
    "pandas text": lambda t: pd.DataFrame(_words(t), dtype="str"),
    "categorical": lambda t: pd.DataFrame(_words(t), dtype="category"),
    "nullable": _nullable,
    "Polars text": lambda t: pl.DataFrame(_words(t).T.tolist(), orient="col"),
    "long frame": _long_text,
}
NO_GAPS = ("integers", "fixed-width text")
NUMERIC = ("integers", "floats", "lists", "nullable")


def columns_of(table):
    """Each rater's labels, in the table's own kind of container."""
    if isinstance(table, list):
        return [list(column) for column in zip(*table, strict=True)]
    if isinstance(table, np.ndarray):
        return list(table.T.copy())
    return [table[name] for name in table.columns]


def spans(rng, n_spans):
    """Two raters' rows of spans, five to a document."""
    n_pairs = n_spans // 2
    start = rng.integers(5000, size=n_pairs)
    first = pd.DataFrame(
        {
            "item": np.arange(n_pairs) // 5,
            "rater": "A",
            "start": start,
            "end": start + rng.integers(1, 9, n_pairs),
            "tag": WORDS[rng.integers(6, size=n_pairs)],
        }
    )
    second = first.assign(rater="B", end=first["end"] + (rng.random(n_pairs) < 0.1))
    return pd.concat([first, second], ignore_index=True)
