package dev.jarosite.horn.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** Tells a file's format by how it starts, since names are not to be trusted. */
public final class TableFormats {
  /** The start of a Hadoop SequenceFile of the only version in use. */
  public static final String SEQUENCE_FILE = "SEQ\u0006";

  /** Deflate cannot expand its input further. */
  private static final int GZIP_MAX_RATIO = 1032;

  private TableFormats() {}

  /** Opens CSV, IDX or {@code .npy}, gzipped or not. The table owns the stream of so many bytes. */
  public static Table open(String name, InputStream source, long size) throws IOException {
    try {
      InputStream contents = IdxFile.unzipped(source);
      InputStream in = new BufferedInputStream(contents);
      if (startsWith(in, "\0\0")) {
        return idxTable(IdxFile.read(name, in));
      }
      if (startsWith(in, "\u0093NUMPY")) {
        return NpyTable.read(
            name, in, contents instanceof GZIPInputStream ? size * GZIP_MAX_RATIO : size);
      }
      if (startsWith(in, SEQUENCE_FILE)) {
        throw new IOException(name + ": a SequenceFile wants a SparkHornJob");
      }
      if (startsWith(in, "PK\3\4")) {
        throw new IOException(
            name + ": wanted CSV, IDX or .npy, got a zip archive, such as .npz or .xlsx");
      }
      return new CsvTable(name, in);
    } catch (EOFException | ZipException e) {
      source.close();
      throw new IOException(name + ": cut or damaged gzip data", e);
    } catch (IOException | RuntimeException e) {
      source.close();
      throw e;
    }
  }

  /** Looks ahead in a stream that supports marks. Each character of the magic is a byte. */
  public static boolean startsWith(InputStream in, String magic) throws IOException {
    in.mark(magic.length());
    String start = new String(in.readNBytes(magic.length()), ISO_8859_1);
    in.reset();
    return start.equals(magic);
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
