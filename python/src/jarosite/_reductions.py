"""NumPy's reductions as the engine's ops, with NumPy's types and its treatment of NaN."""

from typing import SupportsIndex, TypeAlias

import numpy as np
import numpy.typing as npt
from numpy.lib.array_utils import normalize_axis_tuple

from . import _engine, _spans
from ._spans import DType, NDArray

Axis: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None

_BOOL = np.dtype(bool)


class Reduction:
    """An array, and the axes to reduce it over."""

    def __init__(self, view: NDArray, axis: Axis, keepdims: bool) -> None:
        every = tuple(range(view.ndim))
        axes = every if axis is None else normalize_axis_tuple(axis, view.ndim)  # type: ignore[arg-type]
        self._shape = tuple(
            1 if index in axes else size
            for index, size in enumerate(view.shape)
            if keepdims or index not in axes
        )
        # To the engine no axes mean all, so it is given a new one of size 1.
        self._view = view if axes else view[..., np.newaxis]
        self._axes = axes or (view.ndim,)

    def total(self, op: str, dtype: npt.DTypeLike | None) -> NDArray:
        """Returns a sum or a product. Integers and booleans widen to 64 bits."""
        widened = {"b": np.int64, "i": np.int64, "u": np.uint64}.get(self._view.dtype.kind)
        return self._run_in(op, dtype or widened or self._view.dtype)

    def moment(self, op: str, dtype: npt.DTypeLike | None, ddof: int = 0) -> NDArray:
        """Returns a mean, a variance or a deviation. Integers and booleans give doubles."""
        if ddof not in (0, 1):
            raise ValueError(f"wanted a ddof of 0 or 1, got {ddof}")
        floating = self._view.dtype if self._view.dtype.kind == "f" else np.float64
        result = self._run_in(op, dtype or floating, corrected=ddof == 1)
        if all(self._view.shape[axis] <= ddof for axis in self._axes) or not self._view.size:
            result.fill(np.nan)  # The engine's variance of too few elements is 0, as ND4J's is.
        return result

    def truth(self, op: str) -> NDArray:
        """Returns whether any or all elements hold."""
        return self._run(op, self._view, _BOOL)

    def extreme(self, op: str) -> NDArray:
        """Returns the largest or smallest element, or NaN if there is one."""
        result = self._search(op, self._view.dtype)
        spoiled = self._spoiled_by_nan()
        if spoiled is None:
            return result
        return _engine.run("pick", [np.asarray(np.nan, result.dtype), result, spoiled], result)

    def position(self, op: str) -> NDArray:
        """Returns where the first largest or smallest element is, or else the first NaN."""
        result = self._search(op, np.dtype(np.intp))
        spoiled = self._spoiled_by_nan()
        if spoiled is None:
            return result
        is_nan = _engine.run("is_nan", [self._view], np.empty_like(self._view, np.uint8))
        first_nan = self._run("argmax", is_nan, result.dtype)
        return _engine.run("pick", [first_nan, result, spoiled], result)

    def _search(self, op: str, dtype: DType) -> NDArray:
        if any(self._view.shape[axis] == 0 for axis in self._axes):
            raise ValueError(f"{op}: wanted at least one element, got shape {self._view.shape}")
        return self._run(op, self._view, dtype)

    def _spoiled_by_nan(self) -> NDArray | None:
        """The engine skips NaN, as ND4J does. Returns which results NumPy would not, if any."""
        if self._view.dtype.kind != "f":
            return None
        spoiled = self._run("any_nan", self._view, _BOOL)
        return spoiled if _engine.run("any", [spoiled], np.empty((), _BOOL)) else None

    def _run_in(self, op: str, dtype: npt.DTypeLike, corrected: bool = False) -> NDArray:
        view = _engine.converted(self._view, _spans.engine_dtype(dtype))
        return self._run(op, view, view.dtype, corrected)

    def _run(self, op: str, view: NDArray, dtype: DType, corrected: bool = False) -> NDArray:
        result = np.empty(self._shape, dtype)
        return _engine.run(op, [view], result, self._axes, (False, corrected))
