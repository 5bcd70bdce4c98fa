"""Arrays and models on the Jarosite engine, sharing memory with NumPy and with ND4J."""

from . import java
from ._array import Array, array, asarray
from ._jvm import start
from ._models import Model, load, load_graph, load_keras, load_samediff
from ._sharing import collect

__all__ = [
    "Array",
    "Model",
    "array",
    "asarray",
    "collect",
    "java",
    "load",
    "load_graph",
    "load_keras",
    "load_samediff",
    "start",
]
