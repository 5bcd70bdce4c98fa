package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.io.ObjectInputStream;
import org.junit.jupiter.api.Test;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

/** Each sample was saved by what it names, and must open in every later release. */
class StoredObjectsTest {
  @Test
  void readsSerializedArraysAndBuffers() throws Exception {
    try (ObjectInputStream in =
        new ObjectInputStream(getClass().getResourceAsStream("objects-0.1.0.ser"))) {
      assertEquals(Nd4j.createFromArray(1.5, 2.5, 3.5, 4.5).reshape(2, 2), in.readObject());
      assertEquals(Nd4j.create("año", ""), in.readObject());
      assertEquals(Nd4j.empty(DataType.INT32), in.readObject());
      assertArrayEquals(new long[] {7, -8}, ((DataBuffer) in.readObject()).asLong());
    }
  }

  /** nd4j-native wrote 1, 0 and 100 in each type of number, and as booleans. */
  @Test
  void readsBuffersThatStockSerialized() throws Exception {
    try (ObjectInputStream in =
        new ObjectInputStream(getClass().getResourceAsStream("buffers-stock.ser"))) {
      for (DataType type : DataType.values()) {
        if (type.isNumerical() || type == DataType.BOOL) {
          assertEquals(sample(type), Nd4j.create((DataBuffer) in.readObject(), 3));
        }
      }
    }
  }

  /** The same values, each constant named after its type. */
  @Test
  void readsAGraphThatStockSaved() throws Exception {
    SameDiff sd =
        SameDiff.load(new File(getClass().getResource("constants-stock.fb").toURI()), true);
    assertEquals(11, sd.variables().size());
    for (SDVariable constant : sd.variables()) {
      assertEquals(sample(DataType.valueOf(constant.name())), constant.getArr());
    }
  }

  private static INDArray sample(DataType type) {
    return Nd4j.createFromArray(1, 0, 100).castTo(type);
  }
}
