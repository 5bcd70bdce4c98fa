package dev.jarosite.python;

import dev.jarosite.internal.ElementType;
import java.nio.LongBuffer;

/**
 * Where an array's elements lie. It travels as words: type code, address, bytes from there to the
 * end of the last element, rank, sizes, and strides in elements.
 */
final class Span {
  private static final int HEADER_WORDS = 4;

  final ElementType type;
  final long address;
  final long bytes;
  final long[] shape;
  final long[] strides;

  Span(ElementType type, long address, long bytes, long[] shape, long[] strides) {
    this.type = type;
    this.address = address;
    this.bytes = bytes;
    this.shape = shape;
    this.strides = strides;
  }

  static Span read(LongBuffer words) {
    ElementType type = ElementType.ofCode((int) words.get());
    long address = words.get();
    long bytes = words.get();
    long[] shape = new long[(int) words.get()];
    long[] strides = new long[shape.length];
    words.get(shape).get(strides);
    return new Span(type, address, bytes, shape, strides);
  }

  long[] toWords() {
    LongBuffer words = LongBuffer.allocate(HEADER_WORDS + 2 * shape.length);
    words.put(type.code()).put(address).put(bytes).put(shape.length);
    return words.put(shape).put(strides).array();
  }
}
