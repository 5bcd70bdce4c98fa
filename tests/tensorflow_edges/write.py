"""Has TensorFlow 2.19 run its ops on inputs at the edges, and with each of their attributes.

The file is a run of pairs, a label and a GraphDef, each after its length as a varint. A GraphDef
has the inputs `x0`, `x1`, ..., the op `y`, and TensorFlow's results `w0`, `w1`, ..., or none of
those if it refused, as the label then says.

usage: write.py FILE
"""

import inspect
import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

Case = tuple[str, list[Any], dict[str, Any]]

NAN, INF = np.nan, np.inf
f4, f8, i4, i8 = np.float32, np.float64, np.int32, np.int64
FLOATS = f4([0, -0.0, 1, -1, 0.5, -2.5, 3, 1e-20, 100, -100, 3e38, -3e38, INF, -INF, NAN])
FEW_FLOATS = f4([0, 1, -2.5, 3, 1e-20, 1e30, INF, -INF, NAN])
INTEGERS = i4([0, 1, -1, 7, -7, 40, 2**31 - 1, -(2**31) + 1])
BYTES = np.uint8([0, 1, 7, 9, 200, 255])
# Rows that are constant, huge, tiny, tied, and spoiled in each place.
ROWS = f4(
    [
        [0.1, 0.1, 0.1],
        [3e30, -4e30, 1e30],
        [3e-20, -4e-20, 1e-20],
        [2, 5, 5],
        [-INF, -INF, -INF],
        [1, INF, -INF],
        [NAN, 1, 3],
        [1, NAN, 3],
        [1, 3, NAN],
        [NAN, NAN, NAN],
    ]
)
ORDERED_ROWS = ROWS[:6]
INTEGER_ROWS = i4([[2e9, 1.9e9, 1.8e9], [-2e9, -1.9e9, -1.8e9], [-7, 2, 0], [5, 5, 5]])
NO_ROWS, EMPTY_ROWS = np.zeros((0, 3), f4), np.zeros((2, 0), f4)


def count(*shape: int) -> np.ndarray:
    return np.arange(1, np.prod(shape) + 1, dtype=f4).reshape(shape)


def case(op: str, *inputs: Any, **attributes: Any) -> Case:
    return op, list(inputs), attributes


def elementwise() -> Iterator[Case]:
    numbers = "Abs Neg Sign Square Relu Relu6 ZerosLike OnesLike"
    reals = (
        "Reciprocal Exp Expm1 Log Log1p Sqrt Rsqrt Floor Ceil Rint Round Sin Cos Tan Asin Acos "
        "Atan Sinh Cosh Tanh Asinh Acosh Atanh Erf Erfc Sigmoid Lgamma Digamma IsNan IsInf "
        "IsFinite Elu Selu Softplus Softsign LeakyRelu"
    )
    for op in f"{numbers} {reals}".split():
        yield from (case(op, x) for x in (FLOATS, f8([*FLOATS, 1e300, 1e-300]), NO_ROWS))
    yield from (case(op, INTEGERS) for op in f"{numbers} Invert".split())

    dividing = "Div FloorDiv FloorMod TruncateMod"
    pairs = "AddV2 Sub Mul Maximum Minimum SquaredDifference Less GreaterEqual Equal NotEqual"
    for op in f"{pairs} {dividing} Pow DivNoNan Atan2".split():
        yield case(op, FEW_FLOATS[:, None], FEW_FLOATS)
        yield case(op, f4(2), NO_ROWS)
    for op in f"{pairs} {dividing} TruncateDiv".split():
        yield case(op, INTEGERS[:, None], INTEGERS[1:])
    for op in "AddV2 Sub Mul Maximum Less Div FloorDiv FloorMod".split():
        yield case(op, BYTES[:, None], BYTES[1:])
    yield case("Pow", INTEGERS[:, None], i4([0, 1, 2, 40]))
    yield case("FloorDiv", f4([1, 6, -1]), f4(0.1))
    for op, dtype in product(["LeftShift", "RightShift"], [np.int8, np.uint8, i4, i8]):
        counts = i8([0, 1, 7, 8, 31, 32, 63, 64, 100, -1]).astype(dtype)
        yield case(op, i8([[1], [-5], [77]]).astype(dtype), counts)
    yield case("ClipByValue", FLOATS, f4(-1), f4(2))
    yield case("ClipByValue", FLOATS[:-1], f4(2), f4(-1))
    yield case("ReluGrad", f4([NAN, 1, 2, 3]), f4([1, 0, -1, INF]))
    yield case("Bucketize", FLOATS, boundaries=[-1.0, 0.0, 3.0])
    for op in ("Equal", "NotEqual"):
        yield case(op, count(2), count(3), incompatible_shape_error=False)
        yield case(op, count(2), count(2), incompatible_shape_error=False)


def casts() -> Iterator[Case]:
    fine = [1 + 2**-8 + 2**-9, 1 + 2**-11 + 2**-12, -1 - 2**-24 - 2**-25, 65519, 1e30, INF, NAN]
    types = [tf.float64, tf.float32, tf.float16, tf.bfloat16]
    for source, target, truncate in product(types, types, [False, True]):
        with np.errstate(over="ignore"):
            x = f8(fine).astype(source.as_numpy_dtype)
        yield case("Cast", x, DstT=target, Truncate=truncate)
    yield case("Cast", FLOATS, DstT=tf.bool)
    yield case("Cast", f4([-2.9, 2.9, 1e9]), DstT=tf.int32, Truncate=True)
    for target in (tf.int8, tf.uint8, tf.int32, tf.float32, tf.float16, tf.bool):
        yield case("Cast", i8([0, -1, 300, 2**40 + 1, -(2**62)]), DstT=target)


def reductions() -> Iterator[Case]:
    for op in "Sum Prod Max Min Mean".split():
        for x in (ROWS, f8(ROWS), INTEGER_ROWS, EMPTY_ROWS, NO_ROWS, np.uint8([[200, 250, 255]])):
            yield case(op, x, i4(1))
        yield case(op, np.tile(ROWS[3:], 30), i4(1))
        yield case(op, ROWS[6:].T, i4([0]), keep_dims=True)
        yield case(op, f4(NAN), i4([]))
    for op in ("ArgMax", "ArgMin"):
        yield from (case(op, x, i4(1)) for x in (ORDERED_ROWS, INTEGER_ROWS, NO_ROWS, EMPTY_ROWS))
    for op, exclusive, reverse in product(["Cumsum", "Cumprod"], [False, True], [False, True]):
        for x in (ROWS[3:], INTEGER_ROWS, EMPTY_ROWS):
            yield case(op, x, i4(-1), exclusive=exclusive, reverse=reverse)
    for op in ("Softmax", "LogSoftmax", "L2Loss"):
        yield from (case(op, x) for x in (ROWS, NO_ROWS, f4([[-INF, 0, 1]]), f4([7])))
    finite = ROWS[:4]
    yield case("SoftmaxCrossEntropyWithLogits", finite, np.eye(4, 3, dtype=f4))
    yield case("SparseSoftmaxCrossEntropyWithLogits", finite, i4([0, 1, 2, 0]))
    for name in "Sum Prod Max Min Mean".split():
        for x in (ROWS[:4].T, INTEGER_ROWS.T // 4):
            yield case(f"Segment{name}", x, i4([0, 2, 2]))
            if name != "Mean":
                yield case(f"UnsortedSegment{name}", x, i4([2, -1, 2]), i4(4))
    yield case("UnsortedSegmentSum", count(2), i4(1), i4(3))
    yield case("UnsortedSegmentSum", count(2, 2, 2), i4([[2, 0], [0, 2]]), i4(3))
    yield case("UnsortedSegmentSum", NO_ROWS, i4([]), i4(2))
    for training in (False, True):
        statistics = [f4([1, 2, 3])] * 2 if not training else [f4([])] * 2
        constant = np.full((2, 7, 7, 3), 42, f4)
        yield case(
            "FusedBatchNorm", constant, count(3), count(3), *statistics, is_training=training
        )


def rankings() -> Iterator[Case]:
    for x, k in product((ORDERED_ROWS, INTEGER_ROWS, NO_ROWS), (0, 2, 3, 4)):
        yield case("TopKV2", x, i4(k))
    yield case("TopKV2", ORDERED_ROWS, i8(2), index_type=tf.int64)
    for k, target in product((0, 1, 2, 5), (-1, 0, 1, 2, 3)):
        yield case("InTopKV2", ROWS, np.full(len(ROWS), target, i4), i4(k))
    for reverse in (False, True):
        yield case("NthElement", ORDERED_ROWS, i4(1), reverse=reverse)
    for op in ("Unique", "UniqueWithCounts"):
        yield from (case(op, x) for x in (f4([0, NAN, -0.0, INF, NAN, INF]), f4([])))
    yield case("Where", FLOATS)
    yield case("HistogramFixedWidth", FLOATS[:10], f4([-1, 3]), i4(4))
    for weights in (f4([]), count(4)):
        yield case("Bincount", i4([0, 2, 2, 5]), i4(4), weights)
    yield case("Bincount", i4([]), i4(2), f4([]))
    yield case("DenseBincount", i4([[0, 2, 2], [1, 7, 1]]), i4(3), f4([]), binary_output=True)


def makers() -> Iterator[Case]:
    steps = [(0, 1, 0.1), (0, 0.3, 0.1), (1, 1.3, 0.1), (0, 0.9, 0.3), (0, 2.1, 0.7), (0, 0.6, 0.2)]
    others = [(0, 1.0000001, 0.5), (5, 0, -0.7), (2, 2, 1), (0, 1, -1), (0, 1, 0), (0, 1e-20, 1)]
    for bounds, dtype in product(steps + others, (f4, f8)):
        yield case("Range", *map(dtype, bounds))
    for bounds in [(0, 2**31 - 1, 2**30), (7, -7, -3), (3, 3, -1), (3, 4, -1)]:
        yield case("Range", *map(i4, bounds))
    yield case("Range", i8(2**60), i8(2**60 + 5), i8(2))
    for ends, number in product([(0, 1), (3, -1e30), (2, 2)], (0, 1, 4)):
        yield case("LinSpace", *map(f4, ends), i4(number))
    for depth, axis in product((0, 3), (0, -1)):
        yield case("OneHot", i4([0, -1, 2, 3]), i4(depth), f4(NAN), f4(-INF), axis=axis)
    yield case("OneHot", i4(1), i4(2), i8(2**60 + 1), i8(-(2**60) - 1))
    yield case("Fill", i4([2, 0]), f4(1))
    yield case("Fill", i4([2]), i8(2**60 + 1))
    yield case("PadV2", i8([1]), i4([[1, 2]]), i8(2**60 + 1))
    yield case("PadV2", NO_ROWS, i4([[1, 0], [0, 1]]), f4(NAN))


def rearrangements() -> Iterator[Case]:
    for x in (NO_ROWS, EMPTY_ROWS):
        yield case("Transpose", x, i4([1, 0]))
        yield case("Tile", x, i4([2, 2]))
        yield case("ReverseV2", x, i4([0, 1]))
        yield case("Roll", x, i4([1, 1]), i4([0, 1]))
        yield case("Reshape", x, i4([-1, 6]))
        yield case("GatherV2", x, i4([]), i4(0))
        yield case("MatMul", x, x, transpose_b=True)
        yield case("MatMul", x, x, transpose_a=True)
        yield case("MatrixBandPart", x, i8(0), i8(-1))
        yield case("BiasAdd", x, np.ones(x.shape[1], f4))
    yield case("Tile", count(2), i4([0]))
    yield case("Roll", count(5), i4([-12, 3]), i4([0, -1]))
    yield case("Slice", count(2, 3), i4([2, 1]), i4([-1, -1]))
    yield case("MatMul", f4([[0, 1], [INF, 1]]), f4([[NAN, 0], [1, 1]]))
    yield case("MatMul", INTEGER_ROWS, INTEGER_ROWS, transpose_b=True)
    yield case("SelectV2", np.array([True, False]), f4([1, NAN]), f4([NAN, 2]))
    for op in ("MatrixDeterminant", "MatrixInverse", "Cholesky"):
        yield from (case(op, x) for x in (np.zeros((0, 0), f4), f4([[1e-20, 0], [0, 1e-10]])))


def diagonals() -> Iterator[Case]:
    bands = [[0], [1], [-2], [-1, 1], [1, 2], [-2, 0]]
    for band, align in product(bands, ["RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT"]):
        k = i4(band if len(band) > 1 else band[0])
        matrices = count(2, 3, 4)
        yield case("MatrixDiagPartV3", matrices, k, f4(-9), align=align)
        part = tf.linalg.diag_part(-matrices, k=k).numpy()
        yield case("MatrixSetDiagV3", matrices, part, k, align=align)
        for rows, columns in [(-1, -1), (3, 4), (3, -1), (-1, 6), (9, 9)][
            : 5 if "RIGHT_L" in align else 1
        ]:
            yield case("MatrixDiagV3", part, k, i4(rows), i4(columns), f4(9), align=align)
    yield case("MatrixDiagPartV3", count(2, 2), i4(3), f4(0))
    yield case("MatrixDiagPartV3", count(2, 2), i4([1, 0]), f4(0))
    yield case("MatrixDiagPartV2", count(3, 3), i4([-1, 1]), f4(0))
    yield case("MatrixSetDiagV2", count(3, 3), -count(3, 3), i4([-1, 1]))
    yield case("MatrixDiagV2", count(2, 2), i4([0, 1]), i4(-1), i4(-1), f4(0))


def windows() -> Iterator[Case]:
    window = {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1]}
    for op, value in product(("MaxPool", "AvgPool"), (-3e37, 0.1)):
        yield case(op, np.full((1, 3, 3, 1), value, f4), padding="SAME", **window)
        yield case(op, np.zeros((0, 3, 3, 1), f4), padding="VALID", **window)
    for sides, dtype in product([[1, 0, 0, 1], [1, 1, 1, 1], [2, 0, 0, 0]], (f4, i4)):
        images, explicit = -count(1, 3, 3, 2).astype(dtype), [0, 0, *sides, 0, 0]
        yield case("MaxPool", images, padding="EXPLICIT", explicit_paddings=explicit, **window)
    plain = {"strides": [1, 1, 1, 1], "padding": "SAME"}
    yield case("Conv2D", np.zeros((0, 3, 3, 1), f4), count(2, 2, 1, 2), **plain)
    yield case("Conv2D", count(1, 1, 1, 1), count(3, 3, 1, 2), **plain)
    resizes = ["ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic"]
    for op, corners, half, size in product(resizes, [False, True], [False, True], [[1, 1], [4, 3]]):
        yield case(op, count(1, 3, 2, 1), i4(size), align_corners=corners, half_pixel_centers=half)


def constant(graph: tf.compat.v1.GraphDef, name: str, value: Any) -> None:
    node = graph.node.add(name=name, op="Const")
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value))
    node.attr["dtype"].type = node.attr["value"].tensor.dtype


def answered(op: str, inputs: list[Any], attributes: dict[str, Any]) -> tuple[bytes, bool]:
    function = getattr(tf.raw_ops, op)
    names = list(inspect.signature(function).parameters)[: len(inputs)]
    graph = tf.compat.v1.GraphDef()
    with tf.Graph().as_default():
        unknown = [tf.compat.v1.placeholder(x.dtype, name=f"x{at}") for at, x in enumerate(inputs)]
        made = function(**dict(zip(names, unknown, strict=True)), **attributes, name="y")
        graph.node.append(tf.nest.flatten(made)[0].op.node_def)
    for at, x in enumerate(inputs):
        constant(graph, f"x{at}", x)
    try:
        results = function(**dict(zip(names, map(tf.constant, inputs), strict=True)), **attributes)
    except tf.errors.InvalidArgumentError:
        results = []
    # Batch norm's further outputs are TensorFlow's own working memory.
    for at, result in enumerate(tf.nest.flatten(results)[: 1 if "Norm" in op else None]):
        constant(graph, f"w{at}", result.numpy())
    return graph.SerializeToString(deterministic=True), not tf.nest.flatten(results)


def delimited(data: bytes) -> bytes:
    length, prefix = len(data), []
    while length >= 128:
        prefix.append(length & 127 | 128)
        length >>= 7
    return bytes([*prefix, length]) + data


def main() -> None:
    parts = []
    families = elementwise, casts, reductions, rankings, makers, rearrangements, diagonals, windows
    for family in families:
        for number, (op, inputs, attributes) in enumerate(family()):
            graph, is_refused = answered(op, inputs, attributes)
            label = f"{family.__name__} {number}: {op}{', refused' if is_refused else ''}"
            parts += [delimited(label.encode()), delimited(graph)]
    Path(sys.argv[1]).write_bytes(b"".join(parts))


main()
