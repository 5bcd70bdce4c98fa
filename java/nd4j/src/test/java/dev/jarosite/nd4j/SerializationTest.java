package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.serde.binary.BinarySerde;

class SerializationTest {
  private static byte[] serialize(Object object) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(object);
    }
    return bytes.toByteArray();
  }

  private static Object copyBySerialization(Object object) throws Exception {
    return new ObjectInputStream(new ByteArrayInputStream(serialize(object))).readObject();
  }

  @ParameterizedTest
  @EnumSource(
      mode = EnumSource.Mode.EXCLUDE,
      names = {"UTF8", "COMPRESSED", "UNKNOWN"})
  void everyFormatKeepsEveryLayout(DataType type) throws Exception {
    INDArray dense = ArrayTest.counting(2, 3, 4).castTo(type);
    for (INDArray array :
        List.of(
            dense, dense.dup('f'), dense.permute(1, 0, 2), dense.tensorAlongDimension(1, 0, 1))) {
      assertEquals(array, Nd4j.fromByteArray(Nd4j.toByteArray(array)));
      assertEquals(array, BinarySerde.toArray(BinarySerde.toByteBuffer(array)));
      assertEquals(array, copyBySerialization(array));
    }
  }

  @Test
  void streamsAreBigEndianAndExact() throws IOException {
    long value = (1L << 60) + 1;
    byte[] bytes = Nd4j.toByteArray(Nd4j.createFromArray(value));
    assertEquals(value, ByteBuffer.wrap(bytes).getLong(bytes.length - Long.BYTES));
    assertEquals(value, Nd4j.fromByteArray(bytes).data().dup().getLong(0));
  }

  @Test
  void serializedArraysNameNoBackend() throws IOException {
    assertFalse(
        new String(serialize(Nd4j.ones(2)), StandardCharsets.ISO_8859_1).contains("jarosite"));
  }

  @Test
  void keepsTextEmptyArraysAndBareBuffers() throws Exception {
    INDArray text = Nd4j.create("año", "", "水");
    assertEquals(text, Nd4j.fromByteArray(Nd4j.toByteArray(text)));
    assertEquals(text, copyBySerialization(text));
    assertEquals(Nd4j.empty(DataType.INT32), copyBySerialization(Nd4j.empty(DataType.INT32)));
    DataBuffer row = ArrayTest.counting(2, 2).getRow(1).data();
    assertArrayEquals(new int[] {2, 3}, ((DataBuffer) copyBySerialization(row)).asInt());
  }

  @Test
  void aCutStreamSaysWhatWasWanted() throws IOException {
    byte[] whole = Nd4j.toByteArray(Nd4j.ones(100));
    byte[] cut = Arrays.copyOf(whole, whole.length - 1);
    Exception error = assertThrows(UncheckedIOException.class, () -> Nd4j.fromByteArray(cut));
    assertTrue(error.getMessage().contains("100 elements of type FLOAT"), error.getMessage());
  }
}
