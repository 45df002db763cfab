"""Gradients of formulas, so that no coefficient spells out its own derivative.

A formula is plain arithmetic on arrays whose last axis, if any, runs over
resamples. Called with `Traced` arguments instead, it records its steps, which
`gradient` then retraces by the chain rule.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from sk_agreement._common import Array

Pullback = Callable[[Any], Any]


class Traced:
    """A value that remembers what it was computed from."""

    __array_ufunc__ = None  # NumPy then defers to the reflected methods below.
    __slots__ = ("inputs", "tape", "value")

    def __init__(
        self, value: Any, tape: list["Traced"], *inputs: tuple[Any, Pullback]
    ) -> None:
        self.value, self.tape = value, tape
        self.inputs = [step for step in inputs if isinstance(step[0], Traced)]
        tape.append(self)

    @property
    def ndim(self) -> int:
        return int(np.ndim(self.value))

    def __add__(self, other: Any) -> "Traced":
        value = self.value + value_of(other)
        return Traced(value, self.tape, (self, _same), (other, _same))

    def __sub__(self, other: Any) -> "Traced":
        value = self.value - value_of(other)
        return Traced(value, self.tape, (self, _same), (other, np.negative))

    def __rsub__(self, other: Any) -> "Traced":
        return Traced(other - self.value, self.tape, (self, np.negative))

    def __mul__(self, other: Any) -> "Traced":
        a, b = self.value, value_of(other)
        if other is self:
            return Traced(a * a, self.tape, (self, lambda g: 2 * g * a))
        return Traced(
            a * b, self.tape, (self, lambda g: g * b), (other, lambda g: g * a)
        )

    def __truediv__(self, other: Any) -> "Traced":
        b = value_of(other)
        ratio = self.value / b
        return Traced(
            ratio, self.tape, (self, lambda g: g / b), (other, lambda g: -g * ratio / b)
        )

    def __rmatmul__(self, matrix: Array) -> "Traced":
        return Traced(matrix @ self.value, self.tape, (self, matrix.T.__matmul__))

    __radd__ = __add__
    __rmul__ = __mul__

    def __getitem__(self, row: int | slice) -> "Traced":
        def scatter(g: Any) -> Array:
            full = np.zeros(self.value.shape)
            full[row] = g
            return full

        return Traced(self.value[row], self.tape, (self, scatter))

    def sum(self, axis: int) -> "Traced":
        shape = self.value.shape
        return Traced(
            self.value.sum(axis), self.tape, (self, lambda g: np.broadcast_to(g, shape))
        )


def _same(g: Any) -> Any:
    return g


def value_of(x: Any) -> Any:
    """The plain array behind `x`, which then counts as a constant."""
    return x.value if isinstance(x, Traced) else x


def linear(forward: Pullback, transpose: Pullback, x: Any) -> Any:
    """Apply a linear map, given the map and its transpose."""
    if isinstance(x, Traced):
        return Traced(forward(x.value), x.tape, (x, transpose))
    return forward(x)


def per_row(constants: Array, like: Any) -> Array:
    """Shape one constant per row to broadcast over the resamples of `like`."""
    return constants if like.ndim == 1 else constants[:, None]


@contextmanager
def trace(arrays: Sequence[Any]) -> Iterator[list[Traced]]:
    """Start recording from these leaves."""
    tape: list[Traced] = []
    yield [Traced(array, tape) for array in arrays]
    tape.clear()  # It refers to its own nodes, which would outlive their use.


def gradient(output: Any, leaves: Sequence[Traced]) -> list[Array]:
    """The derivative of each resample's output in each leaf."""
    slopes = {id(output): np.ones(np.shape(value_of(output)))}
    for node in reversed(leaves[0].tape):
        if not node.inputs or (slope := slopes.pop(id(node), None)) is None:
            continue
        for source, pullback in node.inputs:
            step = pullback(slope)
            while np.ndim(step) > source.ndim:  # the source was broadcast
                step = step.sum(axis=0)
            known = slopes.get(id(source))
            slopes[id(source)] = step if known is None else known + step
    return [
        slopes[id(leaf)] if id(leaf) in slopes else np.zeros(np.shape(leaf.value))
        for leaf in leaves
    ]
