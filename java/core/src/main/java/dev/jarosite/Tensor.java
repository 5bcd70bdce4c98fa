package dev.jarosite;

import dev.jarosite.internal.DenseArray;
import dev.jarosite.internal.TensorSharing;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * An array in native memory, to feed to a graph or fetched from one. {@code T} is the class of its
 * elements, as {@link DataType#fromClass} takes it.
 *
 * <p>A tensor is thread-safe. It is freed by {@link #close}, or else after it has been collected.
 * Reading or feeding a closed tensor is an {@link IllegalStateException}. Buffers hold elements in
 * c order, and are read or written from their position, which advances.
 */
@SuppressWarnings("UnusedTypeParameter") // T is for callers, whose types it keeps apart.
public final class Tensor<T> implements AutoCloseable {
  static {
    TensorSharing.register(array -> new Tensor<>(array, true), Tensor::share);
  }

  private final DataType type;
  private final long[] shape;

  /** Null once closed. */
  private volatile DenseArray array;

  /** Whether something else uses the memory, which is then not this tensor's to free. */
  private boolean shared;

  private Tensor(DenseArray array, boolean shared) {
    this.type = DataType.of(array.type());
    this.shape = array.shape();
    this.shared = shared;
    this.array = array;
  }

  static <T> Tensor<T> owning(DenseArray array) {
    return new Tensor<>(array, false);
  }

  /** Copies a value as the other form does, taking a {@code byte[]} as one string. */
  public static Tensor<?> create(Object value) {
    return owning(NestedArrays.read(value, NestedArrays.typeOf(value)));
  }

  /** Copies a boxed scalar, or nested arrays of primitives that are neither ragged nor empty. */
  public static <T> Tensor<T> create(Object value, Class<T> type) {
    return owning(NestedArrays.read(value, DataType.fromClass(type)));
  }

  public static Tensor<Integer> create(long[] shape, IntBuffer data) {
    return filled(DataType.INT32, shape, data, 1, to -> to.asIntBuffer().put(data));
  }

  public static Tensor<Float> create(long[] shape, FloatBuffer data) {
    return filled(DataType.FLOAT, shape, data, 1, to -> to.asFloatBuffer().put(data));
  }

  public static Tensor<Double> create(long[] shape, DoubleBuffer data) {
    return filled(DataType.DOUBLE, shape, data, 1, to -> to.asDoubleBuffer().put(data));
  }

  public static Tensor<Long> create(long[] shape, LongBuffer data) {
    return filled(DataType.INT64, shape, data, 1, to -> to.asLongBuffer().put(data));
  }

  /** Copies elements in the form that {@link #writeTo(ByteBuffer)} gives them. */
  public static <T> Tensor<T> create(Class<T> type, long[] shape, ByteBuffer data) {
    DataType dataType = DataType.fromClass(type);
    switch (dataType) {
      case STRING:
        long count = DenseArray.count(shape);
        return owning(StringElements.store(shape, StringElements.decode(data, count)));
      case BOOL:
        return filled(dataType, shape, data, 1, to -> putBooleans(data, to));
      default:
        return filled(dataType, shape, data, dataType.byteSize(), to -> to.put(data));
    }
  }

  /** Returns this tensor, or throws an {@link IllegalArgumentException} if it has another type. */
  @SuppressWarnings("unchecked")
  public <U> Tensor<U> expect(Class<U> wanted) {
    checkType(DataType.fromClass(wanted));
    return (Tensor<U>) this;
  }

  public DataType dataType() {
    return type;
  }

  public int numDimensions() {
    return shape.length;
  }

  public long[] shape() {
    return shape.clone();
  }

  /** Returns the number of elements, or throws an {@link ArithmeticException} from 2^31 on. */
  public int numElements() {
    return Math.toIntExact(DenseArray.count(shape));
  }

  /** Returns how many bytes {@link #writeTo(ByteBuffer)} writes, which must be under 2^31. */
  public int numBytes() {
    return type == DataType.STRING ? encodedStrings().length : Math.toIntExact(array().bytes());
  }

  /** Returns a scalar. As with its kin, another type or rank is an IllegalStateException. */
  public float floatValue() {
    return Float.intBitsToFloat((int) scalarBits(DataType.FLOAT));
  }

  public double doubleValue() {
    return Double.longBitsToDouble(scalarBits(DataType.DOUBLE));
  }

  public int intValue() {
    return (int) scalarBits(DataType.INT32);
  }

  public long longValue() {
    return scalarBits(DataType.INT64);
  }

  public boolean booleanValue() {
    return scalarBits(DataType.BOOL) != 0;
  }

  public byte[] bytesValue() {
    return StringElements.load(scalar(DataType.STRING)).get(0);
  }

  /** Fills and returns nested arrays of the tensor's type and shape. It must not be a scalar. */
  public <U> U copyTo(U destination) {
    NestedArrays.write(array(), type, destination);
    return destination;
  }

  public void writeTo(IntBuffer destination) {
    drain(DataType.INT32, from -> destination.put(from.asIntBuffer()));
  }

  public void writeTo(FloatBuffer destination) {
    drain(DataType.FLOAT, from -> destination.put(from.asFloatBuffer()));
  }

  public void writeTo(DoubleBuffer destination) {
    drain(DataType.DOUBLE, from -> destination.put(from.asDoubleBuffer()));
  }

  public void writeTo(LongBuffer destination) {
    drain(DataType.INT64, from -> destination.put(from.asLongBuffer()));
  }

  /**
   * Writes elements of any type, in the machine's byte order. Strings take TensorFlow's form: a
   * 64-bit offset for each, and then each one's length as a varint, followed by its bytes.
   */
  public void writeTo(ByteBuffer destination) {
    if (type == DataType.STRING) {
      destination.put(encodedStrings());
    } else {
      drain(type, destination::put);
    }
  }

  /** Frees the elements, once any run that reads them has ended. Closing again does nothing. */
  @Override
  public synchronized void close() {
    if (array != null && !shared) {
      array.memory().close();
    }
    array = null;
  }

  @Override
  public String toString() {
    return type + " tensor with shape " + Arrays.toString(shape);
  }

  DenseArray array() {
    DenseArray open = array;
    if (open == null) {
      throw new IllegalStateException("the tensor is closed");
    }
    return open;
  }

  private synchronized DenseArray share() {
    shared = true;
    return array();
  }

  /** Checks the buffer's length before allocating, so that an absurd shape costs nothing. */
  private static <T> Tensor<T> filled(
      DataType type, long[] shape, Buffer data, int perElement, Consumer<ByteBuffer> fill) {
    long count = DenseArray.count(shape);
    if (data.remaining() != count * perElement) {
      throw new IllegalArgumentException(
          String.format(
              "wanted a buffer of length %d for %s of shape %s, got %d",
              count * perElement, type, Arrays.toString(shape), data.remaining()));
    }
    int bytes = bufferBytes(count * type.byteSize());
    DenseArray array = DenseArray.allocate(type.element, shape);
    array.memory().lendBuffer(0, bytes, true, fill);
    return owning(array);
  }

  private void drain(DataType wanted, Consumer<ByteBuffer> reader) {
    checkType(wanted);
    DenseArray open = array();
    open.memory().lendBuffer(open.offset(), bufferBytes(open.bytes()), false, reader);
  }

  private static int bufferBytes(long bytes) {
    if (bytes > Integer.MAX_VALUE) {
      throw new IllegalArgumentException("wanted under 2 GiB to copy, got " + bytes + " bytes");
    }
    return (int) bytes;
  }

  /** The engine takes only 1 as true. */
  private static void putBooleans(ByteBuffer from, ByteBuffer to) {
    while (from.hasRemaining()) {
      to.put((byte) (from.get() == 0 ? 0 : 1));
    }
  }

  private byte[] encodedStrings() {
    return StringElements.encode(StringElements.load(array()));
  }

  private void checkType(DataType wanted) {
    if (type != wanted) {
      throw new IllegalArgumentException("wanted a tensor of type " + wanted + ", got " + type);
    }
  }

  private long scalarBits(DataType wanted) {
    DenseArray open = scalar(wanted);
    return open.memory().getBits(open.offset(), type.byteSize());
  }

  private DenseArray scalar(DataType wanted) {
    if (type != wanted || shape.length != 0) {
      throw new IllegalStateException("wanted a scalar of type " + wanted + ", got a " + this);
    }
    return array();
  }
}
