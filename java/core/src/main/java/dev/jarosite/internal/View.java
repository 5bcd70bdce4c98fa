package dev.jarosite.internal;

import java.util.Arrays;

/** An operand of a {@link Call}: elements of a {@link Memory}, by a shape and strides. */
final class View {
  final Memory memory;
  final ElementType type;

  /** The bytes before the first element. */
  final long offset;

  final long[] shape;
  final long[] strides;

  View(Memory memory, ElementType type, long offset, long[] shape, long[] strides) {
    this.memory = memory;
    this.type = type;
    this.offset = offset;
    this.shape = shape;
    this.strides = strides;
  }

  View over(Memory other) {
    return new View(other, type, offset, shape, strides);
  }

  /** Returns whether each element lies at the same place of its memory as the other's. */
  boolean liesAs(View other) {
    if (type != other.type || offset != other.offset || !Arrays.equals(shape, other.shape)) {
      return false;
    }
    for (int axis = 0; axis < shape.length; axis++) {
      if (shape[axis] != 1 && strides[axis] != other.strides[axis]) {
        return false;
      }
    }
    return true;
  }

  /** Returns whether the elements are all of the memory, in c or f order. */
  boolean fillsMemory() {
    return offset == 0 && (fillsFrom(0, 1) || fillsFrom(shape.length - 1, -1));
  }

  private boolean fillsFrom(int innermost, int direction) {
    long all = memory.size() / type.width();
    long covered = 1;
    for (int axis = innermost; axis >= 0 && axis < shape.length; axis += direction) {
      long size = shape[axis];
      if (size < 1 || size > all / covered || (size > 1 && strides[axis] != covered)) {
        return false;
      }
      covered *= size;
    }
    return covered * type.width() == memory.size();
  }

  boolean broadcastsTo(View other) {
    int skipped = other.shape.length - shape.length;
    for (int axis = 0; skipped >= 0 && axis < shape.length; axis++) {
      if (shape[axis] != 1 && shape[axis] != other.shape[skipped + axis]) {
        return false;
      }
    }
    return skipped >= 0;
  }
}
