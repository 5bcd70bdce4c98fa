package dev.jarosite;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** NumPy writes the files, and checks the copies. */
class NpyTest {
  private static final Set<String> UNSUPPORTED =
      Set.of("complex.npy", "records.npy", "objects.npy");

  @TempDir static Path originals;

  @TempDir Path folder;

  private static final class HeapArray implements Npy.Elements {
    final Npy.Layout layout;
    final byte[] bytes;

    HeapArray(Npy.Layout layout) {
      this.layout = layout;
      this.bytes = new byte[Math.toIntExact(layout.byteCount())];
    }

    @Override
    public ByteBuffer window(long offset, int length) {
      return ByteBuffer.wrap(bytes, (int) offset, length);
    }
  }

  @BeforeAll
  static void writeOriginals() throws Exception {
    oracle("write", originals);
  }

  @Test
  void copiesEveryTypeOrderAndVersion() throws Exception {
    for (String name : originals.toFile().list()) {
      if (name.endsWith(".npy") && !UNSUPPORTED.contains(name)) {
        save(name, Npy.read(originals.resolve(name), HeapArray::new));
      }
    }
    oracle("check", folder);
  }

  @Test
  void readsStoredArchives() throws Exception {
    checkArchive("stored.npz");
  }

  @Test
  void readsCompressedArchives() throws Exception {
    checkArchive("deflated.npz");
  }

  @Test
  void namesATypeThatItCannotRead() {
    Map.of("complex.npy", "c8", "records.npy", "got records", "objects.npy", "|O")
        .forEach((name, cause) -> assertRefusedUnallocated(originals.resolve(name), cause));
  }

  @Test
  void refusesEveryCutOfAFile() throws IOException {
    byte[] whole = Files.readAllBytes(save("whole.npy", new HeapArray(layout(2, 3))));
    for (int length = 0; length < whole.length; length++) {
      assertRefusedUnallocated(
          Files.write(folder.resolve("cut.npy"), Arrays.copyOf(whole, length)), "cut short");
    }
  }

  @Test
  void namesTheDamageInAHeader() throws IOException {
    assertEditRefused("NUMPY", "PK...", "not a .npy file");
    assertEditRefused("NUMPY\1", "NUMPY\7", "version 1, 2 or 3, got 7");
    assertEditRefused("NUMPY\1", "NUMPY\2", "wanted a header of at most");
    assertEditRefused("'shape'", "'shope'", "no readable 'shape'");
    assertEditRefused("False", "Maybe", "no readable 'fortran_order'");
    assertEditRefused("(2, 3)", "(2,-3)", "not a possible shape");
    assertEditRefused("(2, 3)", "(2, x)", "not a possible shape");
    assertEditRefused(
        "(2, 3), }" + " ".repeat(20), "(99999999999, 99999999999), }", "not a possible shape");
  }

  @Test
  void refusesAClaimOfTerabytesBeforeAllocating() throws IOException {
    Path file = Files.write(folder.resolve("claim.npy"), Npy.header(layout(1L << 40)));
    assertRefusedUnallocated(file, "wanted 4398046511104 bytes of data, got 0");
  }

  @Test
  void refusesACutOrDamagedArchive() throws IOException {
    byte[] whole = Files.readAllBytes(originals.resolve("small.npz"));
    Path file = Files.write(folder.resolve("bad.npz"), Arrays.copyOf(whole, whole.length / 2));
    assertRefused(file, "cut, damaged or not a zip", () -> Npy.readArchive(file, HeapArray::new));

    whole[new String(whole, ISO_8859_1).indexOf("\1".repeat(64))] = 2;
    Files.write(file, whole);
    assertRefused(file, "entry ones.npy: damaged", () -> Npy.readArchive(file, HeapArray::new));
  }

  @Test
  void refusesMoreAxesThanTheEngineHas() throws IOException {
    Path file = Files.write(folder.resolve("deep.npy"), Npy.header(layout(new long[33])));
    assertRefusedUnallocated(file, "at most 32 axes, got 33");
  }

  @Test
  void damageToAnyByteOfAnArchiveIsNamedOrHarmless() throws IOException {
    Path file = folder.resolve("damaged.npz");
    for (String name : List.of("small.npz", "small-deflated.npz")) {
      byte[] whole = Files.readAllBytes(originals.resolve(name));
      byte[] ones = Npy.readArchive(originals.resolve(name), HeapArray::new).get("ones").bytes;
      for (int bit = 0; bit < whole.length * Byte.SIZE; bit++) {
        byte[] damaged = whole.clone();
        damaged[bit / Byte.SIZE] ^= (byte) (1 << bit % Byte.SIZE);
        Files.write(file, damaged);
        try {
          Npy.readArchive(file, HeapArray::new)
              .forEach((key, array) -> assertArrayEquals(ones, array.bytes));
        } catch (IOException e) {
          String message = e.getMessage();
          assertTrue(message.startsWith(file.toString()) && !message.endsWith("null"), message);
          assertTrue(message.matches("(?s).*: (cut|damaged|wanted|not a).*"), message);
        }
      }
    }
  }

  @Test
  void readsAndWritesPastTwoGigabytes() throws IOException {
    Npy.Layout layout = layout((1L << 29) + 3);
    byte[] header = Npy.header(layout);
    Path file = Files.write(folder.resolve("large.npy"), header);
    // The hole before the last byte takes no disk space.
    try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
      sparse.seek(header.length + layout.byteCount() - 1);
      sparse.write(42);
    }
    LastWindow last = Npy.read(file, unused -> new LastWindow());
    assertEquals(layout.byteCount(), last.end);
    assertEquals(42, last.buffer.get(last.buffer.limit() - 1));

    LastWindow written = new LastWindow();
    Npy.write(OutputStream.nullOutputStream(), layout, written);
    assertEquals(layout.byteCount(), written.end);
  }

  /** Keeps only the latest window, and checks that windows follow each other. */
  private static final class LastWindow implements Npy.Elements {
    ByteBuffer buffer;
    long end;

    @Override
    public ByteBuffer window(long offset, int length) {
      assertEquals(end, offset);
      end = offset + length;
      buffer = ByteBuffer.allocate(length);
      return buffer;
    }
  }

  private void checkArchive(String name) throws Exception {
    for (Map.Entry<String, HeapArray> entry :
        Npy.readArchive(originals.resolve(name), HeapArray::new).entrySet()) {
      save(entry.getKey() + ".npy", entry.getValue());
    }
    oracle("check", folder);
  }

  private Path save(String name, HeapArray array) throws IOException {
    Path file = folder.resolve(name);
    try (OutputStream out = Files.newOutputStream(file)) {
      Npy.write(out, array.layout, array);
    }
    return file;
  }

  private void assertEditRefused(String from, String to, String cause) throws IOException {
    Path file = save("edited.npy", new HeapArray(layout(2, 3)));
    Files.writeString(file, Files.readString(file, ISO_8859_1).replace(from, to), ISO_8859_1);
    assertRefusedUnallocated(file, cause);
  }

  private static void assertRefusedUnallocated(Path file, String cause) {
    assertRefused(
        file,
        cause,
        () ->
            Npy.read(
                file,
                layout -> {
                  throw new AssertionError("memory was asked for");
                }));
  }

  private static void assertRefused(Path file, String cause, Executable read) {
    String message = assertThrows(IOException.class, read).getMessage();
    assertTrue(message.startsWith(file.toString()) && message.contains(cause), message);
  }

  private static Npy.Layout layout(long... shape) {
    return new Npy.Layout(Npy.Type.FLOAT32, shape, false);
  }

  private static void oracle(String command, Path target) throws Exception {
    String script = Path.of(NpyTest.class.getResource("npy_oracle.py").toURI()).toString();
    Process python =
        new ProcessBuilder(
                System.getProperty("jarosite.python"), script, command, target.toString())
            .redirectErrorStream(true)
            .start();
    String output = new String(python.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, python.waitFor(), output);
  }
}
