"""NumPy's methods that run along one axis, as the engine's ops."""

from typing import SupportsIndex

import numpy as np
import numpy.typing as npt

from . import _engine, _spans
from ._reductions import total_dtype
from ._spans import NDArray


def running(
    op: str, view: NDArray, axis: SupportsIndex | None, dtype: npt.DTypeLike | None
) -> NDArray:
    """Returns running sums or products, in the type that the whole sum would have."""
    view, axis = _with_axis(view, axis)
    view = _engine.converted(view, _spans.engine_dtype(total_dtype(view, dtype)))
    result = np.empty(view.shape, view.dtype)
    _along(op, view, axis, result)
    return result


def order(view: NDArray, axis: SupportsIndex | None) -> NDArray:
    """Returns the positions that sort each lane. Equal values keep their order, and NaN is last."""
    view, axis = _with_axis(view, axis)
    result = np.empty(view.shape, np.intp)
    _along("argsort", view, axis, result)
    return result


def sort(view: NDArray, axis: SupportsIndex) -> None:
    """Sorts each lane where it lies."""
    lanes = np.moveaxis(view, axis, -1)
    _engine.run("sorted", [lanes], lanes)


def _with_axis(view: NDArray, axis: SupportsIndex | None) -> tuple[NDArray, SupportsIndex]:
    return (view.ravel(), 0) if axis is None else (np.atleast_1d(view), axis)


def _along(op: str, view: NDArray, axis: SupportsIndex, result: NDArray) -> None:
    # The one switch of these ops would make a scan exclusive, or an order descend.
    _engine.run(op, [np.moveaxis(view, axis, -1)], np.moveaxis(result, axis, -1), (), [False])
