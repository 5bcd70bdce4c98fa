"""The ops of com.microsoft and ai.onnx.ml that ONNX has no tests for, against ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

import jarosite

RANDOM = np.random.default_rng(1)
STEP = np.float32(0.05)


def noise(*shape):
    return RANDOM.standard_normal(shape).astype("f4")


def steps(dtype, *shape):
    """Within 7 bits, where ONNX Runtime's sums of two products cannot saturate."""
    return RANDOM.integers(*((0, 128) if dtype == "u1" else (-64, 64)), shape).astype(dtype)


def ints(*values):
    return np.array(values, "i4")


def case(op, *inputs, outputs=1, **attributes):
    return pytest.param(op, inputs, outputs, attributes, id=op)


def quantized(*shape):
    return steps("u1", *shape), STEP, np.uint8(60)


def grouped(new, past, lengths, total, *rest, packed=False, **attributes):
    batch, widths = len(lengths), [128, 0, 0] if packed else [64, 32, 32]
    parts = [noise(batch, new, width) if width else None for width in widths]
    caches = [noise(batch, 2, past, 16) if past else None for _ in range(2)]
    inputs = *parts, *caches, ints(*lengths), np.int32(total), *rest
    return case(
        "GroupQueryAttention", *inputs, outputs=3, num_heads=4, kv_num_heads=2, **attributes
    )


def machines(classes, **attributes):
    return case(
        "SVMClassifier",
        noise(9, 3),
        outputs=2,
        classlabels_ints=list(range(5, 5 + classes)),
        vectors_per_class=[2] * classes,
        support_vectors=noise(6 * classes),
        coefficients=noise(2 * classes * (classes - 1)),
        rho=noise(classes * (classes - 1) // 2) / 4,
        kernel_params=[0.3, 0.5, 2.0],
        **attributes,
    )


def trees(prefix, weights, **attributes):
    """One tree of two tests, whose leaves are the nodes 2, 3 and 4."""
    leaves = {"treeids": [0] * 3, "nodeids": [2, 3, 4], "ids": weights, "weights": [0.2, 0.9, 0.6]}
    return {
        "nodes_treeids": [0] * 5,
        "nodes_nodeids": list(range(5)),
        "nodes_featureids": [0, 2, 0, 0, 0],
        "nodes_modes": ["BRANCH_LEQ", "BRANCH_GT", "LEAF", "LEAF", "LEAF"],
        "nodes_values": [0.3, -0.2, 0.0, 0.0, 0.0],
        "nodes_truenodeids": [1, 3, 0, 0, 0],
        "nodes_falsenodeids": [2, 4, 0, 0, 0],
        "nodes_missing_value_tracks_true": [1, 0, 0, 0, 0],
        **{f"{prefix}_{name}": values for name, values in leaves.items()},
        **attributes,
    }


GAPS = np.where(noise(20, 3) > 1, np.float32("nan"), noise(20, 3))
IDS, MASK = ints([1, 2, 3], [4, 0, 0]), ints([1, 1, 1], [1, 0, 0])
TABLES = noise(5, 8), noise(3, 8), noise(2, 8), noise(8), noise(8)
ANGLES = np.cos(noise(9, 8)), np.sin(noise(9, 8))
RESULT = np.float32(0.1), np.uint8(100)

MICROSOFT = [
    case("BiasGelu", noise(3, 8), noise(8)),
    case("FastGelu", noise(3, 8), noise(8)),
    case("QuickGelu", noise(3, 8), alpha=1.2),
    case("FusedMatMul", noise(2, 4, 3), noise(2, 5, 4), transA=1, transB=1, alpha=0.5),
    case(
        "FusedGemm",
        noise(3, 4),
        noise(4, 5),
        noise(5),
        activation="LeakyRelu",
        activation_alpha=0.2,
    ),
    case(
        "FusedConv",
        noise(1, 2, 5, 5),
        noise(3, 2, 3, 3),
        activation="Clip",
        activation_params=[0.0, 2.0],
    ),
    case("SkipLayerNormalization", noise(2, 3, 8), noise(2, 3, 8), noise(8), noise(8), noise(8)),
    case(
        "SkipSimplifiedLayerNormalization", noise(2, 3, 8), noise(2, 3, 8), noise(8), epsilon=1e-5
    ),
    case("EmbedLayerNormalization", IDS, MASK, *TABLES, MASK, outputs=2),
    case(
        "QEmbedLayerNormalization",
        *(IDS, MASK, *(steps("u1", *table.shape) for table in TABLES), MASK),
        *([STEP] * 5 + [np.uint8(60)] * 5),
        outputs=2,
    ),
    case("Attention", noise(2, 3, 8), noise(8, 24), noise(24), MASK, num_heads=2),
    case("Attention", noise(2, 3, 8), noise(8, 24), noise(24), num_heads=2, unidirectional=1),
    case(
        "MultiHeadAttention",
        noise(2, 4, 8),
        noise(2, 3, 8),
        noise(2, 3, 8),
        noise(24),
        MASK,
        num_heads=2,
    ),
    case("RotaryEmbedding", noise(2, 3, 32), IDS.astype("i8"), *ANGLES, interleaved=1),
    grouped(4, 0, [3, 3], 4),
    grouped(4, 0, [3], 4, *ANGLES, do_rotary=1, packed=True),
    grouped(1, 5, [5, 2], 6, *ANGLES, do_rotary=1),
    grouped(3, 5, [7], 8, local_window_size=2),
    case(
        "MatMulNBits",
        noise(3, 40),
        steps("u1", 5, 3, 8),
        noise(15),
        K=40,
        N=5,
        bits=4,
        block_size=16,
    ),
    case(
        "MatMulNBits",
        noise(3, 48),
        steps("u1", 5, 3, 8),
        noise(15),
        steps("u1", 10),
        K=48,
        N=5,
        bits=4,
        block_size=16,
    ),
    case("DynamicQuantizeMatMul", noise(3, 20), steps("i1", 20, 5), STEP, np.int8(0), noise(5)),
    case(
        "MatMulIntegerToFloat", steps("u1", 3, 20), steps("i1", 20, 5), STEP, noise(5), np.uint8(9)
    ),
    case(
        "QGemm",
        *quantized(3, 7),
        steps("i1", 5, 7),
        STEP,
        np.int8(0),
        ints(*range(5)),
        *RESULT,
        transB=1,
    ),
    case("QLinearAdd", *quantized(3, 7), *quantized(7), np.float32(0.071), np.uint8(90)),
    case("QLinearSigmoid", *quantized(3, 7), np.float32(1 / 256), np.uint8(0)),
    case(
        "QLinearConcat", np.float32(0.071), np.uint8(90), *quantized(3, 7), *quantized(2, 7), axis=0
    ),
    case(
        "QLinearAveragePool",
        *quantized(1, 5, 5, 2),
        np.float32(0.071),
        np.uint8(90),
        kernel_shape=[3, 3],
        channels_last=1,
    ),
    # One sequence: ONNX Runtime finds a range for each thread's share of a batch.
    case(
        "DynamicQuantizeLSTM",
        *(noise(4, 1, 3), steps("i1", 1, 3, 8), steps("i1", 1, 2, 8), noise(1, 16), *[None] * 4),
        *([np.array([0.02], "f4"), np.zeros(1, "i1")] * 2),
        outputs=3,
        hidden_size=2,
    ),
]
CLASSICAL = [
    machines(2, kernel_type="RBF"),
    machines(4, kernel_type="POLY"),
    machines(2, kernel_type="SIGMOID", prob_a=[-2.0], prob_b=[0.1]),
    machines(3, kernel_type="RBF", prob_a=[-2.0, -1.0, -3.0], prob_b=[0.1, 0.0, -0.2]),
    case(
        "SVMRegressor",
        noise(9, 3),
        n_supports=2,
        support_vectors=noise(6),
        coefficients=noise(2),
        rho=[0.5],
        kernel_type="RBF",
        kernel_params=[0.3, 0.0, 0.0],
    ),
    case(
        "LinearClassifier",
        noise(9, 3),
        outputs=2,
        classlabels_strings=["a", "é"],
        coefficients=noise(6),
        intercepts=noise(2),
        post_transform="SOFTMAX",
    ),
    case("LinearRegressor", noise(9, 3), coefficients=noise(6), intercepts=noise(2), targets=2),
    # Apart, since ONNX Runtime leaves the base out of a target that no leaf has added to.
    case("TreeEnsembleRegressor", GAPS, **trees("target", [0, 1, 0], n_targets=2)),
    case("TreeEnsembleRegressor", GAPS, **trees("target", [0] * 3, n_targets=1, base_values=[2.0])),
    case(
        "TreeEnsembleClassifier",
        GAPS,
        outputs=2,
        **trees("class", [0, 1, 2], classlabels_strings=list("abc")),
    ),
    case(
        "TreeEnsembleClassifier",
        GAPS,
        outputs=2,
        **trees("class", [0, 0, 0], classlabels_int64s=[0, 1]),
    ),
    case("Scaler", noise(4, 3), offset=noise(3), scale=noise(3)),
    case("Normalizer", noise(4, 3), norm="L1"),
    case("Imputer", GAPS, imputed_value_floats=noise(3), replaced_value_float=float("nan")),
    case("OneHotEncoder", np.array(["b", "", "a"], object), cats_strings=["a", "b"]),
]


def save(path, domain, op, inputs, types, attributes):
    """The first input is fed, and the others are weights."""
    names = [f"x{at}" if value is not None else "" for at, value in enumerate(inputs)]
    outputs = [f"y{at}" for at in range(len(types))]
    plain = {
        name: getattr(value, "tolist", lambda own=value: own)()
        for name, value in attributes.items()
    }
    first, *weights = (
        numpy_helper.from_array(np.asarray(value), name)
        for value, name in zip(inputs, names, strict=True)
        if name
    )
    graph = helper.make_graph(
        [helper.make_node(op, names, outputs, domain=domain, **plain)],
        "one op",
        [helper.make_tensor_value_info(first.name, first.data_type, first.dims)],
        [helper.make_value_info(name, own) for name, own in zip(outputs, types, strict=True)],
        weights,
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(domain, 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def check(path, domain, op, inputs, outputs, attributes):
    save(path, domain, op, inputs, [onnx.TypeProto()] * outputs, attributes)
    wanted = onnxruntime.InferenceSession(path).run(None, {"x0": np.asarray(inputs[0])})
    types = [
        helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(own.dtype), None)
        for own in wanted
    ]
    results = jarosite.load(save(path, domain, op, inputs, types, attributes))(inputs[0])
    for got, own in zip(results.values() if outputs > 1 else [results], wanted, strict=True):
        if own.dtype.kind == "f":
            np.testing.assert_allclose(got, own, rtol=1e-4, atol=2e-5, strict=True)
        else:
            np.testing.assert_array_equal(got, own, strict=True)


@pytest.mark.parametrize(("op", "inputs", "outputs", "attributes"), MICROSOFT)
def test_an_op_of_optimised_models(op, inputs, outputs, attributes, tmp_path):
    check(tmp_path / "model.onnx", "com.microsoft", op, inputs, outputs, attributes)


@pytest.mark.parametrize(("op", "inputs", "outputs", "attributes"), CLASSICAL)
def test_an_op_of_classical_models(op, inputs, outputs, attributes, tmp_path):
    check(tmp_path / "model.onnx", "ai.onnx.ml", op, inputs, outputs, attributes)
