"""The first calls of the sweep of sizes, which `benchmarks.sweep` goes on with."""

import inspect

import numpy as np
import pytest

import sk_agreement as ska
from benchmarks import sweep


@pytest.mark.parametrize("first", range(0, 1000, 100))
def test_no_call_raises_an_internal_error(first):
    results = [sweep.outcome(number)[1] for number in range(first, first + 100)]
    assert set(results) <= {"ran", "refused"}
    # A sweep that is mostly refused would show little.
    assert results.count("ran") >= 75


def test_it_calls_every_public_function():
    functions = {name for name in ska.__all__ if inspect.isfunction(getattr(ska, name))}
    assert functions <= set(sweep.TASKS)


def test_an_error_that_nobody_raised_on_purpose_is_a_fault(monkeypatch):
    monkeypatch.setattr(np, "bincount", lambda *_: np.zeros(2) + np.zeros(3))
    results = [sweep.outcome(number)[1] for number in range(10)]
    assert any("could not be broadcast" in result for result in results)
