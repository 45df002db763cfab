"""Odd but plausible input that must not reach an internal error."""

import numpy as np
import polars as pl
import pytest

import sk_agreement as ska
from tests.support import close


@pytest.mark.parametrize("name", ["^a$", "*"])
@pytest.mark.parametrize("dtype", [pl.Int64, pl.Enum(["1", "2"])])
def test_a_polars_column_named_like_a_pattern(name, dtype):
    own = pl.Series(["1", "2", "1", None]).cast(dtype).alias(name)
    frame = pl.DataFrame([own, pl.Series("b", ["1", "2", "2", "1"]).cast(dtype)])
    assert ska.cohen_kappa_score(frame) == close(0.4)


def test_replicates_of_an_empty_table():
    raters = [(at // 2, at % 2) for at in range(4)]
    runs = ska.RaterMatrix(np.full((2, 4), np.nan), raters=raters)
    with pytest.raises(ValueError, match="no rater rated an item twice"):
        ska.icc_report(runs, replicates=True)


def within(y, p, tol=0):
    return np.mean(np.abs(y - p) <= tol)


@pytest.mark.parametrize(
    "function",
    [
        lambda *args, **kwargs: within(*args, **kwargs),
        lambda *args, tol=0: within(*args, tol),
        lambda y, *rest, tol=0: within(y, *rest, tol),
    ],
)
def test_options_reach_a_function_that_gathers_its_arguments(function, rng):
    y, p = rng.integers(5, size=(2, 50))
    found = ska.bootstrap_ci(function, y, p, tol=1, n_resamples=20)
    assert found.score == close(within(y, p, 1))


def test_the_limit_on_a_function_does_not_send_to_an_interval_that_refuses_it():
    counted = ska.RaterMatrix([[0, 0, 1], [1, 1, 1]], frequency=[20_000_000] * 2)
    with pytest.raises(ValueError, match=r"limit.*Use a sample of the items\.$"):
        ska.compare_to_annotators(counted, [0, 1], metric=within)
