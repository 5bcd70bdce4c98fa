"""Each class that jumpy offered does its job on this backend."""

import numpy as np
import pytest

import jarosite
from graph_files import X, Y, save_frozen, save_keras
from jarosite import java
from jarosite.java import DataType, Nd4j, autoclass


def values_of(indarray):
    return jarosite.asarray(indarray).tolist()


def test_nd4j_runs_on_jarosite():
    assert "Jarosite" in Nd4j.getBackend().getClass().getName()
    assert isinstance(Nd4j.eye(2), java.INDArray)


def test_transforms_and_indices():
    squares = jarosite.array([[1.0, 4.0], [9.0, 16.0]]).java
    row = squares.get(java.NDArrayIndex.point(1), java.NDArrayIndex.all())
    assert values_of(java.Transforms.sqrt(row)) == [3, 4]


def test_buffers_and_shapes():
    indarray = jarosite.array([[1.5, 2.5, 3.5]]).java
    assert isinstance(indarray.data(), java.DataBuffer)
    assert indarray.data().asDouble() == [1.5, 2.5, 3.5]
    assert java.Shape.broadcastOutputShape(indarray.shape(), [4, 1]) == [4, 3]


def test_binary_serde():
    buffer = java.BinarySerde.toByteBuffer(jarosite.array(X).java)
    assert values_of(java.BinarySerde.toArray(buffer)) == X.tolist()


@pytest.mark.parametrize(
    ("pointer", "dtype", "java_type"),
    [
        ("DoublePointer", "f8", "DOUBLE"),
        ("FloatPointer", "f4", "FLOAT"),
        ("HalfPointer", "f2", "HALF"),
        ("ShortPointer", "i2", "SHORT"),
        ("LongPointer", "i8", "LONG"),
        ("IntPointer", "i4", "INT"),
        ("BoolPointer", "?", "BOOL"),
        ("BooleanPointer", "?", "BOOL"),
    ],
)
def test_pointers_wrap_an_address_as_jumpy_did(pointer, dtype, java_type):
    values = np.array([1, 0, 1], dtype)
    native_ops = java.NativeOpsHolder.getInstance().getDeviceNativeOps()
    typed = getattr(java, pointer)(native_ops.pointerForAddress(values.ctypes.data))
    buffer = Nd4j.createBuffer(typed, values.size, getattr(DataType, java_type))
    values[1] = 1
    assert buffer.asDouble() == [1, 1, 1]


def test_the_default_type():
    java.DataTypeUtil.setDTypeForContext(DataType.DOUBLE)
    try:
        assert jarosite.asarray(Nd4j.zeros(2, 2)).dtype == np.float64
    finally:
        java.DataTypeUtil.setDTypeForContext(DataType.FLOAT)


def test_the_memory_manager():
    manager = Nd4j.getMemoryManager()
    assert isinstance(manager, java.MemoryManager)
    x = jarosite.array([1.0, 2.0])
    manager.memset(x.java)
    assert x.tolist() == [0, 0]


def test_samediff_and_the_tensorflow_importer(tmp_path):
    file = autoclass("java.io.File")(str(save_frozen(tmp_path / "frozen.pb")))
    graph = java.TFGraphMapper.importGraph(file)
    assert isinstance(graph, java.SameDiff)
    feeds = autoclass("java.util.HashMap")()
    feeds.put("x", jarosite.array(X).java)
    assert values_of(graph.outputSingle(feeds, "y")) == Y.tolist()


def test_a_data_set():
    data = java.DataSet(jarosite.array(X).java, jarosite.array(Y).java)
    assert data.numExamples() == 2
    assert values_of(data.get(1).getFeatures()) == X[1:].tolist()


def test_the_keras_importer(tmp_path):
    path = str(save_keras(tmp_path / "model.h5"))
    network = java.KerasModelImport.importKerasSequentialModelAndWeights(path, False)
    assert values_of(network.output(jarosite.array(X).java)) == Y.tolist()


def test_sparks_descriptors():
    x, y = jarosite.array(X), jarosite.array(Y)
    described = java.ArrayDescriptor(x.java).getArray()
    x[0, 0] = 9
    assert values_of(described) == x.tolist()
    data = java.DataSetDescriptor(java.DataSet(x.java, y.java)).getDataSet()
    assert values_of(data.getLabels()) == Y.tolist()


def test_sparks_utils():
    settings = autoclass("org.apache.spark.SparkConf")().setMaster("local[1]").setAppName("test")
    settings.set("spark.ui.enabled", "false")
    settings.set("spark.driver.host", "127.0.0.1")
    settings.set("spark.log.level", "ERROR")
    spark = autoclass("org.apache.spark.api.java.JavaSparkContext")(settings)
    try:
        x = jarosite.array(X)
        descriptors = autoclass("java.util.ArrayList")()
        descriptors.add(java.ArrayDescriptor(x.java))
        arrays = java.Utils.getArrayRDD(spark.parallelize(descriptors))
        assert values_of(arrays.first()) == X.tolist()
    finally:
        spark.stop()


def test_an_unknown_name_is_an_attribute_error():
    assert not hasattr(java, "Nd5j")
