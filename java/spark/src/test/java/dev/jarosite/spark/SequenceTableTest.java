package dev.jarosite.spark;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.jarosite.horn.internal.ExampleFormat;
import dev.jarosite.horn.internal.Examples;
import dev.jarosite.horn.internal.FileContents;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.compress.BZip2Codec;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.DefaultCodec;
import org.apache.hadoop.io.compress.SnappyCodec;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Hadoop writes the files. */
class SequenceTableTest {
  private static final float[][] ROWS = SparkJobs.rows(5, 3);

  private final Configuration configuration = new Configuration();

  @TempDir Path folder;

  /** So many rows make several blocks, and sync markers between records. */
  @ParameterizedTest
  @EnumSource(CompressionType.class)
  void readsEachCodec(CompressionType compression) throws IOException {
    float[][] rows = SparkJobs.rows(300, 1000);
    for (Class<? extends CompressionCodec> codec :
        List.of(DefaultCodec.class, SnappyCodec.class, BZip2Codec.class)) {
      byte[] file = written(compression, codec, rows);
      assertArrayEquals(rows, assertDoesNotThrow(() -> read(file, 1001), codec.getName()));
    }
  }

  /** The format has no end mark, so a file may end after its header, a record or a block. */
  @ParameterizedTest
  @EnumSource(CompressionType.class)
  void refusesEveryCutWithinARecordOrABlock(CompressionType compression) throws IOException {
    byte[] whole = written(compression, DefaultCodec.class, ROWS);
    int accepted = 0;
    for (int length = 0; length < whole.length; length++) {
      accepted += isReadOrNamed(Arrays.copyOf(whole, length)) ? 1 : 0;
    }
    assertEquals(compression == CompressionType.BLOCK ? 1 : ROWS.length, accepted);
  }

  /** As the first byte of a length, these claim about 2 GB, which is more than the heap. */
  @ParameterizedTest
  @EnumSource(CompressionType.class)
  void damageToAnyByteIsNamedOrKeepsEveryRow(CompressionType compression) throws IOException {
    byte[] whole = written(compression, DefaultCodec.class, ROWS);
    for (int at = 0; at < whole.length; at++) {
      for (int value : new int[] {0x7F, 0x8C, 0xFF}) {
        byte[] damaged = whole.clone();
        damaged[at] = (byte) value;
        if (isReadOrNamed(damaged)) {
          assertEquals(ROWS.length, read(damaged, 4).length, value + " at " + at);
        }
      }
    }
  }

  private byte[] written(
      CompressionType compression, Class<? extends CompressionCodec> codec, float[][] rows)
      throws IOException {
    Path file = folder.resolve("vectors.seq");
    HamaVectors.write(file, compression, codec, rows);
    return Files.readAllBytes(file);
  }

  private boolean isReadOrNamed(byte[] bytes) {
    try {
      read(bytes, 4);
      return true;
    } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
      assertTrue(e.getMessage().matches("(?s).*vectors[:,] .*(cut|damaged|wanted).*"), e::toString);
      return false;
    }
  }

  private float[][] read(byte[] bytes, int width) throws IOException {
    FileContents file = FileContents.of("vectors", new ByteArrayInputStream(bytes));
    ExampleFormat unlabelled = new ExampleFormat(width, 0, 1, false, false);
    List<float[]> rows = new ArrayList<>();
    try (Examples examples =
        new Examples(unlabelled, SequenceTable.open(file, configuration), null)) {
      examples.forEachRemaining(rows::add);
    }
    return rows.toArray(new float[0][]);
  }
}
