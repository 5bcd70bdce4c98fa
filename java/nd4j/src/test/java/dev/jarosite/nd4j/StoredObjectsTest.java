package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ObjectInputStream;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.factory.Nd4j;

/** The sample was saved by the release that it names, and must open in every later one. */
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
}
