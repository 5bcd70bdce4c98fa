package dev.jarosite;

import dev.jarosite.internal.DenseArray;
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
    return stored.memory().bufferToFill(offset, length);
  }

  Tensor<?> toTensor() {
    if (!fortranOrder || stored.count() == 0) {
      return Tensor.owning(stored);
    }
    DenseArray reordered = stored.copy(stored.type(), true);
    stored.memory().close();
    return Tensor.owning(reordered);
  }
}
