package dev.jarosite.internal;

/**
 * Computes on floats or doubles that follow each other, with no frame. For a small array the frame
 * costs more than the work. Offsets are in bytes. A method that returns false has done nothing.
 */
public final class RunCall {
  /** Up to this length, the engine would not share the work among threads. */
  public static final int LONGEST = 16 * 1024;

  /** Up to this length, a reduction folds its elements at one go. */
  public static final int LONGEST_FOLDED = 2048;

  /** The reductions that are nothing but a fold. */
  public enum Fold {
    SUM,
    PRODUCT,
    MAX,
    MIN
  }

  private RunCall() {}

  /** Returns the fold of at least one element. */
  @SuppressWarnings("EnumOrdinal") // The engine lists the folds in the same order.
  public static double fold(Fold fold, ElementType type, int length, Memory x, long offset) {
    x.checkRange(offset, (long) length * type.width());
    x.pin(false);
    try {
      return Double.longBitsToDouble(
          NativeOps.foldRun(fold.ordinal(), type.code(), length, x.address() + offset));
    } finally {
      x.unpin(false);
    }
  }

  /**
   * Sets the third matrix to the product of the others, unless it overlaps one. The sizes are rows,
   * depth and columns. Bit i of {@code orders} says that matrix i is in f order.
   */
  public static boolean multiply(
      ElementType type, int[] sizes, int orders, Memory[] matrices, long[] offsets) {
    matrices[0].checkRange(offsets[0], (long) sizes[0] * sizes[1] * type.width());
    matrices[1].checkRange(offsets[1], (long) sizes[1] * sizes[2] * type.width());
    matrices[2].checkRange(offsets[2], (long) sizes[0] * sizes[2] * type.width());
    int pinned = 0;
    try {
      for (; pinned < matrices.length; pinned++) {
        matrices[pinned].pin(pinned == 2);
      }
      return NativeOps.multiplyRuns(
          type.code(),
          sizes[0],
          sizes[1],
          sizes[2],
          orders,
          matrices[0].address() + offsets[0],
          matrices[1].address() + offsets[1],
          matrices[2].address() + offsets[2]);
    } finally {
      while (pinned > 0) {
        matrices[--pinned].unpin(pinned == 2);
      }
    }
  }

  /**
   * Sets z to the op of x and y, if that is one elementwise step which keeps their type, and each
   * either is z or lies apart from it. Takes a null y for an op of x alone.
   */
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
    y.pin(false);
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
    x.pin(false);
    try {
      z.pin(true);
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
