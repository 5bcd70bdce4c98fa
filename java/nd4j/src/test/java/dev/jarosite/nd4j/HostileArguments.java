package dev.jarosite.nd4j;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.MemoryWorkspace;
import org.nd4j.linalg.api.memory.conf.WorkspaceConfiguration;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.indexing.INDArrayIndex;
import org.nd4j.linalg.indexing.NDArrayIndex;

/** Seeded arguments that no careful program would pass. Buffers lie between guard bytes. */
final class HostileArguments extends RandomArguments {
  private static final int GUARD_BYTES = 512;
  private static final long GUARD = 0x7B7B7B7B7B7B7B7BL;
  private static final int ELEMENTS = 24;

  private final List<ByteBuffer> guarded = new ArrayList<>();

  HostileArguments(long seed) {
    super(seed);
    makers.put(int.class, () -> pick(0, 0, 1, 1, 2, 2, 3, 4, -1, -3, 60, Integer.MIN_VALUE));
    makers.put(long.class, () -> pick(0L, 1L, 1L, 2L, 3L, 4L, -1L, 60L, 1L << 48, Long.MIN_VALUE));
    makers.put(double.class, () -> pick(0.0, 0.5, 2.0, -1.0, 1e30, Double.NaN));
    makers.put(float.class, () -> pick(0f, 0.5f, 2f, -1f, 1e30f, Float.NaN));
    makers.put(char.class, () -> pick('c', 'f', 'N', 'T', 'U', 'L'));
    makers.put(Number.class, () -> this.<Number>pick(0, -1, 2.5, Long.MIN_VALUE, Float.NaN));
    makers.put(INDArrayIndex.class, this::index);
    makers.put(byte.class, () -> (byte) random.nextInt());
    makers.put(ByteBuffer.class, () -> guardedBytes(pick(0, 7, 96)));
    makers.put(DataBuffer.class, this::buffer);
    makers.put(INDArray.class, this::array);
  }

  /** Checks, and then forgets, the buffers that were made since the last check. */
  void assertGuardsStand(String call) {
    for (ByteBuffer bytes : guarded) {
      for (int at = 0; at < GUARD_BYTES; at += Long.BYTES) {
        assertEquals(GUARD, bytes.getLong(at), call);
        assertEquals(GUARD, bytes.getLong(bytes.capacity() - GUARD_BYTES + at), call);
      }
    }
    guarded.clear();
  }

  private INDArrayIndex index() {
    long at = (long) make(long.class);
    switch (random.nextInt(5)) {
      case 0:
        return NDArrayIndex.point(at);
      case 1:
        return NDArrayIndex.interval(pick(0L, 1L), pick(1L, 2L, 60L), pick(1L, 3L, 60L));
      case 2:
        return NDArrayIndex.indices(0, at);
      case 3:
        return NDArrayIndex.newAxis();
      default:
        return NDArrayIndex.all();
    }
  }

  private ByteBuffer guardedBytes(int size) {
    ByteBuffer bytes = ByteBuffer.allocateDirect(size + 2 * GUARD_BYTES);
    for (int at = 0; at < GUARD_BYTES; at += Long.BYTES) {
      bytes.putLong(at, GUARD).putLong(GUARD_BYTES + size + at, GUARD);
    }
    guarded.add(bytes);
    ByteBuffer inside = bytes.duplicate().position(GUARD_BYTES).limit(GUARD_BYTES + size).slice();
    return inside.order(ByteOrder.nativeOrder());
  }

  private DataBuffer buffer() {
    DataType type =
        random.nextInt(3) > 0
            ? DataType.FLOAT
            : pick(DataType.DOUBLE, DataType.INT32, DataType.INT64, DataType.BOOL, DataType.INT8);
    DataBuffer buffer = Nd4j.createBuffer(guardedBytes(ELEMENTS * type.width()), type, ELEMENTS);
    for (int i = 0; i < ELEMENTS; i++) {
      buffer.put(i, pick(0, 1, 1, 2, 3, -1, 60));
    }
    return buffer;
  }

  private INDArray array() {
    long[] shape = pick(new long[][] {{}, {2}, {3}, {3, 3}, {3, 3}, {2, 3}, {1, 3}, {2, 3, 2, 2}});
    switch (random.nextInt(16)) {
      case 0:
        return pick(Nd4j.empty(DataType.FLOAT), Nd4j.create(DataType.FLOAT, 0, 3));
      case 1:
        return Nd4j.create("a", "bc", "");
      case 2:
        return viewOfAClosedArray();
      case 3:
        return fromADestroyedWorkspace(shape);
      case 4:
      case 5:
      case 6:
        return handMade(shape);
      default:
        char order = pick('c', 'f');
        return Nd4j.create(buffer(), shape, Nd4j.getStrides(shape, order), 0, order);
    }
  }

  private INDArray handMade(long[] shape) {
    long[] strides = new long[shape.length];
    for (int axis = 0; axis < strides.length; axis++) {
      strides[axis] = pick(0L, 1L, 3L, 11L, 30L, -1L, -30L, 1L << 61);
    }
    return Nd4j.create(buffer(), shape, strides, pick(0L, 0L, 5L, 23L, 30L), pick('c', 'f'));
  }

  private static INDArray viewOfAClosedArray() {
    INDArray whole = Nd4j.ones(DataType.FLOAT, 300, 300);
    INDArray view = whole.get(NDArrayIndex.interval(1, 4), NDArrayIndex.interval(1, 4));
    whole.close();
    return view;
  }

  private static INDArray fromADestroyedWorkspace(long[] shape) {
    WorkspaceConfiguration sized = WorkspaceConfiguration.builder().initialSize(1 << 17).build();
    MemoryWorkspace workspace = Nd4j.getWorkspaceManager().getAndActivateWorkspace(sized, "gone");
    INDArray array = Nd4j.ones(DataType.FLOAT, shape);
    workspace.close();
    Nd4j.getWorkspaceManager().destroyWorkspace(workspace);
    return array;
  }
}
