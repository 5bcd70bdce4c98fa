package dev.jarosite.spark;

import dev.jarosite.horn.internal.Table;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.SequenceFile;

/**
 * A SequenceFile of Hama's {@code FloatVectorWritable}: a length, so many floats, and a name that
 * is of no use here. Values are read raw, so Hama need not be on the class path.
 */
final class SequenceTable extends Table {
  private static final String VALUE_CLASS = "org.apache.hama.commons.io.FloatVectorWritable";

  private final SequenceFile.Reader reader;
  private final SequenceFile.ValueBytes value;
  private final DataOutputBuffer buffer = new DataOutputBuffer();

  private SequenceTable(String name, SequenceFile.Reader reader) {
    super(name);
    this.reader = reader;
    this.value = reader.createValueBytes();
  }

  static Table open(String name, Path path, Configuration configuration) throws IOException {
    // The reader wants a class for the values, although it never makes one of a raw value.
    Configuration reading =
        new Configuration(configuration) {
          @Override
          public Class<?> getClassByName(String className) throws ClassNotFoundException {
            return className.equals(VALUE_CLASS)
                ? NullWritable.class
                : super.getClassByName(className);
          }
        };
    SequenceFile.Reader reader;
    try {
      reader = new SequenceFile.Reader(reading, SequenceFile.Reader.file(path));
    } catch (IOException | RuntimeException e) {
      throw new IOException(name + ": not a readable SequenceFile: " + e, e);
    }
    if (!reader.getValueClassName().equals(VALUE_CLASS)) {
      reader.close();
      throw new IOException(
          name + ": wanted values of " + VALUE_CLASS + ", got " + reader.getValueClassName());
    }
    return new SequenceTable(name, reader);
  }

  @Override
  protected float[] read() throws IOException {
    try {
      if (reader.nextRaw(buffer.reset(), value) < 0) {
        return null;
      }
      value.writeUncompressedBytes(buffer.reset());
    } catch (IOException e) {
      throw new IOException(name() + ", " + place() + ": cut or damaged: " + e, e);
    }
    ByteBuffer bytes = ByteBuffer.wrap(buffer.getData(), 0, buffer.getLength());
    int length = bytes.remaining() < Integer.BYTES ? -1 : bytes.getInt();
    if (length < 0 || length > bytes.remaining() / Float.BYTES) {
      throw error(0, "wanted a vector, got a damaged record of " + buffer.getLength() + " bytes");
    }
    float[] row = new float[length];
    bytes.asFloatBuffer().get(row);
    return row;
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
