package dev.jarosite.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.jarosite.horn.internal.FileContents;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * The values of a SequenceFile of version 6, as bytes.
 *
 * <p>Hadoop's own reader takes a cut block for the end of the file, and allocates whatever a
 * damaged length claims.
 */
final class SequenceValues {
  private static final int MAGIC_BYTES = 4;
  private static final int SYNC_BYTES = 16;

  /** Stands where a record's length would, and is followed by the file's sync marker. */
  private static final int SYNC_ESCAPE = -1;

  final String valueClass;
  private final long fileSize;
  private final DataInputStream in;
  private final boolean inBlocks;

  /** Null if nothing is compressed. */
  private final CompressionCodec codec;

  private final byte[] sync;
  private DataInputStream blockLengths = streamOf(new byte[0]);
  private DataInputStream blockValues;

  /** Reads the header from a stream of {@link FileContents#open}, which the caller closes. */
  SequenceValues(InputStream start, long fileSize, Configuration configuration) throws IOException {
    this.fileSize = fileSize;
    in = new DataInputStream(start);
    take(MAGIC_BYTES);
    takeText(); // The class of the keys.
    valueClass = takeText();
    boolean compressed = in.readBoolean();
    inBlocks = in.readBoolean();
    codec = compressed ? codecNamed(takeText(), configuration) : null;
    for (int metadata = in.readInt(); metadata > 0; metadata--) {
      takeText();
      takeText();
    }
    sync = take(SYNC_BYTES);
  }

  /** Returns the next value, or null after the last. */
  byte[] next() throws IOException {
    while (blockLengths.available() == 0) {
      if (isAtEnd()) {
        return null;
      }
      int length = in.readInt();
      if (length != SYNC_ESCAPE && !inBlocks) {
        int keyLength = take(in.readInt()).length;
        return decompressed(take(length - keyLength));
      }
      if (!Arrays.equals(take(SYNC_BYTES), sync)) {
        throw new IOException("a sync marker differs from the header's");
      }
      if (inBlocks) {
        readBlock();
      }
    }
    return take(blockValues, WritableUtils.readVInt(blockLengths), blockValues.available());
  }

  private void readBlock() throws IOException {
    WritableUtils.readVInt(in); // The number of records.
    takeSized(); // The lengths of the keys.
    takeSized(); // The keys.
    blockLengths = streamOf(decompressed(takeSized()));
    blockValues = streamOf(decompressed(takeSized()));
  }

  private boolean isAtEnd() throws IOException {
    in.mark(1);
    boolean atEnd = in.read() < 0;
    in.reset();
    return atEnd;
  }

  private byte[] decompressed(byte[] bytes) throws IOException {
    if (codec == null) {
      return bytes;
    }
    try (InputStream plain = codec.createInputStream(new ByteArrayInputStream(bytes))) {
      // Hadoop's bzip2 stream gives wrong bytes to readAllBytes, which reads at an offset.
      ByteArrayOutputStream all = new ByteArrayOutputStream();
      plain.transferTo(all);
      return all.toByteArray();
    }
  }

  private String takeText() throws IOException {
    return new String(takeSized(), UTF_8);
  }

  private byte[] takeSized() throws IOException {
    return take(WritableUtils.readVInt(in));
  }

  private byte[] take(int length) throws IOException {
    return take(in, length, fileSize);
  }

  private static byte[] take(DataInputStream from, int length, long most) throws IOException {
    if (length < 0 || length > most) {
      throw new EOFException("wanted a part of 0 to " + most + " bytes, got one of " + length);
    }
    byte[] bytes = new byte[length];
    from.readFully(bytes);
    return bytes;
  }

  private static DataInputStream streamOf(byte[] bytes) {
    return new DataInputStream(new ByteArrayInputStream(bytes));
  }

  private static CompressionCodec codecNamed(String name, Configuration configuration)
      throws IOException {
    try {
      return ReflectionUtils.newInstance(
          configuration.getClassByName(name).asSubclass(CompressionCodec.class), configuration);
    } catch (ClassNotFoundException | ClassCastException e) {
      throw new IOException("wanted the codec " + name + " on the class path", e);
    }
  }
}
