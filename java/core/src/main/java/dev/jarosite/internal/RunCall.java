package dev.jarosite.internal;

/**
 * Runs an elementwise op on elements that follow each other, with no frame. For a small array the
 * frame costs more than the op. Offsets are in bytes.
 *
 * <p>Each method does nothing and returns false unless the op is one step that takes and gives this
 * type with no further argument, and the runs either coincide or lie apart.
 */
public final class RunCall {
  /** Up to this length, the engine would not share the work among threads. */
  public static final int LONGEST = 16 * 1024;

  private RunCall() {}

  /** Sets z to the op of x and y. Takes a null y for an op of x alone. */
  public static boolean map(
      Op op,
      ElementType type,
      int length,
      Memory x,
      long xOffset,
      Memory y,
      long yOffset,
      Memory z,
      long zOffset) {
    if (y == null) {
      return run(op, type, length, x, xOffset, 0, 0, z, zOffset);
    }
    if (length == 1) {
      long bits = y.getBits(yOffset, type.width());
      return mapWithScalar(op, type, length, x, xOffset, bits, z, zOffset);
    }
    y.checkRange(yOffset, (long) length * type.width());
    y.pin();
    try {
      return run(op, type, length, x, xOffset, y.address() + yOffset, length, z, zOffset);
    } finally {
      y.unpin(false);
    }
  }

  /** Sets z to the op of x and one element, given by its bits. */
  public static boolean mapWithScalar(
      Op op, ElementType type, int length, Memory x, long xOffset, long y, Memory z, long zOffset) {
    return run(op, type, length, x, xOffset, y, 1, z, zOffset);
  }

  private static boolean run(
      Op op,
      ElementType type,
      int length,
      Memory x,
      long xOffset,
      long y,
      int yLength,
      Memory z,
      long zOffset) {
    x.checkRange(xOffset, (long) length * type.width());
    z.checkRange(zOffset, (long) length * type.width());
    x.pin();
    try {
      z.pin();
      try {
        long from = x.address() + xOffset;
        long to = z.address() + zOffset;
        return NativeOps.mapRuns((int) op.index(), type.code(), length, from, y, yLength, to);
      } finally {
        z.unpin(true);
      }
    } finally {
      x.unpin(false);
    }
  }
}
