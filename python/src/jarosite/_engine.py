"""Runs the engine's ops on NumPy's memory, in one Java call each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _jvm, _spans
from ._spans import DType, NDArray


def run(
    op: str,
    inputs: Sequence[NDArray],
    output: NDArray,
    integers: Sequence[int] = (),
    booleans: Sequence[bool] = (),
) -> NDArray:
    """Fills and returns the output, which may overlap the inputs and have another type."""
    operands = [*map(_readable, inputs), output]
    spans = [word for operand in operands for word in _spans.encode(operand)]
    _jvm.call("Engine", "run", op, spans, list(integers), list(booleans))
    return output


def converted(view: NDArray, dtype: DType) -> NDArray:
    """Returns an array in a type: itself if it has that type already."""
    return view if view.dtype == dtype else copied(view, dtype)


def copied(view: NDArray, dtype: DType, order: Any = "K") -> NDArray:
    """Returns a copy in a type, and in one of NumPy's orders."""
    return run("identity", [view], np.empty_like(view, dtype, order))


def _readable(view: NDArray) -> NDArray:
    if _spans.obstacle_to_reading(view):
        return view.astype(_spans.engine_dtype(view.dtype))
    return view
