package dev.jarosite.nd4j.internal.io;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.Npy;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;

class NumpyArraysTest {
  @Test
  void keepsTheValuesOfAViewInEveryType() {
    for (String type :
        "BOOL BYTE SHORT INT LONG UBYTE UINT16 UINT32 UINT64 HALF FLOAT DOUBLE".split(" ")) {
      INDArray view = Nd4j.arange(6).reshape(2, 3).castTo(DataType.valueOf(type)).transpose();
      assertEquals(view, Nd4j.createNpyFromByteArray(Nd4j.toNpyByteArray(view)), type);
    }
  }

  @Test
  void keepsScalarsAndEmptyShapes() {
    for (long[] shape : new long[][] {{}, {0, 3}}) {
      byte[] file = Nd4j.toNpyByteArray(Nd4j.create(DataType.FLOAT, shape));
      assertArrayEquals(shape, Nd4j.createNpyFromByteArray(file).shape());
    }
  }

  @Test
  void readsFortranOrderFromAnArchive(@TempDir Path folder) throws Exception {
    Path file = folder.resolve("arrays.npz");
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(file))) {
      zip.putNextEntry(new ZipEntry("x.npy"));
      zip.write(Npy.header(new Npy.Layout(Npy.Type.INT8, new long[] {2, 2}, true)));
      zip.write(new byte[] {1, 2, 3, 4});
    }
    assertArrayEquals(
        new int[][] {{1, 3}, {2, 4}}, Nd4j.createFromNpzFile(file.toFile()).get("x").toIntMatrix());
  }

  @Test
  void refusesCutBytes() {
    byte[] whole = Nd4j.toNpyByteArray(Nd4j.ones(9));
    byte[] cut = Arrays.copyOf(whole, whole.length - 1);
    String message =
        assertThrows(UncheckedIOException.class, () -> Nd4j.createNpyFromByteArray(cut))
            .getMessage();
    assertTrue(message.contains("cut short"), message);
  }
}
