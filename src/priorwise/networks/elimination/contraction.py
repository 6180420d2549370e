"""Multiplying two arrays and summing out shared axes, in each of the kernel's arithmetics."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from string import ascii_letters
from typing import Any, NamedTuple

import numpy as np

from priorwise.core.arrays import Floats

Axes = tuple[int, ...]
Operation = Callable[[Floats, Floats], Floats]

# The axis of cases. It comes last, so that NumPy's inner loops run along it.
BATCH = -1
# Its length when costs are compared. A plan does not depend on the real number of cases.
NOMINAL_CASES = 64
# With fewer multiplications than this, arranging the arrays for BLAS costs more than it saves.
_SMALL = 1024


class Contraction:
    """Axes are node numbers, each in two or all of `left`, `right` and `out`.

    `sizes` has each node's number of states, and ends with NOMINAL_CASES.
    """

    def __init__(self, left: Axes, right: Axes, out: Axes, sizes: Sequence[int]) -> None:
        self.left, self.right, self.out, self._sizes = left, right, out, sizes
        letter = dict(zip({*left, *right}, ascii_letters, strict=False))
        self.linear: Operation
        if self._size(letter) > _SMALL and self._suits_matrices():
            self.linear = self._by_matrices()
        else:
            spell = letter.__getitem__
            first, second, result = ("".join(map(spell, axes)) for axes in (left, right, out))
            self.linear = partial(np.einsum, f"{first},{second}->{result}")

    @cached_property
    def summed(self) -> Axes:
        larger = max(self.left, self.right, key=self._size)
        return tuple(axis for axis in larger if axis not in self.out)

    def support(self, left: Floats, right: Floats) -> Floats:
        """1 where the result is above zero, for operands of ones and zeros."""
        return np.sign(self.linear(left, right))

    def log_sum(self, left: Floats, right: Floats) -> Floats:
        terms = self._log_terms(left, right)
        if not self.summed:
            return terms
        axes = tuple(range(len(self.summed)))
        top = terms.max(axis=axes)
        top = np.where(top == -np.inf, 0.0, top)
        terms -= top
        return log(np.exp(terms, out=terms).sum(axis=axes)) + top

    def log_max(self, left: Floats, right: Floats) -> Floats:
        return self._log_terms(left, right).max(axis=tuple(range(len(self.summed))))

    def _log_terms(self, left: Floats, right: Floats) -> Floats:
        (first, into_first), (second, into_second) = self._broadcasts
        return left.transpose(first)[into_first] + right.transpose(second)[into_second]

    @cached_property
    def _broadcasts(self) -> list[tuple[list[int], tuple[Any, ...]]]:
        every = self.summed + self.out
        return [
            (
                [axes.index(axis) for axis in every if axis in axes],
                tuple(slice(None) if axis in axes else None for axis in every),
            )
            for axes in (self.left, self.right)
        ]

    def _size(self, axes: Any) -> int:
        return math.prod([self._sizes[axis] for axis in axes])

    def _groups(self) -> tuple[Axes, Axes, Axes]:
        """The result's axes that are in both operands, in the left alone and in the right alone."""
        return (
            tuple(axis for axis in self.out if axis in self.left and axis in self.right),
            tuple(axis for axis in self.left if axis not in self.right),
            tuple(axis for axis in self.right if axis not in self.left),
        )

    def _suits_matrices(self) -> bool:
        both, rows, columns = self._groups()
        m, n, k = self._size(rows), self._size(columns), self._size(self.summed)
        if BATCH in both:
            # Moving the cases to the front pays only if each entry is then used several times.
            return m * n * k > 4 * (m * k + k * n + m * n)
        return k > 1 or BATCH not in self.out

    def _by_matrices(self) -> Operation:
        both, rows, columns = self._groups()
        first, second = self.left, self.right
        if swap := BATCH in rows:
            first, second, rows, columns = second, first, columns, rows

        def lengths(*groups: Axes) -> list[int]:
            return [-1 if BATCH in group else self._size(group) for group in groups]

        summed, made = self.summed, both + rows + columns
        first_order = [first.index(axis) for axis in both + rows + summed]
        second_order = [second.index(axis) for axis in both + summed + columns]
        first_shape, second_shape = lengths(both, rows, summed), lengths(both, summed, columns)
        shape, order = lengths(*zip(made)), [made.index(axis) for axis in self.out]
        multiply = np.matmul if summed else np.multiply

        def contract(a: Floats, b: Floats) -> Floats:
            a, b = (b, a) if swap else (a, b)
            a = a.transpose(first_order).reshape(first_shape)
            b = b.transpose(second_order).reshape(second_shape)
            return multiply(a, b).reshape(shape).transpose(order)

        return contract


def log(values: Any) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values)


class Arithmetic(NamedTuple):
    """How probabilities are held: the Contraction method that combines them, and conversions."""

    method: str
    enter: Callable[[Any], Floats]
    leave: Callable[[Any], Floats]
    times: np.ufunc
    over: np.ufunc


LINEAR = Arithmetic("linear", np.asarray, np.asarray, np.multiply, np.divide)
SUPPORT = LINEAR._replace(method="support", enter=np.sign)
LOG = Arithmetic("log_sum", log, np.exp, np.add, np.subtract)
LOG_MAX = LOG._replace(method="log_max")
