import functools
import re
import struct
import zipfile

import numpy as np
import pytest

import jarosite
from graph_files import (
    WEIGHTS,
    X,
    Y,
    node,
    save_frozen,
    save_keras,
    save_nodes,
    save_onnx,
    save_samediff,
)
from jarosite.java import DataType, Nd4j, SameDiff, autoclass

FORMATS = {
    "frozen": (save_frozen, jarosite.load_graph),
    "any": (save_frozen, jarosite.load),
    "onnx": (save_onnx, jarosite.load),
    "samediff": (save_samediff, jarosite.load_samediff),
    "sequential": (save_keras, jarosite.load_keras),
    "functional": (functools.partial(save_keras, kind="Functional"), jarosite.load_keras),
}
every_format = pytest.mark.parametrize(("save", "load"), FORMATS.values(), ids=FORMATS)


@every_format
def test_a_model_takes_and_gives_numpy_arrays(save, load, tmp_path, monkeypatch):
    save(tmp_path / "my model")
    monkeypatch.chdir(tmp_path)
    model = load("my model")
    first = model(X)
    assert (type(first), first.dtype) == (np.ndarray, np.float32)
    np.testing.assert_array_equal(model(X[::-1].astype(">f8")), Y[::-1])
    np.testing.assert_array_equal(model(np.asfortranarray(X)), Y)
    np.testing.assert_array_equal(model(**{model.inputs[0]: X[:1].tolist()}), Y[:1])
    np.testing.assert_array_equal(first, Y)


@pytest.mark.parametrize("name", ["frozen", "samediff"])
def test_outputs_are_found_or_chosen(name, tmp_path):
    save, load = FORMATS[name]
    path = save(tmp_path / "model")
    assert (load(path).inputs, load(path).outputs) == (("x",), ("y",))
    results = load(path, ["product", "y"])(X)
    assert {name: value.tolist() for name, value in results.items()} == {
        "product": (X @ WEIGHTS).tolist(),
        "y": Y.tolist(),
    }
    with pytest.raises((ValueError, RuntimeError), match="nothing"):
        load(path, "nothing")(X)


@every_format
def test_a_wrong_call_says_what_was_wanted(save, load, tmp_path):
    model = load(save(tmp_path / "model"))
    with pytest.raises(TypeError, match=model.inputs[0]):
        model(X, X)
    with pytest.raises(TypeError, match="image"):
        model(image=X)
    with pytest.raises((ValueError, RuntimeError), match=model.inputs[0]):
        model()
    with pytest.raises((ValueError, RuntimeError), match="3"):
        model(X[:, :2])


@every_format
def test_a_file_that_is_cut_or_missing_is_named(save, load, tmp_path):
    path = save(tmp_path / "model")
    whole = path.read_bytes()
    for length in (0, 5, len(whole) // 2):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="model: cannot be read as .*(cut|no nodes|empty)"):
            load(path)
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "absent")


def test_a_keras_file_that_crashes_the_hdf5_library_is_named(tmp_path):
    whole = save_keras(tmp_path / "model").read_bytes()
    # A string is stored as the address of a heap, and an index that the library does not check.
    heap = struct.pack("<Q", whole.index(b"GCOL"))
    damaged = re.sub(re.escape(heap) + b"(?s:.{4})", lambda _: heap + b"\0\0\0\x7f", whole)
    (tmp_path / "model").write_bytes(damaged)
    with pytest.raises(ValueError, match=r"model: cannot be read as .* damaged"):
        jarosite.load_keras(tmp_path / "model")


def test_a_keras_file_with_a_damaged_configuration_is_named(tmp_path):
    path = save_keras(tmp_path / "model")
    path.write_bytes(path.read_bytes().replace(b'"layers": [', b'"layers": ?'))
    with pytest.raises(ValueError, match="model_config is not JSON"):
        jarosite.load_keras(path)


def test_no_length_in_a_samediff_file_is_taken_on_trust(tmp_path):
    path = save_samediff(tmp_path / "model")
    whole = path.read_bytes()
    causes = []
    for at in range(0, len(whole), 4):
        path.write_bytes(whole[:at] + struct.pack("<i", 2**31 - 9) + whole[at + 4 :])
        try:
            jarosite.load_samediff(path)
        except ValueError as error:
            causes.append(str(error))
    assert all("damaged" in cause for cause in causes)
    assert any(f"its {len(whole)} bytes claim {2**31 - 9} elements" in cause for cause in causes)


def test_a_samediff_file_may_hold_strings_empty_arrays_and_properties(tmp_path):
    graph = SameDiff.create()
    graph.constant("words", Nd4j.scalar("a word"))
    graph.constant("nothing", jarosite.array(np.ones((0, 100_000))).java)
    x = graph.placeHolder("x", DataType.FLOAT, -1, 3)
    graph.concat("y", 1, x, graph.cumsum(x, False, True, 1))
    graph.save(autoclass("java.io.File")(str(tmp_path / "model")), True)
    wanted = np.hstack([X, X[:, ::-1].cumsum(1)[:, ::-1]])
    np.testing.assert_array_equal(jarosite.load_samediff(tmp_path / "model")(X), wanted)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64"])
def test_an_input_of_integers_takes_integers_and_no_floats(dtype, tmp_path):
    wire = f"type: DT_{dtype.upper()}"
    nodes = node("x", "Placeholder", dtype=wire), node("y", "Identity", "x", T=wire)
    model = jarosite.load_graph(save_nodes(tmp_path / "model", *nodes))
    assert (model([1, 0]).dtype, model([1, 0]).tolist()) == (dtype, [1, 0])
    with pytest.raises(TypeError, match=f"wanted {dtype} for the input 'x', got float64"):
        model([0.5])


def test_strings_keep_their_bytes_and_shape(tmp_path):
    wire = "type: DT_STRING"
    nodes = node("x", "Placeholder", dtype=wire), node("y", "Identity", "x", T=wire)
    model = jarosite.load(save_nodes(tmp_path / "model", *nodes))
    assert model([["é\0", ""], [b"\xff", "😀"]]).tolist() == [["é\0", ""], ["\udcff", "😀"]]
    assert (model("one").item(), model(np.empty((0, 2), str)).shape) == ("one", (0, 2))
    with pytest.raises(TypeError, match="wanted strings for the input 'x', got int"):
        model([1])


def test_a_keras_3_archive_gets_advice(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.keras", "w") as archive:
        archive.writestr("config.json", "{}")
    with pytest.raises(ValueError, match=r"save the model as \.h5"):
        jarosite.load_keras(tmp_path / "model.keras")
