package dev.jarosite.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.nd4j.linalg.dataset.DataSet;

class ImagesTest {
  private static final String IMAGES = "train-images-idx3-ubyte";
  private static final String LABELS = "train-labels-idx1-ubyte";

  @TempDir Path folder;

  @Test
  void readsPlainAndGzippedFiles() throws IOException {
    byte[] images = idx(2, 28, 28);
    images[images.length - 1] = (byte) 255;
    byte[] labels = idx(2);
    labels[labels.length - 1] = 7;
    Files.write(folder.resolve(IMAGES + ".gz"), gzip(images));
    Files.write(folder.resolve(LABELS), labels);

    DataSet batch = Images.load(folder, "train").batch(List.of(1, 0));
    assertEquals(1, batch.getFeatures().getDouble(0, 0, 27, 27));
    assertEquals(1, batch.getFeatures().sumNumber().doubleValue());
    assertArrayEquals(new int[] {7, 0}, batch.getLabels().argMax(1).toIntVector());
  }

  @Test
  void namesAMissingFile() throws IOException {
    Files.write(folder.resolve(IMAGES), idx(2, 28, 28));
    assertRefused(LABELS, "no such file");
  }

  @Test
  void namesACutFile() throws IOException {
    for (byte[] whole : List.of(idx(2, 28, 28), gzip(idx(2, 28, 28)))) {
      for (int length : new int[] {0, 1, 9, 20, whole.length - 1}) {
        write(Arrays.copyOf(whole, length), idx(2));
        assertRefused(IMAGES, "cut short");
      }
    }
  }

  @Test
  void namesADamagedFile() throws IOException {
    byte[] images = gzip(idx(2, 28, 28));
    images[images.length - 6] ^= 1;
    write(images, idx(2));
    assertRefused(IMAGES, "damaged");
  }

  @Test
  void namesAWrongFile() throws IOException {
    write("<html>Not found</html>".getBytes(UTF_8), idx(2));
    assertRefused(IMAGES, "wanted an IDX file");
    write(idx(2), idx(2));
    assertRefused(IMAGES, "wanted rank 3, got rank 1");
    write(idx(2, 32, 32), idx(2));
    assertRefused(IMAGES, "got 32 x 32");
    write(idx(2, 28, 28), idx(3));
    assertRefused(LABELS, "wanted 2 labels");
    write(idx(2, 28, 28), ByteBuffer.wrap(idx(2)).put(8, (byte) 200).array());
    assertRefused(LABELS, "got 200");
  }

  @Test
  void refusesAHeaderThatClaimsTooMuch() throws IOException {
    write(ByteBuffer.wrap(idx(2, 28, 28)).putInt(4, Integer.MAX_VALUE).array(), idx(2));
    assertRefused(IMAGES, "got shape [2147483647, 28, 28]");
  }

  private void write(byte[] images, byte[] labels) throws IOException {
    Files.write(folder.resolve(IMAGES), images);
    Files.write(folder.resolve(LABELS), labels);
  }

  private void assertRefused(String file, String cause) {
    String message =
        assertThrows(IOException.class, () -> Images.load(folder, "train")).getMessage();
    assertTrue(message.startsWith(folder.resolve(file) + ": ") && message.contains(cause), message);
  }

  /** Returns a file of zeros. */
  private static byte[] idx(int... shape) {
    int count = Arrays.stream(shape).reduce(1, Math::multiplyExact);
    ByteBuffer file =
        ByteBuffer.allocate(4 + 4 * shape.length + count).putInt(0x800 + shape.length);
    Arrays.stream(shape).forEach(file::putInt);
    return file.array();
  }

  private static byte[] gzip(byte[] bytes) throws IOException {
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(zipped)) {
      out.write(bytes);
    }
    return zipped.toByteArray();
  }
}
