"""Copies arrays of strings between NumPy and Java, which cannot share them."""

from typing import Any

import numpy as np

from . import _jvm, _sharing
from ._spans import NDArray

TYPE_CODE = 50
"""ND4J's number for the type of strings."""


def to_java(values: NDArray, name: str) -> Any:
    """Returns an ``INDArray`` of ``str`` objects, as UTF-8, or of ``bytes``."""
    encoded = [_encoded(value, name) for value in values.flat]
    lengths = [len(string) for string in encoded]
    return _jvm.call("Strings", "pack", list(values.shape), b"".join(encoded), lengths)


def to_numpy(indarray: Any) -> NDArray:
    """Returns ``str`` objects. Bytes that are not UTF-8 are escaped, as in ``os.fsdecode``."""
    joined, lengths = (_sharing.to_numpy(part) for part in _jvm.call("Strings", "unpack", indarray))
    parts = np.split(joined, lengths.cumsum())[:-1]
    strings = [part.tobytes().decode(errors="surrogateescape") for part in parts]
    return np.array(strings, dtype=object).reshape(lengths.shape)


def _encoded(value: object, name: str) -> bytes:
    if isinstance(value, str):
        return value.encode(errors="surrogateescape")
    if isinstance(value, bytes):
        return value
    raise TypeError(f"wanted strings for the input {name!r}, got {type(value).__name__}")
