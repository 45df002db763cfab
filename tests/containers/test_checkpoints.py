"""What users have stored must open whole."""

import io
import warnings
from collections import Counter

import pandas as pd
import polars as pl
import pytest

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
# What each file was given: its items and its scale. Release 0.1.0 wrote format 1, and
# release 0.2.0 format 2.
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
