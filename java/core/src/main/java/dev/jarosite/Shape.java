package dev.jarosite;

import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** What is known of a tensor's sizes before a run. A rank or size of -1 is unknown. */
public final class Shape {
  /** Null if the rank is unknown. */
  private final long[] sizes;

  Shape(long[] sizes) {
    this.sizes = sizes;
  }

  /** Returns a shape of unknown rank. */
  public static Shape unknown() {
    return new Shape(null);
  }

  /** Returns the shape of rank 0. */
  public static Shape scalar() {
    return new Shape(new long[0]);
  }

  /** Returns a shape of known rank. */
  public static Shape make(long firstSize, long... otherSizes) {
    return new Shape(
        LongStream.concat(LongStream.of(firstSize), Arrays.stream(otherSizes)).toArray());
  }

  /** Returns the rank, or -1. */
  public int numDimensions() {
    return sizes == null ? -1 : sizes.length;
  }

  /** Returns the size along an axis, or -1. */
  public long size(int axis) {
    return sizes == null ? -1 : sizes[axis];
  }

  /** Returns the rank and then the sizes, as the engine takes them. */
  LongStream words() {
    return sizes == null
        ? LongStream.of(-1)
        : LongStream.concat(LongStream.of(sizes.length), Arrays.stream(sizes));
  }

  /** A shape with an unknown part may turn out to be anything, so it equals only itself. */
  @Override
  public boolean equals(Object other) {
    return this == other
        || (other instanceof Shape
            && Arrays.equals(sizes, ((Shape) other).sizes)
            && words().allMatch(word -> word >= 0));
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(sizes);
  }

  @Override
  public String toString() {
    return sizes == null
        ? "<unknown>"
        : Arrays.stream(sizes)
            .mapToObj(size -> size == -1 ? "?" : Long.toString(size))
            .collect(Collectors.joining(", ", "[", "]"));
  }
}
