"""Arrays and models on the Jarosite engine, sharing memory with NumPy and with ND4J."""

from . import java
from ._array import Array, array, asarray
from ._jvm import start
from ._makers import (
    arange,
    empty,
    empty_like,
    eye,
    from_dlpack,
    full,
    full_like,
    linspace,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from ._models import Model, load, load_graph, load_keras, load_samediff
from ._sharing import collect

__all__ = [
    "Array",
    "Model",
    "arange",
    "array",
    "asarray",
    "collect",
    "empty",
    "empty_like",
    "eye",
    "from_dlpack",
    "full",
    "full_like",
    "java",
    "linspace",
    "load",
    "load_graph",
    "load_keras",
    "load_samediff",
    "ones",
    "ones_like",
    "start",
    "zeros",
    "zeros_like",
]
