"""Each engine, on Parquet files with gaps, against the same ratings in memory."""

import re
import warnings
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sk_agreement as ska
from sk_agreement._data import patterns
from sk_agreement._input.read import lazy, queries
from tests import naive
from tests.support import METRICS, as_lists, as_long, close, limits, simulate

WORDS = ["none", "few", "some", "many", "all"]


@pytest.fixture(
    scope="module",
    params=["polars", "duckdb", "dask", pytest.param("spark", marks=pytest.mark.spark)],
)
def scan(request):
    """A function from a folder of Parquet files to a lazy frame."""
    if request.param == "polars":
        import polars

        yield lambda folder: polars.scan_parquet(f"{folder}/*.parquet")
    elif request.param == "duckdb":
        import duckdb

        with duckdb.connect() as connection:
            yield lambda folder: connection.read_parquet(f"{folder}/*.parquet")
    elif request.param == "dask":
        import dask.dataframe
        from dask.distributed import Client, LocalCluster

        cluster = LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        )
        with cluster, Client(cluster):
            yield lambda folder: dask.dataframe.read_parquet(str(folder))
    else:
        from pyspark.sql import SparkSession

        options = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": "2",
        }
        session = (
            SparkSession.builder.master("local[2]").config(map=options).getOrCreate()
        )
        yield lambda folder: session.read.parquet(str(folder))
        session.stop()


@pytest.fixture
def frame(scan, tmp_path_factory):
    def write(columns):
        folder, table = tmp_path_factory.mktemp("parquet"), pa.table(columns)
        for part in range(3):
            pq.write_table(
                table.take(np.arange(part, len(table), 3)), folder / f"{part}.parquet"
            )
        return scan(folder)

    return write


def spelled(table, kind):
    """The table's cells in each kind of column, with every kind of gap."""
    if kind == "integers":
        return as_lists(table)
    fill, convert = (
        (np.nan, float) if kind == "floats" else ("", lambda x: WORDS[int(x) - 1])
    )
    rows = as_lists(table, convert)
    return [
        [fill if x is None and at % 2 else x for x in row]
        for at, row in enumerate(rows)
    ]


def wide(rows):
    return {
        f"rater {at}": list(column) for at, column in enumerate(zip(*rows, strict=True))
    }


def long(rows):
    cells = [
        (f"d{i}", "mn"[j % 2], j // 2, x)
        for i, row in enumerate(rows)
        for j, x in enumerate(row)
    ]
    return dict(
        zip(
            ["item", "model", "run", "rating"],
            map(list, zip(*cells, strict=True)),
            strict=True,
        )
    )


@pytest.mark.parametrize("kind", ["integers", "floats", "text"])
@pytest.mark.parametrize("layout", ["wide", "long"])
def test_equals_the_result_in_memory(frame, kind, layout, rng):
    table = simulate(rng, 300, 3, 0.2)
    rows, labels = spelled(table, kind), WORDS if kind == "text" else None
    if layout == "wide":
        counted = ska.RaterMatrix(frame(wide(rows)), labels=labels)
    else:
        counted = ska.RaterMatrix.from_long(
            frame(long(rows)), rater=["model", "run"], labels=labels
        )
        counted = counted.select(raters=[("m", 0), ("n", 0), ("m", 1)])
    assert len(counted) < 200
    for case in (case for case in METRICS if case.any_labels):
        if not (case.complete or case.two_raters):
            assert case(counted) == close(case(table)), case
    ours, theirs = (
        ska.bootstrap_ci("conger", t, random_state=0) for t in (counted, table)
    )
    assert (*limits(ours), ours.n_items) == close((*limits(theirs), theirs.n_items))


@pytest.mark.parametrize(
    "labels",
    [
        pa.array([False, True]),
        pa.array(["1", "0"]),
        pa.array(["b", "a"]).dictionary_encode(),
        pa.array([200, 0], pa.uint8()),
        pa.array([2**53, 2**53 + 1]),
        pa.array([Decimal(1), Decimal(2)], pa.decimal128(20)),
    ],
    ids=["booleans", "digits", "dictionary", "bytes", "huge", "decimal"],
)
def test_types_of_rating(frame, labels):
    ratings = labels.take([1, 1, 0, 1, 0, 0])
    data = {"item": [0, 0, 1, 1, 2, 2], "rater": list("ABABAB"), "rating": ratings}
    counted = ska.RaterMatrix.from_long(frame(data))
    assert set(counted.labels) == set(labels.to_pylist())
    assert ska.cohen_kappa_score(counted) == close(0.4)
    two_columns = frame({"A": ratings[::2], "B": ratings[1::2]})
    assert ska.cohen_kappa_score(two_columns) == close(0.4)


def test_functions_take_the_frame_itself(frame, rng):
    table = simulate(rng, 100, 2, 0.1)
    data = frame(wide(table.tolist()))
    assert ska.cohen_kappa_score(data) == close(ska.cohen_kappa_score(table))
    assert ska.agreement_report(data).to_dict() == close(
        ska.agreement_report(table).to_dict()
    )
    assert ska.pairwise_agreement("cohen", data)["rater 0", "rater 1"][
        "score"
    ] == close(ska.cohen_kappa_score(table))
    stream = ska.OnlineAgreement()
    stream.update_many(data)
    assert len(stream) == 100
    for call in (
        lambda: ska.cohen_kappa_score(data, table[:, 0]),
        lambda: ska.item_agreement(data),
        lambda: ska.RaterMatrix(data).items,
    ):
        with pytest.raises(ValueError, match="needs the items' order"):
            call()


def test_a_large_crowd_keeps_its_label_counts(frame, rng, monkeypatch):
    monkeypatch.setattr(lazy, "COLUMN_LIMIT", 5)
    table = simulate(rng, 60, 6, 0.4)
    counted = ska.RaterMatrix.from_long(
        frame(long(table.tolist())), rater=["model", "run"]
    )
    assert counted.raters is None
    assert ska.krippendorff_alpha_score(counted) == close(
        ska.krippendorff_alpha_score(table)
    )


def test_faults_in_a_long_frame(frame):
    data = {"item": [1, 1, 2, 1], "rater": list("ABAA"), "rating": [1, 2, 1, 1]}
    with pytest.raises(ValueError, match="more than one rating of item 1 by rater 'A'"):
        ska.RaterMatrix.from_long(frame(data))
    with pytest.raises(ValueError, match="no item"):
        ska.RaterMatrix.from_long(frame(data | {"item": [1, 1, 2, None]}))
    with pytest.raises(ValueError, match="no rater"):
        ska.RaterMatrix.from_long(frame(data | {"rater": ["A", "B", "A", None]}))
    with pytest.raises(ValueError, match="needs the rows' order"):
        ska.RaterMatrix.from_long(frame(data), duplicates="first")
    with pytest.raises(ValueError, match="long table"):
        ska.fleiss_kappa_score(frame(data))


def test_continuous_values_are_refused_at_the_limit(frame, rng, monkeypatch):
    for module in (queries, patterns):
        monkeypatch.setattr(module, "PATTERN_LIMIT", 100)
    table = rng.random((101, 2))
    icc = ska.intraclass_correlation_score
    assert icc(frame(wide(table[:100].tolist()))) == close(icc(table[:100]))
    with pytest.raises(ValueError, match=r"more than 100 distinct.*Round or bin"):
        icc(frame(wide(table.tolist())))


def test_lazy_frames_follow_the_rules_for_eager_ones(frame):
    pair = {"true_class_id": [1, 2, 2, 2], "pred_class_id": [1, 2, 2, 1]}
    assert ska.cohen_kappa_score(frame(pair)) == close(0.5)
    with pytest.raises(ValueError, match="looks like an item id"):
        ska.fleiss_kappa_score(frame({"item_id": [7, 8, 9, 10]} | pair))
    data = {"item": ["a", "a", " "], "rater": list("ABA"), "rating": [1, 2, 1]}
    with pytest.raises(ValueError, match="no item"):
        ska.RaterMatrix.from_long(frame(data))


def test_dask_columns_may_be_numbers():
    import dask.dataframe

    data = dask.dataframe.from_array(np.array([[2, 2], [1, 2], [1, 1]]))
    assert ska.cohen_kappa_score(data) == close(0.4)


def outcome(call):
    """The result or the error, and the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            matrix = call()
            result = (
                ska.krippendorff_alpha_score(matrix, level=lambda a, b: a != b),
                set(matrix.labels),
                set(matrix.raters or ()),
            )
        except ValueError as error:
            result = re.sub(r" in row \d+|Collect the frame first\. ", "", str(error))
    return result, sorted(str(each.message) for each in caught)


RATING_TYPES = {
    "integers": lambda x: pa.array(x),
    "float32": lambda x: pa.array([v and v / 10 for v in x], pa.float32()),
    "decimal": lambda x: pa.array(
        [v and Decimal(v) / 4 for v in x], pa.decimal128(6, 2)
    ),
    "slips": lambda x: pa.array(
        [["nan", "Yes", "yes ", "no", "N/A", ""][v or 0] for v in x]
    ),
    "categories": lambda x: pa.array(
        [v and "abcde"[v - 1] for v in x]
    ).dictionary_encode(),
}


@pytest.mark.parametrize("seed", range(15))
def test_any_long_frame_equals_the_eager_one(frame, seed):
    rng = np.random.default_rng(seed)
    kind = list(RATING_TYPES)[seed % 5]
    ratings = [x for row in as_lists(simulate(rng, 20, 3, 0.15)) for x in row]

    def blank():
        return [None, "", " "][rng.integers(3)]

    columns = {
        "doc.id": [f"d{at // 6}" for at in range(60)],
        "the part": ["b" if at // 3 % 2 else blank() for at in range(60)],
        "count": ["m"] * 60,
        "c0": [[blank(), "r1", "R1"][at % 3] for at in range(60)],
        "Dr. Ann": RATING_TYPES[kind](ratings),
    }
    rated = next(at for at, x in enumerate(ratings) if x in (1, 2) and at % 3)
    if seed == 10:
        columns["count"][rated] = columns["c0"][rated] = None
    options = {
        "item": ["doc.id", "the part"],
        "rater": None if seed in (6, 13) else ["count", "c0"],
        "rating": "Dr. Ann",
        "missing_values": {"slips": ["n/a"], "float32": [0.5], "integers": [5]}.get(
            kind
        )
        if seed >= 5
        else None,
    }
    ((lazy_score, *lazy_rest), lazy_said), ((score, *rest), said) = (
        outcome(partial(ska.RaterMatrix.from_long, data, **options))
        for data in (frame(columns), pa.table(columns))
    )
    assert (lazy_rest, lazy_said) == (rest, said)
    assert lazy_score == (score if seed == 10 else close(score))


@pytest.mark.parametrize("kind", RATING_TYPES)
def test_any_wide_frame_equals_the_eager_one(frame, kind, rng):
    raters = zip(
        ["count", "Dr. Ann", 'a "b"'],
        as_lists(simulate(rng, 40, 3, 0.15).T),
        strict=True,
    )
    columns = {name: RATING_TYPES[kind](column) for name, column in raters}
    ((lazy_score, *lazy_rest), lazy_said), ((score, *rest), said) = (
        outcome(partial(ska.RaterMatrix, data))
        for data in (frame(columns), pa.table(columns))
    )
    assert (lazy_rest, lazy_said, lazy_score) == (rest, said, close(score))


def test_repeated_column_names(rng):
    import dask.dataframe
    import duckdb

    table = simulate(rng, 30, 3)
    eager = pd.DataFrame(table, columns=list("abc"))
    names = ["label", "label", "c"]
    for data in (
        eager.set_axis(names, axis=1),
        pa.table(list(table.T), names),
        duckdb.from_df(eager).select("a as label, b as label, c"),
        dask.dataframe.from_pandas(eager.set_axis(names, axis=1), 2),
    ):
        assert ska.fleiss_kappa_score(data) == close(
            naive.score("fleiss", as_lists(table))
        )
        with pytest.raises(ValueError, match="2 columns named 'label'"):
            ska.RaterMatrix.from_long(data, item="c", rater=None, rating="label")


def test_fractional_categories_in_dask(rng):
    import dask.dataframe

    table = simulate(rng, 30, 3)
    halves = as_long(table / 2).astype({"rating": "category", "rater": "category"})
    counted = ska.RaterMatrix.from_long(dask.dataframe.from_pandas(halves, 2))
    assert ska.intraclass_correlation_score(counted) == close(
        naive.score("icc", as_lists(table))
    )
