"""One dense layer, y = relu(x W + b), saved in each format."""

import json

import h5py
import numpy as np
import onnx

import jarosite
from jarosite.java import DataType, SameDiff, autoclass

WEIGHTS = np.array([[1, -2], [3, 4], [-5, 6]], "f4")
BIAS = np.array([0.5, -0.5], "f4")
X = np.array([[1, 2, 3], [-1, 0, 0.25]], "f4")
Y = np.maximum(X @ WEIGHTS + BIAS, 0)


def node(name, op, *inputs, **attributes):
    pairs = [f"attr {{ key: '{key}' value {{ {value} }} }}" for key, value in attributes.items()]
    return f"node {{ name: '{name}' op: '{op}' input: {list(inputs)} {' '.join(pairs)} }}"


def constant(name, values):
    sizes = " ".join(f"dim {{ size: {size} }}" for size in values.shape)
    tensor = f"dtype: DT_FLOAT tensor_shape {{ {sizes} }} float_val: {values.ravel().tolist()}"
    return node(name, "Const", dtype="type: DT_FLOAT", value=f"tensor {{ {tensor} }}")


def save_nodes(path, *nodes):
    builder = autoclass("org.tensorflow.framework.GraphDef").newBuilder()
    reader = autoclass("java.io.StringReader")("\n".join(nodes))
    autoclass("org.nd4j.shade.protobuf.TextFormat").merge(reader, builder)
    path.write_bytes(builder.build().toByteArray().tostring())
    return path


def save_frozen(path):
    floats, no = "type: DT_FLOAT", "b: false"
    return save_nodes(
        path,
        node("x", "Placeholder", dtype=floats, shape="shape { dim { size: -1 } dim { size: 3 } }"),
        constant("w", WEIGHTS),
        constant("b", BIAS),
        node("product", "MatMul", "x", "w", T=floats, transpose_a=no, transpose_b=no),
        node("sum", "Add", "product", "b", T=floats),
        node("y", "Relu", "sum", T=floats),
    )


def save_onnx(path):
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        dense (float[N, 3] x) => (float[N, 2] y) {
            sum = Gemm(x, w, b)
            y = Relu(sum)
        }""")
    weights = map(onnx.numpy_helper.from_array, [WEIGHTS, BIAS], "wb")
    model.graph.initializer.extend(weights)
    path.write_bytes(model.SerializeToString())
    return path


def save_samediff(path):
    graph = SameDiff.create()
    x = graph.placeHolder("x", DataType.FLOAT, -1, 3)
    weights = graph.var("w", jarosite.array(WEIGHTS).java)
    bias = graph.var("b", jarosite.array(BIAS).java)
    graph.nn().relu("y", graph.math().add("sum", graph.mmul("product", x, weights), bias), 0.0)
    graph.save(autoclass("java.io.File")(str(path)), False)
    return path


def save_keras(path, kind="Sequential"):
    initializer = {"class_name": "Zeros", "config": {}}
    first = {"name": "x", "batch_input_shape": [None, 3], "dtype": "float32"}
    dense = {"name": "y", "units": 2, "activation": "relu", "use_bias": True}
    dense |= {"kernel_initializer": initializer, "bias_initializer": initializer}
    layers = [
        {"class_name": "InputLayer", "name": "x", "config": first, "inbound_nodes": []},
        {"class_name": "Dense", "name": "y", "config": dense, "inbound_nodes": [[["x", 0, 0, {}]]]},
    ]
    config = {"layers": layers, "input_layers": [["x", 0, 0]], "output_layers": [["y", 0, 0]]}
    with h5py.File(path, "w") as file:
        file.attrs["keras_version"] = "2.15.0"
        file.attrs["backend"] = "tensorflow"
        file.attrs["model_config"] = json.dumps({"class_name": kind, "config": config})
        file.create_group("model_weights/x").attrs["weight_names"] = []
        file.create_group("model_weights/y").attrs["weight_names"] = ["y/kernel:0", "y/bias:0"]
        file["model_weights/y/y/kernel:0"] = WEIGHTS
        file["model_weights/y/y/bias:0"] = BIAS
    return path
