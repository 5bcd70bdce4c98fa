package dev.jarosite.spark;

import java.io.EOFException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.apache.hadoop.io.compress.BlockDecompressorStream;
import org.apache.hadoop.io.compress.CompressionCodec;

/**
 * A file that one of Hadoop's codecs unpacks. Its Snappy and LZ4 take a cut block for the end of
 * the data, and this does not.
 */
final class CodecStream extends FilterInputStream {
  private final Packed packed;

  private CodecStream(CompressionCodec codec, Packed packed) throws IOException {
    super(codec.createInputStream(packed));
    this.packed = packed;
  }

  /** Takes over a stream of packed bytes. */
  static InputStream open(CompressionCodec codec, InputStream packed) throws IOException {
    try {
      return new CodecStream(codec, new Packed(packed));
    } catch (IOException | RuntimeException e) {
      packed.close();
      throw e;
    }
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    int count = in.read(bytes, offset, length);
    if (count < 0 && packed.endedWithinBlock && in instanceof BlockDecompressorStream) {
      throw new EOFException();
    }
    return count;
  }

  /** A block's length is read a byte at a time, and its data at once. */
  private static final class Packed extends FilterInputStream {
    private boolean endedWithinBlock;

    Packed(InputStream in) {
      super(in);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
      int count = in.read(bytes, offset, length);
      endedWithinBlock |= count < 0;
      return count;
    }
  }
}
