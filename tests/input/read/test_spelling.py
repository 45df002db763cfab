"""One label in several spellings."""

from enum import Enum

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sk_agreement as ska
from sk_agreement import RaterMatrix
from sk_agreement import cohen_kappa_score as cohen
from sk_agreement import krippendorff_alpha_score as alpha
from tests.input.ways_in import (
    Echo,
    each_prediction_task,
    each_way,
    in_words,
    sheet,
)
from tests.support import close, one_warning

WORDS = ("yes", "no", "caf\u00e9")
SLIPS = ("YES", "\u00a0no ", "cafe\u0301")


@pytest.fixture
def clean(rng):
    return sheet(rng, gaps=0.1)


def with_slips(clean):
    return in_words(clean, WORDS).assign(Bo=in_words(clean, SLIPS).Bo)


@each_way()
def test_slips_are_one_label_with_one_warning(run, clean):
    with one_warning(UserWarning, "'YES'.*count as one label"):
        assert run(with_slips(clean)) == close(run(clean))


@each_way("matrix", "long")
def test_listed_labels_attract_slips_in_silence(run, clean):
    found = run(with_slips(clean), labels=WORDS, level="ordinal")
    assert found == close(run(clean, level="ordinal"))


@each_way("matrix", "long")
def test_spellings_that_would_all_be_one_label(run, clean):
    genotypes = ("AA", "Aa", "aa")
    with pytest.raises(ValueError, match=r"all be one label.*labels="):
        run(in_words(clean, genotypes))
    assert run(in_words(clean, genotypes), labels=genotypes) == close(run(clean))


@each_prediction_task
def test_slips_in_a_prediction(run, rng):
    table = sheet(rng)
    panel, guess = in_words(table, WORDS)[["Ann", "Cy"]], in_words(table, SLIPS).Bo
    expected = close(run(table[["Ann", "Cy"]], table.Bo))
    with one_warning(UserWarning, "count as one label"):
        assert run(panel, guess) == expected
    assert run(panel, guess, labels=WORDS) == expected
    assert run(RaterMatrix(panel, labels=WORDS), guess) == expected


def test_containers_with_a_scale_take_slips(clean):
    slipped, expected = with_slips(clean), close(alpha(clean, level="ordinal"))
    one_by_one, at_once = ska.OnlineAgreement(WORDS), ska.OnlineAgreement(WORDS)
    at_once.update_many(slipped)
    for row in slipped.to_numpy(object):
        one_by_one.update(*row)
    ordered = slipped.astype({"Ann": pd.CategoricalDtype(WORDS, ordered=True)})
    for held in (one_by_one, at_once, RaterMatrix(slipped, labels=WORDS), ordered):
        assert alpha(held, level="ordinal") == expected


def test_a_classifiers_classes_are_listed_labels():
    model = Echo()
    model.classes_ = np.array(["AA", "Aa", "b"])
    scorer = ska.agreement_scorer("percent_agreement")
    assert scorer(model, ["AA", "Aa", "b", "b"], ["AA", "AA", "B ", "b"]) == 0.75


def test_elements_of_sets():
    with one_warning(UserWarning, "count as one label"):
        assert alpha([{"a", "b"}, {"c"}], [{"A", " b"}, {"c"}], level="jaccard") == 1


def test_ids_are_never_merged():
    long = {"item": ["x", "X"] * 2, "rater": list("AABB"), "rating": [1, 2, 1, 2]}
    with one_warning(UserWarning, "item ids"):
        assert RaterMatrix.from_long(long).items == ("x", "X")


@pytest.mark.parametrize(
    ("one", "other", "remedy"),
    [
        ("p;q", "q; p", "split"),
        ("1", "1.0", "to_numeric"),
        ("yes", "Yes.", "full stop"),
    ],
)
def test_doubts_that_stay_literal(one, other, remedy):
    with one_warning(UserWarning, remedy):
        assert ska.percent_agreement_score([one, "r"], [other, "r"]) == 0.5


@pytest.mark.parametrize(
    "narrow",
    [
        np.float32,
        np.float16,
        lambda x: list(np.float32(x)),
        lambda x: pd.Series(x, dtype="Float32"),
        lambda x: pd.Series(np.float32(x)).astype("category"),
        lambda x: pl.Series(x, dtype=pl.Float32),
        lambda x: pa.array(x, pa.float32()),
    ],
)
def test_a_narrow_float_is_its_shortest_decimal(narrow):
    tenths = [0.1, 0.3, 0.7, 0.6, 0.3]
    assert alpha(narrow(tenths), tenths, level="ordinal") == 1
    assert cohen(narrow(tenths), narrow(tenths), labels=np.arange(0, 1.1, 0.1)) == 1


def test_shortest_decimals_are_those_that_numpy_prints(rng):
    values = np.float32(rng.lognormal(0, 4, 3000) * rng.choice([-1, 1], 3000))
    found = RaterMatrix(np.c_[values, values]).to_numpy()[:, 0]
    assert found == pytest.approx(values.astype(str).astype(float), rel=1e-15, abs=0)


class Tensor:
    """A scalar that hashes by identity, as PyTorch's do."""

    ndim, __hash__ = 0, object.__hash__

    def __init__(self, value):
        self.item = lambda: value


@pytest.mark.parametrize("wrap", [Tensor, np.array, pa.scalar])
def test_a_scalar_of_an_array_library_is_its_value(wrap):
    first, second = [wrap(x) for x in (2, 1, 1)], [wrap(x) for x in (2, 2, 1)]
    stream = ska.OnlineAgreement()
    for pair in zip(first, second, strict=True):
        stream.update(*pair)
    assert cohen(first, second) == cohen(stream) == close(0.4)
    groups = [wrap(x) for x in (0, 0, 0)]
    with pytest.raises(ValueError, match="one cluster"):
        ska.bootstrap_ci("cohen", first, second, groups=groups)


def test_objects_that_compare_by_identity():
    with pytest.raises(ValueError, match="not compared by value"):
        cohen([object(), object()], [object(), object()])
    Grade = Enum("Grade", "GOOD BAD")
    assert cohen(list(Grade), list(Grade)) == 1


def test_an_array_without_a_length():
    class Strict:
        def __init__(self, values):
            self.values = values

        def __array__(self, dtype=None, copy=None):
            return np.array(self.values, dtype)

        def __array_namespace__(self):
            return np

    found = cohen(Strict([2, 1, 1]), Strict([2, 2, 1]), sample_weight=Strict([1, 1, 1]))
    assert found == close(0.4)
