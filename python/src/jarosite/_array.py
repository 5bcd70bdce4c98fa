"""The array. NumPy works out its layouts and types, and the engine does its arithmetic."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any, SupportsIndex

import numpy as np
import numpy.typing as npt
from numpy.lib.mixins import NDArrayOperatorsMixin

from . import _engine, _sharing, _spans, _ufuncs
from ._reductions import Axis, Reduction
from ._spans import DType, NDArray


def asarray(value: Any, dtype: npt.DTypeLike | None = None, *, copy: bool | None = None) -> Array:
    """Returns an array that shares the memory of a NumPy array or an ``INDArray`` if it can.

    Anything else that NumPy takes is converted by it. ``copy=True`` always copies, and
    ``copy=False`` raises ``ValueError`` where sharing is not possible.
    """
    return Array(value, dtype, copy=copy)


def array(value: Any, dtype: npt.DTypeLike | None = None) -> Array:
    """Returns an array that has memory of its own."""
    return Array(value, dtype, copy=True)


class Array(NDArrayOperatorsMixin):
    """An array that both NumPy and ND4J can use in place, as ``numpy()`` and ``java``.

    Operators, indexing and reductions follow NumPy's rules. As there, a result of rank 0 is one
    of NumPy's scalars.
    """

    __slots__ = ("__weakref__", "_view")

    def __init__(
        self, value: Any, dtype: npt.DTypeLike | None = None, *, copy: bool | None = None
    ) -> None:
        """See ``asarray``."""
        if isinstance(value, np.ma.MaskedArray):
            raise TypeError("wanted an array without a mask: fill it first")
        if _sharing.is_java(value):
            if copy is False:
                _refuse(_sharing.obstacle_to_numpy(value))
            value = _sharing.to_numpy(value)
        view = np.asarray(value, dtype, copy=copy)
        native = _spans.engine_dtype(view.dtype)
        obstacle = _spans.obstacle_to_sharing(view)
        if copy is False:
            _refuse(obstacle)
        # A view of its own keeps the layout, whatever is done to the caller's.
        self._view: NDArray = view.astype(native) if obstacle else view.view()

    @property
    def java(self) -> Any:
        """A new ``INDArray`` over the same memory, which it keeps alive."""
        return _sharing.to_java(self._view)

    def numpy(self) -> NDArray:
        """Returns a NumPy array over the same memory, which it keeps alive."""
        return self._view.view()

    @property
    def shape(self) -> tuple[int, ...]:
        return self._view.shape

    @property
    def dtype(self) -> DType:
        return self._view.dtype

    @property
    def ndim(self) -> int:
        return self._view.ndim

    @property
    def size(self) -> int:
        return self._view.size

    @property
    def T(self) -> Array:
        return self.transpose()

    def transpose(self, *axes: Any) -> Array:
        return Array(self._view.transpose(*axes))

    def reshape(self, *shape: Any, order: Any = "C") -> Array:
        return Array(self._view.reshape(*shape, order=order))

    def ravel(self, order: Any = "C") -> Array:
        return Array(self._view.ravel(order))

    def astype(self, dtype: npt.DTypeLike) -> Array:
        return Array(_engine.copied(self._view, _spans.engine_dtype(dtype)))

    def copy(self) -> Array:
        return self.astype(self.dtype)

    def item(self) -> Any:
        return self._view.item()

    def tolist(self) -> Any:
        return self._view.tolist()

    def sum(
        self,
        axis: Axis = None,
        dtype: npt.DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
    ) -> Any:
        return _result(Reduction(self._view, axis, keepdims).total("reduce_sum", dtype), out)

    def prod(
        self,
        axis: Axis = None,
        dtype: npt.DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
    ) -> Any:
        return _result(Reduction(self._view, axis, keepdims).total("reduce_prod", dtype), out)

    def mean(
        self,
        axis: Axis = None,
        dtype: npt.DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
    ) -> Any:
        return _result(Reduction(self._view, axis, keepdims).moment("reduce_mean", dtype), out)

    def var(
        self,
        axis: Axis = None,
        dtype: npt.DTypeLike | None = None,
        out: Any = None,
        ddof: int = 0,
        keepdims: bool = False,
    ) -> Any:
        reduction = Reduction(self._view, axis, keepdims)
        return _result(reduction.moment("reduce_variance", dtype, ddof), out)

    def std(
        self,
        axis: Axis = None,
        dtype: npt.DTypeLike | None = None,
        out: Any = None,
        ddof: int = 0,
        keepdims: bool = False,
    ) -> Any:
        reduction = Reduction(self._view, axis, keepdims)
        return _result(reduction.moment("reduce_stdev", dtype, ddof), out)

    def max(self, axis: Axis = None, out: Any = None, keepdims: bool = False) -> Any:
        return _result(Reduction(self._view, axis, keepdims).extreme("reduce_max"), out)

    def min(self, axis: Axis = None, out: Any = None, keepdims: bool = False) -> Any:
        return _result(Reduction(self._view, axis, keepdims).extreme("reduce_min"), out)

    def argmax(
        self, axis: SupportsIndex | None = None, out: Any = None, *, keepdims: bool = False
    ) -> Any:
        return _result(Reduction(self._view, axis, keepdims).position("argmax"), out)

    def argmin(
        self, axis: SupportsIndex | None = None, out: Any = None, *, keepdims: bool = False
    ) -> Any:
        return _result(Reduction(self._view, axis, keepdims).position("argmin"), out)

    def any(self, axis: Axis = None, out: Any = None, keepdims: bool = False) -> Any:
        return _result(Reduction(self._view, axis, keepdims).truth("any"), out)

    def all(self, axis: Axis = None, out: Any = None, keepdims: bool = False) -> Any:
        return _result(Reduction(self._view, axis, keepdims).truth("all"), out)

    def __getitem__(self, key: Any) -> Any:
        part = self._view[_unwrapped(key)]
        return Array(part) if isinstance(part, np.ndarray) else part

    def __setitem__(self, key: Any, value: Any) -> None:
        self._view[_unwrapped(key)] = _unwrapped(value)

    def __len__(self) -> int:
        return len(self._view)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return bool((self == value).any())

    def __bool__(self) -> bool:
        return bool(self._view)

    def __int__(self) -> int:
        return int(self._view)

    def __float__(self) -> float:
        return float(self._view)

    def __index__(self) -> int:
        return operator.index(self._view)

    def __repr__(self) -> str:
        return "A" + repr(self._view).removeprefix("a")

    def __str__(self) -> str:
        return str(self._view)

    def __format__(self, specification: str) -> str:
        return format(self._view, specification)

    def __reduce__(self) -> tuple[Any, ...]:
        return array, (self._view,)

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> NDArray:
        return np.asarray(self.numpy(), dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        """Serves the operators too. NumPy itself does what the engine has no op for."""
        operands = _unwrapped(inputs)
        out, *_ = options.get("out", (None,))
        if method == "__call__" and options.keys() <= {"out"} and isinstance(out, Array | None):
            result = _ufuncs.apply(ufunc, operands, _unwrapped(out))
            if result is not None:
                return _result(result) if out is None else out
        unwrapped = {name: _unwrapped(value) for name, value in options.items()}
        computed = getattr(ufunc, method)(*operands, **unwrapped)
        return out if out is not None and ufunc.nout == 1 else computed


def _refuse(obstacle: str | None) -> None:
    if obstacle:
        raise ValueError(f"cannot share this array without a copy: {obstacle}")


def _result(view: NDArray, out: Any = None) -> Any:
    if out is None:
        return Array(view) if view.ndim else view[()]
    np.copyto(_unwrapped(out), view)
    return out


def _unwrapped(value: Any) -> Any:
    if isinstance(value, Array):
        return value.numpy()
    if isinstance(value, tuple):
        return tuple(map(_unwrapped, value))
    return _sharing.to_numpy(value) if _sharing.is_java(value) else value
