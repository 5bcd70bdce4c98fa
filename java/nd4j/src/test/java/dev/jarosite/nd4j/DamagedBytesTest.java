package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.internal.Memory;
import dev.jarosite.testing.Panics;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Random;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.DataTypeEx;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.serde.binary.BinarySerde;

/** An array that is read from damaged bytes may be wrong or refused, but using it is safe. */
class DamagedBytesTest {
  private static final int ROUNDS =
      5 * Integer.parseInt(System.getenv().getOrDefault("FUZZ_ROUNDS", "40"));
  private static final INDArray ARRAY = Nd4j.createFromArray(new float[][] {{1, 2, 3}, {4, 5, 6}});

  private final Random random =
      new Random(System.getenv().getOrDefault("FUZZ_SEED", "").hashCode());

  @Test
  void nd4jsOwnFormat() throws IOException {
    tryDamaged(Nd4j.toByteArray(ARRAY), Nd4j::fromByteArray);
  }

  @Test
  void aStreamThatHoldsLessThanItsHeaderClaimsIsCalledDamaged() throws IOException {
    byte[] whole = Nd4j.toByteArray(ARRAY);
    // Each of the two headers has a length between the names of a mode and of a type.
    String text = new String(whole, StandardCharsets.ISO_8859_1);
    String mode = DataBuffer.AllocationMode.MIXED_DATA_TYPES.name();
    for (int header : new int[] {text.indexOf(mode), text.lastIndexOf(mode)}) {
      for (long claim : new long[] {100, 1L << 28, 1L << 50}) {
        byte[] bytes = whole.clone();
        ByteBuffer.wrap(bytes).putLong(header + mode.length(), claim);
        String message =
            assertThrows(UncheckedIOException.class, () -> Nd4j.fromByteArray(bytes)).getMessage();
        assertTrue(message.contains(claim + " elements"), message);
        assertTrue(message.contains("cut or damaged"), message);
      }
    }
  }

  @Test
  void aClaimIsNotAllocatedBeforeItsDataArrives() throws IOException {
    byte[] bytes = Nd4j.toByteArray(ARRAY);
    String mode = DataBuffer.AllocationMode.MIXED_DATA_TYPES.name();
    int header = new String(bytes, StandardCharsets.ISO_8859_1).lastIndexOf(mode);
    ByteBuffer.wrap(bytes).putLong(header + mode.length(), 1L << 28);
    long before = Memory.allocatedBytes();
    long[] most = {0};
    InputStream watched =
        new ByteArrayInputStream(bytes) {
          @Override
          public synchronized int read(byte[] to, int offset, int length) {
            most[0] = Math.max(most[0], Memory.allocatedBytes() - before);
            return super.read(to, offset, length);
          }
        };
    assertThrows(UncheckedIOException.class, () -> Nd4j.read(new DataInputStream(watched)));
    assertTrue(most[0] < 17 << 20, most[0] + " bytes");
  }

  @Test
  void aLargeArrayArrivesWhole() throws IOException {
    INDArray large = Nd4j.rand(DataType.DOUBLE, 1501, 1499);
    assertEquals(large, Nd4j.fromByteArray(Nd4j.toByteArray(large)));
  }

  @Test
  void npy() {
    tryDamaged(Nd4j.toNpyByteArray(ARRAY), Nd4j::createNpyFromByteArray);
  }

  @Test
  void binarySerde() {
    ByteBuffer saved = BinarySerde.toByteBuffer(ARRAY);
    byte[] whole = new byte[saved.remaining()];
    saved.get(whole);
    tryDamaged(
        whole,
        bytes -> {
          ByteBuffer direct = ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
          return BinarySerde.toArray(direct.order(ByteOrder.nativeOrder()));
        });
  }

  @Test
  void aThresholdCodeThatClaimsTooMuchIsRefused() {
    for (int[] words : new int[][] {{1 << 28, 4, 0, 0}, {1, 4, 0, 0}, {-5, 4, 0, 0}, {0}}) {
      DataBuffer code = Nd4j.createBuffer(words);
      DataBuffer floats = Nd4j.createBuffer(new float[words.length]);
      assertThrows(
          IllegalArgumentException.class,
          () -> Nd4j.factory().convertDataEx(DataTypeEx.THRESHOLD, code, DataTypeEx.FLOAT, floats));
      assertThrows(
          IllegalArgumentException.class,
          () -> Nd4j.factory().convertDataEx(DataTypeEx.FLOAT, floats, DataTypeEx.THRESHOLD, code));
    }
  }

  private void tryDamaged(byte[] whole, Function<byte[], INDArray> read) {
    assertEquals(ARRAY, read.apply(whole));
    int refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
      byte[] bytes =
          Arrays.copyOf(whole, round % 8 == 0 ? random.nextInt(whole.length) + 1 : whole.length);
      bytes[random.nextInt(bytes.length)] = (byte) (random.nextInt(9) - 1);
      try {
        INDArray array = read.apply(bytes);
        array.getRow(1).sumNumber();
        array.getColumn(2).addi(1);
      } catch (RuntimeException e) {
        Panics.assertNoneIn(e);
        refused++;
      }
    }
    assertTrue(refused > 0);
  }
}
