package dev.jarosite.spark;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.util.ReflectionUtils;

/** Has Hadoop write Horn's training files, while Hama's class stays off the class path. */
final class HamaVectors implements Writable {
  private static final String HAMA_CLASS = "org.apache.hama.commons.io.FloatVectorWritable";
  private static final Map<Text, Text> METADATA = Map.of(new Text("source"), new Text("a test"));

  private final float[] values;

  private HamaVectors(float[] values) {
    this.values = values;
  }

  static void write(
      Path file,
      SequenceFile.CompressionType compression,
      Class<? extends CompressionCodec> codec,
      float[][] rows)
      throws IOException {
    Configuration configuration = new Configuration();
    Path draft = file.resolveSibling("draft");
    try (Writer writer =
        SequenceFile.createWriter(
            configuration,
            Writer.file(new org.apache.hadoop.fs.Path(draft.toUri())),
            Writer.keyClass(LongWritable.class),
            Writer.valueClass(HamaVectors.class),
            Writer.metadata(new SequenceFile.Metadata(new TreeMap<>(METADATA))),
            Writer.compression(compression, ReflectionUtils.newInstance(codec, configuration)))) {
      for (float[] row : rows) {
        writer.append(new LongWritable(), new HamaVectors(row));
      }
    }
    // The header names the class after a byte of its length, and nothing holds an offset.
    String own = HamaVectors.class.getName();
    String bytes = Files.readString(draft, ISO_8859_1);
    Files.writeString(
        file,
        bytes.replace((char) own.length() + own, (char) HAMA_CLASS.length() + HAMA_CLASS),
        ISO_8859_1);
  }

  @Override
  public void write(DataOutput out) throws IOException {
    out.writeInt(values.length);
    for (float value : values) {
      out.writeFloat(value);
    }
    boolean named = values[0] > 0;
    out.writeBoolean(named);
    if (named) {
      out.writeUTF("a name");
    }
  }

  @Override
  public void readFields(DataInput in) {
    throw new UnsupportedOperationException("this only writes");
  }
}
