"""The array. NumPy works out its layouts and types, and the engine does its arithmetic."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any, SupportsIndex

import numpy as np
import numpy.typing as npt
from numpy.lib.mixins import NDArrayOperatorsMixin

from . import _engine, _lanes, _sharing, _spans, _ufuncs
from ._reductions import Axis, Reduction
from ._spans import DType, NDArray


def asarray(value: Any, dtype: npt.DTypeLike | None = None, *, copy: bool | None = None) -> Array:
    """Returns an array that shares the memory of a NumPy array or an ``INDArray`` if it can.

    Anything else that NumPy takes is converted by it. ``copy=True`` always copies, and
    ``copy=False`` raises ``ValueError`` where sharing is not possible.
    """
    return Array(value, dtype, copy=copy)


def array(value: Any, dtype: npt.DTypeLike | None = None, *, copy: bool | None = True) -> Array:
    """As ``asarray``, but by default the array has memory of its own."""
    return Array(value, dtype, copy=copy)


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
    def itemsize(self) -> int:
        return self._view.itemsize

    @property
    def nbytes(self) -> int:
        return self._view.nbytes

    @property
    def strides(self) -> tuple[int, ...]:
        return self._view.strides

    @property
    def T(self) -> Array:
        return self.transpose()

    @property
    def mT(self) -> Array:
        return Array(self._view.mT)

    def transpose(self, *axes: Any) -> Array:
        return Array(self._view.transpose(*axes))

    def swapaxes(self, axis1: SupportsIndex, axis2: SupportsIndex) -> Array:
        return Array(self._view.swapaxes(axis1, axis2))

    def squeeze(self, axis: Axis = None) -> Array:
        return Array(self._view.squeeze(axis))

    def reshape(self, *shape: Any, order: Any = "C", copy: bool | None = None) -> Array:
        shaped = self._view.reshape(*shape, order=order)
        is_view = not self.size or np.may_share_memory(shaped, self._view)
        if copy is False and not is_view:
            raise ValueError(f"cannot give this array the shape {shaped.shape} without a copy")
        return Array(shaped, copy=(copy and is_view) or None)

    def ravel(self, order: Any = "C") -> Array:
        return Array(self._view.ravel(order))

    def flatten(self, order: Any = "C") -> Array:
        return Array(self._view.flatten(order))

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
        return Array(self._view.diagonal(offset, axis1, axis2))

    def take(self, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Any:
        return _result(np.asarray(self._view.take(_unwrapped(indices), axis, mode=mode)), out)

    def repeat(self, repeats: Any, axis: SupportsIndex | None = None) -> Array:
        return Array(self._view.repeat(_unwrapped(repeats), axis))

    def nonzero(self) -> tuple[Array, ...]:
        return tuple(map(Array, self._view.nonzero()))

    def astype(
        self, dtype: npt.DTypeLike, order: Any = "K", casting: Any = "unsafe", *, copy: bool = True
    ) -> Array:
        wanted = _spans.engine_dtype(dtype)
        if not np.can_cast(self.dtype, wanted, casting):
            raise TypeError(f"cannot cast {self.dtype} to {wanted} by the rule {casting!r}")
        if not copy and wanted == self.dtype:
            ordered = self._view.astype(wanted, order, copy=False)
            return self if ordered is self._view else Array(ordered)
        return Array(_engine.copied(self._view, wanted, order))

    def copy(self, order: Any = "C") -> Array:
        return self.astype(self.dtype, order)

    def fill(self, value: Any) -> None:
        self._view.fill(_unwrapped(value))

    def item(self, *index: Any) -> Any:
        return self._view.item(*index)

    def tolist(self) -> Any:
        return self._view.tolist()

    def tobytes(self, order: Any = "C") -> bytes:
        return self._view.tobytes(order)

    def dot(self, other: Any, out: Any = None) -> Any:
        """NumPy's ``dot``, which pairs every matrix of one batch with each of the other."""
        right = Array(other)
        if not self.ndim or not right.ndim:
            return _result(np.asarray(self * right), out)
        if self.ndim == 1 or right.ndim <= 2:
            return _result(np.asarray(self @ right), out)
        rows = self.reshape(*self.shape[:-1], *[1] * (right.ndim - 1), self.shape[-1])
        return _result(np.asarray(rows @ right).squeeze(-2), out)

    def clip(self, min: Any = None, max: Any = None, out: Any = None) -> Any:
        result = self
        for ufunc, bound in ((np.maximum, min), (np.minimum, max)):
            if not _is_no_bound(ufunc, bound, self.dtype):
                result = ufunc(result, bound)
        return _result(np.asarray(self.copy("K") if result is self else result), out)

    def round(self, decimals: int = 0, out: Any = None) -> Any:
        """Rounds halves to even, after scaling by a power of ten as NumPy does."""
        if self.dtype.kind in "iu" and decimals >= 0:
            return _result(_engine.copied(self._view, self.dtype), out)
        scale, x = 10.0 ** abs(decimals), Array(np.atleast_1d(self._view))
        rounded = np.rint(x * scale) / scale if decimals >= 0 else np.rint(x / scale) * scale
        return _result(_engine.converted(np.asarray(rounded), self.dtype).reshape(self.shape), out)

    def cumsum(
        self, axis: SupportsIndex | None = None, dtype: npt.DTypeLike | None = None, out: Any = None
    ) -> Any:
        return _result(_lanes.running("running_sum", self._view, axis, dtype), out)

    def cumprod(
        self, axis: SupportsIndex | None = None, dtype: npt.DTypeLike | None = None, out: Any = None
    ) -> Any:
        return _result(_lanes.running("running_product", self._view, axis, dtype), out)

    def argsort(
        self,
        axis: SupportsIndex | None = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
    ) -> Array:
        """The order is stable, which meets every ``kind``."""
        _refuse_fields(order)
        return Array(_lanes.order(self._view, axis))

    def sort(
        self,
        axis: SupportsIndex = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
    ) -> None:
        _refuse_fields(order)
        _lanes.sort(self._view, axis)

    def trace(
        self,
        offset: int = 0,
        axis1: int = 0,
        axis2: int = 1,
        dtype: npt.DTypeLike | None = None,
        out: Any = None,
    ) -> Any:
        return self.diagonal(offset, axis1, axis2).sum(-1, dtype, out)

    def sum(
        self,
        axis: Axis = None,
        dtype: npt.DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        reduction = Reduction(self._view, axis, keepdims, _unwrapped(where))
        return _result(reduction.total("reduce_sum", dtype, initial), out)

    def prod(
        self,
        axis: Axis = None,
        dtype: npt.DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        reduction = Reduction(self._view, axis, keepdims, _unwrapped(where))
        return _result(reduction.total("reduce_prod", dtype, initial), out)

    def mean(
        self,
        axis: Axis = None,
        dtype: npt.DTypeLike | None = None,
        out: Any = None,
        keepdims: bool = False,
        *,
        where: Any = True,
    ) -> Any:
        return _result(Reduction(self._view, axis, keepdims, _unwrapped(where)).mean(dtype), out)

    def var(
        self,
        axis: Axis = None,
        dtype: npt.DTypeLike | None = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Any = True,
    ) -> Any:
        reduction = Reduction(self._view, axis, keepdims, _unwrapped(where))
        return _result(reduction.spread("reduce_variance", dtype, ddof), out)

    def std(
        self,
        axis: Axis = None,
        dtype: npt.DTypeLike | None = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Any = True,
    ) -> Any:
        reduction = Reduction(self._view, axis, keepdims, _unwrapped(where))
        return _result(reduction.spread("reduce_stdev", dtype, ddof), out)

    def max(
        self,
        axis: Axis = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        reduction = Reduction(self._view, axis, keepdims, _unwrapped(where))
        return _result(reduction.extreme("reduce_max", initial), out)

    def min(
        self,
        axis: Axis = None,
        out: Any = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Any:
        reduction = Reduction(self._view, axis, keepdims, _unwrapped(where))
        return _result(reduction.extreme("reduce_min", initial), out)

    def argmax(
        self, axis: SupportsIndex | None = None, out: Any = None, *, keepdims: bool = False
    ) -> Any:
        return _result(Reduction(self._view, axis, keepdims).position("argmax"), out)

    def argmin(
        self, axis: SupportsIndex | None = None, out: Any = None, *, keepdims: bool = False
    ) -> Any:
        return _result(Reduction(self._view, axis, keepdims).position("argmin"), out)

    def any(
        self, axis: Axis = None, out: Any = None, keepdims: bool = False, *, where: Any = True
    ) -> Any:
        return _result(Reduction(self._view, axis, keepdims, _unwrapped(where)).truth("any"), out)

    def all(
        self, axis: Axis = None, out: Any = None, keepdims: bool = False, *, where: Any = True
    ) -> Any:
        return _result(Reduction(self._view, axis, keepdims, _unwrapped(where)).truth("all"), out)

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

    def __dlpack__(self, **options: Any) -> Any:
        return self._view.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._view.__dlpack_device__()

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


def _refuse_fields(order: object) -> None:
    if order is not None:
        raise ValueError(f"wanted no `order`, as an array has no fields, got {order!r}")


def _is_no_bound(ufunc: np.ufunc, bound: Any, dtype: DType) -> bool:
    """A plain integer past the far end of a type bounds nothing, and need not fit it."""
    if type(bound) is not int or dtype.kind not in "iu":
        return bound is None
    limits = np.iinfo(dtype)
    return bound <= limits.min if ufunc is np.maximum else bound >= limits.max


def _result(view: NDArray, out: Any = None) -> Any:
    if out is None:
        return Array(view) if view.ndim else view[()]
    target = _unwrapped(out)
    if target.shape != view.shape:
        raise ValueError(f"wanted `out` of shape {view.shape}, got {target.shape}")
    np.copyto(target, view)
    return out


def _unwrapped(value: Any) -> Any:
    if isinstance(value, Array):
        return value.numpy()
    if isinstance(value, tuple):
        return tuple(map(_unwrapped, value))
    return _sharing.to_numpy(value) if _sharing.is_java(value) else value
