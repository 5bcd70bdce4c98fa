package dev.jarosite.spark;

import dev.jarosite.horn.internal.FileContents;
import dev.jarosite.horn.internal.Table;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.hadoop.conf.Configuration;

/**
 * A SequenceFile of Hama's {@code FloatVectorWritable}: a length, so many floats, and a name that
 * is of no use here. Values are read raw, so Hama need not be on the class path.
 */
final class SequenceTable extends Table {
  private static final String VALUE_CLASS = "org.apache.hama.commons.io.FloatVectorWritable";

  private final InputStream in;
  private final SequenceValues values;

  private SequenceTable(String name, InputStream in, SequenceValues values) {
    super(name);
    this.in = in;
    this.values = values;
  }

  static Table open(FileContents file, Configuration configuration) throws IOException {
    InputStream in = file.open();
    try {
      SequenceValues values = new SequenceValues(in, file.size, configuration);
      if (!values.valueClass.equals(VALUE_CLASS)) {
        throw new IOException("wanted values of " + VALUE_CLASS + ", got " + values.valueClass);
      }
      return new SequenceTable(file.name, in, values);
    } catch (IOException | RuntimeException e) {
      in.close();
      throw new IOException(
          file.name + ": cut, damaged or not a SequenceFile of Horn's: " + causeOf(e), e);
    }
  }

  @Override
  protected float[] read() throws IOException {
    byte[] value;
    try {
      value = values.next();
    } catch (IOException | RuntimeException e) {
      // Some codecs report damage with unchecked exceptions.
      throw new IOException(name() + ", " + place() + ": cut or damaged: " + causeOf(e), e);
    }
    if (value == null) {
      return null;
    }
    ByteBuffer bytes = ByteBuffer.wrap(value);
    int length = bytes.remaining() < Integer.BYTES ? -1 : bytes.getInt();
    if (length < 0 || !isName(bytes, Integer.BYTES + (long) length * Float.BYTES)) {
      throw error(0, "wanted a vector, got a damaged record of " + value.length + " bytes");
    }
    float[] row = new float[length];
    bytes.asFloatBuffer().get(row);
    return row;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }

  /** Returns whether a value ends, from a position on, with false or with true and a name. */
  private static boolean isName(ByteBuffer value, long start) {
    long left = value.limit() - start;
    if (left < 1 + Character.BYTES) {
      return left == 1 && value.get((int) start) == 0;
    }
    return value.get((int) start) != 0
        && value.getChar((int) start + 1) == left - 1 - Character.BYTES;
  }

  /** A stream that ends too soon gives no message. */
  private static String causeOf(Exception e) {
    return Objects.requireNonNullElse(e.getMessage(), "it is cut short");
  }
}
