"""NumPy's reductions as the engine's ops, with NumPy's types and its treatment of NaN."""

from typing import Any, SupportsIndex, TypeAlias

import numpy as np
import numpy.typing as npt
from numpy.lib.array_utils import normalize_axis_tuple

from . import _engine, _spans
from ._spans import DType, NDArray

Axis: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None

_BOOL = np.dtype(bool)
_DOUBLE = np.dtype(np.float64)
# For each reduction, the op that folds one more value into its result.
_STEPS = {
    "reduce_sum": "add",
    "reduce_prod": "multiply",
    "reduce_max": "maximum_or_nan",
    "reduce_min": "minimum_or_nan",
}


def total_dtype(view: NDArray, dtype: npt.DTypeLike | None) -> npt.DTypeLike:
    """Returns the type of a sum or a product. Integers and booleans widen to 64 bits."""
    widened = {"b": np.int64, "i": np.int64, "u": np.uint64}.get(view.dtype.kind, view.dtype)
    return widened if dtype is None else dtype


class Reduction:
    """An array, the axes to reduce it over, and which of its elements count."""

    def __init__(self, view: NDArray, axis: Axis, keepdims: bool, where: Any = True) -> None:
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
        self._where = None
        if where is not True:
            mask = np.asarray(where).astype(_BOOL, casting="safe", copy=False)
            self._where = np.broadcast_to(mask, view.shape).reshape(self._view.shape)

    def total(self, op: str, dtype: npt.DTypeLike | None, initial: Any = None) -> NDArray:
        """Returns a sum or a product."""
        view = self._converted(total_dtype(self._view, dtype))
        result = self._run(op, self._counted(view, op == "reduce_prod"), view.dtype)
        return _with_initial(op, result, initial)

    def mean(self, dtype: npt.DTypeLike | None) -> NDArray:
        """Returns the mean. Integers and booleans give doubles."""
        view = self._converted(self._moment_dtype(dtype))
        if self._where is None:
            return self._run("reduce_mean", view, view.dtype)
        total = self._run("reduce_sum", self._counted(view, 0), _DOUBLE)
        return _engine.run("divide", [total, self._count()], np.empty(self._shape, view.dtype))

    def spread(self, op: str, dtype: npt.DTypeLike | None, ddof: float) -> NDArray:
        """Returns the variance or the deviation, in the type of the mean."""
        view = self._converted(self._moment_dtype(dtype))
        # The engine's variance of too few elements is 0, as ND4J's is.
        has_enough = view.size and any(view.shape[axis] > ddof for axis in self._axes)
        if self._where is None and ddof in (0, 1) and has_enough:
            return self._run(op, view, view.dtype, corrected=ddof == 1)
        kept = [1 if axis in self._axes else size for axis, size in enumerate(view.shape)]
        mean = self.mean(_DOUBLE).reshape(kept)
        squares = _engine.run("squaredsubtract", [view, mean], np.empty(view.shape))
        total = self._run("reduce_sum", self._counted(squares, 0), _DOUBLE)
        freedom = self._count()
        _engine.run("subtract", [freedom, np.asarray(ddof, _DOUBLE)], freedom)
        _engine.run("divide", [total, _engine.run("relu", [freedom], freedom)], total)
        last = "sqrt" if op == "reduce_stdev" else "identity"
        return _engine.run(last, [total], np.empty(self._shape, view.dtype))

    def truth(self, op: str) -> NDArray:
        """Returns whether any or all elements hold."""
        return self._run(op, self._counted(self._view, op == "all"), _BOOL)

    def extreme(self, op: str, initial: Any = None) -> NDArray:
        """Returns the largest or smallest element, or NaN if there is one."""
        if initial is None and self._where is not None:
            raise ValueError(f"{op}: wanted `initial` along with `where`, got none")
        if initial is not None and not self._view.size:
            return np.full(self._shape, np.asarray(initial, self._view.dtype))
        view = self._counted(self._view, initial)
        result = self._search(op, view, view.dtype)
        spoiled = self._spoiled_by_nan(view)
        if spoiled is not None:
            _engine.run("pick", [np.asarray(np.nan, result.dtype), result, spoiled], result)
        return _with_initial(op, result, initial)

    def position(self, op: str) -> NDArray:
        """Returns where the first largest or smallest element is, or else the first NaN."""
        result = self._search(op, self._view, np.dtype(np.intp))
        spoiled = self._spoiled_by_nan(self._view)
        if spoiled is None:
            return result
        is_nan = _engine.run("is_nan", [self._view], np.empty_like(self._view, np.uint8))
        first_nan = self._run("argmax", is_nan, result.dtype)
        return _engine.run("pick", [first_nan, result, spoiled], result)

    def _search(self, op: str, view: NDArray, dtype: DType) -> NDArray:
        if any(view.shape[axis] == 0 for axis in self._axes):
            raise ValueError(f"{op}: wanted at least one element, got shape {view.shape}")
        return self._run(op, view, dtype)

    def _spoiled_by_nan(self, view: NDArray) -> NDArray | None:
        """The engine skips NaN, as ND4J does. Returns which results NumPy would not, if any."""
        if view.dtype.kind != "f":
            return None
        spoiled = self._run("any_nan", view, _BOOL)
        return spoiled if _engine.run("any", [spoiled], np.empty((), _BOOL)) else None

    def _moment_dtype(self, dtype: npt.DTypeLike | None) -> npt.DTypeLike:
        floating = self._view.dtype if self._view.dtype.kind == "f" else _DOUBLE
        return floating if dtype is None else dtype

    def _converted(self, dtype: npt.DTypeLike) -> NDArray:
        return _engine.converted(self._view, _spans.engine_dtype(dtype))

    def _counted(self, view: NDArray, neutral: Any) -> NDArray:
        """Returns the elements, with a value that changes nothing for those that do not count."""
        if self._where is None:
            return view
        operands = [view, np.asarray(neutral, view.dtype), self._where]
        return _engine.run("pick", operands, np.empty_like(view))

    def _count(self) -> NDArray:
        mask = np.broadcast_to(True, self._view.shape) if self._where is None else self._where
        return self._run("count_nonzero", mask, _DOUBLE)

    def _run(self, op: str, view: NDArray, dtype: DType, corrected: bool = False) -> NDArray:
        result = np.empty(self._shape, dtype)
        return _engine.run(op, [view], result, self._axes, (False, corrected))


def _with_initial(op: str, result: NDArray, initial: Any) -> NDArray:
    if initial is None:
        return result
    return _engine.run(_STEPS[op], [result, np.asarray(initial, result.dtype)], result)
