"""NumPy's ufuncs as the engine's ops. NumPy decides the types, and the engine computes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _engine, _spans
from ._spans import NDArray

_OPS: dict[np.ufunc, str] = {
    np.add: "add",
    np.subtract: "subtract",
    np.multiply: "multiply",
    np.divide: "divide",
    np.floor_divide: "floordiv",
    np.remainder: "floormod",
    np.power: "Pow",
    np.matmul: "matmul",
    np.negative: "neg",
    np.positive: "identity",
    np.absolute: "abs",
    np.maximum: "maximum_or_nan",
    np.minimum: "minimum_or_nan",
    np.equal: "eq",
    np.not_equal: "ne",
    np.less: "less",
    np.less_equal: "less_equal",
    np.greater: "greater",
    np.greater_equal: "greater_equal",
    np.bitwise_and: "bitwise_and",
    np.bitwise_or: "bitwise_or",
    np.bitwise_xor: "bitwise_xor",
    np.invert: "bitwise_not",
    np.left_shift: "shift_bits",
    np.right_shift: "rshift_bits",
    np.logical_not: "boolean_not",
    np.isnan: "is_nan",
    np.isinf: "is_infinite",
    np.isfinite: "is_finite",
    np.floor: "Floor",
    np.ceil: "ceil",
    np.rint: "rint",
    np.square: "square",
    np.sqrt: "sqrt",
    np.exp: "exp",
    np.expm1: "exp_m1",
    np.log: "ln",
    np.log1p: "Log1p",
    np.sin: "sin",
    np.cos: "cos",
    np.tan: "tan",
    np.tanh: "tanh",
}


def apply(ufunc: np.ufunc, inputs: Sequence[Any], out: NDArray | None) -> NDArray | None:
    """Returns the result, or None if the engine lacks the op or one of its types."""
    if ufunc not in _OPS:
        return None
    # A plain number has no type yet: it takes the other operand's, and is rounded only once.
    values = [value if _is_plain(value) else np.asarray(value) for value in inputs]
    given = [type(value) if _is_plain(value) else value.dtype for value in values]
    if any(not _is_plain(value) and value.dtype not in _spans.CODES for value in values):
        return None
    dtype, *others, result = ufunc.resolve_dtypes((*given, None if out is None else out.dtype))
    if dtype not in _spans.CODES or any(other != dtype for other in others):
        return None
    try:
        operands = [
            np.asarray(value, dtype) if _is_plain(value) else _engine.converted(value, dtype)
            for value in values
        ]
    except OverflowError:  # NumPy has rules of its own for a number outside the type's range.
        return None

    op = "boolean_not" if ufunc is np.invert and dtype.kind == "b" else _OPS[ufunc]
    if ufunc is np.matmul:
        shape = _product_shape(*operands)
    else:
        shape = np.broadcast(*operands).shape
    if out is None:
        return _engine.run(op, operands, np.empty_like(operands[0], result, shape=shape))
    return _engine.run(op, operands, out) if out.shape == shape else None


def _is_plain(value: object) -> bool:
    return type(value) in (int, float)


def _product_shape(left: NDArray, right: NDArray) -> tuple[int, ...]:
    if left.ndim == 0 or right.ndim == 0:
        raise ValueError(f"matmul: wanted no scalars, got shapes {left.shape} and {right.shape}")
    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    columns = right.shape[-1:] if right.ndim > 1 else ()
    return (*batch, *left.shape[-2:-1], *columns)
