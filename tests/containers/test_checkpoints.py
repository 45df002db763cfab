"""What users have stored must open whole."""

import io
import re
import warnings
from collections import Counter
from enum import Enum

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sk_agreement as ska
from sk_agreement import OnlineAgreement
from tests.containers.test_online import streamed
from tests.support import ROOT, close, one_warning

ROWS = [
    ("lo", "lo"),
    ("lo", "mid"),
    ("mid", "hi"),
    ("hi", "hi"),
    ("hi", None),
    ("hi", None),
]
SCALE = ("lo", "mid", "hi", "top")
A, AB, B, EMPTY = map(frozenset, ("a", "ab", "b", ""))
# What each file was given: its items and its scale. Release 0.1.0 wrote format 1,
# release 0.2.0 format 2, and release 0.4.0 format 3.
STORED = {
    "named": (ROWS, ("hi", "lo", "mid")),
    "past_64_bits": ([(2**70, 2**70 + 1), (5, 5), (5, None)], (5, 2**70, 2**70 + 1)),
    "plain": (ROWS, ("hi", "lo", "mid")),
    "declared": (ROWS, SCALE),
    "unordered": (ROWS, SCALE),
    "ordered": (ROWS, SCALE),
    "spellings": (
        [("Yes", "yes"), ("yes", "yes"), ("nan", "no"), ("no", "no"), ("no ", "no")],
        ("Yes", "nan", "no", "no ", "yes"),
    ),
    "blank": ([("a", "a"), ("", "a"), ("", ""), ("a", None)], ("a", "")),
    "numbers": ([(0.5, 1, None), (1, 1, 2), (2, 2, 2), (2, 2, 2)], (0.5, 1, 2, 4)),
    "huge": (
        [(2**60, 2**60 + 1), (2**60, 2**60), (5, 5), (5, None)],
        (5, 2**60, 2**60 + 1),
    ),
    "sets": ([(A, AB), (EMPTY, EMPTY), (B, None)], (EMPTY, A, B, AB)),
}


def contents(stream):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        matrix = ska.RaterMatrix(stream)
    rows = matrix.to_dataframe("polars").rows()
    as_label = lambda x: frozenset(x) if isinstance(x, list) else x  # noqa: E731
    return Counter({tuple(map(as_label, row[:-1])): row[-1] for row in rows}), matrix


@pytest.mark.parametrize(
    "path",
    sorted(ROOT.glob("tests/data/checkpoints_format_*/*")),
    ids=lambda p: f"{p.parent.name}-{p.name}",
)
def test_every_released_format_opens_whole(path):
    read = (
        pd.read_csv
        if path.suffix == ".csv"
        else pl.read_parquet
        if path.stem == "huge"
        else pd.read_parquet
    )
    rows, scale = STORED[path.stem]
    opened = OnlineAgreement.from_dataframe(read(path))
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        saved_again = OnlineAgreement.from_dataframe(opened.to_dataframe())
    for stream in (opened, saved_again):
        counts, matrix = contents(stream)
        assert counts == Counter(rows)
        assert sorted(matrix.labels, key=repr) == sorted(scale, key=repr)
        if path.stem.endswith("ordered"):
            assert matrix.raters == ("human", "model")
        if path.stem == "named":
            assert matrix.raters == (("m", 1), ("m", 2))
        if path.stem in ("declared", "ordered"):
            assert ska.cohen_kappa_score(stream, weights="quadratic") == close(9 / 13)


@pytest.mark.parametrize(
    "names", [None, [101, 102], [("m", 1), ("m", 2)], ["index", "count"]]
)
@pytest.mark.parametrize("through", ["parquet", "csv", "polars"])
def test_shuffled_and_stacked_rows_keep_scale_and_names(names, through, tmp_path):
    stream = OnlineAgreement(SCALE)
    stream.update_many(ska.RaterMatrix(ROWS, raters=names))
    saved = pd.concat([stream.to_dataframe()] * 2).sample(frac=1, random_state=0)
    saved.to_parquet(tmp_path / "counts")
    read = {
        "parquet": lambda: pd.read_parquet(tmp_path / "counts"),
        "polars": lambda: pl.read_parquet(tmp_path / "counts"),
        "csv": lambda: pd.read_csv(io.StringIO(saved.to_csv(index=False))),
    }
    counts, matrix = contents(OnlineAgreement.from_dataframe(read[through]()))
    assert counts == Counter(ROWS * 2)
    assert (matrix.labels, matrix.raters) == (SCALE, tuple(names or (0, 1)))
    assert ska.cohen_kappa_score(matrix, weights="quadratic") == close(9 / 13)


def test_stacked_scales_must_agree():
    frames = [streamed(ROWS, scale).to_dataframe() for scale in (SCALE, SCALE[::-1])]
    with pytest.raises(ValueError, match="scales differ"):
        OnlineAgreement.from_dataframe(pd.concat(frames))


@pytest.mark.parametrize("backend", ["pandas", "polars"])
@pytest.mark.parametrize(("big", "small"), [(2**60, 5), (2**70, 5), (2**60, 0.5)])
def test_large_integers_survive_a_file(backend, big, small, tmp_path):
    rows, path = (
        [(big, big + 1), (big, big), (small, small), (small, None)],
        tmp_path / "counts",
    )
    saved = streamed(rows).to_dataframe(backend)
    saved.to_parquet(path) if backend == "pandas" else saved.write_parquet(path)
    restored = OnlineAgreement.from_dataframe(
        (pd if backend == "pandas" else pl).read_parquet(path)
    )
    for row in rows:
        restored.revert(*row)
    assert len(restored) == 0


def test_a_checkpoint_is_scored_like_its_stream():
    stream = streamed([("Yes", "yes"), ("yes", "yes"), ("no", "no"), ("no", "yes")])
    with one_warning(UserWarning, "count as one label"):
        saved = stream.to_dataframe()
    assert ska.cohen_kappa_score(OnlineAgreement.from_dataframe(saved)) == close(0.5)


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
@pytest.mark.parametrize(
    "labels",
    [
        ["lo", "mid", "hi"],
        [0.5, 1, 2],
        [2**53, 2**53 + 1, 0],
        [frozenset(), frozenset("a"), frozenset("ab")],
    ],
    ids=["text", "numbers", "huge", "sets"],
)
@pytest.mark.parametrize("declared", [False, True])
def test_checkpoints(backend, labels, declared):
    a, b, _ = labels
    stream = streamed(
        [(a, a), (a, a), (b, b), (a, b), (b, None)], labels if declared else None
    )
    restored = OnlineAgreement.from_dataframe(stream.to_dataframe(backend))
    assert restored.to_dataframe().equals(stream.to_dataframe())
    assert ska.RaterMatrix(restored).labels == ska.RaterMatrix(stream).labels


@pytest.mark.parametrize(
    "table",
    [[({"a"}, set()), ({"a", "b"}, None)], [(True, None), (False, True), (2, 0)]],
)
def test_checkpoints_fit_in_parquet(table, tmp_path):
    streamed(table).to_dataframe().to_parquet(tmp_path / "counts")
    restored = OnlineAgreement.from_dataframe(pd.read_parquet(tmp_path / "counts"))
    for row in table:
        restored.revert(*row)
    assert len(restored) == 0


def test_counts_with_an_empty_cell():
    counts = {"a": list("xxyy"), "b": list("xyxy"), "count": [1, 0, 1, 1]}
    assert ska.cohen_kappa_score(OnlineAgreement.from_dataframe(counts)) == close(0.4)


SCALARS = [
    st.integers(),
    st.integers(-9, 9).map(np.int64),
    st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    st.text(st.characters(exclude_categories=[]), min_size=1),
    st.binary(),
    st.dates(),
    st.datetimes(),
    st.timedeltas(),
    st.uuids(),
    st.integers(0, 9).map(lambda x: pd.Interval(x, x + 0.5)),
]
NESTED = st.recursive(
    st.one_of(*SCALARS[:4], st.none()),
    lambda parts: (
        st.frozensets(parts, max_size=3) | st.lists(parts, max_size=3).map(tuple)
    ),
    max_leaves=5,
)
KINDS = [*SCALARS, st.frozensets(NESTED, max_size=3), st.tuples(NESTED, NESTED)]


def through_parquet(frame, backend):
    file = io.BytesIO()
    if backend == "pyarrow":
        pq.write_table(frame, file)
        return pq.read_table(file)
    frame.to_parquet(file) if backend == "pandas" else frame.write_parquet(file)
    return (pd if backend == "pandas" else pl).read_parquet(io.BytesIO(file.getvalue()))


@settings(max_examples=150)
@given(
    labels=st.sampled_from(KINDS).flatmap(
        lambda kind: st.lists(kind, min_size=1, max_size=4, unique=True)
    ),
    names=st.lists(
        st.one_of(*KINDS), min_size=2, max_size=2, unique_by=(ascii, hash, str)
    ),
)
@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_label_and_name_comes_back_equal(backend, labels, names):
    if isinstance(labels[0], str):
        stream = OnlineAgreement(labels)  # so that no spelling is a gap or a slip
    else:
        stream = OnlineAgreement()
    stream.update_many(ska.RaterMatrix([[None, None]], raters=names))
    rows = [(labels[0], x) for x in labels] + [(labels[-1], None)]
    for row in rows:
        stream.update(*row)
    saved = stream.to_dataframe(backend)
    for frame in (saved, through_parquet(saved, backend)):
        restored = OnlineAgreement.from_dataframe(frame)
        assert ska.RaterMatrix(restored, labels=labels).raters == tuple(names)
        for row in [*rows, (None, None)]:
            restored.revert(*row)
        assert len(restored) == 0


class Colour(Enum):
    RED = 1


@pytest.mark.parametrize("odd", [Colour.RED, (1, 2j), pd.Timestamp(1)])
def test_what_would_not_come_back_is_refused_by_name(odd):
    labelled, named = streamed([(odd, odd)]), OnlineAgreement()
    named.update_many({odd: [1], "B": [2]})
    for stream in (labelled, named):
        with pytest.raises(ValueError, match=re.escape(f"cannot store {odd!r}")):
            stream.to_dataframe()


@pytest.mark.parametrize("names", [np.array([101, 102]), ["rater_0", "rater_1"]])
def test_later_batches_are_joined_by_the_restored_names(names):
    a, b = names
    first, second = [0] * 75 + [1] * 25, [0] * 25 + [1] * 75
    stream = OnlineAgreement()
    stream.update_many({a: first, b: second})
    restored = OnlineAgreement.from_dataframe(stream.to_dataframe())
    restored.update_many({b: second, a: first})
    assert ska.cohen_kappa_score(restored) == close(0.2)


def test_one_batch_does_not_settle_the_codes_of_another():
    clean, coded = OnlineAgreement(), streamed([(1, 1), (-99, 2), (3, 3)])
    clean.update_many(ska.RaterMatrix([[1, 2], [3, 3]], missing_values=[]))
    stacked = pd.concat([clean.to_dataframe(), coded.to_dataframe()])
    for both in (clean + coded, OnlineAgreement.from_dataframe(stacked)):
        with pytest.raises(ValueError, match="-99"):
            ska.krippendorff_alpha_score(both, level="interval")


def test_format_2_settled_far_values_for_the_whole_checkpoint():
    stored = {"a": [None, 1, 2, 99], "b": [None, 1, 2, 99], "count": [0, 1, 1, 1]}
    stored["checkpoint_2"] = ['{"settled": ["far values"]}', None, None, None]
    stream = OnlineAgreement.from_dataframe(stored)
    assert ska.krippendorff_alpha_score(stream, level="interval") == 1


@pytest.mark.parametrize("backend", ["polars", "pyarrow"])
@pytest.mark.parametrize("as_rating", [lambda span: {span}, lambda span: span])
def test_a_matrix_of_spans_keeps_them_apart_in_a_dataframe(backend, as_rating):
    spans = [(0, 4, "PER"), (4, 0, "PER"), (7, 9, "LOC")]
    rows = [[as_rating(spans[at]) for at in row] for row in ([0, 1], [0, 0], [2, 2])]
    frame = ska.RaterMatrix(rows).to_dataframe(backend)
    assert ska.percent_agreement_score(frame) == close(2 / 3)


@pytest.mark.parametrize("backend", ["pandas", "polars"])
def test_a_later_format_is_refused_by_name(backend):
    stored = streamed(ROWS, SCALE).to_dataframe(backend)
    later = {name.replace("_3", "_4"): stored[name] for name in stored.columns}
    with pytest.raises(ValueError, match=r"format 4 .*'checkpoint_4'.*Upgrade"):
        OnlineAgreement.from_dataframe(later)


def test_raters_may_be_named_like_a_later_format():
    stream = OnlineAgreement(["a", "b"])
    stream.update_many({"checkpoint_4": [*"aabb"], "checkpoint_50": [*"abbb"]})
    restored = OnlineAgreement.from_dataframe(stream.to_dataframe())
    assert ska.percent_agreement_score(restored) == close(3 / 4)


def test_a_checkpoint_remembers_that_there_are_no_codes():
    stream = OnlineAgreement()
    stream.update_many(ska.RaterMatrix([[1, 1], [2, 2], [99, 99]], missing_values=[]))
    restored = OnlineAgreement.from_dataframe(stream.to_dataframe())
    assert ska.krippendorff_alpha_score(restored, level="interval") == 1
