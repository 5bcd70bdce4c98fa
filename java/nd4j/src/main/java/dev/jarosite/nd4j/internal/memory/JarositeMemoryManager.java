package dev.jarosite.nd4j.internal.memory;

import dev.jarosite.internal.Memory;
import dev.jarosite.internal.NativeOps;
import dev.jarosite.nd4j.JarositeBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.bytedeco.javacpp.Pointer;
import org.nd4j.linalg.api.buffer.DataBuffer;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.memory.BasicMemoryManager;
import org.nd4j.linalg.api.memory.MemcpyDirection;
import org.nd4j.linalg.api.memory.enums.MemoryKind;
import org.nd4j.linalg.api.memory.pointers.PagedPointer;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.performance.PerformanceTracker;
import org.nd4j.linalg.compression.CompressedDataBuffer;

/** ND4J's access to raw memory. Collection needs no prompting: see {@code docs/memory.md}. */
public final class JarositeMemoryManager extends BasicMemoryManager {
  /** Raw allocations by address. They live until released, as callers keep only the address. */
  private final Map<Long, Memory> rawAllocations = new ConcurrentHashMap<>();

  /** Called by ND4J. */
  public JarositeMemoryManager() {}

  @Override
  public Pointer allocate(long bytes, MemoryKind kind, boolean zeroed) {
    Memory memory = Memory.allocate(Math.max(bytes, 1), zeroed);
    long address = memory.exposeAddress();
    rawAllocations.put(address, memory);
    return new PagedPointer(address);
  }

  @Override
  public void release(Pointer pointer, MemoryKind kind) {
    if (pointer.isNull()) {
      return;
    }
    Memory memory = rawAllocations.remove(pointer.address());
    if (memory == null) {
      throw new IllegalArgumentException(
          "wanted a pointer that allocate() returned and that is not yet released, got " + pointer);
    }
    memory.close();
    pointer.setNull();
  }

  @Override
  public void collect(INDArray... arrays) {
    for (INDArray array : arrays) {
      if (array != null) {
        array.close();
      }
    }
  }

  @Override
  public void purgeCaches() {
    NativeOps.trim(0);
  }

  @Override
  public void memcpy(DataBuffer destination, DataBuffer source) {
    JarositeBuffer to = stored(destination);
    JarositeBuffer from = stored(source);
    PerformanceTracker tracker = PerformanceTracker.getInstance();
    long start = tracker.helperStartTransaction();
    to.memory().copyFrom(to.byteOffset(), from.memory(), from.byteOffset(), from.byteLength());
    tracker.helperRegisterTransaction(0, start, from.byteLength(), MemcpyDirection.HOST_TO_HOST);
  }

  /** ND4J's NOOP compressor copies to and from the pointer of a compressed buffer. */
  private static JarositeBuffer stored(DataBuffer buffer) {
    if (!(buffer instanceof CompressedDataBuffer)) {
      return JarositeBuffer.from(buffer);
    }
    Pointer bytes = buffer.pointer();
    return JarositeBuffer.wrap(
        DataType.INT8, Pointers.wrap(bytes, bytes.capacity() * bytes.sizeof()));
  }

  @Override
  public void memset(INDArray array) {
    array.assign(0);
  }

  @Override
  public boolean isPeriodicGcActive() {
    return false;
  }

  @Override
  public Map<Integer, Long> getBandwidthUse() {
    return Map.of();
  }

  @Override
  public long allocatedMemory(Integer deviceId) {
    return Memory.allocatedBytes();
  }
}
