package dev.jarosite.horn.internal;

import dev.jarosite.Npy;
import dev.jarosite.internal.DenseArray;
import dev.jarosite.internal.ElementType;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** A NumPy array of any type and order. Its first axis counts the rows. */
final class NpyTable extends Table {
  private final DenseArray floats;
  private final long rows;
  private long next;

  private NpyTable(String name, DenseArray floats) {
    super(name);
    this.floats = floats;
    this.rows = floats.shape()[0];
  }

  static Table read(FileContents file) throws IOException {
    String name = file.name;
    try (InputStream in = file.open()) {
      Stored stored = Npy.read(name, in, file.size, layout -> new Stored(name, layout));
      try {
        return new NpyTable(name, stored.array.copy(ElementType.FLOAT, stored.fortranOrder));
      } finally {
        stored.array.memory().close();
      }
    }
  }

  @Override
  protected float[] read() {
    if (next == rows) {
      return null;
    }
    float[] row = new float[(int) (floats.count() / rows)];
    floats
        .memory()
        .download(next++ * row.length * Float.BYTES, ElementType.FLOAT, row, 0, row.length);
    return row;
  }

  @Override
  public void close() {
    floats.memory().close();
  }

  /** The elements as the file has them. */
  private static final class Stored implements Npy.Elements {
    private final DenseArray array;
    private final boolean fortranOrder;

    Stored(String name, Npy.Layout layout) {
      long[] shape = layout.shape();
      long count = DenseArray.count(shape);
      if (shape.length == 0 || count == 0 || count / shape[0] > Integer.MAX_VALUE / Float.BYTES) {
        throw new IllegalArgumentException(
            name + ": wanted rows of numbers, got shape " + Arrays.toString(shape));
      }
      array = DenseArray.allocate(elementType(layout.type()), shape);
      fortranOrder = layout.fortranOrder();
    }

    @Override
    public ByteBuffer window(long offset, int length) {
      return array.memory().bufferToFill(offset, length);
    }

    private static ElementType elementType(Npy.Type type) {
      switch (type) {
        case FLOAT16:
          return ElementType.HALF;
        case FLOAT32:
          return ElementType.FLOAT;
        case FLOAT64:
          return ElementType.DOUBLE;
        default:
          return ElementType.valueOf(type.name());
      }
    }
  }
}
