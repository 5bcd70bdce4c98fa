import functools
import zipfile

import numpy as np
import pytest

import jarosite
from graph_files import WEIGHTS, X, Y, node, save_frozen, save_keras, save_nodes, save_samediff

FORMATS = {
    "frozen": (save_frozen, jarosite.load_graph),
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
        with pytest.raises(ValueError, match="model: cannot be read as .*(cut|no nodes)"):
            load(path)
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "absent")


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64"])
def test_an_input_of_integers_takes_integers_and_no_floats(dtype, tmp_path):
    wire = f"type: DT_{dtype.upper()}"
    nodes = node("x", "Placeholder", dtype=wire), node("y", "Identity", "x", T=wire)
    model = jarosite.load_graph(save_nodes(tmp_path / "model", *nodes))
    assert (model([1, 0]).dtype, model([1, 0]).tolist()) == (dtype, [1, 0])
    with pytest.raises(TypeError, match=f"wanted {dtype} for the input 'x', got float64"):
        model([0.5])


def test_a_keras_3_archive_gets_advice(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.keras", "w") as archive:
        archive.writestr("config.json", "{}")
    with pytest.raises(ValueError, match=r"save the model as \.h5"):
        jarosite.load_keras(tmp_path / "model.keras")
