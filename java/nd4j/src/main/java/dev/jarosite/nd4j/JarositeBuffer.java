package dev.jarosite.nd4j;

import dev.jarosite.internal.Call;
import dev.jarosite.internal.ElementType;
import dev.jarosite.internal.Memory;
import dev.jarosite.nd4j.internal.dl4j.Callers;
import dev.jarosite.nd4j.internal.engine.ElementTypes;
import dev.jarosite.nd4j.internal.engine.LegacyFamily;
import dev.jarosite.nd4j.internal.memory.BigEndian;
import dev.jarosite.nd4j.internal.memory.JarositeWorkspace;
import dev.jarosite.nd4j.internal.memory.Pointers;
import dev.jarosite.nd4j.internal.memory.TextBuffers;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.indexer.Indexer;
import org.nd4j.linalg.api.buffer.BaseDataBuffer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;

/**
 * The one {@link DataBuffer}, for every type: a {@link Memory}, and an offset into it for a view.
 *
 * <p>Access is checked against the memory, not {@link #length}: ND4J makes views whose length is
 * less than their strides reach. A UTF-8 buffer's length counts bytes, and its offset strings.
 */
public class JarositeBuffer extends BaseDataBuffer {
  private static final long serialVersionUID = 1L;
  private static final long[] UNIT_STRIDE = {1};

  private transient Memory memory;
  private transient ElementType element;

  /** The number of strings in a UTF-8 buffer, or 0 until it has been counted. */
  private transient long strings;

  /** Whether a second array or a view may see this buffer. */
  private transient boolean shared;

  /** See {@link #asNio}. */
  private transient volatile boolean isBigEndian;

  /** For the classes that stand for stock's in a serialized stream, which fills them. */
  protected JarositeBuffer() {}

  private JarositeBuffer(DataType type, Memory memory, long length) {
    this.allocationMode = AllocationMode.MIXED_DATA_TYPES;
    adopt(type, memory, length);
  }

  /** Allocates elements, or empty strings, in a workspace or, given null, in none. */
  public static JarositeBuffer allocate(
      DataType type, long length, boolean zeroed, MemoryWorkspace workspace) {
    if (type == DataType.UTF8) {
      long bytes = bytes(DataType.INT64, length) + Long.BYTES;
      return new JarositeBuffer(type, Memory.allocate(bytes, true), bytes);
    }
    long bytes = bytes(type, length);
    if (workspace == null || bytes == 0) {
      return new JarositeBuffer(type, Memory.allocate(bytes, zeroed), length);
    }
    JarositeBuffer buffer =
        new JarositeBuffer(
            type, JarositeWorkspace.allocate(workspace, bytes, type, zeroed), length);
    buffer.attach(workspace, workspace.getGenerationId());
    return buffer;
  }

  /** Converts the values of a primitive array. */
  public static JarositeBuffer copyOf(Object values, DataType type, MemoryWorkspace workspace) {
    JarositeBuffer buffer = allocate(type, Array.getLength(values), false, workspace);
    buffer.upload(values);
    return buffer;
  }

  /** Copies bytes that have the form of {@link TextBuffers}. */
  public static JarositeBuffer ofText(byte[] encoded) {
    Memory memory = Memory.allocate(encoded.length, false);
    memory.upload(0, ElementType.INT8, encoded, 0, encoded.length);
    return wrap(DataType.UTF8, memory);
  }

  /** Aliases the whole of some memory. */
  public static JarositeBuffer wrap(DataType type, Memory memory) {
    return new JarositeBuffer(type, memory, memory.size() / ElementTypes.of(type).width());
  }

  /** Returns a buffer as this class, or throws if it is compressed or of another backend. */
  public static JarositeBuffer from(DataBuffer buffer) {
    if (buffer instanceof JarositeBuffer) {
      return (JarositeBuffer) buffer;
    }
    String got = buffer == null ? "none" : buffer.getClass().getName();
    throw new IllegalArgumentException("wanted an uncompressed Jarosite buffer, got " + got);
  }

  /** Returns the size of so many elements, or throws if there can be no such buffer. */
  public static long bytes(DataType type, long length) {
    if (length < 0 || length >= Long.MAX_VALUE / (2 * Long.BYTES)) {
      throw new IllegalArgumentException("wanted a length from 0 to 2^59, got " + length);
    }
    return length * ElementTypes.of(type).width();
  }

  /** Returns a view. Its offset counts from the root buffer, even if this is itself a view. */
  public JarositeBuffer view(long rootOffset, long viewLength) {
    if (wasClosed()) {
      throw new IllegalArgumentException("cannot make a view of a buffer that was closed");
    }
    if (rootOffset < 0 || viewLength < 0) {
      throw new IllegalArgumentException(
          "wanted an offset and a length of 0 or more, got " + rootOffset + " and " + viewLength);
    }
    JarositeBuffer root = root();
    root.shared = true;
    JarositeBuffer view = new JarositeBuffer(type, memory(), Math.max(viewLength, 1));
    view.offset = rootOffset;
    view.originalOffset = rootOffset;
    view.underlyingLength = underlyingLength;
    view.wrappedDataBuffer = root;
    view.originalBuffer = root;
    view.shared = true;
    view.strings = strings;
    if (attached) {
      view.attach(parentWorkspace, workspaceGenerationId);
    }
    return view;
  }

  public Memory memory() {
    if (isBigEndian) {
      makeNative();
    }
    return memory;
  }

  /**
   * ND4J's reader of SameDiff's files copies the big-endian bytes of BFLOAT16 and UINT16 into this
   * view, and tells nobody when it is done. They are swapped on their first use.
   */
  @Override
  public ByteBuffer asNio() {
    ByteBuffer bytes = super.asNio();
    if (element.width() == Short.BYTES && Callers.includeFlatArrayReader()) {
      isBigEndian = true;
    }
    return bytes;
  }

  public ElementType elementType() {
    return element;
  }

  /** Returns where in {@link #memory} the first element is. */
  public long byteOffset() {
    return element == ElementType.UTF8 ? 0 : Math.multiplyExact(offset, element.width());
  }

  /** Returns the size of this buffer's part of {@link #memory}. */
  public long byteLength() {
    return element == ElementType.UTF8 ? memory().size() : length * element.width();
  }

  public void markShared() {
    shared = true;
  }

  public boolean isShared() {
    return shared;
  }

  public long stringCount() {
    if (strings == 0) {
      strings = TextBuffers.count(memory());
    }
    return strings;
  }

  public String getString(long index) {
    if (element != ElementType.UTF8) {
      throw new UnsupportedOperationException("wanted a buffer of type UTF8, got " + type);
    }
    return TextBuffers.decode(memory(), stringCount(), offset + index);
  }

  /** Returns a copy in a workspace or, given null, in none. */
  JarositeBuffer copy(MemoryWorkspace workspace) {
    JarositeBuffer copy =
        element == ElementType.UTF8
            ? wrap(type, Memory.allocate(byteLength(), false))
            : allocate(type, length, false, workspace);
    copy.memory.copyFrom(0, memory(), byteOffset(), byteLength());
    return copy;
  }

  @Override
  public DataBuffer dup() {
    return copy(null);
  }

  @Override
  public double getDouble(long index) {
    return element.toDouble(getBits(index));
  }

  @Override
  public float getFloat(long index) {
    return (float) getDouble(index);
  }

  @Override
  public long getLong(long index) {
    return element.toLong(getBits(index));
  }

  @Override
  public int getInt(long index) {
    return element.isFloating() ? (int) getDouble(index) : (int) getLong(index);
  }

  @Override
  protected short getShort(long index) {
    return (short) getInt(index);
  }

  @Override
  protected double getDoubleUnsynced(long index) {
    return getDouble(index);
  }

  @Override
  protected float getFloatUnsynced(long index) {
    return getFloat(index);
  }

  @Override
  protected long getLongUnsynced(long index) {
    return getLong(index);
  }

  @Override
  protected int getIntUnsynced(long index) {
    return getInt(index);
  }

  @Override
  public void put(long index, double value) {
    putBits(index, element.fromDouble(value));
  }

  @Override
  public void put(long index, float value) {
    putBits(index, element.fromDouble(value));
  }

  @Override
  public void put(long index, long value) {
    putBits(index, element.fromLong(value));
  }

  @Override
  public void put(long index, int value) {
    putBits(index, element.fromLong(value));
  }

  @Override
  public void put(long index, boolean value) {
    put(index, value ? 1 : 0);
  }

  @Override
  public void setData(double[] values) {
    upload(values);
  }

  @Override
  public void setData(float[] values) {
    upload(values);
  }

  @Override
  public void setData(long[] values) {
    upload(values);
  }

  @Override
  public void setData(int[] values) {
    upload(values);
  }

  @Override
  public void setData(short[] values) {
    upload(values);
  }

  @Override
  public void setData(byte[] values) {
    upload(values);
  }

  @Override
  public void setData(boolean[] values) {
    upload(values);
  }

  @Override
  public double[] asDouble() {
    return download(new double[arrayLength(length)]);
  }

  @Override
  public float[] asFloat() {
    return download(new float[arrayLength(length)]);
  }

  @Override
  public long[] asLong() {
    return download(new long[arrayLength(length)]);
  }

  @Override
  public int[] asInt() {
    return download(new int[arrayLength(length)]);
  }

  @Override
  public byte[] asBytes() {
    byte[] bytes = new byte[arrayLength(byteLength())];
    memory().download(byteOffset(), ElementType.INT8, bytes, 0, bytes.length);
    BigEndian.swap(bytes, element.width());
    return bytes;
  }

  @Override
  public void assign(Number value, long from) {
    if (from < length) {
      Call.begin(LegacyFamily.assign())
          .scalarInput(element, element.fromNumber(value))
          .output(element, memory(), position(from), new long[] {length - from}, UNIT_STRIDE)
          .execute();
    }
  }

  @Override
  public void assign(DataBuffer values) {
    JarositeBuffer source = from(values);
    if (source.length != length) {
      throw new IllegalArgumentException(
          "wanted a buffer of length " + length + " to assign, got " + source.length);
    }
    long[] shape = {length};
    Call.begin(LegacyFamily.assign())
        .input(source.element, source.memory(), source.byteOffset(), shape, UNIT_STRIDE)
        .output(element, memory(), byteOffset(), shape, UNIT_STRIDE)
        .execute();
  }

  @Override
  public void assign(long[] indices, double[] values, boolean contiguous, long step) {
    super.assign(indices, values, contiguous, checkStep(step));
  }

  @Override
  public void assign(long[] indices, float[] values, boolean contiguous, long step) {
    super.assign(indices, values, contiguous, checkStep(step));
  }

  @Override
  public void write(DataOutputStream out) throws IOException {
    out.writeUTF(allocationMode.name());
    out.writeLong(byteLength() / element.width());
    out.writeUTF(type.name());
    BigEndian.write(memory(), byteOffset(), byteLength(), element.width(), out);
  }

  @Override
  public void read(DataInputStream in, AllocationMode savedMode, long count, DataType savedType) {
    try {
      if (memory == null || savedType != type || count != length) {
        int width = ElementTypes.of(savedType).width();
        adopt(savedType, BigEndian.readClaimed(bytes(savedType, count), width, in), count);
      } else {
        strings = 0;
        BigEndian.read(memory(), byteOffset(), byteLength(), element.width(), in);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(
          "could not read " + count + " elements of type " + savedType + ": " + e.getMessage(), e);
    }
  }

  @Override
  public void pointerIndexerByCurrentType(DataType newType) {
    if (memory == null || newType != type) {
      adopt(newType, Memory.allocate(bytes(newType, length), true), length);
    }
  }

  /** Moves to new memory. Views made earlier keep the old. */
  @Override
  public DataBuffer reallocate(long newLength) {
    JarositeBuffer moved = allocate(type, newLength, true, parentWorkspace);
    moved.memory.copyFrom(0, memory(), byteOffset(), Math.min(byteLength(), moved.byteLength()));
    adopt(type, moved.memory, moved.length);
    if (moved.attached) {
      attach(moved.parentWorkspace, moved.workspaceGenerationId);
    }
    return this;
  }

  /** As on stock, a view gives its root's pointer; {@link #addressPointer} includes the offset. */
  @Override
  public Pointer pointer() {
    // Asking for the address also rejects closed memory.
    memory().exposeAddress();
    if (pointer == null) {
      pointer = Pointers.typed(memory(), element, 0, capacity());
    }
    return pointer;
  }

  @Override
  public Pointer addressPointer() {
    long first = byteOffset() / element.width();
    return Pointers.typed(memory(), element, first, Math.max(0, capacity() - first));
  }

  @Override
  public Indexer indexer() {
    memory().exposeAddress();
    if (indexer == null) {
      indexer = Pointers.indexer(addressPointer(), element);
    }
    return indexer;
  }

  @Override
  public long address() {
    return memory().exposeAddress();
  }

  @Override
  protected ByteBuffer wrappedBuffer() {
    return memory().exposeBuffer(0, memory().size());
  }

  @Override
  public long capacity() {
    return memory().size() / element.width();
  }

  @Override
  public boolean sameUnderlyingData(DataBuffer other) {
    return other instanceof JarositeBuffer && ((JarositeBuffer) other).memory == memory;
  }

  @Override
  public boolean wasClosed() {
    return memory().isClosed();
  }

  @Override
  protected void release() {
    super.release();
    memory().close();
  }

  @Override
  protected DataBuffer create(long newLength) {
    return allocate(type, newLength, true, null);
  }

  @Override
  public DataBuffer create(double[] values) {
    return copyOf(values, type, null);
  }

  @Override
  public DataBuffer create(float[] values) {
    return copyOf(values, type, null);
  }

  @Override
  public DataBuffer create(int[] values) {
    return copyOf(values, type, null);
  }

  @Override
  protected void initTypeAndSize() {}

  @Override
  public void syncToPrimary() {}

  @Override
  public void syncToSpecial() {}

  private synchronized void makeNative() {
    if (isBigEndian) {
      byte[] bytes = new byte[arrayLength(memory.size())];
      memory.download(0, ElementType.INT8, bytes, 0, bytes.length);
      BigEndian.swap(bytes, element.width());
      memory.upload(0, ElementType.INT8, bytes, 0, bytes.length);
      isBigEndian = false;
    }
  }

  /** Becomes the root buffer of some memory. */
  private void adopt(DataType newType, Memory newMemory, long newLength) {
    type = newType;
    element = ElementTypes.of(newType);
    elementSize = (byte) element.width();
    memory = newMemory;
    isBigEndian = false;
    length = newLength;
    underlyingLength = newLength;
    offset = 0;
    originalOffset = 0;
    strings = 0;
    wrappedDataBuffer = null;
    originalBuffer = null;
    pointer = null;
    indexer = null;
    attached = false;
    parentWorkspace = null;
  }

  private void attach(MemoryWorkspace workspace, long generation) {
    attached = true;
    parentWorkspace = workspace;
    workspaceGenerationId = generation;
  }

  private JarositeBuffer root() {
    return originalBuffer == null ? this : (JarositeBuffer) originalBuffer;
  }

  private long position(long index) {
    return Math.multiplyExact(offset + index, element.width());
  }

  private long getBits(long index) {
    return memory().getBits(position(index), element.width());
  }

  private void putBits(long index, long bits) {
    memory().putBits(position(index), element.width(), bits);
  }

  private void upload(Object values) {
    memory().upload(byteOffset(), transferType(), values, 0, Array.getLength(values));
  }

  private <T> T download(T values) {
    memory().download(byteOffset(), transferType(), values, 0, Array.getLength(values));
    return values;
  }

  private ElementType transferType() {
    return element == ElementType.UTF8 ? ElementType.INT8 : element;
  }

  /** The superclass adds the step to an int, and would loop for ever if that did not grow. */
  private static long checkStep(long step) {
    if (step < 1 || step > Integer.MAX_VALUE) {
      throw new IllegalArgumentException("assign: wanted a step from 1 to 2^31 - 1, got " + step);
    }
    return step;
  }

  private static int arrayLength(long count) {
    if (count >= Integer.MAX_VALUE) {
      throw new IllegalArgumentException(
          "a Java array holds fewer than 2^31 elements, got " + count);
    }
    return (int) count;
  }
}
