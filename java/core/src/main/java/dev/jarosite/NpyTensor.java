package dev.jarosite;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.DenseArray;
import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.OpTable;
import java.nio.ByteBuffer;
import java.util.Map;

/** The memory that a {@code .npy} file is read into, on its way to being a tensor. */
final class NpyTensor implements Npy.Elements {
  private static final Map<Npy.Type, DataType> TYPES =
      Map.of(
          Npy.Type.FLOAT32, DataType.FLOAT,
          Npy.Type.FLOAT64, DataType.DOUBLE,
          Npy.Type.INT32, DataType.INT32,
          Npy.Type.INT64, DataType.INT64,
          Npy.Type.UINT8, DataType.UINT8,
          Npy.Type.BOOL, DataType.BOOL);

  private final DenseArray stored;
  private final boolean fortranOrder;

  NpyTensor(Npy.Layout layout) {
    DataType type = TYPES.get(layout.type());
    if (type == null) {
      throw new IllegalArgumentException(
          "wanted a type that a Tensor can have, got " + layout.type());
    }
    this.stored = DenseArray.allocate(type.element, layout.shape());
    this.fortranOrder = layout.fortranOrder();
  }

  @Override
  public ByteBuffer window(long offset, int length) {
    return stored.memory().exposeBuffer(offset, length);
  }

  Tensor<?> toTensor() {
    if (!fortranOrder || stored.count() == 0) {
      return Tensor.owning(stored);
    }
    ElementType type = stored.type();
    long[] shape = stored.shape();
    long[] strides = new long[shape.length];
    for (int axis = 0; axis < shape.length; axis++) {
      strides[axis] = axis == 0 ? 1 : strides[axis - 1] * shape[axis - 1];
    }
    DenseArray reordered = DenseArray.allocate(type, shape);
    Call.begin(OpTable.named("identity"))
        .input(type, stored.memory(), 0, shape, strides)
        .output(type, reordered.memory(), 0, shape, reordered.strides())
        .execute();
    stored.memory().close();
    return Tensor.owning(reordered);
  }
}
