"""Java's classes by their short names, as pyjnius gives them: ``from jarosite.java import Nd4j``.

Asking for one starts the JVM. ``autoclass`` finds any other class by its full name.
"""

from typing import Any

from . import _extras
from ._jvm import autoclass

_SPARK = "org.deeplearning4j.spark.parameterserver.python"
_PACKAGES = {
    "ArrayDescriptor": _SPARK,
    "BinarySerde": "org.nd4j.serde.binary",
    "BoolPointer": "org.bytedeco.javacpp",
    "BooleanPointer": "org.bytedeco.javacpp",
    "DataBuffer": "org.nd4j.linalg.api.buffer",
    "DataSet": "org.nd4j.linalg.dataset",
    "DataSetDescriptor": _SPARK,
    "DataType": "org.nd4j.linalg.api.buffer",
    "DataTypeUtil": "org.nd4j.linalg.api.buffer.util",
    "DoublePointer": "org.bytedeco.javacpp",
    "FloatPointer": "org.bytedeco.javacpp",
    "INDArray": "org.nd4j.linalg.api.ndarray",
    "IntPointer": "org.bytedeco.javacpp",
    "KerasModelImport": "org.deeplearning4j.nn.modelimport.keras",
    "LongPointer": "org.bytedeco.javacpp",
    "MemoryManager": "org.nd4j.linalg.api.memory",
    "NDArrayIndex": "org.nd4j.linalg.indexing",
    "NativeOpsHolder": "org.nd4j.nativeblas",
    "Nd4j": "org.nd4j.linalg.factory",
    "SameDiff": "org.nd4j.autodiff.samediff",
    "Shape": "org.nd4j.linalg.api.shape",
    "ShortPointer": "org.bytedeco.javacpp",
    "TFGraphMapper": "org.nd4j.imports.graphmapper.tf",
    "Transforms": "org.nd4j.linalg.ops.transforms",
    "Utils": _SPARK,
}
_ALIASES = {"HalfPointer": "ShortPointer"}
_EXTRAS = {
    "ArrayDescriptor": "spark",
    "DataSetDescriptor": "spark",
    "KerasModelImport": "keras",
    "Utils": "spark",
}

__all__ = ["autoclass", *sorted(_PACKAGES.keys() - _EXTRAS.keys()), *_ALIASES]


def __getattr__(name: str) -> Any:
    name = _ALIASES.get(name, name)
    if name not in _PACKAGES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    autoclass("java.lang.Object")  # A JVM that does not start is no sign of missing jars.
    import jnius

    try:
        return autoclass(f"{_PACKAGES[name]}.{name}")
    except jnius.JavaException as error:
        if name in _EXTRAS:
            raise _extras.missing(_EXTRAS[name], name) from error
        raise


def __dir__() -> list[str]:
    return [*__all__, *_EXTRAS]
