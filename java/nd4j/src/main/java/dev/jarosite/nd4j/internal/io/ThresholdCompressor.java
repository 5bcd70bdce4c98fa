package dev.jarosite.nd4j.internal.io;

import java.util.Arrays;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.compression.impl.AbstractCompressor;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.buffer.DataTypeEx;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.compression.CompressedDataBuffer;
import org.nd4j.linalg.compression.CompressionDescriptor;
import org.nd4j.linalg.compression.CompressionType;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.ops.transforms.Transforms;

/**
 * ND4J's THRESHOLD compressor. It records which elements reach the threshold, with their signs, and
 * takes the threshold off them in the source, which so keeps the residue.
 */
public final class ThresholdCompressor extends AbstractCompressor {
  private static final float DEFAULT_THRESHOLD = 1e-3f;

  /** A code starts with its count of entries, the source's length, the threshold and a zero. */
  static final int HEADER_WORDS = 4;

  private volatile float threshold = DEFAULT_THRESHOLD;

  @Override
  public String getDescriptor() {
    return "THRESHOLD";
  }

  @Override
  public CompressionType getCompressionType() {
    return CompressionType.LOSSLESS;
  }

  /** Takes the threshold. */
  @Override
  public void configure(Object... settings) {
    if (settings.length == 0 || !(settings[0] instanceof Number)) {
      throw new IllegalArgumentException("wanted a threshold, got " + Arrays.toString(settings));
    }
    threshold = Math.abs(((Number) settings[0]).floatValue());
  }

  /** Returns null if fewer than two elements reach the threshold, as stock does. */
  @Override
  public INDArray compress(INDArray array) {
    INDArray dense = array.isView() ? array.dup(array.ordering()) : array;
    DataBuffer code = compress(dense.data());
    if (code == null) {
      return null;
    }
    if (array.isView()) {
      array.assign(dense);
    }
    INDArray compressed = Nd4j.createArrayFromShapeBuffer(code, dense.shapeInfoDataBuffer());
    compressed.markAsCompressed(true);
    return compressed;
  }

  @Override
  public DataBuffer compress(DataBuffer buffer) {
    INDArray source = Conversions.vector(buffer);
    if (Transforms.abs(source, true).gte(threshold).castTo(DataType.INT64).sumNumber().longValue()
        < 2) {
      return null;
    }
    int[] code = Nd4j.getExecutioner().thresholdEncode(source, threshold).toIntVector();
    CompressionDescriptor descriptor = new CompressionDescriptor(buffer, this);
    descriptor.setCompressedLength((long) code.length * Integer.BYTES);
    return new CompressedDataBuffer(new IntPointer(code), descriptor);
  }

  @Override
  public DataBuffer decompress(DataBuffer buffer, DataType type) {
    INDArray result = Nd4j.zeros(type == null ? Nd4j.dataType() : type, buffer.length());
    Conversions.checkRoom(buffer, DataTypeEx.THRESHOLD, 0);
    Conversions.withPointer(buffer, code -> decodeInto(code, result));
    return result.data();
  }

  @Override
  protected CompressedDataBuffer compressPointer(
      DataTypeEx type, Pointer source, int length, int width) {
    return (CompressedDataBuffer) compress(Conversions.wrap(type, source, length).data());
  }

  /** Adds what a code holds to {@code target}. */
  static void decodeInto(Pointer code, INDArray target) {
    IntPointer words = wordsOf(code);
    int[] copy = new int[HEADER_WORDS + words.get(0)];
    words.get(copy);
    Nd4j.getExecutioner().thresholdDecode(Nd4j.createFromArray(copy), target);
  }

  /** Fills a code whose header already gives the most entries and the threshold. */
  static void encodeInto(INDArray source, Pointer code) {
    IntPointer words = wordsOf(code);
    INDArray encoded =
        Nd4j.getExecutioner()
            .thresholdEncode(source, Float.intBitsToFloat(words.get(2)), words.get(0));
    if (encoded == null) {
      words.put(0, 0);
    } else {
      words.put(encoded.toIntVector());
    }
  }

  /** Checks a code's count of entries against its memory, unless a bare address hides the size. */
  private static IntPointer wordsOf(Pointer code) {
    IntPointer words = new IntPointer(code);
    long bytes = (code.capacity() - code.position()) * code.sizeof();
    long room = code.capacity() == 0 ? Integer.MAX_VALUE : bytes / Integer.BYTES;
    if (room < HEADER_WORDS || words.get(0) < 0 || words.get(0) > room - HEADER_WORDS) {
      throw new IllegalArgumentException(
          "wanted a THRESHOLD code whose entries fit its memory, got a damaged one");
    }
    return words;
  }
}
