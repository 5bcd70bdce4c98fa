package dev.jarosite.horn.internal;

import static dev.jarosite.internal.ElementType.FLOAT;

import dev.jarosite.Tensor;
import dev.jarosite.internal.Call;
import dev.jarosite.internal.DenseArray;
import dev.jarosite.internal.Memory;
import dev.jarosite.internal.Op;
import dev.jarosite.internal.OpTable;
import dev.jarosite.internal.TensorSharing;

/** Floats in native memory, with the few operations that update and average weights in place. */
public final class FloatVector implements AutoCloseable {
  private static final Op ADD = OpTable.named("add");
  private static final Op AXPY = OpTable.named("axpy");
  private static final Op MULTIPLY = OpTable.named("multiply");
  private static final Op UNIFORM = OpTable.named("RANDOM/0");
  private static final long[] DENSE = {1};

  private final Memory memory;
  private final long offset;
  private final int length;

  private FloatVector(Memory memory, long offset, int length) {
    this.memory = memory;
    this.offset = offset;
    this.length = length;
  }

  /** Returns a vector whose values are not set. */
  public static FloatVector allocate(int length) {
    return new FloatVector(Memory.allocate((long) length * Float.BYTES, false), 0, length);
  }

  public static FloatVector copyOf(float[] values) {
    FloatVector vector = allocate(values.length);
    vector.put(0, values);
    return vector;
  }

  /** Takes over the memory of a tensor of floats. */
  public static FloatVector owning(Tensor<?> tensor) {
    DenseArray array = TensorSharing.unwrap(tensor);
    return new FloatVector(array.memory(), array.offset(), Math.toIntExact(array.count()));
  }

  public int length() {
    return length;
  }

  /** Returns a view. */
  public FloatVector part(int start, int count) {
    return new FloatVector(memory, position(start), count);
  }

  /** Returns a view in c order. */
  public Tensor<?> asMatrix(int rows, int columns) {
    return TensorSharing.wrap(new DenseArray(FLOAT, new long[] {rows, columns}, memory, offset));
  }

  public float get(int index) {
    return Float.intBitsToFloat((int) memory.getBits(position(index), Float.BYTES));
  }

  public void put(int index, float value) {
    memory.putBits(position(index), Float.BYTES, Float.floatToRawIntBits(value));
  }

  public void put(int start, float[] values) {
    memory.upload(position(start), FLOAT, values, 0, values.length);
  }

  public float[] toArray() {
    float[] values = new float[length];
    memory.download(offset, FLOAT, values, 0, length);
    return values;
  }

  /** Sets this to x + y. */
  public void setSum(FloatVector x, FloatVector y) {
    receive(y.addTo(x.addTo(Call.begin(ADD))));
  }

  /** Sets this to {@code factor} x + y. */
  public void setScaledSum(float factor, FloatVector x, FloatVector y) {
    receive(y.addTo(x.addTo(Call.begin(AXPY))).floating(factor));
  }

  /** Sets this to {@code factor} x. */
  public void setScaled(float factor, FloatVector x) {
    receive(x.addTo(Call.begin(MULTIPLY)).scalarInput(FLOAT, FLOAT.fromDouble(factor)));
  }

  /** Sets this to draws from [0, 1), which depend on the seed alone. */
  public void setUniform(long seed) {
    // The engine's stream reads the low half of each of its two words.
    receive(addTo(Call.begin(UNIFORM).random(seed >>> Integer.SIZE, seed)));
  }

  /** Frees the memory, for every view of it. */
  @Override
  public void close() {
    memory.close();
  }

  private long position(int index) {
    return offset + (long) index * Float.BYTES;
  }

  private Call addTo(Call call) {
    return call.input(FLOAT, memory, offset, new long[] {length}, DENSE);
  }

  private void receive(Call call) {
    call.output(FLOAT, memory, offset, new long[] {length}, DENSE).execute();
  }
}
