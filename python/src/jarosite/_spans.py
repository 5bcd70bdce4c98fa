"""Says where an array's elements lie, in the words of the Java class ``Span``."""

from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

NDArray: TypeAlias = npt.NDArray[Any]
DType: TypeAlias = np.dtype[Any]

# The types that both sides have, by ND4J's codes.
DTYPES: dict[int, DType] = {
    1: np.dtype("bool"),
    3: np.dtype("float16"),
    5: np.dtype("float32"),
    6: np.dtype("float64"),
    7: np.dtype("int8"),
    8: np.dtype("int16"),
    9: np.dtype("int32"),
    10: np.dtype("int64"),
    11: np.dtype("uint8"),
    12: np.dtype("uint16"),
    13: np.dtype("uint32"),
    14: np.dtype("uint64"),
}
CODES = {dtype: code for code, dtype in DTYPES.items()}


def engine_dtype(dtype: npt.DTypeLike) -> DType:
    """Returns a type in this machine's byte order, or raises if the engine lacks it."""
    native = np.dtype(dtype).newbyteorder("=")
    if native not in CODES:
        raise TypeError(f"wanted booleans, integers or floats of up to 64 bits, got {native}")
    return native


def obstacle_to_reading(view: NDArray) -> str | None:
    """Returns why the engine cannot read an array where it lies, if it cannot."""
    if not view.dtype.isnative:
        return "it has another byte order"
    if not view.flags.aligned:
        return "it is not aligned"
    if not view.flags.forc and min(_steps(view)) < 0:
        return "it has negative strides"
    return None


def obstacle_to_sharing(view: NDArray) -> str | None:
    """Returns why the engine cannot both read and write an array where it lies, if it cannot."""
    if not view.flags.writeable:
        return "it is read-only"
    if not view.flags.forc and 0 in _steps(view):
        return "it is broadcast"
    return obstacle_to_reading(view)


def encode(view: NDArray) -> list[int]:
    """Describes an array that the engine can read."""
    width = view.itemsize
    # NumPy gives an axis of size 1 any stride at all.
    strides = [
        stride // width if size > 1 else 1
        for size, stride in zip(view.shape, view.strides, strict=True)
    ]
    last = sum((size - 1) * stride for size, stride in zip(view.shape, strides, strict=True))
    extent = (last + 1) * width if view.size else 0
    return [CODES[view.dtype], view.ctypes.data, extent, view.ndim, *view.shape, *strides]


def decode(words: list[int]) -> dict[str, object]:
    """Returns the ``__array_interface__`` of what Java described."""
    code, address, _, rank, *layout = words
    dtype = DTYPES[code]
    return {
        "version": 3,
        "typestr": dtype.str,
        "data": (address, False),
        "shape": tuple(layout[:rank]),
        "strides": tuple(stride * dtype.itemsize for stride in layout[rank:]),
    }


def _steps(view: NDArray) -> list[int]:
    return [stride for size, stride in zip(view.shape, view.strides, strict=True) if size > 1]
