"""Gradients of formulas, so that no coefficient spells out its own derivative.

A formula is plain arithmetic on arrays whose last axis, if any, runs over
resamples. Called with `Traced` arguments instead, it records its steps, which
`gradient` then retraces by the chain rule. A `Traced` value offers the part of an
array's interface that formulas use, so they are typed for arrays alone.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import numpy as np

from sk_agreement._types import Array

Pullback = Callable[[Array], Array]


class Traced:
    """A value that remembers what it was computed from."""

    __array_ufunc__ = None  # NumPy then defers to the reflected methods below.
    __slots__ = ("inputs", "tape", "value")

    def __init__(
        self, value: Array, tape: list["Traced"], *inputs: tuple[object, Pullback]
    ) -> None:
        self.value, self.tape = value, tape
        self.inputs = [(x, back) for x, back in inputs if isinstance(x, Traced)]
        tape.append(self)

    @property
    def ndim(self) -> int:
        return int(np.ndim(self.value))

    def __add__(self, other: Array) -> "Traced":
        value = self.value + value_of(other)
        return Traced(value, self.tape, (self, _same), (other, _same))

    def __sub__(self, other: Array) -> "Traced":
        value = self.value - value_of(other)
        return Traced(value, self.tape, (self, _same), (other, np.negative))

    def __rsub__(self, other: Array) -> "Traced":
        return Traced(other - self.value, self.tape, (self, np.negative))

    def __mul__(self, other: Array) -> "Traced":
        a, b = self.value, value_of(other)
        if cast(object, other) is self:
            return Traced(a * a, self.tape, (self, lambda g: 2 * g * a))
        return Traced(
            a * b, self.tape, (self, lambda g: g * b), (other, lambda g: g * a)
        )

    def __truediv__(self, other: Array) -> "Traced":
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
        def scatter(g: Array) -> Array:
            full = np.zeros(self.value.shape)
            full[row] = g
            return full

        return Traced(self.value[row], self.tape, (self, scatter))

    def sum(self, axis: int) -> "Traced":
        shape = self.value.shape
        return Traced(
            self.value.sum(axis), self.tape, (self, lambda g: np.broadcast_to(g, shape))
        )


def _same(g: Array) -> Array:
    return g


def value_of(x: Array) -> Array:
    """The plain array behind `x`, which then counts as a constant."""
    return x.value if isinstance(x, Traced) else x


def linear(forward: Pullback, transpose: Pullback, x: Array) -> Array:
    """Apply a linear map, given the map and its transpose."""
    if isinstance(x, Traced):
        return cast(Array, Traced(forward(x.value), x.tape, (x, transpose)))
    return forward(x)


def per_row(constants: Array, like: Array) -> Array:
    """Shape one constant per row to broadcast over the resamples of `like`."""
    return constants if like.ndim == 1 else constants[:, None]


@contextmanager
def trace(arrays: Sequence[Array]) -> Iterator[list[Array]]:
    """Start recording from these leaves."""
    tape: list[Traced] = []
    yield [cast(Array, Traced(array, tape)) for array in arrays]
    tape.clear()  # It refers to its own nodes, which would outlive their use.


def gradient(output: Array, traced: Sequence[Array]) -> list[Array]:
    """The derivative of each resample's output in each leaf."""
    leaves = cast(Sequence[Traced], traced)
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


def square_root(x: Array) -> Array:
    root: Array = np.sqrt(value_of(x))
    if isinstance(x, Traced):
        return cast(Array, Traced(root, x.tape, (x, lambda g: g / (2 * root))))
    return root
