package dev.jarosite;

import static dev.jarosite.testing.Refusals.assertRefused;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.internal.Memory;
import dev.jarosite.op.Ops;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class TensorTest {
  @Test
  void aClosedTensorCannotBeRead() {
    Tensor<Float> scalar = Tensors.create(1f);
    Tensor<Float> large = Tensors.create(new float[1000]);
    scalar.close();
    large.close();
    large.close();
    assertRefused(IllegalStateException.class, scalar::floatValue);
    assertRefused(IllegalStateException.class, () -> large.copyTo(new float[1000]));
    assertRefused(IllegalStateException.class, () -> large.writeTo(FloatBuffer.allocate(1000)));
  }

  /** Memory of this size goes back to the system, so reading it once freed would end the JVM. */
  @Test
  @Timeout(60)
  void aCopyThatRacesWithCloseIsRightOrRefused() {
    int[][] sevens = new int[4][1 << 19];
    Arrays.stream(sevens).forEach(row -> Arrays.fill(row, 7));
    for (int round = 0; round < 40; round++) {
      Tensor<Integer> tensor = Tensors.create(sevens);
      boolean toArrays = round % 2 == 0;
      IntBuffer buffer = IntBuffer.allocate(tensor.numElements());
      int[][] arrays = new int[sevens.length][sevens[0].length];
      CompletableFuture.delayedExecutor(round, MILLISECONDS).execute(tensor::close);
      assertRefused(
          IllegalStateException.class,
          () -> {
            while (!Thread.interrupted()) {
              if (toArrays) {
                assertEquals(7, tensor.copyTo(arrays)[3][sevens[0].length - 1]);
              } else {
                tensor.writeTo(buffer.clear());
                assertEquals(7, buffer.get(buffer.limit() - 1));
              }
            }
          });
    }
  }

  @Test
  void resultsAreCountedUntilClosed() {
    Graph graph = new Graph();
    Output<Float> large = Ops.create(graph).filled(2f, 1 << 20);
    Tensor<?> result = new Session(graph).runner().fetch(large).run().get(0);
    assertEquals(2f, result.copyTo(new float[1 << 20])[(1 << 20) - 1]);
    long held = Memory.allocatedBytes();
    result.close();
    long left = Memory.allocatedBytes();
    assertTrue(left >= 0 && held - left >= 4 << 20, held + " then " + left);
  }

  @Test
  void refusesAbsurdShapesAndDamagedStrings() {
    for (long[] shape : new long[][] {{-1}, {1L << 40}, {1L << 32, 1L << 32}}) {
      assertThrows(
          IllegalArgumentException.class, () -> Tensor.create(shape, FloatBuffer.allocate(0)));
      assertThrows(
          IllegalArgumentException.class,
          () -> Tensor.create(String.class, shape, ByteBuffer.allocate(9)));
    }
    ByteBuffer tooLong = ByteBuffer.allocate(10).put(8, (byte) 5);
    assertThrows(
        IllegalArgumentException.class, () -> Tensor.create(String.class, new long[0], tooLong));
  }

  @Test
  void refusesNullRows() {
    assertThrows(IllegalArgumentException.class, () -> Tensor.create(new int[2][]));
    assertThrows(IllegalArgumentException.class, () -> Tensor.create(new int[][] {{1}, null}));
  }

  @Test
  void aFailedCopyWritesNothing() {
    int[][] ragged = {{0}, {0, 0}};
    Tensor<Integer> column = Tensors.create(new int[][] {{1}, {2}});
    assertThrows(IllegalArgumentException.class, () -> column.copyTo(ragged));
    assertEquals(0, ragged[0][0]);
  }

  @Test
  void anyByteButZeroIsTrue() {
    ByteBuffer bytes = ByteBuffer.wrap(new byte[] {0, 7});
    Tensor.create(Boolean.class, new long[] {2}, bytes).writeTo(bytes.clear());
    assertArrayEquals(new byte[] {0, 1}, bytes.array());
  }

  @Test
  void readsNumpyFilesInEitherOrder(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("x.npy");
    assertArrayEquals(
        new byte[][] {{1, 2, 3}, {4, 5, 6}},
        writeAndRead(file, Npy.Type.UINT8, false).copyTo(new byte[2][3]));
    assertArrayEquals(
        new byte[][] {{1, 3, 5}, {2, 4, 6}},
        writeAndRead(file, Npy.Type.UINT8, true).copyTo(new byte[2][3]));
    assertThrows(IllegalArgumentException.class, () -> writeAndRead(file, Npy.Type.INT8, false));
  }

  private static Tensor<?> writeAndRead(Path file, Npy.Type type, boolean fortranOrder)
      throws IOException {
    try (OutputStream out = Files.newOutputStream(file)) {
      out.write(Npy.header(new Npy.Layout(type, new long[] {2, 3}, fortranOrder)));
      out.write(new byte[] {1, 2, 3, 4, 5, 6});
    }
    return Npy.readTensor(file);
  }
}
