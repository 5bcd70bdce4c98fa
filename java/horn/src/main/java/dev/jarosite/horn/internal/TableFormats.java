package dev.jarosite.horn.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;

/** Tells a file's format by how it starts, since names are not to be trusted. */
public final class TableFormats {
  /** The start of a Hadoop SequenceFile of the only version in use. */
  private static final String SEQUENCE_FILE = "SEQ\u0006";

  private static final int LONGEST_MAGIC = 6;

  private TableFormats() {}

  /** Opens CSV, IDX or {@code .npy}. */
  public static Table open(FileContents file) throws IOException {
    String start = startOf(file);
    if (start.startsWith("\0\0")) {
      return idxTable(IdxFile.read(file));
    }
    if (start.startsWith("\u0093NUMPY")) {
      return NpyTable.read(file);
    }
    if (start.startsWith(SEQUENCE_FILE)) {
      throw new IOException(file.name + ": a SequenceFile wants a SparkHornJob");
    }
    if (start.startsWith("PK\3\4")) {
      throw new IOException(
          file.name + ": wanted CSV, IDX or .npy, got a zip archive, such as .npz or .xlsx");
    }
    if (start.startsWith("PAR1\u0015")) {
      throw new IOException(
          file.name + ": wanted CSV, IDX or .npy, got binary data: read Parquet as a DataFrame");
    }
    return new CsvTable(file);
  }

  /** Returns whether a file is one that only Spark's module can open. */
  public static boolean isSequenceFile(FileContents file) throws IOException {
    return startOf(file).startsWith(SEQUENCE_FILE);
  }

  /** Returns the first bytes, each as a character. */
  private static String startOf(FileContents file) throws IOException {
    try (InputStream in = file.open()) {
      return new String(in.readNBytes(LONGEST_MAGIC), ISO_8859_1);
    }
  }

  /** A file of rank 1 holds classes. Any other holds pixels, which are scaled to 0..1. */
  private static Table idxTable(IdxFile file) {
    int width = file.bytes.length / file.shape[0];
    float scale = file.shape.length == 1 ? 1 : 255;
    return new Table(file.name) {
      private int at;

      @Override
      protected float[] read() {
        if (at == file.bytes.length) {
          return null;
        }
        float[] row = new float[width];
        for (int i = 0; i < width; i++) {
          row[i] = Byte.toUnsignedInt(file.bytes[at++]) / scale;
        }
        return row;
      }
    };
  }
}
