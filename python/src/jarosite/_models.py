"""Saved networks, called with NumPy arrays."""

import os
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _jvm, _sharing, _spans, _strings, java
from ._array import Array, asarray


class Model:
    """A network from ``load``, ``load_graph``, ``load_samediff`` or ``load_keras``.

    ``inputs`` and ``outputs`` hold the names of what it takes and gives, in order.
    """

    def __init__(self, loaded: Any, outputs: str | Sequence[str] | None) -> None:
        self._loaded = loaded
        if outputs is None:
            outputs = _jvm.call("Model", "outputsOf", loaded)
        self.inputs: tuple[str, ...] = tuple(_jvm.call("Model", "inputsOf", loaded))
        self.outputs: tuple[str, ...] = (outputs,) if isinstance(outputs, str) else tuple(outputs)

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        """Returns the one output as a NumPy array, or a dictionary of several.

        Inputs come by position or by name, and are converted to the model's types.
        """
        feeds = dict(zip(self.inputs, values, strict=False))
        if len(values) > len(self.inputs) or not named.keys() <= set(self.inputs) - feeds.keys():
            raise TypeError(
                f"wanted each of the inputs {list(self.inputs)} at most once,"
                f" got {len(values)} by position and {list(named)} by name"
            )
        feeds |= named
        arrays = [self._converted(name, value) for name, value in feeds.items()]
        results = _jvm.call("Model", "call", self._loaded, list(feeds), arrays, self.outputs)
        views = [_to_numpy(result) for result in results]
        return views[0] if len(views) == 1 else dict(zip(self.outputs, views, strict=True))

    def __repr__(self) -> str:
        return f"Model(inputs={self.inputs}, outputs={self.outputs})"

    def _converted(self, name: str, value: Any) -> Any:
        code = _jvm.call("Model", "typeOf", self._loaded, name)
        if code == _strings.TYPE_CODE:
            return _strings.to_java(np.asarray(value, dtype=object), name)
        given: Array = asarray(value)
        wanted = _spans.DTYPES.get(code, given.dtype)
        if given.dtype.kind == "f" and wanted.kind != "f":
            raise TypeError(f"wanted {wanted} for the input {name!r}, got {given.dtype}")
        return (given if given.dtype == wanted else given.astype(wanted)).java


def _to_numpy(indarray: Any) -> _spans.NDArray:
    is_text = _jvm.call("Strings", "isText", indarray)
    return _strings.to_numpy(indarray) if is_text else _sharing.to_numpy(indarray)


def load(path: str | os.PathLike[str], outputs: str | Sequence[str] | None = None) -> Model:
    """Loads an ONNX file, the folder of a SavedModel, or a frozen GraphDef."""
    return Model(_load("AnyModel", "a model", path, may_be_folder=True), outputs)


def load_graph(path: str | os.PathLike[str], outputs: str | Sequence[str] | None = None) -> Model:
    """Loads a frozen GraphDef of TensorFlow's. The default outputs are those that no op reads."""
    return Model(_load("FrozenGraph", "a frozen graph", path), outputs)


def load_samediff(
    path: str | os.PathLike[str], outputs: str | Sequence[str] | None = None
) -> Model:
    """Loads what ``SameDiff.save`` wrote. The default outputs are those that no op reads."""
    return Model(_load("SameDiffFile", "a SameDiff file", path), outputs)


def load_keras(path: str | os.PathLike[str]) -> Model:
    """Loads a Keras 1 or 2 model from an HDF5 file, after ``python -m jarosite add keras``."""
    if zipfile.is_zipfile(path):
        raise ValueError(f"{path}: wanted an HDF5 file, got a zip archive: save the model as .h5")
    java.KerasModelImport  # noqa: B018  Raises if the jars have not been added.
    return Model(_load("KerasFile", "a Keras model", path), None)


def _load(loader: str, kind: str, path: str | os.PathLike[str], may_be_folder: bool = False) -> Any:
    if not (may_be_folder and os.path.isdir(path)):
        # This gives Python's own errors for a path that is missing or a folder.
        open(path, "rb").close()
    _jvm.autoclass(f"dev.jarosite.python.{loader}")
    try:
        # The JVM does not follow os.chdir().
        return _jvm.call(loader, "load", os.path.abspath(path))
    except (IndexError, OSError, RuntimeError, ValueError) as error:
        raise ValueError(f"{path}: cannot be read as {kind}: {error}") from error
