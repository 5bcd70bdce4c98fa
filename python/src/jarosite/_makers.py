"""New arrays, with the arguments and the types of NumPy's functions of the same names."""

from typing import Any

import numpy as np
import numpy.typing as npt

from ._array import Array


def empty(shape: Any, dtype: npt.DTypeLike = float, order: Any = "C") -> Array:
    """Returns an array whose elements are yet to be written."""
    return Array(np.empty(shape, dtype, order))


def zeros(shape: Any, dtype: npt.DTypeLike = float, order: Any = "C") -> Array:
    """Returns an array of zeros."""
    return Array(np.zeros(shape, dtype, order))


def ones(shape: Any, dtype: npt.DTypeLike = float, order: Any = "C") -> Array:
    """Returns an array of ones."""
    return Array(np.ones(shape, dtype, order))


def full(
    shape: Any, fill_value: Any, dtype: npt.DTypeLike | None = None, order: Any = "C"
) -> Array:
    """Returns an array of one value, by default in that value's type."""
    return Array(np.full(shape, fill_value, dtype, order))


def empty_like(like: Any, dtype: npt.DTypeLike | None = None) -> Array:
    """Returns an unwritten array with the shape, order and type of another."""
    return Array(np.empty_like(Array(like).numpy(), dtype))


def zeros_like(like: Any, dtype: npt.DTypeLike | None = None) -> Array:
    """Returns zeros with the shape, order and type of another array."""
    return full_like(like, 0, dtype)


def ones_like(like: Any, dtype: npt.DTypeLike | None = None) -> Array:
    """Returns ones with the shape, order and type of another array."""
    return full_like(like, 1, dtype)


def full_like(like: Any, fill_value: Any, dtype: npt.DTypeLike | None = None) -> Array:
    """Returns one value with the shape, order and type of another array."""
    return Array(np.full_like(Array(like).numpy(), fill_value, dtype))


def arange(*bounds: Any, dtype: npt.DTypeLike | None = None, **named_bounds: Any) -> Array:
    """Returns the numbers from ``start`` to below ``stop``, ``step`` apart."""
    return Array(np.arange(*bounds, dtype=dtype, **named_bounds))


def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: npt.DTypeLike | None = None
) -> Array:
    """Returns so many evenly spaced numbers."""
    return Array(np.linspace(start, stop, num, endpoint, dtype=dtype))


def eye(rows: int, columns: int | None = None, k: int = 0, dtype: npt.DTypeLike = float) -> Array:
    """Returns a matrix with ones on the diagonal ``k`` places above the main one."""
    return Array(np.eye(rows, columns, k, dtype))


def from_dlpack(source: Any, *, copy: bool | None = None) -> Array:
    """Returns an array over the memory of another library's CPU tensor. See ``asarray``."""
    return Array(np.from_dlpack(source), copy=copy)
