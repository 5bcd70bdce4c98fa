"""ONNX's own test of each op, as the onnx package holds them, and those models damaged."""

import random
from pathlib import Path

import numpy as np
import onnx
import pytest

import jarosite

TESTS = sorted((Path(onnx.__file__).parent / "backend/test/data/node").iterdir())
REFUSED = Path(__file__).with_name("onnx_refused.txt")
PANIC = "a fault in Jarosite's engine"


def is_plain(value):
    """Sequences, optionals, complex numbers and types of under 16 bits cannot cross to Java."""
    return value.type.HasField("tensor_type") and 1 <= value.type.tensor_type.elem_type <= 13


def arrays(test, kind):
    files = sorted(
        test.glob(f"test_data_set_0/{kind}_*.pb"), key=lambda file: (len(file.name), file)
    )
    return [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]


def answers(test):
    """The stored answers of four tests wrap in 8 bits, where the op's definition saturates."""
    if not test.match("test_qlinearmatmul_?D_int8_*"):
        return arrays(test, "output")
    a, a_scale, a_zero, b, b_scale, b_zero, scale, zero = map(np.float64, arrays(test, "input"))
    steps = (a - a_zero) @ (b - b_zero) * (a_scale * b_scale / scale)
    return [np.clip(steps.round() + zero, -128, 127).astype(np.int8)]


@pytest.fixture(scope="module")
def plain_tests():
    graphs = {test: onnx.load(test / "model.onnx").graph for test in TESTS}
    plain = [test for test, own in graphs.items() if all(map(is_plain, [*own.input, *own.output]))]
    print(f"skipped {len(TESTS) - len(plain)} of {len(TESTS)} tests for their types")
    return plain


def results_of(path, inputs):
    model = jarosite.load(path)
    results = model(*inputs)
    return list(results.values()) if len(model.outputs) > 1 else [results]


def agrees(got, wanted):
    """Most unsigned integers cross to Java as wider signed ones."""
    kinds = "iu" if wanted.dtype.kind == "u" else wanted.dtype.kind
    if got.shape != wanted.shape or got.dtype.kind not in kinds:
        return False
    if wanted.dtype.kind != "f":
        return np.array_equal(got, wanted)
    slack = 2e-3 if wanted.dtype == np.float16 else 1e-6
    return np.allclose(got, wanted, rtol=1e-3, atol=slack, equal_nan=True)


def test_each_op_is_right_or_listed_as_refused(plain_tests):
    refused, wrong = [], []
    for test in plain_tests:
        try:
            results = results_of(test / "model.onnx", arrays(test, "input"))
        except ValueError as error:
            assert PANIC not in str(error)
            refused.append(test.name.removeprefix("test_"))
            continue
        pairs = zip(results, answers(test), strict=True)
        if not all(agrees(got, wanted) for got, wanted in pairs):
            wrong.append(test.name)
    assert wrong == []
    assert refused == REFUSED.read_text().split()


def test_a_damaged_model_runs_or_is_refused(plain_tests, tmp_path):
    chance, path, outcomes = random.Random(1), tmp_path / "model.onnx", set()
    for test in chance.choices(plain_tests, k=3000):
        damaged = bytearray((test / "model.onnx").read_bytes())
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(damaged))
            damaged[at] = chance.choice([0, 1, 2, 3, 127, 255, damaged[at] ^ 1])
        path.write_bytes(damaged)
        try:
            results_of(path, arrays(test, "input"))
            outcomes.add("ran")
        except (MemoryError, TypeError, ValueError) as error:
            assert PANIC not in str(error), test.name
            outcomes.add("refused")
    assert outcomes == {"ran", "refused"}
