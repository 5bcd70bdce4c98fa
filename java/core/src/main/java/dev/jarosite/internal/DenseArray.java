package dev.jarosite.internal;

import java.util.Arrays;

/** Elements in c order, from an offset in some memory. Text fills its memory as a UTF-8 buffer. */
public final class DenseArray {
  private final ElementType type;
  private final long[] shape;
  private final Memory memory;
  private final long offset;
  private final long count;

  /** Aliases memory from {@code offset} bytes on. */
  public DenseArray(ElementType type, long[] shape, Memory memory, long offset) {
    this.type = type;
    this.shape = shape.clone();
    this.memory = memory;
    this.offset = offset;
    this.count = count(this.shape);
    memory.checkRange(offset, bytes());
  }

  /** Allocates numbers or booleans, not zeroed. */
  public static DenseArray allocate(ElementType type, long[] shape) {
    return new DenseArray(type, shape, Memory.allocate(count(shape) * type.width(), false), 0);
  }

  /** Returns the number of elements of a shape, or throws if no array can have it. */
  public static long count(long[] shape) {
    long product = 1;
    boolean empty = false;
    for (long size : shape) {
      if (size < 0 || size > Long.MAX_VALUE / Long.BYTES / product) {
        throw new IllegalArgumentException(
            "wanted a shape of 0 to 2^60 elements, got " + Arrays.toString(shape));
      }
      empty |= size == 0;
      product *= Math.max(size, 1);
    }
    return empty ? 0 : product;
  }

  public long count() {
    return count;
  }

  public ElementType type() {
    return type;
  }

  public long[] shape() {
    return shape.clone();
  }

  public Memory memory() {
    return memory;
  }

  public long offset() {
    return offset;
  }

  /** Returns how much of the memory the elements take. */
  public long bytes() {
    return type == ElementType.UTF8 ? memory.size() : count * type.width();
  }

  /** Returns the strides, in elements. */
  public long[] strides() {
    long[] strides = new long[shape.length];
    long stride = 1;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      strides[axis] = stride;
      stride *= Math.max(shape[axis], 1);
    }
    return strides;
  }

  /** Returns a copy of a type, taking this memory to hold the elements in c or else f order. */
  public DenseArray copy(ElementType copyType, boolean fromFortranOrder) {
    long[] strides = strides();
    for (int axis = 0; fromFortranOrder && axis < shape.length; axis++) {
      strides[axis] = axis == 0 ? 1 : strides[axis - 1] * shape[axis - 1];
    }
    DenseArray copy = allocate(copyType, shape);
    Call.begin(OpTable.named("identity"))
        .input(type, memory, offset, shape, strides)
        .output(copyType, copy.memory, 0, shape, copy.strides())
        .execute();
    return copy;
  }

  void addTo(Call call) {
    if (type == ElementType.UTF8) {
      call.textInput(memory, count, 0, shape, strides());
    } else {
      call.input(type, memory, offset, shape, strides());
    }
  }
}
